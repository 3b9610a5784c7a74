"""A user's frozen PyTorch module as a function of NumPy arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from openended.representation.torch_state import isolate_torch_state


def wrap_network(network: torch.nn.Module) -> Callable[[np.ndarray], Any]:
    """Return a function that calls `network` in evaluation mode, on the device of its weights.

    Its results depend neither on the thread count nor on PyTorch's global settings. The training
    flags of `network` are restored after each call.
    """

    @isolate_torch_state()
    @torch.no_grad()
    def run_network(patterns: np.ndarray) -> Any:
        weight = next(network.parameters(), torch.empty(0, dtype=torch.float32, device="cpu"))
        training_flags = {module: module.training for module in network.modules()}
        try:
            return network.eval()(torch.from_numpy(patterns).to(weight.device, weight.dtype))
        finally:
            for module, is_training in training_flags.items():
                module.training = is_training

    return run_network
