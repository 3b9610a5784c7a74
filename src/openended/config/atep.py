"""The methods and settings of the ATEP paper."""

from typing import Self

from pydantic import Field, model_validator

from openended.analysis.atep.settings import BenchmarkSettings, GeneralizationSettings
from openended.config.names import Name, Names, Seeds, resolve_name
from openended.poet.limits import check_run_size
from openended.poet.settings import Method, PoetSettings

METHODS = {
    "epoet40": Method(agent="es", transfer="fitness", hidden=(40, 40)),
    "epoet20": Method(agent="es", transfer="fitness", hidden=(20, 20)),
    "sbt": Method(agent="neat", transfer="species"),
    "fbt": Method(agent="neat", transfer="fitness"),
    "rt": Method(agent="neat", transfer="random"),
    "nt": Method(agent="neat", transfer="none", inherit="parent"),
    "fbt_fresh": Method(agent="neat", transfer="fitness", inherit="fresh"),
    "nt_fresh": Method(agent="neat", transfer="none", inherit="fresh"),
}
"""The paper's six, then its transfer ablation with untrained agents, as in the authors' code."""

_FRESH_ABLATION = ("fbt_fresh", "nt_fresh")


class AtepConfig(PoetSettings):
    """The `atep` section of a config file."""

    generalisation: GeneralizationSettings = Field(
        default_factory=GeneralizationSettings, description="The tests that follow the runs."
    )
    benchmark: BenchmarkSettings = Field(
        default_factory=BenchmarkSettings, description="The tests on fixed tasks outside the runs."
    )
    seeds: Seeds = Field(default=tuple(range(4)), description="One run of each method for each.")
    methods: dict[Name, Method] = Field(
        default=METHODS,
        max_length=200,
        description="Custom methods, in addition to the built-in ones.",
    )
    only: Names = Field(default=(), description="The methods to run; by default, all.")
    fresh_ablation: bool = Field(
        default=True, description="Whether an empty `only` includes `fbt_fresh` and `nt_fresh`."
    )
    tested: Names = Field(
        default=("sbt", "fbt", "epoet40", "epoet20"),
        description="The methods whose generalisation and actions are tested, if they are run.",
    )

    @property
    def selected(self) -> dict[str, Method]:
        """The methods to run: the built-in ones in their order, then the user's by name."""
        order = [*METHODS, *sorted(self.methods.keys() - METHODS.keys())]
        default = [name for name in order if self.fresh_ablation or name not in _FRESH_ABLATION]
        return {name: self.methods[name] for name in order if name in (self.only or default)}

    @model_validator(mode="after")
    def _check_methods(self) -> Self:
        for name in (*self.only, *self.tested):
            resolve_name(name, self.methods, "method")
        for method in self.selected.values():
            check_run_size(method, self)
        return self
