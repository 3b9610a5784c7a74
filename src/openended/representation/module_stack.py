"""The parameters of all modules of a tree, and the encoder and decoder over routed layers."""

import math
from collections.abc import Collection

import numpy as np
import torch
from torch import Tensor, nn

from openended.representation.architecture import LATERALS, Architecture
from openended.representation.kernels.protocol import Routing
from openended.representation.layers import apply_convolutions, apply_linear
from openended.representation.settings import Connection

type Weights = dict[str, Tensor]
"""Views of the parameters by name, each with one entry per module along its first axis."""

type Activations = dict[Connection, Tensor]
"""A module's values at the points to which its children are connected."""

_MAX_LATERAL_WEIGHT = 0.01
# Rows of a multiple of this many values are aligned for a GPU's vector loads.
_ALIGNMENT = 16


class ModuleStack(nn.Module):
    """Holds each part (encoder, decoder, ...) as one parameter, with a flat row for each module.

    Convolutions run in the type of the images. Dense layers, and so the latents, run in float32.
    """

    def __init__(self, architecture: Architecture, device: torch.device) -> None:
        super().__init__()
        self.architecture = architecture
        self.parts = nn.ParameterDict()
        self._sizes: dict[str, list[int]] = {}
        for part, shapes in architecture.parameter_shapes.items():
            padding = -architecture.count_parameters(part) % _ALIGNMENT
            self._sizes[part] = [*map(math.prod, shapes.values()), padding]
            self.parts[part] = nn.Parameter(torch.zeros(0, sum(self._sizes[part]), device=device))

    def append_module(self) -> None:
        """Add a row of zeros to each part."""
        for part, rows in self.parts.items():
            self.parts[part] = nn.Parameter(nn.functional.pad(rows.detach(), (0, 0, 0, 1)))

    def initialize_module(self, index: int, parent: int | None, rng: np.random.Generator) -> None:
        """Draw Kaiming-uniform weights; a child copies the outer convolutions of its `parent`."""
        architecture, weights = self.architecture, self.split_parameters(())
        custom = architecture.custom_encoder.initial_values if architecture.custom_encoder else {}
        copied = {f"conv{layer}" for layer in range(architecture.outer_layer_count)}
        for part, shapes in architecture.parameter_shapes.items():
            for name, shape in shapes.items():
                if name in custom:
                    weights[name][index] = custom[name]
                elif parent is not None and name.partition(".")[0] in copied:
                    weights[name][index] = weights[name][parent]
                elif name.endswith(".weight") and (part != LATERALS or parent is not None):
                    # PyTorch's fan-in, which for a transposed convolution counts output channels.
                    bound = math.sqrt(6 / math.prod(shape[1:]))
                    low, high = (0, _MAX_LATERAL_WEIGHT) if part == LATERALS else (-bound, bound)
                    weights[name][index].copy_(torch.from_numpy(rng.uniform(low, high, shape)))

    def split_parameters(self, differentiable_parts: Collection[str]) -> Weights:
        """Return named views of all parts. Gradients reach only the `differentiable_parts`."""
        weights = {}
        for part, shapes in self.architecture.parameter_shapes.items():
            rows = self.parts[part] if part in differentiable_parts else self.parts[part].detach()
            pieces = rows.split_with_sizes(self._sizes[part], dim=1)
            for (name, shape), piece in zip(shapes.items(), pieces, strict=False):
                weights[name] = piece if len(shape) == 1 else piece.view(-1, *shape)
        return weights


class ModulePass:
    """One pass of a batch through the modules that `routing` selects, one for each image.

    `activations` collects the values at the connection points. Where `parent` has the point, a
    skipped image keeps its value from `parent`.
    """

    def __init__(
        self, architecture: Architecture, weights: Weights, routing: Routing, parent: Activations
    ) -> None:
        self._architecture, self._weights, self._routing = architecture, weights, routing
        self._parent = parent
        self.activations: Activations = {}

    def encode(self, images: Tensor) -> Tensor:
        """Map (n, rows, columns, channels) images to their means, and in a VAE log-variances."""
        architecture = self._architecture
        if architecture.custom_encoder:
            planes = images.permute(0, 3, 1, 2).float().contiguous()
            return architecture.custom_encoder.encode(planes, self._weights)
        layers = [f"conv{index}" for index in range(architecture.layer_count)]
        x = self._apply_convolutions(images, layers[: architecture.outer_layer_count])
        x = self._apply_convolutions(
            self._add_lateral_connection("lf", x), layers[architecture.outer_layer_count :]
        )
        x = self._apply_dense("encode1", self._apply_dense("encode0", x.flatten(1).float()))
        return self._apply_dense("code", x, relu=False)

    def decode(self, latents: Tensor, dtype: torch.dtype, last_point: Connection) -> Tensor:
        """Decode up to `last_point` and return its value, which for "recon" is the logits."""
        architecture = self._architecture
        x = self._add_lateral_connection("gfi", self._apply_dense("decode0", latents))
        if last_point == "gfi":
            return x
        x = self._apply_dense("decode2", self._apply_dense("decode1", x))
        x = x.to(dtype).view(-1, *architecture.bottleneck_shape)
        layers = [f"deconv{index}" for index in range(architecture.layer_count)]
        x = self._apply_convolutions(x, layers[: -architecture.outer_layer_count], transposed=True)
        x = self._add_lateral_connection("lfi", x)
        if last_point == "lfi":
            return x
        outer_layers = layers[-architecture.outer_layer_count :]
        x = self._apply_convolutions(x, outer_layers, transposed=True, final_relu=False)
        return self._add_lateral_connection("recon", x)

    def apply_head(self, codes: Tensor) -> Tensor:
        """Apply SimCLR's projection head."""
        return self._apply_dense("head1", self._apply_dense("head0", codes), relu=False)

    def _apply_convolutions(self, x: Tensor, layers: list[str], **options: bool) -> Tensor:
        names = [f"{layer}.{kind}" for layer in layers for kind in ("weight", "bias")]
        return apply_convolutions(x, [self._weights[n] for n in names], self._routing, **options)

    def _apply_dense(self, layer: str, x: Tensor, *, relu: bool = True) -> Tensor:
        weight, bias = self._weights[f"{layer}.weight"], self._weights[f"{layer}.bias"]
        return apply_linear(x, weight, bias, self._routing, relu=relu)

    def _add_lateral_connection(self, point: Connection, x: Tensor) -> Tensor:
        """Add the lateral connection from the parent, if there is one at `point`."""
        if point in self._parent:
            weight, bias = self._weights[f"{point}.weight"], self._weights.get(f"{point}.bias")
            inherited = self._parent[point]
            if point == "recon":  # One scalar weight, as a diagonal layer on runs of pixels.
                weight = weight.expand(-1, _ALIGNMENT).diag_embed()
                inherited = inherited.view(x.shape[0], -1, _ALIGNMENT)
            relu = point != "recon"
            y = apply_linear(inherited, weight, bias, self._routing, relu=relu, residual=x)
            x = y.view(x.shape)
        self.activations[point] = x
        return x
