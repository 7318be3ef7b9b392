"""A registry of the first release hides what it hid, and keeps its uploads' last good versions."""

import json
import re
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from dlorg.records.tables import Table
from dlorg.store.registry import MIGRATIONS, Registry
from dlorg.store.restrictions import Restrictions
from dlorg.store.uploads import read_uploads

NAMES = st.sampled_from(["a", "b", "a#b", "a0", "a.b"])
SOURCES = st.builds(
    lambda start, names: start + "/".join(names), st.sampled_from(["", "/"]), st.lists(NAMES, min_size=1, max_size=3)
)
PLACES = st.tuples(SOURCES, st.sampled_from(["", "#a", "#b/a", "#a#b"]))


@contextmanager
def first_release(file):
    with closing(sqlite3.connect(file)) as db, db:
        for script in MIGRATIONS[:2]:
            db.executescript(script.read_text())
        db.execute("PRAGMA user_version = 2")
        yield db


def prefixes(path):
    return [path[: mark.start()] for mark in re.finditer("[/#]", path) if mark.start()] + [path]


@given(st.lists(PLACES, min_size=4, max_size=12), st.data())
def test_each_rule_covers_what_it_covered(places, data):
    paths = st.sampled_from([prefix for place in places for prefix in prefixes("".join(place))])
    rules = data.draw(st.sets(paths, min_size=1, max_size=3))
    origins = data.draw(st.sets(st.tuples(paths, paths), min_size=1, max_size=6))
    with tempfile.TemporaryDirectory() as folder:
        with first_release(Path(folder, "registry.sqlite")) as db:
            rows = [(str(n), source + part, source) for n, (source, part) in enumerate(places)]
            db.executemany("INSERT INTO datasets VALUES (?, ?, ?, 'sum', '', true, NULL)", rows)
            db.executemany("INSERT INTO restrictions VALUES (?, '[]')", [(rule,) for rule in rules])
            db.executemany("INSERT INTO origins VALUES (?, ?)", origins)
        with Registry(Path(folder, "registry.sqlite")).read() as db:
            covering = Restrictions(db).covering
    for key, path, _ in rows:
        starts = [path, *(origin for place, origin in origins if place in prefixes(path))]
        assert covering(key) == {prefix for start in starts for prefix in prefixes(start)} & rules


def test_an_accepted_unreadable_version_is_passed_over(tmp_path):
    table, document = Table(format="csv", parquet="0.parquet"), Table(format="pdf")
    broken = Table(format="csv", status="quarantined")
    versions = {"a": [table, document], "b": [table, broken, table, broken], "c": [document, document], "d": [broken]}
    with first_release(tmp_path / "registry.sqlite") as db:
        for path, tables in versions.items():
            rows = [(path, f"{path}{n}", json.dumps([found.model_dump()])) for n, found in enumerate(tables)]
            db.executemany("INSERT INTO uploads VALUES (NULL, ?, ?, 1, 'ann', 0, ?, false)", rows)
    with Registry(tmp_path / "registry.sqlite").read() as db:
        assert [upload.checksum for upload in read_uploads(db)] == ["a0", "b2", "c1", "d0"]
        assert len(read_uploads(db, "b")) == 4
