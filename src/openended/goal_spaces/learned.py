"""Goal spaces that are trained during an exploration, and loading them from a history."""

import json
from typing import Any

from openended.base.errors import InputError
from openended.base.runtime import Device
from openended.base.user_code import load_reference
from openended.imgep.history import History
from openended.representation.factory import create
from openended.representation.model import Model
from openended.representation.settings import (
    ModelSettings,
    MonolithSettings,
    TrainingSettings,
    TreeSettings,
)
from openended.storage import hdf5


def create_model(
    settings_json: str, observation_shape: tuple[int, ...], device: Device, **options: Any
) -> Model:
    """Create the untrained model of the exploration whose settings are `settings_json`.

    Args:
        options: Further arguments of `representation.create`.
    """
    settings = json.loads(settings_json)
    sections = {"training": TrainingSettings, "tree": TreeSettings, "monolith": MonolithSettings}
    options |= {name: cls(**settings[name]) for name, cls in sections.items() if settings[name]}
    model = ModelSettings(**settings["strategy"]["model"])
    return create(
        model, observation_shape=observation_shape, seed=settings["seed"], device=device, **options
    )


def load_model(history: History, stage: int | None = None, encoder: Any = None) -> Model:
    """Load the model of `history` on the CPU: the final one, or its encoders after `stage`.

    Args:
        encoder: The exploration's argument `encoder`, if it had one.
    """
    if not json.loads(history.settings_json)["strategy"]["model"]:
        raise InputError(f"{history.path}: variant {history.variant} has no trained model")
    if history.encoder_name and encoder is None:
        raise InputError(
            f"{history.path} was trained with {history.encoder_name}; pass that as the encoder"
        )
    if isinstance(encoder, str):
        encoder = load_reference(encoder, "encoder")
    if stage is not None and stage not in history.stages:
        raise InputError(f"stage: expected one of {list(history.stages)}, got {stage}")
    model = create_model(history.settings_json, history.observation_shape, "cpu", encoder=encoder)
    with history.open_file() as file:
        if stage is None:
            model.load_state(hdf5.read_state(file["model"]))
        else:
            groups = {
                module: file[f"stages/{earlier}/{module}"]
                for earlier, changed in history.stages.items()
                if earlier <= stage
                for module in changed
            }
            model.load_snapshot({name: hdf5.read_state(group) for name, group in groups.items()})
    return model
