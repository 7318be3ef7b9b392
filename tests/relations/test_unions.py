import numpy as np
import pytest

from dlorg.discovery.relations.unions import align
from tests.search.indexing import as_family, database_of, index_of, read_lake

FRUIT = ["apple", "pear", "plum", "cherry", "quince", "fig", "lime", "mango"]
NORTH = {"product": FRUIT, "unit_price": [n + 0.5 for n in range(8)], "sale_date": ["2024-01-05"] * 8}
FILES = {
    "north.csv": NORTH,
    "north copy.csv": NORTH,
    "north later.csv": {name: values + values[:2] for name, values in NORTH.items()},
    "south.csv": {"product": ["kiwi", "melon"], "unit_price": [3, 4], "sale_date": [202401, 202402]},
    "west.csv": {"DateOfSale": ["2023-02-01"] * 8, "artikel": FRUIT[::-1], "PricePerUnit": range(3, 11)},
    "stars.csv": {"constellation": ["Orion", "Lyra"], "magnitude": [0.12, 0.03], "parsecs": [264, 8]},
    "patients.csv": {"ward": ["cardiology", "oncology"], "diagnosis": ["angina", "lymphoma"], "beds": [12, 9]},
}


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    found = read_lake(tmp_path_factory.mktemp("unions"), FILES)
    return as_family(found, "north.csv", "north copy.csv", "north later.csv")


@pytest.fixture(scope="module")
def index(datasets):
    return index_of(datasets)


def test_versions_and_like_tables_are_listed_but_not_copies_or_strangers(index):
    first, *rest = (union.path for union in index.related("north.csv").unionable)
    assert (first, set(rest)) == ("north later.csv", {"south.csv", "west.csv"})
    assert index.related("stars.csv").unionable == ()


def test_columns_align_by_meaning_or_by_values(datasets):
    (west,) = index_of(datasets, visible=["north.csv", "west.csv"]).related("north.csv").unionable
    assert dict(west.alignment) == {"product": "artikel", "unit_price": "PricePerUnit", "sale_date": "DateOfSale"}


def test_leftover_columns_are_not_stacked_on_each_other(tmp_path):
    shared = {"season": [2023, 2024], "league": ["east", "west"], "wins": [3, 4]}
    files = {"a.csv": shared | {"playerID": ["p1", "p2"]}, "b.csv": shared | {"divID": ["E", "W"]}}
    (union,) = index_of(read_lake(tmp_path, files)).related("a.csv").unionable
    assert union.alignment == tuple((name, name) for name in shared)


def test_the_sql_stacks_all_rows_whatever_the_types(index, datasets):
    db = database_of(datasets)
    for union in index.related("north.csv").unionable:
        stacked = db.sql(union.sql)
        assert stacked.columns == list(NORTH)
        assert len(stacked.fetchall()) == 8 + datasets[union.path].rows


def test_a_column_is_aligned_once_and_only_if_similar():
    assert align(np.array([[0.8, 0.6, 0.1], [0.9, 0.2, 0.1], [0.1, 0.1, 0.3]])) == [(0, 1), (1, 0)]
