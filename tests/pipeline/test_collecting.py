import random
from pathlib import Path

import pytest

from dlorg.discovery.collections.naming import differences
from dlorg.pipeline.collecting import update_collections
from dlorg.records.collections import ALONE
from dlorg.records.datasets import Dataset
from dlorg.records.runs import ChangeSet
from dlorg.records.tables import Column, Table
from dlorg.store.history import begin_draft
from dlorg.store.workspace import Workspace

WEATHER, COUNTS, VALUES = "date,rain,wind,sunshine", "area,count", "year,value"


class Shelf:
    """Tables that are only paths and headers. A table's id is its path."""

    def __init__(self, folder):
        workspace = Workspace(folder)
        workspace.create()
        self.draft, self.choices = begin_draft(workspace, None), {}

    def update(self, tables, removed=()):
        datasets = []
        for path, header in tables.items():
            source, _, part = path.partition("#")
            table = Table(
                part=part, format="csv", columns=[Column(name=name, type="text") for name in header.split(",")]
            )
            fields = {"size": 1, "modified": 0, "checksum": path, "folder": Path("x")}
            datasets.append(Dataset(id=path, path=path, source=source, table=table, **fields))
        self.draft.remove_datasets(removed)
        changes = ChangeSet(tuple(self.draft.put_datasets(datasets)), tuple(removed))
        return update_collections(self.draft, changes, self.choices).changed

    def found(self):
        for collection in self.draft.collections.values():
            members = self.draft.datasets.many(self.draft.members_of(collection.id)).values()
            assert [member.id for member in members if member.is_listed] == [collection.lead]
            assert all(differences(collection, member.path) is not None for member in members)
        return {one.path: len(self.draft.members_of(one.id)) for one in self.draft.collections.values()}


@pytest.fixture
def shelf(tmp_path):
    return Shelf(tmp_path)


def named(pattern, names, header):
    return {pattern.replace("*", name): header for name in names.split()}


@pytest.mark.parametrize(
    ("pattern", "names", "header"),
    [
        ("sales/*.csv", "2023 2024", COUNTS),
        ("sales_*.csv.gz", "2024-12-31 2025-01-01", COUNTS),
        ("logs/*/hits.csv", "2024/12/31 2025/01/01", COUNTS),
        ("polls-2024/*_polls.csv", "2016 2020", COUNTS),
        ("book.xlsx#*", "Januar Februar März", COUNTS),
        ("returns *.xlsx", "Q4-2023 Q1-2024", COUNTS),
        ("turnout_*.csv", "Ohio New_Jersey", VALUES),
        ("*/burglaries.csv", "north south east", COUNTS),
        ("bracket-*.tsv", "1 2 10", COUNTS),
        ("stations/*.csv", "KSEA KNYC KHOU", WEATHER),
        ("fleet/*_mileage.csv", "anna bo carl", "day,km"),
        ("store_*/till.csv", "mill quay hill", WEATHER),
    ],
)
def test_a_series_is_one_collection(shelf, pattern, names, header):
    shelf.update(named(pattern, names, header) | {"other.csv": header})
    assert shelf.found() == {pattern: len(names.split())}


@pytest.mark.parametrize(
    "tables",
    [
        named("indicators/*.csv", "gdp rainfall population wheat", VALUES),
        named("data_*.csv", "gdp rainfall population", VALUES),
        named("*/data.csv", "crime births trees", COUNTS),
        named("*/weather.csv", "raw staging backup final old", WEATHER),
        named("weather_*.csv", "v1 v2 v3 (1)", WEATHER),
        named("*.csv", "t3fe09ac1 t77ab01c2 t9c1d2e3f t0a1b2c3d tb5e6f7a8", WEATHER),
        named("table_*.csv", "1 2 3 4 5", WEATHER) | {f"table_{n}.csv": f"a{n},b{n}" for n in range(6, 12)},
        {"rain_2023.csv": WEATHER, "rain_2024.csv": "station,owner,height"},
    ],
)
def test_the_same_header_is_not_enough(shelf, tables):
    shelf.update(tables)
    assert shelf.found() == {}


def test_two_folders_are_two_collections_and_two_things_may_differ(shelf):
    shelf.update(named("crime/*.csv", "ohio texas", COUNTS) | named("births/*.csv", "ohio utah", COUNTS))
    shelf.update({f"rain/{state}_{year}.csv": VALUES for state in ("ohio", "utah") for year in (2020, 2021)})
    assert shelf.found() == {"crime/*.csv": 2, "births/*.csv": 2, "rain/*_*.csv": 4}


def test_members_come_and_go(shelf):
    shelf.update(named("2024/rain_*.csv", "01 02 03", WEATHER))
    assert shelf.update({"2024/rain_04.csv": WEATHER + ",snow"}) == ("2024/rain_04.csv",)
    shelf.update({"2025/rain_01.csv": WEATHER, "2025/rain_02.csv": "station,owner"}, removed=["2024/rain_01.csv"])
    assert shelf.found() == {"*/rain_*.csv": 4}
    shelf.update({}, removed=["2024/rain_02.csv", "2024/rain_03.csv", "2024/rain_04.csv"])
    assert shelf.found() == {} and all(dataset.is_listed for dataset in shelf.draft.datasets.values())


def test_an_editor_splits_and_joins(shelf):
    shelf.update(named("rain_*.csv", "2020 2021 2022", WEATHER) | named("old/wet_*.csv", "2010 2011", WEATHER))
    shelf.choices = {"rain_2020.csv": ALONE}
    shelf.update({})
    assert shelf.found() == {"rain_*.csv": 2, "old/wet_*.csv": 2}
    shelf.choices = dict.fromkeys(shelf.draft.paths, "all")
    shelf.update({})
    shelf.update({"rain_2023.csv": WEATHER})
    assert shelf.found() == {"*.csv": 6}
    shelf.choices = {}
    shelf.update({})
    assert sum(shelf.found().values()) == 6


def test_a_long_series_is_found_in_any_order_and_the_next_file_changes_only_itself(shelf):
    days = [
        f"days/{year}-{month:02}-{day:02}.csv"
        for year in (2023, 2024)
        for month in range(1, 13)
        for day in range(1, 15)
    ]
    random.Random(0).shuffle(days)
    shelf.update(dict.fromkeys(days[:300], WEATHER) | dict.fromkeys(days[300:-1], WEATHER + ",snow"))
    assert shelf.update({days[-1]: WEATHER}) == (days[-1],)
    assert shelf.found() == {"days/*.csv": len(days)}
