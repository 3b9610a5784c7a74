"""The tree of modules, and the routing of images to its leaves (supplement, section A.1)."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from openended.representation.architecture import Architecture
from openended.representation.boundary import Boundary
from openended.representation.kernels.protocol import Routing
from openended.representation.losses import sample_posterior
from openended.representation.module_stack import Activations, ModulePass, ModuleStack, Weights
from openended.representation.settings import CONNECTIONS

ROOT = "0"


@dataclass
class Node:
    """A module's metadata: a trainable leaf or a frozen parent."""

    name: str
    index: int
    """The module's row in the parameters; modules are in order of creation."""
    created_epoch: int
    is_leaf: bool = True
    recent_losses: list[float] = field(default_factory=list)


class Outputs(NamedTuple):
    """The outputs of the leaf module that each image was routed to."""

    leaf_indices: Tensor
    """(n,) values of `Node.index`."""
    codes: Tensor
    """(n, latent) means, followed in a VAE by as many log-variances."""
    latents: Tensor
    """(n, latent) samples if there was noise, and the means if not."""
    logits: Tensor | None
    """(n, channels, rows, columns), unless nothing was decoded."""
    projections: Tensor | None
    """(n, latent) outputs of SimCLR's head, which replaces a decoder."""


class Network(nn.Module):
    """A HOLMES tree, or a monolithic network as a tree of one module.

    The children of module p are p + "0" and p + "1". A batch takes one pass for each level of the
    tree, whatever the number of modules, and no tensor's shape depends on the routing.
    """

    child_indices: Tensor
    """(modules, 2); both entries of a leaf are the leaf itself."""
    parent_indices: Tensor
    """(modules,): a parent's own index, and -1 for a leaf."""
    boundaries: Tensor
    """(modules, 2, latent) float64: the point and the normal of each parent's `Boundary`."""

    def __init__(self, architecture: Architecture, device: torch.device) -> None:
        super().__init__()
        self.architecture = architecture
        self.stack = ModuleStack(architecture, device)
        self.nodes: dict[str, Node] = {}
        shape = (0, 2, architecture.model.latent)
        self.child_indices = nn.Buffer(torch.zeros(0, 2, dtype=torch.int64, device=device))
        self.parent_indices = nn.Buffer(torch.zeros(0, dtype=torch.int64, device=device))
        self.boundaries = nn.Buffer(torch.zeros(shape, dtype=torch.float64, device=device))

    @property
    def device(self) -> torch.device:
        return self.boundaries.device

    @property
    def leaves(self) -> list[Node]:
        return [node for node in self.nodes.values() if node.is_leaf]

    @property
    def level_count(self) -> int:
        return max(map(len, self.nodes))

    def add_node(self, name: str, created_epoch: int, rng: np.random.Generator | None) -> Node:
        """Append a leaf. Without `rng` its weights are zero, to be overwritten by stored ones."""
        index, parent = len(self.nodes), self.nodes.get(name[:-1])
        self.nodes[name] = Node(name, index, created_epoch)
        self.stack.append_module()
        self.child_indices = nn.functional.pad(self.child_indices, (0, 0, 0, 1), value=index)
        self.parent_indices = nn.functional.pad(self.parent_indices, (0, 1), value=-1)
        self.boundaries = nn.functional.pad(self.boundaries, (0, 0, 0, 0, 0, 1))
        if parent is not None:
            self.child_indices[parent.index, int(name[-1])] = index
        if rng is not None:
            self.stack.initialize_module(index, parent.index if parent else None, rng)
        return self.nodes[name]

    def freeze_node(self, node: Node, boundary: Boundary) -> None:
        """Freeze the leaf `node` as a parent with `boundary`. Its children must be added next."""
        node.is_leaf, node.recent_losses = False, []
        self.parent_indices[node.index] = node.index
        plane = np.stack([boundary.point, boundary.normal])
        self.boundaries[node.index].copy_(torch.from_numpy(plane))

    def forward(
        self,
        images: Tensor,
        noise: Tensor | None = None,
        *,
        decode: bool = True,
        dtype: torch.dtype = torch.float32,
        weights: Weights | None = None,
    ) -> Outputs:
        """Route (n, channels, rows, columns) `images` to their leaves, and evaluate the leaves.

        Args:
            noise: (n, `level_count`, latent) standard normal numbers, with which the modules sample
                their latents. Leaves use the last level. Without noise, all use their means.
            decode: Whether to run the decoder or the projection head, if the model has one.
            dtype: The dtype of the convolutions.
            weights: A result of `ModuleStack.split_parameters`. By default all are differentiable.
        """
        model = self.architecture.model
        weights = weights or self.stack.split_parameters(self.architecture.parameter_shapes)
        maps = images.permute(0, 2, 3, 1).to(dtype).contiguous()
        with torch.no_grad():
            indices, parent = self._route_images(maps, noise, weights, decode)
        leaves = ModulePass(self.architecture, weights, Routing(indices, len(self.nodes)), parent)
        codes = leaves.encode(maps)
        latents = self._select_latents(codes, noise, -1)
        logits = projections = None
        if decode and not model.contrastive:
            logits = leaves.decode(latents, dtype, "recon").permute(0, 3, 1, 2)
        elif decode and model.objective == "simclr":
            projections = leaves.apply_head(codes)
        return Outputs(indices, codes, latents, logits, projections)

    def encode_in_modules(self, images: Tensor, names: list[str]) -> dict[str, Tensor]:
        """Return the means of all `images` in each module of `names`, which includes ancestors."""
        maps, weights = images.permute(0, 2, 3, 1).contiguous(), self.stack.split_parameters(())
        # In sorted order a module's descendants follow it, so one entry for each level suffices.
        inherited: dict[int, Activations] = {0: {}}
        means = {}
        for name in sorted(names):
            indices = self.parent_indices.new_full(images.shape[:1], self.nodes[name].index)
            routing = Routing(indices, len(self.nodes))
            module = ModulePass(self.architecture, weights, routing, inherited[len(name) - 1])
            means[name] = self._select_latents(module.encode(maps), None, 0)
            inherited[len(name)] = self._select_connected(module.activations)
        return means

    def _route_images(
        self, maps: Tensor, noise: Tensor | None, weights: Weights, decode: bool
    ) -> tuple[Tensor, Activations]:
        """Return the index of each image's leaf, and the activations of that leaf's parent."""
        connected = [p for p in CONNECTIONS[1:] if p in self.architecture.model.connections]
        indices = self.parent_indices.new_zeros(maps.shape[0])
        parent: Activations = {}
        for level in range(self.level_count - 1):
            routing = Routing(self.parent_indices[indices], len(self.nodes))
            if maps.is_cpu and routing.indices.max() < 0:
                break
            modules = ModulePass(self.architecture, weights, routing, parent)
            latents = self._select_latents(modules.encode(maps), noise, level)
            if decode and connected:
                modules.decode(latents, maps.dtype, connected[-1])
            parent = self._select_connected(modules.activations)
            point, normal = self.boundaries[indices].unbind(1)
            sides = ((latents - point) * normal).sum(1) > 0
            indices = self.child_indices[indices, sides.long()]
        return indices, parent

    def _select_latents(self, codes: Tensor, noise: Tensor | None, level: int) -> Tensor:
        if noise is None or self.architecture.model.contrastive:
            return codes[:, : self.architecture.model.latent]
        return sample_posterior(codes, noise[:, level])

    def _select_connected(self, activations: Activations) -> Activations:
        connections = self.architecture.model.connections
        return {point: value for point, value in activations.items() if point in connections}
