"""Settings of the learned representations. Defaults are those of Etcheverry et al. (2020)."""

from typing import Any, Literal, Self, get_args

from pydantic import Field, TypeAdapter, model_validator

from openended.base.errors import InputError
from openended.base.settings import Settings

Connection = Literal["lf", "gfi", "lfi", "recon"]
Objective = Literal["vae", "beta_tcvae", "triplet", "simclr"]
Precision = Literal["auto", "float32", "bfloat16"]

CONNECTIONS: tuple[Connection, ...] = get_args(Connection)
PAPER_SIZE = 256
MIN_SIZE = 16
MAX_SIZE = 1024
MAX_IMAGE_CHANNELS = 64


def count_convolutions(size: int) -> int:
    """Return how many stride-2 convolutions reduce a side of `size` cells to between 4 and 7."""
    return int(size).bit_length() - 3


def check_size(size: int, name: str = "size") -> None:
    """Raise `InputError` for the argument `name` unless the networks support the side `size`."""
    valid_sizes = [
        side for side in range(MIN_SIZE, MAX_SIZE + 1) if side % 2 ** count_convolutions(side) == 0
    ]
    if size not in valid_sizes:
        raise InputError(
            f"{name}: the networks halve the shorter side down to 4 to 7 cells, so expected one of "
            f"{', '.join(map(str, valid_sizes))}; got {size!r}"
        )


def check_observation_shape(shape: tuple[int, ...]) -> None:
    """Raise `InputError` unless the networks support `shape`, ([channels,] rows, columns)."""
    if len(shape) < 2 or len(shape) > 3 or not 1 <= (1, *shape)[-3] <= MAX_IMAGE_CHANNELS:
        raise InputError(
            "observation_shape: expected (rows, columns) or (channels, rows, columns) with 1 to "
            f"{MAX_IMAGE_CHANNELS} channels, got {shape}"
        )
    shorter, longer = sorted(shape[-2:])
    check_size(shorter, "observation_shape")
    if longer % (factor := 2 ** count_convolutions(shorter)) or longer > MAX_SIZE:
        raise InputError(
            f"observation_shape: with a shorter side of {shorter}, expected a longer side that is "
            f"a multiple of {factor} and at most {MAX_SIZE}, got {longer}"
        )


class ModelSettings(Settings):
    """The settings that distinguish the learned variants."""

    tree: bool = Field(default=False, description="Grow a HOLMES tree, not one monolithic network.")
    objective: Objective = Field(default="vae", description="The training loss.")
    beta: float = Field(
        default=1.0,
        ge=0,
        le=1e4,
        description="Weight of the KL term (vae) or of the total correlation (beta_tcvae) at "
        "256x256. The whole KL term scales with the number of values in a pattern.",
    )
    latent: int = Field(default=16, ge=1, le=4096, description="Dimensions of each goal space.")
    connections: tuple[Connection, ...] = Field(
        default=(), description="Lateral connections from parent to child; a tree has all four."
    )
    epoch_share: float = Field(
        default=1.0, gt=0, le=10, description="Share of a stage's epochs that this variant trains."
    )

    @property
    def contrastive(self) -> bool:
        """Whether the model has no decoder and learns by comparing augmented views."""
        return self.objective in ("triplet", "simclr")

    @property
    def code_size(self) -> int:
        """The encoder's output width: the means, followed in a VAE by the log-variances."""
        return self.latent if self.contrastive else 2 * self.latent

    @model_validator(mode="before")
    @classmethod
    def _set_default_connections(cls, data: Any) -> Any:
        if isinstance(data, dict) and TypeAdapter(bool).validate_python(data.get("tree", False)):
            return {"connections": CONNECTIONS, **data}
        return data

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.connections and not self.tree:
            raise ValueError(
                f"connections: expected [] with tree: false, got {list(self.connections)}; "
                "set tree: true"
            )
        if len(set(self.connections)) < len(self.connections):
            raise ValueError(f"connections must be distinct, got {list(self.connections)}")
        if self.tree and self.objective != "vae":
            raise ValueError(
                f"objective: expected vae with tree: true, got {self.objective}, whose loss "
                "couples patterns that different leaves would receive"
            )
        if self.contrastive and self.beta != 1:
            raise ValueError(f"beta: objective {self.objective} has no KL term, got {self.beta}")
        return self


MODELS: dict[str, ModelSettings] = {
    "vae": ModelSettings(),
    "beta_vae": ModelSettings(beta=10),
    "beta_tcvae": ModelSettings(objective="beta_tcvae", beta=10),
    "big_vae": ModelSettings(latent=368),
    "triplet_clr": ModelSettings(objective="triplet", epoch_share=0.5),
    "simclr": ModelSettings(objective="simclr", epoch_share=0.5),
    "holmes": ModelSettings(tree=True),
    "holmes_no_connection": ModelSettings(tree=True, connections=()),
    **{f"holmes_only_{c}": ModelSettings(tree=True, connections=(c,)) for c in CONNECTIONS},
}


class AugmentationSettings(Settings):
    """Independent random steps, applied on the torus in the order of the fields."""

    zoom_probability: float = Field(default=0.6, ge=0, le=1, description="Probability of a zoom.")
    max_zoom: float = Field(default=2.0, ge=1, le=16, description="Largest magnification.")
    roll_probability: float = Field(
        default=0.6, ge=0, le=1, description="Probability of a roll, for each axis."
    )
    rotate_probability: float = Field(
        default=0.6, ge=0, le=1, description="Probability of a rotation."
    )
    max_angle: float = Field(default=20.0, ge=0, le=180, description="Largest angle, in degrees.")
    flip_probability: float = Field(
        default=0.2, ge=0, le=1, description="Probability of a flip, for each axis."
    )


class TrainingSettings(Settings):
    """Batches, optimizer and augmentation."""

    batch_size: int = Field(default=128, ge=2, le=2048, description="Draws for each Adam step.")
    learning_rate: float = Field(default=1e-3, gt=0, le=1, description="Adam's step size.")
    weight_decay: float = Field(default=1e-5, ge=0, le=1, description="L2 term of the gradient.")
    recent_share: float = Field(
        default=0.3, gt=0, lt=1, description="Share of the draws that the newest patterns get."
    )
    augmentation: AugmentationSettings = Field(
        default=AugmentationSettings(), description="How each draw is distorted."
    )
    precision: Precision = Field(
        default="auto",
        description="Type of the convolutions in training. auto selects bfloat16 for VAEs where "
        "the hardware supports it, except for trees on a CPU.",
    )


class MonolithSettings(Settings):
    """Widths of the single network of the VAE and contrastive variants (Table 4)."""

    channels: int = Field(default=64, ge=1, le=512, description="Channels of each convolution.")
    hidden: int = Field(default=512, ge=1, le=4096, description="Units of each hidden layer.")


class TreeSettings(Settings):
    """Widths of a HOLMES module (Table 5), and the conditions under which a leaf splits."""

    channels: int = Field(default=16, ge=1, le=512, description="Channels of each convolution.")
    hidden: int = Field(default=64, ge=1, le=4096, description="Units of each hidden layer.")
    alternation_period: int = Field(
        default=10, ge=2, le=10_000, description="Epochs in one cycle of alternation."
    )
    connection_epochs: int = Field(
        default=2,
        ge=1,
        le=10_000,
        description="Epochs at the start of a cycle that train the lateral connections alone.",
    )
    first_split_epoch: int = Field(
        default=2000, ge=0, le=10**7, description="Epochs done before splits are considered."
    )
    min_leaf_epochs: int = Field(
        default=200, ge=1, le=10**7, description="Epochs that a leaf trains before it may split."
    )
    min_leaf_draws: int = Field(
        default=500, ge=2, le=10**7, description="Draws of one epoch that must fall in the leaf."
    )
    plateau_threshold: float = Field(
        default=20.0,
        gt=0,
        le=1e9,
        description="Mean change of reconstruction loss an epoch under which a leaf has stalled, "
        "in nats at 256x256; it scales with the number of cells.",
    )
    plateau_window: int = Field(
        default=50, ge=2, le=10_000, description="Epochs over which that change is measured."
    )
    max_splits: int = Field(default=11, ge=0, le=255, description="Splits in the whole tree.")

    @model_validator(mode="after")
    def _check_connection_epochs(self) -> Self:
        if self.connection_epochs >= self.alternation_period:
            raise ValueError(
                f"connection_epochs must be below alternation_period "
                f"({self.alternation_period}), got {self.connection_epochs}"
            )
        return self


class PretrainingSettings(Settings):
    """Settings of the β-VAEs of two analytic spaces (Table 1; trained as in Reinke et al. 2020)."""

    epochs: int = Field(default=1400, ge=1, le=100_000, description="Passes over the training set.")
    beta: float = Field(
        default=5.0,
        ge=0,
        le=1e4,
        description="Weight of the KL term at 256x256; the 32x32 patches get an eighth of it. At "
        "other sizes it scales with the number of cells.",
    )
    latent: int = Field(default=8, ge=1, le=4096, description="Dimensions of the space.")
    channels: int = Field(default=32, ge=1, le=512, description="Channels of each convolution.")
    hidden: int = Field(default=256, ge=1, le=4096, description="Units of each hidden layer.")
    batch_size: int = Field(default=64, ge=2, le=2048, description="Images for each Adam step.")
    learning_rate: float = Field(default=1e-3, gt=0, le=1, description="Adam's step size.")
    precision: Precision = Field(
        default="auto",
        description="Type of the convolutions in training. auto selects bfloat16 where the "
        "hardware supports it.",
    )
