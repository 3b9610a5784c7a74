"""Independence of results from PyTorch's global settings, which belong to the caller."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch

_backends: Any = torch.backends
_PRECISION_SETTINGS = (
    _backends.cuda.matmul,
    _backends.cudnn.conv,
    _backends.mkldnn.matmul,
    _backends.mkldnn.conv,
)


@contextmanager
def isolate_torch_state() -> Iterator[None]:
    """Set each global that affects a result to a fixed value, and restore it afterward.

    PyTorch gets one thread, because `hardware.map_in_threads` distributes whole chunks instead.
    """
    with ExitStack() as stack:

        def override_value[T](current: T, expected: T, assign: Callable[[T], object]) -> None:
            if current != expected:
                assign(expected)
                stack.callback(assign, current)

        override_value(torch.get_num_threads(), 1, torch.set_num_threads)
        override_value(torch.get_default_dtype(), torch.float32, torch.set_default_dtype)
        attributes: list[tuple[Any, str, object]] = [
            (target, "fp32_precision", "ieee") for target in _PRECISION_SETTINGS
        ]
        attributes += [
            (_backends.mkldnn, "enabled", True),
            (_backends.cudnn, "deterministic", True),
            (_backends.cudnn, "benchmark", False),
        ]
        for target, name, value in attributes:
            override_value(getattr(target, name), value, partial(setattr, target, name))
        if torch.get_default_device().type != "cpu":
            stack.enter_context(torch.device("cpu"))
        for device_type in ("cpu", "cuda"):
            if torch.is_autocast_enabled(device_type):
                stack.enter_context(torch.autocast(device_type, enabled=False))
        stack.enter_context(torch.inference_mode(False))
        yield
