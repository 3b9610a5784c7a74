"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from openended.base.runtime import Device

Scale = Annotated[str | None, typer.Option(help="smoke, quick (default), laptop or paper.")]
Seed = Annotated[int, typer.Option(help="Determines every random choice.")]
Out = Annotated[Path, typer.Option(help="The history file to write. The same command resumes.")]
ConfigFile = Annotated[
    Path | None, typer.Option(exists=True, dir_okay=False, help="YAML that changes the scale.")
]
OnDevice = Annotated[Device | None, typer.Option(case_sensitive=False, help="By default, auto.")]
Cores = Annotated[int | None, typer.Option(min=1, help="By default, all that are available.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")]
Extend = Annotated[
    bool, typer.Option("--extend", help="Continue the history in --out to a larger budget.")
]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The app's port; by default, any free.")]


def read_config_file(configfile: Path | None) -> dict[str, Any]:
    from openended.config.yaml_files import read_yaml

    return read_yaml(configfile) if configfile else {}
