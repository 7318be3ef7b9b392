import sqlite3
from contextlib import closing

LABELS = "label,class_id,colour\n" + "".join(f"animal {n},{n},shade {7 * n}\n" for n in range(20))


def families(site):
    """The lead and the members of each table's family, as a dataset and as a summary give them."""
    snapshot = site.open().snapshot
    found = {d.path: d.family for d in snapshot.datasets.values()}
    assert found == {summary.path: summary.family for summary in snapshot.summaries.values()}
    return {
        path: family and (family.lead, {member.path for member in family.members}) for path, family in found.items()
    }


def test_every_member_has_the_whole_family_as_copies_come_and_go(empty_site):
    site, paths = empty_site, {f"{name}/labels.csv" for name in ("bb", "ccc", "dddd")}
    for path in paths:
        site.write(path, LABELS)
    site.run()
    assert families(site) == dict.fromkeys(paths, ("bb/labels.csv", paths))

    for added, gone, lead in [
        ("eeeee/labels.csv", None, "bb/labels.csv"),
        ("a/labels.csv", None, "a/labels.csv"),
        (None, "dddd/labels.csv", "a/labels.csv"),
        (None, "a/labels.csv", "bb/labels.csv"),
        ("ffffff/labels.csv", "bb/labels.csv", "ccc/labels.csv"),  # the lead moves
    ]:
        if added:
            site.write(added, LABELS)
        if gone:
            (site.lake / gone).unlink()
        site.run()
        paths = (paths | {added}) - {gone, None}
        assert families(site) == dict.fromkeys(paths, (lead, paths))

    site.write("ccc/labels.csv", "label,class_id,colour\n" + "".join(f"plant {n},{n},hue {n}\n" for n in range(20)))
    site.run()
    paths -= {"ccc/labels.csv"}
    assert families(site) == dict.fromkeys(paths, ("eeeee/labels.csv", paths)) | {"ccc/labels.csv": None}


def test_only_the_leads_records_list_the_members(empty_site):
    for number in range(12):
        empty_site.write(f"run{number}/labels.csv", LABELS)
    empty_site.run()
    with closing(sqlite3.connect(empty_site.workspace / "derived" / "records.sqlite")) as db:
        listing = db.execute(
            "SELECT kind FROM records WHERE instr(value, 'an identical file') ORDER BY kind"
        ).fetchall()
    assert listing == [("datasets",), ("summaries",)]
