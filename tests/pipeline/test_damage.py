"""No file ends a run, a passing fault passes, and whatever is damaged under `derived/` is rebuilt."""

import errno
import os
import signal
from functools import partial

import pytest

from dlorg.discovery.index.sketch import sketch_tables
from dlorg.errors import DlorgError
from dlorg.pipeline import indexing, item_reader, studying
from dlorg.sources.folder import Folder
from tests.word_counts import SPEC

RENTS, BEES = "housing/rents.csv", "hive,honey_kg\nnorth meadow,31\nsouth orchard,12\n"


@pytest.fixture
def site(site):
    site.config.write_text(f"embedder = '{SPEC}'\n")
    return site


def crash_on_rents(local, name, *others):
    if name == RENTS:
        os.kill(os.getpid(), signal.SIGSEGV)
    return item_reader._parse(local, name, *others)


def fail_on_bees(make, dataset, out):
    if dataset.path == "bees.csv":
        raise OverflowError("north meadow")
    return make(dataset, out)


def test_a_file_that_crashes_a_step_is_set_aside_by_name(site, monkeypatch):
    site.run()
    site.append(RENTS, "Riverside,4,1900,2.5\n")
    site.write("bees.csv", BEES)
    site.write("fruit.csv", "fruit\napple\n")
    monkeypatch.setattr(item_reader, "_parse", crash_on_rents)
    failing = partial(fail_on_bees, studying.PROFILE.make)
    monkeypatch.setattr(
        studying, "PROFILE", studying.Study(**vars(studying.PROFILE) | {"make": failing, "applies": bool})
    )
    changes = site.run().changes
    assert (changes.added, changes.set_aside) == (("fruit.csv",), ("bees.csv", RENTS))
    rents, bees = site.open().table(RENTS), site.open().table("bees.csv")
    assert (rents.stale, rents.rows, "Segmentation fault" in rents.reason) == (True, 24, True)
    assert "OverflowError" in bees.reason and "meadow" not in bees.reason
    assert site.run() is None


@pytest.mark.parametrize("error", [PermissionError("the token has expired"), OSError(errno.ENOSPC, "No space left")])
def test_a_refusal_that_was_the_environments_fault_is_tried_again(site, monkeypatch, error):
    site.run()
    site.write("bees.csv", BEES)

    def fail(*_):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(Folder, "scan", fail)
        assert site.run().changes.set_aside == ("bees.csv",)
        assert site.run() is None
    assert site.run().changes.repaired == ("bees.csv",)
    assert site.run() is None


DAMAGE = {
    "emptied": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "overwritten": lambda content: bytes(len(content)),
}


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("cache/*/*", "emptied"),
        ("cache/read-*/*.parquet", "overwritten"),
        ("cache/[!r]*/*", "cut short"),
        ("*.sqlite*", "cut short"),
        ("**/*", "overwritten"),
    ],
)
def test_damaged_derived_files_are_rebuilt(site, tmp_path, pattern, damage):
    site.run()
    before = [(table.id, table.rows, table.profile) for table in site.open().tables()]
    site.move_workspace(tmp_path / "copy")  # with no connection open, as after a restart
    files = [file for file in (site.workspace / "derived").glob(pattern) if file.is_file()]
    assert files
    for file in files:
        file.write_bytes(DAMAGE[damage](file.read_bytes()))
    if not pattern.startswith("cache/[!"):
        with pytest.raises(DlorgError, match="dlorg run"):
            site.open().read(RENTS)
    assert site.run()
    lake = site.open()
    assert [(table.id, table.rows, table.profile) for table in lake.tables()] == before
    assert (len(lake.read(RENTS)), lake.search("rents")[0].path) == (24, RENTS)
    assert site.run() is None


def crash_on_bees(datasets):
    if any(dataset.path == "bees.csv" for dataset in datasets):
        raise OverflowError("north meadow")
    return sketch_tables(datasets)


def test_a_table_whose_values_cannot_be_sketched_is_still_found_by_name(site, monkeypatch, caplog):
    site.write("bees.csv", BEES)
    site.write("fruit.csv", "fruit,kg\nquince,3\n")
    monkeypatch.setattr(indexing, "sketch_tables", crash_on_bees)
    site.run()
    lake = site.open()
    assert [lake.search(query)[0].path for query in ("honey_kg", "quince")] == ["bees.csv", "fruit.csv"]
    assert lake.related("bees.csv").joinable == ()
    assert "bees.csv is found by its names only" in caplog.text
