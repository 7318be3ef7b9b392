"""How a large table is profiled, and what a new partition costs."""

from collections import Counter
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from dlorg.errors import DlorgError
from dlorg.ingest.large_tables import LargeRows
from dlorg.quality.sample_profile import profile_sample
from tests.lakehouse.writing import EVERY_TYPE, numbered


def write(readings, path, rows, **options):
    (file := readings.lake / path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(rows, file, **options)


def month(number, rows=2000):
    ids = np.arange(rows) + 100_000 * number
    return pa.table(
        {
            "id": ids,
            "day": [date(2024, number, 1) + timedelta(int(n) % 28) for n in ids],
            "amount": pa.array(ids / 4, mask=ids % 10 == 0),
            "colour": np.array(["red", "green", "blue", "blue"])[ids % 4],
        }
    )


def test_every_type_reads_as_in_a_copied_file(both, copied_parquet):
    write(both, "deep/t.parquet", EVERY_TYPE)
    assert both.rows("deep/t.parquet") == copied_parquet(EVERY_TYPE)


def test_a_folder_reads_alike_whether_it_is_copied_or_not(both):
    write(both, "t/year=2024/day=2024-01-31/zip=007/p.parquet", numbered(0, 2, n=1))
    write(both, "t/year=2025/day=__HIVE_DEFAULT_PARTITION__/zip=a%20b/p.parquet", numbered(2, 3, n=1.5, new="x"))
    assert both.rows("t")[1:] == [
        {"id": 1, "n": 1, "new": None, "year": 2024, "day": date(2024, 1, 31), "zip": "007"},
        {"id": 2, "n": 1.5, "new": "x", "year": 2025, "day": None, "zip": "a b"},
    ]
    table = both.table("t")
    assert table.partition_columns == ("year", "day", "zip")
    assert {p.values: p.rows for p in table.partitions} == {("2024", "2024-01-31", "007"): 2, ("2025", None, "a b"): 1}


def test_a_frame_of_pandas_reads_alike(both):
    frame = pd.DataFrame({"id": [1, 2, 3], "kind": pd.Categorical(list("aba")), "wait": pd.Timedelta("1s")})
    frame.iloc[[2, 0, 1]].to_parquet(both.lake / "t.parquet")
    assert both.rows("t.parquet")[1] == {"id": 2, "kind": "b", "wait": 1}


def test_files_that_are_not_one_typed_table_are_copied(large):
    write(large, "t/k=1/p.parquet", numbered(0, 900, code=1))
    write(large, "t/k=2/p.parquet", numbered(900, 1800, code="x"))
    assert (len(large.rows("t")), large.table("t").is_sampled) == (1800, False)
    (large.lake / "t/k=2/p.parquet").write_bytes(b"PAR1 and no more")
    assert "k=2/p.parquet is damaged" in large.reason("t")


def test_a_key_that_the_files_store_too(large):
    write(large, "t/m=01/p.parquet", numbered(0, 900, m=1))
    write(large, "t/m=02/p.parquet", numbered(900, 1800, m=2))
    assert (large.rows("t")[-1], large.table("t").is_sampled) == ({"id": 1799, "m": 2}, True)
    write(large, "t/m=03/p.parquet", numbered(1800, 1801, m=7))
    assert list(large.rows("t")[-1]) == ["id", "m", "m_key"]


def test_the_sample_is_spread_over_the_table_and_the_footers_are_exact(large):
    for number in range(1, 7):
        write(large, f"t/m={number}/p.parquet", month(number, 2000 * number), row_group_size=500)
    table, whole = large.table("t"), pa.concat_tables(month(number, 2000 * number) for number in range(1, 7))
    shares = Counter(pq.ParquetFile(large.stored("t")).read()["m"].to_pylist())
    assert (table.rows, table.sample_rows) == (42_000, pytest.approx(1000, rel=0.05))
    assert [shares[n] / table.sample_rows for n in range(1, 7)] == pytest.approx(
        [n / 21 for n in range(1, 7)], abs=0.01
    )
    profile = profile_sample(large.stored("t"), table)
    ids, days, amounts, colours, _ = profile.columns
    assert (profile.rows, profile.sample_rows, profile.keys) == (42_000, table.sample_rows, ())
    assert (ids.minimum, ids.maximum, ids.nulls, ids.distinct) == ("100000", "611999", 0, 42_000)
    assert (days.minimum, days.maximum, amounts.nulls) == ("2024-01-01", "2024-06-28", 4200)
    assert float(amounts.maximum) == pc.max(whole["amount"]).as_py()
    assert sum(days.histogram) == pytest.approx(42_000, rel=0.01)
    assert (colours.distinct, colours.top_values[0]) == (3, ("blue", pytest.approx(21_000, rel=0.1)))
    assert {"minimum", "nulls"}.isdisjoint(ids.sampled)
    assert {"minimum", "distinct", "top_values"} <= set(colours.sampled)


def test_a_text_column_of_which_the_sample_has_nothing_is_masked(large):
    notes = pa.array(["write to ann@example.org", *[None] * 199_999])
    write(
        large,
        "t.parquet",
        numbered(0, 200_000).append_column("remark", notes).append_column("void", notes[1:2].take([0] * 200_000)),
    )
    table = large.table("t.parquet")
    _, remark, void = profile_sample(large.stored("t.parquet"), table).columns
    assert (remark.top_values, remark.personal, remark.nulls, void.personal) == ((), True, 199_999, False)


def test_a_filter_opens_only_the_files_that_may_match(large):
    for number, shop in enumerate("abc", 1):
        write(large, f"t/shop={shop}/p.parquet", month(number))
    large.table("t")
    rows = LargeRows("t", large.stored("t"))
    (large.lake / "t/shop=a/p.parquet").unlink()
    for condition in (pc.field("shop") == "b", pc.field("id") >= 300_000, pc.field("day") == date(2024, 2, 3)):
        assert sum(map(len, rows.batches(["id"], condition))) == 2000
    with pytest.raises(DlorgError, match="no longer where it was read"):
        list(rows.batches(["id"], pc.field("colour") == "red"))


def test_a_lake_that_has_moved_is_read_in_its_new_place(large):
    write(large, "t.parquet", month(1))
    large.table("t.parquet")
    large.source = type(large.source)(str(large.lake.rename(large.lake.with_name("moved"))), large.settings)
    assert not large.reader.is_current(large.known["t.parquet"], large.item("t.parquet"))
    assert len(large.rows("t.parquet")) == 2000
