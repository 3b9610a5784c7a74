"""Measure one exploration in a user's evaluation space."""

from pathlib import Path

from openended.analysis.holmes.user_spaces import measure_user_space
from openended.base.fingerprint import check_code_hash
from openended.base.part_hash import compute_part_hash
from openended.base.script import run_script
from openended.imgep.history import History


def main(descriptor: str, history: Path, space: Path, out: Path, code: str | None = None) -> None:
    check_code_hash(code, lambda: compute_part_hash(Path(__file__), descriptor, "descriptor"))
    measure_user_space(History(history), descriptor, space, out)


if __name__ == "__main__":
    run_script(main)
