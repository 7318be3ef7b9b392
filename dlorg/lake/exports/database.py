"""One DuckDB file with a commented view for each table.

The views read copies in the same file. The workspace's Parquet files would not do: they are deleted with old runs, they
hold the personal columns, and a BI tool may run as another user or on another machine.
"""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import duckdb
import pyarrow as pa

from dlorg.errors import DlorgError
from dlorg.lake.exports.access import ExportAccess, Exported
from dlorg.lake.queries import REFUSAL, as_refusal
from dlorg.records.datasets import Dataset
from dlorg.sql import connect, literal, quote

ROWS_SCHEMA = "dlorg_rows"
STORAGE = "v1.0.0"  # BI tools bring drivers of their own, which lag behind
BLOCK_BYTES = 16_384  # even the smallest table takes a block, and the default is 256 KB


def write_database(access: ExportAccess, draft: Path, out: Path) -> Exported:
    if Path(f"{out}.wal").exists():  # DuckDB would replay it on the new file
        raise DlorgError(f"{out} has changes that a program has not finished writing; close it there, and try again")
    tables = access.tables()
    taken: set[str] = set()
    try:
        with connect(draft, storage_compatibility_version=STORAGE, default_block_size=BLOCK_BYTES) as db:
            db.execute(f"CREATE SCHEMA {ROWS_SCHEMA}; BEGIN")
            for table in filter(access.columns, tables):
                # DuckDB takes names that differ only in case for the same.
                name = f"{table.path} ({table.id})" if table.path.lower() in taken else table.path
                taken.add(name.lower())
                _add_view(db, access, table, name)
            db.execute("COMMIT; CHECKPOINT")
    except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
        raise DlorgError(f"cannot write {out}: {' '.join(str(error).split())}") from None
    return access.count(tables, with_rows=True)


def _add_view(db: duckdb.DuckDBPyConnection, access: ExportAccess, table: Dataset, name: str) -> None:
    batches, stored, view = access.rows(table), f"{ROWS_SCHEMA}.{quote(table.id)}", quote(name)
    first = next(batches)
    db.register("dlorg batches", pa.RecordBatchReader.from_batches(first.schema, chain([first], _marked(batches))))
    statements = [f'CREATE TABLE {stored} AS FROM "dlorg batches"', f"CREATE VIEW {view} AS FROM {stored}"]
    comment = "\n".join(filter(None, (table.title or table.path, table.description, *access.remarks(table))))
    statements.append(f"COMMENT ON VIEW {view} IS {_text(comment)}")
    for column in access.columns(table):
        if comment := " ".join(filter(None, (column.description, column.unit and f"[{column.unit}]"))):
            statements.append(f"COMMENT ON COLUMN {view}.{quote(column.name)} IS {_text(comment)}")
    try:
        db.execute("; ".join(statements))
    except duckdb.Error as error:
        if refusal := REFUSAL.search(str(error)):
            raise DlorgError(refusal[1]) from None
        raise


def _marked(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A large table is read where it lies, and may be refused halfway."""
    try:
        yield from batches
    except DlorgError as error:
        raise DlorgError(as_refusal(error)) from None


def _text(comment: str) -> str:
    return literal(comment.replace("\0", ""))  # a NUL would end the statement
