import pytest
from playwright.sync_api import sync_playwright

from tests.app.web.tab import Tab
from tests.harness import program

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while Playwright runs, no other test could use asyncio."""
    path = program("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def new_tab(browser):
    """For a test that needs a key, a clock or a service of its own."""
    tabs = []

    def make(server, **options):
        tabs.append(Tab(browser, server, **options))
        return tabs[-1]

    yield make
    for tab in tabs:
        tab.page.context.close()
        tab.check_quiet()


@pytest.fixture(scope="module")
def loaded_tab(browser, server):
    return Tab(browser, server)


@pytest.fixture
def tab(loaded_tab):
    """A module's tests share one tab, since loading the page costs more than most of them do."""
    yield loaded_tab
    loaded_tab.reset()
    loaded_tab.check_quiet()
