"""People's work outlives runs, renames, rebuilds and the workspace itself."""

import shutil
import zipfile

import pytest

from dlorg.errors import DlorgError
from dlorg.records.people import User
from dlorg.store.accounts import Accounts
from dlorg.store.backup import restore_backup, write_backup
from dlorg.store.curated import Curation
from tests.lake.town import DEALS, INVOICES, ROUTES, SUPPLIERS

PASSWORD = "a long test password"


def curate(town):
    lake = town.open()
    lake.edit.describe(INVOICES, title="Bills", tags=["zeppelin"], columns={"amount": "With tax"})
    lake.edit.group([INVOICES], "Zone", "raw")
    lake.edit.judge_join(INVOICES, "supplier_id", SUPPLIERS, "supplier_id", False)
    lake.edit.judge_rows(INVOICES, lake.duplicates(INVOICES)[0].key, False)
    page = next(key for key, page in lake.catalog().pages.items() if key != "root" and len(page.own_tables) > 1)
    lake.edit.rename_page(page, "Our own name")
    lake.save(lake.read(INVOICES)[["department"]].drop_duplicates(), "departments.csv", "List them", script="x = 1")


def assert_kept(lake, invoices=INVOICES):
    table = lake.table(invoices)
    assert (table.notes.title, table.notes.columns) == ("Bills", {"amount": "With tax"})
    assert lake.search("zeppelin")[0].path == invoices
    assert lake.groups()["Zone"]["raw"] == {invoices}
    assert ("supplier_id", SUPPLIERS) not in [(join.column, join.path) for join in lake.related(invoices).joinable]
    assert len(lake.duplicates(invoices)) == table.duplicates.groups - 1
    assert [page.label for page in lake.catalog().pages.values()].count("Our own name") == 1
    assert [process.inputs for process in lake.processes()] == [(table.id,)]
    assert Curation(lake.workspace.registry).restrictions.covering(lake.table(DEALS).id) == {"secret"}


def test_edits_survive_a_new_row_a_rename_and_a_rebuild(town):
    curate(town)
    reader = town.open()  # stays open throughout
    before = reader.table(INVOICES)
    assert_kept(reader)

    town.write(INVOICES, *town.lines(INVOICES), "INV-99999,SUP-301,Parks,2025-12-31,10.50,paid")
    town.run()
    assert_kept(reader)
    assert reader.table(INVOICES).rows == before.rows + 1
    assert reader.snapshot.dataset(INVOICES).notes.title == "Bills"  # what the run embedded

    moved = "archive/2025_bills.csv"
    town.move(INVOICES, moved)
    shutil.rmtree(town.workspace / "derived")
    town.run()
    assert_kept(reader, moved)
    assert (reader.table(moved).id, reader.table(moved).family) == (before.id, None)
    assert len(reader.read("/uploads/departments.csv")) == 7


@pytest.mark.parametrize("run_first", [False, True])
def test_a_backup_brings_everything_back(town, dlorg, run_first):
    curate(town)
    backup, where = town.folder / "backup.zip", ("--workspace", town.workspace)
    accounts = Accounts(town.open().workspace.registry)
    dlorg("users", "add", "analyst", "--role", "editor", "--teams", "a,b", *where, input=f"{PASSWORD}\n")
    token = accounts.issue(accounts.user("analyst"), "script")
    dlorg("backup", backup, *where)
    assert backup.stat().st_mode & 0o077 == 0

    shutil.rmtree(town.workspace)
    if run_first:  # which gives every dataset a new id
        town.run()
    dlorg("restore", backup, *where)
    lake = town.open() if run_first else town.run()
    assert_kept(lake)
    assert lake.table("/uploads/departments.csv").rows == 7 and len(list(lake.workspace.files.iterdir())) == 1
    assert accounts.verify("analyst", PASSWORD) == User(name="analyst", role="editor", teams=("a", "b"))
    assert accounts.holder(token) is None


def test_a_backup_may_not_lie_in_the_lake(town, dlorg):
    town.run()  # until then, the workspace names the lake that it was copied from
    refused = dlorg("backup", town.files / "backup.zip", "--workspace", town.workspace, check=False)
    assert "inside the lake" in refused.stderr and not (town.files / "backup.zip").exists()


def test_a_restore_loses_nothing(town):
    lake, good, bad = town.open(), town.folder / "good.zip", town.folder / "bad.zip"
    lake.save(lake.read(ROUTES), "routes.csv", "Copy", script="")
    write_backup(lake.workspace, good)
    lake.edit.describe(ROUTES, title="Newer")
    with zipfile.ZipFile(good) as whole, zipfile.ZipFile(bad, "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name) + b"!" * name.startswith("files/"))

    for file, replace, message in (
        (good, False, "--replace"),
        (bad, True, "damaged"),
        (__file__, True, "not a backup"),
    ):
        with pytest.raises(DlorgError, match=message):
            restore_backup(lake.workspace, file, "test", replace=replace)
    with pytest.raises(DlorgError, match="new file name"):
        write_backup(lake.workspace, good)
    assert lake.table(ROUTES).notes.title == "Newer"

    replaced = restore_backup(lake.workspace, good, "test", replace=True)
    assert lake.table(ROUTES).notes.title == ""
    restore_backup(lake.workspace, replaced, "test", replace=True)
    assert lake.table(ROUTES).notes.title == "Newer"


def test_restrictions_survive_a_renamed_folder_and_a_file_renamed_and_edited_at_once(town):
    town.open().edit.restrict(ROUTES, ["transit"])
    town.write("lines.csv", *town.lines(ROUTES)[:-1])
    (town.files / ROUTES).unlink()
    town.move("secret", "archive/vault")
    town.write("archive/notes.csv", "topic,minutes", "roads,5")
    town.write("archive/vault/later.csv", "bidder,price", "north,5")
    lake = town.run()

    def covering(path):
        return Curation(lake.workspace.registry).restrictions.covering(lake.table(path).id)

    assert (covering("lines.csv"), covering("archive/vault/later.csv")) == ({ROUTES}, {"secret"})
    assert not covering("archive/notes.csv") and not covering("transport/bus_delays.csv")


def test_a_restore_leaves_a_disabled_account_disabled(town):
    workspace = town.open().workspace
    accounts = Accounts(workspace.registry)
    for name in ("stays", "left"):
        accounts.add(User(name=name, role="viewer"), PASSWORD, by="test")
    write_backup(workspace, town.folder / "before.zip")
    accounts.set_disabled("left", True, by="test")
    restore_backup(workspace, town.folder / "before.zip", "test", replace=True)
    assert {user.name: user.disabled for user in accounts.users()} == {"left": True, "stays": False}
