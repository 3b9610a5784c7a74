"""Settings of the generalization tests and benchmarks of finished POET runs."""

from importlib.util import find_spec
from typing import Self

from pydantic import Field, model_validator

from openended.base.settings import Settings
from openended.poet.settings import Score

_MAX_TEST_EPISODES = 20_000_000


class GeneralizationSettings(Settings):
    """Settings of the generalization tests of finished runs (figures 6 and 7 of the paper)."""

    latest_environments: int = Field(
        default=20,
        ge=1,
        le=1000,
        description="Latest environments of a run on which other methods are tested.",
    )
    own_environments: int = Field(
        default=80,
        ge=1,
        le=1000,
        description="Solved environments of a run on which its own solvers are tested.",
    )
    episodes: int = Field(
        default=30, ge=1, le=1000, description="Pushes tried for each agent and environment."
    )
    mastered_score: Score = Field(
        default=300.0, description="Start of the top band of scores, on the paper's course."
    )
    recorded_agents: int = Field(
        default=5, ge=1, le=100, description="Latest agents of a run whose actions are counted."
    )

    @model_validator(mode="after")
    def _check_episode_count(self) -> Self:
        episodes = max(self.own_environments, self.latest_environments) ** 2 * self.episodes
        if episodes > _MAX_TEST_EPISODES:
            raise ValueError(
                f"expected at most {_MAX_TEST_EPISODES:,} episodes in a test "
                f"(environments squared x episodes); got {episodes:,}"
            )
        return self


class BenchmarkSettings(Settings):
    """Settings of the benchmarks on held-out pushes, the graded terrains and Gymnasium tasks."""

    pushes: int = Field(
        default=32, ge=1, le=1000, description="Held-out pushes that each result averages over."
    )
    selection_pushes: int = Field(
        default=4, ge=1, le=100, description="Other pushes that select a terrain's best agent."
    )
    stages: int = Field(
        default=11, ge=1, le=100, description="Evenly spaced iterations whose agents are tested."
    )
    gymnasium_episodes: int = Field(
        default=20,
        ge=0,
        le=1000,
        description="Episodes on each of Gymnasium's two walker tasks, given Box2D and pygame.",
    )


def has_gymnasium_walker() -> bool:
    """Return whether the optional packages that Gymnasium's walker imports are installed."""
    return all(map(find_spec, ("Box2D", "pygame")))
