"""The study and POET pages in Chromium."""

import h5py
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import openended
from openended.analysis.holmes.study.agreement import write_tables
from openended.analysis.holmes.study.answers import Study
from openended.poet.history import PoetHistory
from tests.app.browser import double_click_slowly, drop_next_request, read_canvas, wait_until_idle
from tests.app.client import get_page_url

pytestmark = pytest.mark.xdist_group("browser")


def assert_saved_choices(page, study, expected):
    expect(page.locator("#subtitle")).to_have_text(f"{len(expected)} of 10 answered")
    wait_until_idle(page)
    assert study.read_choices() == expected


def test_study_saves_each_answer_and_can_undo_the_last(
    page, start_server, questions_file, tmp_path
):
    study = Study(questions_file)
    choices = ["pass", *(("left", "right")[side] for side in study.questions.diverse[1:])]
    page.goto(start_server(questions_file.parent))
    expect(page.locator(".set img")).to_have_count(12)
    page.get_by_role("button", name="Pass").click()
    assert_saved_choices(page, study, ["pass"])
    page.reload()
    for index in range(1, 10):
        assert_saved_choices(page, study, choices[:index])
        page.keyboard.press(f"Arrow{choices[index].title()}")
    expect(page.get_by_role("cell", name="1.00")).to_have_count(9)

    write_tables(questions_file, tmp_path / "table.csv", tmp_path / "spaces.csv")
    means = pd.read_csv(tmp_path / "table.csv").set_index(["subset", "space"])["mean"]
    assert means[study.questions.subsets[0], study.questions.spaces[0]] == 0.5
    assert means.sum() == 9.5
    page.get_by_role("button", name="Undo").click()
    assert_saved_choices(page, study, choices[:9])
    page.keyboard.press("Backspace")
    assert_saved_choices(page, study, choices[:8])


def test_study_ignores_repeated_input_and_clears_errors(page, start_server, questions_file):
    study = Study(questions_file)
    page.goto(start_server(questions_file.parent))
    button = page.get_by_role("button", name="Second set")
    double_click_slowly(page, button, lambda: assert_saved_choices(page, study, ["right"]))
    assert_saved_choices(page, study, ["right"])
    button.focus()
    for _ in range(3):  # Without a key-up in between, these are auto-repeat events.
        page.keyboard.down("Enter")
        wait_until_idle(page)
    page.keyboard.up("Enter")
    assert_saved_choices(page, study, ["right", "right"])

    drop_next_request(page, "**/answer")
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("alert")).to_contain_text("The server did not respond")
    page.keyboard.press("ArrowLeft")
    assert_saved_choices(page, study, ["right", "right", "left"])
    expect(page.get_by_role("alert")).to_be_hidden()


def test_poet_page_replays_labeled_agents(page, server_url, poet_histories):
    history = poet_histories["sbt"]
    page.goto(get_page_url(server_url, "sbt.h5"))
    expect(page.locator(".family a")).to_have_count(len(history.environments))
    page.get_by_label("Environment 0.").click()
    best, solving_score = history.best_agents[0], history.settings.thresholds.solved
    expect(page.get_by_role("heading", name="Environment 0")).to_be_visible()
    description = page.locator(".episode-description")
    expect(description).to_contain_text(f"{best.score:.1f}; solving takes {solving_score:.1f}")
    expect(page.locator(".poet")).to_contain_text(f"{len(best.controller.weight)} links")
    last_frame = read_canvas(page.locator(".scene"))
    page.get_by_label("Frame").fill("0")
    assert read_canvas(page.locator(".scene")) != last_frame

    oldest = history.lineage(0)[0]
    label = f"Ancestor from environment {oldest.environment} (iteration {oldest.iteration})"
    drop_next_request(page, "**/episode?*")
    page.get_by_label("Agent", exact=True).select_option(label)
    expect(page.locator(".controls")).to_have_text("The episode could not be simulated.")
    page.get_by_role("button", name="Retry").click()
    expect(page.locator("option:checked")).to_have_text(label)


def test_poet_page_shows_validation_and_terrain_profiles(page, server_url, results_directory):
    loop = {"iterations": 10, "pushes": "fresh", "validation_interval": 2, "validation_pushes": 4}
    config = {"atep": {"loop": loop}}
    path = results_directory / "validated.h5"
    openended.evolve("epoet20", scale="smoke", out=path, config=config, threads=1)
    with h5py.File(path, "r+") as file:  # Adds a stump: two heights per point, with two walls.
        heights = np.repeat(file["environments/heights"][...][..., None], 2, axis=-1)
        heights.reshape(len(heights), -1)[:, 45:49] += 0.5
        del file["environments/heights"]
        file["environments/heights"] = heights
    history = PoetHistory.load(path)
    solver = history.solvers[-1]
    page.goto(f"{get_page_url(server_url, path.name)}&environment={solver.environment}")
    annecs = history.validated_annecs[-1]
    expect(page.locator("#subtitle")).to_contain_text(f"validated ANNECS {annecs}")
    expect(page.locator(".episode-description")).to_contain_text(
        f"over 4 random starts. This agent averaged {solver.score:.1f}."
    )
    vertex_counts = page.locator(".family polyline").evaluate_all(
        "lines => lines.map(line => line.points.length)"
    )
    assert vertex_counts == [heights.shape[1] + 2] * len(history.environments)
