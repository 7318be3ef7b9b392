"""Copy a table, or a large one's sample, into a file of texts, and load that as a typed table."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Self

import pyarrow as pa

from dlorg.errors import TransientError
from dlorg.ingest.data_files import encode_schema
from dlorg.ingest.limits import Unreadable
from dlorg.ingest.typed_tables import LoadRequest, Locator, TypedTable, sample_size
from dlorg.records.base import Record
from dlorg.records.tables import DEFINITION
from dlorg.settings.sources import SourceSettings
from dlorg.sources.databases.relations import Relation
from dlorg.sources.databases.server import Server, TableBusyError, TableError
from dlorg.sources.databases.values import WHY_TEXT, choose_types, parse
from dlorg.sources.databases.versions import CONNECTION, TableState

MAX_SCANNED_ROWS = 20_000_000  # above this, a large table's rows are not counted, and it is sampled by pages
MAX_SCANNED_BYTES = 5_000_000_000
OPENER = "dlorg.sources.databases.in_place:DatabaseRows"


class Copy(Record):
    """What lies beside a table's rows."""

    engine: str
    settings: SourceSettings
    relation: Relation
    definition: str = ""
    rows: int | None = None  # of a large table
    is_count_estimated: bool = False
    failure: str = ""  # why its rows could not be had this time

    @classmethod
    def beside(cls, file: Path) -> Self:
        return cls.model_validate_json(file.with_suffix(".json").read_bytes())


def write_copy(server: Server, state: TableState, file: Path) -> int:
    """Write the rows into `file`, and return the table's size in bytes."""
    if state.is_busy:
        raise TableBusyError("is locked")
    relation = state.relation
    copy, size = Copy(engine=server.engine, settings=server.settings, relation=relation), 0
    try:
        if not relation.problem:
            with server.reading(relation):
                copy, query = _with_sample(server, copy) if state.is_large else (copy, server.select(relation))
                size = _write_rows(server, query, len(relation.fields), file)
                copy = copy.replace(definition=server.definition(relation) if relation.has_definition else "")
    except TableError as error:
        copy = copy.replace(failure=str(error))
    file.with_suffix(".json").write_text(copy.model_dump_json(), encoding="utf-8")
    return max(size, relation.size) if state.is_large else size


def _with_sample(server: Server, copy: Copy) -> tuple[Copy, str]:
    relation = copy.relation
    may_scan = relation.rows <= 0 or (relation.rows <= MAX_SCANNED_ROWS and relation.size <= MAX_SCANNED_BYTES)
    rows = server.fetch(f"select count(*) from {server.name(relation)}")[0][0] if may_scan else relation.rows
    wanted = sample_size(len(relation.fields), relation.size / max(rows, 1))
    query = f"{server.sample(relation, wanted, rows, may_scan)} limit {2 * wanted}"  # an estimate may be far too low
    return copy.replace(rows=rows, is_count_estimated=not may_scan), query


def _write_rows(server: Server, query: str, width: int, file: Path) -> int:
    schema, size = pa.schema((f"c{place}", pa.string()) for place in range(width)), 0
    with pa.ipc.new_stream(str(file), schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        for batch in server.stream(query, width):
            writer.write_batch(batch)
            size += batch.nbytes
    return size


def load_copy(file: Path, path: str, request: LoadRequest) -> TypedTable:
    copy = Copy.beside(file)
    relation, batches = copy.relation, partial(_read_rows, file)
    if relation.problem:
        raise Unreadable(relation.problem)
    if copy.failure:
        raise TransientError(copy.failure)
    wanted = request.settings.correction(path).types
    fields = [field._replace(kind="text") if wanted.get(field.name) == "text" else field for field in relation.fields]
    typed = list(zip(fields, choose_types(fields, batches, copy.rows is not None), strict=True))
    schema = pa.schema(pa.field(field.name, kind, metadata={"comment": field.comment}) for field, kind in typed)
    kept = (field for field, kind in typed if field.kind != "text" and kind == pa.string())
    return TypedTable(
        schema,
        (pa.record_batch(list(map(parse, batch.columns, schema.types)), schema=schema) for batch in batches()),
        locator=None if copy.rows is None else _locator(copy, schema),
        rows=copy.rows or 0,
        is_count_estimated=copy.is_count_estimated,
        description=relation.description,
        primary_key=relation.primary_key,
        foreign_keys=relation.foreign_keys,
        facts={DEFINITION: copy.definition} if copy.definition else {},
        notes=(*relation.notes, *(f"{field.name}: kept as text: {WHY_TEXT[field.kind]}" for field in kept)),
    )


def _read_rows(file: Path) -> Iterator[pa.RecordBatch]:
    with pa.OSFile(str(file)) as source:
        yield from pa.ipc.open_stream(source)


def _locator(copy: Copy, schema: pa.Schema) -> Locator:
    arguments = {
        "connection": copy.settings.model_dump(include=CONNECTION),
        "relation": copy.relation.model_dump(mode="json", include={"schema_name", "name", "fields"}),
        "schema": encode_schema(schema),
    }
    return Locator(opener=OPENER, arguments=arguments)
