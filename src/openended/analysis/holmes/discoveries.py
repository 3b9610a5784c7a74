"""Replays of selected discoveries, from their stored parameters."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from openended.analysis.holmes.selection import select_discoveries
from openended.imgep.history import History
from openended.imgep.protocols import System
from openended.imgep.replay import RolloutReplay

CLIPS_PER_VARIANT = 5
_REPLAY_COLUMNS = ["variant", "seed", "run", "replay_matches"]

type Clips = dict[int, list[np.ndarray]]
"""The frames of each replayed rollout, by its index."""


def replay_discoveries(
    explorations: Mapping[History, Path],
    system: System,
    subset: str,
    transform: Callable[[np.ndarray], np.ndarray],
) -> tuple[pd.DataFrame, dict[History, Clips]]:
    """Replay a diverse set of the class `subset` from each exploration.

    Args:
        explorations: Each history with its measures file. A failed one gets no clips.
        transform: Applied to each frame immediately, so that full-size frames are not retained.

    Returns:
        A table of whether each final frame matches the stored pattern, and each history's clips.
    """
    rows = []
    clips: dict[History, Clips] = {history: {} for history in explorations}
    for history, measures in explorations.items():
        if history.failure:
            continue
        for rollout in select_discoveries(history, measures, subset, CLIPS_PER_VARIANT):
            replay = RolloutReplay(history, rollout, system)
            clips[history][rollout] = [transform(frame) for frame in replay]
            rows.append((history.variant, history.seed, rollout, replay.matches_stored))
    return pd.DataFrame(rows, columns=_REPLAY_COLUMNS), clips
