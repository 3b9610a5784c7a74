"""Loading rollouts and creatures from CLI options, for rendering or as initial parameters."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from openended.api.history import History
from openended.api.replay import load_explored_system
from openended.base.errors import InputError
from openended.config.holmes import HolmesConfig
from openended.config.systems import load_system
from openended.imgep.protocols import Parameters
from openended.imgep.replay import RolloutReplay
from openended.lenia import simulation
from openended.lenia.creatures import find_creature
from openended.lenia.files import read_creatures
from openended.lenia.rule import compute_support_radius
from openended.lenia.settings import MAX_STEPS
from openended.lenia.system import Lenia
from openended.metrics.arrays import MAX_SIDE

_DEFAULT_CREATURE_STEPS = 200
_MIN_WORLD_SIZE = 64

type Frames = tuple[Iterable[np.ndarray], int]
"""Frames of one shape, with or without a channel axis, and their longer side."""


def load_rollout_frames(
    file: Path, run: int | None, steps: int | None, system: str | None, is_still: bool
) -> Frames:
    """Replay the rollout at index `run`, or return only its stored pattern if `is_still`."""
    history = History(file)
    if run is None:
        raise InputError(f"--run is required for {file}: expected 0 to {len(history) - 1}")
    if steps is not None:
        if not history.spec.lenia or not 1 <= steps <= MAX_STEPS:
            raise InputError(f"steps: expected 1 to {MAX_STEPS}, for a Lenia rollout; got {steps}")
        lenia = Lenia(history.spec.lenia.model_copy(update={"steps": steps}))
        return lenia.frames(history.parameters(run)), history.size
    if is_still:
        return history.read_patterns([run]), history.size
    explored = load_explored_system(history, load_system(system) if system else None)
    return _warn_if_diverged(RolloutReplay(history, run, explored)), history.size


def simulate_creature_frames(
    file: Path,
    key: str | None,
    position: int | None,
    steps: int | None,
    size: int | None,
    is_still: bool,
) -> Frames:
    """Simulate the creature with the name or code `key`, or at `position`, on an empty grid."""
    creatures = read_creatures(file)
    keys: list[int | str] = [value for value in (key, position) if value is not None]
    if len(keys) > 1 or (not keys and len(creatures) > 1):
        raise InputError(
            f"{file} has {len(creatures)} creatures: expected exactly one of "
            "--creature CODE_OR_NAME and --position NUMBER"
        )
    creature = find_creature(creatures, keys[0] if keys else 0)
    if size is None:
        min_size = (
            3 * max(creature.cells.shape[-2:]) // 2 + 2 * compute_support_radius(creature.rule) + 1
        )
        size = min(MAX_SIDE, max(_MIN_WORLD_SIZE, 1 << (min_size - 1).bit_length()))
    if steps is None:
        steps = 0 if is_still else _DEFAULT_CREATURE_STEPS
    return simulation.frames(creature.world(size), creature.rule, steps), size


def load_creature_parameters(
    file: Path, keys: Sequence[int | str], settings: HolmesConfig
) -> list[Parameters]:
    """Return the parameters of the creatures in `keys`; by default, of all that fit the grid."""
    if settings.system:
        raise InputError(f"--creatures requires Lenia, but the system is {settings.system}")
    lenia, creatures = Lenia(settings.lenia), read_creatures(file.expanduser())
    if keys:
        return [lenia.from_creature(find_creature(creatures, key)) for key in keys]
    starts, errors = [], []
    for creature in creatures:
        try:
            starts.append(lenia.from_creature(creature))
        except InputError as error:
            errors.append(error)
    if not starts:
        raise errors[0]
    if errors:
        print(
            f"Warning: {len(errors)} of the {len(creatures)} creatures do not fit a grid of "
            f"shape {settings.lenia.observation_shape}, and are skipped",
            file=sys.stderr,
        )
    return starts


def _warn_if_diverged(replay: RolloutReplay) -> Iterator[np.ndarray]:
    yield from replay
    if not replay.matches_stored:
        print(
            "Warning: this replay does not end in the stored pattern. The rollout may have been "
            "computed on another CPU, or with other code",
            file=sys.stderr,
        )
