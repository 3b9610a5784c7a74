"""The public interface of a learned goal space: training, encoding and storage."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from openended.base.errors import InputError, ResultError
from openended.base.seeding import Stream, create_rng
from openended.metrics.arrays import check_count
from openended.representation.architecture import LATERALS
from openended.representation.inference import locate_patterns, map_over_patterns
from openended.representation.network import ROOT, Network
from openended.representation.optimizer import Adam
from openended.representation.patterns import Patterns
from openended.representation.serialization import deserialize_modules, serialize_modules
from openended.representation.settings import TreeSettings
from openended.representation.splitting import Splitter
from openended.representation.torch_state import isolate_torch_state
from openended.representation.training import Trainer, TrainingSetup, sample_epoch
from openended.storage.hdf5 import StateDict

MAX_EPOCHS = 10**7


@dataclass(frozen=True)
class EpochRecord:
    """The mean losses per image of one leaf in one epoch. Epochs count from 0 over all calls."""

    epoch: int
    module: str
    loss: float
    reconstruction: float
    """NaN for a contrastive model."""
    validation: float
    """NaN unless the epoch ends a call of `fit` and a validation pattern reaches the leaf."""


class Model:
    """A HOLMES tree of VAEs, or a monolithic network as a tree of one module, "0". See `create`.

    Patterns are `(n, *observation_shape)` float arrays with values in [0, 1]; anything else raises
    `InputError`. Results are float32, computed in float32 from the posterior means. `network` is
    the underlying `torch.nn.Module`.
    """

    def __init__(
        self,
        network: Network,
        observation_shape: tuple[int, ...],
        seed: int,
        setup: TrainingSetup,
        tree: TreeSettings,
    ) -> None:
        self.network = network
        self.settings = network.architecture.model
        self.observation_shape = observation_shape
        self.epochs_done = 0
        self._seed, self._setup, self._tree = seed, setup, tree
        # None after `load_snapshot`, which restores no decoders.
        self._optimizer: Adam | None = Adam(network.stack)

    @property
    def modules(self) -> list[str]:
        """Names of all modules, in order of creation. The children of p are p0 and p1."""
        return list(self.network.nodes)

    @property
    def leaves(self) -> list[str]:
        """Names of the modules that have not split, in order of creation."""
        return [leaf.name for leaf in self.network.leaves]

    @property
    def device(self) -> str:
        """The device type of the networks: "cpu" or "cuda"."""
        return self.network.device.type

    @property
    def precision(self) -> str:
        """The dtype of the convolutions in training: "float32" or "bfloat16"."""
        return str(self._setup.dtype).removeprefix("torch.")

    @property
    def parameter_count(self) -> int:
        """The number of weights and biases in all modules and connections."""
        architecture, module_count = self.network.architecture, len(self.network.nodes)
        return sum(
            architecture.count_parameters(part) * (module_count - (part == LATERALS))
            for part in architecture.parameter_shapes
        )

    def fit(
        self,
        patterns: np.ndarray,
        epochs: int,
        *,
        recent: int = 0,
        validation: np.ndarray | None = None,
    ) -> list[EpochRecord]:
        """Train for `epochs` more epochs, each of n augmented draws. A tree may split meanwhile.

        Args:
            recent: How many patterns at the end are new; together they get `recent_share` of the
                draws. With none, or all, the draws are uniform.
            validation: Patterns that are evaluated after the last epoch and never trained on.

        Returns:
            A record for each epoch and each leaf that received a draw in it.

        Raises:
            ResultError: The loss is no longer finite.
        """
        iterator = self.train_epochs(patterns, epochs, recent=recent, validation=validation)
        return [record for records in iterator for record in records]

    @isolate_torch_state()
    def train_epochs(
        self,
        patterns: np.ndarray,
        epochs: int,
        *,
        recent: int = 0,
        validation: np.ndarray | None = None,
    ) -> Iterator[list[EpochRecord]]:
        """Run `fit` lazily, yielding each epoch's records. `state` is valid at each yield."""
        trainer = self.create_trainer(training := self.load_patterns(patterns))
        if not len(training):
            raise InputError("patterns: expected at least one pattern to train on, got none")
        check_count("epochs", epochs, 0, MAX_EPOCHS)
        check_count("recent", recent, 0, len(training))
        held_out = None if validation is None else self.load_patterns(validation, "validation")
        splitter = Splitter(self.network, training, self._tree, self._setup, self._seed)

        def iterate_epochs() -> Iterator[list[EpochRecord]]:
            try:
                for remaining in reversed(range(epochs)):
                    evaluated = None if remaining else held_out
                    yield self._train_epoch(trainer, splitter, len(training), recent, evaluated)
            finally:
                trainer.release_graphs()

        return iterate_epochs()

    def encode(self, patterns: np.ndarray, module: str = ROOT) -> np.ndarray:
        """Return the (n, latent) encodings of `patterns` by `module`, regardless of routing."""
        if module not in self.modules:
            raise InputError(f"module: expected one of {self.modules}, got {module!r}")
        lineage = [name for name in self.modules if module.startswith(name)]
        return self._encode_in_modules(patterns, lineage)[module]

    def encode_all(self, patterns: np.ndarray) -> dict[str, np.ndarray]:
        """Return the result of `encode` for every module, by name. Each module runs once."""
        return self._encode_in_modules(patterns, self.modules)

    @isolate_torch_state()
    def locate(self, patterns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each pattern's leaf name (n,) and its point in that leaf's space (n, latent)."""
        names = np.array(self.modules)
        if not len(source := self.load_patterns(patterns)):
            return names[:0], np.empty((0, self.settings.latent), np.float32)
        leaf_indices, points = locate_patterns(self.network, source, self._setup.threads)
        return names[leaf_indices], _check_finite(points)

    @isolate_torch_state()
    def reconstruct(self, patterns: np.ndarray) -> np.ndarray:
        """Decode each pattern's posterior mean in its leaf; the result has the input shape."""
        self._require_optimizer("reconstruct")
        if self.settings.contrastive:
            raise InputError(f"a model with objective {self.settings.objective} has no decoder")
        if not len(source := self.load_patterns(patterns)):
            return np.empty((0, *self.observation_shape), np.float32)

        def reconstruct_images(images: Tensor) -> list[Tensor]:
            return [self.network(images).logits.sigmoid()]

        (result,) = map_over_patterns(reconstruct_images, self.network, source, self._setup.threads)
        return _check_finite(result.reshape(-1, *self.observation_shape))

    def state(self) -> StateDict:
        """Return the state from which training resumes bit for bit, given the same settings."""
        modules = serialize_modules(self.network, self._require_optimizer("state"))
        return {"seed": self._seed, "epochs_done": self.epochs_done, "modules": modules}

    @isolate_torch_state()
    def load_state(self, state: StateDict) -> None:
        """Restore a result of `state`."""
        if missing := {"seed", "epochs_done", "modules"} - state.keys():
            raise InputError(f"state: expected the result of state(); {sorted(missing)} missing")
        self.network, self._optimizer = deserialize_modules(
            self.network, state["modules"], is_complete=True
        )
        self._seed, self.epochs_done = int(state["seed"]), int(state["epochs_done"])

    def snapshot(self) -> StateDict:
        """Return the encoding and routing state by module. A split module's entry is final."""
        return serialize_modules(self.network, None)

    @isolate_torch_state()
    def load_snapshot(self, snapshot: StateDict) -> None:
        """Restore a result of `snapshot`. The model can then encode and locate, but not train."""
        self.network, _ = deserialize_modules(self.network, snapshot, is_complete=False)
        self._optimizer = None

    def load_patterns(self, array: np.ndarray, name: str = "patterns") -> Patterns:
        """Validate the argument called `name`, and move it to the model's device."""
        return Patterns(name, array, self.observation_shape, self.network.device)

    def create_trainer(self, patterns: Patterns) -> Trainer:
        """Return a trainer of this model, for callers that order the patterns themselves."""
        return Trainer(self.network, self._require_optimizer("training"), patterns, self._setup)

    @isolate_torch_state()
    def _train_epoch(
        self,
        trainer: Trainer,
        splitter: Splitter,
        count: int,
        recent: int,
        validation: Patterns | None,
    ) -> list[EpochRecord]:
        epoch, share, tree = self.epochs_done, self._setup.settings.recent_share, self._tree
        if self.settings.tree:
            rng = create_rng(self._seed, Stream.MODEL_SPLITTING, epoch)
            splitter.split_ready_leaves(sample_epoch(count, recent, share, rng), epoch)

        is_alternating = len(self.modules) > 1 and bool(self.settings.connections)
        laterals = is_alternating and epoch % tree.alternation_period < tree.connection_epochs
        rng = create_rng(self._seed, Stream.MODEL_TRAINING, epoch)
        means = trainer.train_epoch(sample_epoch(count, recent, share, rng), rng, laterals=laterals)
        self.epochs_done += 1

        evaluated = {}
        if validation is not None and len(validation):
            rng = create_rng(self._seed, Stream.MODEL_VALIDATION)
            evaluated = self.create_trainer(validation).compute_validation_losses(rng)
        return [
            EpochRecord(epoch, leaf, *mean, evaluated[leaf].loss if leaf in evaluated else math.nan)
            for leaf, mean in means.items()
        ]

    @isolate_torch_state()
    def _encode_in_modules(self, patterns: np.ndarray, names: list[str]) -> dict[str, np.ndarray]:
        if not len(source := self.load_patterns(patterns)):
            return {name: np.empty((0, self.settings.latent), np.float32) for name in names}

        def encode_images(images: Tensor) -> list[Tensor]:
            means = self.network.encode_in_modules(images, names)
            return [means[name] for name in names]

        points = map_over_patterns(encode_images, self.network, source, self._setup.threads)
        return dict(zip(names, map(_check_finite, points), strict=True))

    def _require_optimizer(self, action: str) -> Adam:
        if self._optimizer is None:
            raise InputError(f"{action} needs a complete model, got an encoder-only snapshot")
        return self._optimizer


def _check_finite(outputs: np.ndarray) -> np.ndarray:
    if not np.isfinite(outputs).all():
        raise ResultError("the model has diverged: its outputs are not finite")
    return outputs
