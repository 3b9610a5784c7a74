"""Normalizing the keys and values of a config, so that configs can be merged and validated."""

from collections.abc import Mapping
from contextlib import suppress
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAliasType, get_args, get_origin

from pydantic import BaseModel

from openended.base.errors import InputError
from openended.config.names import Name, resolve_name


def normalize_value(value: Any, expected: Any, key_path: str, problems: list[str]) -> Any:
    """Return `value` in the letter case and the structure of the type `expected`.

    Only what must precede merging, or what pydantic does not convert, is done here. Unknown and
    repeated keys are described in `problems`; invalid values are left for pydantic to report.
    """
    origin, arguments = get_origin(expected), get_args(expected)
    text = value.strip().lower() if isinstance(value, str) else None
    if expected == Name or origin is Literal:
        return value if text is None else text
    if isinstance(expected, TypeAliasType):
        return normalize_value(value, expected.__value__, key_path, problems)
    if origin in (Annotated, UnionType):
        # Snakemake's --config passes all nested values as text.
        if NoneType in arguments and (value is None or text in ("none", "null", "~")):
            return None
        return normalize_value(value, arguments[0], key_path, problems)
    if origin is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        return [normalize_value(item, arguments[0], key_path, problems) for item in items]
    if origin is dict or (isinstance(expected, type) and issubclass(expected, BaseModel)):
        # YAML gives None for a section whose lines are all commented out.
        if isinstance(value, Mapping | None):
            return _normalize_section(value or {}, expected, key_path, problems)
    elif expected in (int, float) and isinstance(value, bool):
        problems.append(f"{key_path}: expected a number, got {value}")
    elif expected is int and text:
        with suppress(ValueError):
            return float(text)  # Accepts 5e3; pydantic rejects a fractional part.
    return value


def _normalize_section(
    section: Mapping[Any, Any], expected: Any, key_path: str, problems: list[str]
) -> dict[str, Any]:
    normalized = {}
    for given_key, value in section.items():
        if get_origin(expected) is dict:
            key, value_type = str(given_key).strip().lower(), get_args(expected)[1]
        else:
            try:
                key = resolve_name(given_key, expected.model_fields, "setting")
            except InputError as error:
                problems.append(f"{key_path}: {error}".removeprefix(": "))
                continue
            value_type = expected.model_fields[key].annotation
        child_path = f"{key_path}.{key}".removeprefix(".")
        if key in normalized:
            problems.append(f"{child_path}: given twice, in different letter case")
        normalized[key] = normalize_value(value, value_type, child_path, problems)
    return normalized
