"""Measuring one exploration: descriptors, module populations, latent spread and CKA."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from openended.analysis.holmes import reference
from openended.analysis.holmes.collapse import measure_latent_spread
from openended.analysis.holmes.modules import tabulate_modules
from openended.analysis.holmes.settings import MEASURES_KIND
from openended.goal_spaces.learned import load_model
from openended.goal_spaces.stored import load_space
from openended.imgep.history import History
from openended.metrics.similarity import cka_matrix
from openended.storage import hdf5
from openended.storage.patterns import read_patterns, split_into_batches

type StageEncodings = dict[str, dict[int, np.ndarray]]
"""The posterior means (n, latent) of the probe set, by module and training stage."""


def measure_history(
    history_file: Path, spaces: Mapping[str, Path], probe_set: Path, out: Path
) -> None:
    """Write to `out` each rollout's point in each of `spaces`, and the exploration's table rows."""
    history = History(history_file)
    measures: hdf5.StateDict = {}
    if not history.failure:
        measures = {"category": history.categories, "failed": history.failed}
        measures |= encode_history(history, spaces)
        if history.encoder_name is not None:
            # A user's encoder cannot be restored from the history alone.
            measures["training"] = history.training
        elif history.stages:
            with hdf5.open_file(probe_set, reference.KIND) as file:
                measures |= measure_representation(history, read_patterns(file))
    identity = {"variant": history.variant, "seed": history.seed, "failure": history.failure}
    with hdf5.create_file(out, MEASURES_KIND, **identity) as file:
        hdf5.write_state(file, measures)


def encode_history(history: History, spaces: Mapping[str, Path]) -> dict[str, np.ndarray]:
    """Return the points (rollouts, dimensions) of `history` in each of the fitted `spaces`."""
    loaded = {name: load_space(path, history.size) for name, path in spaces.items()}
    points: dict[str, list[np.ndarray]] = {name: [] for name in spaces}
    for rollouts in split_into_batches(range(len(history)), history.size):
        patterns = history.read_patterns(rollouts)
        distinct, inverse = _deduplicate_patterns(patterns)
        for name, space in loaded.items():
            points[name].append(space.encode(distinct)[inverse])
    return {name: np.concatenate(batches) for name, batches in points.items()}


def measure_representation(history: History, probe: np.ndarray) -> hdf5.StateDict:
    """Return the rows of the tables `modules`, `training`, `module_cka` and `stage_cka`."""
    encodings = encode_stages(history, probe)
    final = {module: by_stage[max(by_stage)] for module, by_stage in encodings.items()}
    contrastive = load_model(history, max(history.stages)).settings.contrastive
    spreads = [measure_latent_spread(means, contrastive=contrastive) for means in final.values()]
    max_latent_sd, latent_scale = np.transpose(spreads)
    stage_pairs = {module: _tabulate_cka(by_stage) for module, by_stage in encodings.items()}
    pair_counts = [len(pairs["cka"]) for pairs in stage_pairs.values()]
    return {
        "modules": tabulate_modules(history)
        | {"max_latent_sd": max_latent_sd, "latent_scale": latent_scale},
        "training": history.training,
        "module_cka": _tabulate_cka(final),
        "stage_cka": {
            "module": np.repeat(list(stage_pairs), pair_counts),
            **{
                column: np.concatenate([pairs[column] for pairs in stage_pairs.values()])
                for column in ("first", "second", "cka")
            },
        },
    }


def encode_stages(history: History, probe: np.ndarray) -> StageEncodings:
    """Encode `probe` with every module of `history`, as it was after each training stage."""
    encodings: StageEncodings = {module: {} for module in history.modules}
    for stage in history.stages:
        for module, means in load_model(history, stage).encode_all(probe).items():
            encodings[module][stage] = means
    return encodings


def _deduplicate_patterns(patterns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct `patterns`, and each pattern's index among them.

    About a third of Lenia's rollouts end on the same empty or full grid.
    """
    first_indices: dict[bytes, int] = {}
    sources = [first_indices.setdefault(p.tobytes(), index) for index, p in enumerate(patterns)]
    indices, inverse = np.unique(sources, return_inverse=True)
    return patterns[indices], inverse


def _tabulate_cka(encodings: Mapping[str, np.ndarray] | Mapping[int, np.ndarray]) -> hdf5.StateDict:
    names = np.array(list(encodings))
    return {
        "first": np.repeat(names, len(names)),
        "second": np.tile(names, len(names)),
        "cka": cka_matrix(list(encodings.values())).ravel(),
    }
