"""Counting the occupied bins of explorations in given spaces, outside the workflow."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from openended.analysis.holmes.measures import encode_history
from openended.analysis.holmes.summary import get_subset_masks
from openended.base.errors import InputError
from openended.imgep.history import History
from openended.metrics.binning import binned_diversity

COLUMNS = ("history", "variant", "seed", "runs", "space", "bins", "all", "slp", "tlp")


def count_bins(
    histories: Sequence[Path], spaces: Sequence[Path], bins: int
) -> Iterator[tuple[str | int, ...]]:
    """Yield a row of `COLUMNS` per history and space, with the diversity of each subset.

    The subsets are all rollouts, SLPs and TLPs.

    Args:
        spaces: Spaces that the workflow fitted, or projections in .npz files.
    """
    opened = [History(path) for path in histories]
    for history in opened:
        if history.failure:
            raise InputError(f"{history.path} is an exploration that failed: {history.failure}")
    for path, history in zip(histories, opened, strict=True):
        identity = str(path), history.variant, history.seed, len(history)
        for space, points in encode_history(history, {str(file): file for file in spaces}).items():
            masks = get_subset_masks(history.categories, history.failed).values()
            counts = (binned_diversity(points[mask], bins) for mask in masks)
            yield *identity, space, bins, *counts
