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
    """Every tab must end with an empty console, having asked no other host for anything."""
    tabs = []

    def make(server, **options):
        tabs.append(Tab(browser, server, **options))
        return tabs[-1]

    yield make
    for tab in tabs:
        tab.page.context.close()
        assert tab.complaints == []
        assert [url for url in tab.requests if not url.startswith(f"{tab.server.url}/")] == []


@pytest.fixture
def tab(new_tab, server):
    return new_tab(server)
