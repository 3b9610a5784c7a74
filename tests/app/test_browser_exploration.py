"""The tree, gallery, map and rollout dialog in Chromium."""

import re
import shutil

import h5py
import numpy as np
import pytest
from playwright.sync_api import expect

from openended.lenia import read_creatures
from openended.storage.patterns import copy_patterns, create_patterns
from tests.app.browser import (
    double_click_slowly,
    drag_mouse,
    has_horizontal_overflow,
    read_canvas,
    wait_until_idle,
)
from tests.app.client import get_page_url

pytestmark = pytest.mark.xdist_group("browser")


def test_navigation_from_the_home_page_to_an_export(page, server_url, history):
    page.goto(server_url)
    page.get_by_title("holmes.h5").click()
    expect(page.locator(".node")).to_have_count(len(history.modules))
    in_subtree, card = np.char.startswith(history.leaves, "01"), page.locator("[data-node='01']")
    expect(card.locator(".totals")).to_contain_text(f"{in_subtree.sum()} rollouts")
    class_counts = np.bincount(history.categories[in_subtree], minlength=3)[[1, 2, 0]]
    expect(card.locator(".class-counts > span")).to_have_text([str(n) for n in class_counts])

    card.locator(".heading a").click()
    page.get_by_role("button", name="Localised").click()
    rollouts = np.flatnonzero(in_subtree & (history.categories == 2))[::-1]
    wait_until_idle(page)
    expect(page.locator(".caption")).to_contain_text(f"{len(rollouts)} patterns")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    assert download.value.suggested_filename == "holmes-seed-0-node-01-tlp.csv"
    page.locator(f".grid [data-id='{rollouts[0]}']").focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    rollout, parameters = rollouts[1], history.parameters(rollouts[1])
    dialog = page.get_by_role("dialog", name=f"Rollout {rollout}")
    expect(dialog).to_contain_text(f"mu{parameters['mu']:.4g}")
    last_frame = read_canvas(dialog.locator("canvas"))
    dialog.get_by_label("Frame", exact=True).fill("0")
    assert read_canvas(dialog.locator("canvas")) != last_frame
    expect(dialog.locator(".message")).to_be_empty()

    with page.expect_download() as download:
        dialog.get_by_role("button", name="JSON").click()
    assert download.value.suggested_filename == f"holmes-seed-0-rollout-{rollout}.json"
    assert read_creatures(download.value.path())[0].rule.mu == parameters["mu"]
    page.keyboard.press("ArrowRight")
    expect(page.locator("#rollout-name")).to_have_text(f"Rollout {rollouts[2]}")
    parent = history.parents[rollouts[2]]
    page.locator(".details p").get_by_role("link", name=f"rollout {parent}").click()
    expect(page.locator("#rollout-name")).to_have_text(f"Rollout {parent}")


def test_map_camera_persists_across_dialog_back_and_reload(page, exploration_url):
    page.goto(f"{exploration_url}&view=map&node=01")
    wait_until_idle(page)
    canvas = page.locator(".map canvas")
    fitted_image = read_canvas(canvas)
    page.get_by_role("button", name="Zoom out").click()
    tile_box = page.locator(".thumbnails .tile").first.bounding_box()
    x, y = tile_box["x"] + 20, tile_box["y"] + 20
    drag_mouse(page, (x, y), (x + 40, y + 20))
    url, image = page.url, read_canvas(canvas)
    assert image != fitted_image

    page.locator(".thumbnails .tile").first.click()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert read_canvas(canvas) == image
    page.get_by_role("link", name="Gallery").click()
    expect(page.locator(".grid")).to_be_visible()
    for restore_view in (page.go_back, page.reload):
        restore_view()
        expect(page.locator(".thumbnails .tile").first).to_be_visible()
        wait_until_idle(page)
        assert read_canvas(canvas) == image
    assert "rollout" not in url
    page.get_by_label("Pictures").uncheck()
    page.reload()
    wait_until_idle(page)
    expect(page.get_by_label("Pictures")).not_to_be_checked()


def test_map_shows_points_after_every_change_of_class(page, exploration_url):
    page.goto(f"{exploration_url}&view=map&classes=&camera=0,0,0.001,0.001")
    expect(page.locator(".caption")).to_contain_text("No pattern matches")
    for label in ("Turing-like", "Dead", "Turing-like"):
        page.get_by_role("button", name=label).click()
        wait_until_idle(page)
        expect(page.locator(".thumbnails .tile").first).to_be_in_viewport()
    expect(page.locator(".thumbnails .tile:not(.dead)")).to_have_count(0)


@pytest.mark.parametrize("view", ["gallery&order=oldest", "tree"])
def test_scroll_position_persists_across_back_and_reload(page, exploration_url, view):
    page.goto(f"{exploration_url}&classes=dead,slp,tlp&view={view}")
    wait_until_idle(page)
    page.locator(".scroller").evaluate("element => element.scrollTo(0, 150)")
    expect(page).to_have_url(re.compile("row=|scroll=\\d+,150"))
    page.get_by_role("link", name="Map").click()
    expect(page.locator(".map")).to_be_visible()
    for restore_view in (page.go_back, page.reload):
        restore_view()
        expect(page.locator(".scroller")).to_have_js_property("scrollTop", 150)


def test_gallery_order_is_part_of_the_url(page, exploration_url):
    page.goto(f"{exploration_url}&classes=dead,slp,tlp&view=gallery")
    page.get_by_label("Order").select_option("Oldest first")
    page.reload()
    expect(page.locator(".grid [data-id='0']")).to_be_in_viewport()
    page.go_back()
    expect(page.locator(".grid [data-id='199']")).to_be_in_viewport()
    expect(page.get_by_label("Order")).to_have_value("newest")


def test_back_does_not_reopen_a_closed_dialog(page, exploration_url):
    page.goto(exploration_url)
    page.get_by_role("link", name="Gallery").click()
    gallery_url, dialog = f"{exploration_url}&view=gallery", page.get_by_role("dialog")
    page.locator(".grid .tile").first.click()
    dialog.get_by_label("Next").click()
    wait_until_idle(page)
    dialog.locator(".relatives .tile").first.click()
    expect(dialog).to_contain_text("It has no parent")
    page.reload()
    dialog.get_by_label("Close").click()
    expect(page).to_have_url(gallery_url)
    page.go_back()
    expect(page.locator(".tree")).to_be_visible()
    expect(dialog).to_be_hidden()

    page.goto(f"{gallery_url}&rollout=3")
    expect(dialog).to_be_visible()
    page.keyboard.press("Escape")
    expect(page).to_have_url(gallery_url)


def test_dialog_stays_open_on_drag_and_double_click(page, exploration_url):
    page.set_viewport_size({"width": 1300, "height": 700})
    page.goto(f"{exploration_url}&classes=dead,slp,tlp&view=gallery")
    dialog, heading = page.get_by_role("dialog"), page.locator("#rollout-name")
    double_click_slowly(page, page.locator(".grid [data-id='199']"), dialog.wait_for)
    inside, backdrop = (650, dialog.bounding_box()["y"] + 30), (5, 5)
    drag_mouse(page, inside, backdrop)
    drag_mouse(page, backdrop, inside)
    dialog.get_by_label("Next").focus()
    for rollout in (198, 197):
        page.keyboard.press("Enter")
        expect(heading).to_have_text(f"Rollout {rollout}")
        wait_until_idle(page)
    dialog.get_by_label("Previous").dblclick()
    expect(heading).to_have_text("Rollout 199")
    page.keyboard.press("Enter")
    expect(dialog).to_be_visible()

    page.mouse.click(*backdrop)
    expect(page).not_to_have_url(re.compile("rollout="))
    page.locator(".grid [data-id='199']").click()
    wait_for_close = lambda: expect(page).not_to_have_url(re.compile("rollout="))  # noqa: E731
    double_click_slowly(page, dialog.get_by_label("Close"), wait_for_close)
    expect(dialog).to_be_hidden()


def test_gallery_of_50000_patterns_loads_only_the_visible_ones(
    page, start_server, random_history, tmp_path
):
    path, copy_count = shutil.copy(random_history.path, tmp_path / "large.h5"), 1250
    with h5py.File(random_history.path) as source, h5py.File(path, "r+") as file:
        features = [f"features/{name}" for name in source["features"]]
        for name in ("category", "failed", "parent", "goal_leaf", "parameters", *features):
            del file[name]
            values = np.tile(source[name], copy_count)
            file.create_dataset(name, data=values, dtype=source[name].dtype)
        del file["patterns"]
        copy_patterns(source, [*range(40)] * copy_count, create_patterns(file, 50_000, 32), 0)
    request_urls = []
    page.on("request", lambda request: request_urls.append(request.url))
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(f"{get_page_url(start_server(path))}&classes=dead,slp,tlp")
    expect(page.locator(".caption")).to_contain_text("50,000 patterns")
    page.locator(".grid [data-id='49999']").focus()
    page.keyboard.press("End")
    expect(page.locator(".grid [data-id='0']")).to_be_focused()
    expect(page.locator(".grid [data-id='0']")).to_be_in_viewport()
    assert page.locator(".tile").count() < 40
    assert sum("pattern.png" in url for url in request_urls) < 100
    assert not has_horizontal_overflow(page)


def test_stored_strings_are_rendered_as_text(page, start_server, random_history, tmp_path):
    markup = "<b id=injected>bold"
    for name in (f"{markup}.h5", "other.h5"):
        with h5py.File(shutil.copy(random_history.path, tmp_path / name), "r+") as file:
            file.attrs.update(variant=markup, failure=markup)
            file["parameters"][39] = f'{{"{markup}": "{markup}"}}'
    page.goto(start_server(tmp_path))
    page.get_by_role("link", name=f"{markup}.h5").click()
    expect(page.locator("h1")).to_contain_text(markup)
    expect(page.locator(".notice")).to_contain_text(markup)
    page.goto(f"{page.url}&rollout=39")
    expect(page.locator("dl").first).to_have_text(markup * 2)
    assert page.locator("#injected").count() == 0
