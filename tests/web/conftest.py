import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.servers import program
from tests.web.visiting import Web, staffed

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture(scope="session")
def apps():
    """Setting up routes takes a while, so tests that use the default settings share an application."""
    return {}


@pytest.fixture
def open_web(tmp_path, tmp_path_factory, apps):
    opened = []

    def open_web(**settings):
        key = settings.get("max_upload_mb")  # the one setting that tests vary and the routes hold
        town = staffed(tmp_path_factory.getbasetemp()).copy(tmp_path / str(len(opened) or ""))
        opened.append(Web(town, apps.get(key), **settings))
        apps[key] = opened[-1].app
        return opened[-1]

    yield open_web
    for web in opened:
        web.site.gateway.close()


@pytest.fixture
def web(open_web):
    return open_web()
