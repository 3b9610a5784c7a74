"""One POET run, outside the workflow."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError

from openended.api.arguments import drop_none_values, prepare_output_path, resolve_thread_count
from openended.base.errors import InputError
from openended.base.runtime import Device
from openended.base.user_code import describe_object
from openended.config.load import describe_errors, load_config
from openended.config.names import resolve_name
from openended.config.poet_parts import create_parts
from openended.poet.evolve import run_poet
from openended.poet.history import PoetHistory
from openended.poet.loop import IterationMetrics
from openended.poet.protocols import AgentFactory, TerrainGenerator, TransferRule
from openended.poet.settings import Method
from openended.storage.files import StrPath


def evolve(
    method: str,
    *,
    scale: str | None = None,
    seed: int = 0,
    out: StrPath,
    iterations: int | None = None,
    agent: str | AgentFactory | Callable[..., Any] | None = None,
    transfer: str | TransferRule | None = None,
    terrain: str | TerrainGenerator | type[TerrainGenerator] | None = None,
    watch: Callable[[IterationMetrics], object] | None = None,
    config: Mapping[str, Any] | None = None,
    device: Device | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    extend: bool = False,
) -> PoetHistory:
    """Run one method of the ATEP paper, as the workflow would. The same call resumes it.

    The arguments that are not listed here are those of `explore`.

    Args:
        method: "epoet40", "epoet20", "sbt", "fbt", "rt", "nt", "fbt_fresh", "nt_fresh", or a
            method that `config` defines.
        iterations: Replaces the scale's `atep.loop.iterations`.
        agent, transfer, terrain: Replace that part of `method` with an object, a reference
            "FILE.py:name" or a built-in name. The history's name then lists the replacements.
        watch: Called with the `poet.IterationMetrics` after every iteration.
        extend: If `out` exists, continue that run to the larger number of iterations.
    """
    if extend and overwrite:
        raise InputError("extend=True and overwrite=True are mutually exclusive")
    changes = {"seeds": [seed], "loop": drop_none_values(iterations=iterations)}
    settings = load_config(config or {}, drop_none_values(scale=scale, device=device, atep=changes))
    name = resolve_name(method, settings.atep.methods, "method")
    replacements = drop_none_values(agent=agent, transfer=transfer, terrain=terrain)
    name, definition = _replace_parts(name, settings.atep.methods[name], replacements)
    objects = {role: part for role, part in replacements.items() if not isinstance(part, str)}
    parts = create_parts(definition, settings.atep, objects)
    threads = resolve_thread_count(threads)
    path = prepare_output_path(out, overwrite or extend)
    return run_poet(
        definition,
        settings.atep,
        parts,
        name=name,
        seed=settings.atep.seeds[0],
        out=path,
        device=settings.device,
        threads=threads,
        watch=watch,
        extend_from=path if extend and path.exists() else None,
        overwrite=overwrite,
    )


def _replace_parts(name: str, method: Method, parts: Mapping[str, Any]) -> tuple[str, Method]:
    """Return the name and definition of `method` after substituting `parts`, keyed by role."""
    original = method.model_dump()
    try:
        method = Method.model_validate(
            original | {role: describe_object(part) for role, part in parts.items()}
        )
    except ValidationError as error:
        raise InputError("; ".join(line.lstrip(": ") for line in describe_errors(error))) from None
    changed = [value for role, value in method.model_dump().items() if value != original[role]]
    suffixes = [value.rpartition(":")[2].rpartition(".")[2] for value in changed]
    return "+".join([name, *suffixes]), method
