"""Settings of the HOLMES evaluation. Defaults are those of Etcheverry et al. (2020), section B."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from openended.base.settings import Settings
from openended.goal_spaces.names import Descriptor, PretrainedSpace
from openended.imgep.settings import MAX_RUNS, LivingClass
from openended.representation.settings import PretrainingSettings

Bins = Annotated[int, Field(ge=1, le=1000)]
SetSize = Annotated[int, Field(ge=20, le=MAX_RUNS, multiple_of=2)]

Family = Literal[
    "random",
    "monolithic",
    "contrastive",
    "holmes",
    "guided",
    "ablation",
    "fixed",
    "frontier",
    "quality_diversity",
]

SPACE_LABELS = {
    "spectrum": "Spectrum-Fourier",
    "elliptical": "Elliptical-Fourier",
    "statistics": "Lenia-Statistics",
    "beta_vae": "β-VAE",
    "patch_beta_vae": "Patch-β-VAE",
}

# For each class, the space that best matched a person's sense of its diversity (Table 2).
CLASS_SPACES = {"slp": "elliptical", "tlp": "statistics"}

MEASURES_KIND = "measures of an exploration"
USER_SPACES_GROUP = "user_spaces"


class SetSettings(Settings):
    """Sizes of the reference sets. Training, validation and probe sets share no rollout."""

    fitting: SetSize = Field(default=15_000, description="Patterns that fit and scale the spaces.")
    training: SetSize = Field(default=37_500, description="Patterns that train the two β-VAEs.")
    validation: SetSize = Field(default=5000, description="Patterns that choose their weights.")
    probe: SetSize = Field(default=3000, description="Patterns on which CKA is measured.")
    balanced: bool = Field(
        default=True,
        description="Half SLPs and half TLPs, with the spectrum fitted on the TLPs and the "
        "elliptical space on the SLPs. If false, all living patterns count alike.",
    )

    @property
    def distinct_patterns(self) -> int:
        """The number of distinct patterns in all sets. The fitting and training sets overlap."""
        return self.probe + self.validation + max(self.fitting, self.training)


class ReferenceSettings(Settings):
    """The explorations from which the reference sets are drawn."""

    repeats: int = Field(
        default=8,
        ge=1,
        le=1000,
        description="Explorations of each kind: random search, and goals on each raw descriptor. "
        "In every other repeat only SLPs are parents.",
    )
    runs: int = Field(default=5000, ge=1, le=MAX_RUNS, description="Rollouts in each.")
    random_runs: int = Field(default=1000, ge=1, le=MAX_RUNS, description="Its first, random ones.")
    sets: SetSettings = Field(default_factory=SetSettings, description="What is drawn from them.")
    patch_side: int = Field(
        default=32, ge=16, le=1024, description="Side of the patch that Patch-BetaVAE sees."
    )


class PcaSpec(Settings):
    """The settings on which the fit of one engineered space depends."""

    space: Descriptor
    fitted_on: LivingClass | None


class PretrainingSpec(Settings):
    """The settings on which one β-VAE space depends. `patch_side` is 0 for whole patterns."""

    space: PretrainedSpace
    patch_side: int
    pretraining: PretrainingSettings


class BinSettings(Settings):
    """The numbers of bins per dimension with which diversity is computed."""

    main: Bins = Field(default=20, description="For diversity curves and claims.")
    radar: Bins = Field(default=10, description="For Figure 2.")
    fewest: Bins = Field(default=5, description="Start of the sweep of Figure 9.")
    most: Bins = Field(default=34, description="End of that sweep.")

    @model_validator(mode="after")
    def _validate_sweep_range(self) -> Self:
        if self.fewest > self.most:
            raise ValueError(
                f"bins: expected fewest <= most, got fewest={self.fewest} and most={self.most}"
            )
        return self


class VariantRow(Settings):
    """The label and family of a variant: a row of `tables/variants.csv`."""

    variant: str
    label: str
    family: Family
    space: str
    guidance: str
    connections: str


class SummarySpec(Settings):
    """The settings on which the tables depend."""

    variants: tuple[VariantRow, ...]
    bins: BinSettings
