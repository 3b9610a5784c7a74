"""Settings of a POET run. The defaults are tables 2 and 5 of the ATEP paper and its code."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, StringConstraints, ValidationInfo, field_validator, model_validator

from openended.base.settings import Settings
from openended.base.user_code import normalize_reference
from openended.neat.settings import NeatSettings
from openended.walker.settings import MAX_EPISODE_STEPS, TerrainSettings, WalkerSettings

Score = Annotated[float, Field(ge=-1e4, le=1e4)]
Interval = Annotated[int, Field(ge=1, le=1_000_000)]
PartName = Annotated[str, StringConstraints(strip_whitespace=True, max_length=4096)]
Inheritance = Literal["best", "parent", "fresh"]

BUILT_IN_PARTS = {
    "agent": ("es", "neat"),
    "transfer": ("fitness", "species", "random", "none"),
    "terrain": ("cppn",),
}

_PAPER_COURSE_POINTS = WalkerSettings.model_fields["course_points"].default
_PAPER_MAX_STEPS = WalkerSettings.model_fields["max_steps"].default
_MARGIN_POINTS = 20


class Method(Settings):
    """The names of the parts of a run. A part of the user's is named ``FILE.py:name``."""

    agent: PartName = Field(
        description="`es`: a fixed network trained by an evolution strategy. `neat`: a NEAT "
        "population. `FILE.py:name`: your own optimizer or agent factory."
    )
    transfer: PartName = Field(
        description="The rule that copies agents between environments: `fitness` (Enhanced "
        "POET's), `species`, `random`, `none` or `FILE.py:name`."
    )
    terrain: PartName = Field(
        default="cppn", description="The terrain generator: `cppn` or `FILE.py:name`."
    )
    inherit: Inheritance = Field(
        default="best",
        description="A new environment's agent: a copy of the active agent that scores best on "
        "it, a copy of its parent's agent, or an untrained agent.",
    )
    hidden: tuple[Annotated[int, Field(ge=1, le=256)], ...] = Field(
        default=(), max_length=8, description="Widths of a fixed network's hidden layers."
    )

    @field_validator("agent", "transfer", "terrain")
    @classmethod
    def _normalize_part_name(cls, name: str, info: ValidationInfo) -> str:
        if ":" in name:
            return normalize_reference(name)
        choices = BUILT_IN_PARTS[str(info.field_name)]
        if name.lower() not in choices:
            raise ValueError(f"expected {', '.join(choices)} or FILE.py:name; got {name!r}")
        return name.lower()

    @model_validator(mode="after")
    def _check_agent_compatibility(self) -> Self:
        if self.agent == "es" and self.transfer == "species":
            raise ValueError("transfer 'species' needs agent 'neat'; got agent 'es'")
        if self.agent == "neat" and self.hidden:
            raise ValueError(f"agent 'neat' does not accept the setting hidden; got {self.hidden}")
        return self

    @property
    def user_parts(self) -> dict[str, str]:
        """The references to the user's parts, by role: "agent", "transfer" or "terrain"."""
        names = {"agent": self.agent, "transfer": self.transfer, "terrain": self.terrain}
        return {role: name for role, name in names.items() if name not in BUILT_IN_PARTS[role]}


class LoopSettings(Settings):
    """The outer loop. Scores are those of the paper's course, and scale with its length."""

    iterations: Interval = Field(default=20_000, description="Optimization steps of the run.")
    active_pairs: int = Field(
        default=20,
        ge=1,
        le=200,
        description="Maximum number of active environments. Beyond it, the oldest is archived.",
    )
    transfer_interval: Interval = Field(default=25, description="Iterations between transfers.")
    reproduction_interval: Interval = Field(
        default=150, description="Iterations between attempts to admit an environment."
    )
    snapshot_interval: Interval = Field(
        default=500, description="Iterations between stored copies of every active champion."
    )
    recent_scores: int = Field(
        default=5,
        ge=1,
        le=1000,
        description="Latest champions of a target that a transferred agent must outscore.",
    )
    children: int = Field(
        default=8, ge=1, le=1000, description="Mutated environments drawn in each attempt."
    )
    neighbours: int = Field(
        default=5, ge=1, le=1000, description="Nearest environments that decide novelty."
    )
    solved_score: Score = Field(
        default=200.0, description="Score at which an environment is solved and may reproduce."
    )
    too_hard_below: Score = Field(default=25.0, description="Lower end of the minimal criterion.")
    too_easy_above: Score = Field(default=340.0, description="Upper end of the minimal criterion.")
    pushes: Literal["fresh", "fixed"] = Field(
        default="fresh",
        description="`fresh` draws new start pushes in every iteration and test. `fixed` gives "
        "each environment one push, as the authors' code does, so one episode can solve it.",
    )
    training_pushes: int = Field(
        default=1, ge=1, le=100, description="Fresh pushes that each step averages over."
    )
    test_pushes: int = Field(
        default=8,
        ge=1,
        le=1000,
        description="Fresh pushes that the minimal criterion, transfer tests and the screening of "
        "solvers average over.",
    )
    validation_pushes: int = Field(
        default=32, ge=2, le=1000, description="Fresh pushes on which a solver is validated."
    )
    validation_interval: Interval = Field(
        default=25, description="Iterations between searches for solvers, with fresh pushes."
    )
    restart_after: int | None = Field(
        default=None,
        ge=1,
        le=1_000_000,
        description="Until the first environment is solved, its agent is drawn again after each "
        "period of this many iterations below an eighth of the solving score; by default, never.",
    )
    max_descent: float = Field(
        default=10.0,
        ge=0,
        description="Meters below the start beyond which a terrain is crossed partly by falling, "
        "and is excluded from validated ANNECS.",
    )

    @model_validator(mode="after")
    def _check_criterion_range(self) -> Self:
        if self.too_hard_below >= self.too_easy_above:
            raise ValueError(
                "too_hard_below must be less than too_easy_above; "
                f"got {self.too_hard_below} and {self.too_easy_above}"
            )
        return self


class EsSettings(Settings):
    """The evolution strategy (Salimans et al., 2017) as Enhanced POET sets it."""

    population: int = Field(
        default=512,
        ge=2,
        le=100_000,
        multiple_of=2,
        description="Perturbed networks in each step, in mirrored pairs.",
    )
    initial_deviation: float = Field(
        default=0.1,
        ge=0,
        le=10,
        description="Standard deviation of the initial weights and biases.",
    )
    learning_rate: float = Field(default=0.01, gt=0, le=10, description="Adam's initial step size.")
    learning_rate_decay: float = Field(
        default=0.9999, gt=0, le=1, description="Factor on the step size after each step."
    )
    least_learning_rate: float = Field(
        default=0.001, gt=0, le=10, description="Minimum of the decaying step size."
    )
    noise: float = Field(
        default=0.1, ge=1e-6, le=10, description="Initial standard deviation of the perturbations."
    )
    noise_decay: float = Field(
        default=0.999, gt=0, le=1, description="Factor on that deviation after each step."
    )
    least_noise: float = Field(
        default=0.01, ge=1e-6, le=10, description="Minimum of the decaying deviation."
    )
    weight_decay: float = Field(default=0.01, ge=0, le=1, description="Factor of the L2 penalty.")


class Thresholds(NamedTuple):
    """The score thresholds of `LoopSettings`, scaled to the course length."""

    solved: float
    too_hard_below: float
    too_easy_above: float

    def meets_criterion(self, score: float) -> bool:
        """Return whether `score` is within the bounds of the minimal criterion."""
        return bool(self.too_hard_below <= score <= self.too_easy_above)


class PoetSettings(Settings):
    """All settings of a POET run except its method and seed."""

    loop: LoopSettings = Field(default_factory=LoopSettings, description="The outer loop.")
    es: EsSettings = Field(default_factory=EsSettings, description="Agents of fixed topology.")
    neat: NeatSettings = Field(default_factory=NeatSettings, description="NEAT agents.")
    walker: WalkerSettings = Field(
        default_factory=WalkerSettings,
        description="The simulation. Unless given, max_steps is in proportion to the course.",
    )
    terrain: TerrainSettings = Field(
        default_factory=TerrainSettings, description="How environments are drawn and mutated."
    )

    @field_validator("walker")
    @classmethod
    def _scale_max_steps(cls, walker: WalkerSettings) -> WalkerSettings:
        if "max_steps" in walker.model_fields_set:
            return walker
        steps = min(round(_PAPER_MAX_STEPS * compute_course_ratio(walker)), MAX_EPISODE_STEPS)
        return walker.model_copy(update={"max_steps": steps})

    @property
    def thresholds(self) -> Thresholds:
        """The score thresholds of `loop`, scaled to the course length."""
        loop, ratio = self.loop, compute_course_ratio(self.walker)
        return Thresholds(
            ratio * loop.solved_score, ratio * loop.too_hard_below, ratio * loop.too_easy_above
        )

    @property
    def has_fresh_pushes(self) -> bool:
        return self.loop.pushes == "fresh"

    def count_iteration_episodes(self, method: Method) -> int:
        """Return the optimization episodes of one iteration. A user's agent is counted as ES."""
        population = self.neat.population if method.agent == "neat" else self.es.population
        push_count = self.loop.training_pushes if self.has_fresh_pushes else 1
        return population * self.loop.active_pairs * push_count

    def dump_run_settings(self, method: Method) -> str:
        """Return the sections on which a run of `method` depends, as JSON for this model."""
        agent_sections = BUILT_IN_PARTS["agent"] if method.user_parts else (method.agent,)
        return self.model_dump_json(include={"loop", "walker", "terrain", *agent_sections})


def compute_course_ratio(walker: WalkerSettings) -> float:
    """Return the distance from start to finish, divided by that of the paper's course."""
    return float((walker.course_points - _MARGIN_POINTS) / (_PAPER_COURSE_POINTS - _MARGIN_POINTS))
