"""Give cells their types and write them as Parquet, in DuckDB.

Types are chosen from the first rows and verified on every row while the file is written. If a later cell does not
fit, the write stops, the cells that do not fit join the evidence, and the types are chosen again.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TypeVar

import duckdb

from dlorg.ingest.causes import Cause
from dlorg.ingest.cells import Cells, scratch_file
from dlorg.ingest.engine import file_literal, open_cursor, prepared_cursor
from dlorg.ingest.infer import Conversion
from dlorg.ingest.limits import Empty
from dlorg.ingest.plan import ConversionPlan, shortened
from dlorg.records.tables import Table
from dlorg.settings.read import Correction
from dlorg.sql import literal, quote

COLUMNS_AT_ONCE = 400  # DuckDB holds several vectors of 2,048 cells for each column that a query converts
ROW_GROUP_CELLS = 2_000_000
ROW_GROUP_BYTES = 32_000_000  # each thread holds a group several times over, and so does every later reader
MAX_ROUNDS = 4
WITNESSES = 20
WITNESS_CHARACTERS = 1000

T = TypeVar("T")


def convert(cells: Cells, correction: Correction, target: Path, proofs: frozenset[str] = frozenset()) -> Table:
    """Write `target`, and describe it. The caller fills in the format and the part.

    `proofs` are the conventions of the table's other deliveries.
    """
    table = convert_by(plan := ConversionPlan(cells, correction, proofs=proofs), target)
    return table.replace(conventions=tuple(sorted(plan.proofs)), unsettled=tuple(sorted(plan.unsettled)))


def convert_by(plan: ConversionPlan, target: Path) -> Table:
    """Do the same by a plan, which is left as the cells have revised it."""
    rows = write_table(plan, target)
    cells, remarks = plan.cells, plan.cells.remarks
    review = remarks.review.replace(target.with_suffix(".review.jsonl")).name if remarks.review else ""
    return Table(
        format="",
        rows=rows,
        columns=tuple(column for column, _ in plan.outputs()),
        parquet=target.name,
        set_aside=remarks.rows_set_aside,
        notes=(*remarks.notes, *plan.notes(), *plan.unknown_columns()),
        caption=remarks.caption,
        review=review,
        description=shortened(cells.description),
        primary_key=plan.renamed(cells.primary_key),
        foreign_keys=tuple(plan.foreign_keys()),
        partition_columns=tuple((plan.renamed([name]) or [name])[0] for name in cells.partition_columns),
        partitions=cells.partitions,
    )


def write_table(plan: ConversionPlan, target: Path) -> int:
    """Write the table, revising the plan until every cell fits. Return the number of rows."""
    if plan.is_small_and_plain:
        from dlorg.ingest.small_tables import write_small

        with suppress(ValueError):
            return write_small(plan, target)
    revisions = count(1)
    while True:
        try:
            rows = _write(plan, target)
            break
        except duckdb.Error:
            if not (misfits := _find_misfits(plan)):
                raise
        plan.revise(misfits, last=next(revisions) >= MAX_ROUNDS)
    _locate_causes(plan, target)
    return rows


def _locate_causes(plan: ConversionPlan, written: Path) -> None:
    """Find the rows of the late values that keep columns text, in Parquet, where one column is quick to search."""
    for place, value in plan.unlocated().items():
        with open_cursor() as cursor:
            [(row, times)] = cursor.execute(
                "select min(row), count(*) from "
                f"(select row_number() over () as row, {quote(plan.names[place])} as cell "
                f"from read_parquet({file_literal(written)}, hive_partitioning = false)) "
                f"where left(cell, {WITNESS_CHARACTERS}) = {literal(value)}"
            ).fetchall()
        plan.later_causes[place] = Cause(value, row or 0, times > 1)


def _slices(items: Sequence[T]) -> list[Sequence[T]]:
    return [items[start : start + COLUMNS_AT_ONCE] for start in range(0, len(items), COLUMNS_AT_ONCE)]


def _write(plan: ConversionPlan, target: Path) -> int:
    if not (outputs := plan.outputs()):
        raise Empty("holds no values")
    dropped = sorted(set(range(len(plan.names))) - set(plan.kept))
    still_empty = " and ".join(f"({plan.conversions[place].fits})" for place in dropped)
    where = f"where if({still_empty}, true, error('misfit'))" if dropped else ""
    group_rows = min(122_880, max(2048, ROW_GROUP_CELLS // len(outputs)))
    slices = _slices(outputs)
    files = [target] if len(slices) == 1 else [scratch_file(plan.cells.remarks.scratch) for _ in slices]
    for some, file in zip(slices, files, strict=True):
        columns = ", ".join(f"{verified(conversion)} as {quote(column.name)}" for column, conversion in some)
        with prepared_cursor(small=True) if plan.cells.complete else open_cursor() as cursor:
            [(rows,)] = cursor.execute(
                f"copy (select {columns} from {plan.cells.source} {where}) to {literal(file.absolute())} "
                f"(format parquet, row_group_size {group_rows}, row_group_size_bytes {ROW_GROUP_BYTES}, "
                "use_tmp_file false, write_bloom_filter false)"
            ).fetchall()
    if len(files) > 1:
        _join_side_by_side(files, target, max(1, ROW_GROUP_CELLS * 2 // len(outputs)))
    return int(rows)


def verified(conversion: Conversion) -> str:
    """Return SQL that converts a cell, or raises an error if it does not fit."""
    if not conversion.fits:
        return conversion.value
    quick = f"when {conversion.quick} then {conversion.value}" if conversion.quick else ""
    careful = f"when {conversion.blank} then null when {conversion.fits} then {conversion.value}"
    return f"case {quick} {careful} else error('misfit') end"


def _find_misfits(plan: ConversionPlan) -> dict[int, list[str]]:
    """Return some of the cells that break each column's conversion."""
    misfits: dict[int, list[str]] = {}
    for places in _slices([place for place, conversion in enumerate(plan.conversions) if conversion.fits]):
        picks = ", ".join(f"{_misfit(place, plan.conversions[place])} as m{place}" for place in places)
        extremes = ", ".join(f"min(m{place}, {WITNESSES}) || max(m{place}, {WITNESSES})" for place in places)
        with open_cursor() as cursor:
            [found] = cursor.execute(f"select {extremes} from (select {picks} from {plan.cells.source})").fetchall()
        misfits |= {place: values for place, values in zip(places, found, strict=True) if values}
    return misfits


def _misfit(place: int, conversion: Conversion) -> str:
    unparsed = f"try({conversion.value}) is null" if conversion.type in ("date", "timestamp") else "false"
    broken = f"case when {conversion.blank} then false when {conversion.fits} then {unparsed} else true end"
    return f"if({broken}, left(c{place}::varchar, {WITNESS_CHARACTERS}), null)"


def _join_side_by_side(files: list[Path], target: Path, group_rows: int) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    readers = [pq.ParquetFile(file, pre_buffer=False) for file in files]
    schema = pa.schema([column for reader in readers for column in reader.schema_arrow])
    with pq.ParquetWriter(target, schema) as writer:
        for batches in zip(*(reader.iter_batches(group_rows, use_threads=False) for reader in readers), strict=True):
            writer.write_batch(pa.record_batch([column for batch in batches for column in batch.columns], schema))
    for reader in readers:
        reader.close()
