import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openended import walker
from openended.base.errors import InputError
from openended.walker.physics.arithmetic import compute_cos_sin, tanh
from tests.walker.factories import (
    assert_identical,
    create_level_courses,
    replay_actions,
    sample_dense_controllers,
    sample_graphs,
)
from tests.walker.policies import create_reference_policy

EIGHT_STEPS = walker.WalkerSettings(max_steps=8)
GENERATORS = st.integers(0, 2**32 - 1).map(np.random.default_rng)
GRAPH = {
    "node_start": [0, 4],
    "bias": np.zeros(4),
    "link_start": [0, 1, 1, 1, 2],
    "source": [0, 27],
    "weight": [1.0, 1.0],
}


def record_episodes(controllers):
    count = len(controllers)
    return walker.evaluate(
        controllers, create_level_courses(count), np.ones(count), settings=EIGHT_STEPS, record=True
    )


def assert_actions_match_reference(controllers):
    for index, actions in enumerate(record_episodes(controllers).actions):
        policy, observations = (
            create_reference_policy(controllers.take([index])),
            replay_actions(create_level_courses()[0], 1, actions)[0],
        )
        np.testing.assert_allclose(
            actions, [policy(row.astype(float)) for row in observations[:-1]], atol=2e-5
        )


@given(GENERATORS, st.lists(st.integers(1, 50), max_size=3))
def test_dense_actions_match_reference(rng, hidden):
    assert_actions_match_reference(sample_dense_controllers(rng, 3, (*hidden, 4)))


@given(GENERATORS)
def test_graph_actions_match_reference(rng):
    assert_actions_match_reference(sample_graphs(rng, 3))


def test_backward_link_reads_previous_step_and_forward_link_current_step():
    # The first action reads the second, and the third reads it too.
    graph = walker.GraphControllers([0, 4], [0, 0.5, 0, 0], [0, 1, 1, 2, 2], [25, 25], [1, 1])
    once, twice = np.tanh(0.5), np.tanh(np.tanh(0.5))
    expected = [[0, once, twice, 0], [twice, once, twice, 0]]
    np.testing.assert_allclose(record_episodes(graph).actions[0, :2], expected, atol=1e-6)


def test_dense_network_and_equivalent_graph_give_identical_episodes():
    gait = walker.example_gait()
    links = 24 * np.arange(5), np.tile(np.arange(24), 4), gait.weights[0][0].T.ravel()
    assert_identical(
        record_episodes(walker.GraphControllers([0, 4], gait.biases[0][0], *links)),
        record_episodes(gait),
    )


@pytest.mark.parametrize("create", [sample_dense_controllers, sample_graphs])
def test_take_and_concatenate_preserve_networks(create):
    batch = create(np.random.default_rng(0), 5)
    concatenated = type(batch).concatenate([batch.take([4, 4]), batch.take([]), batch.take([0, 2])])
    assert_identical(record_episodes(concatenated), record_episodes(batch), [4, 4, 0, 2])


def test_link_targets_are_relative_to_their_network():
    assert walker.GraphControllers(**GRAPH).take([0, 0]).target.tolist() == [24, 27, 24, 27]


def test_elementary_functions_meet_their_tolerance():
    values = np.float32(np.linspace(-12, 12, 2001))
    np.testing.assert_allclose([tanh(x) for x in values], np.tanh(values), rtol=0, atol=1e-6)
    expected = np.column_stack([np.cos(values), np.sin(values)])
    np.testing.assert_allclose([compute_cos_sin(x) for x in values], expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("weights", "biases", "message"),
    [
        ([], [], "one array for each layer"),
        ([(2, 24, 4)], [(2, 4), (2, 4)], "one array for each layer"),
        ([(24, 4)], [(4,)], r"weights\[0\] must have shape"),
        ([(2, 23, 4)], [(2, 4)], r"weights\[0\] must have shape"),
        ([(2, 24, 5)], [(2, 5)], r"weights\[0\] must have shape"),
        ([(2, 24, 4)], [(3, 4)], r"biases\[0\] must have shape"),
        ([(2, 24, 8), (2, 9, 4)], [(2, 8), (2, 4)], r"weights\[1\] must have shape \(2, 8, 4\)"),
        ([(2, 24, 0), (2, 0, 4)], [(2, 0), (2, 4)], "non-empty layers"),
        ([(1, 24, 4093), (1, 4093, 4)], [(1, 4093), (1, 4)], "at most 4096 nodes"),
    ],
)
def test_mismatched_layer_shapes_are_rejected(weights, biases, message):
    with pytest.raises(InputError, match=message):
        walker.DenseControllers(list(map(np.zeros, weights)), list(map(np.zeros, biases)))


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e13])
def test_nonfinite_or_too_large_parameters_are_rejected(value):
    for name, create in {
        "weights": lambda: walker.DenseControllers([np.full((1, 24, 4), value)], [np.ones((1, 4))]),
        "biases": lambda: walker.DenseControllers([np.ones((1, 24, 4))], [[[0, 0, value, 0]]]),
        "weight": lambda: walker.GraphControllers(**GRAPH | {"weight": [0, value]}),
        "bias": lambda: walker.GraphControllers(**GRAPH | {"bias": [0, 0, value, 0]}),
    }.items():
        with pytest.raises(InputError, match=f"^{name}.* must (be finite|be within)"):
            create()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"source": [0, 28]}, r"source\[1\] must be one of its network's 28 slots"),
        ({"source": [-1, 0]}, r"source must be in \[0"),
        ({"source": [0.0, 1.0]}, "source must be a vector of integers"),
        ({"source": [0]}, "must have 5 and 2 entries"),
        ({"link_start": [0, 2]}, "must have 5 and 2 entries"),
        ({"link_start": [0, 2, 1, 1, 2]}, "link_start must be non-decreasing from 0 to 2"),
        ({"node_start": [0, 3]}, "node_start must be non-decreasing from 0 to 4"),
        ({"node_start": [0, 1, 4]}, "4 to 4096 nodes"),
    ],
)
def test_inconsistent_graphs_are_rejected(changes, message):
    with pytest.raises(InputError, match=message):
        walker.GraphControllers(**GRAPH | changes)


def test_out_of_range_indices_and_mixed_shapes_are_rejected():
    gait = walker.example_gait()
    with pytest.raises(InputError, match=r"indices must be in \[0, 0\]"):
        gait.take([1])
    with pytest.raises(InputError, match="one network shape"):
        walker.DenseControllers.concatenate(
            [gait, sample_dense_controllers(np.random.default_rng(0), 1)]
        )
