"""Render videos of discoveries. `--measures` lists one file per history, in the same order."""

from pathlib import Path

from openended.api import history
from openended.base.script import run_script
from openended.config.systems import load_system
from openended.figures.holmes.discoveries import publish_discovery_video, publish_highlights
from openended.imgep.history import History


def main(
    scale: str,
    histories: list[Path],
    measures: list[Path],
    out_slp: Path,
    out_tlp: Path,
    out_highlights: Path,
    system: str | None = None,
) -> None:
    explorations = dict(zip(map(History, histories), measures, strict=True))
    explored = load_system(system) if system else history.History(histories[0]).system()
    publish_discovery_video(explorations, explored, "slp", out_slp, scale=scale)
    publish_discovery_video(explorations, explored, "tlp", out_tlp, scale=scale)
    publish_highlights(explorations, out_highlights, scale=scale)


if __name__ == "__main__":
    run_script(main)
