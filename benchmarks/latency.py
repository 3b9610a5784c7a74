"""Start-up time, storage throughput and scaling: ``python -m benchmarks.latency``."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from subprocess import DEVNULL

import h5py
import numpy as np

from benchmarks.harness import measure_cpu_seconds, report_comparison
from openended.base.project import get_project_directory
from openended.imgep.history import History
from openended.storage import hdf5
from openended.storage.patterns import create_patterns, write_patterns

OPENENDED = [sys.executable, "-m", "openended.cli"]
SEED = str(np.random.default_rng().integers(2**32))


def measure_command(command, directory):
    """Return the elapsed seconds and peak resident megabytes of `command`."""
    start_time = time.perf_counter()
    with subprocess.Popen(command, cwd=directory, stdout=DEVNULL, stderr=DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return time.perf_counter() - start_time, usage.ru_maxrss / 1024


def benchmark_startup(directory):
    snakemake = [sys.executable, "-m", "snakemake", "-s", get_project_directory() / "Snakefile"]
    smallest = ["--scale", "smoke", "--runs", "1", "--out", "one.h5", "--overwrite"]
    commands = {
        "openended --help": [*OPENENDED, "--help"],
        "An exploration of one run": [*OPENENDED, "explore", "random", *smallest],
        "The same with PyTorch": [*OPENENDED, "explore", "holmes", *smallest],
        "The paper's DAG": [*snakemake, "--dry-run", "--cores", "1", "--config", "scale=paper"],
    }
    for name, command in commands.items():
        print(
            f"{name}: {min(measure_command(command, directory)[0] for _ in range(3)):.2f} s",
            flush=True,
        )


def measure_exploration(variant, scale, runs, directory):
    options = ["--scale", scale, "--runs", str(runs), "--seed", SEED, "--cores", "1"]
    files = ["--configfile", "raw.yaml", "--out", "run.h5", "--overwrite"]
    return measure_command([*OPENENDED, "explore", variant, *options, *files], directory)


def benchmark_scaling(directory):
    for variant in ("random", "raw"):
        (short_seconds, _), (long_seconds, peak) = (
            measure_exploration(variant, "quick", n, directory) for n in (5000, 50_000)
        )
        print(
            f"{variant}, 64x64: 5000 runs in {short_seconds:.1f} s, 50,000 in {long_seconds:.1f} s "
            f"({long_seconds / short_seconds:.1f}x) and {peak:.0f} MB",
            flush=True,
        )


def benchmark_storage(directory):
    measure_exploration("random", "paper", 300, directory)
    patterns = History(directory / "run.h5").patterns.astype(np.float16)
    lzf_path, gzip_path = directory / "lzf_path.h5", directory / "gzip_path.h5"

    def write_lzf():
        with hdf5.create_file(lzf_path, "benchmark") as file:
            write_patterns(create_patterns(file, len(patterns), patterns.shape[1:]), 0, patterns)

    def write_gzip():
        with h5py.File(gzip_path, "w") as file:
            file.create_dataset("patterns", data=patterns, compression="gzip")

    def measure_read_rate(path):
        with h5py.File(path) as file:
            return len(patterns) / measure_cpu_seconds(lambda: file["patterns"][...])

    peer = "h5py with gzip"
    writing = [len(patterns) / measure_cpu_seconds(write) for write in (write_lzf, write_gzip)]
    report_comparison("Writing, 256x256", "patterns/s", writing[0], peer, writing[1])
    report_comparison(
        "Reading, 256x256",
        "patterns/s",
        measure_read_rate(lzf_path),
        peer,
        measure_read_rate(gzip_path),
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        (directory / "raw.yaml").write_text("holmes: {variants: {raw: {descriptor: statistics}}}")
        benchmark_startup(directory)
        benchmark_storage(directory)
        benchmark_scaling(directory)


if __name__ == "__main__":
    main()
