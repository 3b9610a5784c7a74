"""References to a user's code, written ``FILE.py:name`` or ``module:name``."""

import importlib
import importlib.util
import os
import runpy
from pathlib import Path
from typing import Any

from openended.base.errors import InputError


def normalize_reference(reference: str) -> str:
    """Return `reference` with a canonical file path, so that ``./x.py:C`` equals ``x.py:C``."""
    source, separator, name = reference.strip().rpartition(":")
    if source.endswith(".py"):
        source = os.path.normpath(Path(source).expanduser())
    return f"{source}{separator}{name}"


def load_reference(reference: str, setting: str) -> Any:
    """Execute the file or import the module of `reference`, and return the named object.

    Args:
        setting: The argument or setting that holds `reference`, for error messages.

    Raises:
        InputError: The reference is malformed, or its file, module or name does not exist.
    """
    source, name = _split_reference(reference, setting)
    if source.endswith(".py"):
        members = runpy.run_path(str(find_reference_file(reference, setting)))
        if name in members:
            return members[name]
    else:
        try:
            module = importlib.import_module(source)
        except ModuleNotFoundError as error:
            raise InputError(f"{setting}: cannot import {source}: {error}") from None
        if hasattr(module, name):
            return getattr(module, name)
    raise InputError(f"{setting}: {source} defines no {name}")


def load_instance(part: Any, setting: str) -> Any:
    """Resolve `part` if it is a reference, and call it without arguments if it is a class."""
    loaded = load_reference(part, setting) if isinstance(part, str) else part
    return loaded() if isinstance(loaded, type) else loaded


def find_reference_file(reference: str, setting: str) -> Path:
    """Return the source file of `reference`, for `compute_code_hash`, without executing it."""
    source, _ = _split_reference(reference, setting)
    if source.endswith(".py"):
        if not Path(source).is_file():
            raise InputError(f"{setting}: {source}: no such file")
        return Path(source)
    try:
        found = importlib.util.find_spec(source)
    except ModuleNotFoundError:
        found = None
    if found is None or found.origin is None:
        raise InputError(f"{setting}: cannot import {source}: no such module")
    return Path(found.origin)


def describe_object(part: Any) -> str:
    """Return the ``SOURCE:name`` reference of `part`, a string, class, function or instance."""
    if isinstance(part, str):
        return normalize_reference(part)
    named = part if hasattr(part, "__qualname__") else type(part)
    return f"{getattr(named, '__module__', '')}:{named.__qualname__}"


def _split_reference(reference: str, setting: str) -> tuple[str, str]:
    source, _, name = normalize_reference(reference).rpartition(":")
    if not source or not name.isidentifier():
        raise InputError(f"{setting}: expected FILE.py:name or module:name, got {reference!r}")
    return source, name
