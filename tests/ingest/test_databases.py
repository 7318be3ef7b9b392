import errno
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from datetime import date

import pytest

from dlorg.errors import TransientError
from dlorg.ingest import databases
from dlorg.records.tables import ForeignKey
from dlorg.sql import connect

FILL = """create table t (n, word);
    with recursive r(i) as (select 1 union all select i + 1 from r limit 3000)
    insert into t select i, 'old' || hex(zeroblob(50)) from r;"""


def sqlite_file(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path


@contextmanager
def another_program(code, path):
    """Run some code on a file, and keep what it opened open."""
    script = f"import sys\npath = sys.argv[1]\n{code}\nprint(flush=True)\nsys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", script, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdout.readline()
        yield


def updating(path, mode):
    """Leave an UPDATE open that is too large for the cache, so that its pages are on the disk."""
    steps = f"pragma journal_mode = {mode}; pragma cache_size = 1; begin; update t set word = 'new' || word"
    return another_program(f"import sqlite3\ndb = sqlite3.connect(path)\ndb.executescript({steps!r})", path)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def lake(tmp_path):
    (tmp_path / "lake").mkdir()
    return tmp_path / "lake"


@pytest.mark.parametrize("mode", ["delete", "truncate", "persist", "wal"])
def test_an_open_transaction_gives_the_committed_rows(read, lake, mode):
    path = sqlite_file(lake / "a.sqlite", FILL)
    with updating(path, mode):
        before = contents(lake)
        assert b"newold" in b"".join(before.values())
        words = read(path).columns["word"]
        assert contents(lake) == before
    assert len(words) == 3000 and {word[:3] for word in words} == {"old"}


@pytest.mark.parametrize("mode", ["memory", "off"])
def test_an_open_transaction_without_a_journal_is_waited_for(read, lake, mode):
    path = sqlite_file(lake / "a.sqlite", FILL)
    with updating(path, mode), pytest.raises(TransientError, match="being written"):
        read(path)


def test_a_database_that_changes_while_it_is_read_is_waited_for(lake, tmp_path):
    path = sqlite_file(lake / "a.sqlite", FILL)
    with pytest.raises(TransientError), databases.open_sqlite(path, "utf-8", tmp_path):
        sqlite_file(path, "insert into t select * from t")


def test_duckdbs_log_is_read_while_its_writer_holds_the_lock(read, lake):
    steps = "create table t as select 1 as n; checkpoint; insert into t values (2); begin; insert into t values (3)"
    with another_program(f"import duckdb\ndb = duckdb.connect(path)\ndb.execute({steps!r})", lake / "a.duckdb"):
        before = contents(lake)
        assert before["a.duckdb.wal"]
        assert read(lake / "a.duckdb").columns == {"n": [1, 2]}
        assert contents(lake) == before


@pytest.mark.parametrize("cut", [100, 4096, 50_000])
def test_a_truncated_database_is_set_aside(read, lake, cut):
    with connect(lake / "a.duckdb") as database:
        database.execute("create table t as select md5(i::varchar) as word from range(5000) r(i)")
    for path in sqlite_file(lake / "a.sqlite", FILL), lake / "a.duckdb":
        assert "unfinished" in read(path.read_bytes()[:-cut], path.name).reason


def test_a_full_disk_is_not_blamed_on_a_duckdb_file(read, lake, monkeypatch):
    resource = pytest.importorskip("resource")
    with connect(lake / "a.duckdb") as database:
        database.execute("create table t as select md5(i::varchar) as word from range(5000) r(i)")
    limits, copy = resource.getrlimit(resource.RLIMIT_FSIZE), shutil.copyfile

    def copy_then_fill(source, target):
        copy(source, target)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))

    try:
        monkeypatch.setattr(shutil, "copyfile", copy_then_fill)
        with pytest.raises(OSError) as after_the_copy:
            read(lake / "a.duckdb")
        with pytest.raises(OSError) as during_the_copy:
            read(lake / "a.duckdb")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (after_the_copy.value.errno, during_the_copy.value.errno) == (errno.EIO, errno.EFBIG)


def test_only_the_index_of_a_virtual_table_is_left_out(read, lake):
    script = """create virtual table search using fts5(t); insert into search values ('some words');
        create table search_history (q); create virtual table boxes using rtree(id, low, high);"""
    result = read(sqlite_file(lake / "a.sqlite", script))
    assert [table.part for table in result.tables] == ["search_content", "search_history"]
    assert result.part("search_content").columns["c0"] == ["some words"]
    assert "not read: boxes" in result.part("search_history").notes


def test_what_sqlite_stores_as_text_stays_text_unless_it_is_a_date(read, lake):
    script = """create table t (sku text, code text, day text, n integer, x real);
        insert into t values ('1.10', '1', '2024-01-31', 5, 2.5), ('1.1', 'NA', '', 'NA', 3);"""
    result = read(sqlite_file(lake / "a.sqlite", script))
    assert result.types == ["text", "text", "date", "integer", "decimal"]
    assert list(result.columns.values()) == [
        ["1.10", "1.1"],
        ["1", "NA"],
        [date(2024, 1, 31), None],
        [5, None],
        [2.5, 3],
    ]


KEYS = """create table Shops (town text, n integer, primary key (n, town));
    create table staff (id integer primary key, town text, shop integer, foreign key (shop, town) references shops);"""


@pytest.mark.parametrize("name", ["a.sqlite", "a.duckdb"])
def test_declared_keys(read, lake, name):
    if name == "a.sqlite":
        sqlite_file(lake / name, KEYS + "alter table staff add lost references nowhere (id)")
    else:
        with connect(lake / name) as database:
            database.execute(KEYS)
    result = read(lake / name)
    assert result.part("Shops").table.primary_key == ("n", "town")
    assert result.part("staff").table.foreign_keys == (
        ForeignKey(columns=("shop", "town"), part="Shops", other_columns=("n", "town")),
    )


def test_duckdbs_comments_and_the_types_that_parquet_lacks(read, lake):
    with connect(lake / "a.duckdb") as database:
        database.execute(
            """create table t as select interval 1500 microseconds as wait, [(2 ** 70)::hugeint + 1] as ids;
            comment on table t is 'Queues'; comment on column t.wait is 'Until served'"""
        )
    result = read(lake / "a.duckdb")
    assert result.columns == {"wait": ["00:00:00.0015"], "ids": [f"[{2**70 + 1}]"]}
    assert (result.table.description, result.table.columns[0].description) == ("Queues", "Until served")
