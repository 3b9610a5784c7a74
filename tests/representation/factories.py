"""Patterns and small models for the tests and the benchmarks."""

import numpy as np
import torch

from openended.representation import MonolithSettings, TrainingSettings, TreeSettings, create
from openended.representation.boundary import Boundary

EARLY_SPLITS = {
    "first_split_epoch": 0,
    "min_leaf_epochs": 2,
    "min_leaf_draws": 6,
    "plateau_threshold": 1e9,
    "plateau_window": 2,
    "max_splits": 2,
    "alternation_period": 3,
    "connection_epochs": 1,
}


def create_patterns(count, size, seed=0):
    """Return square patterns: one blob at even indices, and stripes at odd ones."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:size, :size] / size
    patterns = np.empty((count, size, size), dtype=np.float32)
    for index in range(count):
        a, b, c = rng.uniform(0.25, 0.75, 3)
        if index % 2:
            patterns[index] = 0.5 + 0.5 * np.sin(20 * a * x + 20 * (b - 0.5) * y + 12 * c)
        else:
            patterns[index] = (1.2 - 6 * np.hypot(x - a, y - b) / (0.5 + c)).clip(0, 1)
    return patterns


def create_observations(count, shape):
    """Return (count, *shape) crops of `create_patterns`, with another pattern in each channel."""
    channels, rows, columns = (1, *shape)[-3:]
    squares = create_patterns(count * channels, max(rows, columns))
    return squares[:, :rows, :columns].reshape(count, *shape)


def create_small_model(model, size=16, seed=0, training=None, tree=None, **options):
    """Return a narrow model. A tree splits as early as it can, unless `tree` overrides that."""
    training = {"batch_size": 16, "precision": "float32"} | (training or {})
    return create(
        model,
        size=size,
        seed=seed,
        training=TrainingSettings(**training),
        tree=TreeSettings(**{"channels": 6, "hidden": 24} | EARLY_SPLITS | (tree or {})),
        **{"device": "cpu", "monolith": MonolithSettings(channels=6, hidden=24)} | options,
    )


def split_leaf(model, name, patterns, seed=0):
    """Split a leaf without training, so that each child gets about half of its `patterns`."""
    leaves, points = model.locate(patterns)
    points = points[leaves == name].astype(np.float64)
    rng = np.random.default_rng([seed, len(model.modules)])
    normal = rng.standard_normal(points.shape[1])
    # Just off the median, so that no pattern lies on the plane itself.
    height = np.quantile(points @ normal, 0.5 + 0.25 / len(points))
    boundary = Boundary(normal * height / (normal @ normal), normal)
    model.network.freeze_node(model.network.nodes[name], boundary)
    for side in "01":
        model.network.add_node(name + side, model.epochs_done, rng)


def get_module_weights(model, name):
    """Return writable views of one module's parameters."""
    index = model.network.nodes[name].index
    return {key: rows[index] for key, rows in model.network.stack.split_parameters(()).items()}


def create_perturbed_model(name, patterns, **options):
    """Return a model whose biases and connections are large too; a tree has three levels."""
    model = create_small_model(name, observation_shape=patterns.shape[1:], **options)
    rng = np.random.default_rng(1)

    def perturb_weights(module):
        for tensor in get_module_weights(model, module).values():
            tensor += torch.from_numpy(rng.normal(0, 0.05, tensor.shape)).to(tensor.device)

    perturb_weights("0")
    for parent in ("0", "01") if model.settings.tree else ():
        split_leaf(model, parent, patterns)
        for side in "01":
            perturb_weights(parent + side)
    return model
