"""Hashes of source code that ignore comments, docstrings and formatting.

The workflow reruns a job, and a checkpoint is not resumed, when the hash of its code changes. The
modules that a hash covers are found from import statements, so no list has to be maintained.
"""

import ast
import hashlib
import json
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from openended.base.errors import InputError

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_PINS_VARIABLE = "OPENENDED_PINNED_CODE"


class _Source(NamedTuple):
    checksum: int
    """CRC-32 of the bytes, which is far cheaper to compute than `digest`."""
    digest: str
    """SHA-256 of the syntax tree."""
    imports: tuple[Path, ...]


_sources: dict[Path, _Source] = {}


def compute_code_hash(*sources: str | Path, exclude: Iterable[str] = ()) -> str:
    """Hash the files that `find_source_files` returns for the same arguments."""
    paths = find_source_files(*sources, exclude=exclude)
    digests = sorted(_sources[path].digest for path in paths)
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:16]


def find_source_files(*sources: str | Path, exclude: Iterable[str] = ()) -> set[Path]:
    """Return the files of `sources` and of the modules that they import, transitively.

    Imports are followed into this package, the importer's package and the importer's directory.

    Args:
        sources: Dotted names of modules of this package, or paths of Python files.
        exclude: Dotted names of modules of this package whose imports are not followed.

    Raises:
        InputError: The code of a file has changed since a parent process called `pin_code`.
    """
    excluded = set(map(_resolve_source, exclude))
    pending = list(map(_resolve_source, sources))
    found: set[Path] = set()
    while pending:
        path = pending.pop()
        if path not in found:
            found.add(path)
            pending.extend(file for file in _get_source(path).imports if file not in excluded)
    return found


def pin_code() -> None:
    """Export the source hashes computed so far, so that child processes reject edited code.

    A job may start days after Snakemake has computed the hash of its code.
    """
    pins = {str(path.resolve()): source[:2] for path, source in _sources.items()}
    os.environ[_PINS_VARIABLE] = json.dumps(pins)


def check_pinned_code(script: Path) -> None:
    """Raise `InputError` if `script` or its imports differ from what a parent process pinned."""
    if any(
        not path.exists() or zlib.crc32(path.read_bytes()) != checksum
        for path, (checksum, _) in _load_pins().items()
    ):
        find_source_files(script)


def check_code_hash(expected: str | None, compute_hash: Callable[[], str]) -> None:
    """Raise `InputError` if the code hash `expected` is set and differs from `compute_hash()`.

    Unlike `check_pinned_code`, this covers the source and data files of a user's parts.
    """
    if expected and expected != compute_hash():
        raise InputError(
            "a source or data file was edited after the workflow started; start the workflow again"
        )


@cache
def _load_pins() -> dict[Path, tuple[int, str]]:
    pins = json.loads(os.environ.get(_PINS_VARIABLE, "{}"))
    return {Path(path): pin for path, pin in pins.items()}


@cache
def _resolve_module(name: str) -> Path:
    if (path := _find_module_file(name, Path(__file__))) is None:
        raise ModuleNotFoundError(f"{name} is not a module of {_PACKAGE_DIRECTORY.name}")
    return path.absolute()


def _resolve_source(source: str | Path) -> Path:
    return source.absolute() if isinstance(source, Path) else _resolve_module(source)


def _get_source(path: Path) -> _Source:
    """Parse `path` once if it is in this package, and after each edit if it is a user's file."""
    source = _sources.get(path)
    if source and str(path).startswith(f"{_PACKAGE_DIRECTORY}{os.sep}"):
        return source
    content = path.read_bytes()
    if source is None or source.checksum != zlib.crc32(content):
        source = _sources[path] = _parse_source(path, content)
    return source


def _parse_source(path: Path, content: bytes) -> _Source:
    tree = ast.parse(content, filename=path)
    imports = tuple(file for file in _strip_and_find_imports(tree, path) if file)
    digest = hashlib.sha256(_serialize_tree(tree).encode()).hexdigest()
    if (pin := _load_pins().get(path.resolve())) and pin[1] != digest:
        raise InputError(f"{path} was edited after the workflow started; start the workflow again")
    return _Source(zlib.crc32(content), digest, imports)


def _serialize_tree(node: object) -> str:
    """Return text that identifies a syntax tree, and does not depend on the Python version.

    The output of `ast.dump` and `ast.unparse` changes between patch releases. Empty fields are
    omitted, so the optional fields that new releases add do not change the text.
    """
    match node:
        case ast.Constant(value) | ast.MatchSingleton(value):
            return f"{type(node).__name__}({value!a})"
        case ast.JoinedStr(values):
            parts = (text for text in map(_serialize_tree, values) if text != "Constant('')")
            return f"JoinedStr({','.join(parts)})"
        case ast.AST():
            fields = (
                f"{name}={_serialize_tree(value)}"
                for name, value in sorted(ast.iter_fields(node))
                if value
            )
            return f"{type(node).__name__}({','.join(fields)})"
        case list():
            return f"[{','.join(map(_serialize_tree, node))}]"
    return ascii(node)


def _strip_and_find_imports(node: ast.AST, path: Path) -> Iterator[Path | None]:
    """Remove statements without effect from `node`, and yield the files that the rest import."""
    if isinstance(node, ast.Import):
        yield from (_find_module_file(alias.name, path) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = node.module or ""
        for alias in node.names:
            submodule = _find_module_file(f"{module}.{alias.name}", path, node.level)
            yield submodule or _find_module_file(module, path, node.level)
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        block = getattr(node, field, [])
        block[:] = [statement for statement in block if _has_effect(statement)]
        for statement in block:
            yield from _strip_and_find_imports(statement, path)


def _has_effect(statement: ast.AST) -> bool:
    match statement:
        case ast.Expr(ast.Constant(str())) | ast.If(ast.Name("TYPE_CHECKING"), orelse=[]):
            return False
    return True


def _find_module_file(name: str, importer: Path, level: int = 0) -> Path | None:
    """Find module `name` in this package, or in the package or directory of `importer`."""
    parts = name.split(".")
    if level:
        root = importer.parents[level - 1]
    elif parts[0] == _PACKAGE_DIRECTORY.name:
        root = _PACKAGE_DIRECTORY.parent
    else:
        root = next(parent for parent in importer.parents if not (parent / "__init__.py").exists())
        if root != importer.parent and not importer.is_relative_to(root / parts[0]):
            return None
    base = root.joinpath(*parts)
    # A lazily loaded package lists its imports in its stub.
    candidates = (base / "__init__.pyi", base / "__init__.py", base.with_suffix(".py"))
    return next((path for path in candidates if path.is_file()), None)
