"""The files that the app may serve. Requests identify a file by an opaque key, never by path."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from openended.analysis.holmes.study.answers import Study
from openended.analysis.holmes.study.questions import QUESTIONS_KIND
from openended.api.history import History
from openended.app.containment import check_self_contained
from openended.app.exploration_view import ExplorationView
from openended.app.selection import ROOT
from openended.base.errors import InputError
from openended.config.atep import METHODS
from openended.config.variants import VARIANTS
from openended.imgep.settings import HISTORY_KIND
from openended.poet.history import KIND as POET_KIND
from openended.poet.history import PoetHistory
from openended.storage import hdf5
from openended.storage.store import is_store_directory, is_stored_result

MAX_DIRECTORY_ENTRIES = 200_000

type Entry = dict[str, Any]

_PAGE_BY_KIND = {HISTORY_KIND: "exploration", POET_KIND: "poet", QUESTIONS_KIND: "study"}
# What h5py, JSON and pydantic raise for a file with missing or malformed members.
_READ_ERRORS = (OSError, KeyError, TypeError, ValueError, RuntimeError)
# These groups hold most of the datasets; `NodeEncoder` checks only those that it reads.
_WEIGHT_GROUPS = ("model", "stages")


class Catalog:
    """One history, or all histories and studies in a directory tree.

    Raises:
        InputError: `path` is neither a readable history nor a directory with HDF5 files to list.
    """

    def __init__(self, path: Path) -> None:
        self.root = Path(os.path.abspath(path.expanduser()))  # noqa: PTH100 (keeps a link's name)
        self._paths: dict[tuple[str, str], Path] = {}
        self._load_cached = lru_cache(maxsize=8)(_load_file)
        if not self.root.is_dir():
            if (entry := self._describe_file(self.root)) is None:
                with hdf5.open_file(self.root, None) as file:
                    kind = file.attrs["kind"]
                raise InputError(f"{path}: expected a history, got a file of kind {kind!r}")
            if entry["page"] == "study":
                raise InputError(
                    f"{path} is a study file; pass its parent directory, which stores the answers"
                )
        if not any(self.scan_files()):
            raise InputError(f"{path}: expected a directory that contains histories; found none")

    def scan_files(self) -> tuple[list[Entry], list[Entry]]:
        """Return an entry for each history or study, and one for each unreadable HDF5 file."""
        entries, unreadable_files = [], []
        for path in sorted(self._find_hdf5_files()):
            try:
                entry = self._describe_file(path)
            except _READ_ERRORS as error:
                name = self._get_display_name(path)
                reason = _describe_read_error(path, error).replace(str(path), name)
                unreadable_files.append({"file": name, "reason": reason})
                continue
            if entry:
                self._paths[entry["page"], entry["key"]] = path
                entries.append(entry)
        ranks = {name: rank for rank, name in enumerate([*VARIANTS, *METHODS])}
        return sorted(entries, key=lambda entry: ranks.get(entry["name"], -1)), unreadable_files

    def preload_kernels(self) -> None:
        """Encode a batch and simulate a rollout of the first history that has a tree, if any.

        That loads PyTorch and Numba, which would delay the first map or replay by seconds.
        """
        entries, _ = self.scan_files()
        if key := next((entry["key"] for entry in entries if entry["hasInnerNodes"]), None):
            with suppress(*_READ_ERRORS):  # The history's own page reports these.
                view = self.open_exploration(key)
                view.compute_map(ROOT)
                if view.history.spec.lenia:
                    view.history.system().run(view.history.parameters(0))

    def open_exploration(self, key: str) -> ExplorationView:
        return cast(ExplorationView, self._open_file("exploration", key))

    def open_poet_history(self, key: str) -> PoetHistory:
        return cast(PoetHistory, self._open_file("poet", key))

    def open_study(self, key: str) -> Study:
        study = cast(Study, self._open_file("study", key))
        self._check_inside_root(study.answers_file)
        return study

    def _find_hdf5_files(self) -> Iterator[Path]:
        if not self.root.is_dir():
            yield self.root
            return
        entry_count = 0
        for directory, subdirectories, names in os.walk(self.root):
            entry_count += len(subdirectories) + len(names)
            if entry_count > MAX_DIRECTORY_ENTRIES:
                raise InputError(
                    f"{self.root}: expected a results directory with at most "
                    f"{MAX_DIRECTORY_ENTRIES:,} files"
                )
            subdirectories[:] = [
                name for name in subdirectories if _is_listed_directory(Path(directory, name))
            ]
            for name in names:
                if name[0] != "." and name.lower().endswith((".h5", ".hdf5")):
                    yield Path(directory, name)

    def _describe_file(self, path: Path) -> Entry | None:
        """Return the entry for `path`, or None if the app has no page for its kind of file."""
        self._check_inside_root(path)
        with hdf5.open_file(path, None) as file:
            if (page := _PAGE_BY_KIND.get(file.attrs["kind"])) is None:
                return None
            return {
                "page": page,
                "key": hashlib.sha256(os.fsencode(self._get_relative_path(path))).hexdigest()[:12],
                "file": self._get_display_name(path),
                "name": str(file.attrs.get("variant", file.attrs.get("name", ""))),
                "seed": int(file.attrs.get("seed", 0)),
                "hasInnerNodes": page == "exploration" and len(file["modules"]) > 1,
                "failure": str(file.attrs.get("failure", "")),
            }

    def _get_relative_path(self, path: Path) -> Path:
        return Path(path.name) if path == self.root else path.relative_to(self.root)

    def _get_display_name(self, path: Path) -> str:
        return os.fsencode(self._get_relative_path(path)).decode(errors="replace")

    def _open_file(self, page: str, key: str) -> object:
        if not (path := self._paths.get((page, key))):
            raise InputError(f"{self.root.name} contains no {page} file with the key {key!r}")
        self._check_inside_root(path)
        try:
            status = path.stat()
            return self._load_cached(page, path, (status.st_ino, status.st_mtime_ns))
        except _READ_ERRORS as error:
            raise InputError(_describe_read_error(path, error)) from error

    def _check_inside_root(self, path: Path) -> None:
        if not (path.resolve().is_relative_to(self.root.resolve()) or is_stored_result(path)):
            raise InputError(f"{path} is a symbolic link to a file outside {self.root.name}")


def _is_listed_directory(directory: Path) -> bool:
    """Return False for hidden, checkpoint and store directories; links list the store's files."""
    name = directory.name
    is_internal = name.startswith(".") or ".checkpoint-" in name or ".damaged-" in name
    return not (is_internal or is_store_directory(directory))


def _load_file(page: str, path: Path, version: tuple[int, int]) -> object:
    """Check and load `path`; `version` is part of the cache key, so a replaced file is reloaded."""
    if page != "exploration":
        check_self_contained(path)
        return PoetHistory.load(path) if page == "poet" else Study(path)
    check_self_contained(path, excluded=_WEIGHT_GROUPS)
    history = History(path)
    # Reading these cached properties now reports a damaged file as such, not as a server error.
    _ = history.spec, history.categories, history.parents, history.goal_leaves
    _ = history.leaves, history.points, history.feedback, history.failed, history.features
    return ExplorationView(history)


def _describe_read_error(path: Path, error: Exception) -> str:
    if isinstance(error, InputError):
        message = str(error)
    elif isinstance(error, OSError) and error.strerror:
        message = f"{path} cannot be read: {error.strerror}"
    else:
        message = f"{path} is damaged: a dataset or attribute is missing or malformed ({error})"
    return message.encode(errors="replace").decode()
