"""The process that runs readers' queries. It forks for each, so that nothing passes from one reader to the next.

DuckDB is allowed no file at all. Tables reach it as Arrow datasets from which masked columns are absent, since a
file that it may read, it may also read whole, overwrite and name.
"""

import json
import os
import sys
from multiprocessing.connection import Connection

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from dlorg import secret_blocks
from dlorg.errors import DlorgError
from dlorg.lake.dotted_names import add_dotted_names
from dlorg.lake.queries import Query, SqlTable, explained_errors, lock_down, select, with_table_list
from dlorg.lake.stacking import Stack, register_stack
from dlorg.records.duplicates import MASK
from dlorg.records.tables import is_sample
from dlorg.sql import connect, literal, quote

MAX_RESULT_MB = 32
PLAIN_TYPES = {"boolean", "tinyint", "smallint", "integer", "bigint", "hugeint", "float", "double", "decimal"}
PLAIN_TYPES |= {"utinyint", "usmallint", "uinteger", "ubigint"}
MASK_WAS_READ = "dlorg: a masked column was read"


def open_database() -> duckdb.DuckDBPyConnection:
    return connect(allow_community_extensions=False, allow_persistent_secrets=False, temp_directory="", threads=1)


def answer(
    db: duckdb.DuckDBPyConnection, query: Query, rows: int, time_limit_s: float, memory_mb: int
) -> tuple[pa.Table, bool]:
    """Return the first rows, and whether the query read a masked column.

    In a first try, reading a masked column is an error. So DuckDB itself tells whether the result depends on one.
    """
    db.execute(f"SET max_execution_time = {max(1, round(time_limit_s * 1000))}")
    db.execute(f"SET memory_limit = '{memory_mb // 2}MB'")
    schemas = [_register(db, number, table) for number, table in enumerate(query.tables)]
    lock_down(db)
    text = with_table_list(db, query)

    def run(masked_value: str) -> pa.Table:
        for number, (table, names) in enumerate(zip(query.tables, schemas, strict=True)):
            columns = ", ".join(f"{masked_value} AS {quote(n)}" if n in table.masked else quote(n) for n in names)
            db.execute(f'CREATE OR REPLACE TEMP VIEW {quote(table.name)} AS SELECT {columns} FROM "source {number}"')
            add_dotted_names(db, table.name, table.dotted)
        result = select(db, text).limit(rows)
        cells = [f"#{n}" if kind.id in PLAIN_TYPES else f"#{n}::VARCHAR" for n, kind in enumerate(result.types, 1)]
        return result.project(", ".join(cells)).to_arrow_table().rename_columns(result.columns)

    with explained_errors():
        try:
            try:
                table, read_masked = run(f"error({literal(MASK_WAS_READ)})::VARCHAR"), False
            except duckdb.Error as error:
                if MASK_WAS_READ not in str(error):
                    raise
                table, read_masked = run(literal(MASK)), True
        except duckdb.InterruptException:
            raise DlorgError(f"the query ran longer than {time_limit_s:g} s; ask for less") from None
        except duckdb.OutOfMemoryException:
            raise DlorgError(f"the query needs more than {memory_mb:,} MB; ask for less") from None
    if table.nbytes > MAX_RESULT_MB * 1_000_000:
        raise DlorgError(f"the result is larger than {MAX_RESULT_MB} MB; ask for fewer rows or columns")
    if read_masked and not _shows_mask(table):
        masked = ", ".join(f"{name} of {source.name}" for source in query.tables for name in source.masked)
        raise DlorgError(f"the result would be wrong, since it depends on a masked column; leave out {masked}")
    return table, read_masked


def _register(db: duckdb.DuckDBPyConnection, number: int, table: SqlTable) -> list[str]:
    """Hand DuckDB a table without its masked columns, and return the names of all its columns."""
    if table.stack:
        register_stack(db, f"source {number}", stack := Stack(*table.stack), table.masked)
        return list(stack.columns)
    if is_sample(table.parquet):
        from dlorg.lake.in_place import LargeDataset, open_rows

        rows = open_rows(table.name, table.parquet, is_screened=table.is_screened)
        db.register(f"source {number}", dataset := LargeDataset(rows, table.masked))
        return dataset.columns
    schema = pq.read_schema(table.parquet)
    readable = pa.schema(field for field in schema if field.name not in table.masked) or pa.schema({"_": pa.bool_()})
    db.register(f"source {number}", ds.dataset(table.parquet, readable))
    return schema.names


def _shows_mask(table: pa.Table) -> bool:
    texts = (column for column in table.columns if pa.types.is_string(column.type))
    return any(pc.any(pc.equal(column, MASK)).as_py() for column in texts)


def _serve_one(channel: Connection) -> None:
    """Receive a JSON job, and send a JSON verdict and then, unless that has an error, an Arrow stream."""
    db = open_database()  # before the job comes, so that nobody waits for it
    job = json.loads(channel.recv_bytes())
    text, tables, table_list, passwords = job.pop("query")
    for block, password in passwords.items():
        secret_blocks.remember(block, password)
    try:
        table, read_masked = answer(db, Query(text, [SqlTable(*table) for table in tables], table_list), **job)
    except DlorgError as error:
        channel.send_bytes(json.dumps({"error": str(error)[:2000]}).encode())
        return
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write(table)
    channel.send_bytes(json.dumps({"read_masked": read_masked}).encode())
    channel.send_bytes(sink.getvalue().to_pybytes())


def main() -> None:
    """Fork until a child fails, as the one that waits does when the channel closes. This process opens no table."""
    channel = Connection(int(sys.argv[1]))
    while child := os.fork():
        if os.waitpid(child, 0)[1]:
            return
    status = 1
    try:
        _serve_one(channel)
        status = 0
    finally:
        os._exit(status)


if __name__ == "__main__":
    main()
