"""What the first release stored opens whole. make_format_1.py says what is in the archive."""

import shutil
import tarfile
from pathlib import Path

import pytest

from dlorg import Lake
from dlorg.errors import DlorgError
from dlorg.pipeline.changes import compare_runs
from dlorg.pipeline.reporting import restore_run
from dlorg.records.people import User
from dlorg.store.accounts import Accounts
from dlorg.store.backup import restore_backup
from dlorg.store.curated import restricted_ids
from dlorg.store.history import last_request, list_runs
from dlorg.store.workspace import Workspace
from tests.pipeline.running import run_plainly
from tests.word_counts import SPEC

PRICES = "housing/house_prices.csv"


@pytest.fixture
def old(tmp_path):
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return Workspace(tmp_path / "workspace")


def upgrade(workspace):
    run_plainly(workspace.root.with_name("lake"), workspace.root, embedder=SPEC)
    return Lake(workspace.root)


def assert_whole(lake, workspace):
    notes = lake.table("housing/rents.csv").notes
    assert (notes.title, notes.tags, notes.columns["bedrooms"]) == ("Zeppelin rents", ("lets",), "How many")
    assert lake.search("zeppelin")[0].path == "housing/rents.csv"
    assert lake.groups()["Zone"]["raw"] == {"housing/rents.csv", "culture/library_loans.csv"}
    assert "Our own name" in [page.label for page in lake.catalog().pages.values()]
    assert len(lake.read("/uploads/cheapest.csv")) == 5 and len(list(workspace.files.iterdir())) == 2
    assert [process.script for process in lake.processes()] == ["head()"]
    analyst = User(name="analyst", role="editor", teams=("police",))
    assert Accounts(workspace.registry).verify("analyst", "a long test password") == analyst
    snapshot = workspace.published()
    restricted = set(snapshot.paths.many(restricted_ids(workspace.registry, snapshot)).values())
    assert restricted == {"callouts.csv", "safety/reported_crime.csv", "finance/payroll.xlsx#Salaries"}
    assert [run.id[:6] for run in list_runs(workspace.registry)] == ["000001", "000002", "000003", "000004"]


def test_one_run_upgrades_a_workspace_with_its_history_and_last_good_versions(old):
    with pytest.raises(DlorgError, match="run `dlorg run` once"):
        Lake(old.root)
    assert last_request(old).embedder == SPEC  # which a plain `dlorg run` repeats
    lake = upgrade(old)
    assert_whole(lake, old)
    prices = lake.table(PRICES)
    assert (prices.status, prices.stale, prices.rows > 10) == ("quarantined", True, True)
    assert not (old.derived / "snapshots").exists()

    changes = compare_runs(old.snapshot("1"), old.snapshot("2"))
    assert (changes.added, changes.moved) == (
        ("/uploads/cheapest.csv",),
        (("safety/fire_callouts.csv", "callouts.csv"),),
    )
    restore_run(old, "1")
    assert len(lake.read("safety/fire_callouts.csv")) and lake.table(PRICES).status == "ok"
    assert lake.search("vaccinations")[0].path == "health/vaccinations.csv"


def test_a_truncated_snapshot_is_passed_over(old):
    max(old.derived.glob("snapshots/*/snapshot.sqlite")).write_bytes(b"SQLite format 3\0")
    lake = upgrade(old)
    assert_whole(lake, old)
    assert lake.table(PRICES).stale


def test_a_backup_is_restored(old):
    shutil.rmtree(old.root)
    restore_backup(old, old.root.with_name("backup.zip"), "owner", replace=False)
    assert_whole(upgrade(old), old)
