import numpy as np
import pytest

import openended
from openended.storage.checkpoint import Checkpoint, find_checkpoint_directories
from tests.api.helpers import assert_equal_histories, create_arguments
from tests.imgep.systems import ColorDisc, Disc, UnstableDisc


def run_in_batches(explorer, batch_size, rng):
    while not explorer.finished:
        proposals = explorer.ask(batch_size)
        for position in rng.permutation(len(proposals)):
            explorer.tell(proposals[position].index, Disc().run(proposals[position].parameters))
    return explorer.write_history()


@pytest.mark.parametrize("variant", ["random", "frontier", "holmes_slp"])
def test_sequential_ask_tell_history_equals_explore(variant):
    explorer = openended.create_explorer(variant, **create_arguments())
    history = run_in_batches(explorer, 1, np.random.default_rng(0))
    assert_equal_histories(history, openended.explore(variant, **create_arguments()))


def test_result_order_within_a_batch_does_not_change_the_history():
    first, second = (
        run_in_batches(openended.create_explorer("holmes", **create_arguments()), 5, rng)
        for rng in np.random.default_rng(0).spawn(2)
    )
    assert_equal_histories(first, second)


@pytest.mark.parametrize("variant", ["frontier", "holmes"])
@pytest.mark.parametrize("seed", range(2))
def test_late_results_failures_and_restarts_cause_no_data_loss(
    variant, seed, tmp_path, monkeypatch
):
    rng, system = np.random.default_rng(seed), Disc()
    monkeypatch.setattr(Checkpoint, "is_save_due", lambda checkpoint: rng.random() < 0.1)
    arguments = create_arguments(out=tmp_path / "run.h5")
    explorer, proposed, failed = openended.create_explorer(variant, **arguments), {}, []
    while not explorer.finished:
        for proposal in explorer.ask(6):
            assert proposed.setdefault(proposal.index, proposal.parameters) == proposal.parameters
        pending = [proposal.index for proposal in explorer.pending]
        # Rollout 3 arrives last.
        for index in rng.permutation([i for i in pending if i != 3] or pending)[:4]:
            failed += [index] * (rng.random() < 0.15)
            explorer.tell(index, None if index in failed else system.run(proposed[index]))
        if rng.random() < 0.3:
            pending = [proposal.index for proposal in explorer.pending]
            explorer = openended.create_explorer(variant, **arguments)
            assert [proposal.index for proposal in explorer.pending] == pending
    history = explorer.write_history()

    assert history.read_parameters(range(50)) == [proposed[index] for index in range(50)]
    assert np.flatnonzero(history.failed).tolist() == sorted(failed)
    expected = [system.run(proposed[index]) * (index not in failed) for index in range(50)]
    np.testing.assert_array_equal(history.patterns, np.array(expected, np.float16))
    assert not {3, *failed} & set(history.parents)
    np.testing.assert_array_equal(history.leaves == "", history.failed)
    assert len(history.stages) >= (3 if variant == "holmes" else 0)
    assert find_checkpoint_directories(history.path) == []


def test_restart_after_every_batch_does_not_change_the_history(tmp_path):
    arguments = create_arguments(out=tmp_path / "run.h5", runs=40)
    while not (explorer := openended.create_explorer("holmes", **arguments)).finished:
        indices = [proposal.index for proposal in explorer.ask(7)]
        explorer = openended.create_explorer("holmes", **arguments)
        proposals = explorer.ask(7)
        assert [proposal.index for proposal in proposals] == indices
        for proposal in proposals:
            explorer.tell(proposal.index, Disc().run(proposal.parameters))
    uninterrupted = openended.create_explorer("holmes", **create_arguments(runs=40))
    expected = run_in_batches(uninterrupted, 7, np.random.default_rng(0))
    assert_equal_histories(explorer.write_history(), expected)


def test_truncated_log_record_leaves_its_rollout_pending(tmp_path, monkeypatch):
    monkeypatch.setattr(Checkpoint, "is_save_due", lambda checkpoint: False)
    arguments = create_arguments(out=tmp_path / "run.h5")
    explorer = openended.create_explorer("random", **arguments)
    for proposal in explorer.ask(3):
        explorer.tell(proposal.index, Disc().run(proposal.parameters))
    (log,) = tmp_path.glob("*/*.log")
    log.write_bytes(log.read_bytes()[:-20])
    restarted = openended.create_explorer("random", **arguments)
    assert [proposal.index for proposal in restarted.pending] == [2]
    with pytest.raises(openended.InputError, match="a newer one has replaced it"):
        explorer.ask()


def test_discarding_external_results_requires_overwrite(tmp_path, monkeypatch):
    arguments = create_arguments(out=tmp_path / "run.h5")
    explorer = openended.create_explorer("random", **arguments)
    for proposal in explorer.ask(3):
        explorer.tell(proposal.index, Disc().run(proposal.parameters))
    for change, message in [({"seed": 1}, "holds results"), ({"runs": 2}, "runs=2 is less")]:
        with pytest.raises(openended.InputError, match=message):
            openended.create_explorer("random", **arguments | change)
    monkeypatch.setattr("openended.api.explorer.compute_library_hash", lambda spec: "upgraded")
    assert openended.create_explorer("random", runs=80, **arguments).journal.result_count == 3
    assert (
        len(openended.create_explorer("random", seed=1, overwrite=True, **arguments).journal) == 0
    )


def test_invalid_calls_leave_the_explorer_unchanged():
    system = type("Instrument", (ColorDisc,), {"run": None})
    explorer = openended.create_explorer("frontier", **create_arguments(system=system))
    first, second = explorer.ask(2)
    image = ColorDisc().run(first.parameters)
    explorer.tell(first.index, image)
    for index, observation, message in [
        (0, image, "index 0 already has a result"),
        (2, image, "unknown index 2"),
        (-1, image, "unknown index -1"),
        (second, image, "unknown index"),
        (1, image[0], r"tell\(1, observation\): expected an image of the shape \(3, 32, 48\)"),
        (1, 255 * image, r"in \[0, 1\]"),
    ]:
        with pytest.raises(openended.InputError, match=message):
            explorer.tell(index, observation)
    with pytest.raises(openended.InputError, match="count of 1 or more"):
        explorer.ask(0)
    with pytest.raises(openended.InputError, match=r"only 1 of 50 .* \[1\]"):
        explorer.write_history()
    assert explorer.pending == [second]


def test_goal_sampling_requires_half_of_the_random_results():
    explorer = openended.create_explorer("frontier", **create_arguments())
    proposals = explorer.ask(100)
    for proposal in proposals[:4]:
        assert explorer.ask(100) == []
        explorer.tell(proposal.index, Disc().run(proposal.parameters))
    assert (len(proposals), len(explorer.ask(100))) == (7, 43)


@pytest.mark.parametrize("variant", ["frontier", "vae"])
def test_non_finite_rollouts_are_recorded_as_failed(variant):
    history = openended.explore(variant, **create_arguments(system=UnstableDisc))
    radii = np.array([parameters["radius"] for parameters in history.read_parameters(range(50))])
    assert 0 < history.failed.sum() < 50
    np.testing.assert_array_equal(history.failed, radii < 3)
    np.testing.assert_array_equal(np.isnan(history.points).any(axis=1), history.failed)
    np.testing.assert_allclose(history.features["radius"], np.where(radii < 3, np.nan, radii), 1e-6)
    assert not history.failed[history.parents[history.parents >= 0]].any()


@pytest.mark.parametrize(("runs", "expected_count"), [(20, 20), (1000, 100)])
def test_exploration_stops_if_nearly_all_rollouts_fail(runs, expected_count, tmp_path):
    system = type("Diverging", (Disc,), {"run": lambda self, p: np.full((32, 32), np.inf)})
    arguments = create_arguments(system=system, runs=runs, out=tmp_path / "run.h5")
    with pytest.raises(openended.ResultError, match=f"{expected_count} rollouts of Diverging"):
        openended.explore("frontier", **arguments)
    assert openended.History(tmp_path / "run.h5").failed.sum() == expected_count


def test_concurrent_call_with_same_output_fails_early(tmp_path):
    arguments = create_arguments(out=tmp_path / "run.h5", runs=4)

    def start_second_call(explorer):
        with pytest.raises(openended.InputError, match="is locked by process"):
            openended.explore("random", seed=1, watch=pytest.fail, **arguments)

    assert openended.explore("random", watch=start_second_call, **arguments).seed == 0


def test_unwritable_output_directory_fails_early(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(openended.InputError, match="cannot write to the directory"):
        openended.explore(
            "random", **create_arguments(out=tmp_path / "file/a.h5", watch=pytest.fail)
        )
