"""The interfaces of an explorer's parts: system, goal space, parent selection and guide."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np

from openended.imgep.archive import GoalArchive, Niche
from openended.imgep.journal import Journal
from openended.imgep.rollouts import Parameters as Parameters
from openended.imgep.rollouts import ParentChoice
from openended.storage.hdf5 import StateDict

type Scores = Mapping[str, float]
"""A guide's score for each leaf, or for an ancestor of several leaves."""

type Units = Literal["fitted", "common", "mixed"]
"""Whether a space's dimensions are fitted to [0, 1], share one unit, or have different units."""


class System(Protocol):
    """A deterministic function from parameters to an image, with its parameter distribution.

    Optional members:

    - ``observation_shape``: (rows, columns) or (channels, rows, columns). Without it, images have
      one channel and the shape of a trial rollout.
    - ``classify(parameters, frames)``: maps the result of `run` to "dead", "slp" or "tlp".
    - ``compute_features(parameters, frames)``: a dict of numbers to store with each rollout.
    - ``frames(parameters)``: yields the images of a rollout, for videos.
    - A parameter ``strength`` of `mutate`, with a default: a factor on the size of the mutation.
    - ``periodic = False`` and ``rotation_invariant = False``: restrict the augmentation.
    - ``data_files``: the paths that the system reads. A change to one invalidates its results.
    - ``thread_safe = True``: allows concurrent calls of `run`.
    """

    def sample(self, rng: np.random.Generator) -> Parameters:
        """Return random parameters."""

    def mutate(self, parameters: Parameters, rng: np.random.Generator) -> Parameters:
        """Return a random mutation of `parameters`."""

    def run(self, parameters: Parameters) -> np.ndarray:
        """Return an image with values in [0, 1], or a stack whose last frame is that image."""


@runtime_checkable
class GoalSpace(Protocol):
    """One or more vector spaces, called leaves, and the mapping of patterns into them."""

    @property
    def leaves(self) -> Sequence[str]:
        """The names of the spaces. A child's name is its parent's plus one character."""

    def locate(self, patterns: np.ndarray, /) -> tuple[np.ndarray, np.ndarray]:
        """Map `(n, *observation_shape)` `patterns` to leaves (n,) and points (n, dimensions)."""


@runtime_checkable
class FeatureSpace(GoalSpace, Protocol):
    """A goal space that also reads the features that the system computed for each rollout."""

    def locate_with_features(
        self, patterns: np.ndarray, features: Mapping[str, np.ndarray], /
    ) -> tuple[np.ndarray, np.ndarray]:
        """Like `locate`, given an (n,) array for each feature. The explorer calls this method."""


@runtime_checkable
class Learner(GoalSpace, Protocol):
    """A goal space that is trained on the discovered patterns."""

    @property
    def modules(self) -> Sequence[str]:
        """The leaves and their frozen ancestors, in order of creation."""

    def train_epochs(
        self,
        patterns: np.ndarray,
        epochs: int,
        *,
        recent: int = 0,
        validation: np.ndarray | None = None,
    ) -> Iterator[Sequence[Any]]:
        """Train for `epochs` epochs, and yield each epoch's losses as a list of dataclasses.

        The last `recent` rows of `patterns` are new since the previous call.
        """

    def state(self) -> StateDict:
        """Return all data that is needed to continue training."""

    def load_state(self, state: StateDict, /) -> None:
        """Restore the result of `state`."""

    def snapshot(self) -> StateDict:
        """Return the weights that encoding needs, with one entry for each module."""


@runtime_checkable
class ParentSelection(Protocol):
    """The rule that selects the rollout to mutate.

    Checkpoints do not store a selection, so its results must depend on its arguments only.
    """

    def select_parent(
        self, niche: Niche, journal: Journal, rng: np.random.Generator, /
    ) -> ParentChoice:
        """Select one of `niche.runs`, which is not empty."""

    def sample_strength(self, rng: np.random.Generator, /) -> float | None:
        """Return a factor on the size of the mutation, or None for the system's default."""


class ExplorerView(Protocol):
    """The members of an explorer that a guide may read."""

    journal: Journal
    reached: GoalArchive

    @property
    def leaves(self) -> Sequence[str]:
        """The current leaves of the goal space."""

    @property
    def scores(self) -> Scores:
        """The guide's latest scores."""


class Guide(Protocol):
    """A person or program that steers an exploration by scoring the leaves.

    If it has `state_dict()` and `load_state_dict(state)`, checkpoints store its state.
    """

    def feedback(self, explorer: ExplorerView, /) -> Scores | None:
        """Return new scores, or None to keep `explorer.scores`. It is called before every goal."""
