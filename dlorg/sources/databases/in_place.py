"""Stream a large table's rows from its database, as they are now, for a query or a download."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dlorg.errors import DlorgError
from dlorg.ingest.data_files import decode_schema
from dlorg.ingest.typed_tables import misfit
from dlorg.settings.sources import SourceSettings
from dlorg.sources.databases.relations import Field, Relation
from dlorg.sources.databases.server import Server, ServerError, connected
from dlorg.sources.databases.values import parse

EMPTY_BATCH_ROWS = 1_000_000
COMPARISON = re.compile(r"\((\w+) (==|<=|>=|<|>) (-?\d+)\)")


class DatabaseRows:
    """Its messages reach every reader, so they name no host and no user."""

    def __init__(self, connection: dict[str, str], relation: dict[str, Any], schema: str) -> None:
        self._settings, self._relation = SourceSettings.model_validate(connection), Relation.model_validate(relation)
        self._schema = decode_schema(schema)

    def check(self) -> None:
        with self._connected() as server:
            server.fetch(f"{server.select(self._relation)} limit 0")

    def batches(self, columns: Sequence[str], hint: pc.Expression | None) -> Iterator[pa.RecordBatch]:
        by_name = {field.name: field for field in self._relation.fields}
        fields, schema = [by_name[name] for name in columns], pa.schema(map(self._schema.field, columns))
        where = where_clause(hint, self._relation.fields)
        with self._connected() as server:
            if not fields:
                [(rows,)] = server.fetch(f"select count(*) from {server.name(self._relation)} t{where}")
                for start in range(0, rows, EMPTY_BATCH_ROWS):
                    yield pa.record_batch({"_": pa.nulls(min(EMPTY_BATCH_ROWS, rows - start))}).select([])
                return
            with closing(server.stream(server.select(self._relation, fields) + where, len(fields))) as batches:
                for batch in batches:
                    yield pa.record_batch(list(map(_parsed, batch.columns, schema)), schema=schema)

    @contextmanager
    def _connected(self) -> Iterator[Server]:
        try:
            with connected(self._settings) as server:
                server.begin()
                try:
                    yield server
                except server.errors as error:
                    if server.table_error(error):
                        raise DlorgError("it is locked, or has been altered since the last run; try later") from None
                    raise
        except ServerError:
            raise DlorgError("its database is out of reach, or this process lacks its password") from None


def _parsed(texts: pa.Array, field: pa.Field) -> pa.Array:
    try:
        return parse(texts, field.type)
    except ValueError:
        raise misfit(field.name) from None


def where_clause(hint: pc.Expression | None, fields: Sequence[Field]) -> str:
    """Hand the server a filter that only compares integer columns with numbers, so that it can use its indexes.

    Arrow offers no way into an expression but its text. That is unambiguous only if no name looks like an expression.
    """
    if hint is None or any(re.search(r"[()]", field.name) for field in fields):
        return ""
    integers = {field.name: field.sql for field in fields if field.kind == "integer"}
    found = COMPARISON.findall(text := str(hint))
    if not re.fullmatch(r"([() ]|and)*", COMPARISON.sub("", text)):
        return ""
    tests = [f"{integers[name]} {sign.replace('==', '=')} {number}" for name, sign, number in found if name in integers]
    return f" where {' and '.join(tests)}" if tests else ""
