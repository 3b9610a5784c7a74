"""Color and non-square observations, failed rollouts and stored features in Chromium."""

import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import openended
from tests.app.browser import wait_until_idle
from tests.app.client import get_api_url, get_page_url, send_request
from tests.imgep.systems import ColorDisc, UnstableDisc, compute_moments

pytestmark = pytest.mark.xdist_group("browser")


class GrowingColorDisc(ColorDisc):
    def frames(self, parameters):
        for factor in (0.25, 0.5, 1):
            yield self.run(parameters | {"radius": factor * parameters["radius"]})


def test_color_observations_keep_their_shape_and_colors(page, start_server, tmp_path):
    system = GrowingColorDisc()
    history = openended.explore(
        "random", scale="smoke", runs=12, system=system, out=tmp_path / "color.h5", threads=1
    )
    url = start_server(history.path, system)
    expected = np.moveaxis(history.patterns[3], 0, -1) * 255
    page.goto(f"{get_page_url(url)}&view=map&rollout=3")
    expect(page.locator("#subtitle")).to_contain_text("3 × 32 × 48")
    expect(page.locator(".caption")).to_contain_text("12 patterns on two principal axes")
    pixels = page.locator("dialog canvas").evaluate(
        "c => [...c.getContext('2d').getImageData(0, 0, c.width, c.height).data]"
    )
    np.testing.assert_allclose(np.reshape(pixels, (32, 48, 4))[..., :3], expected, atol=1)
    expect(page.locator("dialog .message")).to_be_empty()

    for path, zoom in [("pattern.png", 1), ("export.png", 8), ("export.gif", 8)]:
        response = send_request(f"{get_api_url(url)}/rollouts/3/{path}")
        with Image.open(io.BytesIO(response.body)) as image:
            image.seek(image.n_frames - 1)
            actual = np.asarray(image.convert("RGB"))[::zoom, ::zoom]
        np.testing.assert_allclose(actual, expected, atol=1)


def test_failed_rollouts_and_feature_ranges_filter_every_view(page, start_server, tmp_path):
    options = {"scale": "smoke", "runs": 70, "out": tmp_path / "unstable.h5", "threads": 1}
    history = openended.explore(
        "frontier", system=UnstableDisc, goal_space=compute_moments, **options
    )
    url, failed = get_page_url(start_server(history.path)), np.flatnonzero(history.failed)
    page.goto(f"{url}&classes=dead&order=oldest")
    expect(page.locator(".caption")).to_contain_text("No pattern matches")
    page.get_by_role("button", name=f"Failed {len(failed)}").click()
    page.get_by_title(f"Rollout {failed[0]}", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("This rollout failed")

    page.goto(f"{url}&classes=dead,slp,tlp,failed&view=map")
    expect(page.locator(".caption")).to_contain_text(f"{70 - len(failed)} patterns on two")
    page.get_by_label("Feature", exact=True).select_option("radius")
    page.get_by_label("Feature minimum").fill("5")
    page.keyboard.press("Enter")
    expected = np.flatnonzero(history.features["radius"] >= 5)
    assert 9 < len(expected) < 70 - len(failed)
    expect(page.locator(".caption")).to_contain_text(f"{len(expected)} patterns on two")
    page.get_by_role("link", name="Tree").click()
    expect(page.locator(".sample .tile")).to_have_count(9)
    sample = page.locator(".sample .tile").evaluate_all("tiles => tiles.map(t => +t.dataset.id)")
    assert set(sample) <= set(expected)
    page.get_by_role("link", name="Gallery").click()
    page.reload()
    wait_until_idle(page)
    expect(page.get_by_label("Feature minimum")).to_have_value("5")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    table = pd.read_csv(download.value.path())
    assert table["run"].tolist() == expected.tolist()
    np.testing.assert_allclose(table["feature_radius"], table["parameter_radius"], rtol=1e-6)
