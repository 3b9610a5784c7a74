"""Assess the claims of the HOLMES paper."""

from pathlib import Path

from openended.analysis.claims.holmes import write_claims
from openended.analysis.holmes.results import HolmesResults
from openended.analysis.holmes.settings import BinSettings
from openended.base.script import run_script


def main(scale: str, bins: BinSettings, tables: Path, out: Path) -> None:
    write_claims(HolmesResults(tables, bins), out, scale=scale)


if __name__ == "__main__":
    run_script(main)
