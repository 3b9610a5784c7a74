"""One exploration outside the workflow, with rollouts run by the library or by the caller."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from openended.api.arguments import resolve_thread_count
from openended.api.executors import open_executor
from openended.api.explorer import PersistentExplorer, Watch
from openended.api.history import History
from openended.api.request import ExplorationRequest
from openended.base.runtime import Device
from openended.imgep.protocols import Guide, Parameters
from openended.storage.files import StrPath


def explore(
    variant: str,
    *,
    scale: str | None = None,
    seed: int = 0,
    out: StrPath | None = None,
    runs: int | None = None,
    batch_size: int | None = None,
    system: Any = None,
    goal_space: Any = None,
    spaces: StrPath | None = None,
    selection: Any = None,
    encoder: Any = None,
    loss: Any = None,
    guide: Guide | None = None,
    starts: Sequence[Parameters] = (),
    watch: Watch | None = None,
    executor: Executor | str | None = None,
    config: Mapping[str, Any] | None = None,
    device: Device | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    extend: bool = False,
) -> History:
    """Run one exploration and return its history. After an interruption, the same call resumes it.

    Args:
        variant: "holmes", "vae", "random", "frontier", ..., or a variant that `config` defines.
        scale: "smoke", "quick" (the default), "laptop" or "paper".
        out: The history file. By default it is temporary, and is deleted with the returned object.
        runs: The total number of rollouts, instead of the scale's. `random_runs` is not scaled.
        batch_size: The number of goal-directed rollouts that can run in parallel.
        system: Replaces Lenia: an object, a class or "FILE.py:Class".
        goal_space: Replaces the variant's goal space: a function or `torch.nn.Module` from
            `(n, *observation_shape)` float32 patterns to (n, d) points, "FILE.py:name", a built-in
            name, "hf:MODEL", an object with the `GoalSpace` protocol, or a list of fixed spaces.
        spaces: For a fitted goal space: a results directory of the workflow, or an .npz file.
        selection: Replaces the variant's parent selection: an object, a class or "FILE.py:Class".
        encoder, loss: Replace those of a monolithic model, as in `representation.create`. Each may
            also be "FILE.py:name".
        guide: Scores the leaves, instead of the variant's simulated user.
        starts: Parameters that replace the first random ones.
        watch: Called with the explorer after each batch of rollouts and each epoch of training.
        executor: Runs the rollouts: a `concurrent.futures.Executor`, "processes", or the
            "FILE.py:name" of a function that returns an executor. It does not affect the result.
        config: Changes to the scale, with the structure of a config file.
        threads: The number of CPU threads. By default, all that this process may use.
        overwrite: Whether an existing `out` is replaced.
        extend: Whether an existing `out` is continued to a larger `runs`.

    Raises:
        InputError: An argument, setting or part is invalid, or `out` exists or is locked.
        ResultError: Training diverged or collapsed, or nearly all rollouts failed. The completed
            rollouts are saved in `out`.
    """
    request = ExplorationRequest(
        variant,
        scale=scale,
        seed=seed,
        out=out,
        runs=runs,
        batch_size=batch_size,
        system=system,
        goal_space=goal_space,
        spaces=spaces,
        selection=selection,
        encoder=encoder,
        loss=loss,
        guide=guide,
        starts=starts,
        config=config,
        device=device,
        threads=threads,
        overwrite=overwrite,
        extend=extend,
    )
    if executor is None:
        executor = request.settings.holmes.executor
    with (
        request.open_explorer(external=False) as explorer,
        open_executor(executor, resolve_thread_count(threads)) as pool,
    ):
        explorer.run_rollouts(watch, pool)
        history = explorer.write_history()
    history.raise_for_failure()
    return history


def create_explorer(variant: str, **arguments: Any) -> PersistentExplorer:
    """Create an explorer whose rollouts the caller runs, with its methods `ask` and `tell`.

    Every proposal and result is saved immediately in the checkpoint directory of `out`, so the same
    call continues after a restart. When the explorer is `finished`, `write_history` writes `out`.

    Args:
        arguments: Those of `explore`, except `watch` and `executor`. A system that declares its
            `observation_shape` needs no `run` method.
    """
    return ExplorationRequest(variant, **arguments).open_explorer(external=True)
