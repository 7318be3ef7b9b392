"""Read Parquet, Arrow and ORC files, with what their schemas say about them.

DuckDB reads a Parquet file directly, unless the file has types that only its Arrow schema explains. Such a file, and
any in the other formats, is first written as plain Parquet.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dlorg.ingest.cells import Cells, Label, Remarks, scratch_file
from dlorg.ingest.columnar import read_relation
from dlorg.ingest.engine import parquet_source
from dlorg.ingest.limits import FREE_EXPANSION_BYTES, check_expansion, check_width

BATCH_ROWS = 8192
MAX_DECIMAL_DIGITS = 38  # DuckDB reads a wider decimal as a float
SMALL_NUMBER = 1000
LONG_ROW_BYTES = 10_000
PROBED_ROWS = 16  # in each of as many batches
DESCRIPTION_KEYS = ("description", "comment", "doc", "label", "long_name")
UNIT_KEYS = ("unit", "units")
SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def read_arrow(path: Path, kind: str, remarks: Remarks) -> Cells:
    plain, schema = as_parquet(path, kind, remarks)
    return describe(read_relation(parquet_source(plain), remarks), schema)


def as_parquet(path: Path, kind: str, remarks: Remarks) -> tuple[Path, pa.Schema]:
    """Return a Parquet file that DuckDB reads without loss, which may be `path` itself, and the original's schema."""
    if kind == "parquet":
        return _plain_parquet(path, remarks)
    with pa.OSFile(str(path)) as file:
        if kind == "orc":
            from pyarrow import orc

            reader = orc.ORCFile(file)
            batches = map(reader.read_stripe, range(reader.nstripes))
        elif file.read_at(6, 0) == b"ARROW1":
            reader = pa.ipc.open_file(file)
            batches = map(reader.get_batch, range(reader.num_record_batches))
        else:
            file.seek(0)
            batches = reader = pa.ipc.open_stream(file)
        check_width(len(reader.schema))
        return _write_plain(reader.schema, _limited(batches, path), remarks), reader.schema


def _limited(batches: Iterable[pa.RecordBatch], path: Path) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        check_expansion(path.stat().st_size, batch.nbytes)
        batch.validate(full=True)  # Arrow trusts the offsets in a file
        yield batch


def _plain_parquet(path: Path, remarks: Remarks) -> tuple[Path, pa.Schema]:
    with pq.ParquetFile(path, pre_buffer=False) as file:
        schema = file.schema_arrow
        check_width(len(schema))
        check_repeated_text(path.stat().st_size, file)
        if not (unnamed_indexes(schema) or named_range(schema) or any(map(_needs_spelling, schema))):
            return path, schema
        return _write_plain(schema, file.iter_batches(BATCH_ROWS, use_threads=False), remarks), schema


def check_repeated_text(size: int, file: pq.ParquetFile) -> None:
    """Refuse a small file whose dictionary repeats long texts into gigabytes. Short ones repeat in any table."""
    footer = file.metadata
    largest = max((footer.row_group(at).total_byte_size for at in range(footer.num_row_groups)), default=0)
    if largest < LONG_ROW_BYTES or largest * footer.num_rows < FREE_EXPANSION_BYTES:
        return
    texts = [field.name for field in file.schema_arrow if _is_text(field.type)]
    if not texts or not footer.num_rows:
        return
    # A few rows at a time, since a batch is expanded in memory.
    batches = islice(file.iter_batches(PROBED_ROWS, columns=texts, use_threads=False), PROBED_ROWS)
    sizes = [(batch.num_rows, sum(_expanded(column).nbytes for column in batch.columns)) for batch in batches]
    if (mean := sum(length for _, length in sizes) // sum(rows for rows, _ in sizes)) > LONG_ROW_BYTES:
        check_expansion(size, mean * footer.num_rows)


def _is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return str(kind).removeprefix("large_").startswith(("string", "binary"))


def _expanded(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def _stored_json(schema: pa.Schema, key: bytes) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(found := json.loads((schema.metadata or {}).get(key, b"{}")), dict):
            return found
    return {}


def unnamed_indexes(schema: pa.Schema) -> list[str]:
    return [name for name in schema.names if name.startswith("__index_level_")]


def named_range(schema: pa.Schema) -> dict[str, Any]:
    """Return a pandas index such as the years 2000 to 2020, of which the file keeps just the name and the ends."""
    indexes = _stored_json(schema, b"pandas").get("index_columns", ())
    named = (index for index in indexes if isinstance(index, dict) and index.get("name") is not None)
    return next((index for index in named if str(index["name"]) not in schema.names), {})


def _frequency(field: pa.Field) -> str:
    """Return the frequency of a column of pandas periods. Its type is known to Arrow only once pandas has used it."""
    if getattr(field.type, "extension_name", "") == "pandas.period":
        return str(field.type.freq)
    metadata = field.metadata or {}
    is_period = metadata.get(b"ARROW:extension:name") == b"pandas.period"
    return str(json.loads(metadata[b"ARROW:extension:metadata"])["freq"]) if is_period else ""


def _needs_spelling(field: pa.Field) -> bool:
    return bool(_frequency(field)) or pa.types.is_duration(field.type) or _plain_type(field.type) != field.type


def _plain_type(kind: pa.DataType) -> pa.DataType:
    """Return the type with text in place of wide decimals, at any depth."""
    if pa.types.is_decimal(kind) and kind.precision > MAX_DECIMAL_DIGITS:
        return pa.string()
    inner = [kind.field(at) for at in range(kind.num_fields)]
    plain = [field.with_type(_plain_type(field.type)) for field in inner]
    if plain == inner:
        return kind
    if pa.types.is_map(kind):
        return pa.map_(_plain_type(kind.key_type), _plain_type(kind.item_type))
    return pa.struct(plain) if pa.types.is_struct(kind) else pa.list_(plain[0])


def _write_plain(schema: pa.Schema, batches: Iterable[pa.RecordBatch], remarks: Remarks) -> Path:
    rest, target, rows = iter(batches), scratch_file(remarks.scratch), 0
    note_durations(schema, remarks)
    if (first := next(rest, None)) is None:
        first = pa.record_batch([pa.nulls(0, field.type) for field in schema], schema=schema)
    if left_out := _row_numbers(first, schema):
        remarks.note("the row numbers that pandas saved as an unnamed index are left out")
    with pq.ParquetWriter(target, _plain_batch(first[:0], schema, 0, left_out).schema) as writer:
        for batch in chain([first], rest):
            writer.write_batch(_plain_batch(batch, schema, rows, left_out))
            rows += batch.num_rows
    return target


def note_durations(schema: pa.Schema, remarks: Remarks) -> None:
    for field in schema:
        if pa.types.is_duration(field.type):
            remarks.note(f"{field.name}: durations, given in seconds")


def _row_numbers(first: pa.RecordBatch, schema: pa.Schema) -> str:
    """Return the name of an index that sorting or filtering left behind. One of years or ids has no small numbers."""
    if len(unnamed := unnamed_indexes(schema)) != 1 or len(schema) == 1:
        return ""
    if not pa.types.is_integer((field := schema.field(unnamed[0])).type) or _frequency(field):
        return ""
    smallest = min(filter(lambda value: value is not None, first[field.name].to_pylist()), default=0)
    return field.name if 0 <= smallest < SMALL_NUMBER else ""


def _plain_batch(batch: pa.RecordBatch, schema: pa.Schema, first_row: int, left_out: str) -> pa.RecordBatch:
    columns = []
    if index := named_range(schema):
        values = range(index["start"], index["stop"], index["step"])[first_row : first_row + batch.num_rows]
        if len(values) == batch.num_rows:  # or else another program has added rows, and kept pandas's metadata
            columns.append((str(index["name"]), pa.array(values, pa.int64())))
    unnamed = unnamed_indexes(schema)
    for field, column in zip(schema, batch.columns, strict=True):
        if not left_out or field.name != left_out:
            columns.append(("index" if field.name in unnamed else field.name, plain_column(field, column)))
    return pa.record_batch([column for _, column in columns], names=[name for name, _ in columns])


def plain_column(field: pa.Field, column: pa.Array) -> pa.Array:
    """Return a column in a type that DuckDB reads without loss."""
    if frequency := _frequency(field):
        import pandas as pd

        ordinals = getattr(column, "storage", column).to_pylist()
        spelt = {at: str(pd.Period(ordinal=at, freq=frequency)) for at in set(ordinals) - {None}}
        return pa.array(map(spelt.get, ordinals), pa.string())
    if pa.types.is_duration(field.type):
        per_second = PER_SECOND[field.type.unit]  # as exact decimals, since a float cannot hold a year in nanoseconds
        exact = column.cast(pa.int64()).cast(pa.decimal128(19, 0))
        return exact.view(pa.decimal128(19, len(str(per_second)) - 1))
    plain = _plain_type(field.type)
    return column if plain == field.type else column.cast(plain)


def describe(cells: Cells, schema: pa.Schema) -> Cells:
    """Add the descriptions and units that Arrow's metadata, Spark's comments and pandas's `attrs` give."""
    attributes = _stored_json(schema, b"pandas").get("attributes") or _stored_json(schema, b"PANDAS_ATTRS")
    cells.description = _first(_decoded(schema.metadata) | attributes, DESCRIPTION_KEYS)
    spark = {field["name"]: field.get("metadata", {}) for field in _stored_json(schema, SPARK_SCHEMA).get("fields", ())}
    for name, field in flat_fields(schema, ""):
        said = spark.get(name, {}) | _decoded(field.metadata)
        unit = "s" if pa.types.is_duration(field.type) else _first(said, UNIT_KEYS)
        cells.labels[name] = Label(_first(said, DESCRIPTION_KEYS), unit)
    return cells


def flat_fields(fields: Iterable[pa.Field], prefix: str) -> Iterator[tuple[str, pa.Field]]:
    """Yield the fields that become columns, each with its dotted name."""
    for field in fields:
        if pa.types.is_struct(field.type):
            yield from flat_fields(field.type, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, field


def _decoded(metadata: dict[bytes, bytes] | None) -> dict[str, Any]:
    return {
        key.decode(errors="replace").lower(): text.decode(errors="replace") for key, text in (metadata or {}).items()
    }


def _first(said: dict[str, Any], keys: Iterable[str]) -> str:
    return next((said[key] for key in keys if isinstance(said.get(key), str)), "")
