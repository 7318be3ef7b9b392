import socket

import pytest

from dlorg.alerts import sending
from dlorg.alerts.digest import Digest
from dlorg.alerts.outbox import Outbox
from dlorg.store.workspace import Workspace
from dlorg_tasks import blocks
from tests.alerts.loopback import http_server, smtp_server
from tests.pipeline.conftest import Site
from tests.word_counts import SPEC


class Watched(Site):
    """A lake with two sound tables, whose problems are sent through the real blocks."""

    def __init__(self, folder):
        super().__init__(folder)
        self.configure("")
        self.deliver("shop/orders.csv")
        self.write("boats.csv", "boat,harbour\nketch,east quay\nyawl,west quay\n")

    def configure(self, notify):
        self.config.write_text(f"embedder = '{SPEC}'\n[notify]\n{notify}\n")

    def deliver(self, path, rows=40):
        name = "".join(filter(str.isalpha, path))[:12]
        self.write(path, f"{name}_item,amount\n" + "".join(f"{name} {n},{n % 7 + 10}\n" for n in range(rows)))

    @property
    def outbox(self):
        return Outbox(Workspace(self.workspace), self.config)

    def send(self, **options):
        """Return the reasons why receivers were not reached."""
        (outbox := self.outbox).refresh()
        sent = sending.send_due(outbox, lambda to, notices: blocks.send(to, Digest("lake", notices)), **options)
        return [error for error in sent.values() if error]

    def run_and_send(self, **options):
        self.run(**options)
        return self.send()

    def events(self):
        (outbox := self.outbox).refresh()
        outbox.emit_events((emitted := []).append)
        return emitted


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *arguments, **options):
        if host != "127.0.0.1":
            raise socket.gaierror(f"a test may not reach {host}")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)
    monkeypatch.setattr(sending, "PAUSES_S", (0, 0))


@pytest.fixture
def hook():
    with http_server() as hook:
        yield hook


@pytest.fixture
def mailbox():
    with smtp_server() as mailbox:
        yield mailbox


@pytest.fixture
def site(tmp_path, hook):
    site = Watched(tmp_path)
    site.configure(f"to = '{hook.url}'")
    site.run_and_send()
    return site
