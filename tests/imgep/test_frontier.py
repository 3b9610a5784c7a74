import numpy as np
import pytest

import openended
from openended import behavior, metrics
from openended.base.errors import InputError
from openended.imgep.novelty import compute_novelty, estimate_child_novelty, project_pca
from openended.imgep.rounds import compute_round_start
from openended.storage.checkpoint import Checkpoint
from tests.hdf5_helpers import read_contents
from tests.imgep.systems import Disc

pytestmark = pytest.mark.xdist_group("imgep")

RANDOM_RUNS = 30
VARIANTS = {
    "raw": {"descriptor": "statistics", "frontier": {}, "parents": "slp"},
    "holmes": {"frontier": {}},
}


def run_exploration(variant="frontier", **arguments):
    defaults = {"scale": "smoke", "seed": 5, "threads": 1}
    config = {"holmes": {"variants": VARIANTS}}
    return openended.explore(variant, config=config, **defaults | arguments)


@pytest.fixture(scope="module")
def frontier():
    return run_exploration()


def test_frontier_samples_half_as_many_random_rollouts(frontier):
    assert np.flatnonzero(frontier.parents < 0).tolist() == list(range(RANDOM_RUNS))
    random = run_exploration("random", runs=RANDOM_RUNS)
    np.testing.assert_array_equal(frontier.patterns[:RANDOM_RUNS], random.patterns)


def test_each_parent_is_in_the_top_share_of_its_class(frontier):
    for run in range(RANDOM_RUNS, len(frontier)):
        parent, ranked_count = frontier.parents[run], run // 25 * 25
        same_class = np.flatnonzero(
            frontier.categories[:ranked_count] == frontier.categories[parent]
        )
        novelties = compute_novelty(project_pca(frontier.points[same_class], 6), 3)
        scores = estimate_child_novelty(same_class, novelties, frontier.parents[:ranked_count])
        higher_score_count = np.count_nonzero(scores > scores[same_class == parent].item())
        assert higher_score_count < max(5, round(0.15 * len(same_class)))
    dead, slp, tlp = np.bincount(frontier.categories[frontier.parents[RANDOM_RUNS:]])
    assert (dead, slp / (slp + tlp)) == (0, pytest.approx(0.5, abs=0.15))


def test_total_ranked_count_is_linear_in_rollout_count():
    for runs in (5000, 50_000, 1_000_000):
        starts = [compute_round_start(runs)]
        while starts[-1] > 25:
            starts.append(compute_round_start(starts[-1] - 1))
        assert 0.98 * runs <= starts[0] <= runs
        assert sum(starts) < 52 * runs


def test_parents_can_be_restricted_to_one_class():
    history = run_exploration("raw")
    assert set(history.categories[history.parents[RANDOM_RUNS:]]) == {1}


def test_parents_belong_to_selected_leaf():
    history = run_exploration("holmes")
    last_stage = np.arange(160, len(history))
    leaves, parents = history.goal_leaves[last_stage], history.parents[last_stage]
    has_living = np.isin(leaves, history.leaves[:150][history.categories[:150] > 0])
    assert len(set(leaves[has_living])) > 1
    np.testing.assert_array_equal(history.leaves[parents][has_living], leaves[has_living])
    assert history.categories[parents][has_living].all()


@pytest.mark.parametrize("variant", ["frontier", "holmes"])
def test_frontier_resumes_bit_for_bit(variant, tmp_path, monkeypatch):
    expected, out, stops = run_exploration(variant), tmp_path / "run.h5", [41, 88, 125, 163, 171]

    seen = [0]

    def watch(explorer):
        seen.append(len(explorer.journal))
        if seen[-1] in stops:
            stops.remove(seen[-1])
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "is_save_due", lambda checkpoint: seen[-1] + 1 in stops)
    for _ in range(len(stops)):
        with pytest.raises(KeyboardInterrupt):
            run_exploration(variant, out=out, watch=watch)
    run_exploration(variant, out=out, watch=watch)
    assert seen == sorted(seen), "the exploration restarted instead of resuming"
    np.testing.assert_equal(read_contents(out), read_contents(expected.path))


def test_thread_count_does_not_change_patterns(frontier):
    np.testing.assert_array_equal(run_exploration(threads=2).patterns, frontier.patterns)


def test_frontier_exceeds_the_sampling_range_of_a_minimal_system():
    history = run_exploration(system=Disc)
    assert max(history.parameters(run)["radius"] for run in range(len(history))) > 8


@pytest.mark.parametrize("brightness", [0, 0.5])
def test_frontier_finishes_if_all_patterns_are_dead_or_equal(brightness):
    blank = type("Blank", (Disc,), {"run": lambda self, p: np.full((32, 32), brightness)})
    assert (
        run_exploration(system=blank, runs=80).parents[RANDOM_RUNS:] >= 0
    ).sum() == 80 - RANDOM_RUNS


def test_only_frontier_selection_passes_a_mutation_strength():
    strengths = []

    class Stepping(Disc):
        def mutate(self, parameters, rng, strength="none"):
            strengths.append(strength)
            return super().mutate(parameters, rng)

    run_exploration(system=Stepping)
    quantiles = np.quantile(np.log(strengths) / np.log(0.03), [0, 0.5, 1])
    assert quantiles == pytest.approx([0, 0.5, 1], abs=0.12)
    run_exploration("vae", system=Stepping, runs=61)
    assert strengths[-1] == "none"


def test_frontier_fills_more_bins_of_a_given_space_than_random_search(tmp_path):
    def compute_features(history):
        return [behavior.statistics_features(pattern) for pattern in history.patterns]

    space = behavior.fit_pca(compute_features(run_exploration("random", seed=6)))
    np.savez(tmp_path / "space.npz", size=32, **space.to_state())
    history = run_exploration("frontier_statistics", spaces=tmp_path / "space.npz", runs=400)
    np.testing.assert_array_equal(history.points, space(compute_features(history)))
    random = space(compute_features(run_exploration("random", runs=400)))
    assert metrics.binned_diversity(history.points) > 1.2 * metrics.binned_diversity(random)

    with pytest.raises(InputError, match="expected the spectrum space, got the statistics"):
        run_exploration("bc_spectrum", spaces=tmp_path / "space.npz")
    with pytest.raises(InputError, match="cannot hold the network"):
        run_exploration("bc_beta_vae", spaces=tmp_path / "space.npz")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"frontier": {}}, "random search has no parents"),
        ({"appearance": True, "space": "spectrum"}, "one goal space"),
        ({"appearance": True, "frontier": {"strength": [1, 0.1]}}, r"expected \[low, high\]"),
        ({"appearance": True, "frontier": {"strength": [0, 1]}}, "greater than 0"),
    ],
)
def test_conflicting_settings_are_rejected(row, message):
    with pytest.raises(InputError, match=message):
        openended.explore("mine", config={"holmes": {"variants": {"mine": row}}})
