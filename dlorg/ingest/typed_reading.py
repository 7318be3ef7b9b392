"""Write a typed table, or its sample, as Parquet. A sample gets the recipe by which the other rows convert alike."""

import math
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from dlorg.errors import TransientError
from dlorg.ingest.arrow import describe, note_durations, plain_column
from dlorg.ingest.cells import Remarks, scratch_file
from dlorg.ingest.columnar import cell_sql, leaves, read_relation
from dlorg.ingest.convert import convert_by, verified
from dlorg.ingest.data_files import encode_schema
from dlorg.ingest.engine import open_cursor, parquet_source
from dlorg.ingest.faults import FAULTS, explain
from dlorg.ingest.kept_files import KeptFiles
from dlorg.ingest.large_tables import ColumnRecipe, LargeTable, plain_for_large
from dlorg.ingest.limits import Unreadable, check_width
from dlorg.ingest.plan import ConversionPlan
from dlorg.ingest.typed_tables import ColumnBounds, LoadRequest, TableScan, TypedTable
from dlorg.records.tables import Table
from dlorg.settings.read import Correction, ReadSettings

MISSING = "lacks a file that belongs to it; if it is still being copied, the next run reads it"


def read_typed(scan: TableScan, name: str, out: Path, settings: ReadSettings, earlier: Path | None = None) -> Table:
    """Load a table and write it into `out`. `earlier` is where the version before was written."""
    kept = KeptFiles.inside(out, earlier)
    with tempfile.TemporaryDirectory(dir=out, prefix="scratch-") as scratch:
        request = LoadRequest(settings, Path(scratch), kept)
        try:
            table = _write(scan.load(request), settings.correction(name), Path(scratch), out / "0.parquet")
        except FileNotFoundError:
            raise TransientError(MISSING) from None
        except FAULTS as error:
            return Table(format=scan.format, status="quarantined", reason=explain(error, scan.format))
    return table.replace(format=scan.format)


def _write(typed: TypedTable, correction: Correction, scratch: Path, target: Path) -> Table:
    if not typed.schema:
        raise Unreadable("has no columns")
    check_width(len(typed.schema))
    remarks = Remarks(scratch)
    for note in typed.notes:
        remarks.note(note)
    note_durations(typed.schema, remarks)
    staged = parquet_source(_stage(typed, scratch))
    cells = describe(read_relation(staged, remarks), typed.schema)
    cells.labels |= {name: cells.labels[name]._replace(field_id=key) for name, key in typed.field_ids.items()}
    cells.description = typed.description or cells.description
    cells.primary_key, cells.foreign_keys = typed.primary_key, typed.foreign_keys
    cells.partition_columns, cells.partitions = typed.partition_columns, typed.partitions
    table = convert_by(plan := ConversionPlan(cells, correction), target).replace(facts=dict(typed.facts))
    if not typed.locator:
        return table
    schema = encode_schema(typed.schema)
    LargeTable(locator=typed.locator, source_schema=schema, columns=tuple(_recipes(typed, staged, plan))).save(target)
    rows = max(typed.rows, table.rows)
    return table.replace(rows=rows, sample_rows=table.rows, is_count_estimated=typed.is_count_estimated)


def _stage(typed: TypedTable, scratch: Path) -> Path:
    """Write the batches in types that DuckDB reads without loss."""
    schema, make_plain = typed.schema, plain_for_large if typed.locator else plain_column

    def plain(columns: list[pa.Array]) -> pa.RecordBatch:
        return pa.record_batch([make_plain(*pair) for pair in zip(schema, columns, strict=True)], names=schema.names)

    empty = plain([pa.nulls(0, field.type) for field in schema])
    with pq.ParquetWriter(file := scratch_file(scratch), empty.schema) as writer:
        for batch in typed.batches:
            writer.write_batch(plain(batch.columns))
    return file


def _recipes(typed: TypedTable, staged: str, plan: ConversionPlan) -> Iterator[ColumnRecipe]:
    with open_cursor() as cursor:
        types = cursor.sql(f"from {staged}").types
    found = [
        (at, field, cell, kind)
        for at, (field, sql_type) in enumerate(zip(typed.schema, types, strict=True))
        for _, cell, kind in leaves(field.name, f"s{at}", sql_type)
    ]
    outputs = iter(plan.outputs())
    for place in plan.kept:
        at, field, cell, kind = found[place]
        for _ in range(2 if plan.conversions[place].flag else 1):
            column, conversion = next(outputs)
            is_declared = plan.declared.get(place) == column.type
            if is_declared and column.type == "decimal":  # the sample need not have a NaN
                value = f"if(isfinite(c{place}), c{place}, null)"
            else:
                value = conversion.value if column.type == "text" else verified(conversion)
            # A correction may have named further texts that stand for no value.
            is_kept = is_declared and cell == f"s{at}" and not (column.type == "text" and plan.correction.missing)
            bounds = typed.bounds.get(field.name, ColumnBounds()) if is_kept else ColumnBounds()
            has_range = column.type not in ("text", "boolean") and kind != "float"
            yield ColumnRecipe(
                name=column.name,
                source=at,
                place=place,
                cell=cell_sql(cell, kind),
                value=value,
                is_kept=is_kept,
                is_unchanged=is_kept and _converts_unchanged(typed, field, column.type),
                is_cleared=column.personal is False,
                nulls=bounds.nulls,
                minimum=_spelt(bounds.minimum) if has_range else None,
                maximum=_spelt(bounds.maximum) if has_range else None,
            )


def _converts_unchanged(typed: TypedTable, field: pa.Field, kind: str) -> bool:
    """Tell whether every value of a column stays as it is. A blank text would become null, as would a NaN."""
    if kind == "text" and field.name in typed.partition_columns and pa.types.is_string(field.type):
        at = typed.partition_columns.index(field.name)
        values = {partition.values[at] for partition in typed.partitions} - {None}
        # Files from before the table was partitioned so have values that no partition shows.
        unknown = sum(partition.rows for partition in typed.partitions if partition.values[at] is None)
        are_all = typed.bounds.get(field.name, ColumnBounds()).nulls == unknown or (bool(values) and not unknown)
        return are_all and all(value and value >= "!" and value.isprintable() for value in values)
    if pa.types.is_timestamp(field.type):
        return field.type.unit != "ns"
    return pa.types.is_integer(field.type) or pa.types.is_boolean(field.type) or pa.types.is_date32(field.type)


def _spelt(bound: object) -> str | None:
    if isinstance(bound, datetime) and bound.tzinfo:
        bound = bound.astimezone(UTC).replace(tzinfo=None)
    if isinstance(bound, float):
        return str(bound + 0.0) if math.isfinite(bound) else None  # a footer gives a minimum of 0 as -0
    return None if bound is None else str(bound)
