"""Run another script of this directory as a job of the workflow, and record its outputs."""

import argparse
import os
import runpy
import sys
from pathlib import Path

from openended.base.errors import InputError, exit_on_user_error
from openended.base.fingerprint import compute_code_hash
from openended.base.interrupts import terminate_on_sigint
from openended.storage.jobs import run_job
from openended.storage.records import JobSpec
from openended.storage.store import RUN_TOKEN_VARIABLE, ResultStore


def check_script_hash(script: Path, job: JobSpec) -> None:
    """Raise `InputError` if the hash of `script` differs from `job.script_hash`."""
    if compute_code_hash(script) != job.script_hash:
        raise InputError(
            f"the code of {script} was edited after this command was logged. Start the workflow "
            "again, or run that script without run_job.py and with another output path"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, required=True)
    parser.add_argument("--job", type=JobSpec.model_validate_json, required=True)
    parser.add_argument("script")
    parser.add_argument("options", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()

    def call_script(options: list[str]) -> None:
        sys.argv = [arguments.script, *options]
        runpy.run_path(arguments.script, run_name="__main__")

    with exit_on_user_error(), terminate_on_sigint():
        if RUN_TOKEN_VARIABLE not in os.environ:
            check_script_hash(Path(arguments.script), arguments.job)
        run_job(ResultStore(arguments.results), arguments.job, call_script, arguments.options)


if __name__ == "__main__":
    main()
