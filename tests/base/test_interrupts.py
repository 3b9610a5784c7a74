import signal
import subprocess
import sys
import textwrap

import pytest

from openended.base.interrupts import terminate_on_sigint

SCRIPT = """
import signal
from openended.base.script import run_script

signal.signal(signal.SIGINT, signal.default_int_handler)

def main():
{body}

run_script(main)
"""
IN_A_FINALIZER = """
class Handle:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)
Handle()
"""
IN_A_COMPILED_CALL = """
import ctypes, numba, numpy as np
send = ctypes.CDLL(None)["raise"]
send.argtypes, send.restype = [ctypes.c_int], ctypes.c_int

@numba.njit
def send_signal(number):
    send(number)
    return np.zeros(1), np.zeros(1)
send_signal(int(signal.SIGINT))
"""


@pytest.mark.parametrize("body", [IN_A_FINALIZER, IN_A_COMPILED_CALL], ids=["finalizer", "numba"])
def test_sigint_terminates_a_script_without_a_traceback(body, tmp_path):
    script = tmp_path / "job.py"
    script.write_text(SCRIPT.format(body=textwrap.indent(body, "    ")))
    process = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert (process.returncode, process.stderr.strip()) == (-signal.SIGINT, "")


@pytest.mark.parametrize(
    ("before", "during"),
    [(signal.default_int_handler, signal.SIG_DFL), (signal.SIG_IGN, signal.SIG_IGN)],
)
def test_an_ignored_sigint_stays_ignored_and_the_handler_is_restored(before, during):
    original_handler = signal.signal(signal.SIGINT, before)
    try:
        with terminate_on_sigint():
            assert signal.getsignal(signal.SIGINT) is during
        assert signal.getsignal(signal.SIGINT) is before
    finally:
        signal.signal(signal.SIGINT, original_handler)
