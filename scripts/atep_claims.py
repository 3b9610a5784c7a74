"""Assess the claims of the ATEP paper."""

from pathlib import Path

from openended.analysis.atep.results import Results
from openended.analysis.claims.atep import write_claims
from openended.base.script import run_script


def main(scale: str, tables: Path, out: Path) -> None:
    write_claims(Results(tables, scale), out)


if __name__ == "__main__":
    run_script(main)
