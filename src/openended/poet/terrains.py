"""The built-in terrain generator, and the validation of any generator's output."""

import json
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from openended.base.errors import InputError
from openended.poet.protocols import TerrainGenerator
from openended.poet.records import NONE, Environment
from openended.walker.model import MAX_START_PUSH, PAD_HEIGHT
from openended.walker.settings import TerrainSettings
from openended.walker.terrain import Terrain

_START_POINT = 10


@dataclass(frozen=True)
class CppnTerrainGenerator:
    """The generator of Enhanced POET, whose parameters are a CPPN genome and a seed."""

    settings: TerrainSettings

    def sample(self, rng: np.random.Generator) -> Any:
        return json.loads(Terrain.first(rng, self.settings).to_json())

    def mutate(self, parameters: Any, rng: np.random.Generator) -> Any:
        return json.loads(_decode_terrain(parameters).mutate(rng, self.settings).to_json())

    def compute_heights(self, parameters: Any, point_count: int) -> np.ndarray:
        return _decode_terrain(parameters).heights(point_count, self.settings)

    def get_push(self, parameters: Any) -> float:
        return _decode_terrain(parameters).push


def create_environment(
    generator: TerrainGenerator,
    parameters: Any,
    point_count: int,
    iteration: int,
    parent: int = NONE,
) -> Environment:
    """Return the record of the terrain with `parameters`, shifted to the walker's start height.

    Raises:
        InputError: `parameters` is not JSON-serializable, or the heights are not finite
            numbers for `point_count` points.
    """
    name = type(generator).__name__
    try:
        terrain = json.dumps(parameters, allow_nan=False, default=_convert_to_list)
    except (TypeError, ValueError) as error:
        raise InputError(f"terrain: {name} must return JSON parameters: {error}") from None
    parameters = json.loads(terrain)
    heights = np.asarray(generator.compute_heights(parameters, point_count))
    if heights.shape not in ((point_count,), (point_count, 2)) or heights.dtype.kind not in "iuf":
        raise InputError(
            f"terrain: {name}.compute_heights must return numbers of shape ({point_count},) "
            f"or ({point_count}, 2); got {heights.dtype} of shape {heights.shape}"
        )
    if not np.isfinite(heights).all():
        raise InputError(
            f"terrain: {name}.compute_heights returned non-finite heights for {terrain:.200}"
        )
    if hasattr(generator, "get_push"):
        push = float(generator.get_push(parameters))
    else:
        push = MAX_START_PUSH * (zlib.crc32(terrain.encode()) / 2**31 - 1)
    heights = heights.astype(np.float64)
    heights += PAD_HEIGHT - heights[_START_POINT].max()
    return Environment(terrain, heights, push, iteration, parent)


def _decode_terrain(parameters: Any) -> Terrain:
    return Terrain.from_json(json.dumps(parameters))


def _convert_to_list(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"got a value of type {type(value).__name__}")
