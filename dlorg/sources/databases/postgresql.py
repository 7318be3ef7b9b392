"""PostgreSQL 12 and later, through psycopg."""

from collections import defaultdict
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from dlorg.errors import DlorgError
from dlorg.records.tables import ForeignKey
from dlorg.settings.sources import SourceSettings
from dlorg.sources.databases import postgresql_catalog as catalog
from dlorg.sources.databases.login import Login
from dlorg.sources.databases.relations import NO_PRIVILEGE, Field, Kind, Relation, path_of, with_privileges
from dlorg.sources.databases.server import (
    BATCH_BYTES,
    CONNECT_TIMEOUT_S,
    LOCK_TIMEOUT_S,
    STATEMENT_TIMEOUT_S,
    Server,
    TableBusyError,
    TableError,
)

if TYPE_CHECKING:
    import pyarrow as pa

# For each built-in type that is not taken as the text that it prints: its kind, and the SQL for its value.
TYPES: dict[str, tuple[Kind, str]] = {
    **dict.fromkeys(("int2", "int4", "int8"), ("integer", "{}")),
    "oid": ("integer", "{}::int8"),  # or a filter's -1 would stand for the highest
    **dict.fromkeys(("float4", "float8"), ("float64", "{}")),
    "numeric": ("numeric", "{}"),
    "money": ("numeric", "{}::numeric"),
    "bool": ("boolean", "{}::text"),
    "date": ("date", "{}"),
    "timestamp": ("timestamp", "{}"),
    "timestamptz": ("instant", "({} at time zone 'UTC')"),
    "bytea": ("text", "upper(encode({}, 'hex'))"),
    "bpchar": ("text", "{}::text"),  # without its padding
}
NESTED = ("A", "C")  # the categories of arrays and of composite types
# A role or a database may have settings of its own, under which values print otherwise.
SESSION = f"""
    set local timezone = 'UTC'; set local datestyle = 'ISO, YMD'; set local intervalstyle = postgres;
    set local extra_float_digits = 3; set local bytea_output = hex; set local synchronize_seqscans = off;
    set local lock_timeout = '{LOCK_TIMEOUT_S}s'; set local statement_timeout = '{STATEMENT_TIMEOUT_S}s'"""
# The lock is not available; a deadlock; a conflict with a standby's recovery; no such table, column or schema.
BUSY = ("55P03", "40P01", "40001", "42P01", "42703", "3F000")


class PostgreSql(Server):
    engine, errors, marks_at_commit = "postgresql", psycopg.Error, False

    def __init__(self, login: Login, settings: SourceSettings) -> None:
        super().__init__(login, settings)
        defaults = {"connect_timeout": CONNECT_TIMEOUT_S, "application_name": "dlorg", "keepalives_idle": 60}
        options: dict[str, Any] = defaults | conninfo_to_dict(login.url) | {"client_encoding": "UTF8"}
        options |= {} if login.password is None else {"password": login.password}
        # A pooler such as PgBouncer may not keep prepared statements.
        self._connection = psycopg.connect(autocommit=True, prepare_threshold=None, **options)

    def close(self) -> None:
        self._connection.close()

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        cursor = self._connection.execute(sql.encode())
        return cursor.fetchall() if cursor.description else []

    def stream(self, sql: str, width: int) -> "Generator[pa.RecordBatch, None, None]":
        with self._connection.cursor().copy(f"copy ({sql}) to stdout (format csv)".encode()) as copy:
            lines = bytearray()
            for row in copy:
                lines += row
                if len(lines) > BATCH_BYTES:
                    yield from _parsed(lines, width)
                    lines = bytearray()
        yield from _parsed(lines, width)

    def quote(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def begin(self) -> str:
        self.fetch(f"begin isolation level repeatable read read only; {SESSION}")
        return str(self.fetch(catalog.SNAPSHOT)[0][0])

    def relations(self) -> list[Relation]:
        chosen = [row for row in self.fetch(catalog.RELATIONS) if self.settings.chooses(row[1], row[2])]
        numbers = "{" + ",".join(str(row[0]) for row in chosen) + "}"
        columns, keys = defaultdict(list), defaultdict(list)
        for number, *column in self.fetch(catalog.COLUMNS.format(numbers=numbers)):
            columns[number].append(column)
        for number, *key in self.fetch(catalog.KEYS.format(numbers=numbers)):
            keys[number].append(key)
        return [self._relation(row, columns[row[0]], keys[row[0]]) for row in chosen]

    def _relation(self, row: tuple[Any, ...], columns: list[list[Any]], keys: list[list[Any]]) -> Relation:
        number, schema, name, kind, comment, may_enter, may_select, has_policies, query, rows, size = row
        relation = Relation(
            schema_name=schema,
            name=name,
            number=number,
            is_view=kind == "v",
            has_definition=query is not None,
            description=comment or "",
            primary_key=next((tuple(own) for is_primary, own, *_ in keys if is_primary), ()),
            foreign_keys=tuple(
                ForeignKey(columns=own, part=table, path=path_of(other_schema, table), other_columns=others)
                for is_primary, own, other_schema, table, others in keys
                if not is_primary
            ),
            notes=("row-level security decides which rows the source's user sees",) if has_policies else (),
            problem="is a foreign table; name its own database as a source" if kind == "f" else "",
            identity=repr([query, [column[-1] for column in columns]]),
            has_row_versions=may_select and kind != "v",
            rows=rows,
            size=size,
        )
        readable = [self._field(*column[1:-1]) for column in columns if may_enter and column[0]]
        return with_privileges(relation, readable, len(columns) - len(readable))

    def _field(self, name: str, comment: str | None, type_name: str, category: str, modifier: int) -> Field:
        kind, sql = TYPES.get(type_name, ("text", "to_json({})" if category in NESTED else "{}"))
        precision, scale = divmod(modifier - 4, 1 << 16)
        digits = (precision, scale) if type_name == "numeric" and 0 <= scale <= precision else None
        return Field(name, kind, sql.format(f"t.{self.quote(name)}"), comment or "", digits)

    def markers(self) -> dict[str, str]:
        return {path_of(schema, name): marker for schema, name, marker in self.fetch(catalog.MARKERS)}

    def row_hash(self, relation: Relation) -> str:
        if relation.has_row_versions:  # every write gives a row the number of a later transaction
            return "t.xmin::text::bigint"
        return f'hashtextextended(row({", ".join(field.sql for field in relation.fields)})::text collate "C", 0)'

    def sample(self, relation: Relation, wanted: int, rows: int, may_scan: bool) -> str:
        share = min(1.0, wanted / max(rows, 1))
        if relation.is_view:
            return f"{self.select(relation)} where random() < {share:.12f}"
        method = "bernoulli" if may_scan else "system"  # which picks whole pages
        return f"{self.select(relation)} tablesample {method} ({100 * share:.12f}) repeatable (0)"

    def definition(self, view: Relation) -> str:
        return str(self.fetch(f"select coalesce(pg_get_viewdef({view.number}::oid, true), '')")[0][0]).strip()

    def is_as_in_snapshot(self, relation: Relation) -> bool:
        return bool(self.fetch(catalog.IS_AS_IN_SNAPSHOT.format(number=relation.number))[0][0])

    def table_error(self, error: psycopg.Error) -> DlorgError | None:
        if self._connection.broken or not error.sqlstate:
            return None
        if error.sqlstate in BUSY:
            return TableBusyError("is locked, or was altered")
        if isinstance(error, psycopg.errors.InsufficientPrivilege):
            return TableError(NO_PRIVILEGE)
        return TableError(f"the server fails to read it ({type(error).__name__}); repair it, or exclude it")


def _parsed(lines: bytearray, width: int) -> "list[pa.RecordBatch]":
    """Parse whole rows of CSV. The header keeps a byte order mark at the start of the first value."""
    import pyarrow as pa
    from pyarrow import csv

    names = [f"c{place}" for place in range(width)]
    text = ",".join(names).encode() + b"\n" + lines
    return csv.read_csv(
        pa.BufferReader(text),
        csv.ReadOptions(block_size=len(text) + 1, use_threads=False),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    ).to_batches()
