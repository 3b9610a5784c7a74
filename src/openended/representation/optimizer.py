"""Adam for a stack of modules; a step skips the modules that received no images."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.adam import adam

from openended.representation.module_stack import ModuleStack

BETAS = 0.9, 0.999
EPSILON = 1e-8

# Weight decay shrinks the weights of dead units, and their moments, into denormal numbers, which
# slow a CPU down. They are set to zero well before that, and far below any effect on an output.
_FLUSH_INTERVAL = 32
_FLUSH_THRESHOLDS = (1e-10, 1e-15, 1e-30)


@dataclass
class PartState:
    """Adam's state for one part of all modules."""

    moments: Tensor
    """(2, modules, parameters)."""
    step_counts: Tensor
    """(modules,) float64."""


class Adam:
    """Adam with L2 weight decay, and a step count for each module and part."""

    def __init__(self, stack: ModuleStack) -> None:
        self._stack = stack
        self._states = {
            part: PartState(rows.new_zeros(2, *rows.shape), rows.new_zeros(len(rows)).double())
            for part, rows in stack.parts.items()
        }

    def get_state(self, part: str) -> PartState:
        """Return the state of `part`, with zeros for the modules added since the last call."""
        state = self._states[part]
        if missing := len(self._stack.parts[part]) - len(state.step_counts):
            state.moments = functional.pad(state.moments, (0, 0, 0, missing))
            state.step_counts = functional.pad(state.step_counts, (0, missing))
        return state

    @torch.no_grad()
    def update_parameters(
        self, gradients: Mapping[str, Tensor], is_reached: Tensor, rate: float, decay: float
    ) -> None:
        """Take one step of size `rate` in the modules for which (modules,) `is_reached` is true."""
        update = update_selected_rows if is_reached.is_cpu else update_masked_rows
        for part, gradient in gradients.items():
            update(self._stack.parts[part], gradient, self.get_state(part), is_reached, rate, decay)


def update_selected_rows(
    rows: Tensor, gradient: Tensor, state: PartState, is_reached: Tensor, rate: float, decay: float
) -> None:
    """Run PyTorch's fused Adam on the rows in `is_reached`, which is read back to the host."""
    for index in is_reached.nonzero()[:, 0].tolist():
        row, (mean, square) = rows[index], state.moments[:, index]
        adam(
            [row], [gradient[index]], [mean], [square], [], [state.step_counts[index].float()],
            fused=True, amsgrad=False, maximize=False,
            beta1=BETAS[0], beta2=BETAS[1], lr=rate, weight_decay=decay, eps=EPSILON,
        )  # fmt: skip
        if int(state.step_counts[index].add_(1)) % _FLUSH_INTERVAL == 0:
            for values, threshold in zip((row, mean, square), _FLUSH_THRESHOLDS, strict=True):
                values.copy_(functional.hardshrink(values, threshold))


def update_masked_rows(
    rows: Tensor, gradient: Tensor, state: PartState, is_reached: Tensor, rate: float, decay: float
) -> None:
    """Apply Adam to all rows, masked by `is_reached`, so that a CUDA graph can capture it."""
    mask, (mean, square) = is_reached.float()[:, None], state.moments
    step_counts = state.step_counts.add_(is_reached).clamp(min=1)[:, None]
    step_size = (is_reached[:, None] * rate / (1 - BETAS[0] ** step_counts)).float()
    correction = (1 - BETAS[1] ** step_counts).float()
    gradient = gradient.add(rows, alpha=decay)
    mean.lerp_(gradient, (1 - BETAS[0]) * mask)
    square.lerp_(gradient.square_(), (1 - BETAS[1]) * mask)
    rows.addcdiv_(mean * step_size, (square / correction).sqrt_().add_(EPSILON), value=-1)
