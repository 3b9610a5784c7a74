"""The options --ask and --tell, for rollouts that another program runs."""

import json
import sys
from pathlib import Path

import numpy as np

from openended.api.explorer import PersistentExplorer
from openended.base.errors import InputError, ResultError

_FAILED = "failed"


def exchange_rollouts(explorer: PersistentExplorer, results: list[str], ask_count: int) -> None:
    """Record `results`, then print up to `ask_count` proposals as JSON lines, pending ones first.

    Each result is ``INDEX=FILE.npy`` or ``INDEX=failed``. Write the history if
    `explorer.finished`.
    """
    with explorer:
        for index, observation in [_read_result(text) for text in results]:
            explorer.tell(index, observation)
        try:
            proposals = explorer.ask(ask_count) if ask_count else []
            while len(proposals) < ask_count and (
                new_proposals := explorer.ask(ask_count - len(proposals))
            ):
                proposals += new_proposals
        except ResultError:
            proposals = []
        for proposal in proposals:
            print(json.dumps({"index": proposal.index, "parameters": proposal.parameters}))
        if explorer.finished:
            history = explorer.write_history()
            history.raise_for_failure()
            print(f"{history.path}: finished with {len(history)} runs", file=sys.stderr)


def _read_result(text: str) -> tuple[int, np.ndarray | None]:
    index, _, source = text.partition("=")
    if not index.isdecimal() or not source:
        raise InputError(f"--tell: expected INDEX=FILE.npy or INDEX={_FAILED}, got {text!r}")
    if source == _FAILED:
        return int(index), None
    try:
        return int(index), np.load(Path(source).expanduser(), allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"--tell: cannot read {source} as a .npy array: {error}") from None
