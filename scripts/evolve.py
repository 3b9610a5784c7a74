"""Run one method of the ATEP paper."""

import sys
from functools import partial
from pathlib import Path

from openended.base.fingerprint import check_code_hash
from openended.base.runtime import Device
from openended.base.script import run_script
from openended.config.poet_parts import compute_run_code_hash, create_parts
from openended.poet.evolve import ExtensionError, run_poet
from openended.poet.settings import Method, PoetSettings


def main(
    name: str,
    seed: int,
    method: Method,
    settings: PoetSettings,
    out: Path,
    device: Device = "cpu",
    threads: int = 1,
    extend_from: Path | None = None,
    code: str | None = None,
) -> None:
    check_code_hash(code, lambda: compute_run_code_hash(Path(__file__), method))
    parts = create_parts(method, settings)
    run = partial(
        run_poet,
        method,
        settings,
        parts,
        name=name,
        seed=seed,
        out=out,
        device=device,
        threads=threads,
    )
    try:
        print(run(extend_from=extend_from))
    except ExtensionError as error:
        print(f"{error}. The run starts from iteration 0.", file=sys.stderr)
        print(run())


if __name__ == "__main__":
    run_script(main)
