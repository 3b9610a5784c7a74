"""Running an explorer's proposals in batches: in this thread, or on an executor."""

from collections.abc import Callable, Generator
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from typing import Any

import cloudpickle
import numpy as np

from openended.base.errors import InputError, ResultError
from openended.imgep.encoding import encode_rollouts
from openended.imgep.explorer import Explorer
from openended.imgep.protocols import Learner
from openended.imgep.rollouts import Outcome, Proposal
from openended.imgep.systems import CheckedSystem

# Random rollouts are independent, so these batch sizes do not affect any result.
_RANDOM_BATCH_SIZE_PER_THREAD = 16
_RANDOM_BATCH_SIZE_OF_EXECUTOR = 256


def run_explorer(
    explorer: Explorer,
    *,
    threads: int,
    executor: Executor | None,
    on_result: Callable[[], None],
    on_step: Callable[[], None],
) -> None:
    """Run rollouts until `explorer` is finished. A `ResultError` is kept in `explorer.failure`.

    Args:
        threads: The number of concurrent rollouts of a thread-safe system without `executor`.
        on_result: Called after each rollout.
        on_step: Called after each batch of rollouts, and between two epochs of training.
    """
    system = explorer.parts.system
    threads = threads if system.thread_safe else 1
    task: Callable[[str], Outcome] = system.run_rollout
    random_batch_size = _RANDOM_BATCH_SIZE_PER_THREAD * threads
    if executor is not None:
        task, random_batch_size = _RolloutTask(system), _RANDOM_BATCH_SIZE_OF_EXECUTOR
    with ThreadPoolExecutor(threads) as thread_pool:
        is_first_batch = True
        while not explorer.finished:
            with suppress(ResultError):
                complete_batch(explorer, random_batch_size, on_step)
            if explorer.failure:
                break
            proposals = explorer.pending
            is_concurrent = min(threads, len(proposals)) > 1
            pool = executor if executor is not None or not is_concurrent else thread_pool
            with closing(_run_proposals(proposals, task, pool)) as outcomes:
                for index, outcome in outcomes:
                    explorer.record_outcome(index, outcome)
                    on_result()
            if is_first_batch:
                is_first_batch = False
                _check_goal_space(explorer, proposals)
            on_step()


def complete_batch(
    explorer: Explorer, random_batch_size: int, on_epoch: Callable[[], None] | None = None
) -> None:
    """Create proposals until `explorer.pending` contains a complete batch."""
    next_index, batch_size = len(explorer.journal), explorer.parts.settings.batch_size
    if next_index < explorer.random_count:
        if not explorer.journal.pending:
            explorer.create_proposals(random_batch_size, on_epoch)
    elif not explorer.journal.pending or find_batch_start(explorer, next_index) < next_index:
        missing_count = batch_size - (next_index - explorer.random_count) % batch_size
        explorer.create_proposals(missing_count, on_epoch)


def find_batch_start(explorer: Explorer, index: int) -> int:
    """Return the first index of the goal-directed batch of `index`, or `index` if it is random.

    Batches start at fixed indices, so results depend neither on threads nor on interruptions.
    """
    settings = explorer.parts.settings
    start = index - max(0, index - explorer.random_count) % settings.batch_size
    return max(start, index - index % settings.stage_runs) if explorer.scheduler else start


def _run_proposals(
    proposals: list[Proposal], task: Callable[[str], Outcome], executor: Executor | None
) -> Generator[tuple[int, Outcome]]:
    """Yield the index and the outcome of each proposal, in order of completion."""
    if executor is None:
        yield from ((item.index, task(item.parameters_json)) for item in proposals)
        return
    indices = {executor.submit(task, item.parameters_json): item.index for item in proposals}
    try:
        yield from ((indices[future], future.result()) for future in as_completed(indices))
    finally:
        for future in indices:
            future.cancel()


def _check_goal_space(explorer: Explorer, proposals: list[Proposal]) -> None:
    """Encode a few patterns, so that an invalid goal space raises during the random phase."""
    goal_space, journal = explorer.parts.goal_space, explorer.journal
    indices = [item.index for item in proposals if journal.succeeded[item.index]]
    if indices and goal_space is not None and not isinstance(goal_space, Learner):
        encode_rollouts(goal_space, journal, np.array(indices[:_RANDOM_BATCH_SIZE_PER_THREAD]))


class _RolloutTask:
    """Runs a rollout, and can be pickled even if the system's class is not importable."""

    def __init__(self, system: CheckedSystem) -> None:
        self._system = system
        self._payload: bytes | None = None

    def __call__(self, parameters_json: str) -> Outcome:
        return self._system.run_rollout(parameters_json)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._payload is None:
            try:
                self._payload = cloudpickle.dumps(self._system)
            except TypeError as error:
                message = f"executor: {self._system.name} cannot be sent to a worker: {error}"
                raise InputError(message) from None
        return _load_task, (self._payload,)


def _load_task(payload: bytes) -> _RolloutTask:
    return _RolloutTask(cloudpickle.loads(payload))
