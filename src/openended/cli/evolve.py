"""The `evolve` command."""

from typing import Annotated

import typer

from openended.base.interrupts import terminate_on_sigint
from openended.cli.options import (
    ConfigFile,
    Cores,
    Extend,
    OnDevice,
    Out,
    Overwrite,
    Scale,
    Seed,
    read_config_file,
)


@terminate_on_sigint()
def evolve(
    method: Annotated[
        str, typer.Argument(help="epoet40, epoet20, sbt, fbt, rt, nt or another method.")
    ],
    out: Out,
    scale: Scale = None,
    seed: Seed = 0,
    iterations: Annotated[int | None, typer.Option(help="By default, the scale's.")] = None,
    agent: Annotated[str | None, typer.Option(help="Your optimizer, as FILE.py:name.")] = None,
    transfer: Annotated[str | None, typer.Option(help="Your rule, as FILE.py:name.")] = None,
    terrain: Annotated[str | None, typer.Option(help="Your generator, as FILE.py:name.")] = None,
    configfile: ConfigFile = None,
    device: OnDevice = None,
    cores: Cores = None,
    overwrite: Overwrite = False,
    extend: Extend = False,
) -> None:
    """Run one method of the ATEP paper."""
    from openended import api

    history = api.evolve(
        method,
        scale=scale,
        seed=seed,
        out=out,
        iterations=iterations,
        agent=agent,
        transfer=transfer,
        terrain=terrain,
        config=read_config_file(configfile),
        device=device,
        threads=cores,
        overwrite=overwrite,
        extend=extend,
    )
    print(f"{out}: {history}")
