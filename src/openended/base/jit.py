"""Compilation with Numba, and a disk cache that is safe to share between processes and nodes."""

import hashlib
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

import numba
from llvmlite import binding
from numba.core import event
from numba.extending import register_jitable

from openended.base.fingerprint import compute_code_hash

_SECONDS_BETWEEN_LINES = 5.0

JIT_FUNCTIONS: list[Callable[..., Any]] = []
"""Every function given to `jit_function` or `jit_inline`, for compilers other than the CPU's."""


@cache
def get_cpu_features() -> str:
    """Return the instruction set extensions that Numba compiles for, such as ``+avx2,-avx512f``."""
    configured = numba.config.CPU_FEATURES
    return str(binding.get_host_cpu_features().flatten() if configured is None else configured)


def compile_kernel(function: Any = None, /, **options: Any) -> Any:
    """Decorate a function that Python calls: compile it at its first call and cache it on disk.

    The kernel releases the GIL, and division by zero follows NumPy. `options` go to `numba.njit`.
    """
    if function is None:
        return partial(compile_kernel, **options)
    return apply_cached_jit(
        partial(
            numba.njit,
            **{"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True} | options,
        ),
        function,
    )


def apply_cached_jit(jit: Callable[..., Any], function: Any) -> Any:
    """Return ``jit(cache=True)(function)``, with cache files specific to its code and the CPU type.

    Numba names cache files after the function, and detects edits to the function's own file only.
    Two nodes that save at the same time can also overwrite each other's machine code. The name
    therefore gets a hash of the CPU type and of every module that the function's module imports.

    Numba uses the first writable directory among ``NUMBA_CACHE_DIR``, the module's ``__pycache__``
    and the user's cache directory. If there is none, every process compiles the function again.
    """
    cpu_name = numba.config.CPU_NAME or binding.get_host_cpu_name()
    code_hash = compute_code_hash(Path(function.__code__.co_filename))
    key = hashlib.sha256(f"{code_hash} {cpu_name} {get_cpu_features()}".encode()).hexdigest()
    function.__qualname__ += f"_{key[:16]}"
    with suppress(RuntimeError):  # No cache directory is writable.
        return jit(cache=True)(function)
    return jit(cache=False)(function)


def compile_with_progress(label: str, kernel: Any, *arguments: Any) -> None:
    """Compile `kernel` for `arguments` if it has no signature yet, reporting on standard error.

    Nothing is printed if the kernel is loaded from the cache.
    """
    if not kernel.signatures:
        with event.install_listener("numba:compile", _CompilationReporter(label)):
            kernel.compile(tuple(map(numba.typeof, arguments)))


class _CompilationReporter(event.Listener):  # type: ignore[misc]
    def __init__(self, label: str) -> None:
        self._label, self._function_count = label, 0
        self._start_time = time.monotonic()
        self._next_line_time = self._start_time

    def on_start(self, compile_event: Any) -> None:
        if (now := time.monotonic()) >= self._next_line_time:
            self._next_line_time = now + _SECONDS_BETWEEN_LINES
            status = f"{self._function_count} functions after {now - self._start_time:.0f} s"
            print(f"Compiling {self._label} (first use only): {status}", file=sys.stderr)

    def on_end(self, compile_event: Any) -> None:
        self._function_count += 1


def jit_function[F: Callable[..., Any]](function: F) -> F:
    """Make `function` callable from kernels, with their options, as well as from Python."""
    return _register_function(function, forceinline=False)


def jit_inline[F: Callable[..., Any]](function: F) -> F:
    """Like `jit_function`, but LLVM inlines `function` into every caller."""
    return _register_function(function, forceinline=True)


def _register_function[F: Callable[..., Any]](function: F, forceinline: bool) -> F:
    JIT_FUNCTIONS.append(function)
    return cast(F, register_jitable(forceinline=forceinline, no_cfunc_wrapper=True)(function))
