"""Generated tables come back from each format, and the limits on files hold for tables with a log too."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

from dlorg.errors import DlorgError
from dlorg.ingest.limits import MAX_CELL_CHARACTERS, MAX_NESTING
from tests.ingest.test_round_trips import DECLARED_KINDS, KINDS, generate
from tests.lakehouse.writing import numbered, open_catalog


def write(kind, readings, rows):
    """Write a table, and return its path."""
    if kind == "delta":
        write_deltalake(readings.lake / "shop/t", rows)
    elif kind == "iceberg":
        open_catalog(readings.lake.parent, readings.lake).create_table("shop.t", rows.schema).append(rows)
    else:
        pq.write_table(rows, readings.lake / "t.parquet")
    return "t.parquet" if kind == "parquet" else "shop/t"


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", ["delta", "iceberg", "parquet"])
def test_a_generated_table_comes_back(both, kind, seed):
    rows = pa.table(generate(seed, KINDS | DECLARED_KINDS))
    assert both.rows(write(kind, both, rows), "key") == rows.sort_by("key").to_pylist()


@pytest.mark.parametrize("kind", ["delta", "iceberg"])
def test_an_oversized_cell_is_refused(copied, kind):
    assert "has a cell over" in copied.reason(write(kind, copied, numbered(0, 1, text="x" * (MAX_CELL_CHARACTERS + 1))))


def test_also_outside_the_sample(large):
    texts = pa.array(["x"] * 199_999 + ["x" * (MAX_CELL_CHARACTERS + 1)])
    with pytest.raises(DlorgError, match="has a cell over"):
        large.rows(write("parquet", large, numbered(0, 200_000).append_column("text", texts)))


@pytest.mark.parametrize("kind", ["delta", "iceberg"])
def test_deep_nesting_is_refused(copied, kind):
    value = 1
    for _ in range(MAX_NESTING):
        value = {"a": value}
    assert "nested more than" in copied.reason(write(kind, copied, numbered(0, 1, deep=value)))


def test_a_text_that_repeats_into_gigabytes_is_refused(copied):
    path = write("delta", copied, numbered(0, 1, text="x"))
    repeated = pa.DictionaryArray.from_arrays([0] * 5000, ["x" * 1_000_000])
    pq.write_table(pa.table({"text": repeated}), next(copied.lake.rglob("*.parquet")))
    assert "expands more than" in copied.reason(path)
