"""Draw the tree of one exploration, with patterns in its modules."""

from pathlib import Path

from openended.base.script import run_script
from openended.figures.holmes.gallery import publish_tree_gallery
from openended.imgep.history import History


def main(scale: str, history: Path, measures: Path, out: Path) -> None:
    publish_tree_gallery(History(history), measures, out, scale=scale)


if __name__ == "__main__":
    run_script(main)
