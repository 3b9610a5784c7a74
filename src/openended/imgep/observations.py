"""Parsing of `observation_shape`, and validation of the observations that rollouts return."""

import operator
from typing import Any

import numpy as np

from openended.base.errors import InputError

MAX_SIDE, MAX_CHANNELS = 2048, 16

_COLOR_CHANNELS = 3


def parse_observation_shape(declared: Any, setting: str) -> tuple[int, ...]:
    """Return `declared` as a tuple (rows, columns) or (channels, rows, columns)."""
    try:
        shape = tuple(map(operator.index, declared))
    except TypeError:
        shape = ()
    limits = (MAX_CHANNELS, MAX_SIDE, MAX_SIDE)[-len(shape) :]
    if (
        len(shape) not in (2, 3)
        or not all(map(operator.le, shape, limits, strict=True))
        or min(shape) < 1
    ):
        raise InputError(
            f"{setting}: expected (rows, columns) or (channels, rows, columns), with sides of 1 to "
            f"{MAX_SIDE} and 1 to {MAX_CHANNELS} channels; got {declared!r}"
        )
    return shape


def infer_observation_shape(frames: np.ndarray, system_name: str) -> tuple[int, ...]:
    """Return the image shape of a system without `observation_shape` that returned `frames`.

    Raises:
        InputError: `frames` is not an image or a stack of images, or it may be a color image.
    """
    shape = frames.shape
    if frames.ndim == 3 and shape[0] == _COLOR_CHANNELS:
        raise InputError(
            f"{system_name}.run returned the shape {shape}, which is ambiguous. Declare "
            f"observation_shape = {shape} for one color image, or observation_shape = "
            f"{shape[1:]} for three consecutive frames"
        )
    if frames.ndim == 3 and shape[2] in (3, 4) and shape[1] > shape[2]:
        raise InputError(
            f"{system_name}.run returned the shape {shape}. For a color image, return "
            f"image.transpose(2, 0, 1) and declare observation_shape = {(shape[2], *shape[:2])}; "
            f"for a stack of frames, declare observation_shape = {shape[1:]}"
        )
    if frames.ndim not in (2, 3):
        raise InputError(
            f"{system_name}.run: expected an image (rows, columns) or a stack of them, got the "
            f"shape {shape}. For several channels, declare observation_shape"
        )
    return parse_observation_shape(shape[-2:], f"{system_name}.run")


def convert_to_frames(observation: Any, source: str) -> np.ndarray:
    """Return `observation` as an array of real numbers; `source` names it in errors."""
    try:
        frames = np.asarray(observation)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{source}: expected an array of numbers: {error}") from None
    if frames.dtype.kind not in "buif":
        raise InputError(f"{source}: expected an array of real numbers, got {observation!r:.80}")
    return frames


def get_final_frame(frames: np.ndarray, shape: tuple[int, ...], source: str) -> np.ndarray:
    """Return `frames` if it has `shape`, or its last frame if it is a stack of such images."""
    if frames.shape == shape:
        return frames
    if frames.shape[1:] == shape and len(frames):
        return np.asarray(frames[-1])
    raise InputError(
        f"{source}: expected an image of the shape {shape} or a stack of such frames, got the "
        f"shape {frames.shape}"
    )
