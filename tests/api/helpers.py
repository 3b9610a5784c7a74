import numpy as np

from tests.hdf5_helpers import read_contents
from tests.imgep.systems import Disc


def create_arguments(*, exploration=(), variants=(), **arguments):
    """Return arguments for a 50-rollout exploration whose tree splits within one second."""
    budget = {"runs": 50, "random_runs": 14, "stage_runs": 12, "epochs": 2, "min_living": 4}
    tree = {"first_split_epoch": 3, "min_leaf_epochs": 2, "min_leaf_draws": 4, "max_splits": 2}
    holmes = {"exploration": budget | dict(exploration), "tree": tree, "variants": dict(variants)}
    defaults = {"scale": "smoke", "system": Disc, "threads": 1, "batch_size": 1}
    return defaults | {"config": {"holmes": holmes}} | arguments


def assert_equal_histories(actual, expected):
    np.testing.assert_equal(
        read_contents(actual.path, without=["threads"]),
        read_contents(expected.path, without=["threads"]),
    )
