"""Damaged files, slow requests and failed requests in Chromium."""

import shutil

import h5py
import pytest
from playwright.sync_api import expect

from tests.app.browser import delay_requests, drop_next_request, wait_until_idle

pytestmark = pytest.mark.xdist_group("browser")


def test_damaged_files_are_reported_by_name(page, start_server, random_history, tmp_path):
    (tmp_path / "truncated.h5").write_bytes(random_history.path.read_bytes()[:3000])
    (tmp_path / "empty.h5").touch()
    (tmp_path / "dangling.h5").symlink_to("missing.h5")
    with h5py.File(shutil.copy(random_history.path, tmp_path / "incomplete.h5"), "r+") as file:
        del file["category"]
    page.goto(start_server(tmp_path))
    expect(page.get_by_label("Unreadable files").get_by_role("listitem")).to_contain_text(
        ["dangling.h5", "empty.h5 is not an HDF5 file", "truncated.h5 is truncated or damaged"]
    )
    page.get_by_title("incomplete.h5").click()
    expect(page.get_by_role("alert")).to_contain_text("incomplete.h5 is damaged")
    page.go_back()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_slow_requests_show_a_busy_state(page, exploration_url):
    indicator = page.locator("#busy-indicator")
    with delay_requests(page, "**/nodes/0/rollouts?*"):
        with page.expect_request("**/nodes/0/rollouts?*"):
            page.goto(f"{exploration_url}&view=gallery")
        expect(indicator).to_be_visible()
    expect(indicator).to_be_hidden()

    button = page.get_by_role("button", name="Export CSV")
    with page.expect_download(), delay_requests(page, "**/export.csv?*"):
        with page.expect_request("**/export.csv?*"):
            button.click()
        expect(button).to_have_attribute("aria-busy", "true")
        expect(indicator).to_be_visible()
    expect(button).to_have_attribute("aria-busy", "false")


def test_failed_requests_show_a_message_and_can_be_retried(page, exploration_url):
    drop_next_request(page, "**/summary")
    page.goto(f"{exploration_url}&view=gallery")
    expect(page.get_by_role("alert")).to_contain_text("The server did not respond")
    page.get_by_role("button", name="Retry").click()
    expect(page.locator(".grid .tile").first).to_be_visible()
    expect(page.get_by_role("alert")).to_be_hidden()

    page.goto(f"{exploration_url}&view=gallery&node=7")
    expect(page.get_by_role("alert")).to_contain_text("node: expected one of 0, 00, 01")
    page.goto(f"{exploration_url}&view=gallery&rollout=x")
    expect(page.locator("dialog .message")).to_contain_text("rollout: input should be a valid")
    wait_until_idle(page)
    expect(page.locator("dialog .controls")).to_be_empty()
