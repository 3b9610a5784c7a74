"""An immutable CPPN genome (Stanley 2007) and NEAT's structural edits on it.

Inputs have the ids -1, -2, ...; the single output has the id 0; hidden nodes have positive ids.
The edits are deterministic; each caller defines its own mutation probabilities.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from openended.base.errors import InputError
from openended.cppn.activations import ACTIVATIONS

OUTPUT = 0

# Keys in stored parameters.
_NODE_KEYS = ("id", "activation", "bias", "response")
_LINK_KEYS = ("source", "target", "weight", "enabled")


@dataclass(frozen=True)
class Node:
    """Computes ``activation(bias + response * sum of weight * source)`` over enabled links."""

    id: int
    activation: str
    bias: float = 0.0
    response: float = 1.0

    def __post_init__(self) -> None:
        if self.id < 0:
            raise InputError(
                f"node id: expected 0 or more (negative ids are inputs), got {self.id}"
            )
        if self.activation not in ACTIVATIONS:
            raise InputError(
                f"activation: expected one of {', '.join(ACTIVATIONS)}, got {self.activation!r}"
            )
        if not (math.isfinite(self.bias) and math.isfinite(self.response)):
            raise InputError(f"node: expected a finite bias and response, got {self}")


@dataclass(frozen=True)
class Link:
    """A weighted connection from an input or a node to a node."""

    source: int
    target: int
    weight: float
    enabled: bool = True

    def __post_init__(self) -> None:
        if not math.isfinite(self.weight):
            raise InputError(f"link: expected a finite weight, got {self}")


@dataclass(frozen=True)
class Genome:
    """Nodes and links, in order of creation. Every edit returns a new genome.

    Raises:
        InputError: The output is missing, a node or link repeats, or a link's node is missing.
    """

    nodes: tuple[Node, ...]
    links: tuple[Link, ...]

    def __post_init__(self) -> None:
        ids = [node.id for node in self.nodes]
        unique_ids = set(ids)
        if OUTPUT not in unique_ids or len(unique_ids) < len(ids):
            raise InputError(f"genome: expected distinct node ids including {OUTPUT}, got {ids}")
        if len({(link.source, link.target) for link in self.links}) < len(self.links):
            raise InputError(
                "genome: expected at most one link from a source to a target, got "
                f"{[(link.source, link.target) for link in self.links]}"
            )
        for link in self.links:
            if link.target not in unique_ids or (
                link.source >= 0 and link.source not in unique_ids
            ):
                raise InputError(f"genome: expected links between the nodes {ids}, got {link}")

    @property
    def hidden(self) -> tuple[int, ...]:
        """The ids of all nodes but the output."""
        return tuple(node.id for node in self.nodes if node.id != OUTPUT)

    def has_link(self, source: int, target: int) -> bool:
        """Return whether a link from `source` to `target` exists, enabled or not."""
        return any(link.source == source and link.target == target for link in self.links)

    def add_link(self, link: Link) -> Self:
        """Append `link`, whose source and target must not be linked yet."""
        return replace(self, links=(*self.links, link))

    def delete_link(self, index: int) -> Self:
        """Remove ``links[index]``."""
        deleted = self.links[index]
        return replace(self, links=tuple(link for link in self.links if link != deleted))

    def split_link(self, index: int, activation: str, bias: float = 0.0) -> Self:
        """Disable ``links[index]`` and insert a node: input weight 1, output weight the link's."""
        old = self.links[index]
        node = Node(max(node.id for node in self.nodes) + 1, activation, bias)
        kept = (replace(link, enabled=False) if link == old else link for link in self.links)
        new_links = Link(old.source, node.id, 1.0), Link(node.id, old.target, old.weight)
        return replace(self, nodes=(*self.nodes, node), links=(*kept, *new_links))

    def delete_node(self, node_id: int) -> Self:
        """Remove the hidden node `node_id` and its links."""
        if node_id not in self.hidden:
            raise InputError(f"node_id: expected a hidden node of {self.hidden}, got {node_id}")
        return replace(
            self,
            nodes=tuple(node for node in self.nodes if node.id != node_id),
            links=tuple(link for link in self.links if node_id not in (link.source, link.target)),
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the lists ``nodes`` and ``connections``, which JSON serializes without loss."""
        return {
            "nodes": [{key: getattr(node, key) for key in _NODE_KEYS} for node in self.nodes],
            "connections": [{key: getattr(link, key) for key in _LINK_KEYS} for link in self.links],
        }

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Invert `to_dict`. The keys ``bias``, ``response`` and ``enabled`` are optional."""
        try:
            return cls(
                tuple(Node(**node) for node in record["nodes"]),
                tuple(Link(**link) for link in record["connections"]),
            )
        except (KeyError, TypeError) as error:
            raise InputError(
                f"genome: expected lists of 'nodes' and 'connections' as from to_dict ({error!r})"
            ) from error
