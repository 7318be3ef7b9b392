from itertools import count

import pytest

from dlorg import Lake
from dlorg.lake.access import Access
from dlorg.lake.owner import OwnerAccess
from dlorg.lake.sandbox import Sandbox
from dlorg.lake.views import Views
from dlorg.pipeline.context import RunContext, make_request
from dlorg.pipeline.watching import look
from dlorg.records.people import User
from dlorg.settings.web import WebSettings
from dlorg.store.workspace import Workspace
from tests.databases.servers import PASSWORD, MariaDb, PostgreSql
from tests.pipeline.running import run_plainly
from tests.word_counts import SPEC

numbers = count()


class Shop:
    """A new database, and a catalog in which it is the source `shop`."""

    def __init__(self, server, folder):
        self.server, self.database = server, f"store{next(numbers)}"
        self.schema = server.create(self.database)
        self.folder, self.workspace, self.config = folder, folder / ".dlorg", folder / "dlorg.toml"
        self.is_postgresql = server.engine == "postgresql"
        self.configure()

    def configure(self, source="password_env = 'SHOP_PASSWORD'", general="", embedder=SPEC):
        url = self.server.url(self.database)
        self.config.write_text(f"embedder = '{embedder}'\n{general}\n[sources.shop]\ndatabase = '{url}'\n{source}\n")

    def execute(self, *statements):
        return self.server.execute(self.database, *statements)

    def numbers(self, last):
        """Return SQL for a relation with the column `n`, from 1."""
        return f"generate_series(1, {last}) n" if self.is_postgresql else f"(select seq n from seq_1_to_{last}) s"

    def path(self, table):
        return f"/shop/{self.schema}/{table}"

    def run(self, lake="", **options):
        return run_plainly(lake, self.workspace, config=self.config, **options)

    def is_due(self):
        (self.workspace / "derived" / "HOLD").unlink(missing_ok=True)
        return look(RunContext.open(make_request("", self.workspace, self.config))).due

    def open(self):
        return Lake(self.workspace)

    def owner(self):
        return OwnerAccess.of(self.workspace)

    def table(self, name):
        return self.open().table(self.path(name))

    def rows(self, name):
        owner = self.owner()
        return owner.read(owner.view.id_of(self.path(name))).table.to_pylist()


@pytest.fixture(scope="session")
def postgresql_server():
    with PostgreSql() as server:
        yield server


@pytest.fixture(scope="session")
def mysql_server():
    with MariaDb() as server:
        yield server


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", PASSWORD)


@pytest.fixture
def postgresql(postgresql_server, tmp_path):
    return Shop(postgresql_server, tmp_path)


@pytest.fixture
def mysql(mysql_server, tmp_path):
    return Shop(mysql_server, tmp_path)


@pytest.fixture(params=["postgresql", "mysql"])
def shop(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def viewer(tmp_path):
    """Give the access of somebody who is in no team, and sees no personal values."""
    sandbox = Sandbox(WebSettings(sql_time_limit_s=120))
    user = User(name="vera", role="viewer")
    yield lambda: Access(Views(Workspace(tmp_path / ".dlorg")), user, mask_personal=True, sandbox=sandbox)
    sandbox.close()
