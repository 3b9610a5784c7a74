"""Hashes that cover exactly the code and data files on which one exploration depends."""

import hashlib
from pathlib import Path

from openended.base.fingerprint import compute_code_hash
from openended.base.object_fingerprint import hash_data_files, hash_path
from openended.base.user_code import find_reference_file, load_instance, load_reference
from openended.config.exploration import ExplorationSpec
from openended.goal_spaces.names import (
    APPEARANCE,
    DESCRIPTORS,
    FIXED_SPACES,
    GENERIC_SPACES,
    HUB_PREFIX,
    MOTION,
    PRETRAINED_SPACES,
)

_EXPLORER_MODULE = "openended.api.explorer"


def list_unused_modules(spec: ExplorationSpec) -> list[str]:
    """Return the modules of the built-in parts that `spec` does not use."""
    strategy = spec.strategy
    names, fitted = {*strategy.fixed_space_names}, {*strategy.fitted_spaces}
    may_read_frames = MOTION in names or names - {*FIXED_SPACES}
    is_used = {
        "goal_spaces.learned": strategy.model,
        "goal_spaces.appearance": APPEARANCE in names,
        "goal_spaces.generic": names & {*GENERIC_SPACES},
        "goal_spaces.motion": may_read_frames,
        "goal_spaces.frames": may_read_frames,
        "goal_spaces.engineered": (names | fitted) & {*DESCRIPTORS},
        "goal_spaces.pretrained": fitted & {*PRETRAINED_SPACES},
        "goal_spaces.function": names - {*FIXED_SPACES},
        "goal_spaces.hub": any(name.startswith(HUB_PREFIX) for name in names),
        "imgep.frontier": strategy.frontier or len(strategy.goal_space) > 1,
        "imgep.map_elites": strategy.grid,
        "imgep.container": strategy.container,
        "imgep.multi_frontier": len(strategy.goal_space) > 1,
    }
    return [f"openended.{module}" for module, used in is_used.items() if not used]


def list_references(spec: ExplorationSpec) -> list[tuple[str, str]]:
    """Return the setting and the ``SOURCE:name`` reference of each part that `spec` loads."""
    strategy = spec.strategy
    references = [("system", spec.system), ("selection", strategy.selection)]
    references += [("encoder", strategy.encoder), ("loss", strategy.loss)]
    references += [
        ("goal_space", name)
        for name in strategy.goal_space
        if name not in FIXED_SPACES and not name.startswith(HUB_PREFIX)
    ]
    return [(setting, reference) for setting, reference in references if reference]


def compute_library_hash(spec: ExplorationSpec, *scripts: Path) -> str:
    """Hash `scripts` and the modules of this package that an exploration with `spec` executes."""
    sources = [reference.rpartition(":")[0] for _, reference in list_references(spec)]
    modules = [name for name in sources if name.startswith("openended.") and name[-3:] != ".py"]
    return compute_code_hash(
        _EXPLORER_MODULE, *scripts, *modules, exclude=list_unused_modules(spec)
    )


def compute_exploration_hash(spec: ExplorationSpec, script: Path) -> str:
    """Extend `compute_library_hash` by the code and the data files of the user's parts in `spec`.

    The parts are instantiated, because their `data_files` may be set in `__init__`.
    """
    hashes = [compute_library_hash(spec, script)]
    for setting, reference in list_references(spec):
        hashes.append(compute_code_hash(find_reference_file(reference, setting)))
        load = load_reference if setting in ("encoder", "loss") else load_instance
        hashes.append(hash_data_files(load(reference, setting)))
    for name in spec.strategy.goal_space:
        directory = Path(name.removeprefix(HUB_PREFIX)).expanduser()
        if name.startswith(HUB_PREFIX) and directory.is_dir():
            hashes.append(hash_path(directory, "goal_space"))
    return hashlib.sha256("".join(hashes).encode()).hexdigest()[:16]
