"""Extensions to Snakemake's SLURM plugin: literal resource names and job requeueing."""

import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from openended.base.errors import InputError

NAME_RESOURCES = ("slurm_account", "slurm_partition", "gpu_partition")
JOB_NAME_PREFIX = "openended_"
"""The start of the SLURM job names, as `slurm-jobname-prefix` in the cluster profile sets it."""


def parse_name_resources(default_resources: Iterable[str]) -> dict[str, str]:
    """Return the literal text of each of `NAME_RESOURCES` among the ``name=value`` arguments.

    Snakemake evaluates each value as Python: ``all`` becomes a function, and ``4711`` a number that
    it sums over the jobs of a group. A blank value in a profile arrives as ``None``.
    """
    pairs = (argument.split("=", 1) for argument in default_resources)
    return {
        name: "" if value == "None" else value.strip("'\"")
        for name, value in pairs
        if name in NAME_RESOURCES
    }


def requeue_lost_jobs_forever(interval_seconds: float) -> None:
    """Call `requeue_lost_jobs` every `interval_seconds`, and print its errors."""
    while True:
        time.sleep(interval_seconds)
        try:
            requeue_lost_jobs()
        except (InputError, OSError) as error:
            print(f"Warning: {error}", file=sys.stderr)


def requeue_lost_jobs() -> None:
    """Requeue this directory's workflow jobs that ended by preemption or by a node failure.

    The plugin waits for SLURM to requeue them, which ``PreemptMode=CANCEL`` never does.

    Raises:
        InputError: A SLURM command failed.
    """
    query = ["squeue", "--me", "--noheader", "--states=PREEMPTED,NODE_FAIL", "--format=%i|%j|%Z"]
    for line in _run_command(query).splitlines():
        job_id, _, name_and_directory = line.partition("|")
        name, _, directory = name_and_directory.partition("|")
        if name.startswith(JOB_NAME_PREFIX) and Path(directory).resolve() == Path.cwd():
            _run_command(["scontrol", "requeue", job_id])
            print(f"Requeued SLURM job {job_id}, which was preempted or lost.", file=sys.stderr)


def _run_command(command: list[str]) -> str:
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode:
        raise InputError(f"`{' '.join(command)}` failed: {process.stderr.strip()}")
    return process.stdout
