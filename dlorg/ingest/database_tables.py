"""Read the base tables of SQLite and DuckDB files. Views and virtual tables are code, so they are never run."""

import re
import sqlite3
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from pathlib import Path

import duckdb

from dlorg.ingest.cells import Cells, Label, Part, Remarks, scratch_file
from dlorg.ingest.columnar import as_text, read_relation
from dlorg.ingest.databases import open_duckdb, open_sqlite
from dlorg.ingest.engine import parquet_source
from dlorg.ingest.staging import stage_values
from dlorg.records.tables import ForeignKey
from dlorg.sql import literal, quote

# The tables in which SQLite's own modules keep an index. A full-text table's `content` holds its rows, and is read.
INDEX_TABLES = {
    "fts3": ("segments", "segdir", "docsize", "stat"),
    "fts4": ("segments", "segdir", "docsize", "stat"),
    "fts5": ("data", "idx", "docsize", "config"),
    **dict.fromkeys(("rtree", "rtree_i32", "geopoly"), ("node", "parent", "rowid")),
}
MODULE = re.compile(r"(?is).*?\busing\s+\W?(\w+)")
# Parquet has no such types, and DuckDB would round them on the way.
LONG_INTEGERS = ("hugeint", "uhugeint", "bignum")
NOT_IN_PARQUET = re.compile(r"\b(U?HUGEINT|BIGNUM|INTERVAL|BIT|TIME WITH TIME ZONE)\b")


def sqlite_parts(path: Path, encoding: str, scratch: Path) -> Iterator[Part]:
    with open_sqlite(path, encoding, scratch) as database:
        found = database.execute("select name, rootpage, sql from sqlite_master where type = 'table' order by name")
        stored, virtual = [], {}
        for name, page, sql in found:
            if not page:
                virtual[name] = module[1].lower() if (module := MODULE.match(sql)) else ""
            elif not name.startswith("sqlite_"):
                stored.append(name)
        indexes = {f"{name}_{ending}" for name, module in virtual.items() for ending in INDEX_TABLES.get(module, ())}
        tables = [name for name in stored if name not in indexes]
        unread = [name for name in virtual if f"{name}_content" not in tables]
        for name in tables:
            remarks = Remarks(scratch)
            if unread:
                remarks.note(f"the file's virtual tables are not read: {', '.join(unread)}")
            yield name, partial(_sqlite_cells, database, name, tables, remarks)


def _sqlite_cells(database: sqlite3.Connection, table: str, tables: list[str], remarks: Remarks) -> list[Cells]:
    # The stored order: left to choose, SQLite would read from an index that covers all columns.
    rows = database.execute(f"select * from {quote(table)} not indexed")
    cells = stage_values(rows, [column[0] for column in rows.description], remarks)
    cells.primary_key = _sqlite_primary_key(database, table)
    cells.foreign_keys = tuple(_sqlite_foreign_keys(database, table, tables))
    return [cells]


def _sqlite_primary_key(database: sqlite3.Connection, table: str) -> tuple[str, ...]:
    found = database.execute("select name from pragma_table_info(?) where pk order by pk", [table])
    return tuple(name for (name,) in found)


def _sqlite_foreign_keys(database: sqlite3.Connection, table: str, tables: list[str]) -> Iterator[ForeignKey]:
    """Yield the references whose targets exist. SQLite checks none on creation, and ignores case in their names."""
    spelt = {name.lower(): name for name in tables}
    query = 'select id, "table", "from", "to" from pragma_foreign_key_list(?) order by id desc, seq'
    for _, group in groupby(database.execute(query, [table]).fetchall(), lambda row: row[0]):
        _, targets, own, others = zip(*group, strict=True)
        if not (target := spelt.get(targets[0].lower())):
            continue
        names = {name.lower(): name for (name,) in database.execute("select name from pragma_table_xinfo(?)", [target])}
        wanted = others if all(others) else _sqlite_primary_key(database, target)
        found = tuple(names[name.lower()] for name in wanted if name.lower() in names)
        if len(found) == len(own):
            yield ForeignKey(columns=own, part=target, other_columns=found)


def duckdb_parts(path: Path, scratch: Path) -> Iterator[Part]:
    with open_duckdb(path, scratch) as database:
        found = database.execute(
            "select schema_name, table_name, table_oid, comment from duckdb_tables() "
            "where database_name = 'lake' order by all"
        )
        for schema, name, number, comment in found.fetchall():
            yield _part(schema, name), partial(_duckdb_cells, database, schema, name, number, comment or "", scratch)


def _part(schema: str, table: str) -> str:
    return table if schema == "main" else f"{schema}.{table}"


def _duckdb_cells(
    database: duckdb.DuckDBPyConnection, schema: str, name: str, number: int, comment: str, scratch: Path
) -> list[Cells]:
    table = f"lake.{quote(schema)}.{quote(name)}"
    described = database.sql(f"from {table}")
    types = dict(zip(described.columns, described.types, strict=True))
    columns = ", ".join(
        f"{as_text(quote(column), kind.id) if NOT_IN_PARQUET.search(str(kind)) else quote(column)} as {quote(column)}"
        for column, kind in types.items()
    )
    copy = scratch_file(scratch)
    database.execute(f"copy (select {columns} from {table}) to {literal(copy.absolute())} (format parquet)")
    long = frozenset(column for column, kind in types.items() if kind.id in LONG_INTEGERS)
    cells = read_relation(parquet_source(copy), Remarks(scratch), untyped=long)
    cells.description = comment
    this_table = f"database_name = 'lake' and table_oid = {number}"
    comments = database.execute(f"select column_name, comment from duckdb_columns() where {this_table}").fetchall()
    cells.labels = {column: Label(text) for column, text in comments if text}
    constraints = database.execute(
        "select constraint_type, constraint_column_names, referenced_table, referenced_column_names "
        f"from duckdb_constraints() where {this_table} order by constraint_index"
    )
    for kind, own, target, others in constraints.fetchall():
        if kind == "PRIMARY KEY":
            cells.primary_key = tuple(own)
        elif kind == "FOREIGN KEY":  # DuckDB allows none across schemas
            [(part,)] = database.execute(
                "select table_name from duckdb_tables() where database_name = 'lake' and schema_name = "
                f"{literal(schema)} and lower(table_name) = lower({literal(target)})"
            ).fetchall()
            cells.foreign_keys += (ForeignKey(columns=own, part=_part(schema, part), other_columns=others),)
    return [cells]
