import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openended.base.errors import InputError
from openended.lenia import Rule, engine, frames, simulate
from tests.lenia import oracle
from tests.lenia.factories import LIFE, create_noise

RULE = Rule(R=5, T=4, mu=0.3, sigma=0.06, beta=(0.4, 1.0))


@pytest.mark.parametrize("case", range(13))
def test_rollouts_match_the_reference_vectors(reference, case):
    with np.load(reference / "lenia" / "rollouts.npz") as file:
        recorded = {name: values[case] for name, values in file.items()}
    numbers = (recorded[name] for name in ("R", "T", "mu", "sigma"))
    rule = Rule(*numbers, recorded["beta"][: recorded["n_rings"]])
    assert recorded["drift"][0] <= 1e-3
    for steps, drift in zip((1, 10, 199), recorded["drift"], strict=True):
        if drift <= 1e-3:
            error = np.abs(simulate(recorded["initial"], rule, steps) - recorded[f"after_{steps}"])
            assert error.max() <= max(1e-5, 10 * drift)


def assert_updates_match_oracle(initial, rule):
    """Compare single updates from the compiled state, so that chaos cannot amplify rounding."""
    before, *later = frames(initial, rule, 3)
    for after in later:
        error = np.abs(after - oracle.apply_update(before, rule))
        if rule.growth == "step":
            distance = np.abs(oracle.compute_potential(before, rule.kernels[0], rule.R) - rule.mu)
            error[np.abs(distance - rule.sigma) < 1e-6] = 0
        assert error.max() < 1e-6 / rule.sigma
        before = after


@pytest.mark.parametrize("growth", oracle.BELLS)
@pytest.mark.parametrize("core", oracle.CORES)
def test_every_core_and_growth_follows_its_formula(core, growth):
    rule = Rule(6.5, 3, 0.48, 0.04, (0.5, 0, 1), core, growth)
    assert_updates_match_oracle(create_noise(32, 64), rule)


@pytest.mark.parametrize("side", [3, 4, 8, 16, 31, 64, 65, 80, 100, 128, 256, 272, 512])
def test_every_grid_size_wraps_at_maximum_kernel_radius(side):
    assert_updates_match_oracle(
        create_noise(side, side), Rule(min(41, (side + 1) // 2), 5, 0.47, 0.03)
    )


@given(st.integers(3, 90), st.integers(3, 90), st.floats(0, 1), st.integers(0, 2**32))
def test_random_rules_match_the_equations_on_rectangles(rows, width, reach, seed):
    rng = np.random.default_rng(seed)
    radius = 1.5 + reach * ((min(rows, width) + 1) // 2 - 1.5)
    rule = Rule(radius, rng.uniform(1, 20), *rng.uniform(0.02, 0.6, 2), rng.random(seed % 3 + 1))
    assert_updates_match_oracle(create_noise(rows, width) ** 2, rule)


@pytest.mark.parametrize("shape", [(20, 23), (64, 64)])
def test_game_of_life_is_simulated_exactly(shape):
    cells = initial = create_noise(*shape) < 0.35
    for _ in range(60):
        block = sum(np.roll(cells, offset, (0, 1)) * 1 for offset in oracle.list_offsets(1.5))
        cells = (block == 3) | (cells & (block == 4))
    assert cells.any()
    np.testing.assert_array_equal(simulate(initial, LIFE, 60), cells)


@pytest.mark.parametrize("side", [50, 64])
@pytest.mark.parametrize(("mu", "is_stationary"), [(0.3, False), (0.9, True)])
def test_early_stopping_and_chunking_are_bitwise_exact(side, mu, is_stationary, monkeypatch):
    initial, rule = create_noise(side, side) * 0.6, replace(RULE, mu=mu)
    states = [initial]
    for _ in range(40):
        states.append(simulate(states[-1], rule, 1))
    assert np.array_equal(*states[-2:]) == is_stationary
    np.testing.assert_array_equal(list(frames(initial, rule, 40)), states)
    np.testing.assert_array_equal(simulate(initial, rule, 40), states[-1])
    monkeypatch.setattr(engine, "_MAX_UPDATES_PER_CALL", 30_000)
    np.testing.assert_array_equal(simulate(initial, rule, 40), states[-1])


def test_concurrent_simulations_are_bitwise_equal():
    worlds = [create_noise(64, width) * 0.6 for width in range(60, 68)]
    with ThreadPoolExecutor(4) as pool:
        for world, final in zip(worlds, pool.map(simulate, worlds, [RULE] * 8), strict=True):
            np.testing.assert_array_equal(final, simulate(world, RULE))


def test_a_generic_cpu_target_gives_the_same_result(tmp_path):
    worlds = {"wrapping": create_noise(64, 64), "with_halo": create_noise(30, 45)}
    np.savez(tmp_path / "in.npz", **worlds)
    program = (
        "import numpy as np; from openended.lenia import Rule, simulate\n"
        "from openended.base.simd import NATIVE_WIDTH; assert NATIVE_WIDTH == 8\n"
        f"np.savez('out', **{{k: simulate(v, {RULE}, 2) for k, v in np.load('in.npz').items()}})"
    )
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)
    for name, final in np.load(tmp_path / "out.npz").items():
        np.testing.assert_allclose(final, simulate(worlds[name], RULE, 2), atol=1e-5)


def test_any_memory_layout_is_accepted_and_not_modified():
    initial = create_noise(40, 64) * 0.6
    original, final = initial.copy(), simulate(initial, RULE, 5)
    assert final.dtype == np.float32
    np.testing.assert_array_equal(initial, original)
    for same in (initial.tolist(), np.asfortranarray(initial), initial.astype(">f8")):
        np.testing.assert_array_equal(simulate(same, RULE, np.int8(5)), final)


@pytest.mark.parametrize("change", [{"beta": (0, 0)}, {"R": 1}, {"R": 2, "beta": (1, 0)}])
def test_an_all_zero_kernel_clears_the_world(change):
    rule = replace(RULE, mu=0, **change)
    np.testing.assert_array_equal(simulate(create_noise(16, 16), rule, 0), create_noise(16, 16))
    assert not simulate(create_noise(16, 16), rule, 1).any()


def test_rule_fields_are_json_serializable():
    rule = Rule(np.int64(5), np.int32(4), np.float64(0.3), 0.06, np.array([0.4, 1]))
    assert Rule(**json.loads(json.dumps(vars(rule)))) == RULE


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("R", value) for value in (0, "13", True, 10**9)],
        *[("beta", value) for value in ((), "1", 1.0, (-1,), (np.inf,))],
        *[("T", 0.1), ("mu", np.nan), ("sigma", 0), ("core", 1), ("growth", "gauss")],
    ],
)
def test_invalid_rules_are_rejected(name, value):
    with pytest.raises(InputError, match=f"{name}: expected"):
        replace(RULE, **{name: value})


@pytest.mark.parametrize(
    ("initial", "steps", "name"),
    [
        *[(create_noise(16, 16) * factor, 1, "initial") for factor in (255, -1, np.nan, 1j)],
        *[
            (shape, 1, "initial")
            for shape in (create_noise(16), create_noise(2, 16, 16), [[0], [0, 1]])
        ],
        *[(create_noise(16, 16), steps, "steps") for steps in (-1, 1.5, 10**12)],
        (create_noise(8, 16), 1, "rule"),
    ],
)
def test_invalid_arguments_are_rejected(initial, steps, name):
    for run in (simulate, frames):
        with pytest.raises(InputError, match=f"{name}: expected"):
            run(initial, RULE, steps)
