"""The application without a socket, and a client for each kind of person."""

import html
import re
from functools import cache

from fastapi.testclient import TestClient

from dlorg.lake.gateway import Gateway
from dlorg.records.people import User
from dlorg.settings.web import WebSettings
from dlorg.store.accounts import Accounts
from dlorg.store.workspace import Workspace
from dlorg.web.app import create_app
from dlorg.web.site import Site
from tests.lake.town import published

PASSWORD = "a long test password"
PEOPLE = (
    User(name="administrator", role="administrator"),
    User(name="editor", role="editor"),
    User(name="treasurer", role="editor", teams=["treasury"]),
    User(name="viewer"),
)


@cache
def staffed(temporary):
    """Made once, since hashing passwords is slow on purpose."""
    town = published(temporary).copy(temporary / "staffed")
    accounts = Accounts(Workspace(town.workspace).registry)
    for user in PEOPLE:
        accounts.add(user, PASSWORD, by="test")
    return town


class Web:
    def __init__(self, town, app=None, **settings):
        self.town, self.runs = town, 0
        self.workspace = Workspace(town.workspace)
        self.site = Site(Gateway(self.workspace, WebSettings(**settings)), self._reorganize)
        accounts = Accounts(self.workspace.registry)
        self.app = app or create_app(self.site)
        self.app.state.site = self.site
        self.nobody = self.client()
        self.administrator, self.editor, self.treasurer, self.viewer = (
            self.client(Authorization=f"Bearer {accounts.issue(user, 'test')}") for user in PEOPLE
        )

    def client(self, **headers):
        return TestClient(self.app, base_url="http://localhost", headers=headers, follow_redirects=False)

    def view(self):
        """What the server would show an administrator."""
        return self.site.gateway.admit(self.administrator.headers["Authorization"].split()[1]).view

    def id(self, path):
        return self.view().ids[path]

    def api(self, path):
        return f"/api/datasets/{self.id(path)}"

    def run(self):
        self.town.run()
        self.site.warm_up()

    def _reorganize(self):
        self.runs += 1
        self.run()
        return True


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.headers.get("content-type") == "application/json" and response.content else None


def text_of(response):
    """Return the words of a page."""
    ok(response)
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", response.text)).split())
