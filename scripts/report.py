"""Write the report. `--captions` lists one file for each of `--media`, in the same order."""

from pathlib import Path

from openended.analysis.claims.verdicts import read_claims
from openended.analysis.notices import read_notices
from openended.base.script import run_script
from openended.figures.report import load_report_item, write_report


def main(
    claims: Path, notices: list[Path], media: list[Path], captions: list[Path], out: list[Path]
) -> None:
    items = list(map(load_report_item, media, captions, strict=True))
    write_report(out, read_claims([claims]), read_notices(notices), items)


if __name__ == "__main__":
    run_script(main)
