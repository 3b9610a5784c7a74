"""Choosing the system with which a history's rollouts are replayed."""

from typing import cast

from openended.api.history import History
from openended.base.errors import InputError
from openended.imgep.protocols import System


def load_explored_system(history: History, user_system: System | None) -> System:
    """Return the Lenia of `history`, or `user_system`. Never load code named in `history`."""
    if reason := get_replay_unavailable_reason(history, user_system):
        raise InputError(reason)
    return cast(System, history.system() if history.spec.lenia else user_system)


def get_replay_unavailable_reason(history: History, system: System | None) -> str:
    """Return why `system` cannot replay the rollouts of `history`, or "" if it can."""
    class_name = str(history.spec.system).rpartition(":")[2].rpartition(".")[2]
    if history.spec.lenia or (system is not None and type(system).__name__ == class_name):
        return ""
    is_built_in = str(history.spec.system).startswith("openended.")
    reference = history.spec.system if is_built_in else f"FILE.py:{class_name}"
    return f"To replay a rollout of {class_name}, pass --system {reference}"
