"""Creating the executor that the argument or setting `executor` names."""

from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import AbstractContextManager, nullcontext

from openended.base.errors import InputError
from openended.base.user_code import load_reference

PROCESS_POOL = "processes"


def open_executor(
    executor: Executor | str | None, worker_count: int
) -> AbstractContextManager[Executor | None]:
    """Return a context manager for `executor`, which shuts it down only if it was created here.

    Args:
        executor: An executor, None, "processes" for a pool of `worker_count` processes, or the
            ``FILE.py:name`` of a function that returns an executor.
    """
    if executor is None or isinstance(executor, Executor):
        return nullcontext(executor)
    if executor == PROCESS_POOL:
        return ProcessPoolExecutor(worker_count)
    is_reference = isinstance(executor, str) and ":" in executor
    created = load_reference(executor, "executor")() if is_reference else executor
    if not isinstance(created, Executor):
        raise InputError(
            f"executor: expected a concurrent.futures.Executor (for Dask, client.get_executor()), "
            f"{PROCESS_POOL!r}, or the FILE.py:name of a function that returns one; got {created!r}"
        )
    return created
