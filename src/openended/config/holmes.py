"""The settings of the HOLMES paper, and the subset of them that each job reads."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from openended.analysis.holmes.settings import (
    BinSettings,
    PcaSpec,
    PretrainingSpec,
    ReferenceSettings,
    SummarySpec,
)
from openended.base.settings import Settings
from openended.config.exploration import ExplorationSpec, Strategy
from openended.config.names import Name, Names, Reference, Seeds, resolve_name
from openended.config.variants import BUILT_IN_VARIANTS, PROJECT_VARIANTS, SIDE_VARIANTS, Variant
from openended.goal_spaces.names import (
    DESCRIPTORS,
    FIXED_SPACES,
    SPACES,
    Descriptor,
    PretrainedSpace,
)
from openended.imgep.settings import ExplorationSettings, LivingClass
from openended.lenia.settings import LeniaSettings
from openended.representation.settings import (
    MonolithSettings,
    PretrainingSettings,
    TrainingSettings,
    TreeSettings,
    check_size,
)

_REFERENCE_KINDS = (None, *DESCRIPTORS)
_FITTED_ON: dict[Descriptor, LivingClass] = {"spectrum": "tlp", "elliptical": "slp"}


class HolmesConfig(Settings):
    """The `holmes` section of a config file."""

    seeds: Seeds = Field(default=tuple(range(10)), description="One exploration for each.")
    side_seeds: int | None = Field(
        default=None,
        ge=1,
        description="Use only this many seeds for the paper's variants outside Figure 5.",
    )
    seed_counts: dict[Name, Annotated[int, Field(ge=0)]] = Field(
        default={},
        description="Use only this many seeds for the named variants, regardless of side_seeds. "
        "With 0, a variant runs only if `only` or `also` names it, and then on one seed.",
    )
    variants: dict[Name, Variant] = Field(
        default=BUILT_IN_VARIANTS,
        max_length=200,
        description="Your own variants, in addition to the paper's 20 and this project's.",
    )
    only: Names = Field(
        default=(), description="The variants to run; by default, the paper's and your own."
    )
    also: Names = Field(default=(), description="Additional variants to run, such as frontier.")
    system: Reference | None = Field(
        default=None,
        description="A custom system that replaces Lenia: FILE.py:Class or module:Class.",
    )
    executor: str | None = Field(
        default=None,
        description="What runs a job's rollouts: `processes`, or the FILE.py:name of a function "
        "that returns an executor. By default, threads of the job.",
    )
    lenia: LeniaSettings = Field(default_factory=LeniaSettings, description="Grid and rules.")
    exploration: ExplorationSettings = Field(
        default_factory=ExplorationSettings, description="The budget of each exploration."
    )
    training: TrainingSettings = Field(
        default_factory=TrainingSettings, description="Training of all learned variants."
    )
    tree: TreeSettings = Field(default_factory=TreeSettings, description="The HOLMES tree.")
    monolith: MonolithSettings = Field(
        default_factory=MonolithSettings, description="The network of the other learned variants."
    )
    reference: ReferenceSettings = Field(
        default_factory=ReferenceSettings, description="The reference sets."
    )
    pretraining: PretrainingSettings = Field(
        default_factory=PretrainingSettings, description="The two β-VAE spaces."
    )
    evaluation_spaces: dict[Name, Reference] = Field(
        default={},
        max_length=10,
        description="Your own descriptors in which to measure diversity: NAME: FILE.py:function.",
    )
    bins: BinSettings = Field(default_factory=BinSettings, description="The diversity measure.")

    @property
    def selected(self) -> dict[str, Variant]:
        """The variants to run: the built-in ones in their order, then the user's by name."""
        order = [*BUILT_IN_VARIANTS, *sorted(self.variants.keys() - BUILT_IN_VARIANTS.keys())]
        skipped = {
            *PROJECT_VARIANTS,
            *(name for name, count in self.seed_counts.items() if not count),
        }
        chosen = {*(self.only or self.variants.keys() - skipped), *self.also}
        return {name: self.variants[name] for name in order if name in chosen}

    def get_seeds(self, name: str) -> tuple[int, ...]:
        """Return the seeds on which the variant `name` runs."""
        count = self.seed_counts.get(name, self.side_seeds if name in SIDE_VARIANTS else None)
        return self.seeds[: self.variants[name].max_seeds][: 1 if count == 0 else count]

    def get_prefix_variant(self, name: str) -> str | None:
        """Return the selected unguided variant that equals `name` until the first split."""
        strategy = self.variants[name].strategy
        unguided = strategy.model_copy(update={"guidance": None})
        matches = [
            other
            for other, variant in self.selected.items()
            if variant.strategy == unguided and {*self.get_seeds(name)} <= {*self.get_seeds(other)}
        ]
        return matches[0] if strategy.guidance and matches else None

    @property
    def explorations(self) -> list[tuple[str, int]]:
        """Every variant and seed to run."""
        return [(name, seed) for name in self.selected for seed in self.get_seeds(name)]

    def create_exploration_spec(self, name: str, seed: int) -> ExplorationSpec:
        name = resolve_name(name, self.variants, "variant")
        return self._create_spec(name, seed, 0, self.variants[name].strategy, self.exploration)

    @property
    def reference_specs(self) -> dict[str, ExplorationSpec]:
        """The explorations behind the reference sets, by name."""
        budget = ExplorationSettings(
            runs=self.reference.runs,
            random_runs=self.reference.random_runs,
            batch_size=self.exploration.batch_size,
        )
        specs = {}
        for repeat in range(self.reference.repeats):
            for stream, descriptor in enumerate(_REFERENCE_KINDS, 1):
                # Half of an SLP's children are SLPs, against 8% of random runs.
                only_slps = descriptor and repeat % 2 == 0 and self._is_balanced
                strategy = Strategy(descriptor=descriptor, parents="slp" if only_slps else None)
                kind = descriptor or "random"
                spec = self._create_spec(f"reference_{kind}", repeat, stream, strategy, budget)
                specs[f"{kind}-{repeat}"] = spec
        return specs

    def create_pca_spec(self, space: Descriptor) -> PcaSpec:
        return PcaSpec(space=space, fitted_on=_FITTED_ON.get(space) if self._is_balanced else None)

    def create_pretraining_spec(self, space: PretrainedSpace) -> PretrainingSpec:
        side = self.reference.patch_side if space == "patch_beta_vae" else 0
        return PretrainingSpec(space=space, patch_side=side, pretraining=self.pretraining)

    @property
    def summary_spec(self) -> SummarySpec:
        rows = tuple(variant.create_row(name) for name, variant in self.selected.items())
        return SummarySpec(variants=rows, bins=self.bins)

    def check_for_workflow(self, size: int) -> None:
        """Raise `ValueError` for settings that would make a job fail at the grid size `size`."""
        reference = self.reference
        check_size(size)
        check_size(reference.patch_side)
        if reference.patch_side > size:
            raise ValueError(
                f"reference.patch_side must be at most the grid size {size}, "
                f"got {reference.patch_side}"
            )
        runs = len(_REFERENCE_KINDS) * reference.repeats * reference.runs
        if runs < reference.sets.distinct_patterns:
            raise ValueError(
                f"the reference sets need {reference.sets.distinct_patterns} patterns, but have "
                f"only {runs} rollouts; raise reference.repeats or reference.runs"
            )

    @property
    def _is_balanced(self) -> bool:
        return self.reference.sets.balanced

    def _create_spec(
        self, name: str, seed: int, stream: int, strategy: Strategy, budget: ExplorationSettings
    ) -> ExplorationSpec:
        """Return the `ExplorationSpec` of `name`, resetting unused settings to avoid reruns."""
        model = strategy.model
        unread: set[str] = set()
        # A user's goal space may be a learner, and may have several leaves.
        is_custom = not {*strategy.goal_space} <= {*FIXED_SPACES}
        if not (model or is_custom):
            unread |= {"stage_runs", "epochs", "min_living", "validation_every", "stale_boxes"}
        if not ((model and model.tree) or is_custom):
            unread.add("guidance_sharpness")
        if strategy.is_random:
            unread |= {"random_runs", "batch_size"}
        return ExplorationSpec(
            variant=name,
            seed=seed,
            stream=stream,
            strategy=strategy,
            exploration=ExplorationSettings(**budget.model_dump(exclude=unread)),
            lenia=None if self.system else self.lenia,
            system=self.system,
            training=self.training if model else None,
            tree=self.tree if model and model.tree else None,
            monolith=self.monolith if model and not model.tree else None,
        )

    @model_validator(mode="after")
    def _check_variant_names(self) -> Self:
        for name in (*self.only, *self.also, *self.seed_counts):
            resolve_name(name, self.variants, "variant")
        return self

    @model_validator(mode="after")
    def _check_space_names(self) -> Self:
        if reserved_names := sorted(self.evaluation_spaces.keys() & set(SPACES)):
            raise ValueError(
                f"evaluation_spaces: {reserved_names[0]!r} is the name of a built-in space"
            )
        return self
