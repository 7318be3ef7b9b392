"""Rows on their way out: previews, CSV and Parquet."""

import codecs
import io
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from dlorg.records.base import Record
from dlorg.records.duplicates import MASK

CELLS_PER_BATCH = 500_000
FORMULA = r"^(\s*[=+\-@]|[\t\r])"
# Dashes that stand for nothing, signed amounts and telephone numbers begin like formulas, but hold no operator or name.
HARMLESS = r"^ *([+-]+|[+-] ?\p{Sc}?[.,]?\d[\d.,'()\p{Zs}]*([eE][+-]?\d+)?[%‰\p{Sc}]?) *$"


class Rows(Record):
    columns: list[str]
    numeric: list[bool]
    rows: list[tuple[Any, ...]]
    truncated: bool  # there are more
    notes: list[str]  # where they are masked, or are those of a last good version

    @classmethod
    def of(cls, table: pa.Table | pa.RecordBatch, truncated: bool, notes: list[str]) -> "Rows":
        numeric = [any(test(field.type) for test in _NUMERIC) for field in table.schema]
        rows = list(zip(*map(_values, table.columns), strict=True))
        return cls(columns=table.column_names, numeric=numeric, rows=rows, truncated=truncated, notes=notes)


_NUMERIC = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)


def _values(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    if pa.types.is_temporal(column.type):  # Python has no year past 9999, and pyarrow needs pandas for nanoseconds
        return _in_seconds(column).cast(pa.string()).to_pylist()
    if pa.types.is_decimal(column.type) and column.type.scale == 0:  # a sum of integers; JSON has decimals as text
        return [value if value is None else int(value) for value in column.to_pylist()]
    return column.to_pylist()


def _in_seconds(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Drop the fractions of seconds from a column in which they are all zero."""
    with suppress(pa.ArrowInvalid):  # the cast refuses to lose anything
        if pa.types.is_timestamp(column.type):
            return column.cast(pa.timestamp("s", column.type.tz))
        if pa.types.is_time(column.type):
            return column.cast(pa.time32("s"))
    return column


def batches_of(table: pa.Table) -> list[pa.RecordBatch]:
    """Split a table into at least one batch."""
    return table.to_batches() or [pa.RecordBatch.from_pylist([], table.schema)]


def read_batches(
    parquet: Path, masked: Collection[str], size: int | None = None
) -> Generator[pa.RecordBatch, None, None]:
    """Yield at least one batch, also of an empty table."""
    with pq.ParquetFile(parquet, pre_buffer=False, buffer_size=1 << 16) as file:
        schema = file.schema_arrow
        batches = file.iter_batches(size or max(1, CELLS_PER_BATCH // len(schema)), use_threads=False)
        for batch in batches if file.metadata.num_rows else [pa.RecordBatch.from_pylist([], schema)]:
            columns = [pa.repeat(MASK, len(batch)) if name in masked else batch[name] for name in schema.names]
            yield pa.record_batch(columns, names=schema.names)


def as_csv(batches: Iterable[pa.RecordBatch]) -> Iterator[bytes]:
    """Write CSV for spreadsheets: with a byte order mark, and an apostrophe before what one would run as a formula."""
    yield codecs.BOM_UTF8
    for number, batch in enumerate(batches):
        names = defused(pa.array(batch.column_names)).to_pylist()
        out = io.BytesIO()
        options = csv.WriteOptions(include_header=number == 0)
        columns = [defused(_in_seconds(column)) for column in batch.columns]
        csv.write_csv(pa.record_batch(columns, names=names), out, options)
        yield out.getvalue()


def as_parquet(batches: Iterator[pa.RecordBatch]) -> Iterator[bytes]:
    first, out = next(batches), io.BytesIO()

    def drain() -> bytes:
        written = out.getvalue()
        out.seek(0)
        out.truncate()
        return written

    # PythonFile counts the bytes itself, so the footer's offsets stay right while the buffer is emptied.
    with pq.ParquetWriter(pa.PythonFile(out, "w"), first.schema) as writer:
        writer.write(first)
        for batch in batches:
            yield drain()
            writer.write(batch)
    yield drain()


def defused(column: pa.Array) -> pa.Array:
    if column.type not in (pa.string(), pa.large_string()):
        return column
    risky = pc.and_not(pc.match_substring_regex(column, FORMULA), pc.match_substring_regex(column, HARMLESS))
    return pc.if_else(risky, pc.utf8_replace_slice(column, 0, 0, "'"), column)
