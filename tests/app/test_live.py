import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import openended
from openended import InputError
from openended.app.live import LiveGuide
from openended.app.selection import ALL_ROLLOUTS
from openended.imgep.guidance import RecordedGuide


def run_exploration(path, guide, watch=None):
    return openended.explore("holmes", scale="smoke", out=path, guide=guide, watch=watch, threads=1)


def test_watching_reports_every_phase_and_does_not_change_results(history, tmp_path, monkeypatch):
    monkeypatch.setattr("openended.app.live._SNAPSHOT_INTERVAL_SECONDS", 0)
    guide, observed = LiveGuide(tmp_path / "run.h5"), {}
    guide.pause_at_splits = False

    def check_snapshot(explorer):
        guide.watch(explorer)
        status, view = guide.get_status(), guide.view
        rollout_count = status["rolloutCount"]
        if (state := (status["phase"], len(view.node_names), rollout_count // 30)) not in observed:
            assert sum(view.describe_nodes()[0]["classCounts"]) == len(explorer.journal)
            assert set(view.select_samples(ALL_ROLLOUTS)) == set(view.node_names)
            assert all(view.compute_map(n)["totalCount"] <= rollout_count for n in view.node_names)
            observed[state] = view.history.read_patterns(status["recent"]), status["recent"]

    watched = run_exploration(tmp_path / "run.h5", guide, check_snapshot)
    assert {phase for phase, _, _ in observed} == {"sampling", "training", "exploring"}
    np.testing.assert_array_equal(watched.patterns, history.patterns)
    for patterns, rollouts in observed.values():
        np.testing.assert_array_equal(patterns, history.patterns[rollouts])


def test_interrupted_pause_keeps_its_scores_and_only_unacknowledged_splits(tmp_path, monkeypatch):
    path, pauses = tmp_path / "run.h5", []

    def interrupt_wait():
        raise KeyboardInterrupt

    def run_until_interrupted(actions):
        """Run with a new guide, calling the next of `actions` at each pause."""

        def handle_message(message):
            if (status := guide.get_status())["phase"] in ("split", "paused"):
                pauses.append((status["phase"], len(guide.view.leaves), status["scores"]))
                actions.pop(0)(guide)

        def pause_after_score_update(explorer):
            if explorer.scores == {"01": 1} and len(pauses) == 2:
                guide.set_paused(True)
            guide.watch(explorer)

        guide = LiveGuide(path, handle_message)
        monkeypatch.setattr(guide._controls_changed, "wait", interrupt_wait)
        return run_exploration(path, guide, pause_after_score_update)

    def disable_pauses_and_resume(guide):
        guide.pause_at_splits = False
        guide.set_paused(False)

    with pytest.raises(KeyboardInterrupt):
        run_until_interrupted([lambda guide: guide.update_scores({"01": 1})])
    with pytest.raises(KeyboardInterrupt):
        run_until_interrupted(
            [lambda guide: guide.set_paused(False), lambda guide: guide.update_scores({"00": 0.5})]
        )
    resumed = run_until_interrupted([disable_pauses_and_resume])
    scores = [{"01": 1}, {"01": 1, "00": 0.5}]
    assert pauses == [
        ("split", 2, {}),
        ("split", 2, scores[0]),
        ("paused", 2, scores[0]),
        ("split", pauses[3][1], scores[1]),
    ]
    assert pauses[3][1] > 2
    assert list(resumed.feedback.values()) == scores
    replayed = run_exploration(tmp_path / "replay.h5", RecordedGuide(resumed.feedback))
    np.testing.assert_array_equal(replayed.patterns, resumed.patterns)


def test_pause_blocks_the_exploration_until_it_is_resumed(tmp_path):
    is_paused = threading.Event()
    guide = LiveGuide(tmp_path / "run.h5", lambda message: "Paused" in message and is_paused.set())
    guide.set_paused(True)
    options = {"scale": "smoke", "runs": 20, "guide": guide, "watch": guide.watch}
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(openended.explore, "random", **options)
        future.add_done_callback(lambda future: is_paused.set())
        try:
            assert is_paused.wait(300)
            for scores in ({"00": 1}, {"0": 2}, {"0": float("nan")}):
                with pytest.raises(InputError, match="expected 0 to 1 for leaves"):
                    guide.update_scores(scores)
            assert (guide.get_status()["rolloutCount"], future.done()) == (0, False)
        finally:
            guide.set_paused(False)
        assert len(future.result()) == 20
