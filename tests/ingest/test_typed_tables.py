"""Tables that a source gives with their types, whole or as a sample."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from dlorg.errors import DlorgError
from dlorg.ingest.large_tables import LargeRows
from dlorg.ingest.limits import Unreadable
from dlorg.ingest.typed_reading import read_typed
from dlorg.settings.read import ReadSettings
from dlorg.sources import Locator, TableScan, TypedTable

ORDERS = pa.table(
    {
        "id": pa.array([1, 2, 3], pa.int32()),
        " Note ": ["a", "b", " "],
        "price": pa.array([Decimal("1.10"), Decimal("0.07"), None], pa.decimal128(9, 2)),
        "weight": [1.5, 2.5, float("nan")],
        "buyer": [{"town": "Bath", "age": 30}, {"town": "Ely", "age": 41}, None],
        "day": [date(2024, 1, 2), None, date(9999, 12, 31)],
        "at": pa.array([datetime(2024, 1, 2, 3, tzinfo=UTC)] * 3, pa.timestamp("us", "Europe/Paris")),
        "took": [timedelta(seconds=1.5), timedelta(seconds=2), None],
        "tags": [["x"], [], None],
        "serial": pa.array([Decimal(5), Decimal(6), Decimal(7)], pa.decimal128(38, 0)),
    }
)


class StoredRows:
    hints = []

    def __init__(self, file):
        self.file = file

    def check(self):
        pass

    def batches(self, columns, hint):
        self.hints.append(hint)
        return iter(pq.read_table(self.file, columns=columns).to_batches())


def read(folder, typed):
    return read_typed(TableScan("test", lambda request: typed), "orders", folder, ReadSettings())


def sampled(tmp_path, table):
    pq.write_table(table, tmp_path / "all.parquet")
    locator = Locator(opener=f"{__name__}:StoredRows", arguments={"file": str(tmp_path / "all.parquet")})
    found = read(tmp_path / "large", TypedTable(table.schema, table[:2].to_batches(), locator, rows=len(table)))
    return found, LargeRows("orders", tmp_path / "large" / found.parquet)


def test_a_whole_table_keeps_what_its_source_says(tmp_path):
    schema = ORDERS.schema.set(0, pa.field("id", pa.int32(), metadata={"comment": "The order's number"}))
    typed = TypedTable(schema, ORDERS.to_batches(), description="Orders", primary_key=("id",), facts={"Version": "3"})
    table = read(tmp_path, typed)
    assert (table.rows, table.is_sampled, table.format, table.facts) == (3, False, "test", {"Version": "3"})
    assert (table.description, table.primary_key) == ("Orders", ("id",))
    assert table.columns[0].description == "The order's number"
    assert pq.read_table(tmp_path / table.parquet)["buyer.town"].to_pylist() == ["Bath", "Ely", None]


def test_rows_outside_the_sample_read_as_those_of_a_copied_table(tmp_path):
    table, rows = sampled(tmp_path, ORDERS)
    whole = read(tmp_path / "whole", TypedTable(ORDERS.schema, ORDERS.to_batches()))
    assert (table.rows, table.sample_rows) == (3, 2)
    streamed, copied = (
        pa.Table.from_batches(rows.batches(rows.schema.names)),
        pq.read_table(tmp_path / "whole/0.parquet"),
    )
    assert (streamed.to_pydict(), table.columns) == (copied.to_pydict(), whole.columns)
    assert streamed.schema.types == copied.schema.types
    assert sum(map(len, rows.batches([]))) == 3


def test_a_value_that_the_samples_type_cannot_hold_is_refused(tmp_path):
    serials = pa.array([Decimal(5), Decimal(6), Decimal(10**30)], pa.decimal128(38, 0))
    _, rows = sampled(tmp_path, pa.table({"id": [1, 2, 3], "amount": serials}))
    assert len(next(rows.batches(["id"]))) == 3
    with pytest.raises(DlorgError, match="a value of amount outside the sample"):
        list(rows.batches(["amount"]))


def test_only_a_filter_that_means_the_same_reaches_the_source(tmp_path):
    _, rows = sampled(tmp_path, ORDERS)
    for condition in (pc.field("id") > 1, pc.field("weight").is_null(), pc.field("Note").is_null()):
        list(rows.batches(["id"], condition))
    assert [hint is not None for hint in StoredRows.hints[-3:]] == [True, False, False]


def test_a_refusal_sets_the_table_aside(tmp_path):
    def load(request):
        raise Unreadable("uses a feature of its own")

    table = read_typed(TableScan("test", load), "orders", tmp_path, ReadSettings())
    assert (table.status, table.reason) == ("quarantined", "uses a feature of its own")
