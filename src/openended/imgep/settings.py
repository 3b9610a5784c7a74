"""Settings of an exploration. Defaults are those of Etcheverry et al. (2020)."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from openended.base.settings import Settings

MAX_RUNS = 1_000_000
HISTORY_KIND = "exploration"

LivingClass = Literal["slp", "tlp"]
CLASSES = ("dead", *get_args(LivingClass))
"""The classes of patterns; a stored category is an index into this."""

_Strength = Annotated[float, Field(gt=0, le=100)]
_MAX_CELL_COUNT = 10_000_000


class RoundSettings(Settings):
    """The settings that the parent selections without goals share. None is from the paper."""

    dimensions: int = Field(
        default=6,
        ge=1,
        le=16,
        description="Principal axes for distances. A fitted `space` keeps all its axes.",
    )
    by_class: bool = Field(
        default=True, description="Rank SLPs and TLPs apart, and take half the parents from each."
    )
    strength: tuple[_Strength, _Strength] = Field(
        default=(0.03, 1.0),
        description="Range of the factor on a mutation's size, for systems that take one.",
    )
    random_share: float = Field(
        default=0.5, gt=0, le=1, description="The fraction of `exploration.random_runs` to sample."
    )

    @model_validator(mode="after")
    def _check_strength_order(self) -> Self:
        if self.strength[0] > self.strength[1]:
            raise ValueError(f"strength: expected [low, high], got {list(self.strength)}")
        return self


class FrontierSettings(RoundSettings):
    """Settings of the parent selection by novelty."""

    neighbours: int = Field(
        default=3, ge=1, le=100, description="Novelty is the mean distance to this many runs."
    )
    best_share: float = Field(
        default=0.15, gt=0, le=1, description="The top part of a ranking, which gives the parents."
    )


class GridSettings(RoundSettings):
    """Settings of the parent selection of MAP-Elites."""

    dimensions: int = Field(default=4, ge=1, le=16, description="Principal axes of the grid.")
    bins: int = Field(default=10, ge=2, le=1000, description="Cells along each axis.")

    @model_validator(mode="after")
    def _check_cell_count(self) -> Self:
        if self.bins**self.dimensions > _MAX_CELL_COUNT:
            raise ValueError(
                f"expected at most {_MAX_CELL_COUNT:,} cells, got bins ** dimensions = "
                f"{self.bins} ** {self.dimensions}"
            )
        return self


class ContainerSettings(RoundSettings):
    """Settings of the parent selection of AURORA."""

    size: int = Field(default=200, ge=1, le=10_000, description="Members of the container.")


class ExplorationSettings(Settings):
    """The budget of an exploration, and its training schedule."""

    runs: int = Field(default=5000, ge=1, le=MAX_RUNS, description="Rollouts in all.")
    random_runs: int = Field(
        default=1000, ge=1, le=MAX_RUNS, description="Rollouts drawn at random before any goal."
    )
    batch_size: int = Field(
        default=1,
        ge=1,
        le=10_000,
        description="Goal-directed rollouts that are proposed together and can run in parallel.",
    )
    stage_runs: int = Field(
        default=100, ge=1, le=MAX_RUNS, description="Rollouts between two training stages."
    )
    epochs: int = Field(default=100, ge=1, le=100_000, description="Epochs in a training stage.")
    min_living: int = Field(
        default=10, ge=3, le=MAX_RUNS, description="Living patterns below which a stage is skipped."
    )
    validation_every: int = Field(
        default=10, ge=2, le=MAX_RUNS, description="One living pattern in this many is held out."
    )
    stale_boxes: bool = Field(
        default=False,
        description="Rebuild goal boxes only after a split, as the authors' runs did, so that they "
        "keep the extent of earlier stages' encodings.",
    )
    guidance_sharpness: float = Field(
        default=5.0, ge=0, le=1000, description="A leaf's weight is exp(sharpness × its score)."
    )
