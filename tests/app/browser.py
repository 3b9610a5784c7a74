"""Helpers for the Playwright tests."""

from contextlib import contextmanager

from playwright.sync_api import expect


def read_canvas(canvas):
    return canvas.evaluate("canvas => canvas.toDataURL()")


def wait_until_idle(page):
    """Wait until the page has handled pending events and has no request for its route in flight."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    expect(page.locator("#page")).to_have_attribute("aria-busy", "false")


def has_horizontal_overflow(page):
    return page.evaluate(
        "[document.documentElement, document.querySelector('.page')]"
        ".some(element => element.scrollWidth > element.clientWidth)"
    )


def drag_mouse(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def double_click_slowly(page, locator, wait_for_effect):
    """Double-click `locator`, sending the second click only after `wait_for_effect` returns."""
    locator.click()
    wait_for_effect()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    wait_until_idle(page)


@contextmanager
def delay_requests(page, pattern):
    """Hold the requests whose URL matches `pattern` until the block ends."""
    held_routes = []
    page.route(pattern, lambda route: held_routes.append(route))
    yield
    for route in held_routes:
        route.continue_()
    page.unroute(pattern)


def drop_next_request(page, pattern):
    page.route(pattern, lambda route: route.abort(), times=1)
