"""Encoding short videos, each with a self-contained page that plays it."""

from collections.abc import Iterable
from pathlib import Path

import imageio.v2 as imageio
import numpy as np
from numpy.typing import NDArray

from openended.base.errors import InputError
from openended.figures.pages import write_description, write_page
from openended.storage.files import StrPath, write_atomically


def publish_video(
    path: StrPath, frames: Iterable[NDArray[np.uint8]], *, fps: float, title: str, caption: str
) -> None:
    """Write RGB `frames` (height, width, 3) to `path` with the suffixes .mp4, .html and .txt.

    Raises:
        InputError: `frames` is empty.
    """
    video = Path(path).with_suffix(".mp4")
    write_video(video, frames, fps=fps)
    write_page(video.with_suffix(".html"), "video.html", video=video, title=title, caption=caption)
    write_description(video, title, caption)


def write_video(path: StrPath, frames: Iterable[NDArray[np.uint8]], *, fps: float) -> None:
    """Encode RGB `frames` (height, width, 3) as H.264, one at a time, on one thread."""
    options = ["-threads", "1", "-preset", "veryfast", "-crf", "25", "-movflags", "+faststart"]
    with write_atomically(path) as partial:
        with imageio.get_writer(
            partial, fps=fps, quality=None, macro_block_size=2, output_params=options
        ) as writer:
            for frame in frames:
                # H.264 needs an even width and height. Resizing would blur the cells.
                padding = ((0, frame.shape[0] % 2), (0, frame.shape[1] % 2), (0, 0))
                writer.append_data(np.pad(frame, padding, mode="edge"))
        if not partial.exists():
            raise InputError("frames: expected at least one frame, got none")
