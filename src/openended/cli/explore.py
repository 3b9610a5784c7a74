"""The `explore` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from openended.base.errors import InputError
from openended.base.interrupts import terminate_on_sigint
from openended.cli.options import (
    ConfigFile,
    Cores,
    Extend,
    OnDevice,
    Out,
    Overwrite,
    Port,
    Scale,
    Seed,
    read_config_file,
)

if TYPE_CHECKING:
    from openended.api.history import History


def explore(
    variant: Annotated[str, typer.Argument(help="holmes, vae, random, frontier, ...")],
    out: Out,
    scale: Scale = None,
    seed: Seed = 0,
    runs: Annotated[int | None, typer.Option(help="Rollouts; by default, the scale's.")] = None,
    batch_size: Annotated[
        int | None, typer.Option(help="Goal-directed rollouts that can run in parallel.")
    ] = None,
    goal_space: Annotated[
        list[str] | None,
        typer.Option(help="FILE.py:name, hf:MODEL or a built-in name; may be repeated."),
    ] = None,
    selection: Annotated[
        str | None, typer.Option(help="FILE.py:Class of your own parent selection.")
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(help="FILE.py:name of your own encoder for a monolithic model.")
    ] = None,
    loss: Annotated[
        str | None, typer.Option(help="FILE.py:name of your own loss for a monolithic model.")
    ] = None,
    executor: Annotated[
        str | None, typer.Option(help="`processes`, or FILE.py:name of an executor's factory.")
    ] = None,
    spaces: Annotated[
        Path | None, typer.Option(help="A results directory or .npz file with a fitted space.")
    ] = None,
    system: Annotated[
        str | None, typer.Option(help="FILE.py:Class of your own system; by default, Lenia.")
    ] = None,
    interactive: Annotated[
        bool, typer.Option("--interactive", help="Watch and steer the search in a browser.")
    ] = False,
    port: Port = 0,
    replay: Annotated[
        Path | None, typer.Option(help="A steered history, whose scores are given again.")
    ] = None,
    creatures: Annotated[
        Path | None, typer.Option(help="Creatures in Bert Chan's JSON, to be the first runs.")
    ] = None,
    creature: Annotated[
        list[str] | None, typer.Option(help="Only this one, by code or name; may be repeated.")
    ] = None,
    position: Annotated[
        list[int] | None, typer.Option(help="Only this one, counting from 0; may be repeated.")
    ] = None,
    ask: Annotated[
        int, typer.Option(min=0, help="Run nothing; print this many proposals as JSON lines.")
    ] = 0,
    tell: Annotated[
        list[str] | None, typer.Option(help="INDEX=FILE.npy or INDEX=failed; may be repeated.")
    ] = None,
    configfile: ConfigFile = None,
    device: OnDevice = None,
    cores: Cores = None,
    overwrite: Overwrite = False,
    extend: Extend = False,
) -> None:
    """Run one explorer: one of the HOLMES paper, of this project, or a baseline."""
    from openended import api
    from openended.config.load import load_config

    config = read_config_file(configfile)
    system_setting = {"holmes": {"system": system}} if system else {}
    settings = load_config(config, {"scale": scale} if scale else {}, system_setting).holmes
    keys: list[int | str] = [*(creature or ()), *(position or ())]
    if keys and not creatures:
        raise InputError("--creature and --position require --creatures FILE")
    if sum(map(bool, (interactive, replay, ask or tell))) > 1:
        raise InputError("expected at most one of --interactive, --replay and --ask or --tell")
    starts = []
    if creatures:
        from openended.cli.frame_sources import load_creature_parameters

        starts = load_creature_parameters(creatures, keys, settings)

    arguments: dict[str, Any] = {
        "scale": scale,
        "seed": seed,
        "out": out,
        "runs": runs,
        "batch_size": batch_size,
        "system": system,
        "goal_space": goal_space or None,
        "spaces": spaces,
        "selection": selection,
        "encoder": encoder,
        "loss": loss,
        "config": config,
        "starts": starts,
        "device": device,
        "threads": cores,
        "overwrite": overwrite,
        "extend": extend,
    }

    def run_exploration(**steering: Any) -> History:
        history = api.explore(variant, executor=executor, **arguments, **steering)
        print(f"{out}: {len(history)} runs; {_format_class_shares(history)}")
        return history

    if ask or tell:
        from openended.cli.external_rollouts import exchange_rollouts

        exchange_rollouts(api.create_explorer(variant, **arguments), tell or [], ask)
    elif interactive:
        from openended.cli.browser import serve_live_exploration

        serve_live_exploration(run_exploration, out, port, settings.system)
    elif replay:
        from openended.cli.replay import replay_exploration

        with terminate_on_sigint():
            replay_exploration(run_exploration, replay)
    else:
        with terminate_on_sigint():
            run_exploration()


def _format_class_shares(history: History) -> str:
    dead, slp, tlp = ((history.categories == category).mean() for category in range(3))
    failed = history.failed.mean()
    shares = f"{dead - failed:.1%} dead, {slp:.1%} SLP, {tlp:.1%} TLP"
    return f"{shares}, {failed:.1%} failed" if failed else shares
