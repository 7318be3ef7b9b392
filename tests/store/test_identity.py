"""A dataset keeps its id, and with it people's work, however its file changes."""

import pytest

from dlorg.errors import DlorgError
from tests.store.office import records, table

BOOK, ROWS = "/uploads/book.xlsx", table("lamp", 30)


def curate(office, path):
    office.edit.describe(path, title="Lamps")
    office.edit.group([path], "Zone", "raw")
    office.edit.record_process("Count the lamps", ["parks.csv"], [path])
    office.edit.judge_copy(path, False)
    return office.lake.table(path).id


def assert_kept(office, path, key):
    lake = office.lake
    assert (lake.table(path).id, lake.table(path).notes.title) == (key, "Lamps")
    assert lake.groups()["Zone"]["raw"] == {path} and lake.processes()[0].outputs == (key,)
    assert office.person().view.copy_verdict(key) is False


@pytest.mark.parametrize("run_first", [False, True])
def test_an_uploaded_sheet_is_joined_by_a_second_and_then_renamed(office, run_first):
    office.upload("book.xlsx", {"Lamps": ROWS})
    if run_first:
        office.run()
    key = curate(office, BOOK)
    office.upload("book.xlsx", {"Benches": table("bench"), "Lamps": ROWS}, new_version=True)
    office.run()
    assert_kept(office, f"{BOOK}#Lamps", key)
    office.upload("book.xlsx", {"Seats": table("bench"), "Lights": [*ROWS, *records("torch", 1)]}, new_version=True)
    office.run()
    assert_kept(office, f"{BOOK}#Lights", key)


@pytest.mark.parametrize(
    "edited",
    [
        [*ROWS, *records("torch", 1)],
        [["a", "b", "c", "d"], *ROWS[:1:-1]],
        [[*ROWS[0], "lit"], *([*row, n] for n, row in enumerate(ROWS[1:]))],
    ],
)
def test_a_file_renamed_and_edited_at_once_is_recognized_by_its_rows(office, edited):
    office.write("lamps.csv", ROWS)
    office.run()
    key = curate(office, "lamps.csv")
    office.delete("lamps.csv")
    office.write("a/alike.csv", table("bench", 30))
    office.write("b/lights.json", edited)
    office.run()
    assert_kept(office, "b/lights.json", key)


def test_notes_stay_with_a_file_whose_old_version_is_archived(office):
    office.write("lamps.csv", ROWS)
    office.run()
    key = curate(office, "lamps.csv")
    office.move("lamps.csv", "archive.csv")
    office.write("lamps.csv", table("torch", 30))
    office.run()
    assert_kept(office, "lamps.csv", key)


@pytest.mark.parametrize("content", [b"%PDF-1.4 minutes", b"PK\x03\x04 cut short", b""])
def test_an_unreadable_new_version_is_refused(office, content):
    office.upload("book.xlsx", ROWS)
    with pytest.raises(DlorgError, match="current version is kept"):
        office.upload("book.xlsx", content, new_version=True)
    office.rebuild()
    assert (office.lake.table(BOOK).rows, len(list(office.workspace.files.iterdir()))) == (30, 1)


def test_a_group_outlasts_its_only_dataset(office):
    office.write("lamps.csv", ROWS)
    office.run()
    office.edit.group(["lamps.csv"], "Zone", "raw")
    office.delete("lamps.csv")
    office.run()
    editor = office.person()
    assert editor.view.groups["Zone"] == {"raw": set()}
    editor.edit.remove_grouping("Zone", "raw")
    office.person().edit.add_grouping("Zone", ["raw"])
    assert office.person().view.groups["Zone"] == {"raw": set()}
