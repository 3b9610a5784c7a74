"""The built-in explorer variants: those of the HOLMES paper and those added by this project."""

from typing import Any

from pydantic import Field, model_validator

from openended.analysis.holmes.settings import Family, VariantRow
from openended.config.exploration import Strategy, normalize_space_name
from openended.goal_spaces.names import (
    APPEARANCE,
    DESCRIPTORS,
    FITTED_PREFIX,
    GENERIC_SPACES,
    SPACES,
)
from openended.imgep.settings import ContainerSettings, FrontierSettings, GridSettings
from openended.representation.settings import CONNECTIONS, MODELS, ModelSettings

_BUILT_IN_SPACES: dict[str, dict[str, Any]] = {
    APPEARANCE: {"appearance": True},
    **{name: {"descriptor": name} for name in DESCRIPTORS},
    **{FITTED_PREFIX + name: {"space": name} for name in SPACES},
    **{name: {"model": model} for name, model in MODELS.items()},
}


class Variant(Strategy):
    """A strategy, with its label and its number of seeds in the workflow."""

    label: str = Field(default="", max_length=60, description="In figures; by default its name.")
    max_seeds: int | None = Field(default=None, ge=1, description="Use only the first seeds.")

    @property
    def strategy(self) -> Strategy:
        """The settings on which an exploration's results depend."""
        return Strategy(**{name: getattr(self, name) for name in Strategy.model_fields})

    @property
    def family(self) -> Family:
        """The group that determines which figures show the variant."""
        if self.frontier:
            return "frontier"
        if self.round_settings:
            return "quality_diversity"
        if not self.model:
            return "random" if self.is_random else "fixed"
        if not self.model.tree:
            return "contrastive" if self.model.contrastive else "monolithic"
        if self.guidance:
            return "guided"
        return "holmes" if len(self.model.connections) == len(CONNECTIONS) else "ablation"

    def create_row(self, name: str) -> VariantRow:
        """Return the row of the variant `name` in the table of variants."""
        return VariantRow(
            variant=name,
            label=self.label or name,
            family=self.family,
            space=self.space or "",
            guidance=self.guidance or "",
            connections=" ".join(self.model.connections) if self.model else "",
        )

    @model_validator(mode="before")
    @classmethod
    def _expand_built_in_goal_space(cls, data: Any) -> Any:
        """Replace one built-in name in `goal_space` by the equivalent setting, such as `model`."""
        match data:
            case {"goal_space": [str(name)]}:
                setting = _BUILT_IN_SPACES.get(normalize_space_name(name), {})
                if setting and not any(data.get(key) for key in setting):
                    return {**data, "goal_space": (), **setting}
        return data


MAIN_VARIANTS = {
    "random": Variant(label="Random search"),
    "vae": Variant(label="VAE", model=MODELS["vae"]),
    "holmes": Variant(label="HOLMES", model=MODELS["holmes"]),
    "holmes_slp": Variant(label="HOLMES (SLP)", model=MODELS["holmes"], guidance="slp"),
    "holmes_tlp": Variant(label="HOLMES (TLP)", model=MODELS["holmes"], guidance="tlp"),
}

_BASELINES = {
    "beta_vae": "β-VAE",
    "beta_tcvae": "β-TCVAE",
    "big_vae": "BigVAE",
    "triplet_clr": "TripletCLR",
    "simclr": "SimCLR",
}
_ABLATIONS = {
    "holmes_no_connection": "HOLMES, no connection",
    **{f"holmes_only_{name}": f"HOLMES, only {name}" for name in CONNECTIONS},
}
_SPACE_LABELS = ("Spectrum", "Elliptical", "Statistics", "β-VAE", "Patch-β-VAE")

SIDE_VARIANTS = {
    **{name: Variant(label=label, model=MODELS[name]) for name, label in _BASELINES.items()},
    **{
        name: Variant(label=label, model=MODELS[name], max_seeds=3)
        for name, label in _ABLATIONS.items()
    },
    **{
        f"bc_{space}": Variant(label=f"BC {label}", space=space)
        for space, label in zip(SPACES, _SPACE_LABELS, strict=True)
    },
}

VARIANTS = MAIN_VARIANTS | SIDE_VARIANTS
"""The paper's 20 variants."""

_MULTI_FRONTIER = FrontierSettings(
    by_class=False, best_share=0.25, strength=(0.05, 0.5), random_share=0.25
)

PROJECT_VARIANTS = {
    "frontier": Variant(
        label="Frontier (this project)", appearance=True, frontier=FrontierSettings()
    ),
    "frontier_statistics": Variant(
        label="Frontier, Statistics (this project)",
        space="statistics",
        frontier=FrontierSettings(by_class=False, best_share=0.1, strength=(0.02, 0.3)),
    ),
    "multi_frontier": Variant(
        label="Multi-frontier (this project)",
        goal_space=(APPEARANCE, *GENERIC_SPACES),
        frontier=_MULTI_FRONTIER,
    ),
    "multi_frontier_fitted": Variant(
        label="Multi-frontier, five spaces (this project)",
        goal_space=tuple(FITTED_PREFIX + space for space in SPACES),
        frontier=_MULTI_FRONTIER,
    ),
    "map_elites": Variant(
        label="MAP-Elites",
        appearance=True,
        grid=GridSettings(by_class=False, strength=(0.07, 0.7), random_share=0.25),
    ),
    "aurora": Variant(
        label="AURORA",
        model=ModelSettings(latent=8, beta=0.1, epoch_share=0.25),
        container=ContainerSettings(
            by_class=False, dimensions=8, size=500, strength=(0.07, 0.7), random_share=0.25
        ),
    ),
}
"""The variants that are not from the paper. They run only if `only` or `also` names them."""

BUILT_IN_VARIANTS = VARIANTS | PROJECT_VARIANTS
