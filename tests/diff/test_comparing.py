"""The comparison of two versions, against a slow and plain one."""

import random
from collections import Counter
from datetime import date, datetime

import pytest

from dlorg.quality.diff.comparing import compare_versions
from tests.expectations.tables import make_dataset

POOLS = {
    "file_row_number": ("text", ["a", "A", "", "it's", None]),
    'v0 "x"': ("decimal", [0.0, 1.5, float("nan"), float("inf"), None]),
    "n": ("integer", [1, 2**53, 2**53 + 1, None]),
    "day": ("date", [date(2024, 1, 1), date(2024, 1, 2), None]),
}


def as_dataset(folder, rows):
    types = {"id": "integer"} | {name: kind for name, (kind, _) in POOLS.items()}
    return make_dataset(
        folder, {name: (kind, [row[at] for row in rows]) for at, (name, kind) in enumerate(types.items())}
    )


def plain_counts(old, new, *, by_key):
    old, new = ([tuple(map(repr, row)) for row in rows] for rows in (old, new))
    if not by_key:
        added, removed = Counter(new) - Counter(old), Counter(old) - Counter(new)
        return added.total(), removed.total(), 0, sum(n for row, n in added.items() if row in old), {}
    before, after = ({row[0]: row for row in rows} for rows in (old, new))
    pairs = [(before[key], after[key]) for key in before if key in after and before[key] != after[key]]
    by_column = Counter(name for a, b in pairs for name, x, y in zip(POOLS, a[1:], b[1:], strict=True) if x != y)
    return len(after.keys() - before), len(before.keys() - after), len(pairs), 0, dict(by_column)


@pytest.mark.parametrize("seed", range(16))
def test_counts_are_those_of_a_plain_comparison(seed, tmp_path):
    rng, has_key = random.Random(seed), seed % 2 == 0

    def row(key):
        return (key if has_key else rng.randrange(3), *(rng.choice(pool) for _, pool in POOLS.values()))

    old = [row(key) for key in range(0 if seed in (0, 1) else 150)]
    new = [row(kept[0]) if rng.random() < 0.2 else kept for kept in old if rng.random() < 0.9]
    new = [] if seed in (2, 3) else new + [row(200 + key) for key in range(rng.randrange(2, 30))]
    rng.shuffle(new)
    columns, rows, _ = compare_versions(as_dataset(tmp_path, old), as_dataset(tmp_path, new), [["id"]])
    assert not columns and rows.key == ("id",) * has_key
    found = rows.added, rows.removed, rows.changed, rows.repeated, rows.changed_by_column
    assert found == plain_counts(old, new, by_key=has_key)
    assert rows.unchanged + rows.changed + rows.removed == len(old)
    assert bool(rows.added_examples) == bool(rows.added) and len(rows.changed_examples) == min(5, rows.changed)


def test_columns_are_told_apart_by_their_values(tmp_path):
    ids, rates = list(range(40)), [1 + n / 7 for n in range(40)]
    old = {
        "id": ("integer", ids),
        "Exchange rate": ("decimal", rates),
        "quantity": ("integer", [n % 10 for n in ids]),
        "Total Cost": ("integer", ids),
        "price": ("decimal", [1.5] * 40),
        "day": ("date", [date(2024, 1, 1)] * 40),
    }
    new = {
        "id": ("integer", ids),
        "rating": ("integer", [n * 3 % 5 for n in ids]),  # its values are all among the quantities
        "total_cost": ("decimal", [*map(float, ids)]),
        "price": ("text", ["1.50"] * 39 + ["free"]),
        "day": ("timestamp", [datetime(2024, 1, 1)] * 40),
        "rate": ("decimal", [9.0, *rates[1:]]),
    }
    columns, rows, _ = compare_versions(make_dataset(tmp_path, old), make_dataset(tmp_path, new))
    assert [change.text for change in columns] == [
        "Total Cost was renamed to total_cost",
        "total_cost changed from integer to decimal",
        "price changed from decimal to text",
        "day changed from date to timestamp",
        "Exchange rate was renamed to rate",
        "quantity was removed",
        "rating was added",
    ]
    assert [(row.key, row.before, row.after) for row in rows.changed_examples] == [
        ({"id": 0}, {"rate": 1.0}, {"rate": 9.0}),
        ({"id": 39}, {"price": 1.5}, {"price": "free"}),
    ]


def test_a_pair_on_the_left_is_preferred_to_a_measure_that_happens_to_be_unique(tmp_path):
    def version(first):
        places, years = ["Chad", "Peru"] * 10, [2000 + n // 2 for n in range(20)]
        people = [first, *range(1001, 1020)]
        columns = {"place": ("text", places), "year": ("integer", years), "people": ("integer", people)}
        return make_dataset(tmp_path, columns)

    rows = compare_versions(version(1000), version(7)).rows
    assert (rows.key, rows.text) == (("place", "year"), "1 row changed")


def test_rows_of_a_sample_are_not_compared(tmp_path):
    whole = make_dataset(tmp_path, {"id": ("integer", [1, 2])})
    found = compare_versions(whole, whole.replace(table=whole.table.replace(rows=900, sample_rows=2)))
    assert found.rows is None and "sample" in found.note


def test_a_very_wide_table(tmp_path):
    old = {f"c{n}": ("integer", [n, n + 1]) for n in range(1200)}
    versions = (make_dataset(tmp_path, one, profiled=False) for one in (old, old | {"c1199": ("integer", [0, 1200])}))
    assert compare_versions(*versions, [["c0"]]).rows.changed_by_column == {"c1199": 1}
