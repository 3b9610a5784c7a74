"""The complete settings of one exploration."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from openended.base.settings import Seed, Settings
from openended.base.user_code import normalize_reference
from openended.config.names import Reference, resolve_name
from openended.goal_spaces.names import (
    APPEARANCE,
    FITTED_PREFIX,
    FIXED_SPACES,
    HUB_PREFIX,
    Descriptor,
    Space,
)
from openended.imgep.settings import (
    ContainerSettings,
    ExplorationSettings,
    FrontierSettings,
    GridSettings,
    LivingClass,
    RoundSettings,
)
from openended.lenia.settings import LeniaSettings
from openended.representation.settings import (
    MODELS,
    ModelSettings,
    MonolithSettings,
    TrainingSettings,
    TreeSettings,
)

GOAL_SPACE_FIELDS = ("model", "space", "descriptor", "appearance", "goal_space")
"""The fields of `Strategy` that each define a goal space."""

SELECTION_FIELDS = ("frontier", "grid", "container", "selection")
"""The fields of `Strategy` that each replace the paper's parent selection."""


def normalize_space_name(name: str) -> str:
    """Return the canonical form of a built-in goal space's name, a hub name or a reference."""
    if name.startswith(HUB_PREFIX):
        return name
    if ":" in name and not name.lower().startswith(FITTED_PREFIX):
        return normalize_reference(name)
    return resolve_name(name, [*FIXED_SPACES, *MODELS], "goal space")


class Strategy(Settings):
    """An explorer's goal space and parent selection. Without a goal space it is random search."""

    model: ModelSettings | None = Field(
        default=None, description="A goal space that is learned while exploring."
    )
    space: Space | None = Field(default=None, description="A fitted analytic goal space.")
    descriptor: Descriptor | None = Field(
        default=None, description="Raw engineered features as the goal space; they need no fit."
    )
    appearance: bool = Field(
        default=False, description="Histograms and a thumbnail as the goal space; they need no fit."
    )
    goal_space: tuple[Annotated[str, AfterValidator(normalize_space_name)], ...] = Field(
        default=(),
        max_length=16,
        description="One or more goal spaces, each as FILE.py:name, hf:MODEL or a built-in name.",
    )
    encoder: Reference | None = Field(
        default=None, description="Your own encoder for a monolithic model, as FILE.py:name."
    )
    loss: Reference | None = Field(
        default=None, description="Your own loss for a monolithic model, as FILE.py:name."
    )
    frontier: FrontierSettings | None = Field(
        default=None, description="Mutate the most novel rollouts, not those nearest to goals."
    )
    grid: GridSettings | None = Field(
        default=None, description="Mutate the elites of a grid, as MAP-Elites does."
    )
    container: ContainerSettings | None = Field(
        default=None, description="Mutate the members of an unstructured container, as AURORA does."
    )
    selection: Reference | None = Field(
        default=None, description="Your own parent selection, as FILE.py:Class."
    )
    guidance: LivingClass | None = Field(
        default=None, description="The class that a simulated user steers a tree towards."
    )
    parents: LivingClass | None = Field(
        default=None, description="The only class whose rollouts are mutated; by default, any."
    )

    @property
    def fixed_space_names(self) -> tuple[str, ...]:
        """The names of the goal spaces other than `model`, in the notation of `goal_space`."""
        if self.space:
            return (FITTED_PREFIX + self.space,)
        if self.descriptor:
            return (self.descriptor,)
        return (APPEARANCE,) if self.appearance else self.goal_space

    @property
    def fitted_spaces(self) -> list[str]:
        """The names of the fitted spaces whose files the explorer needs."""
        fitted = [name for name in self.fixed_space_names if name.startswith(FITTED_PREFIX)]
        return [name.removeprefix(FITTED_PREFIX) for name in fitted]

    @property
    def round_settings(self) -> RoundSettings | None:
        """The settings of a built-in parent selection other than the paper's."""
        return self.frontier or self.grid or self.container

    @property
    def is_random(self) -> bool:
        return not (self.model or self.fixed_space_names)

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        for role, names in {"goal space": GOAL_SPACE_FIELDS, "selection": SELECTION_FIELDS}.items():
            if len(specified := [name for name in names if getattr(self, name)]) > 1:
                raise ValueError(
                    f"expected at most one {role} setting, got {' and '.join(specified)}"
                )
        if learned := [name for name in self.goal_space if name in MODELS]:
            raise ValueError(f"goal_space: a list cannot include the learned space {learned[0]!r}")
        if (self.encoder or self.loss) and not (self.model and not self.model.tree):
            raise ValueError("encoder and loss need a monolithic model, such as that of vae")
        if self.guidance and not (self.model and self.model.tree):
            raise ValueError("guidance requires model.tree: true, to score the leaves of a tree")
        if self.is_random and (self.parents or self.round_settings or self.selection):
            fields = ", ".join(GOAL_SPACE_FIELDS)
            raise ValueError(f"random search has no parents; set one of {fields}")
        if self.selection and self.parents:
            raise ValueError("selection replaces parents, which must then be null")
        return self


class ExplorationSpec(Settings):
    """All settings that one exploration reads. Sections that its strategy does not use are None."""

    variant: str = Field(description="The name that the history records.")
    seed: Seed = Field(description="Determines every random choice.")
    stream: Seed = Field(
        default=0, description="Separates reference explorations from all seeds of experiments."
    )
    strategy: Strategy = Field(description="The goal space and the parent selection.")
    exploration: ExplorationSettings = Field(description="The budget.")
    lenia: LeniaSettings | None = Field(default=None, description="None for a user's own system.")
    system: Reference | None = Field(default=None, description="A user's system, as SOURCE:CLASS.")
    training: TrainingSettings | None = Field(default=None, description="For learned spaces.")
    tree: TreeSettings | None = Field(default=None, description="For trees.")
    monolith: MonolithSettings | None = Field(default=None, description="For single networks.")

    @property
    def random_runs(self) -> int:
        """The number of rollouts that are sampled before any is mutated."""
        selection = self.strategy.round_settings
        share = selection.random_share if selection else 1
        return max(1, round(share * self.exploration.random_runs))

    def list_differences(self, other: ExplorationSpec) -> list[str]:
        """Return the dotted names of the settings that differ between `self` and `other`."""
        return _list_differences(self.model_dump(), other.model_dump(), "")


def _list_differences(first: object, second: object, key_path: str) -> list[str]:
    if not (isinstance(first, dict) and isinstance(second, dict)):
        return [] if first == second else [key_path.lstrip(".")]
    nested = (_list_differences(first[key], second[key], f"{key_path}.{key}") for key in first)
    return [name for names in nested for name in names]
