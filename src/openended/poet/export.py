"""Conversion of a controller to a `Policy`, and export of a policy as a standalone Python file."""

import inspect
from pathlib import Path

import numpy as np

from openended.base.errors import InputError
from openended.poet import policy as policy_module
from openended.poet.policy import Policy
from openended.storage.files import StrPath, write_atomically
from openended.walker.controllers import OBSERVATIONS, Controllers, GraphControllers

_FACTORY_SOURCE = '''

def create_policy() -> Policy:
    """Return the exported policy."""
    return Policy(LAYERS)


LAYERS = [
'''


def convert_to_policy(controller: Controllers) -> Policy:
    """Return the policy that computes the same actions as the batch of one `controller`."""
    if isinstance(controller, GraphControllers):
        bounds = controller.link_start[1:-1]
        sources, weights = np.split(controller.source, bounds), np.split(controller.weight, bounds)
        return Policy(list(zip(sources, weights, controller.bias[:, None], strict=True)))
    starts = np.cumsum([0, OBSERVATIONS, *controller.widths])
    return Policy(
        [
            (np.arange(starts[index], starts[index + 1]), weights[0], biases[0])
            for index, (weights, biases) in enumerate(
                zip(controller.weights, controller.biases, strict=True)
            )
        ]
    )


def export_policy(policy: Policy, out: StrPath) -> None:
    """Write a Python module whose `create_policy()` returns `policy` and needs only NumPy.

    Raises:
        InputError: `out` does not end in ".py".
    """
    if Path(out).suffix != ".py":
        raise InputError(f"out: a policy is exported as a .py file; got {out}")
    rows = "".join(f"    {[array.tolist() for array in layer]},\n" for layer in policy.layers)
    source = f"{inspect.getsource(policy_module)}{_FACTORY_SOURCE}{rows}]\n"
    with write_atomically(out) as temporary_path:
        temporary_path.write_text(source, encoding="utf-8")
