"""Capture and replay of a function as one CUDA graph, to avoid kernel launch overhead."""

from collections.abc import Callable

import torch
from torch import Tensor


class GraphedFunction:
    """Calls `function` directly the first time, which compiles its kernels, and then as a graph.

    `function` must not read values back to the host. Its arguments must keep their shapes, and all
    other tensors that it uses must keep their addresses.
    """

    def __init__(self, function: Callable[..., Tensor]) -> None:
        self._function = function
        self._inputs: list[Tensor] = []
        self._captured: tuple[torch.cuda.CUDAGraph, Tensor] | None = None

    def __call__(self, *arguments: Tensor) -> Tensor:
        if not self._inputs:
            self._inputs = [argument.clone() for argument in arguments]
            return self._function(*self._inputs)
        for target, argument in zip(self._inputs, arguments, strict=True):
            target.copy_(argument)
        if self._captured is None:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, capture_error_mode="thread_local"):
                self._captured = graph, self._function(*self._inputs)
        graph, output = self._captured
        graph.replay()
        return output.clone()
