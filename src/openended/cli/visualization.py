"""The `view`, `render` and `export` commands."""

import math
from pathlib import Path
from typing import Annotated

import typer

from openended.base.errors import InputError
from openended.cli.options import Overwrite, Port

SystemReference = Annotated[
    str | None, typer.Option(help="FILE.py:Class, to replay the rollouts of your own system.")
]


def view(
    path: Annotated[Path, typer.Argument(help="A history, or a results directory.")],
    port: Port = 0,
    system: SystemReference = None,
) -> None:
    """Browse discoveries and walkers, or answer the study, in a browser."""
    from openended.cli.browser import serve_app

    serve_app(path, port, system)


def render(
    file: Annotated[Path, typer.Argument(help="A history, or creatures in Bert Chan's JSON.")],
    out: Annotated[Path, typer.Option(help="The .gif, .mp4 or .png file to write.")],
    run: Annotated[int | None, typer.Option(help="The index of a rollout in a history.")] = None,
    creature: Annotated[str | None, typer.Option(help="The code or name of a creature.")] = None,
    position: Annotated[int | None, typer.Option(help="The index of a creature, from 0.")] = None,
    steps: Annotated[
        int | None,
        typer.Option(
            min=0,
            help="Lenia updates. Default: the history's; for a creature 200, or 0 in a PNG.",
        ),
    ] = None,
    size: Annotated[
        int | None, typer.Option(help="Cells along a side of a creature's world.")
    ] = None,
    zoom: Annotated[int | None, typer.Option(min=1, help="Pixels per cell.")] = None,
    fps: Annotated[int, typer.Option(min=1, max=50, help="Frames per second.")] = 25,
    system: SystemReference = None,
    overwrite: Overwrite = False,
) -> None:
    """Render a rollout or a creature as a GIF, MP4 or PNG."""
    import h5py

    from openended.app.thumbnails import IMAGE_SUFFIXES, write_image
    from openended.cli.frame_sources import load_rollout_frames, simulate_creature_frames

    file, out = file.expanduser(), _validate_output_path(out, IMAGE_SUFFIXES, overwrite)
    is_still = out.suffix.lower() == ".png"
    if not file.is_file():
        raise InputError(f"{file}: no such file")
    if h5py.is_hdf5(file):
        _reject_options("creatures", creature=creature, position=position, size=size)
        frames, side = load_rollout_frames(file, run, steps, system, is_still)
    else:
        _reject_options(f"histories, but {file} is not an HDF5 file", run=run, system=system)
        frames, side = simulate_creature_frames(file, creature, position, steps, size, is_still)
    write_image(out, frames, side, zoom=zoom, fps=fps)
    print(out)


def export(
    file: Annotated[Path, typer.Argument(help="The history of an exploration or a POET run.")],
    out: Annotated[
        Path,
        typer.Option(help="A .json file of creatures, a .csv table, or a walker's policy as .py."),
    ],
    run: Annotated[
        list[int] | None, typer.Option(help="Only this rollout; may be repeated.")
    ] = None,
    classes: Annotated[
        list[str] | None,
        typer.Option(
            "--class",
            help="Only dead, slp, tlp or failed; may be repeated. By default JSON has slp and tlp.",
        ),
    ] = None,
    node: Annotated[
        str | None, typer.Option(help="Only rollouts in this node of the tree.")
    ] = None,
    minimums: Annotated[
        list[str] | None,
        typer.Option(
            "--min",
            help="FEATURE=NUMBER: only rollouts with at least this value, such as "
            "glide_steps=2000; may be repeated.",
        ),
    ] = None,
    environment: Annotated[
        int | None,
        typer.Option(help="The environment whose best agent is exported; by default, the newest."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write discoveries in Bert Chan's JSON or as a CSV table, or a walker's policy as Python."""
    from openended.app.exports import EXPORT_SUFFIXES

    file, out = file.expanduser(), _validate_output_path(out, (*EXPORT_SUFFIXES, ".py"), overwrite)
    if out.suffix.lower() == ".py":
        selection = {"run": run, "class": classes, "node": node, "min": minimums}
        _reject_options("the rollouts of an exploration, but out is a .py file", **selection)
        _export_policy(file, out, -1 if environment is None else environment)
    else:
        _reject_options("a walker's policy, but out is not a .py file", environment=environment)
        _export_selected_rollouts(file, out, run or [], classes or [], node or "0", minimums or [])


def _export_policy(file: Path, out: Path, environment_index: int) -> None:
    from openended.poet.export import export_policy
    from openended.poet.history import PoetHistory

    export_policy(PoetHistory.load(file).create_policy(environment_index), out)
    print(out)


def _export_selected_rollouts(
    file: Path, out: Path, indices: list[int], classes: list[str], node: str, minimums: list[str]
) -> None:
    from openended.api.history import History
    from openended.app.exports import export_rollouts
    from openended.app.selection import DISPLAY_CLASSES, RolloutFilter
    from openended.config.names import resolve_name
    from openended.imgep.settings import CLASSES

    history = History(file)
    defaults = CLASSES[1:] if out.suffix.lower() == ".json" and not indices else DISPLAY_CLASSES
    names = frozenset(resolve_name(name, DISPLAY_CLASSES, "class") for name in classes or defaults)
    ranges = tuple((*_parse_minimum(condition), math.inf) for condition in minimums)
    selected = RolloutFilter(names, ranges).select_rollouts(history, node.strip()).tolist()
    if missing := sorted(set(indices) - set(selected)):
        raise InputError(
            f"run: expected one of 0 to {len(history) - 1} within --node, --class and --min, "
            f"got {missing[0]}"
        )
    selected = list(dict.fromkeys(indices)) or selected
    export_rollouts(history, selected, out)
    print(f"{out}: {len(selected)} of {len(history)} runs")


def _parse_minimum(condition: str) -> tuple[str, float]:
    """Parse the value ``FEATURE=NUMBER`` of the option --min."""
    name, _, text = condition.partition("=")
    try:
        minimum = float(text)
    except ValueError:
        minimum = math.nan
    if math.isnan(minimum):
        raise InputError(f"--min: expected FEATURE=NUMBER, got {condition!r}")
    return name.strip(), minimum


def _validate_output_path(out: Path, suffixes: tuple[str, ...], overwrite: bool) -> Path:
    path = out.expanduser()
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise InputError(f"out: expected a file ending in {', '.join(suffixes)}; got {out}")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists; choose another name, or pass --overwrite")
    return path


def _reject_options(input_kind: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name} is for {input_kind}")
