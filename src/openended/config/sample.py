"""Reduced settings whose workflow run is a short, representative sample of a full one."""

from typing import Any

from openended.config.load import Config
from openended.config.variants import Variant

_MAX_ROLLOUTS = 2000
_MIN_ROLLOUTS = 400
_MAX_ROLLOUT_CELLS = _MAX_ROLLOUTS * 64**2
_STAGE_COUNT = 4
_EPOCH_COUNT = 4
_REFERENCE_ROLLOUTS = 600
_SET_SIZES = {"fitting": 200, "training": 256, "validation": 64, "probe": 200}
_POET_ITERATIONS = 20


def map_variants_to_samples(config: Config) -> dict[str, str]:
    """Map "random" and each selected variant to the first variant of about the same cost."""
    variants = {"random": config.holmes.variants["random"], **config.holmes.selected}
    first_by_class: dict[object, str] = {}
    return {
        name: first_by_class.setdefault(_classify_variant(variant), name)
        for name, variant in variants.items()
    }


def map_methods_to_samples(config: Config) -> dict[str, str]:
    """Map each selected POET method to the first method with the same agent and network size."""
    first_by_class: dict[object, str] = {}
    return {
        name: first_by_class.setdefault((method.agent, method.hidden), name)
        for name, method in config.atep.selected.items()
    }


def create_sample_changes(config: Config) -> dict[str, Any]:
    """Return the changes to `config` that keep its grids, networks and populations at full size."""
    methods = sorted(set(map_methods_to_samples(config).values()))
    loop = {"iterations": min(config.atep.loop.iterations, _POET_ITERATIONS)}
    return {
        "holmes": _create_holmes_changes(config),
        "atep": {"seeds": config.atep.seeds[:1], "only": methods, "tested": methods, "loop": loop},
    }


def _classify_variant(variant: Variant) -> object:
    strategy = variant.strategy
    if model := strategy.model:
        return model.tree, model.contrastive and model.objective, model.latent, model.epoch_share
    names = strategy.fixed_space_names
    return names if not strategy.fitted_spaces else any("vae" in name for name in names)


def _create_holmes_changes(config: Config) -> dict[str, Any]:
    holmes = config.holmes
    budget, tree, reference = holmes.exploration, holmes.tree, holmes.reference
    # A user's system may be slow, and its size is not in the settings.
    affordable = 0 if holmes.system else _MAX_ROLLOUT_CELLS // holmes.lenia.size**2
    runs = min(budget.runs, _MAX_ROLLOUTS, max(_MIN_ROLLOUTS, affordable))
    stage_runs = max(budget.stage_runs, runs // _STAGE_COUNT) if runs > budget.stage_runs else runs
    epochs = min(budget.epochs, _EPOCH_COUNT)
    epoch_ratio = (epochs * runs / stage_runs) / (budget.epochs * budget.runs / budget.stage_runs)
    reference_runs = min(reference.runs, _REFERENCE_ROLLOUTS)

    def scale_count(count: int, ratio: float, minimum: int = 1) -> int:
        return max(minimum, round(count * ratio))

    return {
        "seeds": holmes.seeds[:1],
        "only": sorted(set(map_variants_to_samples(config).values())),
        "also": [],
        "exploration": {
            "runs": runs,
            "random_runs": scale_count(budget.random_runs, runs / budget.runs),
            "stage_runs": stage_runs,
            "epochs": epochs,
        },
        # The tree splits as early, relative to the whole exploration, as a full one may.
        "tree": {
            "first_split_epoch": scale_count(tree.first_split_epoch, epoch_ratio),
            "min_leaf_epochs": scale_count(tree.min_leaf_epochs, epoch_ratio, 2),
            "min_leaf_draws": scale_count(tree.min_leaf_draws, runs / budget.runs / 2, 2),
            "plateau_window": scale_count(tree.plateau_window, epoch_ratio, 2),
            "plateau_threshold": 1e9,
        },
        "reference": {
            "repeats": 1,
            "runs": reference_runs,
            "random_runs": scale_count(reference.random_runs, reference_runs / reference.runs),
            "sets": {
                name: min(size, getattr(reference.sets, name)) for name, size in _SET_SIZES.items()
            },
        },
        "pretraining": {"epochs": min(holmes.pretraining.epochs, _EPOCH_COUNT)},
    }
