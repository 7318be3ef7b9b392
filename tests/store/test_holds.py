"""Restrictions follow the rows, through whole runs."""

import shutil

import pytest

from dlorg.errors import DlorgError
from dlorg.store.audit import list_events
from tests.store.office import STATES, records, table

DEALS, PDF = table("walrus"), b"%PDF-1.4 the walrus minutes"


def test_copies_in_any_form_are_held_and_listed_and_lookups_are_not(office):
    office.write("secret/minutes.pdf", PDF)
    office.run()
    copies = {
        "copy.csv": DEALS,
        "other/form.json": [["a", "b", "c", "d"], *(row[::-1] for row in DEALS[:0:-1])],
        "extract.xlsx": [["who", "sum", "seen"], *([row[0], row[3], "yes"] for row in DEALS[1:3])],
        "parks.csv": [*table("park", header=("park", "region", "opened", "acres")), DEALS[4]],
        "ragged.csv": [["lamp", "watts"], *([f"lamp {n}", n] for n in range(40)), DEALS[2]],
        "headless.csv": DEALS[3:4],
        "papers/paper.pdf": PDF,
    }
    others = {
        "states.csv": [
            ["state", "year", "rain"],
            *([s, y, len(s) * y % 97] for s in STATES for y in range(2019, 2025)),
        ],
        "permits.csv": table("permit"),
    }
    for path, content in (copies | others).items():
        office.write(path, content)
    office.run()
    assert office.hidden() == {*copies, "secret/deals.csv", "secret/minutes.pdf"}
    assert not office.hidden(["board"])
    (report,) = office.person("administrator").administration.restrictions()
    assert {hold.path: hold.why for hold in report.held} == dict.fromkeys(copies, "rows") | {
        "copy.csv": "bytes",
        "papers/paper.pdf": "bytes",
    }
    office.rebuild()
    assert office.hidden() >= copies.keys() and "walrus" not in office.workspace.report.read_text()


def test_rows_of_a_vanished_file_and_of_an_earlier_version_stay_restricted(office):
    office.write("secret/deals.csv", table("narwhal"))
    office.run()
    office.delete("secret/deals.csv")
    backup = office.back_up()
    shutil.rmtree(office.workspace.root)
    office.restore(backup)
    office.write("old.csv", [["x", "y"], *([row[0], row[3]] for row in DEALS[1:4])])
    office.write("newer.csv", [["x", "y", "z"], *(row[:3] for row in records("narwhal", 3))])
    office.run()
    assert office.hidden() == {"old.csv", "newer.csv"}


def test_rows_of_a_version_that_was_set_aside_are_restricted_too(office):
    office.write("pay.csv", table("narwhal", 100))
    office.run()
    office.write("pay.csv", table("beluga", 3))
    office.run()
    assert office.lake.table("pay.csv").stale
    office.edit.restrict("pay.csv", ["board"])
    office.upload("few.csv", table("beluga", 2))
    assert "/uploads/few.csv" in office.hidden()


def test_a_moved_file_stays_hidden_when_another_takes_its_name(office):
    office.edit.describe("secret/deals.csv", title="Deals")
    office.move("secret/deals.csv", "out.csv")
    office.write("secret/deals.csv", [["topic", "minutes"], ["roads", 5], ["parks", 7]])
    office.run()
    assert office.hidden() == {"out.csv", "secret/deals.csv"}
    assert office.lake.table("out.csv").notes.title == "Deals"


def test_swapped_files_keep_their_notes_and_their_restrictions(office):
    office.edit.describe("parks.csv", title="Parks")
    for path, new in (("parks.csv", "x"), ("secret/deals.csv", "parks.csv"), ("x", "secret/deals.csv")):
        office.move(path, new)
    office.run()
    assert "walrus" not in office.everything_shown()
    assert office.lake.table("secret/deals.csv").notes.title == "Parks"


def test_a_release_covers_one_dataset_of_a_renamed_folder(office):
    office.move("secret", "vault")
    office.run()
    office.write("vault/added.csv", [["bidder", "price"], ["north", 5]])
    office.run()
    office.edit.release("vault/deals.csv")
    office.write("vault/later.csv", [["bid", "by"], ["south", 6]])
    office.run()
    assert office.hidden() == {"vault/added.csv", "vault/later.csv"}
    office.edit.release("vault")
    office.write("vault/free.csv", [["lot", "size"], ["east", 7]])
    office.run()
    assert office.hidden() == {"vault/added.csv", "vault/later.csv"}


def test_a_release_covers_only_the_rows_and_the_version_that_it_saw(office):
    header, own = ["who", "state"], [[f"own-{n:03}", "Ohio"] for n in range(4)]
    pairs = [row[:2] for row in DEALS[1:]]
    office.write("part.csv", [header, *pairs[:4]])
    office.run()
    office.write("part.csv", [header, *pairs[:3]])
    office.run()
    office.edit.release("part.csv")
    assert "part.csv" not in office.hidden()
    office.roll_back()
    assert "part.csv" in office.hidden()

    office.write("part.csv", [header, *own, *pairs[:3]])
    office.write("again.csv", [header, *pairs[:3]])
    office.run()
    assert office.hidden() == {"secret/deals.csv", "again.csv"}
    office.write("part.csv", [header, *own, *pairs[:3], pairs[6]])
    office.run()
    assert "part.csv" in office.hidden()
    office.edit.release("part.csv")
    office.write("part.csv", [[*header, "amount"], *([row[0], row[1], row[3]] for row in DEALS[1:4])])
    office.run()
    assert "part.csv" in office.hidden()


def test_what_was_open_before_the_restriction_stays_open_as_it_changes(office):
    office.write("secret/parks.csv", table("park", 12))
    office.run()
    office.write("parks.csv", [*table("park", header=("park", "region", "opened", "acres")), *records("garden", 2)])
    office.write("some_parks.csv", table("park", 5))
    office.write("more_parks.csv", table("park", 9))
    office.run()
    assert office.hidden() == {"secret/deals.csv", "secret/parks.csv", "more_parks.csv"}


def test_an_upload_is_held_before_any_run(office):
    office.upload("mine.csv", [["a", "b", "c"], *(row[1:] for row in DEALS[1:])])
    office.upload("private.csv", table("narwhal"), teams=["board"])
    office.upload("second.json", table("narwhal", 3))
    office.upload("late.csv", table("beluga"))
    office.edit.restrict("/uploads/late.csv", ["board"])
    office.upload("third.csv", table("beluga", 2))
    assert set(office.person().view.ids) == {"parks.csv"}
    office.edit.release("/uploads/mine.csv")
    office.run()
    assert set(office.person().view.ids) == {"parks.csv", "/uploads/mine.csv"}


@pytest.mark.parametrize("rows", [table("narwhal"), [["new", "columns"], ["narwhal", 1]]])
def test_a_restricted_sheet_stays_hidden_under_another_name(office, rows):
    office.upload("book.xlsx", {"Open": table("park"), "Pay": table("narwhal")})
    office.edit.restrict("/uploads/book.xlsx#Pay", ["board"])
    office.run()
    office.upload("book.xlsx", {"Wages": rows, "Open": table("park"), "More": [["a"], [1]]}, new_version=True)
    assert "narwhal" not in office.everything_shown()
    office.run()
    assert "narwhal" not in office.everything_shown() and "/uploads/book.xlsx#Open" not in office.hidden()
    office.upload("book.xlsx", {"Open": table("park")}, new_version=True)
    office.run()
    assert "narwhal" not in office.everything_shown()
    assert [bool(v.download) for v in office.person().versions(office.lake.table("/uploads/book.xlsx").id)] == [
        True,
        False,
        False,
    ]


def test_a_restore_leaves_no_later_upload_or_copy_open(office):
    office.upload("known.csv", table("park", 3))
    office.run()
    backup = office.back_up()
    office.upload("late.csv", table("narwhal"), teams=["board"])
    office.edit.restrict("/uploads/known.csv", ["board"])
    office.upload("known.csv", table("beluga"), new_version=True)
    office.write("copy.csv", table("narwhal", 4))
    office.edit.lift("secret")
    office.write("leak.csv", DEALS[:4])
    office.run()
    office.restore(backup)
    for step in (lambda: None, office.run, office.roll_back):
        step()
        assert not any(word in office.everything_shown() for word in ("walrus", "narwhal", "beluga"))
    office.run()
    assert "/uploads/known.csv" in office.person().view.ids


def test_every_restriction_above_a_dataset_or_its_inputs_holds(office):
    office.write("secret/pay.xlsx", {"2024": table("narwhal"), "2025": table("beluga")})
    office.run()
    office.upload("first.csv", table("one"), derived_from=["secret/pay.xlsx#2025"])
    office.upload("second.xlsx", table("two"), derived_from=["/uploads/first.csv"])
    office.upload("second.xlsx", {"Sheet": table("two"), "New": table("three")}, new_version=True)
    office.edit.restrict("secret/pay.xlsx", ["pay"])
    results = {"/uploads/first.csv", "/uploads/second.xlsx#Sheet", "/uploads/second.xlsx#New"}
    assert office.hidden(["board"]) == results | {"secret/pay.xlsx#2024", "secret/pay.xlsx#2025"}
    assert office.hidden(["pay"]) == office.hidden() and not office.hidden(["board", "pay"])


def test_a_file_named_like_a_sheet_has_its_own_restrictions(office):
    office.write("notes#2.csv", table("note"))
    office.write("notes/a.csv", table("narwhal"))
    office.run()
    office.edit.restrict("notes", ["board"])
    assert office.hidden() == {"secret/deals.csv", "notes/a.csv"}


def test_the_log_and_the_remarks_say_what_happened(office):
    office.upload("a.csv", table("one"))
    office.upload("a.csv", table("two"), teams=["board"])
    process = office.edit.record_process("Count them", ["parks.csv"], ["/uploads/a.csv"])
    office.edit.remove_process(process)
    assert [event.subject for event in list_events(office.workspace.registry, 3)][::2] == [
        "Count them (/uploads/a.csv)",
        "/uploads/a (2).csv, restricted to board",
    ]
    assert office.edit.restrict("secret", ["bored"]) == [
        "Nobody is in the team 'bored' yet.",
        "This replaces the restriction of secret to board.",
    ]
    office.edit.restrict("/uploads", ["board"])
    (office.folder / "b.csv").write_text("a,b\n1,2\n")
    with pytest.raises(DlorgError, match="restricted to teams that you are not in"):
        office.person().edit.upload(office.folder / "b.csv")


def test_every_table_on_a_restricted_sheet_is_held(office):
    salaries, bonuses = [["grade", "pay"], ["a", 1], ["b", 2]], [["team", "bonus"], ["x", 5], ["y", 6]]
    office.write("book.xlsx", {"Open": table("lamp"), "Pay": salaries})
    office.run()
    office.edit.restrict("book.xlsx#Pay", ["treasury"])
    sections = [["Salaries"], *salaries, [], ["Bonuses"], *bonuses]
    for rows in (sections, [*sections, [], ["Loans"], ["month", "sum"], ["May", 7], ["June", 8]]):
        office.write("book.xlsx", {"Open": table("lamp"), "Pay": rows})
        office.run()
        assert office.hidden() - {"secret/deals.csv"} == {f"book.xlsx#Pay - {row[0]}" for row in rows if len(row) == 1}
