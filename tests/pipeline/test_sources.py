import os
import sqlite3
import threading
import zipfile
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pytest
from fsspec.implementations.asyn_wrapper import AsyncFileSystemWrapper
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.servers import ThreadedFTPServer

from dlorg.errors import DlorgError
from dlorg.ingest.scan import scan
from dlorg.records.datasets import Notes
from dlorg.settings.read import ReadSettings
from dlorg.sources import Item
from tests.pipeline.running import run_plainly
from tests.word_counts import SPEC

PATH = "farm/bees 50%.csv"


@pytest.fixture
def site(empty_site):
    empty_site.config.write_text(f"embedder = '{SPEC}'\n")
    return empty_site


def over_http(site, stack):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site.lake))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    stack.addfinalizer(server.shutdown)
    return lambda: f"http://127.0.0.1:{server.server_port}"


def over_ftp(site, stack):
    authorizer = DummyAuthorizer()
    authorizer.add_anonymous(str(site.lake.parent))
    server = ThreadedFTPServer(("127.0.0.1", 0), type("Handler", (FTPHandler,), {"authorizer": authorizer}))
    threading.Thread(target=server.serve_forever, kwargs={"timeout": 0.1}, daemon=True).start()
    stack.addfinalizer(server.close_all)
    return lambda: f"ftp://127.0.0.1:{server.address[1]}/lake"


def in_a_zip(site, stack):
    def pack():
        with zipfile.ZipFile(site.lake.with_suffix(".zip"), "w") as archive:
            archive.writestr(zipfile.ZipInfo(PATH), (site.lake / PATH).read_bytes())
        return f"zip://::{site.lake.with_suffix('.zip')}"

    return pack


def in_memory(site, stack):
    def put():
        fsspec.filesystem("memory").pipe(f"{site.lake}/{PATH}", (site.lake / PATH).read_bytes())
        return f"memory://{site.lake}"

    return put


@pytest.mark.parametrize("serve", [over_http, over_ftp, in_a_zip, in_memory])
def test_an_edit_of_the_same_size_is_read_again(site, request, serve):
    url = serve(site, request)
    for second, honey in enumerate((31, 47)):
        site.write(PATH, f"hive,honey\nnorth,{honey}\n")
        os.utime(site.lake / PATH, (1e9 + second, 1e9 + second))
        run_plainly(lake := url(), site.workspace, config=site.config)
        assert site.open().read(PATH)["honey"].tolist() == [honey]
        assert run_plainly(lake, site.workspace, config=site.config) is None


def test_a_folder_that_an_async_file_system_cannot_list_is_not_an_empty_one(site, monkeypatch):
    site.write(PATH, "a\n1\n")
    fs = AsyncFileSystemWrapper(fsspec.filesystem("file"), asynchronous=False, skip_instance_cache=True)
    assert [found.path for found in scan(fs, site.lake, ReadSettings())] == [PATH]
    scandir = os.scandir

    def refuse(path):
        if str(path).endswith("farm"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    with monkeypatch.context() as patch, pytest.raises(DlorgError, match="farm: cannot list"):
        patch.setattr(os, "scandir", refuse)
        scan(fs, site.lake, ReadSettings())


@pytest.mark.parametrize("is_remote", [False, True])
def test_commits_in_a_databases_log_are_read(site, is_remote):
    def run():
        for file in site.lake.iterdir() if is_remote else ():
            fsspec.filesystem("memory").pipe(str(file), file.read_bytes())
        run_plainly(f"memory://{site.lake}" if is_remote else site.lake, site.workspace, config=site.config)
        return site.open().table("farm.sqlite").rows

    with closing(sqlite3.connect(site.lake / "farm.sqlite", isolation_level=None)) as db:
        db.executescript("CREATE TABLE hives (name); INSERT INTO hives VALUES ('a'); PRAGMA journal_mode = WAL")
        assert run() == 1
        db.execute("INSERT INTO hives VALUES ('b')")
        assert run() == 2


def test_a_file_may_be_named_like_a_part_of_another(site):
    site.write("two.json", '{"a": [{"x": 1}, {"x": 2}], "b": [{"y": 3}, {"y": 4}]}')
    site.run()
    for text in ("some words", "other words"):
        site.write("two.json#a", text)
        site.run()
        sources = {table.path: table.source for table in site.open().tables()}
        assert sources == {"two.json#a": "two.json", "two.json#b": "two.json", "two.json#a (2)": "two.json#a"}


class Hives:
    honey = {"north": 31, "south": 12}

    def list(self):
        return [Item(name, str(honey)) for name, honey in self.honey.items()]

    def version(self, item):
        return str(self.honey[item.path])

    def scan(self, item, scratch):
        (scratch / "rows.csv").write_text(f"{item.path}_hive,honey\nfirst,{self.honey[item.path]}\n")
        return scratch / "rows.csv"

    def documentation(self, item):
        return Notes(title=f"The {item.path} apiary")


def test_a_plug_in_is_a_source_like_the_lake(site, monkeypatch):
    site.write("fruit.csv", "fruit\napple\n")
    site.config.write_text(f"embedder = '{SPEC}'\nsources.farm = '{__name__}:Hives'")
    assert site.run().changes.added == ("/farm/north", "/farm/south", "fruit.csv")
    assert site.open().table("/farm/north").notes.title == "The north apiary"
    monkeypatch.setattr(Hives, "honey", {"north": 47})
    changes = site.run().changes
    assert (changes.changed, changes.removed) == (("/farm/north",), ("/farm/south",))
    assert site.open().read("/farm/north")["honey"].tolist() == [47]
