"""Converting the arguments of `explore` and `create_explorer` to settings and inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from openended.api.arguments import drop_none_values, prepare_output_path, resolve_thread_count
from openended.api.explorer import PersistentExplorer
from openended.api.parts import ExplorerInputs
from openended.base.errors import InputError
from openended.base.runtime import Device
from openended.base.user_code import describe_object
from openended.config.exploration import SELECTION_FIELDS
from openended.config.load import Config, load_config
from openended.config.names import resolve_name
from openended.goal_spaces.fixed import is_projection_file
from openended.goal_spaces.names import DESCRIPTORS, FITTED_PREFIX, SPACES
from openended.imgep.protocols import Guide, Parameters
from openended.lenia.system import Lenia
from openended.storage.files import StrPath


@dataclass
class ExplorationRequest:
    """The arguments that `explore` and `create_explorer` share; `explore` documents them."""

    variant: str
    scale: str | None = None
    seed: int = 0
    out: StrPath | None = None
    runs: int | None = None
    batch_size: int | None = None
    system: Any = None
    goal_space: Any = None
    spaces: StrPath | None = None
    selection: Any = None
    encoder: Any = None
    loss: Any = None
    guide: Guide | None = None
    starts: Sequence[Parameters] = ()
    config: Mapping[str, Any] | None = None
    device: Device | None = None
    threads: int | None = None
    overwrite: bool = False
    extend: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.system, type):
            self.system = self.system()
        if not isinstance(self.spaces, str | PathLike | None):
            raise InputError(
                f"spaces: expected a results directory or an .npz file, got {self.spaces!r}; "
                "pass a function or a module as goal_space"
            )
        if self.extend and (self.overwrite or self.out is None):
            raise InputError("extend: expected an `out` to continue, and overwrite=False")

    @cached_property
    def settings(self) -> Config:
        """The scale preset, overridden by `config` and then by the other arguments."""
        budget = drop_none_values(runs=self.runs, batch_size=self.batch_size)
        holmes: dict[str, Any] = {"seeds": [self.seed], "exploration": budget}
        if type(self.system) is Lenia:  # Stored as settings, so that the history can replay it.
            holmes |= {"system": None, "lenia": self.system.settings.model_dump()}
        elif self.system is not None:
            holmes["system"] = describe_object(self.system)
        changes = [
            self.config or {},
            drop_none_values(scale=self.scale, device=self.device, holmes=holmes),
        ]
        settings = load_config(*changes)
        if strategy := self._describe_strategy_changes():
            name = resolve_name(self.variant, settings.holmes.variants, "variant")
            if settings.holmes.variants[name].is_random:
                raise InputError(f"{next(iter(strategy))}: the variant {name} is random search")
            settings = load_config(*changes, {"holmes": {"variants": {name: strategy}}})
        return settings

    def open_explorer(self, *, external: bool) -> PersistentExplorer:
        """Create the explorer and lock `out`. If `external`, the caller runs the rollouts."""
        spec = self.settings.holmes.create_exploration_spec(
            self.variant, self.settings.holmes.seeds[0]
        )
        objects = {name: getattr(self, name) for name in ("system", "selection", "encoder", "loss")}
        inputs = ExplorerInputs(
            objects={name: part for name, part in objects.items() if _is_object(part)},
            goal_spaces={i: part for i, part in enumerate(self._goal_spaces) if _is_object(part)},
            space_files={name: self._find_space_file(name) for name in spec.strategy.fitted_spaces},
            guide=self.guide,
            starts=self.starts,
            device=self.settings.device,
            threads=resolve_thread_count(self.threads),
        )
        may_exist = self.overwrite or self.extend
        path = prepare_output_path(self.out, may_exist)
        explorer = PersistentExplorer(
            spec,
            path,
            inputs,
            extend_from=path if self.extend and path.exists() else None,
            external=external,
            overwrite=self.overwrite,
            temporary=self.out is None,
        )
        prepare_output_path(path, may_exist)  # Another call may have ended before the lock began.
        return explorer

    @property
    def _goal_spaces(self) -> Sequence[Any]:
        if isinstance(self.goal_space, list | tuple):
            return self.goal_space
        return [] if self.goal_space is None else [self.goal_space]

    def _describe_strategy_changes(self) -> dict[str, Any]:
        parts = drop_none_values(encoder=self.encoder, loss=self.loss)
        changes: dict[str, Any] = {name: describe_object(part) for name, part in parts.items()}
        if self.goal_space is not None:
            if not self._goal_spaces:
                raise InputError("goal_space: expected at least one space, got an empty list")
            names = map(describe_object, self._goal_spaces)
            fitted = SPACES if self.spaces else ()
            changes["goal_space"] = [
                FITTED_PREFIX + name if name.lower() in fitted else name for name in names
            ]
        if self.selection is not None:
            changes |= dict.fromkeys((*SELECTION_FIELDS, "parents"))
            changes["selection"] = describe_object(self.selection)
        return changes

    def _find_space_file(self, name: str) -> Path:
        if self.spaces is None:
            raise InputError(
                f"spaces: the fitted space {name!r} needs a results directory of the workflow, "
                f"such as {self.settings.results}"
            )
        spaces_path, relative_path = (
            Path(self.spaces).expanduser(),
            Path("holmes/spaces", f"{name}.h5"),
        )
        if is_projection_file(spaces_path):
            if name not in DESCRIPTORS:
                raise InputError(
                    f"spaces: an .npz file cannot hold the network of the {name} space"
                )
            return spaces_path
        if not (spaces_path / relative_path).is_file():
            raise InputError(
                f"spaces: {spaces_path} has no {relative_path}; expected a results directory"
            )
        return spaces_path / relative_path


def _is_object(part: Any) -> bool:
    return part is not None and not isinstance(part, str)
