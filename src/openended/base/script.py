"""The entry point of a workflow script: named options, logging of the command, and the GPU."""

import argparse
import inspect
import runpy
import shlex
import sys
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from types import NoneType
from typing import Any, get_args, get_origin

from pydantic import BaseModel, TypeAdapter, ValidationError

from openended.base.allocator import retain_freed_memory
from openended.base.errors import InputError, exit_on_user_error
from openended.base.fingerprint import check_pinned_code
from openended.base.gpus import acquire_gpu
from openended.base.interrupts import terminate_on_sigint


def run_script(main: Callable[..., None]) -> None:
    """Print the command line, parse it, and call `main` with one named option per parameter.

    The annotation of a parameter determines how its option is parsed: a pydantic model takes JSON,
    `list[T]` takes any number of values, and `T | None` takes one value or none.
    """
    retain_freed_memory()
    with exit_on_user_error(), terminate_on_sigint():
        arguments = _parse_options(main)
        print(f"Command: {_format_command()}", flush=True)
        check_pinned_code(Path(inspect.getfile(main)))
        with nullcontext() if arguments.get("device", "cpu") == "cpu" else acquire_gpu():
            main(**arguments)


def has_equal_settings(
    script: Path, options: Mapping[str, str], recorded: Mapping[str, str]
) -> bool:
    """Return whether `recorded` and `options` parse to equal arguments of `main` in `script`.

    Values are compared after parsing, so a setting that was added later equals its default. A
    recorded value whose name is a number, because its real name is unknown, may match any option.
    """
    if options == recorded:
        return True
    parameters = inspect.signature(runpy.run_path(str(script))["main"]).parameters
    unnamed = [text for name, text in recorded.items() if name.isdecimal()]

    def is_equal(name: str, text: str) -> bool:
        annotation = parameters[name].annotation if name in parameters else str
        with suppress(InputError):
            values = [_convert_value(name, value, annotation) for value in (text, options[name])]
            return bool(values[0] == values[1])
        return False

    return all(
        any(is_equal(name, text) for text in ([recorded[name]] if name in recorded else unnamed))
        for name in options
    )


def _format_command() -> str:
    """Return a shell command that repeats this invocation from any working directory."""
    command = shlex.join([sys.executable, *sys.orig_argv[1:]])
    return f"cd {shlex.quote(str(Path.cwd()))} && {command}"


def _parse_options(main: Callable[..., None]) -> dict[str, Any]:
    parser = argparse.ArgumentParser(description=main.__globals__["__doc__"], allow_abbrev=False)
    parameters = inspect.signature(main).parameters
    for name, parameter in parameters.items():
        nargs = "?" if NoneType in get_args(parameter.annotation) else None
        parser.add_argument(
            _format_option(name),
            nargs="*" if get_origin(parameter.annotation) is list else nargs,
            required=parameter.default is parameter.empty,
            default=argparse.SUPPRESS,
        )
    return {
        name: _convert_value(name, value, parameters[name].annotation)
        for name, value in vars(parser.parse_args()).items()
    }


def _format_option(parameter_name: str) -> str:
    return f"--{parameter_name.replace('_', '-')}"


def _convert_value(name: str, value: Any, annotation: Any) -> Any:
    try:
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            return annotation.model_validate_json(value)
        return TypeAdapter(annotation).validate_python(value)
    except ValidationError as error:
        raise InputError(f"invalid value for {_format_option(name)}: {error}") from error
