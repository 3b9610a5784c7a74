"""Immediate termination of a job on SIGINT."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def terminate_on_sigint() -> Iterator[None]:
    """Make SIGINT terminate the process, which is safe for a job that resumes after SIGKILL.

    A `KeyboardInterrupt` would wait for a compiled call to return, and may then be dropped: by
    Numba, or by Python during a finalizer, of which h5py runs many.
    """
    previous_handler = signal.getsignal(signal.SIGINT)
    if previous_handler is signal.default_int_handler:  # A background job keeps SIG_IGN.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)
