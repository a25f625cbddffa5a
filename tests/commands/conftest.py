"""A real browser for the tests of the report."""

import pytest

from helpers import program

_FLAGS = (
    "--disable-gpu --disable-quic --disable-background-networking --disable-component-update "
    "--disable-sync"
)


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running, so the browser may not outlive one file's tests."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=program("chromium"), args=_FLAGS.split()
        )
        yield chromium
        chromium.close()


@pytest.fixture(scope="module")
def tab(browser):
    """One tab serves a file's tests, since a new one takes longer than most of them."""
    return browser.new_context().new_page()


@pytest.fixture
def page(tab):
    """A blank tab in which any error fails the test. `requested` lists what it has fetched."""
    errors = []
    tab.requested = []
    listeners = {
        "request": lambda request: tab.requested.append(request.url),
        "pageerror": lambda error: errors.append(error),
        "console": lambda line: errors.append(line.text) if line.type == "error" else None,
    }
    tab.set_viewport_size({"width": 1100, "height": 720})
    tab.emulate_media(color_scheme="light")
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    tab.goto("about:blank")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert errors == []
