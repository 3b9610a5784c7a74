"""The commands that act on a workflow's results directory."""

from pathlib import Path
from typing import Annotated

import typer

from openended.cli.options import ConfigFile, Cores, OnDevice, Scale

Target = Annotated[str, typer.Argument(help="all, holmes or atep.")]


def reproduce(
    target: Target = "all",
    scale: Scale = None,
    output: Annotated[Path | None, typer.Option(help="By default, results/SCALE.")] = None,
    cores: Cores = None,
    configfile: ConfigFile = None,
    device: OnDevice = None,
) -> None:
    """Run the workflow, up to every figure and the report."""
    from openended.cli.reproduce import run_workflow

    settings = _collect_settings(scale=scale, output=output, device=device)
    print(f"Report: {run_workflow(target, settings, configfile, cores)}")


def estimate(
    target: Target = "all",
    scale: Scale = None,
    cores: Cores = None,
    configfile: ConfigFile = None,
    device: OnDevice = None,
    compare: Annotated[
        Path | None, typer.Option(help="A finished results directory, to show its costs too.")
    ] = None,
) -> None:
    """Time short samples on this machine, and print what each rule of a whole run would cost."""
    from openended.cli.estimate import print_estimate

    print_estimate(
        target, _collect_settings(scale=scale, device=device), configfile, cores, compare
    )


def prune(
    results: Annotated[Path, typer.Argument(help="A results directory, such as results/quick.")],
    yes: Annotated[bool, typer.Option("--yes", help="Delete without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list.")] = False,
    checkpoints: Annotated[
        bool, typer.Option("--checkpoints", help="Include the checkpoints of unfinished work.")
    ] = False,
) -> None:
    """List the stored results that are not in use, then ask to delete them."""
    from openended.cli.prune import prune_results

    prune_results(
        results,
        lambda: not dry_run and (yes or typer.confirm("Delete them?")),
        checkpoints=checkpoints,
    )


def _collect_settings(**options: object) -> dict[str, str]:
    return {name: str(value) for name, value in options.items() if value is not None}
