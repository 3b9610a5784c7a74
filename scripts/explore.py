"""Run one exploration."""

import sys
from pathlib import Path

from openended.api.executors import open_executor
from openended.api.explorer import run_exploration
from openended.api.parts import ExplorerInputs
from openended.base.fingerprint import check_code_hash
from openended.base.runtime import Device
from openended.base.script import run_script
from openended.config.code_hashes import compute_exploration_hash
from openended.config.exploration import ExplorationSpec


def main(
    spec: ExplorationSpec,
    out: Path,
    space: list[Path] = [],  # noqa: B006
    extend_from: Path | None = None,
    prefix: Path | None = None,
    executor: str | None = None,
    code: str | None = None,
    device: Device = "cpu",
    threads: int = 1,
) -> None:
    check_code_hash(code, lambda: compute_exploration_hash(spec, Path(__file__)))
    space_files = {path.stem: path for path in space}
    inputs = ExplorerInputs(space_files=space_files, device=device, threads=threads)
    with open_executor(executor, threads) as pool:
        failure = run_exploration(
            spec, out, inputs, extend_from=extend_from, prefix=prefix, executor=pool
        )
    # A failure is reproducible, so it is a result and must not block the figures of other runs.
    if failure:
        print(f"Warning: {out} ended early: {failure}", file=sys.stderr)


if __name__ == "__main__":
    run_script(main)
