"""A batch of genomes, stored as structured arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from openended.storage.hdf5 import StateDict

_STATE_KEYS = ("inputs", "outputs", "nodes", "node_count", "links", "link_count")

NODE_DTYPE = np.dtype([("id", np.int64), ("bias", np.float32)], align=True)
LINK_DTYPE = np.dtype(
    [
        ("innovation", np.int64),
        ("weight", np.float32),
        ("source", np.int16),
        ("target", np.int16),
        ("enabled", np.bool_),
    ],
    align=True,
)


@dataclass(frozen=True, eq=False)
class Genomes:
    """One genome in each row, padded to a common width.

    Attributes:
        inputs: Number of input nodes, which come first in every row.
        outputs: Number of output nodes, which come next. Hidden nodes follow, oldest first.
        nodes: (n, width) of `NODE_DTYPE`, sorted by id.
        node_count: (n,) nodes in use.
        links: (n, width) of `LINK_DTYPE`, sorted by innovation number. A link's source and target
            are indices into its row of `nodes`.
        link_count: (n,) links in use, disabled ones included.
    """

    inputs: int
    outputs: int
    nodes: np.ndarray
    node_count: np.ndarray
    links: np.ndarray
    link_count: np.ndarray

    def __len__(self) -> int:
        return len(self.node_count)

    @property
    def hidden_nodes(self) -> np.ndarray:
        """(n,) number of hidden nodes."""
        return np.asarray(self.node_count - self.inputs - self.outputs)

    def take(self, rows: ArrayLike) -> Genomes:
        """Return copies of the genomes at the indices `rows`, which may repeat."""
        rows = np.asarray(rows, np.intp)
        return Genomes(
            self.inputs,
            self.outputs,
            self.nodes.take(rows, axis=0),
            self.node_count[rows],
            self.links.take(rows, axis=0),
            self.link_count[rows],
        )

    @staticmethod
    def concatenate(parts: Sequence[Genomes], extra_capacity: int = 0) -> Genomes:
        """Concatenate `parts`, padding each row for `extra_capacity` more nodes and links."""
        node_count = np.concatenate([part.node_count for part in parts])
        link_count = np.concatenate([part.link_count for part in parts])
        nodes = _stack_padded([part.nodes for part in parts], node_count.max() + extra_capacity)
        links = _stack_padded([part.links for part in parts], link_count.max() + extra_capacity)
        return Genomes(parts[0].inputs, parts[0].outputs, nodes, node_count, links, link_count)

    def to_state_dict(self) -> StateDict:
        """Return the fields as a dict with the keys of the file format."""
        arrays = self.nodes, self.node_count, self.links, self.link_count
        return dict(zip(_STATE_KEYS, (self.inputs, self.outputs, *arrays), strict=True))

    @staticmethod
    def from_state_dict(state: StateDict) -> Genomes:
        """Invert `to_state_dict`."""
        return Genomes(*(state[key] for key in _STATE_KEYS))


def _stack_padded(blocks: Sequence[np.ndarray], width: int) -> np.ndarray:
    stacked = np.zeros((sum(map(len, blocks)), width), blocks[0].dtype)
    row = 0
    for block in blocks:
        stacked[row : row + len(block), : block.shape[1]] = block[:, :width]
        row += len(block)
    return stacked
