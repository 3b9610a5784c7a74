"""Conversion of a method's part names to the objects that the POET loop receives.

The parts are imported inside functions, so that reading a config file loads no simulator.
"""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from openended.base.errors import InputError
from openended.base.fingerprint import compute_code_hash
from openended.base.object_fingerprint import compute_object_fingerprint
from openended.base.user_code import load_instance, load_reference
from openended.poet.protocols import AgentFactory, PoetParts, TerrainGenerator, TransferRule
from openended.poet.settings import Method, PoetSettings

_AGENT_MODULES = {"es": "openended.poet.es_agent", "neat": "openended.poet.neat_agent"}
_OPTIMIZER_MODULE = "openended.poet.optimizer_agent"


def create_parts(
    method: Method, settings: PoetSettings, objects: Mapping[str, Any] | None = None
) -> PoetParts:
    """Instantiate the POET parts that `method` specifies.

    Args:
        objects: The user's parts by role, for those that cannot be loaded from their reference.
    """
    user_parts = _load_user_parts(method, objects or {})
    fingerprint = _compute_fingerprint(__name__, method, user_parts)
    return PoetParts(
        _create_agent_factory(method, settings, user_parts),
        user_parts["transfer"] if "transfer" in user_parts else _get_transfer_rule(method),
        user_parts["terrain"] if "terrain" in user_parts else _create_terrain_generator(settings),
        method.inherit,
        fingerprint,
    )


def compute_run_code_hash(script: Path, method: Method) -> str:
    """Hash `script` and the parts of `method`, without the code of the other kinds of agent."""
    return _compute_fingerprint(script, method, _load_user_parts(method, {}))


def list_unused_modules(method: Method) -> list[str]:
    """Return the agent modules that this module imports but a run of `method` does not execute."""
    used = _AGENT_MODULES.get(method.agent, _OPTIMIZER_MODULE)
    return [module for module in (*_AGENT_MODULES.values(), _OPTIMIZER_MODULE) if module != used]


def _compute_fingerprint(source: str | Path, method: Method, user_parts: dict[str, Any]) -> str:
    code_hash = compute_code_hash(source, exclude=list_unused_modules(method))
    return f"{code_hash}-{compute_object_fingerprint(user_parts):.16}" if user_parts else code_hash


def _load_user_parts(method: Method, objects: Mapping[str, Any]) -> dict[str, Any]:
    parts = {}
    for role, reference in method.user_parts.items():
        part = objects[role] if role in objects else load_reference(reference, role)
        # An optimizer's class is instantiated once for each agent, with arguments.
        is_optimizer = role == "agent" and not hasattr(part, "create_agent")
        parts[role] = part if is_optimizer else load_instance(part, role)
    return parts


def _create_agent_factory(
    method: Method, settings: PoetSettings, user_parts: Mapping[str, Any]
) -> AgentFactory:
    if method.agent == "es":
        from openended.poet.es_agent import EsAgentFactory

        return EsAgentFactory(settings.es, method.hidden)
    if method.agent == "neat":
        from openended.poet.neat_agent import NeatAgentFactory

        return NeatAgentFactory(settings.neat, settings.has_fresh_pushes)
    from openended.poet.optimizer_agent import OptimizerAgentFactory

    part = user_parts["agent"]
    if hasattr(part, "create_agent"):
        factory: AgentFactory = part
        return factory
    try:
        inspect.signature(part).bind("parameters", "seed")
    except TypeError:
        raise InputError(
            "agent: expected an optimizer class that takes (parameters, seed), or a factory with "
            f"create_agent and restore_agent; got {part!r:.200}"
        ) from None
    optimizer_factory = OptimizerAgentFactory(
        part, method.hidden, settings.es.initial_deviation, settings.neat.weight_coefficient
    )
    optimizer_factory.check_optimizer()
    return optimizer_factory


def _get_transfer_rule(method: Method) -> TransferRule:
    from openended.poet import transfer

    rules: dict[str, TransferRule] = {
        "fitness": transfer.transfer_by_fitness,
        "species": transfer.transfer_by_species,
        "random": transfer.transfer_at_random,
        "none": transfer.skip_transfer,
    }
    return rules[method.transfer]


def _create_terrain_generator(settings: PoetSettings) -> TerrainGenerator:
    from openended.poet.terrains import CppnTerrainGenerator

    return CppnTerrainGenerator(settings.terrain)
