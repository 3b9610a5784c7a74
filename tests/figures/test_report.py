"""The report in Chromium, with a tall figure and a video above the 2 MiB limit of frame URLs."""

import numpy as np
import pandas as pd
import pytest

from openended.analysis.claims.verdicts import Claim, NoEvidence, assess_claims, read_claims
from openended.figures.output import publish_figure
from openended.figures.report import load_report_item, write_claims_page, write_report
from openended.figures.video import publish_video
from openended.storage.tables import write_csv

USER_TEXT = "a {b} {{ c }} $x <i>=1+1</i>"
VIEWPORT = {"width": 1280, "height": 800}
SEED_VALUES = {
    "supported": [1.0, 1.1, 1.2],
    "contradicted": [-1.0, -1.1, -1.2],
    "claimed": [-1.0, 1.0, 2.0],
    "opposite": [1.0, -1.0, -2.0],
}
NOTICES = pd.DataFrame({"paper": ["HOLMES"], "notice": [USER_TEXT]})


def raise_no_evidence(_):
    raise NoEvidence(f"{USER_TEXT} was not run")


def create_claims(directory):
    claims = [
        Claim(
            "Topic",
            name,
            "Mean",
            "above",
            0,
            1.5,
            lambda _, values=values: pd.Series(values),
            figure="tall",
            headline=name == "supported",
        )
        for name, values in SEED_VALUES.items()
    ]
    claims.append(Claim("Topic", "absent", "Mean", "above", 0, None, raise_no_evidence))
    paths = {paper: directory / f"{paper}.csv" for paper in ("HOLMES", "ATEP")}
    write_csv(paths["HOLMES"], assess_claims(claims, None, paper="HOLMES", scale="010"))
    write_csv(paths["ATEP"], assess_claims(claims[-1:], None, paper="ATEP", scale="010"))
    return read_claims(paths.values())


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("report")
    media = [directory / f"holmes/figures/{stem}.png" for stem in ("discoveries", "tall")]
    table = pd.DataFrame({"label": [USER_TEXT]})
    for path, height in zip(media, (2, 16), strict=True):

        def draw_empty_axes(figure, _, height=height):
            figure.set_size_inches(7, height)
            figure.subplots()

        publish_figure(path, table, draw_empty_axes, title=USER_TEXT, scale="test")
    media.append(directory / "atep/figures/video_sbt.mp4")
    frames = np.random.default_rng(0).integers(0, 256, (30, 270, 480, 3), dtype=np.uint8)
    publish_video(media[-1], frames, fps=2, title=USER_TEXT, caption=USER_TEXT)
    assert media[-1].stat().st_size > 2 * 2**20
    (caption := directory / "caption.txt").write_text(USER_TEXT)
    claims, items = create_claims(directory), [load_report_item(path, caption) for path in media]
    write_report([directory / "report.html"], claims, NOTICES, items)
    write_claims_page(directory / "claims/all.html", claims, NOTICES)
    return directory


@pytest.fixture
def page(browser, directory):
    with browser.new_context(viewport=VIEWPORT, offline=True) as context:
        page = context.new_page()
        page.goto((directory / "report.html").as_uri())
        yield page


def test_initial_viewport_has_headlines_discoveries_and_a_playing_video(page):
    page.wait_for_function("document.querySelector('.lead video').currentTime > 0")
    for selector in ".headlines .badge", ".lead img", ".lead video":
        box = page.locator(selector).bounding_box()
        assert 0 < box["y"] < box["y"] + box["height"] <= VIEWPORT["height"], selector
    assert "1.5 1.1 [0.852, 1.35] supported" in " ".join(page.inner_text(".headlines").split())


def test_every_item_renders_completely_and_every_video_plays(page):
    cards = page.locator(".card").all()
    assert len(cards) == 3
    for card in cards:
        card.locator("h3 a").click()
        assert card.locator("figcaption").is_visible()
        media = card.locator("img, video")
        box, card_box = media.bounding_box(), card.bounding_box()
        assert 0 <= box["y"] < VIEWPORT["height"]
        assert 0 <= box["x"] < box["x"] + box["width"] <= VIEWPORT["width"]
        assert box["y"] + box["height"] <= card_box["y"] + card_box["height"]
        size = media.evaluate(
            "e => [e.naturalWidth ?? e.videoWidth, e.naturalHeight ?? e.videoHeight]"
        )
        assert [box["width"], box["height"]] == pytest.approx(size, abs=1)
        for video in card.locator("video").element_handles():
            video.evaluate("video => video.play()")
            page.wait_for_function("video => video.currentTime > 0", arg=video)


def test_a_verdict_links_to_its_figure_and_its_table(page, directory):
    page.locator(".topic summary").first.click()
    row = page.locator(".topic tr", has_text="contradicted")
    row.get_by_text("Figure").click()
    assert 0 <= page.locator("#holmes-tall img").bounding_box()["y"] < VIEWPORT["height"]
    row.get_by_text("Table").click()
    link = page.locator("#holmes-tall a[download]")
    assert 0 <= link.bounding_box()["y"] < VIEWPORT["height"]
    with page.expect_download() as download:
        link.click()
    expected = (directory / "holmes/figures/tall.csv").read_bytes()
    assert download.value.path().read_bytes() == expected


def test_result_kinds_have_distinct_badges(page):
    badges = page.locator(".topic").first.locator("td .badge")
    colors = badges.evaluate_all("all => all.map(e => getComputedStyle(e).backgroundColor)")
    assert len(set(colors)) == len(colors) == 5


@pytest.mark.parametrize("name", ["report.html", "claims/all.html", "atep/figures/video_sbt.html"])
def test_user_text_is_html_escaped(page, directory, name):
    page.goto((directory / name).as_uri())
    assert USER_TEXT in page.inner_text("body")
    assert page.locator("i").count() == 0
    assert "nan" not in page.text_content("body").split()


def test_the_claims_page_counts_verdicts_and_links_to_existing_files(page, directory):
    page.goto((directory / "claims/all.html").as_uri())
    counts = "1 supported, 1 contradicted, 2 inconclusive, 1 not tested at this scale"
    assert page.inner_text("#holmes-claims") == f"HOLMES at the 010 scale: {counts}"
    assert page.get_by_text("No test has the 3 seeds").count() == 1
    targets = page.locator("a").evaluate_all("all => all.map(a => a.getAttribute('href'))")
    assert len(targets) == 2 * len(SEED_VALUES)
    assert all((directory / "claims" / target).exists() for target in targets)
