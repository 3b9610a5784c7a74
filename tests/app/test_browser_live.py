"""Watching and steering a running exploration in Chromium."""

import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import combinations

import numpy as np
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from openended import History
from openended.cli import app
from openended.figures.holmes.tree_layout import compute_tree_columns
from tests.app.browser import double_click_slowly, drop_next_request, wait_until_idle
from tests.app.client import fetch_json, get_api_url

pytestmark = pytest.mark.xdist_group("browser")

EXPLORE_ARGUMENTS = ["explore", "holmes", "--scale", "smoke", "--cores", "1"]


@contextmanager
def start_interactive_exploration(output_path):
    options = ["--interactive", "--out", output_path]
    # A test runner in the background ignores SIGINT, and the child would inherit that.
    with subprocess.Popen(
        [sys.executable, "-m", "openended.cli", *EXPLORE_ARGUMENTS, *options],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_scoring_a_leaf_increases_its_goal_probability(page, history, tmp_path):
    output_path, panel = tmp_path / "live.h5", page.locator(".live")
    with start_interactive_exploration(output_path) as process:
        url = process.stdout.readline().split()[-1]
        assert any("split" in line for line in process.stdout)
        page.goto(url)
        expect(panel).to_contain_text("The tree has split")
        expect(page.locator(".recent .tile")).to_have_count(24)
        probability = page.locator("[data-node='01'] .probability")
        expect(probability).to_have_text("50%")
        for leaf in ("00", "01"):
            expect(page.get_by_label(f"Score of leaf {leaf}")).to_be_in_viewport(ratio=1)

        page.route("**/api/live", lambda route: route.abort())
        expect(panel).to_contain_text("Retrying")
        page.unroute("**/api/live")
        expect(panel).not_to_contain_text("Retrying")

        page.get_by_label("Score of leaf 01").press("End")
        expect(probability).to_have_text("99%")
        page.get_by_label("Wait for me").uncheck()
        drop_next_request(page, "**/summary")
        resume_button = page.get_by_role("button", name="Resume")
        double_click_slowly(page, resume_button, lambda: wait_until_idle(page))
        assert not fetch_json(f"{url}api/live")["pauseRequested"]
        expect(panel).to_contain_text("Finished")
        expect(page.locator("#subtitle")).to_contain_text("200 rollouts")
        assert any("Ctrl-C" in line for line in process.stdout)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0

    steered = History(output_path)
    ((start, scores),) = steered.feedback.items()
    assert scores == {"01": 1}
    shares = [np.char.startswith(h.goal_leaves[start:], "01").mean() for h in (history, steered)]
    assert shares[0] < 0.8 < 0.95 < shares[1]

    replay_path = tmp_path / "replay.h5"
    arguments = [*EXPLORE_ARGUMENTS, "--replay", str(output_path), "--out", str(replay_path)]
    assert "Warning" not in CliRunner().invoke(app, arguments, catch_exceptions=False).output
    np.testing.assert_array_equal(History(replay_path).patterns, steered.patterns)


def test_cards_of_an_unbalanced_tree_do_not_overlap(page, server_url, history):
    names = ["0", "00", "01", "010", "011", "0100", "0101", "01000", "01001", "000", "001"]
    names += ["010000", "010001"]
    columns, leaves = compute_tree_columns(names), [n for n in names if f"{n}0" not in names]
    nodes = [
        {
            "name": name,
            "isLeaf": name in leaves,
            "column": columns[name] - min(columns.values()),
            "classCounts": [10_000, 20_000, 20_000, 0],
            "goalCount": 10_000,
        }
        for name in sorted(names)
    ]
    api_url = get_api_url(server_url, history.path.name)
    summary = fetch_json(f"{api_url}/summary") | {"nodes": nodes, "newestNodes": names[-2:]}
    status = {"phase": "split", "canSplit": True, "rolloutCount": 9, "budget": 99, "recent": []}
    status |= {"scores": {}, "probabilities": dict.fromkeys(leaves, 1 / len(leaves))}
    page.route("**/api/live", lambda route: route.fulfill(json=status))
    page.route("**/live/summary", lambda route: route.fulfill(json=summary))
    page.route("**/live/samples?*", lambda route: route.fulfill(json={n: [] for n in names}))
    page.goto(f"{server_url}#page=exploration&key=live")
    for leaf in names[-2:]:
        expect(page.get_by_label(f"Score of leaf {leaf}")).to_be_in_viewport(ratio=1)
    boxes = page.locator(".node").evaluate_all("cards => cards.map(c => c.getBoundingClientRect())")
    assert len(boxes) == len(names)
    for first, second in combinations(boxes, 2):
        overlaps_in_x = first["left"] < second["right"] and second["left"] < first["right"]
        overlaps_in_y = first["top"] < second["bottom"] and second["top"] < first["bottom"]
        assert not (overlaps_in_x and overlaps_in_y)
