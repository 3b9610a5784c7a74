"""Draw how the final models reconstruct patterns of the probe set."""

from pathlib import Path

from openended.analysis.holmes.reconstructions import compute_reconstructions
from openended.analysis.holmes.results import get_labels
from openended.analysis.tables import read_table
from openended.base.script import run_script
from openended.figures.holmes.reconstructions import publish_reconstructions
from openended.imgep.history import History


def main(scale: str, variants: Path, probe: Path, out: Path, histories: list[Path]) -> None:
    labels = get_labels(read_table(variants))
    reconstructions = compute_reconstructions([History(path) for path in histories], labels, probe)
    publish_reconstructions(reconstructions, out, scale=scale)


if __name__ == "__main__":
    run_script(main)
