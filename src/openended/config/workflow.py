"""Loading and validating the configuration before any job of the workflow starts."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from openended.base.errors import InputError
from openended.base.extras import require_extra
from openended.base.project import get_project_directory
from openended.config.load import Config, load_config
from openended.config.yaml_files import read_yaml


def load_workflow_config(*changes: Mapping[str, Any], files: Iterable[str | Path] = ()) -> Config:
    """Return `config/config.yaml` merged with `changes`, which Snakemake read from `files`.

    Raises:
        InputError: The settings are invalid, or would make a job fail.
    """
    for file in files:
        read_yaml(Path(file))  # Snakemake does not reject repeated keys or octal numbers.
    config = load_config(read_yaml(get_project_directory() / "config" / "config.yaml"), *changes)
    shape: tuple[int, ...] = (config.holmes.lenia.size,) * 2
    if config.holmes.system:
        from openended.config.systems import load_system, wrap_system

        shape = wrap_system(load_system(config.holmes.system)).observation_shape
    for name, variant in config.holmes.selected.items():
        if variant.grid:
            require_extra("ribs", "elites", f"the variant {name}")
    for name, reference in config.holmes.evaluation_spaces.items():
        from openended.analysis.holmes.user_spaces import load_descriptor

        load_descriptor(name, reference).check_on_noise(shape)
    try:
        config.holmes.check_for_workflow(max(shape[-2:]))
    except ValueError as error:
        raise InputError(f"invalid settings:\n  holmes: {error}") from None
    return config
