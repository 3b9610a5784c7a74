"""Batches of networks that map the walker's 24 observations to its 4 actions."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.base.errors import InputError
from openended.walker.validation import validate_floats, validate_indices

OBSERVATIONS = 24
ACTIONS = 4
MAX_NODES = 4096
# Keeps every weighted sum far inside float32's range.
MAX_WEIGHT = 1e12


class DenseControllers:
    """Fully connected networks of one shape, with tanh after every layer, the last included.

    Args:
        weights: One array per layer, shaped (networks, inputs, outputs). The first layer has 24
            inputs and the last 4 outputs.
        biases: One array per layer, shaped (networks, outputs).

    Raises:
        InputError: A layer's input count differs from the previous layer's output count, a
            value is not finite or exceeds 1e12, or a network has more than 4096 nodes.
    """

    def __init__(self, weights: Sequence[ArrayLike], biases: Sequence[ArrayLike]) -> None:
        if len(weights) == 0 or len(weights) != len(biases):
            raise InputError(
                "weights and biases must contain one array for each layer, "
                f"got {len(weights)} and {len(biases)} arrays"
            )
        self.weights: list[NDArray[np.float32]] = []
        self.biases: list[NDArray[np.float32]] = []
        count, inputs = None, OBSERVATIONS
        for layer, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
            shape = (count, inputs, ACTIONS if layer == len(weights) - 1 else None)
            self.weights.append(validate_floats(f"weights[{layer}]", weight, shape, MAX_WEIGHT))
            count, _, inputs = self.weights[-1].shape
            self.biases.append(
                validate_floats(f"biases[{layer}]", bias, (count, inputs), MAX_WEIGHT)
            )
        if sum(self.widths) > MAX_NODES or min(self.widths) == 0:
            raise InputError(
                f"weights must define non-empty layers with at most {MAX_NODES} nodes in total, "
                f"got widths {self.widths}"
            )

    def __len__(self) -> int:
        return len(self.weights[0])

    @property
    def widths(self) -> tuple[int, ...]:
        """The number of nodes in each layer, the output layer included."""
        return tuple(bias.shape[1] for bias in self.biases)

    def take(self, indices: ArrayLike) -> Self:
        """Return the networks at `indices`, which may repeat."""
        selected = validate_indices("indices", indices, len(self))
        return type(self)([w[selected] for w in self.weights], [b[selected] for b in self.biases])

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        """Return the networks of all `batches`, which must have the same widths, in order."""
        shapes = {batch.widths for batch in batches}
        if len(shapes) != 1:
            raise InputError(f"batches must share one network shape, got widths {sorted(shapes)}")
        layers = range(len(batches[0].weights))
        return cls(
            [np.concatenate([batch.weights[layer] for batch in batches]) for layer in layers],
            [np.concatenate([batch.biases[layer] for batch in batches]) for layer in layers],
        )


class GraphControllers:
    """Networks of differing, possibly recurrent topology, as compressed sparse rows.

    A network's values are stored in slots: 0 to 23 hold the observations and ``24 + j`` holds
    node j. The last four nodes are the actions. Each step updates every node once, in order and in
    place, with ``value = tanh(bias + sum(weight * values[source]))``, so a link from the same or a
    later node reads the previous step's value. Values start an episode at 0.

    Args:
        node_start: (networks + 1,) The index of each network's first node in ``bias``.
        bias: (nodes,) The bias of every node of every network.
        link_start: (nodes + 1,) The index of each node's first incoming link in ``source``.
        source: (links,) The slot that each link reads.
        weight: (links,) The weight of each link.

    Raises:
        InputError: The offsets are inconsistent, a source lies outside its network, a value is not
            finite or exceeds 1e12, or a network has fewer than 4 or more than 4096 nodes.
    """

    def __init__(
        self,
        node_start: ArrayLike,
        bias: ArrayLike,
        link_start: ArrayLike,
        source: ArrayLike,
        weight: ArrayLike,
    ) -> None:
        self.bias = validate_floats("bias", bias, (None,), MAX_WEIGHT)
        self.weight = validate_floats("weight", weight, (None,), MAX_WEIGHT)
        self.node_start = _validate_offsets("node_start", node_start, len(self.bias))
        self.link_start = _validate_offsets("link_start", link_start, len(self.weight))
        self.source = validate_indices("source", source, OBSERVATIONS + MAX_NODES).astype(np.int32)
        if len(self.link_start) != len(self.bias) + 1 or len(self.source) != len(self.weight):
            raise InputError(
                f"link_start and source must have {len(self.bias) + 1} and {len(self.weight)} "
                f"entries to match bias and weight, got {len(self.link_start)} and "
                f"{len(self.source)}"
            )
        nodes = np.diff(self.node_start)
        if np.any((nodes < ACTIONS) | (nodes > MAX_NODES)):
            raise InputError(
                f"node_start must define {ACTIONS} to {MAX_NODES} nodes per network, "
                f"got {nodes.min()} to {nodes.max()}"
            )
        slots = np.repeat(OBSERVATIONS + nodes, np.diff(self.link_start[self.node_start]))
        if np.any(self.source >= slots):
            link = np.argmax(self.source >= slots)
            raise InputError(
                f"source[{link}] must be one of its network's {slots[link]} slots, "
                f"got {self.source[link]}"
            )

    def __len__(self) -> int:
        return len(self.node_start) - 1

    @property
    def target(self) -> NDArray[np.int64]:
        """(links,) The destination slot of each link, indexed like ``source``."""
        node = np.arange(len(self.bias)) - np.repeat(self.node_start[:-1], np.diff(self.node_start))
        return np.repeat(OBSERVATIONS + node, np.diff(self.link_start))

    def take(self, indices: ArrayLike) -> Self:
        """Return the networks at `indices`, which may repeat."""
        node_start, nodes = _select_rows(
            self.node_start, validate_indices("indices", indices, len(self))
        )
        link_start, links = _select_rows(self.link_start, nodes)
        return type(self)(
            node_start, self.bias[nodes], link_start, self.source[links], self.weight[links]
        )

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        """Return the networks of all `batches`, in order."""
        if not batches:
            raise InputError("batches must contain at least one batch of controllers, got none")
        return cls(
            _compute_offsets(np.concatenate([np.diff(batch.node_start) for batch in batches])),
            np.concatenate([batch.bias for batch in batches]),
            _compute_offsets(np.concatenate([np.diff(batch.link_start) for batch in batches])),
            np.concatenate([batch.source for batch in batches]),
            np.concatenate([batch.weight for batch in batches]),
        )


Controllers = DenseControllers | GraphControllers


def _validate_offsets(name: str, values: ArrayLike, total: int) -> NDArray[np.int64]:
    offsets = validate_indices(name, values, total + 1)
    if len(offsets) == 0 or offsets[0] != 0 or offsets[-1] != total or np.any(np.diff(offsets) < 0):
        raise InputError(f"{name} must be non-decreasing from 0 to {total}, got {offsets}")
    return offsets


def _compute_offsets(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(lengths)])


def _select_rows(
    start: NDArray[np.int64], rows: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the offsets of a sparse matrix made of `rows`, and the indices of its entries."""
    lengths = start[rows + 1] - start[rows]
    packed = _compute_offsets(lengths)
    return packed, np.repeat(start[rows] - packed[:-1], lengths) + np.arange(packed[-1])
