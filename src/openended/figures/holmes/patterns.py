"""Rendering patterns as RGB images, singly and in a grid."""

import matplotlib
import numpy as np
from matplotlib.colors import hsv_to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

PALETTE = matplotlib.colormaps["magma"](np.arange(256), bytes=True)[:, :3]
CLASS_STYLES = {
    "dead": ("Dead", "#CCCCCC"),
    "slp": ("Localised (SLP)", "#5CC2A6"),
    "tlp": ("Turing-like (TLP)", "#F0BE4F"),
}


def quantize_pattern(pattern: np.ndarray) -> np.ndarray:
    """Map values in [0, 1] to `uint8` levels, which are also indices into `PALETTE`."""
    return np.asarray(np.rint(np.asarray(pattern, np.float32).clip(0, 1) * 255), np.uint8)


def render_rgb(pattern: np.ndarray) -> np.ndarray:
    """Return a (rows, columns) or (channels, rows, columns) pattern as (rows, columns, 3) `uint8`.

    One channel is mapped by `PALETTE`. Several channels get equally spaced hues starting at red,
    and are added, so that three channels are red, green and blue.
    """
    channels = np.reshape(pattern, (-1, *pattern.shape[-2:]))
    if len(channels) == 1:
        return np.asarray(PALETTE.take(quantize_pattern(channels[0]), axis=0))
    colors = hsv_to_rgb([(index / len(channels), 1, 1) for index in range(len(channels))])
    # Scaled so that the sum never saturates and hides differences.
    colors /= colors.sum(axis=0).max()
    return quantize_pattern(np.einsum("chw,ck->hwk", channels, colors))


def describe_colors(observation_shape: tuple[int, ...]) -> str:
    """Return a sentence that explains `render_rgb` for patterns of `observation_shape`."""
    match observation_shape[:-2]:
        case () | (1,):
            return "Cells run from black (0) to pale yellow (1)."
        case (3,):
            return "The three channels are red, green and blue."
        case channels:
            return f"The {channels[0]} channels have equally spaced hues, the first being red."


def render_mosaic(patterns: np.ndarray, row_count: int, column_count: int) -> np.ndarray:
    """Return `patterns` as one RGB image on white, row by row, each centered in a square cell."""
    height, width = patterns.shape[-2:]
    side = max(height, width)
    gap = max(1, side // 32)
    pitch = side + gap
    image = np.full((row_count * pitch - gap, column_count * pitch - gap, 3), 255, np.uint8)
    for index, pattern in enumerate(patterns):
        row, column = divmod(index, column_count)
        top, left = row * pitch + (side - height) // 2, column * pitch + (side - width) // 2
        image[top : top + height, left : left + width] = render_rgb(pattern)
    return image


def draw_class_legend(figure: Figure) -> None:
    """Draw the colors of dead patterns, SLPs and TLPs under all panels."""
    handles = [Patch(color=color, label=label) for label, color in CLASS_STYLES.values()]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
