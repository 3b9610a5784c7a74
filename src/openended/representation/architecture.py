"""The shapes of a module's parameters: Tables 1, 4 and 5 of the HOLMES supplement."""

import math
from dataclasses import dataclass
from functools import cached_property

from openended.representation.custom import CustomEncoder
from openended.representation.settings import PAPER_SIZE, ModelSettings, count_convolutions

type Shapes = dict[str, tuple[int, ...]]

# The parts of a module that are trained or stored separately. Files contain these names.
ENCODER, DECODER, HEAD, LATERALS = "encoder", "decoder", "head", "connections"


@dataclass(frozen=True)
class Architecture:
    """The structure that all modules of one model share."""

    model: ModelSettings
    image_shape: tuple[int, int, int]
    """(channels, rows, columns)."""
    channels: int
    hidden: int
    custom_encoder: CustomEncoder | None = None

    @cached_property
    def layer_count(self) -> int:
        """The number of convolutions in the encoder, and of transposed ones in the decoder."""
        return count_convolutions(min(self.image_shape[1:]))

    @property
    def outer_layer_count(self) -> int:
        """The number of convolutions before the connection `lf`, and of those after `lfi`."""
        return self.layer_count // 2

    @property
    def bottleneck_shape(self) -> tuple[int, int, int]:
        """(rows, columns, channels) of the smallest feature map."""
        _, rows, columns = self.image_shape
        return rows >> self.layer_count, columns >> self.layer_count, self.channels

    @property
    def size_ratio(self) -> float:
        """The ratio of the image's value count to the paper's; summed losses scale with it."""
        return math.prod(self.image_shape) / PAPER_SIZE**2

    @cached_property
    def parameter_shapes(self) -> dict[str, Shapes]:
        """The shape of each tensor by part, in the order in which files store them."""
        model, hidden = self.model, self.hidden
        flat_size = math.prod(self.bottleneck_shape)
        fine_widths = [self.image_shape[0]] + [self.channels] * (self.layer_count - 1)

        encoder: Shapes = {}
        for index, fine in enumerate(fine_widths):
            encoder |= _describe_layer(f"conv{index}", self.channels, 4, 4, fine)
        encoder |= _describe_layer("encode0", hidden, flat_size)
        encoder |= _describe_layer("encode1", hidden, hidden)
        encoder |= _describe_layer("code", model.code_size, hidden)
        parts = {ENCODER: self.custom_encoder.parameter_shapes if self.custom_encoder else encoder}
        if model.objective == "simclr":
            parts[HEAD] = _describe_layer("head0", model.latent, model.latent)
            parts[HEAD] |= _describe_layer("head1", model.latent, model.latent)
        if model.contrastive:
            return parts

        parts[DECODER] = _describe_layer("decode0", hidden, model.latent)
        parts[DECODER] |= _describe_layer("decode1", hidden, hidden)
        parts[DECODER] |= _describe_layer("decode2", flat_size, hidden)
        for index, fine in enumerate(reversed(fine_widths)):
            parts[DECODER] |= {
                f"deconv{index}.weight": (self.channels, 4, 4, fine),
                f"deconv{index}.bias": (fine,),
            }
        laterals: Shapes = {
            "lf.weight": (self.channels, self.channels),
            **_describe_layer("gfi", hidden, hidden),
            "lfi.weight": (self.channels, self.channels),
            "recon.weight": (1,),
        }
        if model.connections:
            parts[LATERALS] = {
                name: shape
                for name, shape in laterals.items()
                if name.partition(".")[0] in model.connections
            }
        return parts

    def count_parameters(self, part: str) -> int:
        """Return the number of weights and biases in one module's `part`."""
        return sum(map(math.prod, self.parameter_shapes[part].values()))


def _describe_layer(name: str, *shape: int) -> Shapes:
    return {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
