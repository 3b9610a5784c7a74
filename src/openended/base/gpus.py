"""Assignment of one machine's GPUs to jobs. Snakemake counts GPUs but does not assign them."""

import fcntl
import itertools
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_DEVICES_VARIABLE = "CUDA_VISIBLE_DEVICES"
_LOCK_DIRECTORY_VARIABLE = "OPENENDED_GPU_LOCK_DIRECTORY"


def list_visible_gpus() -> list[str]:
    """Return GPU identifiers as in ``CUDA_VISIBLE_DEVICES``, without loading a CUDA library."""
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    try:
        present = subprocess.run(query, capture_output=True, text=True, check=True).stdout.split()
    except OSError, subprocess.CalledProcessError:
        return []
    if not present or _DEVICES_VARIABLE not in os.environ:
        return present
    selected = os.environ[_DEVICES_VARIABLE].replace(",", " ").split()
    return list(itertools.takewhile(lambda name: name != "-1", selected))


def share_gpus(gpus: list[str], directory: Path) -> None:
    """Let child processes share `gpus` through `acquire_gpu`, with lock files in `directory`."""
    os.environ.update({_DEVICES_VARIABLE: ",".join(gpus), _LOCK_DIRECTORY_VARIABLE: str(directory)})


@contextmanager
def acquire_gpu() -> Iterator[None]:
    """Restrict this process to one GPU from a parent's `share_gpus`, preferring an unused one."""
    if _LOCK_DIRECTORY_VARIABLE not in os.environ:
        yield
        return
    for slot, gpu in enumerate(itertools.cycle(os.environ[_DEVICES_VARIABLE].split(","))):
        # The operating system releases the lock when the process ends.
        with Path(os.environ[_LOCK_DIRECTORY_VARIABLE], f"gpu-slot-{slot}").open("w") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            os.environ[_DEVICES_VARIABLE] = gpu
            yield
            return
