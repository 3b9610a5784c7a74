"""Whole HOLMES explorations through the command line: ``python -m benchmarks.holmes [cpu|cuda]``.

On a CPU, a `laptop` exploration beside the released commit's, if OPENENDED_BASELINE_PYTHON names a
Python that has it installed. The two run at the same time, so that both meet the same load. On a
GPU, the elapsed time of a `paper` exploration.
"""

import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

import openended
from benchmarks.harness import get_baseline_command, measure_wall_seconds, report_comparison

CPU_TARGET = 1.5
GPU_TARGET_MINUTES = 10


def start_exploration(python, out, *options):
    command = [*python, "-m", "openended.cli", "explore", "holmes", "--out", out, "--cores", "1"]
    return subprocess.Popen([*command, *options], stdout=subprocess.DEVNULL)


def wait_for_cpu_time(process):
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{process.args} failed")
    return usage.ru_utime + usage.ru_stime


def compare_with_release(directory, seed):
    if not (baseline := get_baseline_command()):
        print("A laptop exploration: not measured, as OPENENDED_BASELINE_PYTHON is not set")
        return
    runs = {directory / "rate.h5": [sys.executable], directory / "released.h5": baseline}
    for options in (["--scale", "smoke"], ["--scale", "laptop", "--overwrite"]):  # First, compile.
        arguments = [*options, "--seed", seed, "--device", "cpu"]
        processes = [start_exploration(python, out, *arguments) for out, python in runs.items()]
        rate, peer_rate = (3600 / wait_for_cpu_time(process) for process in processes)
    counts = " and ".join(str(len(openended.History(out).modules)) for out in runs)
    work = f"A laptop exploration, seed {seed}, {counts} modules"
    report_comparison(work, "per hour", rate, "the released commit", peer_rate, CPU_TARGET)


def time_paper_seed(directory, seed):
    options = ["--scale", "paper", "--seed", seed, "--device", "cuda"]
    process = start_exploration([sys.executable], directory / "paper.h5", *options)
    minutes = measure_wall_seconds(lambda: wait_for_cpu_time(process)) / 60
    print(f"A paper exploration, seed {seed}: {minutes:.1f} minutes (target {GPU_TARGET_MINUTES})")


def main(device="cpu"):
    with tempfile.TemporaryDirectory() as directory:
        run = compare_with_release if device == "cpu" else time_paper_seed
        run(Path(directory), str(secrets.randbelow(10**6)))


if __name__ == "__main__":
    main(*sys.argv[1:])
