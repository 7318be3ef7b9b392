"""MySQL 8 and MariaDB 10.5 or later, through MySQL Connector/Python."""

from collections import defaultdict
from collections.abc import Generator
from itertools import groupby
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, unquote, urlsplit

import mysql.connector
from mysql.connector import errorcode
from mysql.connector.connection import MySQLConnection

from dlorg.errors import DlorgError
from dlorg.records.tables import ForeignKey
from dlorg.settings.sources import SourceSettings
from dlorg.sources.databases.login import Login
from dlorg.sources.databases.relations import NO_PRIVILEGE, Field, Kind, Relation, path_of, with_privileges
from dlorg.sources.databases.server import (
    BATCH_BYTES,
    CONNECT_TIMEOUT_S,
    LOCK_TIMEOUT_S,
    STATEMENT_TIMEOUT_S,
    Server,
    ServerError,
    TableBusyError,
    TableError,
)

if TYPE_CHECKING:
    import pyarrow as pa

BYTES = ("binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob", "vector")
SHAPES = ("point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon")
# For each type that is not taken as the text that it prints: its kind, and the SQL for its value.
TYPES: dict[str, tuple[Kind, str]] = {
    **dict.fromkeys(("tinyint", "smallint", "mediumint", "int", "bigint"), ("integer", "{}")),
    "year": ("integer", "({} + 0)"),  # or a filter's 50 would stand for 2050
    **dict.fromkeys(BYTES, ("text", "hex({})")),
    **dict.fromkeys((*SHAPES, "geometry", "geomcollection", "geometrycollection"), ("text", "st_astext({})")),
    "bit": ("numeric", "({} + 0)"),
    "decimal": ("numeric", "{}"),
    "float": ("float32", "({} + 0e0)"),  # which would print only six digits
    "double": ("float64", "{}"),
    "date": ("date", "{}"),
    "datetime": ("timestamp", "{}"),
    "timestamp": ("instant", "{}"),
}
UNSIGNED_DIGITS = (20, 0)
PATH_OPTIONS = ("ssl_ca", "ssl_cert", "ssl_key", "unix_socket")
SWITCHES = ("ssl_verify_cert", "ssl_verify_identity", "ssl_disabled")
BUSY = (
    errorcode.ER_LOCK_WAIT_TIMEOUT,
    errorcode.ER_TABLE_DEF_CHANGED,
    errorcode.ER_NO_SUCH_TABLE,
    errorcode.ER_BAD_FIELD_ERROR,
)
DENIED = (errorcode.ER_TABLEACCESS_DENIED_ERROR, errorcode.ER_COLUMNACCESS_DENIED_ERROR)
TRANSACTIONAL = ("innodb", "rocksdb")
SLICES = 100  # of a table that is too large to be scanned for a sample

TABLES = """
    select table_schema, table_name, table_type, engine, table_comment, table_rows, data_length
    from information_schema.tables where {schemas} and table_type not in ('SEQUENCE', 'TEMPORARY') order by 1, 2"""
COLUMNS = """
    select table_schema, table_name, privileges, column_name, column_comment, data_type, column_type,
        numeric_precision, numeric_scale
    from information_schema.columns where {schemas} order by ordinal_position"""
KEYS = """
    select table_schema, table_name, constraint_name, column_name,
        referenced_table_schema, referenced_table_name, referenced_column_name
    from information_schema.key_column_usage
    where {schemas} and (constraint_name = 'PRIMARY' or referenced_table_name is not null)
    order by constraint_name, ordinal_position"""
VIEWS = "select table_schema, table_name, view_definition from information_schema.views where {schemas}"
# Times are in whole seconds, so a recent one may yet stand for another write. A restart forgets them.
MARKERS = """
    select table_schema, table_name, concat_ws(' ', create_time, update_time,
        if(greatest(create_time, coalesce(update_time, create_time)) > now() - interval 2 second, uuid(), null))
    from information_schema.tables where {schemas} and create_time is not null and engine is not null"""


class MySql(Server):
    engine, errors, marks_at_commit = "mysql", mysql.connector.Error, True

    def __init__(self, login: Login, settings: SourceSettings) -> None:
        super().__init__(login, settings)
        options = _options(login.url) | {"password": login.password or ""}
        # The C extension cannot drop a result without fetching all of it, and loads only beside a recent OpenSSL.
        self._connection = MySQLConnection(
            charset="utf8mb4",
            collation="utf8mb4_general_ci",  # MariaDB lacks the default one
            autocommit=True,
            allow_local_infile=False,
            connection_timeout=CONNECT_TIMEOUT_S,
            read_timeout=2 * STATEMENT_TIMEOUT_S,
            **options,
        )
        self._definitions: dict[tuple[str, str], str] = {}
        others = "table_schema not in ('information_schema', 'mysql', 'performance_schema', 'sys')"
        self._schemas = "table_schema = database()" if options["database"] and not settings.schemas else others
        self.fetch("set session transaction isolation level repeatable read, read only")
        self.fetch(f"set time_zone = '+00:00', sql_mode = '', lock_wait_timeout = {LOCK_TIMEOUT_S}")
        self.fetch(f"set net_write_timeout = {STATEMENT_TIMEOUT_S}, sql_select_limit = {2**64 - 1}")
        if "mariadb" in self.fetch("select version()")[0][0].lower():
            self.fetch(f"set max_statement_time = {STATEMENT_TIMEOUT_S}")
        else:  # which would answer from statistics that are a day old
            self.fetch(f"set max_execution_time = {STATEMENT_TIMEOUT_S * 1000}, information_schema_stats_expiry = 0")

    def close(self) -> None:
        self._connection.close()

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        cursor = self._connection.cursor()
        cursor.execute(sql)
        rows: list[Any] = cursor.fetchall() if cursor.description else []
        # MySQL declares some texts of its catalog as bytes.
        return [tuple(cell.decode() if isinstance(cell, bytes | bytearray) else cell for cell in row) for row in rows]

    def stream(self, sql: str, width: int) -> "Generator[pa.RecordBatch, None, None]":
        import pyarrow as pa

        self._connection.cmd_query(sql)  # a cursor would fetch the rows one by one
        count = 10
        while self._connection.unread_result and (rows := self._connection.get_rows(count, raw=True)[0]):
            columns = [_as_text(column) for column in zip(*rows, strict=True)]
            yield (batch := pa.record_batch(columns, names=[f"c{place}" for place in range(width)]))
            count = max(1, min(10 * count, len(rows) * BATCH_BYTES // 4 // batch.nbytes))

    def quote(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def begin(self) -> str:
        self.fetch("start transaction with consistent snapshot, read only")
        return ""

    def relations(self) -> list[Relation]:
        columns, keys = self._by_table(COLUMNS), self._by_table(KEYS)
        self._definitions = {table: rows[0][0] or "" for table, rows in self._by_table(VIEWS).items()}
        tables = (row for row in self.fetch(TABLES.format(schemas=self._schemas)) if self.settings.chooses(*row[:2]))
        return [self._relation(row, columns[row[:2]], keys[row[:2]]) for row in tables]

    def _by_table(self, query: str) -> dict[tuple[Any, ...], list[tuple[Any, ...]]]:
        found = defaultdict(list)
        for row in self.fetch(query.format(schemas=self._schemas)):
            found[row[:2]].append(row[2:])
        return found

    def _relation(self, row: tuple[Any, ...], columns: list[tuple[Any, ...]], keys: list[tuple[Any, ...]]) -> Relation:
        schema, name, kind, engine, comment, rows, size = row
        constraints = [list(zip(*parts, strict=True)) for _, parts in groupby(keys, lambda key: key[0])]
        is_view, is_outside = kind == "VIEW", engine and engine.lower() not in TRANSACTIONAL
        relation = Relation(
            schema_name=schema,
            name=name,
            is_view=is_view,
            has_definition=is_view,
            description="" if is_view else comment or "",
            primary_key=next((own for names, own, *_ in constraints if names[0] == "PRIMARY"), ()),
            foreign_keys=tuple(
                ForeignKey(columns=own, part=tables[0], path=path_of(schemas[0], tables[0]), other_columns=others)
                for _, own, schemas, tables, others in constraints
                if tables[0]
            ),
            notes=(f"{engine} has no transactions, so it is read outside the snapshot",) if is_outside else (),
            problem="" if columns else "the server cannot tell its columns; repair it, or exclude it",
            identity=repr([self._definitions.get((schema, name)), [column[4] for column in columns]]),
            rows=rows or 0,
            size=size or 0,
        )
        readable = [self._field(*column[1:]) for column in columns if "select" in column[0]]
        return with_privileges(relation, readable, len(columns) - len(readable))

    def _field(self, name: str, comment: str, type_name: str, declared: str, precision: int, scale: int) -> Field:
        kind, sql = TYPES.get(type_name, ("text", "{}"))
        digits = (precision, scale) if type_name == "decimal" else None
        if type_name == "bit" or (type_name == "bigint" and "unsigned" in declared):
            kind, digits = "numeric", UNSIGNED_DIGITS
        return Field(name, kind, sql.format(f"t.{self.quote(name)}"), comment or "", digits)

    def markers(self) -> dict[str, str]:
        return {path_of(*row[:2]): row[2] for row in self.fetch(MARKERS.format(schemas=self._schemas))}

    def row_hash(self, relation: Relation) -> str:
        """A long text is hashed by itself, since a longer one than `max_allowed_packet` would become null."""
        cells = (
            f"ifnull(if(length({field.sql}) > 1000, sha2({field.sql}, 224), hex({field.sql})), '-')"
            if field.kind == "text"
            else f"ifnull(cast({field.sql} as char), '-')"
            for field in relation.fields
        )
        return f"cast(conv(left(sha2(concat_ws(',', {', '.join(cells)}), 224), 15), 16, 10) as unsigned)"

    def sample(self, relation: Relation, wanted: int, rows: int, may_scan: bool) -> str:
        """Without leave to scan, take runs of rows along an integer key, if there is one."""
        keys = [
            f.sql for f in relation.fields if f.name in relation.primary_key[:1] and f.kind in ("integer", "numeric")
        ]
        if may_scan or not keys:
            return f"{self.select(relation)} where rand(0) < {wanted / max(rows, 1):.12f}"
        key = keys[0]
        [(low, high)] = self.fetch(f"select ifnull(min({key}), 0), ifnull(max({key}), 0) from {self.name(relation)} t")
        step = (int(high) - int(low)) // SLICES + 1
        return " union all ".join(
            f"({self.select(relation)} where {key} >= {start} and {key} < {start + step} limit {wanted // SLICES})"
            for start in range(int(low), int(high) + 1, step)
        )

    def definition(self, view: Relation) -> str:
        return self._definitions.get((view.schema_name, view.name), "")

    def is_as_in_snapshot(self, relation: Relation) -> bool:
        return True  # or the server would have refused the query

    def table_error(self, error: mysql.connector.Error) -> DlorgError | None:
        if not self._connection.is_connected():
            return None
        if error.errno in BUSY:
            return TableBusyError("is locked, or was altered")
        if error.errno in DENIED:
            return TableError(NO_PRIVILEGE)
        return TableError(f"the server fails to read it (error {error.errno}); repair it, or exclude it")


def _as_text(cells: tuple[Any, ...]) -> "pa.Array":
    """Bytes that are no UTF-8 are spelt out. The server stores halves of surrogate pairs, as old clients write them."""
    import pyarrow as pa

    try:
        return pa.array(cells, pa.binary()).cast(pa.string())
    except pa.ArrowInvalid:
        return pa.array([None if cell is None else cell.decode(errors="backslashreplace") for cell in cells])


def _options(url: str) -> dict[str, Any]:
    try:
        parts = urlsplit(url)
        place = {"host": parts.hostname or "localhost", "port": parts.port or 3306}
    except ValueError:
        raise ServerError("its URL is not of the form mysql://USER@HOST:PORT/DATABASE") from None
    given = {key.replace("-", "_"): value for key, value in parse_qsl(parts.query) if key != "charset"}
    if not given.keys() <= {*PATH_OPTIONS, *SWITCHES}:
        raise ServerError(f"its URL may have only the options {', '.join((*PATH_OPTIONS, *SWITCHES))}")
    options = {key: value if key in PATH_OPTIONS else value.lower() in ("1", "true") for key, value in given.items()}
    login = {"user": unquote(parts.username or ""), "database": unquote(parts.path[1:])}
    return place | login | options
