"""Hashes of a user's objects, which decide whether a checkpoint or history may be continued.

A fingerprint covers an object's code, its state and the files listed in its `data_files`
attribute. It contains no memory address, so equal objects have equal fingerprints in all processes.
"""

import dis
import hashlib
import inspect
import logging
import os
import sys
import sysconfig
import uuid
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from openended.base.errors import InputError
from openended.base.fingerprint import compute_code_hash

_PACKAGE = __name__.partition(".")[0]
_CONSTANT_TYPES = (type(None), bool, int, float, complex, str, bytes, range, np.generic)


def compute_object_fingerprint(value: Any) -> str:
    """Hash a class, function or instance.

    If an instance has a `fingerprint()` method, its result replaces the instance's state and the
    data that its methods read. The code of this package is identified by name only, because callers
    hash it separately.

    A function of the running script or notebook is hashed by its definition and the globals that it
    reads, so that unrelated lines may be edited. Other functions are hashed by their source file.
    """
    try:
        return _Hasher().hash_value(value)
    except RuntimeError as error:  # Too deep a graph, or a tensor whose values cannot be read.
        warnings.warn(
            f"cannot hash the state of {type(value).__name__} ({error}), so its results will not "
            "be resumed; give it a fingerprint() method",
            stacklevel=2,
        )
        return uuid.uuid4().hex


def hash_data_files(owner: Any) -> str:
    """Hash the contents of the files and directories in `owner.data_files`, if it has any."""
    declared = getattr(owner, "data_files", ())
    paths = [declared] if isinstance(declared, str | os.PathLike) else declared
    return _hash_strings(hash_path(Path(path).expanduser(), "data_files") for path in paths)


def hash_path(path: Path, setting: str) -> str:
    """Return the SHA-256 of a file, or a hash of the names and contents of a directory's files."""
    if path.is_dir():
        entries = sorted(path.iterdir())
        return _hash_strings(f"{entry.name}:{hash_path(entry, setting)}" for entry in entries)
    if not path.is_file():
        raise InputError(f"{setting}: {path}: no such file")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class _Hasher:
    """Hashes an object graph, visiting each object once. With `code_only`, it skips script data."""

    def __init__(self, *, code_only: bool = False) -> None:
        self._code_only = code_only
        # The object is stored with its digest, so that its id cannot be reused.
        self._visited: dict[int, tuple[Any, str]] = {}

    def hash_value(self, value: Any) -> str:
        if isinstance(value, _CONSTANT_TYPES):
            return _hash_strings([repr(value)])
        if id(value) not in self._visited:
            self._visited[id(value)] = value, "cycle"
            digest = _hash_strings(map(self.hash_value, self._list_components(value)))
            self._visited[id(value)] = value, digest
        return self._visited[id(value)][1]

    def _list_components(self, value: Any) -> Iterable[Any]:
        if type(value) in (list, tuple):
            return ["sequence", *value]
        if type(value) is dict:
            return ["dict", *value.items()]
        if isinstance(value, set | frozenset):
            return ["set", *sorted(map(self.hash_value, value))]
        if isinstance(value, np.ndarray):
            content = value.tolist() if value.dtype.hasobject else _hash_bytes(value.tobytes())
            return [str(value.dtype), value.shape, content]
        if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            if torch.nn.parameter.is_lazy(value):
                raise RuntimeError("a lazy layer is not initialized")
            tensor = value.detach().cpu().to_dense().contiguous().reshape(-1)
            return [str(value.dtype), tuple(value.shape), tensor.view(torch.uint8).numpy()]
        if isinstance(value, logging.Logger):
            return [value.name]
        if isinstance(value, ModuleType):
            filename = getattr(value, "__file__", None) or ""
            return [value.__name__, _hash_source_file(value.__name__, filename)]
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, FunctionType):
            return _list_function_components(value, self._code_only)
        if isinstance(value, CodeType):
            return [value.co_code, value.co_names, value.co_consts]
        if isinstance(value, type):
            return _list_class_components(value, self._code_only)
        data_hash = hash_data_files(_get_declarer(value))
        if inspect.isfunction(getattr(type(value), "fingerprint", None)):
            return [_Hasher(code_only=True).hash_value(type(value)), value.fingerprint(), data_hash]
        return [type(value), _get_instance_state(value), data_hash]


def _get_declarer(value: Any) -> Any:
    """Return `value` if it has `data_files`, else None. The lookup bypasses `__getattr__`."""
    return value if inspect.getattr_static(value, "data_files", None) else None


def _get_instance_state(value: Any) -> Any:
    if inspect.isfunction(wrapped := getattr(value, "__dict__", {}).get("__wrapped__")):
        return wrapped  # A cached or compiled function, whose other state does not affect results.
    if isinstance(value, Mapping):
        return [*value.items(), getattr(value, "__dict__", None)]
    # The pickle protocol gives the state of extension types. Locks and open files have none.
    reduced: Any = None
    with suppress(Exception):
        reduced = value.__reduce_ex__(4)
    if isinstance(reduced, tuple):
        reduced = [list(item) if isinstance(item, Iterator) else item for item in reduced[1:]]
    # A class's own `__getstate__` may omit attributes that affect its results.
    slots = inspect.getmembers_static(type(value), inspect.ismemberdescriptor)
    attributes = [getattr(value, name, None) for name, _ in slots if not name.startswith("__")]
    return [reduced, getattr(value, "__dict__", None), attributes]


def _list_function_components(function: FunctionType, code_only: bool) -> list[Any]:
    code = _hash_function_source(function)
    components: list[Any] = [function.__qualname__, code, _get_closure_values(function)]
    components += [function.__defaults__, function.__kwdefaults__]
    components.append(hash_data_files(function))
    components += [item for item in sorted(vars(function).items()) if _is_constant(item)]
    if code is None or function.__name__ == "<lambda>":
        components.append(function.__code__)
    if code is None:
        names = _list_operands(function.__code__, "LOAD_GLOBAL") & function.__globals__.keys()
        values = [function.__globals__[name] for name in sorted(names)]
        components += [value for value in values if not code_only or _is_code(value)]
        directory = Path(function.__code__.co_filename).parent
        for name in sorted(_list_operands(function.__code__, "IMPORT_NAME")):
            if (path := directory / f"{name.replace('.', '/')}.py").is_file():
                components.append(compute_code_hash(path))
    return components


def _list_class_components(cls: type, code_only: bool) -> list[Any]:
    components: list[Any] = [cls.__qualname__]
    for base in cls.__mro__:
        members = {name: _unwrap_method(member) for name, member in sorted(vars(base).items())}
        methods = [member for member in members.values() if isinstance(member, FunctionType)]
        for method in methods:
            if (code := _hash_function_source(method)) is None:
                components.append(method)
            else:
                closure = _get_closure_values(method)
                components += [code, *filter(_is_constant, closure)]
        if not _is_installed(getattr(sys.modules.get(base.__module__), "__file__", None) or ""):
            # Without a source hash, only the values reveal an edit to a class-level list or dict.
            is_unhashed = base.__module__ == "__main__" or None in map(
                _hash_function_source, methods
            )
            components += [
                (name, member)
                for name, member in members.items()
                if not name.startswith("__")
                and (_is_constant(member) or is_unhashed)
                and (not code_only or _is_code(member))
            ]
    return components


def _unwrap_method(member: Any) -> Any:
    if isinstance(member, property):
        return member.fget
    return member.__func__ if isinstance(member, staticmethod | classmethod) else member


def _hash_function_source(function: FunctionType) -> str | None:
    """Hash the file that defines `function`. Return None for the running script or notebook."""
    if function.__module__ == "__main__":
        return None
    return _hash_source_file(str(function.__module__), function.__code__.co_filename)


def _hash_source_file(module_name: str, filename: str) -> str | None:
    if module_name.partition(".")[0] == _PACKAGE or filename.startswith("<frozen"):
        return module_name
    if not Path(filename).is_file():
        return None
    # Following the imports of an installed library would parse thousands of files.
    if _is_installed(filename) or not filename.endswith(".py"):
        return hash_path(Path(filename), module_name)
    return compute_code_hash(Path(filename))


def _is_installed(filename: str) -> bool:
    return filename.startswith(sysconfig.get_path("stdlib")) or "site-packages" in filename


def _is_code(value: Any) -> bool:
    return callable(value) or isinstance(value, ModuleType)


def _is_constant(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return isinstance(value, (*_CONSTANT_TYPES, np.ndarray))


def _get_closure_values(function: FunctionType) -> list[Any]:
    values = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The variable is not assigned yet.
            values.append(cell.cell_contents)
    return values


def _list_operands(code: CodeType, opname: str) -> set[str]:
    """Return the operands of the instructions named `opname` in `code` and its nested code."""
    nested = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    names = {item.argval for item in dis.get_instructions(code) if item.opname == opname}
    return names.union(*(_list_operands(inner, opname) for inner in nested))


def _hash_strings(strings: Iterable[str]) -> str:
    return _hash_bytes("\n".join(strings).encode(errors="surrogatepass"))


def _hash_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
