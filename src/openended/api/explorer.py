"""An explorer that is bound to an output file: it saves checkpoints and writes the history."""

import json
import shutil
import sys
import weakref
from collections.abc import Callable
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, Self

from openended.api.continuation import (
    check_no_abandoned_results,
    get_extension_error,
    has_shared_prefix,
    record_earlier_provenance,
)
from openended.api.history import History
from openended.api.parts import ExplorerInputs, PartsBuilder
from openended.base.errors import InputError
from openended.base.progress import report_progress
from openended.config.code_hashes import compute_library_hash
from openended.config.exploration import ExplorationSpec
from openended.imgep.driver import run_explorer
from openended.imgep.event_log import EventLog
from openended.imgep.explorer import Explorer
from openended.imgep.rollouts import Outcome, Proposal
from openended.imgep.serialization import (
    finalize_explorer,
    restore_final_state,
    restore_first_split,
    write_explorer,
)
from openended.imgep.settings import HISTORY_KIND
from openended.storage import hdf5
from openended.storage.checkpoint import Checkpoint

_EXTERNAL_CHECKPOINT_FORMAT = "external 1"

type Watch = Callable[[PersistentExplorer], None]
"""Called at the start, and after each batch of rollouts or epoch. It may block, to pause."""


class PersistentExplorer(Explorer):
    """The explorer of `spec`, resumed from the checkpoint of `out` if there is one.

    It locks `out` until `write_history` or `close` is called, or a `with` block ends.

    Args:
        extend_from: A history of the same exploration with a smaller budget, to start from.
        must_extend: Whether an `extend_from` that cannot be extended is an error, or is ignored.
        prefix: The unguided history of the same tree. If it is identical until its first split, the
            exploration starts from there.
        external: Whether the caller runs the rollouts. Each `ask` and `tell` is then logged.
        temporary: Whether the directory of `out` is deleted with the history, unless that failed.
        overwrite: Whether to start even if `out` has external results for other settings or parts.

    Attributes:
        spec: The settings of the exploration.
    """

    def __init__(
        self,
        spec: ExplorationSpec,
        out: Path,
        inputs: ExplorerInputs,
        *,
        extend_from: Path | None = None,
        must_extend: bool = True,
        prefix: Path | None = None,
        external: bool = False,
        temporary: bool = False,
        overwrite: bool = False,
    ) -> None:
        builder = PartsBuilder(spec, inputs)
        parts = builder.create_parts()
        if not external:
            parts.system.require_method("run", "; use create_explorer for external rollouts")
        self.spec, self._out, self._threads = spec, out.absolute(), inputs.threads
        self._is_external, self._is_temporary, self._is_closed = external, temporary, False
        self._history: History | None = None
        self._provenance = _describe_provenance(spec, inputs, parts.goal_space, builder)
        self._source = self._open_source(extend_from, must_extend) if extend_from else None
        self._checkpoint = Checkpoint(self._out, *self._get_checkpoint_key())
        try:
            super().__init__(parts, self._checkpoint.directory)
            if external and not overwrite:
                check_no_abandoned_results(self._out, self._checkpoint.directory)
            self._restore_state(prefix)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        self._checkpoint.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the lock on `out`. The same arguments later resume the exploration."""
        self._is_closed = True
        self._checkpoint.release_lock()

    def save_checkpoint(self) -> None:
        """Save the state now. A guide or a `watch` function may call this."""
        self._checkpoint.save_state({**self.state_dict(), "generation": self._log.generation + 1})
        self._log.start_generation()

    def create_proposals(
        self, max_count: int, on_epoch: Callable[[], None] | None = None
    ) -> list[Proposal]:
        if not self._is_external or self.finished:
            return super().create_proposals(max_count, on_epoch)
        self._check_open()
        first = len(self.journal)
        try:
            return super().create_proposals(max_count, on_epoch)
        finally:
            if proposals := self.journal.proposals[first:]:
                self._log.append_proposals(proposals, self.feedback)

    def record_outcome(self, index: int, outcome: Outcome) -> None:
        if self._is_external and self._is_restored:
            self._check_open()
            self._log.append_outcome(index, outcome)
        super().record_outcome(index, outcome)
        if self._is_external and self._is_restored:
            self._save_checkpoint_if_due()

    def train_stage(self, on_epoch: Callable[[], None] | None = None) -> None:
        super().train_stage(on_epoch or self._save_checkpoint_if_due)
        if self._is_external:
            self.save_checkpoint()  # The log cannot reproduce training.

    def run_rollouts(self, watch: Watch | None = None, executor: Executor | None = None) -> None:
        """Run the remaining rollouts on `executor`, or in this process, and show the progress."""

        def notify_watcher() -> None:
            advance(0)
            self._save_checkpoint_if_due()
            if watch:
                watch(self)

        def count_result() -> None:
            advance()
            if executor is not None:
                self._save_checkpoint_if_due()

        label = f"{self.spec.variant}, seed {self.spec.seed}"
        total, completed = self.spec.exploration.runs, self.journal.result_count
        with report_progress(label, total, completed) as advance:
            notify_watcher()
            run_explorer(
                self,
                threads=self._threads,
                executor=executor,
                on_result=count_result,
                on_step=notify_watcher,
            )

    def write_history(self) -> History:
        """Write the finished exploration to `out`, remove the checkpoint and release the lock.

        An extension that ends in a failure is written to STEM-failed-extension.h5 instead.

        Raises:
            InputError: Some rollouts have no result yet.
        """
        if self._history is not None:
            return self._history
        if not self.finished:
            raise InputError(
                f"write_history: only {self.journal.result_count} of {self.spec.exploration.runs} "
                f"rollouts have a result; the pending indices are {list(self.journal.pending)[:20]}"
            )
        self._check_open()
        source, spec, path = self._source, self.spec, self._out
        if source is None or source.path != path or len(source) < spec.exploration.runs:
            final_state = finalize_explorer(self)
            if self.failure and source is not None and source.path == path:
                path = path.with_stem(f"{path.stem}-failed-extension")
            identity = {"variant": spec.variant, "seed": spec.seed}
            attributes = {"settings": spec.canonical_json(), **identity, **self._provenance}
            with hdf5.create_file(path, HISTORY_KIND, **attributes) as file:
                write_explorer(self, file, final_state)
                if source is not None:
                    record_earlier_provenance(source, file)
        self._checkpoint.discard_state()
        self.close()
        self._history = History(path)
        if self._is_temporary and not self.failure:
            weakref.finalize(self._history, shutil.rmtree, self._out.parent, ignore_errors=True)
        return self._history

    def _get_checkpoint_key(self) -> tuple[str, str]:
        """Return the settings and the code that a checkpoint must match to be resumed."""
        settings, code = self.spec.model_dump(mode="json"), self._provenance["code"]
        if self._is_external:
            # External results cannot be recomputed, so they outlast a new budget or library.
            del settings["exploration"]["runs"]
            code = _EXTERNAL_CHECKPOINT_FORMAT
        key = [settings, self._provenance["fingerprints"], len(self._source or ())]
        return json.dumps(key, sort_keys=True), code

    def _open_source(self, path: Path, must_extend: bool) -> History | None:
        history = History(path)
        if not (reason := get_extension_error(history, self.spec, self._provenance)):
            return history
        if must_extend:
            raise InputError(f"extend: cannot extend {path}: {reason}")
        print(f"Starting from the beginning, not from {path}: {reason}", file=sys.stderr)
        return None

    def _restore_state(self, prefix: Path | None) -> None:
        self._is_restored = False
        state = self._checkpoint.load_state()
        self._log = EventLog(self._checkpoint.directory, state["generation"] if state else 0)
        if state:
            try:
                self.load_state_dict(state)
                self._log.replay_records(self)
            except IndexError as error:
                raise InputError(
                    f"runs={self.spec.exploration.runs} is less than the number of proposals in "
                    f"the checkpoint of out={str(self._out)!r}"
                ) from error
        elif self._source is not None:
            with self._source.open_file() as file:
                restore_final_state(self, file, batched=not self._is_external)
        elif prefix and has_shared_prefix(unguided := History(prefix), self.spec, self._provenance):
            with unguided.open_file() as file:
                restore_first_split(self, file)
        self.reissue_pending()
        self._is_restored = True
        if self._is_external:
            self.save_checkpoint()

    def _save_checkpoint_if_due(self) -> None:
        if self._checkpoint.is_save_due():
            self.save_checkpoint()

    def _check_open(self) -> None:
        if self._is_closed or (self._is_external and not self._checkpoint.directory.exists()):
            raise InputError(
                f"the explorer of out={str(self._out)!r} is closed, or a newer one has replaced it"
            )


def run_exploration(
    spec: ExplorationSpec,
    out: Path,
    inputs: ExplorerInputs | None = None,
    *,
    extend_from: Path | None = None,
    prefix: Path | None = None,
    executor: Executor | None = None,
) -> str:
    """Run the exploration `spec` as a workflow job; return the failure reason, or "" if none.

    `extend_from` and `prefix` are used only to skip computation; they never change the result.
    """
    with PersistentExplorer(
        spec,
        out,
        inputs or ExplorerInputs(),
        extend_from=extend_from,
        must_extend=False,
        prefix=prefix,
    ) as explorer:
        explorer.run_rollouts(executor=executor)
        return explorer.write_history().failure


def _describe_provenance(
    spec: ExplorationSpec, inputs: ExplorerInputs, goal_space: Any, builder: PartsBuilder
) -> dict[str, Any]:
    fitted = spec.strategy.fitted_spaces
    return {
        "device": goal_space.device if spec.strategy.model else "cpu",
        "precision": goal_space.precision if spec.strategy.model else "",
        "threads": inputs.threads,
        "code": compute_library_hash(spec),
        "space_file": " ".join(inputs.space_files[name].name for name in fitted),
        "space_hash": " ".join(builder.fingerprints[f"space {name}"] for name in fitted),
        "fingerprints": json.dumps(builder.fingerprints, sort_keys=True),
    }
