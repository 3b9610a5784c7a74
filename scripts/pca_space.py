"""Fit one engineered space."""

from pathlib import Path

from openended.analysis.holmes.pca_space import fit_space
from openended.analysis.holmes.settings import PcaSpec
from openended.base.script import run_script


def main(spec: PcaSpec, fitting: Path, out: Path) -> None:
    fit_space(spec, fitting, out)


if __name__ == "__main__":
    run_script(main)
