"""The reference sets: patterns from explorations whose seeds differ from all experiments'."""

from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np

from openended.analysis.holmes.settings import SetSettings
from openended.analysis.seeding import Purpose, create_analysis_rng
from openended.base.errors import ResultError
from openended.imgep.settings import CLASSES, HISTORY_KIND
from openended.storage import hdf5
from openended.storage.patterns import copy_patterns, create_patterns

KIND = "reference set"


def get_pattern_size(group: h5py.Group) -> int:
    """Return the longer side of the patterns in `group`."""
    return int(max(group["patterns"].shape[-2:]))


def sample_sets(categories: np.ndarray, settings: SetSettings) -> dict[str, np.ndarray]:
    """Return sorted indices into `categories` for each set, sampled without replacement.

    Raises:
        ResultError: `categories` has fewer patterns of a class than `settings` requires.
    """
    if settings.balanced:
        pools = {f"{name.upper()}s": categories == CLASSES.index(name) for name in CLASSES[1:]}
    else:
        pools = {"living patterns": categories > 0}
    held_out = settings.probe + settings.validation
    spans = {
        "probe": (0, settings.probe),
        "validation": (settings.probe, held_out),
        "training": (held_out, held_out + settings.training),
        "fitting": (held_out, held_out + settings.fitting),
    }
    required_count = settings.distinct_patterns // len(pools)
    shuffled: list[np.ndarray] = []
    for name, members in pools.items():
        if (member_count := np.count_nonzero(members)) < required_count:
            raise ResultError(
                f"the reference sets need {required_count} {name}, but the {len(categories)} "
                f"reference rollouts gave {member_count}. Raise holmes.reference.repeats or "
                "holmes.reference.runs, or lower the sizes in holmes.reference.sets"
            )
        rng = create_analysis_rng(Purpose.REFERENCE_SETS, len(shuffled))
        shuffled.append(rng.permutation(np.flatnonzero(members))[:required_count])
    alternating = np.stack(shuffled, axis=1).ravel()
    return {name: np.sort(alternating[start:end]) for name, (start, end) in spans.items()}


def write_sets(
    histories: Sequence[Path], settings: SetSettings, fitting: Path, pretraining: Path, probe: Path
) -> None:
    """Sample the sets from `histories`, and copy their patterns without decompressing them."""
    categories = []
    for path in histories:
        with hdf5.open_file(path, HISTORY_KIND) as history:
            categories.append(history["category"][...])
            shape = history["patterns"].shape[1:]
    sources = np.repeat(np.arange(len(histories)), [len(per_history) for per_history in categories])
    rollouts = np.concatenate([np.arange(len(per_history)) for per_history in categories])
    pooled = np.concatenate(categories)
    sets = sample_sets(pooled, settings)

    def write_set(group: h5py.Group, rows: np.ndarray) -> None:
        names = np.array([path.stem for path in histories])
        columns = {"category": pooled[rows], "source": names[sources[rows]], "run": rollouts[rows]}
        hdf5.write_state(group, columns)
        patterns = create_patterns(group, len(rows), shape)
        for source, start in zip(*np.unique(sources[rows], return_index=True), strict=True):
            with hdf5.open_file(histories[source], HISTORY_KIND) as history:
                copy_patterns(history, rollouts[rows[sources[rows] == source]], patterns, start)

    for name, path in {"fitting": fitting, "probe": probe}.items():
        with hdf5.create_file(path, KIND, settings=settings.canonical_json()) as file:
            write_set(file, sets[name])
    with hdf5.create_file(pretraining, KIND, settings=settings.canonical_json()) as file:
        for name in ("training", "validation"):
            write_set(file.create_group(name), sets[name])
