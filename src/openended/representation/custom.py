"""Adapters for a user-defined encoder or loss in a monolithic model."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor, nn

from openended.base.errors import InputError

type EncoderFactory = Callable[[tuple[int, int, int], int], nn.Module]
"""Given (channels, rows, columns) and an output width, returns a module from images to codes."""

type Loss = Callable[..., Tensor]
"""``loss(images, logits, mean, log_variance)`` for a VAE, and ``loss(first, second)`` on the codes
of two views for a contrastive model. It returns one value for each draw, or their mean."""

_PREFIX = "custom."


class CustomEncoder:
    """Evaluates a user's module with the trainable parameters that a `ModuleStack` holds.

    The module runs in evaluation mode, so that its result depends on those parameters alone:
    dropout is off, and batch normalization keeps its initial statistics.

    Raises:
        InputError: The factory's result is not a trainable module with outputs (n, `code_size`).
    """

    def __init__(
        self,
        factory: EncoderFactory,
        image_shape: tuple[int, int, int],
        code_size: int,
        rng: np.random.Generator,
        device: torch.device,
    ) -> None:
        with torch.random.fork_rng(devices=[]), torch.device("cpu"):
            torch.default_generator.manual_seed(int(rng.integers(2**63)))
            module = factory(image_shape, code_size)
            if not isinstance(module, nn.Module):
                raise InputError(f"encoder: expected a torch.nn.Module, got {module!r}")
            # The first call also initializes lazy layers.
            codes = module.eval()(torch.zeros(2, *image_shape))
        if not isinstance(codes, Tensor) or codes.shape != (2, code_size):
            raise InputError(
                f"encoder: expected a tensor of shape (2, {code_size}) for images of shape "
                f"{(2, *image_shape)}, got {getattr(codes, 'shape', type(codes))}"
            )
        self._module = module.to(device)
        self.initial_values = {
            _PREFIX + name: parameter.detach()
            for name, parameter in module.named_parameters()
            if parameter.requires_grad
        }
        if not self.initial_values:
            raise InputError("encoder: expected at least one parameter with requires_grad=True")
        self.parameter_shapes = {name: tuple(x.shape) for name, x in self.initial_values.items()}

    def encode(self, images: Tensor, weights: Mapping[str, Tensor]) -> Tensor:
        """Return the codes of float32 (n, channels, rows, columns) `images`."""
        parameters = {name.removeprefix(_PREFIX): weights[name][0] for name in self.initial_values}
        # A copy, because the module may modify its input, which is also the decoder's target.
        codes: Tensor = torch.func.functional_call(self._module, parameters, images.clone())
        return codes.float()


def evaluate_custom_loss(loss: Loss, *arguments: Tensor) -> Tensor:
    """Return ``loss(*arguments)`` with one value for each draw.

    Raises:
        InputError: The result has another shape, or does not depend on the arguments.
    """
    values, count = loss(*arguments), len(arguments[0])
    if not isinstance(values, Tensor) or values.shape not in ((), (count,)):
        raise InputError(
            f"loss: expected a tensor of shape () or ({count},), "
            f"got {getattr(values, 'shape', type(values))}"
        )
    if arguments[-1].requires_grad and not values.requires_grad:
        raise InputError("loss: the result has no gradient; compute it with PyTorch operations")
    return values.float().expand(count)
