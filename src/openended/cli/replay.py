"""Repeating a steered exploration with the scores that its history records."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from openended.api.explorer import PersistentExplorer
from openended.api.history import History
from openended.base.errors import InputError
from openended.imgep.guidance import RecordedGuide


def replay_exploration(explore: Callable[..., History], steered: Path) -> None:
    """Call `explore` with a guide that returns the scores recorded in the history `steered`."""
    original = History(steered.expanduser())
    spec, parents = original.spec, original.parents

    def check_settings(explorer: PersistentExplorer) -> None:
        if differing := spec.list_differences(explorer.spec):
            raise InputError(
                f"replay: expected the options used to create {steered}, but these differ in: "
                f"{', '.join(differing)}"
            )

    replayed = explore(guide=RecordedGuide(original.feedback), watch=check_settings)
    if len(mismatches := np.flatnonzero(replayed.parents[: len(parents)] != parents)):
        print(
            f"Warning: the replay differs from {steered} at rollout {mismatches[0]}. The "
            "creatures, thread count, code or hardware may have changed",
            file=sys.stderr,
        )
