"""Iceberg catalogs as named sources."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from pyiceberg.catalog.sql import SqlCatalog

from dlorg.errors import DlorgError
from dlorg.pipeline.workers import stop_workers
from dlorg.settings.sources import SourceSettings
from dlorg.sources.iceberg_catalog import IcebergCatalog
from tests.lakehouse.writing import numbered, open_catalog

TOKEN = "marker-token-5521"


@pytest.fixture
def house(tmp_path):
    catalog = open_catalog(tmp_path, tmp_path / "warehouse")
    catalog.create_namespace("shop.eu")
    for name in ("shop.sales", "shop.drafts", "shop.eu.returns"):
        catalog.create_table(name, numbered(0, 1).schema).append(numbered(0, 5))
    catalog.load_table("shop.sales").delete("id = 1")
    return catalog


@pytest.fixture
def rest(house):
    """A server with the reading half of the REST protocol, in front of the SQL catalog."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            match url.path.split("/")[2:]:
                case ["config"]:
                    answer = {"defaults": {}, "overrides": {}}
                case ["namespaces"]:
                    answer = {"namespaces": [] if "parent" in url.query else [["shop"]]}
                case ["namespaces", name, "tables"]:
                    answer = {"identifiers": [{"namespace": [name], "name": t[-1]} for t in house.list_tables(name)]}
                case ["namespaces", name, "tables", table]:
                    found = house.load_table((name, table))
                    metadata = json.loads(found.metadata.model_dump_json())
                    answer = {"metadata-location": found.metadata_location, "metadata": metadata, "config": {}}
            if self.headers["Authorization"] != f"Bearer {TOKEN}":
                answer = {"error": {"message": self.headers["Authorization"], "type": "NotAuthorized", "code": 401}}
            self.send_response(401 if "error" in answer else 200)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()


def test_a_sql_catalog(both, house):
    settings = SourceSettings(iceberg={"uri": house.properties["uri"]}, exclude=["drafts"])
    both.source = IcebergCatalog("house", settings)
    assert [item.path for item in both.source.list()] == ["shop/sales", "shop/eu/returns"]
    assert (both.ids("shop/sales"), both.ids("shop/eu/returns")) == ([0, 2, 3, 4], [0, 1, 2, 3, 4])
    before = both.item("shop/sales").version
    house.load_table("shop.sales").append(numbered(7, 8))
    assert (both.item("shop/sales").version != before, both.ids("shop/sales")[-1]) == (True, 7)


def test_a_catalog_whose_files_lie_in_an_object_store(both, s3, tmp_path):
    properties = {
        "uri": f"sqlite:///{tmp_path}/catalog.db",
        "s3.endpoint": s3.meta.endpoint_url,
        "s3.region": "us-east-1",
    }
    catalog = SqlCatalog("house", warehouse="s3://town/warehouse", **properties)
    catalog.create_namespace("shop")
    catalog.create_table("shop.sales", numbered(0, 1).schema).append(numbered(0, 3))
    both.source = IcebergCatalog("house", SourceSettings(iceberg=properties))
    stop_workers()  # those that are waiting lack the store's keys
    assert both.ids("shop/sales") == [0, 1, 2]
    stop_workers()


def test_a_missing_catalog_is_not_created(tmp_path):
    with pytest.raises(DlorgError, match="there is no catalog"):
        IcebergCatalog("house", SourceSettings(iceberg={"uri": f"sqlite:///{tmp_path}/none.db"})).list()
    assert not list(tmp_path.iterdir())


def test_a_rest_catalog_with_its_token_in_the_environment(empty_site, rest, dlorg, monkeypatch):
    empty_site.write("shops.csv", "shop,town\na,Bath\n")
    empty_site.config.write_text(
        'embedder = "tests.word_counts:WordCounts"\nread.copy_max_rows = 2\n'
        f'[sources.house]\niceberg = {{ type = "rest", uri = "{rest}" }}\n'
    )
    monkeypatch.setenv("PYICEBERG_CATALOG__HOUSE__TOKEN", TOKEN)
    monkeypatch.setenv("PYTHONPATH", ".")
    options = ("--workspace", empty_site.workspace)
    done = dlorg("run", empty_site.lake, "--config", empty_site.config, "--moves", 500, *options)
    assert dlorg("sql", 'SELECT sum(id) AS n FROM "/house/shop/sales"', *options).stdout.split()[-1] == "9"
    stored = b"".join(file.read_bytes() for file in empty_site.workspace.rglob("*") if file.is_file())
    assert TOKEN.encode() not in stored + (done.stdout + done.stderr).encode()

    monkeypatch.setenv("PYICEBERG_CATALOG__HOUSE__TOKEN", "marker-wrong")
    refused = dlorg("sql", 'FROM "/house/shop/sales"', *options, check=False).stderr
    assert "could not be fetched" in refused
    assert "marker" not in refused


def test_a_sql_catalog_need_not_be_named_like_its_source(both, house):
    properties = {"type": "sql", "uri": house.properties["uri"]}
    both.source = IcebergCatalog("depot", SourceSettings(iceberg=properties))
    assert both.ids("shop/sales") == [0, 2, 3, 4]
    (other := SqlCatalog("other", **house.properties)).create_namespace("farm")
    other.create_table("farm.hives", numbered(0, 1).schema)
    with pytest.raises(DlorgError, match="the catalogs house, other; choose one"):
        both.source.list()
    chosen = IcebergCatalog("depot", SourceSettings(iceberg=properties | {"name": "other"}))
    assert [item.path for item in chosen.list()] == ["farm/hives"]


def test_a_catalog_that_shows_nothing_is_an_outage(house):
    with pytest.raises(DlorgError, match="shows no tables"):
        IcebergCatalog("house", SourceSettings(iceberg={"uri": house.properties["uri"], "name": "mistyped"})).list()
