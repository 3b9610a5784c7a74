"""Settings of NEAT. The defaults are table 3 of the ATEP paper, completed from its code."""

from typing import Self

from pydantic import Field, model_validator

from openended.base.settings import Settings


class NeatSettings(Settings):
    """The selection, variation and speciation of a population."""

    population: int = Field(
        default=1000, ge=2, le=100_000, description="Genomes in every generation."
    )
    survivors: int = Field(
        default=4,
        ge=1,
        le=1000,
        description="Best genomes of a species that are kept and may be parents.",
    )
    crossover_probability: float = Field(
        default=0.3,
        ge=0,
        le=1,
        description="Fraction of children that come from crossover and do not mutate.",
    )
    mutations: int = Field(default=3, ge=1, le=100, description="Mutations of each other child.")
    link_probability: float = Field(
        default=0.85, ge=0, le=1, description="Probability that a mutation adds or enables a link."
    )
    node_probability: float = Field(
        default=0.15,
        ge=0,
        le=1,
        description="Probability that a mutation splits a link with a new node.",
    )
    weight_probability: float = Field(
        default=0.95,
        ge=0,
        le=1,
        description="Probability that a mutation also changes weights and biases.",
    )
    gene_rate: float | None = Field(
        default=None,
        gt=0,
        le=1,
        description="Probability that each weight and bias then changes; if unset, one of each.",
    )
    weight_step: float = Field(
        default=1.0,
        gt=0,
        le=100,
        description="A change adds a uniform number up to this size. The paper's table says 0.1.",
    )
    redraw_probability: float = Field(
        default=0.15, ge=0, le=1, description="Probability that a change draws a new value instead."
    )
    weight_range: float = Field(
        default=1.0, gt=0, le=100, description="New and redrawn values are uniform up to this size."
    )
    max_hidden_nodes: int = Field(
        default=1000, ge=0, le=1000, description="A genome of this size is not given further nodes."
    )
    excess_coefficient: float = Field(default=1.0, ge=0, le=1000, description="c1 of the distance.")
    disjoint_coefficient: float = Field(
        default=1.0, ge=0, le=1000, description="c2 of the distance."
    )
    weight_coefficient: float = Field(default=3.7, ge=0, le=1000, description="c3 of the distance.")
    bias_coefficient: float = Field(
        default=0.0,
        ge=0,
        le=1000,
        description="Factor of the mean bias difference, a term that only the authors' code has.",
    )
    species_threshold: float = Field(
        default=3.0,
        gt=0,
        le=1e6,
        description="Maximum distance within a species, and for species-based transfer.",
    )
    stagnation: int = Field(
        default=60,
        ge=1,
        le=1_000_000,
        description="Generations without improvement after which a species is removed.",
    )

    @model_validator(mode="after")
    def _check_structural_probabilities(self) -> Self:
        if self.link_probability + self.node_probability > 1 + 1e-9:
            raise ValueError(
                "link_probability and node_probability must sum to at most 1; "
                f"got {self.link_probability} and {self.node_probability}"
            )
        return self
