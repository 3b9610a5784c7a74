"""Merging a scale preset with user overrides, and validating the result."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import Field, ValidationError

from openended.base.errors import InputError
from openended.base.project import get_project_directory
from openended.base.runtime import Device
from openended.base.settings import Settings
from openended.config.atep import METHODS, AtepConfig
from openended.config.exploration import GOAL_SPACE_FIELDS
from openended.config.holmes import HolmesConfig
from openended.config.names import resolve_name
from openended.config.parsing import normalize_value
from openended.config.variants import BUILT_IN_VARIANTS
from openended.config.yaml_files import read_yaml

Scale = Literal["smoke", "quick", "laptop", "paper"]


class Config(Settings):
    """The root model of a config file."""

    scale: Scale = Field(default="quick", description="The preset that the other settings change.")
    output: str | None = Field(
        default=None,
        pattern=r"^[^{}]+$",
        description="The results directory; by default results/SCALE.",
    )
    device: Device = Field(
        default="auto", description="The device for training and for the walker."
    )
    holmes: HolmesConfig = Field(default_factory=HolmesConfig, description="The HOLMES paper.")
    atep: AtepConfig = Field(default_factory=AtepConfig, description="The ATEP paper.")

    @property
    def results(self) -> Path:
        return Path(self.output).expanduser() if self.output else Path("results", self.scale)


def load_config(*changes: Mapping[str, Any]) -> Config:
    """Return the `Config` for the `scale` key, with `changes` merged in order.

    Sections merge key by key; lists are replaced, not merged.

    Raises:
        InputError: Keys are unknown or values are invalid. The message lists all of them.
    """
    problems: list[str] = []
    requested: dict[str, Any] = {}
    for change in changes:
        requested = _merge_settings(requested, normalize_value(change, Config, "", problems))
    scale = resolve_name(requested.get("scale", "quick"), get_args(Scale), "scale")
    # Without defaults, so that a monolith that is changed into a tree gets its connections.
    variants = {name: row.model_dump(exclude_unset=True) for name, row in BUILT_IN_VARIANTS.items()}
    settings = {
        "holmes": {"variants": variants},
        "atep": {"methods": {name: row.model_dump() for name, row in METHODS.items()}},
    }
    preset = read_yaml(get_project_directory() / "config" / "scales" / f"{scale}.yaml")
    settings = _merge_settings(
        _merge_settings(settings, normalize_value(preset, Config, "", problems)), requested
    )
    try:
        config = Config.model_validate(settings)
    except ValidationError as error:
        problems += describe_errors(error)
    if problems:
        raise InputError("invalid settings:\n" + "\n".join(f"  {line}" for line in problems))
    return config


def describe_errors(error: ValidationError) -> list[str]:
    """Return one line for each invalid value in `error`."""
    lines = []
    for detail in error.errors():
        key_path = ".".join(str(part) for part in detail["loc"] if part != "[key]")
        if detail["type"] == "value_error":
            lines.append(f"{key_path}: {detail['ctx']['error']}")
        else:
            lines.append(f"{key_path}: {detail['msg']}; got {detail['input']!r:.80}")
    return lines


def _merge_settings(base: Mapping[str, Any], change: Mapping[str, Any]) -> dict[str, Any]:
    replaced = GOAL_SPACE_FIELDS if change.get("goal_space") else ()
    merged = {key: value for key, value in base.items() if key not in replaced}
    for key, value in change.items():
        both_sections = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = _merge_settings(base[key], value) if both_sections else value
    return merged
