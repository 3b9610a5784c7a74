"""Settings of the walker's solver and of its terrains."""

from typing import Self

from pydantic import Field, model_validator

from openended.base.settings import Settings

COURSE_POINTS = 200
MIN_COURSE_POINTS = 32
MAX_COURSE_POINTS = 2000
MAX_EPISODE_STEPS = 100_000


class WalkerSettings(Settings):
    """How episodes are simulated.

    The default solver's returns agree with Box2D's, and fewer iterations gain little speed; the
    papers ran 180 velocity iterations. The other defaults are the papers'.
    """

    velocity_iterations: int = Field(
        default=60,
        ge=1,
        le=1000,
        description="Iterations of the velocity solver in each step. "
        "The papers use 180. Below 30, trained walkers may fall at the start.",
    )
    position_iterations: int = Field(
        default=60,
        ge=1,
        le=1000,
        description="Maximum number of iterations of the position solver in each step.",
    )
    course_points: int = Field(
        default=COURSE_POINTS,
        ge=MIN_COURSE_POINTS,
        le=MAX_COURSE_POINTS,
        description="Ground points of a generated course, 14/30 m apart. The walker starts at "
        "point 10 and finishes 10 before the end. `evaluate` takes the length from its heights.",
    )
    max_steps: int = Field(
        default=2000,
        ge=1,
        le=MAX_EPISODE_STEPS,
        description="Steps of 0.02 s after which an episode stops, without penalty. Unless it is "
        "given, a POET run scales it with the course.",
    )


class TerrainSettings(Settings):
    """How a terrain's CPPN is initialized and mutated (Enhanced POET's values)."""

    initial_weight_deviation: float = Field(
        default=0.25,
        ge=0,
        le=10,
        description="Standard deviation of the first terrain's single weight.",
    )
    bias_deviation: float = Field(
        default=0.1, ge=0, le=10, description="Standard deviation of a new node's bias."
    )
    add_node_rate: float = Field(
        default=0.1,
        ge=0,
        le=1,
        description="Probability that a mutation splits a link with a node.",
    )
    delete_node_rate: float = Field(
        default=0.075, ge=0, le=1, description="Probability that a mutation deletes a hidden node."
    )
    perturb_rate: float = Field(
        default=0.75,
        ge=0.01,
        le=1,
        description="Probability that each weight and bias is perturbed.",
    )
    perturb_deviation: float = Field(
        default=0.1, ge=1e-3, le=10, description="Standard deviation of a perturbation."
    )
    notches: bool = Field(
        default=True, description="Level one ground segment in every five to nine."
    )
    centered: bool = Field(
        default=False,
        description="Center a course of fewer than 200 points in the CPPN's input range, where "
        "most of its features are. If false, the course covers the left end of the range.",
    )
    obstacles: bool = Field(
        default=False,
        description="Evolve the sizes of stumps, pits and stairs too, starting from none.",
    )
    obstacle_step: float = Field(
        default=0.1,
        ge=1e-3,
        le=4,
        description="Meters by which a mutation may raise or lower each obstacle size.",
    )

    @model_validator(mode="after")
    def _check_structural_rates(self) -> Self:
        if (total := self.add_node_rate + self.delete_node_rate) > 1:
            raise ValueError(
                f"add_node_rate and delete_node_rate must sum to at most 1, got {total:g}"
            )
        return self
