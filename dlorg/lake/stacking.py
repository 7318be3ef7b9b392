"""Hand DuckDB the members of a collection as one table, without letting it open a file."""

from collections import defaultdict
from collections.abc import Collection, Generator, Sequence
from functools import reduce
from operator import and_
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import duckdb

from dlorg.records.duplicates import MASK
from dlorg.records.tables import is_sample
from dlorg.sql import connect, literal, quote

if TYPE_CHECKING:
    import pyarrow as pa

ROWS_PER_BATCH = 8192


class Stack(NamedTuple):
    """It travels to the sandbox as JSON."""

    columns: Sequence[str]  # those that hold what differs in the members' paths come first
    slot_types: Sequence[str]  # of those: integer or text
    files: Sequence[tuple[str, dict[str, str], Sequence[str | int | None]]]  # with its columns' names, and its slots
    is_screened: bool = False  # as in `SqlTable`
    is_preview: bool = False  # so the samples of large members will do


def register_stack(db: duckdb.DuckDBPyConnection, name: str, stack: Stack, masked: Collection[str]) -> None:
    """Make a view of the stacked files, in which the masked columns are absent."""
    import pyarrow as pa
    import pyarrow.dataset as ds
    import pyarrow.parquet as pq
    from pyarrow.fs import LocalFileSystem

    kinds = [pa.int64() if kind == "integer" else pa.string() for kind in stack.slot_types]
    slots = [pa.field(column, kind) for column, kind in zip(stack.columns, kinds, strict=False)]
    groups = defaultdict(list)  # files with one schema are one Arrow dataset, however many they are
    selects: list[str] = []
    for file, names, values in stack.files:
        if not stack.is_preview and is_sample(file):
            from dlorg.lake.in_place import LargeDataset, open_rows

            rows = open_rows(_member_name(values), file, is_screened=stack.is_screened)
            visible = {own: new for own, new in names.items() if new not in masked}
            db.register(part := f"{name}, member {len(selects)}", LargeDataset(rows, names.keys() - visible))
            selects.append(_member_query(part, visible, slots, values))
            continue
        fields = tuple((field, names[field.name]) for field in pq.read_schema(file) if names[field.name] not in masked)
        known = [
            ds.field(slot.name) == pa.scalar(v, slot.type)
            for slot, v in zip(slots, values, strict=True)
            if v is not None
        ]
        groups[fields].append((file, reduce(and_, known, ds.scalar(True))))
    for number, (fields, members) in enumerate(groups.items()):
        files, partitions = map(list, zip(*members, strict=True))
        schema = pa.schema([*slots, *(field for field, _ in fields)] or [pa.field("_", pa.bool_())])
        dataset = ds.FileSystemDataset.from_paths(files, schema, ds.ParquetFileFormat(), LocalFileSystem(), partitions)
        db.register(part := f"{name}, part {number}", dataset)
        columns = [*(quote(slot.name) for slot in slots), *(f"{quote(f.name)} AS {quote(new)}" for f, new in fields)]
        selects.append(f"SELECT {', '.join(columns) or '_'} FROM {quote(part)}")
    shown = ", ".join(quote(column) for column in stack.columns if column not in masked) or "_"
    db.execute(f"CREATE TEMP VIEW {quote(name)} AS SELECT {shown} FROM ({' UNION ALL BY NAME '.join(selects)})")


def _member_query(
    part: str, names: dict[str, str], slots: Sequence["pa.Field"], values: Sequence[str | int | None]
) -> str:
    """Return the query for the rows of a member that is read where it lies."""
    columns = [
        f"{'NULL' if value is None else literal(value)}::{'BIGINT' if slot.type == 'int64' else 'VARCHAR'} "
        f"AS {quote(slot.name)}"
        for slot, value in zip(slots, values, strict=True)
    ]
    columns += [f"{quote(own)} AS {quote(name)}" for own, name in names.items()]
    return f"SELECT {', '.join(columns) or 'NULL::BOOLEAN AS _'} FROM {quote(part)}"


def _member_name(values: Sequence[str | int | None]) -> str:
    return f"the member {' '.join(str(value) for value in values if value is not None)}".strip()


def check_stack(stack: Stack) -> None:
    """Raise if it is known already that the rows of a large member cannot be had."""
    for file, _, values in stack.files:
        if is_sample(file):
            from dlorg.ingest.large_tables import LargeRows

            LargeRows(_member_name(values), Path(file)).check()


def read_stack(stack: Stack, masked: Collection[str], size: int | None) -> "Generator[pa.RecordBatch, None, None]":
    """Yield the stacked rows in at least one batch."""
    import pyarrow as pa

    from dlorg.lake.queries import explained_errors

    with connect(temp_directory="", threads=1) as db, explained_errors():
        register_stack(db, "members", stack, masked)
        columns = ", ".join(f"{literal(MASK)} AS {quote(n)}" if n in masked else quote(n) for n in stack.columns)
        reader = db.sql(f"SELECT {columns} FROM members").to_arrow_reader(size or ROWS_PER_BATCH)
        batches = iter(reader)
        yield next(batches, None) or pa.RecordBatch.from_pylist([], reader.schema)
        yield from batches
