"""Running a sample of the workflow, and printing the extrapolated cost of each rule."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rich import box
from rich.console import Console
from rich.filesize import decimal as format_size
from rich.table import Column, Table

from openended.api.costs import SCALED_RULES, Cost, CostModel, read_measured_costs
from openended.base.errors import InputError, ResultError
from openended.cli.options import read_config_file
from openended.cli.reproduce import build_snakemake_arguments
from openended.config.sample import create_sample_changes
from openended.config.workflow import load_workflow_config
from openended.storage.jobs import REPEAT_VARIABLE
from openended.storage.store import ResultStore

_ERROR_LINE_COUNT = 40


def print_estimate(
    target: str,
    settings: Mapping[str, str],
    configfile: Path | None,
    cores: int | None,
    compare: Path | None,
) -> None:
    """Print the estimated cost of `target`, beside the costs recorded in `compare`."""
    measured = read_measured_costs(ResultStore(compare)) if compare else None
    if compare and not measured:
        raise InputError(f"--compare: {compare} has no records of finished jobs")
    file_changes = read_config_file(configfile)
    config = load_workflow_config(file_changes, settings)
    with TemporaryDirectory(prefix="openended-") as name:
        directory = Path(name)
        full_changes = {**settings, "output": str(directory / "results")}
        sample_changes = full_changes | create_sample_changes(config)

        def run_snakemake(changes: Mapping[str, Any], *flags: str) -> str:
            arguments = build_snakemake_arguments(target, changes, configfile, cores, directory)
            return _run_sample_workflow([*arguments, *flags])

        listing = run_snakemake(full_changes, "--dry-run", "--quiet", "rules")
        job_counts = {name: int(n) for name, n in re.findall(r"^(\w+) +(\d+)$", listing, re.M)}
        print("Timing a sample of each rule. This takes a few minutes.", file=sys.stderr)
        run_snakemake(sample_changes)
        sample = load_workflow_config(file_changes, sample_changes)
        model = CostModel(config, sample, ResultStore(sample.results))
        Console(width=200).print(create_cost_table(model.estimate_costs(job_counts), measured))


def create_cost_table(costs: Mapping[str, Cost], measured: Mapping[str, Cost] | None) -> Table:
    """Return one row for each rule and a total. With `measured`, add the ratios to it."""
    headers = ["Jobs", "Core-hours", "GPU hours", "Peak memory", "Disk"]
    rows = {**costs, "Total": sum(costs.values(), Cost())}
    if measured:
        headers += ["Measured core-hours", "CPU ratio", "Memory ratio", "Disk ratio"]
        total = sum((measured[name] for name in costs if name in measured), Cost())
        measured = {**measured, "Total": total}
    table = Table("Rule", *(Column(text, justify="right") for text in headers), box=box.SIMPLE)
    for name, cost in rows.items():
        cells = [
            name,
            str(cost.job_count),
            *map(_format_hours, (cost.cpu_seconds, cost.gpu_seconds)),
        ]
        cells += [format_size(round(size)) for size in (cost.peak_memory_bytes, cost.disk_bytes)]
        if measured and (actual := measured.get(name)):
            cells.append(_format_hours(actual.cpu_seconds))
            for field in ("cpu_seconds", "peak_memory_bytes", "disk_bytes"):
                cells.append(f"{getattr(cost, field) / max(getattr(actual, field), 1e-9):.2f}")
        table.add_row(*cells)
    return table


def _format_hours(seconds: float) -> str:
    hours = seconds / 3600
    return f"{hours:,.0f}" if hours >= 100 else f"{hours:.3g}"


def _run_sample_workflow(arguments: list[str]) -> str:
    process = subprocess.run(
        [sys.executable, "-m", "snakemake", *arguments],
        env={**os.environ, REPEAT_VARIABLE: " ".join(SCALED_RULES)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if process.returncode:
        lines = [line[:200] for line in process.stdout.splitlines()[-_ERROR_LINE_COUNT:]]
        raise ResultError("the sample of the workflow failed:\n" + "\n".join(lines))
    return process.stdout
