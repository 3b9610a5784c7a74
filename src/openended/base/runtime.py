"""Validation of the `device` setting, and the thread count allocated to a job."""

import os
from typing import Literal, get_args

from openended.base.errors import InputError

Device = Literal["auto", "cpu", "cuda"]


def check_device_name(device: str) -> None:
    if device not in get_args(Device):
        raise InputError(f"device: expected one of {', '.join(get_args(Device))}; got {device!r}")


def get_thread_count() -> int:
    """Return the number of threads allocated to this process.

    Snakemake and SLURM scripts set it in ``OMP_NUM_THREADS``. Otherwise it is the size of the
    process's CPU affinity mask, which on a shared node is less than the number of cores.
    """
    allocated = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    if allocated.isdecimal() and int(allocated) > 0:
        return int(allocated)
    return os.process_cpu_count() or 1
