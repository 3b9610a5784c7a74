import numpy as np
import pytest

import openended
from openended.base.user_code import load_instance
from openended.storage.checkpoint import Checkpoint
from tests.api.helpers import create_arguments
from tests.imgep.systems import Disc, compute_moments

PARTS = """
from pathlib import Path
from tests.imgep.systems import Disc, compute_moments

class Guide:
    def feedback(self, explorer):
        return {"0": VALUE}

def describe(patterns):
    return compute_moments(patterns) + VALUE
"""


class SlottedDisc:
    __slots__ = ("limit",)
    sample, mutate = Disc.sample, Disc.mutate
    observation_shape = (32, 32)

    def __init__(self, limit):
        self.limit = limit

    def run(self, parameters):
        return np.minimum(Disc.run(self, parameters), self.limit)


def create_system(**attributes):
    system = Disc()
    vars(system).update(attributes)
    return system


def write_parts(directory, value):
    (directory / "parts.py").write_text(PARTS.replace("VALUE", str(value)))
    return f"{directory}/parts.py"


def write_data_file(directory, value):
    (directory / "table.csv").write_text(str(value))
    return [directory / "table.csv"]


CASES = {
    "slots": lambda directory, value: {"system": SlottedDisc(1 - value / 2)},
    "function attribute": lambda directory, value: {"system": create_system(f=lambda: value)},
    "data file": lambda directory, value: {
        "system": create_system(data_files=write_data_file(directory, value))
    },
    "guide code": lambda directory, value: {
        "guide": load_instance(f"{write_parts(directory, value)}:Guide", "guide")
    },
    "goal space code": lambda directory, value: {
        "goal_space": f"{write_parts(directory, value)}:describe"
    },
    "goal space closure": lambda directory, value: {
        "goal_space": lambda patterns: compute_moments(patterns) + value
    },
}


@pytest.mark.parametrize("create_parts", CASES.values(), ids=CASES)
def test_checkpoint_is_resumed_only_with_identical_components(create_parts, tmp_path, monkeypatch):
    monkeypatch.setattr(Checkpoint, "is_save_due", lambda checkpoint: True)

    def count_restored_rollouts(value):
        counts = []

        def interrupt_after_first_batch(explorer):
            counts.append(len(explorer.journal))
            if len(counts) == 2:
                raise KeyboardInterrupt

        arguments = create_arguments(out=tmp_path / "run.h5", **create_parts(tmp_path, value))
        with pytest.raises(KeyboardInterrupt):
            openended.explore("frontier", watch=interrupt_after_first_batch, **arguments)
        return counts[0]

    assert [count_restored_rollouts(value) for value in (0, 1, 0)] == [0, 0, 7]
