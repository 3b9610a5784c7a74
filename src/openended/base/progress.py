"""Progress reports: a progress bar on a terminal, and plain lines in a log file."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Protocol

SECONDS_BETWEEN_LINES = 30.0


class Advance(Protocol):
    """Adds `steps` to the completed steps, and shows `status` after the count if it is given."""

    def __call__(self, steps: int = 1, /, status: str | None = None) -> None: ...


@contextmanager
def report_progress(label: str, total: int, done: int = 0) -> Iterator[Advance]:
    """Report on standard error the progress of `total` steps, of which `done` are completed."""
    if not sys.stderr.isatty():
        yield _LineReporter(label, total, done)
        return

    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
        bars.TextColumn("{task.fields[status]}", markup=False),
        console=Console(stderr=True),
    ) as bar:
        bar.console.show_cursor()  # A killed job would leave it hidden.
        task = bar.add_task(label, total=total, completed=done, status="")

        def advance_bar(steps: int = 1, /, status: str | None = None) -> None:
            bar.advance(task, steps)
            if status is not None:
                bar.update(task, status=status)

        yield advance_bar


class _LineReporter:
    def __init__(self, label: str, total: int, done: int) -> None:
        self._label, self._total, self._done = label, total, done
        self._status = ""
        self._start_time = self._last_print_time = time.monotonic()
        if done:
            print(f"{label}: resuming at {done}/{total}", file=sys.stderr, flush=True)

    def __call__(self, steps: int = 1, /, status: str | None = None) -> None:
        self._done += steps
        if status is not None:
            self._status = status
        now = time.monotonic()
        if now - self._last_print_time >= SECONDS_BETWEEN_LINES or (
            steps and self._done == self._total
        ):
            self._last_print_time = now
            elapsed = timedelta(seconds=round(now - self._start_time))
            line = f"{self._label}: {self._done}/{self._total} after {elapsed}"
            print(f"{line}; {self._status}" if self._status else line, file=sys.stderr, flush=True)
