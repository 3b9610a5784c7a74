"""Render a video of the champions of one POET run."""

from pathlib import Path

from openended.base.script import run_script
from openended.figures.atep.video import publish_champion_video
from openended.poet.history import PoetHistory


def main(scale: str, history: Path, out: Path) -> None:
    publish_champion_video(PoetHistory.load(history), out, scale)


if __name__ == "__main__":
    run_script(main)
