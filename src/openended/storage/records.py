"""The description of a workflow job, and the record of what a finished job read and wrote."""

import hashlib
import json
from pathlib import Path, PurePath
from typing import Self

from pydantic import BaseModel

from openended.storage.files import write_atomically

type Digests = dict[str, str]
"""The SHA-256 of each file, by its path relative to the results directory."""


class JobSpec(BaseModel, frozen=True):
    """One job of the workflow. Paths are relative to the results directory.

    Attributes:
        settings: The text of each rule parameter that can change the outputs.
        code: The hash of the code that the job runs.
        script_hash: The hash of the script and all its imports, which a manual rerun checks.
        is_stored: The outputs are links to immutable files in the store.
        budget: The key path, in `settings`, of the number that `--extend-from` can increase.
    """

    rule_name: str
    wildcards: dict[str, str] = {}
    settings: dict[str, str] = {}
    code: str = ""
    script_hash: str = ""
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...]
    is_stored: bool = False
    budget: tuple[str, ...] = ()

    def compute_key(self, input_digests: Digests) -> str:
        """Hash everything that determines the outputs."""
        inputs = [(PurePath(path).name, input_digests[path]) for path in self.inputs]
        parts = [self.wildcards, self.settings, self.code, inputs, self.outputs]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


class ResourceUsage(BaseModel, frozen=True):
    """The resource usage of a job's final attempt, excluding earlier, interrupted attempts.

    Attributes:
        repeat_cpu_seconds: For `openended estimate`, the time of a second call in the same process.
    """

    cpu_seconds: float
    wall_seconds: float
    peak_memory_bytes: int
    output_bytes: int = 0
    has_gpu: bool = False
    repeat_cpu_seconds: float = 0
    repeat_wall_seconds: float = 0


class Record(BaseModel, frozen=True):
    """The provenance and content of one job's outputs.

    Attributes:
        keys: The key of the job that wrote the outputs, then those that `--touch` has added.
            It is empty for files that were found at an output path.
        input_digests: None if it is unknown which inputs were read.
        is_superseded: A forced rerun has replaced these outputs, so they are not reused.
    """

    job: JobSpec
    keys: tuple[str, ...] = ()
    input_digests: Digests | None = None
    output_digests: Digests
    usage: ResourceUsage | None = None
    is_superseded: bool = False

    @classmethod
    def read_json(cls, path: Path) -> Self | None:
        """Return the record in `path`, or None if the file is missing or has another format."""
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError, NotADirectoryError, ValueError:
            return None

    def write_json(self, path: Path) -> None:
        with write_atomically(path) as partial:
            partial.write_text(self.model_dump_json(indent=1), "utf-8")

    def add_key(self, job: JobSpec, key: str) -> Self:
        """Return a copy that declares the outputs valid for `job`, whose key is `key`."""
        keys = (*self.keys, key)
        return self.model_copy(update={"job": job, "keys": keys, "is_superseded": False})
