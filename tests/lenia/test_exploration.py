import numpy as np
import pytest

import openended
from openended.lenia import FlowLenia, Lenia, LeniaSettings

SETTINGS = {"size": 32, "steps": 12, "R": (3, 5), "motion_steps": 4, "glide_horizon": 0}
SYSTEMS = {
    "lenia": Lenia(LeniaSettings(channels=3, **SETTINGS)),
    "flow": FlowLenia(channels=2, **SETTINGS),
}


@pytest.mark.parametrize("name", SYSTEMS)
@pytest.mark.parametrize(
    ("variant", "goal_space"),
    [("holmes", None), ("simclr", None), ("frontier", None), ("frontier", "motion")],
)
def test_explorers_run_on_several_channels(name, variant, goal_space):
    system = SYSTEMS[name]
    schedule = {"random_runs": 30, "stage_runs": 30, "epochs": 1}
    history = openended.explore(
        variant,
        system=system,
        goal_space=goal_space,
        scale="smoke",
        runs=40,
        threads=1,
        config={"holmes": {"exploration": schedule}},
    )
    assert history.patterns.shape == (40, *system.observation_shape)
    assert history.parents[-1] >= 0
    replayed = history.replay(39, system).astype(np.float16)
    np.testing.assert_array_equal(replayed, history.patterns[39])
    np.testing.assert_array_equal(np.isfinite(history.features["speed"]), history.categories == 1)
