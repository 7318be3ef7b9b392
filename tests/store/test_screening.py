"""Which tables hold a restricted one's rows, and what finding that out costs."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dlorg.records.base import digest
from dlorg.records.datasets import Dataset
from dlorg.records.tables import Column, Table
from dlorg.store import fingerprints, screening
from dlorg.store.identity import identify
from dlorg.store.registry import Registry
from dlorg.store.restrictions import Restrictions, restrict
from dlorg.store.row_samples import read_blocks, sample_rows

RNG = random.Random(0)


def words(count):
    return ["".join(RNG.choices("bdgklmnprst", k=1) + RNG.choices("aeioulnr", k=6)).title() for _ in range(count)]


FIRST, LAST, STATES, REGIONS = words(40), words(60), words(50), words(4)
LOOKUP = [(state, chr(65 + n // 26) + chr(65 + n % 26), REGIONS[n % 4]) for n, state in enumerate(STATES)]


def people(count):
    return [
        (RNG.choice(FIRST), RNG.choice(LAST), *RNG.choice(LOOKUP), RNG.randint(2015, 2024), RNG.randint(20_000, 99_999))
        for _ in range(count)
    ]


def panel():
    return [(*entry[:2], year, round(RNG.uniform(0, 500), 2)) for entry in LOOKUP for year in range(2015, 2025)]


def daily():
    days = [date(2024, 1, 1) + timedelta(n) for n in range(300)]
    return [(day, day.year, day.month, day.strftime("%A"), RNG.randint(0, 5000)) for day in days]


def survey():
    return [tuple(RNG.randint(1, 5) for _ in range(6)) for _ in range(200)]


def orders():
    return [(n, f"CUST-{RNG.randint(0, 99):04}", RNG.randint(1, 9), RNG.randint(2020, 2024)) for n in range(300)]


def columns(rows, *positions):
    return [tuple(row[n] for n in positions) for row in rows]


PEOPLE, PANEL, DAILY, SURVEY = people(300), panel(), daily(), survey()
CUSTOMERS = [(f"CUST-{n:04}", f"{first} {last}", year) for n, (first, last, *_, year, _) in enumerate(people(100))]
BUDGETS = [(*entry[:2], RNG.randint(10**6, 10**7)) for entry in LOOKUP]
PAYSLIPS = [(name, key, month, 3000 + 37 * n) for n, (key, name, _) in enumerate(CUSTOMERS[:20]) for month in range(12)]


class Shelf:
    """A registry that is told of tables directly, without a run."""

    def __init__(self, folder, rule="secret"):
        self.folder, self.registry, self.published = folder, Registry(folder / "registry.sqlite"), {}
        if rule:
            with self.registry.write() as db:
                restrict(db, rule, ["board"])

    def add(self, path, rows):
        """Return whether the table is hidden."""
        checksum, names = digest(path, rows), [f"{path} {n}" for n in range(len(rows[0]))]
        pq.write_table(pa.table(list(map(list, zip(*rows, strict=True))), names), self.folder / checksum)
        table = Table(format="csv", columns=[Column(name=name, type="text") for name in names], parquet=checksum)
        about = {"size": 1, "modified": 0, "checksum": checksum, "table": table, "folder": self.folder}
        dataset = Dataset(id="", path=path, source=path, **about)
        found = [(dataset, sample_rows(dataset.parquet))]
        (key,) = identify(self.registry, found, lambda source: source != path, self.published)
        self.published[key] = dataset
        with self.registry.read() as db:
            return bool(Restrictions(db).covering(key))

    def count(self, table):
        with self.registry.read() as db:
            return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


HELD = {
    "one row": (PEOPLE, PEOPLE[7:8]),
    "one row under other people": (PEOPLE, [*people(2000), PEOPLE[7]]),
    "reordered": (PEOPLE, columns(sorted(PEOPLE), 6, 5, 4, 3, 2, 1, 0)),
    "two columns and a new one": (PEOPLE, [(row[1], n, row[6]) for n, row in enumerate(PEOPLE)]),
    "names and states": (PEOPLE, columns(PEOPLE[:40], 0, 1, 2)),
    "in capitals": (PEOPLE, [(first.upper(), f" {last}", str(pay)) for first, last, *_, pay in PEOPLE[:10]]),
    "with gaps": (PEOPLE, [(row[0], None, *row[2:]) for row in PEOPLE[:5]]),
    "a panel's values": (PANEL, columns(PANEL[100:120], 0, 2, 3)),
    "a series": (DAILY, [(*row, "x") for row in columns(DAILY, 0, 4)]),
    "a survey": (SURVEY, sorted(SURVEY)),
    "a survey less a question": (SURVEY, columns(SURVEY, 0, 1, 2, 4, 5)),
    "a list of names": (CUSTOMERS, columns(CUSTOMERS[:10], 1)),
    "each person once": (PAYSLIPS, sorted(set(columns(PAYSLIPS, 0, 3)))),
}
OPEN = {
    "other people": (PEOPLE, people(300)),
    "a lookup table": (PEOPLE, LOOKUP),
    "a list of states": (BUDGETS, columns(LOOKUP, 0)),
    "states and codes": (BUDGETS, columns(LOOKUP, 0, 1)),
    "other facts about the states": (BUDGETS, [(*entry[:2], RNG.randint(10**6, 10**7)) for entry in LOOKUP]),
    "another panel": (PANEL, panel()),
    "another series": (DAILY, daily()),
    "another survey": (SURVEY, survey()),
    "a foreign key": (CUSTOMERS, orders()),
    "other orders": (orders(), orders()),
}


@pytest.mark.parametrize("case", HELD | OPEN)
def test_rows_are_told_from_vocabulary(tmp_path, case):
    restricted, arrival = (HELD | OPEN)[case]
    shelf = Shelf(tmp_path)
    shelf.add("secret/a", restricted)
    assert shelf.add("b", arrival) is (case in HELD)


def test_what_an_open_table_shows_is_no_secret(tmp_path):
    shelf, sizes = Shelf(tmp_path), [(state, RNG.randint(10**5, 10**7)) for state in STATES]
    shelf.add("population", sizes)
    shelf.add("secret/aid", [(*row, RNG.randint(1000, 9999)) for row in sizes])
    assert not shelf.add("rain", [(*row, n) for n, row in enumerate(sizes)])


def test_a_whole_copy_is_held_though_open_tables_have_its_values(tmp_path):
    shelf, audited = Shelf(tmp_path), columns(LOOKUP[:9], 0)
    shelf.add("states", LOOKUP)
    shelf.add("secret/audited", audited)
    assert shelf.add("b", audited[::-1])


def test_the_last_rows_of_a_long_table_count_too(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprints, "read_blocks", lambda parquet: read_blocks(parquet, 350))
    shelf = Shelf(tmp_path)
    shelf.add("secret/a", PEOPLE)
    assert shelf.count("fingerprints") > fingerprints.FULLY_INDEXED_BLOCKS and shelf.add("b", PEOPLE[-2:])


def test_a_growing_table_is_stored_once_and_keeps_the_rows_that_it_drops(tmp_path):
    shelf = Shelf(tmp_path)
    for end in (100, 200, 300):
        shelf.add("secret/a", PEOPLE[:end])
    assert shelf.count("fingerprints") == 1
    shelf.add("secret/a", PEOPLE[3:])
    assert shelf.add("b", PEOPLE[:2])


def test_the_work_is_none_without_restrictions_and_bounded_with_them(tmp_path, monkeypatch):
    read, compared = [], []
    monkeypatch.setattr(screening, "read_blocks", lambda parquet: read.append(parquet) or read_blocks(parquet))
    monkeypatch.setattr(screening, "find_matches", lambda *blocks: compared.append(blocks) or ())
    shelf = Shelf(tmp_path, rule="")
    for number in range(30):
        shelf.add(f"secret/{number}", people(20))
    assert not read and not shelf.count("fingerprints")
    with shelf.registry.write() as db:
        restrict(db, "secret", [])
    shelf.add("b", people(20))
    assert (len(read), shelf.count("fingerprints")) == (1, 30) and 0 < len(compared) <= screening.CANDIDATES


def test_a_value_has_one_hash_in_every_format_and_release(tmp_path):
    forms = [[52000, 52000.0, Decimal("52000.00"), "52000"], [date(2024, 5, 1), datetime(2024, 5, 1), "2024-05-01"]]
    for values, expected in zip(forms, (674566926, 1502767719), strict=True):
        pq.write_table(pa.table({str(n): [value] for n, value in enumerate(values)}), tmp_path / "a")
        assert set(next(read_blocks(tmp_path / "a")).cells[0].tolist()) == {expected}
