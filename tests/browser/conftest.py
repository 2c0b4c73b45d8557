"""Chromium on the built UI. A script error, a CSP violation or a call to another host fails the test."""

import shutil

import pytest

from signoff.server.routes.page import UI
from tests.browser.tab import GRAPHS, Tab, chromium
from tests.support.server import Server


# Not for the whole session: while Playwright runs, its event loop keeps async tests from starting theirs.
@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH.")
    if not (UI / "index.html").is_file():
        pytest.skip("The UI is not built: run `npm run setup`.")
    with chromium() as started:
        yield started


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A server with no model, the samples, and the graphs of graphs.py."""
    with Server(tmp_path_factory.mktemp("site"), graphs=GRAPHS) as started:
        yield started


@pytest.fixture
def visit(browser):
    """Opens a tab that is logged in as a client of tests/support. Options go to Playwright's context."""
    tabs = []

    def open_tab(client, route="/", **options):
        tabs.append(Tab(browser, client, **options))
        return tabs[-1].log_in(route)

    yield open_tab
    for tab in tabs:
        tab.page.context.close()
    assert not [fault for tab in tabs for fault in tab.faults]


@pytest.fixture
def tab(visit, site):
    """The owner, on the first screen."""
    return visit(site.owner)
