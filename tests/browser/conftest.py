import pytest

from browser.driver import Dashboard, chromium, serving


@pytest.fixture(scope="session")
def address():
    with serving() as address:
        yield address


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def dashboard(browser, address):
    """Fails the test on any console error or outside request."""
    dashboard = Dashboard(browser, address)
    yield dashboard
    dashboard.page.context.close()
    assert dashboard.faults == []
