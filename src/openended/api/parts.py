"""Creating an explorer's parts from its settings. Each part's module is imported on demand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from openended.base.errors import InputError
from openended.base.extras import require_extra
from openended.base.object_fingerprint import compute_object_fingerprint, hash_path
from openended.base.runtime import Device
from openended.base.seeding import Stream, create_rng
from openended.base.user_code import load_instance, load_reference
from openended.config.exploration import ExplorationSpec
from openended.config.systems import load_system, wrap_system
from openended.goal_spaces import names
from openended.goal_spaces.fixed import FixedSpace
from openended.imgep.explorer import ExplorerParts
from openended.imgep.guidance import SimulatedGuide
from openended.imgep.protocols import GoalSpace, Guide, Parameters, ParentSelection
from openended.imgep.selection import GoalSelection
from openended.imgep.systems import CheckedSystem
from openended.lenia.system import Lenia
from openended.metrics.arrays import check_count

_MAX_FRAME_COUNT = 1000
_SYMMETRY_ATTRIBUTES = ("periodic", "rotation_invariant")


@dataclass(frozen=True)
class ExplorerInputs:
    """The inputs of an exploration other than its settings.

    Attributes:
        objects: Objects that override the parts specified in the settings, keyed by setting name.
        goal_spaces: Objects that replace entries of the setting `goal_space`, by list index.
        space_files: The file of each fitted space, by name.
        guide: Replaces the strategy's simulated user.
        starts: Parameters that replace the first random ones.
        threads: The number of CPU threads for rollouts and for training.
    """

    objects: Mapping[str, Any] = field(default_factory=dict)
    goal_spaces: Mapping[int, Any] = field(default_factory=dict)
    space_files: Mapping[str, Path] = field(default_factory=dict)
    guide: Guide | None = None
    starts: Sequence[Parameters] = ()
    device: Device = "auto"
    threads: int = 1


class PartsBuilder:
    """Creates the parts of the exploration `spec`.

    Attributes:
        fingerprints: After `create_parts`, a hash of each part that `spec` does not determine.
    """

    def __init__(self, spec: ExplorationSpec, inputs: ExplorerInputs) -> None:
        self._spec, self._strategy, self._inputs = spec, spec.strategy, inputs
        self.fingerprints: dict[str, str] = {}

    def create_parts(self) -> ExplorerParts:
        """Create and validate all parts, without any long computation."""
        spec, inputs = self._spec, self._inputs
        if len(inputs.starts) > spec.exploration.runs:
            raise InputError(
                f"starts: expected at most runs={spec.exploration.runs} entries, "
                f"got {len(inputs.starts)}"
            )
        system = self._create_system()
        starts = [system.serialize_parameters(parameters) for parameters in inputs.starts]
        if starts:
            self._add_fingerprint("starts", starts)
        goal_space = self._create_goal_space(system)
        epoch_share = self._strategy.model.epoch_share if self._strategy.model else 1
        epochs = max(1, round(spec.exploration.epochs * epoch_share))
        return ExplorerParts(
            system=system,
            goal_space=goal_space,
            selection=self._create_selection(goal_space),
            settings=spec.exploration.model_copy(
                update={"random_runs": spec.random_runs, "epochs": epochs}
            ),
            create_rng=partial(create_rng, spec.seed, Stream.ROLLOUT, spec.stream),
            guide=self._create_guide(),
            starts=starts,
        )

    def _create_system(self) -> CheckedSystem:
        if self._spec.lenia:
            return wrap_system(Lenia(self._spec.lenia))
        system = self._inputs.objects.get("system")
        if system is None:
            system = load_system(str(self._spec.system))
        self._add_fingerprint("system", system)  # Before the trial rollout can modify it.
        checked = wrap_system(system)
        if checked.trial_frames is not None:
            self._add_fingerprint("trial rollout", checked.trial_frames)
        return checked

    def _create_goal_space(self, system: CheckedSystem) -> GoalSpace | None:
        if self._strategy.model:
            return self._create_model(system)
        spaces = [
            self._create_named_space(index, name, system)
            for index, name in enumerate(self._strategy.fixed_space_names)
        ]
        if len(spaces) > 1:
            from openended.imgep.multi_frontier import CombinedSpace

            return CombinedSpace(spaces)
        return spaces[0] if spaces else None

    def _create_model(self, system: CheckedSystem) -> GoalSpace:
        from openended.goal_spaces.learned import create_model

        options = {name: getattr(system.system, name, True) for name in _SYMMETRY_ATTRIBUTES}
        for name in ("encoder", "loss"):
            if reference := getattr(self._strategy, name):
                objects = self._inputs.objects
                options[name] = (
                    objects[name] if name in objects else load_reference(reference, name)
                )
                self._add_fingerprint(name, options[name])
        return create_model(
            self._spec.canonical_json(),
            system.observation_shape,
            self._inputs.device,
            threads=self._inputs.threads,
            **options,
        )

    def _create_named_space(self, index: int, name: str, system: CheckedSystem) -> GoalSpace:
        if name == names.APPEARANCE:
            from openended.goal_spaces.appearance import create_appearance_space

            return create_appearance_space()
        if name in names.GENERIC_SPACES:
            from openended.goal_spaces.generic import create_generic_space

            return create_generic_space(name)
        if name == names.MOTION:
            from openended.goal_spaces.frames import create_motion_space
            from openended.goal_spaces.motion import StoredFeatureSpace

            if hasattr(system.system, "compute_features"):
                return StoredFeatureSpace()
            system.frame_spaces.append(space := create_motion_space(index))
            return space
        if name in names.DESCRIPTORS:
            from openended.goal_spaces.engineered import create_descriptor_space

            return create_descriptor_space(name)
        if name in names.FIXED_SPACES:
            size = max(system.observation_shape[-2:])
            return self._load_fitted_space(name.removeprefix(names.FITTED_PREFIX), size)
        return self._create_user_space(index, name, system)

    def _load_fitted_space(self, name: str, size: int) -> GoalSpace:
        if (path := self._inputs.space_files.get(name)) is None:
            raise InputError(f"spaces: expected a file for the fitted space {name!r}, got none")
        self.fingerprints[f"space {name}"] = hash_path(path, "spaces")
        if name in names.PRETRAINED_SPACES:
            from openended.goal_spaces.pretrained import load_pretrained_space

            return load_pretrained_space(path, size)
        from openended.goal_spaces.engineered import load_engineered_space

        return load_engineered_space(path, size, name)

    def _create_user_space(self, index: int, name: str, system: CheckedSystem) -> GoalSpace:
        from openended.goal_spaces.function import CheckedDescriptor

        is_hub_model = name.startswith(names.HUB_PREFIX)
        if is_hub_model:
            from openended.goal_spaces.hub import HubEncoder

            part = HubEncoder(name.removeprefix(names.HUB_PREFIX), self._inputs.device)
        else:
            part = load_instance(self._inputs.goal_spaces.get(index, name), "goal_space")
        self._add_fingerprint(f"goal_space[{index}]", part)
        if isinstance(part, GoalSpace):
            return part
        descriptor = CheckedDescriptor(part, f"goal_space {name}")
        if (count := getattr(part, "frame_count", None)) is not None:
            from openended.goal_spaces.frames import FrameSpace

            check_count(f"goal_space {name}: frame_count", count, 1, _MAX_FRAME_COUNT)
            descriptor.check_on_noise((count, *system.observation_shape))
            system.frame_spaces.append(space := FrameSpace(descriptor, (count, count), index))
            return space
        descriptor.check_on_noise(system.observation_shape)
        return FixedSpace(descriptor, "common" if is_hub_model else "mixed")

    def _create_selection(self, goal_space: GoalSpace | None) -> ParentSelection:
        strategy = self._strategy
        if strategy.frontier and len(strategy.goal_space) > 1:
            from openended.imgep.multi_frontier import CombinedSpace, MultiFrontierSelection

            assert isinstance(goal_space, CombinedSpace)
            return MultiFrontierSelection(strategy.frontier, goal_space, strategy.parents)
        units: Any = getattr(goal_space, "units", "common" if strategy.model else "mixed")
        if strategy.frontier:
            from openended.imgep.frontier import FrontierSelection

            return FrontierSelection(strategy.frontier, units, strategy.parents)
        if strategy.grid:
            require_extra("ribs", "elites", "grid: MAP-Elites")
            from openended.imgep.map_elites import GridSelection

            return GridSelection(strategy.grid, units, strategy.parents)
        if strategy.container:
            from openended.imgep.container import ContainerSelection

            return ContainerSelection(strategy.container, units, strategy.parents)
        if not strategy.selection:
            return GoalSelection(strategy.parents)
        selection_argument = self._inputs.objects.get("selection", strategy.selection)
        if not isinstance(
            selection := load_instance(selection_argument, "selection"), ParentSelection
        ):
            raise InputError(
                f"selection: {strategy.selection} needs the methods select_parent and "
                "sample_strength"
            )
        self._add_fingerprint("selection", selection)
        return selection

    def _create_guide(self) -> Guide | None:
        if (guide := self._inputs.guide) is None:
            return SimulatedGuide(self._strategy.guidance) if self._strategy.guidance else None
        if not callable(getattr(guide, "feedback", None)):
            raise InputError(f"guide: {type(guide).__name__} has no method feedback")
        self._add_fingerprint("guide", guide)
        return guide

    def _add_fingerprint(self, name: str, part: Any) -> None:
        self.fingerprints[name] = compute_object_fingerprint(part)
