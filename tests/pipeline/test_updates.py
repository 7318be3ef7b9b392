import os
import shutil

import pytest

from dlorg import Lake
from dlorg.embed.minilm import MiniLm
from dlorg.errors import DlorgError
from dlorg.pipeline import inspecting, item_reader
from dlorg.pipeline.changes import compare_runs
from dlorg.pipeline.reporting import restore_run
from dlorg.store.history import list_runs
from tests.pipeline.running import run_plainly

RENTS = "housing/rents.csv"
BEES = "hive,honey_kg,queen_bee\nnorth meadow,31,carniolan\nsouth orchard,12,buckfast\n"


def test_an_unchanged_lake_publishes_nothing_and_is_never_written_to(site):
    def contents():
        return {path: path.stat().st_mtime_ns for path in site.lake.rglob("*")}

    before = contents()
    assert site.run()
    assert site.run() is None
    assert contents() == before


def test_only_the_new_file_is_read_checked_and_embedded(site, monkeypatch):
    site.run()
    calls = {}

    def spy(owner, name):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a: calls.setdefault(name, []).append(a) or original(*a))

    spy(item_reader, "_checksum"), spy(inspecting, "first_sight"), spy(MiniLm, "embed")
    site.write("bees.csv", BEES)
    report = site.run()
    assert [local.name for local, _ in calls["_checksum"]] == ["bees.csv"]
    assert [new.path for new, _ in calls["first_sight"]] == ["bees.csv"]
    embedded = " ".join(text for _, texts in calls["embed"] for text in texts)
    assert "honey" in embedded
    assert "burglary" not in embedded
    assert (report.run.kind, report.changes.added) == ("update", ("bees.csv",))
    assert site.open().search("beekeeping")[0].path == "bees.csv"


def test_a_deleted_folder_is_gone_everywhere(site):
    site.run()
    shutil.rmtree(site.lake / "safety")
    assert len(site.run().changes.removed) == 2
    lake = site.open()
    related = lake.related(RENTS)
    named = [*site.listed(), *(found.path for found in (*lake.search("crime"), *related.joinable, *related.unionable))]
    assert named
    assert not any(path.startswith("safety/") for path in named)
    assert all(page.children or page.tables for page in lake.catalog().pages.values())


def test_an_unmounted_lake_fails_and_loses_nothing(site):
    site.run()
    before = site.open().tables()
    away = site.lake.rename(site.lake.with_name("away"))
    site.lake.mkdir()
    with pytest.raises(DlorgError, match="mount it again"):
        site.run()
    assert site.open().tables() == before
    away.replace(site.lake)
    assert site.run() is None


@pytest.mark.parametrize(
    ("target", "edit"), [("archive/2025_rents.csv", ""), ("old/rents.csv", "Riverside,4,1900,2.5\n")]
)
def test_a_moved_file_keeps_its_identity(site, target, edit):
    site.run()
    before = site.open().table(RENTS)
    os.renames(site.lake / RENTS, site.lake / target)
    site.append(target, edit)
    assert site.run().changes.moved == ((RENTS, target),)
    after = site.open().table(target)
    assert (after.id, after.family) == (before.id, None)
    assert target in site.listed()


def test_a_copy_gets_an_identity_of_its_own_and_a_page_below_the_original(site):
    site.run()
    before = site.open().table(RENTS)
    shutil.copy(site.lake / RENTS, site.lake / "a copy.csv")
    site.run()
    assert site.open().table(RENTS).id == before.id != site.open().table("a copy.csv").id
    family, pages = site.open().table(RENTS).family, site.open().catalog().pages
    (home,) = (page for page in pages.values() if family.lead in page.own_tables)
    assert pages[home.children[-1]].tables == (family.members[1].path,)
    assert sum(family.members[1].path in page.tables for page in pages.values()) == 1


def test_identities_outlive_all_derived_files(site):
    site.run()
    ids = [table.id for table in site.open().tables()]
    shutil.rmtree(site.workspace / "derived")
    assert site.run().run.id.startswith("000002-")
    assert [table.id for table in site.open().tables()] == ids


def test_a_workspace_can_be_moved(site):
    site.run()
    moved = site.workspace.rename(site.workspace.with_name("moved"))
    assert len(Lake(moved).read(RENTS)) == 24


def test_another_lake_in_the_same_workspace_is_not_checked_against_the_first(site, tmp_path):
    site.run()
    (tmp_path / "other" / "housing").mkdir(parents=True)
    (tmp_path / "other" / RENTS).write_text(BEES)
    run = run_plainly(tmp_path / "other", site.workspace).run
    assert (run.kind, run.datasets, run.set_aside) == ("fresh", 1, 0)


@pytest.mark.parametrize(("clear_gain", "method", "kind"), [(10, None, "update"), (0, "flat", "fresh")])
def test_a_deep_run_replaces_the_catalog_only_for_a_clear_gain(site, clear_gain, method, kind):
    site.config.write_text(f"optimizer.clear_gain = {clear_gain}")
    site.run(moves=1, method=method)
    before = site.open().catalog()
    assert site.run(mode="deep", moves=5_000).run.kind == kind
    assert kind == "fresh" or site.open().catalog() == before


def test_history_diff_and_rollback(site, dlorg):
    first = site.run().run
    site.write("bees.csv", BEES)
    site.append(RENTS, "Riverside,4,1900,2.5\n")
    second = site.run().run
    lake = site.open()
    assert [run.id for run in list_runs(lake.workspace.registry)] == [first.id, second.id]
    shown = dlorg("diff", "--workspace", site.workspace).stdout
    assert "added      bees.csv" in shown
    assert f"changed    {RENTS}" in shown

    restore_run(lake.workspace, "1")
    assert len(lake.read(RENTS)) == 24
    assert "bees.csv" not in site.listed()
    assert site.run().changes.added == ("bees.csv",)
    old, new = lake.workspace.snapshot("2"), lake.workspace.snapshot("3")
    assert compare_runs(old, new).replace(relisted=()).rows() == []


def test_old_runs_and_their_cache_are_removed(site):
    site.config.write_text("keep_runs = 2\nkeep_versions = 1")
    entries = []
    for number in range(5):
        site.append(RENTS, f"Riverside,4,{1900 + number},2.5\n")
        site.run()
        names = {entry.name for entry in (site.workspace / "derived" / "cache").iterdir()}
        of_index = {name for name in names if name.startswith(("segment", "vectors", "whitening"))}
        entries.append(len(names - of_index))
    workspace = site.open().workspace
    assert len(workspace.run_ids()) == 2
    assert of_index == {name for run in workspace.run_ids() for name in workspace.snapshot(run).index.entries}
    assert entries[2] == entries[4] > entries[0]


def test_metadata_is_read_however_it_was_saved(site, tmp_path):
    metadata = tmp_path / "about.csv"
    metadata.write_text('Path;Title;Tags\nhousing\\rents.csv;Café zebra survey;"lets; homes"\n', encoding="utf-16")
    site.run(metadata=metadata)
    notes = site.open().table(RENTS).notes
    assert (notes.title, notes.tags) == ("Café zebra survey", ("lets", "homes"))
    assert site.open().search("zebra")[0].path == RENTS
    metadata.write_text("file,title\na.csv,A\n")
    with pytest.raises(DlorgError, match="needs a `path` column"):
        site.run(metadata=metadata)
