"""A short validation run that calls every method of user-defined parts before a POET run."""

import io
from typing import Any

import h5py

from openended.base.errors import InputError
from openended.poet.context import IterationContext, Substream
from openended.poet.evaluator import EpisodeEvaluator
from openended.poet.loop import PoetLoop
from openended.poet.protocols import PoetParts, Proposal
from openended.poet.settings import PoetSettings
from openended.poet.transfer import transfer_by_species
from openended.storage import hdf5
from openended.walker.controllers import Controllers

_AGENT_MEMBERS = (
    "champion",
    "score",
    "hidden_nodes",
    "propose_step",
    "propose_restart",
    "propose_fine_tuning",
    "propose_adaptation",
    "to_state_dict",
)
_SPECIES_MEMBERS = ("compute_distances", "propose_species_transfer")
# Every environment is solved and every child is admitted, so that every stage runs.
_TRIAL_LOOP_SETTINGS = {
    "active_pairs": 2,
    "transfer_interval": 1,
    "reproduction_interval": 1,
    "validation_interval": 1,
    "children": 1,
    "solved_score": -1e4,
    "too_hard_below": -1e4,
    "too_easy_above": 1e4,
}
_TRIAL_ITERATIONS = 3
_TRIAL_MAX_STEPS = 2


def check_parts(parts: PoetParts, settings: PoetSettings) -> None:
    """Run a few very short iterations with `parts`, restoring a checkpoint after each.

    Raises:
        InputError: A part lacks a member of its protocol, or returns an invalid value.
    """
    _check_members("agent", parts.agent_factory, ("create_agent", "restore_agent"))
    _check_members("terrain", parts.terrain_generator, ("sample", "mutate", "compute_heights"))
    if not callable(parts.transfer_rule):
        raise InputError(f"transfer: expected a function; got {parts.transfer_rule!r:.200}")
    walker = settings.walker.model_copy(update={"max_steps": _TRIAL_MAX_STEPS})
    loop_settings = settings.loop.model_copy(update=_TRIAL_LOOP_SETTINGS)
    settings = settings.model_copy(update={"loop": loop_settings, "walker": walker})
    context = IterationContext(settings, EpisodeEvaluator(walker, "cpu", 1), seed=0)
    loop = PoetLoop(parts, settings, context.seed, context.evaluator)

    agent, course = loop.state.pairs[0].agent, loop.state.pairs[0].course
    species_members = _SPECIES_MEMBERS if parts.transfer_rule is transfer_by_species else ()
    _check_members("agent", agent, _AGENT_MEMBERS + species_members)
    if not isinstance(agent.champion, Controllers) or len(agent.champion) != 1:
        raise InputError(
            f"agent: {type(agent).__name__}.champion must be DenseControllers or GraphControllers "
            f"of length 1; got {agent.champion!r:.200}"
        )
    rng = context.create_rng(Substream.FINE_TUNING)
    for name, proposal in (
        ("propose_step", agent.propose_step(0, rng)),
        ("propose_restart", agent.propose_restart()),
        ("propose_fine_tuning", agent.propose_fine_tuning(agent, 0, rng)),
    ):
        if not isinstance(proposal, Proposal) or not isinstance(proposal.controllers, Controllers):
            raise InputError(
                f"agent: {type(agent).__name__}.{name} must return a Proposal of "
                f"DenseControllers or GraphControllers; got {proposal!r:.200}"
            )
        (updated,) = context.run_jobs([(lambda p=proposal: p, course)], "transfer")
        _check_members(f"agent: the result of {name}", updated, _AGENT_MEMBERS)
    for _ in range(_TRIAL_ITERATIONS):
        loop.run_iteration()
        loop.load_state_dict(_copy_through_hdf5(loop.state.to_state_dict()))


def _check_members(role: str, part: Any, names: tuple[str, ...]) -> None:
    if missing := [name for name in names if not hasattr(part, name)]:
        raise InputError(f"{role}: {type(part).__name__} has no attribute {', '.join(missing)}")


def _copy_through_hdf5(state: hdf5.StateDict) -> hdf5.StateDict:
    with h5py.File(io.BytesIO(), "w") as file:
        try:
            hdf5.write_state(file, state)
        except (TypeError, ValueError) as error:
            raise InputError(
                "agent: to_state_dict must return nested dicts of numeric arrays, numbers and "
                f"strings: {error}"
            ) from None
        return hdf5.read_state(file)
