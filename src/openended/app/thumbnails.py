"""Rendering of observations as PNG, GIF and MP4 images."""

import io
import math
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from openended.base.errors import InputError
from openended.figures.holmes.patterns import PALETTE, quantize_pattern, render_rgb
from openended.figures.video import write_video
from openended.storage.files import write_atomically

IMAGE_SUFFIXES = (".gif", ".mp4", ".png")
MAX_IMAGE_SIDE = 4096
# Pillow assembles a GIF in memory, at one byte per pixel.
MAX_GIF_PIXELS = 2**30

_DEFAULT_IMAGE_SIDE = 384
_MAX_SHEET_FRAMES, _MAX_SHEET_VALUES = 400, 2**24


def render_image(pattern: np.ndarray, zoom: int = 1) -> Image.Image:
    """Render `pattern`, ([channels,] rows, columns) in [0, 1], at `zoom` pixels per cell side."""
    # A palette image has the colors of `render_rgb` for one channel, and is faster to encode.
    pixels = quantize_pattern(pattern) if pattern.ndim == 2 else render_rgb(pattern)
    image = Image.fromarray(pixels.repeat(zoom, axis=0).repeat(zoom, axis=1))
    if pattern.ndim == 2:
        image.putpalette(PALETTE.tobytes())
    return image


def encode_png(pattern: np.ndarray) -> bytes:
    """Return `pattern` as PNG data, with the fastest compression level."""
    render_image(pattern).save(stream := io.BytesIO(), "PNG", compress_level=1)
    return stream.getvalue()


def build_sprite_sheet(frames: Iterable[np.ndarray]) -> tuple[np.ndarray, list[int]]:
    """Tile `frames`, of shape (..., height, width), in row-major order on a square grid.

    Long sequences are subsampled at a constant stride; the first and last frames are always kept.

    Returns:
        The sheet, and the index in `frames` of each tile.
    """
    kept: dict[int, np.ndarray] = {}
    stride = 1
    for index, frame in enumerate(frames):
        if (index - 1) % stride:
            del kept[index - 1]
        if len(kept) == max(2, min(_MAX_SHEET_FRAMES, _MAX_SHEET_VALUES // frame.size)):
            stride *= 2
            kept = {key: image for key, image in kept.items() if key % stride == 0}
        kept[index] = np.array(frame, dtype=np.float32)
    *channels, height, width = kept[0].shape
    column_count = math.ceil(math.sqrt(len(kept)))
    sheet = np.zeros((*channels, column_count, height, column_count, width), dtype=np.float32)
    for index, frame in enumerate(kept.values()):
        sheet[..., index // column_count, :, index % column_count, :] = frame
    return sheet.reshape(*channels, column_count * height, column_count * width), list(kept)


def write_image(
    path: Path, frames: Iterable[np.ndarray], size: int, *, zoom: int | None = None, fps: int = 25
) -> None:
    """Write `frames` in the format that the suffix of `path` selects; a PNG holds the last frame.

    Args:
        size: The longer side of a frame, in cells.
        zoom: Pixels per cell; by default, the largest that keeps the image within 384 pixels.
    """
    zoom = zoom or max(1, _DEFAULT_IMAGE_SIDE // size)
    if zoom * size > MAX_IMAGE_SIDE:
        raise InputError(
            f"zoom: expected at most {MAX_IMAGE_SIDE // size} for a side of {size} cells, "
            f"got {zoom}"
        )
    if path.suffix.lower() == ".mp4":
        images = (np.asarray(render_image(frame, zoom).convert("RGB")) for frame in frames)
        write_video(path, images, fps=fps)
        return
    with write_atomically(path) as temporary_path:
        if path.suffix.lower() == ".gif":
            first, *remaining = _render_gif_frames(frames, zoom)
            options = {"duration": 10 * round(100 / fps), "loop": 0, "optimize": False}
            first.save(temporary_path, "GIF", save_all=True, append_images=remaining, **options)
        else:
            render_image(deque(frames, maxlen=1)[0], zoom).save(temporary_path, "PNG")


def _render_gif_frames(frames: Iterable[np.ndarray], zoom: int) -> Iterator[Image.Image]:
    for frame_count, frame in enumerate(frames, 1):
        if frame_count * math.prod(frame.shape[-2:]) * zoom**2 > MAX_GIF_PIXELS:
            raise InputError(
                f"a GIF at zoom {zoom} holds at most {frame_count - 1} frames of shape "
                f"{frame.shape}; reduce --steps or --zoom, or write an MP4"
            )
        image = render_image(frame, zoom)
        yield image if image.mode == "P" else image.quantize(method=Image.Quantize.MEDIANCUT)
