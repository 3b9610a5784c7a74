"""Faults that tests request through environment variables."""

import os
import signal
import sys
import time
from pathlib import Path

FILE_EVENTS = {"os.rename", "os.remove", "os.symlink", "os.chmod", "os.mkdir"}


def install_kill_hook():
    """Kill the process group just before this process's file operation number KILL_AT."""
    remaining = int(os.environ.get("KILL_AT", 0))

    def count_event(event, arguments):
        nonlocal remaining
        if event in FILE_EVENTS and "results" in str(arguments[0]):
            remaining -= 1
            if remaining == 0:
                os.killpg(0, signal.SIGKILL)

    sys.addaudithook(count_event)


def pause_at_breakpoint(point):
    """If PAUSE_AT is `point`, create the file `paused` and wait until it is deleted."""
    if os.environ.get("PAUSE_AT") == point:
        flag, deadline = Path("paused"), time.monotonic() + 600
        flag.touch()
        while flag.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
