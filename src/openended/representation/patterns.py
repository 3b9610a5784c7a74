"""Validated arrays of patterns, which are converted to float32 images one chunk at a time."""

import math
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from openended.base.errors import InputError
from openended.representation.hardware import split_range

_VALUES_PER_BLOCK = 2**22


class Patterns:
    """An (n, *shape) array with values in [0, 1], stored on `device` in its original dtype.

    Raises:
        InputError: The shape, dtype or range is invalid. The message starts with `name`.
    """

    def __init__(
        self, name: str, array: np.ndarray, shape: tuple[int, ...], device: torch.device
    ) -> None:
        array = np.asarray(array)
        if array.shape[1:] != shape:
            expected = ", ".join(map(str, shape))
            raise InputError(f"{name}: expected shape (n, {expected}), got {array.shape}")
        if array.dtype not in (np.float16, np.float32, np.float64):
            raise InputError(f"{name}: expected float16, float32 or float64, got {array.dtype}")
        # PyTorch shares only memory that is writable and has no negative strides.
        values = torch.from_numpy(np.require(array, requirements=["C", "W"]))
        self._values = values.view(len(array), *(1, *shape)[-3:]).to(device)
        self._blocks = split_range(len(array), max(1, _VALUES_PER_BLOCK // math.prod(shape)))
        for block in self._blocks:
            low, high = torch.stack(self._values[block].aminmax()).tolist()
            if not 0 <= low <= high <= 1:
                raise InputError(
                    f"{name}: expected finite values in [0, 1], got values from {low:g} to "
                    f"{high:g} in patterns {block.start} to {min(block.stop, len(array)) - 1}"
                )

    def __len__(self) -> int:
        return self._values.shape[0]

    @cached_property
    def centroids(self) -> np.ndarray:
        """(n, 2) non-toroidal centroids as (column, row) from the center; (0, 0) if empty."""
        centroids = np.empty((len(self), 2))
        for block in self._blocks:
            images = self._values[block].float()
            for axis, summed_axis in enumerate((2, 3)):
                profiles = images.sum(summed_axis).sum(1).cpu().numpy()
                offsets = np.arange(profiles.shape[1]) - (profiles.shape[1] - 1) / 2
                moments = (profiles * offsets).sum(1)
                centroids[block, axis] = moments / profiles.sum(1).clip(min=1e-30)
        return centroids

    def gather_images(self, indices: Tensor) -> Tensor:
        """Return a float32 (n, channels, rows, columns) copy of the patterns at `indices`."""
        return self._values.index_select(0, indices).float()
