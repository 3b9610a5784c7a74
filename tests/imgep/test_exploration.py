import h5py
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import openended
from openended import behavior
from openended.api.history import History, ReplayWarning
from openended.base.errors import InputError, ResultError
from openended.goal_spaces.learned import create_model
from openended.imgep.guidance import RecordedGuide
from openended.lenia.settings import LeniaSettings
from openended.lenia.system import Lenia
from openended.representation.model import Model
from openended.storage.checkpoint import Checkpoint, find_checkpoint_directories
from tests.hdf5_helpers import read_contents

pytestmark = pytest.mark.xdist_group("imgep")

RANDOM_RUNS, STAGE_RUNS = 60, 40
RAW_STATISTICS = {"holmes": {"variants": {"raw": {"descriptor": "statistics"}}}}


def run_exploration(variant, **arguments):
    return openended.explore(variant, **{"scale": "smoke", "seed": 5, "threads": 1, **arguments})


def test_same_seed_produces_identical_history(holmes):
    repeated = run_exploration("holmes")
    np.testing.assert_equal(read_contents(repeated.path), read_contents(holmes.path))


def test_random_rollouts_depend_on_seed_not_variant(holmes):
    same, other = (
        run_exploration("random", runs=RANDOM_RUNS),
        run_exploration("random", runs=RANDOM_RUNS, seed=6),
    )
    np.testing.assert_array_equal(same.patterns, holmes.patterns[:RANDOM_RUNS])
    drawn = {same.parameters(run)["mu"] for run in range(RANDOM_RUNS)}
    assert not drawn & {other.parameters(run)["mu"] for run in range(RANDOM_RUNS)}


def test_threads_do_not_change_an_exploration_without_training():
    one, two = (
        run_exploration("raw", config=RAW_STATISTICS, threads=threads) for threads in (1, 2)
    )
    np.testing.assert_equal(
        read_contents(one.path, without=["threads"]), read_contents(two.path, without=["threads"])
    )


def test_every_stored_run_replays_to_its_stored_pattern(holmes):
    system = holmes.system()
    replayed = np.array([holmes.replay(run, system) for run in range(len(holmes))])
    np.testing.assert_array_equal(replayed.astype(np.float16), holmes.patterns)


def test_replay_warns_if_the_final_frame_differs(holmes, tmp_path):
    copy = tmp_path / "copy.h5"
    copy.write_bytes(holmes.path.read_bytes())
    with h5py.File(copy, "r+") as file:
        file["patterns"][7, 0, 0] = 1 - round(holmes.patterns[7, 0, 0])
    with pytest.warns(ReplayWarning, match="run 7"):
        History(copy).replay(7)


def test_each_parent_is_the_past_run_nearest_to_a_goal_inside_the_box():
    history = run_exploration("raw", config=RAW_STATISTICS)
    points = np.array([behavior.statistics_features(pattern) for pattern in history.patterns])
    assert (history.parents[:RANDOM_RUNS] == -1).all()
    for run in range(RANDOM_RUNS, len(history)):
        past, goal = points[:run], history.goals[run]
        assert ((past.min(axis=0) <= goal) & (goal <= past.max(axis=0))).all()
        distances = cdist([goal], past, "seuclidean", V=np.ptp(past, axis=0) ** 2)[0]
        assert distances[history.parents[run]] == pytest.approx(distances.min(), rel=1e-9)


def test_parents_can_be_restricted_to_one_class():
    variants = {"raw": {"descriptor": "spectrum", "parents": "slp"}}
    history = run_exploration("raw", config={"holmes": {"variants": variants}})
    assert set(history.categories[history.parents[RANDOM_RUNS:]]) == {1}


def test_training_stage_runs_after_every_block_except_last(holmes):
    assert list(holmes.stages) == [1, 2, 3, 4]
    assert np.unique(holmes.training["epoch"]).tolist() == list(range(16))


def test_a_frozen_module_keeps_its_weights_and_encodings(holmes):
    assert len(holmes.modules) == 7
    frozen_at = min(stage for stage, changed in holmes.stages.items() if "00" in changed)
    assert frozen_at < max(holmes.stages)
    frozen, final = holmes.model(frozen_at), holmes.model()
    np.testing.assert_equal(frozen.snapshot()["0"], final.snapshot()["0"])
    np.testing.assert_array_equal(frozen.encode(holmes.patterns), final.encode(holmes.patterns))
    before = holmes.model(frozen_at - 1).encode(holmes.patterns)
    assert not np.array_equal(before, final.encode(holmes.patterns))


def test_stored_model_reproduces_stored_leaves_and_points(holmes):
    leaves, points = holmes.model().locate(holmes.patterns)
    np.testing.assert_array_equal(leaves, holmes.leaves)
    np.testing.assert_allclose(points, holmes.points, atol=1e-4)


def test_simulated_guide_selects_the_leaf_with_most_patterns_of_its_class(holmes):
    guided = run_exploration("holmes_slp")
    first = min(guided.feedback)
    np.testing.assert_array_equal(guided.patterns[:first], holmes.patterns[:first])
    for run, scores in guided.feedback.items():
        leaves, _ = guided.model(run // STAGE_RUNS).locate(guided.patterns[:run])
        slps = leaves[guided.categories[:run] == 1]
        assert scores == {leaf: np.count_nonzero(slps == leaf) for leaf in scores}
        goal_leaf_scores = [scores[leaf] for leaf in guided.goal_leaves[run : run + STAGE_RUNS]]
        assert np.mean(np.array(goal_leaf_scores) == max(scores.values())) > 0.9

    replayed = run_exploration("holmes", guide=RecordedGuide(guided.feedback))
    np.testing.assert_array_equal(replayed.patterns, guided.patterns)


def test_scores_for_unknown_leaf_are_rejected():
    with pytest.raises(InputError, match="'011': 1"):
        run_exploration("holmes", guide=RecordedGuide({RANDOM_RUNS: {"011": 1}}))


def test_repeatedly_interrupted_exploration_equals_uninterrupted_one(holmes, tmp_path, monkeypatch):
    saves, save = [], Checkpoint.save_state

    def save_or_interrupt(checkpoint, state):
        saves.append(len(saves))
        if len(saves) % 23 == 0:
            raise KeyboardInterrupt
        save(checkpoint, state)

    monkeypatch.setattr(Checkpoint, "is_save_due", lambda checkpoint: True)
    monkeypatch.setattr(Checkpoint, "save_state", save_or_interrupt)
    out, interruptions = tmp_path / "run.h5", 0
    while not out.exists():
        try:
            run_exploration("holmes", out=out)
        except KeyboardInterrupt:
            interruptions += 1
    assert interruptions >= 6
    np.testing.assert_equal(read_contents(out), read_contents(holmes.path))
    assert find_checkpoint_directories(out) == []


def test_representation_collapse_is_reported_and_rollouts_are_saved(tmp_path, monkeypatch):
    def locate_at_origin(model, patterns):
        return np.full(len(patterns), "0"), np.zeros((len(patterns), 16))

    monkeypatch.setattr(Model, "locate", locate_at_origin)
    with pytest.raises(ResultError, match="after 40 runs, the representation collapsed"):
        run_exploration("vae", out=tmp_path / "run.h5")
    history = History(tmp_path / "run.h5")
    assert (len(history), "collapsed" in history.failure) == (STAGE_RUNS, True)


def test_ancestry_starts_at_a_random_rollout(holmes):
    lineage = holmes.ancestry(len(holmes) - 1)
    assert lineage[0] < RANDOM_RUNS
    assert holmes.parents[lineage[1:]].tolist() == lineage[:-1]
    with pytest.raises(InputError, match="expected 0 to 199, got -1"):
        holmes.ancestry(-1)


@pytest.mark.parametrize(
    "arguments",
    [
        lambda n: {"system": Lenia(LeniaSettings(size=32, steps=20 + n, R=(2, 4)))},
        lambda n: {"guide": RecordedGuide({62 + n: {"0": 1.0}})},
    ],
    ids=["Lenia's settings", "a guide's attributes"],
)
@pytest.mark.parametrize("changed", [0, 1])
def test_a_checkpoint_is_resumed_only_with_equal_objects(arguments, changed, tmp_path, monkeypatch):
    def interrupt_after_first_batch(explorer):
        if len(explorer.journal):
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "is_save_due", lambda checkpoint: True)
    seen, common = [], {"out": tmp_path / "run.h5", "runs": 32}
    with pytest.raises(KeyboardInterrupt):
        run_exploration("random", watch=interrupt_after_first_batch, **common, **arguments(0))
    history = run_exploration(
        "random", watch=lambda now: seen.append(len(now.journal)), **common, **arguments(changed)
    )
    assert seen[0] == (0 if changed else 16)
    np.testing.assert_array_equal(history.replay(3).astype("f2"), history.patterns[3])


def test_history_raises_if_its_file_was_replaced(tmp_path):
    first = run_exploration("random", runs=8, out=tmp_path / "run.h5")
    run_exploration("random", runs=8, seed=6, out=tmp_path / "run.h5", overwrite=True)
    with pytest.raises(InputError, match="has been replaced"):
        first.parameters(0)


def test_stale_boxes_include_the_untrained_encodings():
    boxes = []

    def record_box(explorer):
        if len(explorer.journal) == RANDOM_RUNS:
            boxes.append(explorer.reached.niche("0"))

    config = {"holmes": {"exploration": {"stale_boxes": True}}}
    history = run_exploration("vae", runs=RANDOM_RUNS + 1, config=config, watch=record_box)
    untrained = create_model(history.settings_json, history.observation_shape, "cpu")
    points = untrained.encode(history.patterns[:STAGE_RUNS])
    assert np.all((boxes[0].low - 1e-5 <= points) & (points <= boxes[0].high + 1e-5))


def test_a_history_records_the_device_and_precision_of_its_network(monkeypatch):
    monkeypatch.setattr(Model, "device", "meta")
    history = run_exploration(
        "vae", runs=8, config={"holmes": {"training": {"precision": "bfloat16"}}}
    )
    with h5py.File(history.path) as file:
        assert (file.attrs["device"], file.attrs["precision"]) == ("meta", "bfloat16")
