"""Timing and reporting shared by the benchmarks."""

import os
import subprocess
import sys
import time
from collections.abc import Callable

import openended


def get_baseline_command() -> list[str] | None:
    """Return the command that starts Python with release 0.1.0, or None if there is none."""
    if not (python := os.environ.get("OPENENDED_BASELINE_PYTHON")):
        return None
    command = [python, "-P"]
    script = "import openended; print(openended.__file__, end='')"
    if subprocess.check_output([*command, "-c", script], text=True) == openended.__file__:
        sys.exit(f"OPENENDED_BASELINE_PYTHON: {python} imports this checkout, not the release")
    return command


def measure_cpu_seconds(work: Callable[[], object]) -> float:
    """Return the process time of one call, which other load affects less than elapsed time."""
    started = time.process_time()
    work()
    return time.process_time() - started


def measure_wall_seconds(work: Callable[[], object]) -> float:
    """Return the elapsed time of one call, for work spread over threads or done on a GPU."""
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def report_comparison(
    work: str, unit: str, rate: float, peer: str, peer_rate: float, target: float = 0
) -> None:
    """Print one comparison of two rates, given in `unit`, where higher is faster."""
    ratio = rate / peer_rate
    verdict = f" (target {target:g}x: {'met' if ratio >= target else 'MISSED'})" if target else ""
    print(
        f"{work}: {rate:,.1f} {unit}; {peer} {peer_rate:,.1f}; {ratio:.2f}x{verdict}",
        flush=True,
    )
