"""Concatenate the papers' claims into one table, and write the claims page."""

from pathlib import Path

from openended.analysis.claims.verdicts import read_claims
from openended.analysis.notices import read_notices
from openended.base.script import run_script
from openended.figures.report import write_claims_page
from openended.storage.tables import write_csv


def main(tables: list[Path], notices: list[Path], out: Path) -> None:
    claims = read_claims(tables)
    write_csv(out.with_suffix(".csv"), claims)
    write_claims_page(out, claims, read_notices(notices))


if __name__ == "__main__":
    run_script(main)
