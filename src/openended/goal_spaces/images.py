"""Converting patterns of any shape to the square, single-channel input of the descriptors."""

import cv2
import numpy as np


def convert_to_gray_squares(patterns: np.ndarray) -> np.ndarray:
    """Average the channels of (n, [channels,] rows, columns) `patterns`, and make them square.

    The shorter side is stretched to the longer one. (n, size, size) patterns are returned as is.
    """
    if patterns.ndim == 4:
        patterns = patterns.mean(axis=1, dtype=np.float32)
    side = max(patterns.shape[1:])
    if patterns.shape[1:] == (side, side):
        return patterns
    squares = [cv2.resize(pattern.astype(np.float32), (side, side)) for pattern in patterns]
    return np.reshape(squares, (-1, side, side)).clip(0, 1)
