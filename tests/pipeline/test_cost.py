"""The work of an update is bounded by counting it, in a small lake and in one eight times as large."""

import random
from collections import Counter

from dlorg.feeds import siblings
from dlorg.pipeline import collecting, item_reader, reporting, studying
from dlorg.store.versioned import Records
from dlorg.store.workspace import Workspace
from tests.pipeline.conftest import Site
from tests.word_counts import SPEC

SUBJECTS = [
    "bus",
    "crime",
    "rent",
    "school",
    "river",
    "salary",
    "invoice",
    "vaccine",
    "parking",
    "library",
    "weather",
    "harvest",
]


def write_table(site, number, rows=12):
    chance, subject = random.Random(number), SUBJECTS[number % len(SUBJECTS)]
    header = f"{subject}_code,{subject}_{chance.choice(SUBJECTS)}_{number},amount_{number}"
    lines = [f"{subject}{number}x{row},{chance.choice(SUBJECTS)},{chance.randrange(9999)}" for row in range(rows)]
    site.write(f"{subject}/{subject} {number}.csv", "\n".join([header, *lines]))


def count_work(folder, tables, change, monkeypatch):
    folder.mkdir()
    site = Site(folder)
    site.config.write_text(f"embedder = '{SPEC}'\n")
    for number in range(tables):
        write_table(site, number)
    site.run()
    database, work = Workspace(site.workspace).database, Counter()
    cached = set(Workspace(site.workspace).cache.root.iterdir())
    change(site)

    def counting(name, function):
        return lambda *arguments: work.update([name]) or function(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(reporting, "COMPLETE_UP_TO", 0)  # fixed limits, which both lakes would be under
        patch.setattr(collecting, "COMPARED", 3)
        patch.setattr(siblings, "COMPARED", 3)
        decode = Records._decode
        patch.setattr(Records, "_decode", lambda self, value: counting(f"{self._kind} loaded", decode)(self, value))
        for module in (item_reader, studying):
            patch.setattr(module, "in_worker", counting("calls of workers", module.in_worker))
        assert site.run()
    for table in ("records", "links"):
        [(work[f"{table} written"],)] = database.query(f"SELECT count(*) FROM {table} WHERE born = 2 OR died = 2")
    new = set(Workspace(site.workspace).cache.root.iterdir()) - cached
    work["bytes cached"] = sum(file.stat().st_size for entry in new for file in entry.rglob("*"))
    return work


def test_changed_files_and_an_edited_title_cost_the_same_in_a_larger_lake(tmp_path, monkeypatch):
    def change(site):
        write_table(site, 1, rows=13), write_table(site, 9_002)
        (site.lake / "school/school 3.csv").unlink()
        site.open().edit.describe("river/river 4.csv", title="Water levels")

    small, large = (count_work(tmp_path / str(tables), tables, change, monkeypatch) for tables in (50, 400))
    assert large["calls of workers"] == small["calls of workers"] <= 8
    assert large.pop("pages loaded") < 100  # those beside the ways down, which grow with the depth
    # A label that rested on a changed table is checked against its page, which ids drawn at random decide.
    assert large.pop("descriptions loaded") < 50
    assert {name: (small[name], count) for name, count in large.items() if count > 1.5 * small[name]} == {}
