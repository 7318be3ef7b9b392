import random
import statistics
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dlorg.ingest import convert
from dlorg.ingest.engine import open_cursor, parquet_source
from dlorg.quality import cells, dependencies
from dlorg.quality import profile as profiling
from dlorg.quality import statistics as queries
from dlorg.quality.profile import profile_table
from dlorg.records.tables import Column


def by_name(dataset):
    return {column.name: column for column in dataset.profile.columns}


def orders(rows):
    chance = random.Random(1)
    towns = [chance.choice(["Bath", "York", "Hull", "Ely", "Leeds"]) for _ in range(rows)]
    prices = [round(chance.gauss(50, 20), 2) for _ in range(rows)]
    return {
        "order": range(rows),
        "day": [f"2024-01-{1 + n % 25:02}" for n in range(rows)],
        "till": [n // 25 for n in range(rows)],
        "town": towns,
        "region": ["North" if town in ("York", "Hull", "Leeds") else "South" for town in towns],
        "price": prices,
        "tax": [round(price / 5 + chance.gauss(0, 2), 2) if n % 7 else "" for n, price in enumerate(prices)],
    }


def test_statistics_agree_with_plain_python(dataset):
    columns = orders(300)
    found = by_name(dataset(columns))
    for name, written in columns.items():
        values = [cell for cell in written if cell != ""]
        counts = Counter(map(str, values))
        column = found[name]
        assert (column.nulls, column.distinct) == (300 - len(values), len(counts))
        assert (column.minimum, column.maximum) == (str(min(values)), str(max(values)))
        assert list(column.top_values) == sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:20]
        assert not column.sampled
    taxes, tax = [cell for cell in columns["tax"] if cell != ""], found["tax"]
    assert (tax.mean, tax.deviation) == pytest.approx((statistics.mean(taxes), statistics.stdev(taxes)))
    assert tax.quantiles == pytest.approx(np.quantile(taxes, queries.QUANTILES))
    assert list(tax.histogram) == list(np.histogram(taxes, queries.BINS)[0])
    assert found["town"].lengths == pytest.approx((3, statistics.mean(map(len, columns["town"])), 5))
    assert sum(found["day"].histogram) == 300


TYPES = {
    "text": (pa.string(), st.text(max_size=8)),
    "integer": (pa.int64(), st.integers(-(2**63), 2**63 - 1)),
    "decimal": (pa.float64(), st.floats(allow_nan=False) | st.sampled_from([1e15, 1e16, 1e21, 1e-4, 1e-5])),
    "boolean": (pa.bool_(), st.booleans()),
    "date": (pa.date32(), st.dates()),
}


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*(st.none() | values for _, values in TYPES.values())), max_size=12))
def test_a_small_file_read_directly_gives_what_duckdb_does(tmp_path_factory, rows):
    file = tmp_path_factory.mktemp("cells") / "t.parquet"
    arrays = [pa.array([row[place] for row in rows], kind) for place, (kind, _) in enumerate(TYPES.values())]
    pq.write_table(pa.table(arrays, names=list(TYPES)), file, row_group_size=5)
    columns = [Column(name=name, type=name) for name in TYPES]
    with open_cursor() as cursor:
        fetched = cells.fetch_cells(cursor, parquet_source(file), columns)
    for direct, expected in zip(cells.read_small_file(file, columns), fetched, strict=True):
        assert direct.texts == expected.texts
        np.testing.assert_array_equal(direct.numbers, expected.numbers)


def test_long_texts_are_counted_whole(dataset):
    start = "word " * 400
    [column] = dataset({"text": [f"{start}a", f"{start}a", f"{start}b", f"{start}ring 555-010-9999"]}).profile.columns
    assert (column.distinct, column.lengths, column.personal) == (3, (2001, 2005, 2017), True)
    assert column.top_values[0] == (start[:200], 2)


def test_cells_stay_in_their_rows_across_row_groups(dataset, monkeypatch):
    monkeypatch.setattr(convert, "ROW_GROUP_CELLS", 1)
    monkeypatch.setattr(profiling, "SMALL_CELLS", 0)
    monkeypatch.setattr(profiling, "SAMPLE_ROWS", 10_000)
    profile = dataset(orders(20_000) | {"file_row_number": [1] * 20_000}).profile
    assert profile.sample_rows == pytest.approx(10_000, rel=0.05)
    assert [(found.determinant, found.dependent) for found in profile.dependencies] == [("town", "region")]
    assert profile.correlations[0].columns == ("order", "till")


def test_threads_and_failures_leave_nothing_for_the_next_table(dataset):
    tables = [dataset(orders(rows)) for rows in (30, 60, 90)] * 8
    with pytest.raises(duckdb.Error):
        profile_table(tables[0].parquet, tables[0].table.replace(columns=dataset({"other": [1]}).columns))
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda table: profile_table(table.parquet, table.table), tables))
    assert found == [table.profile for table in tables]


def test_patterns(dataset):
    [column] = dataset({"road": ["Route 66", "Érable 12", "M-4"]}).profile.columns
    assert column.patterns == (("Aa 99", 2), ("A-9", 1))


def test_what_holds_between_columns(dataset):
    columns = orders(300)
    profile = dataset(columns).profile
    assert profile.keys == (("order",), ("day", "till"))
    holding = {
        (left, right)
        for left, right in permutations(["day", "till", "town", "region"], 2)
        if len(set(zip(columns[left], columns[right], strict=True))) == len(set(columns[left]))
    }
    assert {(found.determinant, found.dependent) for found in profile.dependencies} == holding == {("town", "region")}
    both = [(price, tax) for price, tax in zip(columns["price"], columns["tax"], strict=True) if tax != ""]
    pearson = {found.columns: found.pearson for found in profile.correlations}
    assert pearson.keys() == {("order", "till"), ("price", "tax")}
    assert pearson["price", "tax"] == pytest.approx(statistics.correlation(*zip(*both, strict=True)), abs=1e-4)


@pytest.mark.parametrize("contact", ["write to jo@example.org", "ring (212) 555 0100"])
def test_a_large_table_is_sampled_and_says_where(dataset, monkeypatch, contact):
    remarks = ["fine"] * 5000
    remarks[4321] = contact
    table = dataset(orders(5000) | {"remark": remarks, "rare": [""] * 4999 + ["x"]})
    for name, value in {
        "SAMPLE_ROWS": 1000,
        "MIN_SAMPLE_ROWS": 1000,
        "CELLS_AT_ONCE": 4000,
        "COLUMNS_PER_PASS": 3,
    }.items():
        monkeypatch.setattr(profiling, name, value)
    monkeypatch.setattr(dependencies, "MAX_COLUMNS", 7)
    monkeypatch.setattr(queries, "DISTINCT_KEPT", 2000)
    sampled = profile_table(table.parquet, table.table)
    assert sampled == profile_table(table.parquet, table.table)
    assert sampled.sample_rows == pytest.approx(1000, rel=0.1)
    assert sampled.keys[0] == ("order",) and sampled.dependencies == table.profile.dependencies
    for exact, estimate in zip(table.profile.columns, sampled.columns, strict=True):
        for field, value in exact.model_dump(exclude={"sampled", *estimate.sampled}).items():
            assert getattr(estimate, field) == pytest.approx(value), (exact.name, field)
        assert estimate.distinct == pytest.approx(exact.distinct, rel=0.06)
    assert dict(sampled.columns[4].top_values) == pytest.approx(dict(table.profile.columns[4].top_values), rel=0.1)


@pytest.mark.parametrize(
    "columns",
    [
        {"a": [], "b": []},
        {"a": [1], "b": [""]},
        {"a": [5] * 9, "b": [5] * 9, "c": ["true"] * 9},
        {"a": ["1e299", "-1e299", *"12345"], "b": [999999999999999998, 999999999999999999, *range(5)]},
        {'va"lue': ["x", "y"], "place": [1, 2], "*": ["0001-01-01", "9999-12-31"]},
    ],
)
def test_odd_tables_give_finite_profiles(dataset, columns):
    profile = dataset(columns).profile
    assert [column.name for column in profile.columns] == list(columns)
    assert type(profile).model_validate_json(profile.model_dump_json()) == profile
    if "b" in columns and len(columns["b"]) == 7:
        assert profile.columns[1].maximum == "999999999999999999"
