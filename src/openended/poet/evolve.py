"""Execution of one POET run, including checkpoints, resumption and writing the history."""

import hashlib
import json
from collections.abc import Callable
from numbers import Integral
from pathlib import Path
from typing import Any

from openended.base.errors import InputError
from openended.base.fingerprint import compute_code_hash
from openended.base.progress import report_progress
from openended.base.runtime import Device, get_thread_count
from openended.base.settings import MAX_SEED
from openended.poet.evaluator import EpisodeEvaluator
from openended.poet.history import KIND, PoetHistory
from openended.poet.limits import check_run_size
from openended.poet.loop import IterationMetrics, PoetLoop
from openended.poet.preflight import check_parts
from openended.poet.protocols import PoetParts
from openended.poet.settings import Method, PoetSettings
from openended.storage import hdf5
from openended.storage.checkpoint import Checkpoint
from openended.storage.files import StrPath
from openended.walker.devices import resolve_device


class ExtensionError(InputError):
    """The history in `extend_from` is not a prefix of the requested run."""


def run_poet(
    method: Method,
    settings: PoetSettings,
    parts: PoetParts,
    *,
    name: str,
    seed: int,
    out: StrPath,
    device: Device = "auto",
    threads: int | None = None,
    watch: Callable[[IterationMetrics], object] | None = None,
    extend_from: StrPath | None = None,
    overwrite: bool = True,
) -> PoetHistory:
    """Evolve terrains and walkers together, and store the history in the HDF5 file `out`.

    An interrupted run that is started again with the same arguments continues from a checkpoint
    in the directory of `out`. Neither that nor the number of threads changes the history.

    Args:
        method: The description of `parts` that the history records.
        name: The method's name in the history and in tables.
        threads: By default, all threads available to the process.
        watch: Called after every iteration.
        extend_from: A history of the same run with at most as many iterations, to continue. It
            may be `out`, which is replaced only when the longer history is complete.
        overwrite: Whether an existing `out` other than `extend_from` may be replaced.

    Raises:
        InputError: An argument is out of range, the run exceeds a size limit, the device is
            unavailable, a user's part is invalid, or `extend_from` is of a different run.
    """
    if not isinstance(seed, Integral) or not 0 <= seed <= MAX_SEED:
        raise InputError(f"seed must be an integer from 0 to {MAX_SEED}; got {seed!r}")
    if threads is not None and threads < 1:
        raise InputError(f"threads must be at least 1; got {threads}")
    if Path(out).is_dir():
        raise InputError(f"out must be a file name; got the directory {out}")
    if watch is not None and not callable(watch):
        raise InputError(f"watch must be a function of one argument; got {watch!r:.200}")
    check_run_size(method, settings)
    device = resolve_device(device)
    run = {
        "method": method.canonical_json(),
        "settings": settings.dump_run_settings(method),
        "seed": int(seed),
    }
    code_hashes = f"{compute_code_hash(__name__)} {parts.fingerprint}"
    code = hashlib.sha256(code_hashes.encode()).hexdigest()[:16]
    with Checkpoint(out, json.dumps(run), code) as checkpoint:
        if not overwrite and extend_from != out and Path(out).exists():
            raise InputError(f"out: {out} exists; pass overwrite=True or extend=True")
        state = None if extend_from is None else _read_extendable_state(extend_from, run, code)
        if method.user_parts:
            check_parts(parts, settings)
        evaluator = EpisodeEvaluator(settings.walker, device, threads or get_thread_count())
        loop = PoetLoop(parts, settings, seed, evaluator)
        if state := checkpoint.load_state() or state:
            loop.load_state_dict(state)
        total = settings.loop.iterations
        with report_progress(f"{name}, seed {seed}", total, loop.state.iteration) as advance:
            while loop.state.iteration < total:
                loop.run_iteration()
                if checkpoint.is_save_due():
                    checkpoint.save_state(loop.state.to_state_dict())
                metrics = loop.compute_metrics()
                advance(status=_format_metrics(metrics))
                if watch:
                    watch(metrics)
        with hdf5.create_file(out, KIND, name=name, device=device, code=code, **run) as file:
            hdf5.write_state(file, loop.state.to_state_dict())
        checkpoint.discard_state()
        return PoetHistory.load(out)


def _format_metrics(metrics: IterationMetrics) -> str:
    annecs = metrics.annecs if metrics.validated_annecs is None else metrics.validated_annecs
    return f"ANNECS {annecs}, best {metrics.best_score:.0f}, transfers {metrics.transfer_count}"


def _read_extendable_state(path: StrPath, run: dict[str, Any], code: str) -> hdf5.StateDict:
    """Return the contents of the history at `path`, if it is a prefix of `run`."""
    with hdf5.open_file(path, KIND) as file:
        state = hdf5.read_state(file)
    prefix = f"extend: {path} cannot be extended"
    if "state" not in state:
        raise ExtensionError(f"{prefix}: version 0.1.0 did not store the agents' final state")
    stored, requested = _flatten_run(state), _flatten_run(run)
    completed, total = (values.pop("loop.iterations") for values in (stored, requested))
    if differences := [
        f"{key} is {stored[key]!r} in the file and {requested[key]!r} in this call"
        for key in sorted(stored.keys() & requested.keys())
        if stored[key] != requested[key]
    ]:
        raise ExtensionError(f"{prefix}: {'; '.join(differences)}")
    if completed > total:
        raise ExtensionError(f"{prefix} to {total} iterations: it already has {completed}")
    if state["code"] != code:
        raise ExtensionError(
            f"{prefix}: the code or state of the run's parts, or of openended, has changed since "
            "it was written, so the result would not equal one longer run"
        )
    return state


def _flatten_run(run: dict[str, Any]) -> dict[str, Any]:
    sections = {"method": json.loads(run["method"]), **json.loads(run["settings"])}
    return {"seed": run["seed"]} | {
        f"{section}.{key}": value
        for section, values in sections.items()
        for key, value in values.items()
    }
