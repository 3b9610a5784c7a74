"""List a paper's mixed library versions and precisions and, for HOLMES, its failures."""

from pathlib import Path

from openended.analysis.holmes.notices import describe_problems
from openended.analysis.holmes.results import HolmesResults
from openended.analysis.holmes.settings import BinSettings
from openended.analysis.notices import write_notices
from openended.base.script import run_script


def main(paper: str, files: list[Path], out: Path, out_provenance: Path) -> None:
    notices, float32_variants = [], []
    if paper == "holmes":
        results = HolmesResults(out_provenance.parent, BinSettings())
        notices = list(describe_problems(results))
        float32_variants = results.list_variants("contrastive")
    write_notices(
        paper.upper(),
        files,
        out,
        out_provenance,
        notices=notices,
        float32_variants=float32_variants,
    )


if __name__ == "__main__":
    run_script(main)
