"""Fit an evaluation space on the output of a user's descriptor."""

from pathlib import Path

from openended.analysis.holmes.user_spaces import fit_user_space
from openended.base.fingerprint import check_code_hash
from openended.base.part_hash import compute_part_hash
from openended.base.script import run_script


def main(descriptor: str, fitting: Path, out: Path, name: str, code: str | None = None) -> None:
    check_code_hash(code, lambda: compute_part_hash(Path(__file__), descriptor, "descriptor"))
    fit_user_space(name, descriptor, fitting, out)


if __name__ == "__main__":
    run_script(main)
