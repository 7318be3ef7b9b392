"""The Parquet files of a Delta table, an Iceberg table or a partitioned folder: their footers and their live rows."""

import base64
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dlorg.ingest.kept_files import KeptFiles
from dlorg.ingest.limits import check_width
from dlorg.ingest.projection import conform, find_stored
from dlorg.records.base import Record

BOUNDED_COLUMNS = 64  # the first ones; a table may have a hundred thousand files
ORDERED = (pa.types.is_signed_integer, pa.types.is_float64, pa.types.is_date32, pa.types.is_timestamp)

Bounds = tuple[int | None, str | None, str | None]  # a column's nulls, minimum and maximum, where the footer has them


class Storage(Protocol):
    """Where a table's files lie. A file that is not there raises `FileNotFoundError`."""

    is_local: bool

    def open(self, path: str) -> Any:
        """Return a file that Arrow can read and seek in."""

    def stamp(self, path: str) -> str:
        """Return a text that changes when the file does."""


class Footer(Record):
    stamp: str  # from `Storage.stamp`
    groups: tuple[int, ...]  # the rows of each row group
    unpacked_size: int
    layout: str  # a key of `FileList.layouts`
    bounds: dict[str, Bounds]  # by the stored name


class DataFile(Record):
    path: str  # as the storage takes it
    size: int
    listed_stamp: str = ""  # of a file that may be overwritten; a log never names one path for two files
    partition: tuple[str | None, ...] = ()
    constants: dict[str, str | None] = {}  # the values of columns that the file does not store
    deletions: str = ""  # the name of the kept file with the positions of its deleted rows
    deleted: int = 0
    footer: Footer | None = None

    @property
    def rows(self) -> int:
        assert self.footer
        return sum(self.footer.groups) - self.deleted


def encode_schema(schema: pa.Schema) -> str:
    return base64.b64encode(schema.serialize()).decode()


@lru_cache(maxsize=64)
def decode_schema(text: str) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(text)))


def open_parquet(file: Any, buffer_size: int = 1 << 18) -> pq.ParquetFile:
    """Spark's old timestamps reach beyond what nanoseconds hold, and Arrow would let them wrap around."""
    return pq.ParquetFile(file, pre_buffer=False, buffer_size=buffer_size, coerce_int96_timestamp_unit="us")


def read_footer(storage: Storage, path: str) -> tuple[Footer, pa.Schema]:
    """Return a file's footer, whose `layout` the caller fills in, and its schema."""
    stamp = storage.stamp(path)
    with storage.open(path) as file:
        parquet = open_parquet(file)
        footer, schema = parquet.metadata, parquet.schema_arrow
    check_width(len(schema))
    groups = [footer.row_group(at) for at in range(footer.num_row_groups)]
    bounds = {}
    for at in range(min(footer.num_columns, BOUNDED_COLUMNS)):
        column = footer.schema.column(at)
        if column.path == column.name and (place := schema.get_field_index(column.name)) >= 0:
            chunks = [(group.num_rows, group.column(at).statistics) for group in groups if group.num_rows]
            bounds[column.name] = _bounds(chunks, schema[place].type)
    unpacked, rows = sum(group.total_byte_size for group in groups), tuple(group.num_rows for group in groups)
    return Footer(stamp=stamp, groups=rows, unpacked_size=unpacked, layout="", bounds=bounds), schema


def _bounds(chunks: list[tuple[int, pq.Statistics | None]], kind: pa.DataType) -> Bounds:
    known = [(rows, found) for rows, found in chunks if found is not None and found.has_null_count]
    if len(known) < len(chunks):
        return None, None, None
    nulls, filled = sum(found.null_count for _, found in known), [one for rows, one in known if one.null_count < rows]
    is_ordered = pa.types.is_decimal(kind) or any(test(kind) for test in ORDERED)
    with suppress(OverflowError, ValueError):  # Python has no year past 9999
        if filled and is_ordered and all(found.has_min_max for found in filled):
            return nulls, str(min(found.min for found in filled)), str(max(found.max for found in filled))
    return nulls, None, None


def with_deletions(file: DataFile, kept: KeptFiles, key: str, find: Callable[[], np.ndarray]) -> DataFile:
    """Return the file less some rows. `find` gives their positions, unless they are kept under `key` already."""

    def write(target: Path) -> None:
        positions = pa.table({"position": np.unique(find()).astype(np.int64)})
        pq.write_table(positions, target, use_dictionary=False, column_encoding="DELTA_BINARY_PACKED")

    return file.replace(deletions=key, deleted=pq.read_metadata(kept.get(key, write)).num_rows)


def live_batches(
    file: DataFile, parquet: pq.ParquetFile, wanted: pa.Schema, folder: Path, groups: Sequence[int], batch_rows: int
) -> Generator[pa.RecordBatch, None, None]:
    """Yield the rows of some row groups that are not deleted, with the wanted columns. `folder` has the deletions."""
    assert file.footer
    stored = parquet.schema_arrow
    found = [find_stored(field, stored) for field in wanted]
    constants = [None if one else constant(file, field) for field, one in zip(wanted, found, strict=True)]
    names = list(dict.fromkeys(one.name for one in found if one))
    # By number, since Arrow takes a dot in a name for a step into a struct.
    leaves = [at for at, path in enumerate(parquet.reader.column_paths) if path[0] in names]
    deleted = pq.ParquetFile(folder / file.deletions).read()[0].to_numpy() if file.deletions else np.empty(0, np.int64)
    starts = np.cumsum([0, *file.footer.groups])
    for group in groups:
        start = starts[group]
        for batch in parquet.reader.iter_batches(batch_rows, [group], leaves, use_threads=False):
            gone = deleted[deleted.searchsorted(start) : deleted.searchsorted(start + len(batch))] - start
            start += len(batch)
            columns = [
                conform(batch[one.name], field.type) if one else pa.repeat(value, len(batch))
                for field, one, value in zip(wanted, found, constants, strict=True)
            ]
            live = pa.record_batch(columns, schema=wanted)
            if len(gone):
                keep = np.ones(len(live), bool)
                keep[gone] = False
                live = live.filter(keep)
            yield live


def constant(file: DataFile, field: pa.Field) -> pa.Scalar:
    """Return the value that all rows of a file have in a column which it does not store."""
    text = file.constants.get(field.name)
    return pa.scalar(None, field.type) if text is None else pa.scalar(text).cast(field.type)
