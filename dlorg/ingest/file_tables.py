"""Load a table that is a list of Parquet files: all rows of a small one, or the footers and a sample of a large one."""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from dlorg.ingest.arrow import check_repeated_text
from dlorg.ingest.data_files import (
    Bounds,
    DataFile,
    Storage,
    decode_schema,
    encode_schema,
    live_batches,
    open_parquet,
    read_footer,
)
from dlorg.ingest.kept_files import KeptFiles
from dlorg.ingest.limits import Unreadable
from dlorg.ingest.projection import find_stored
from dlorg.ingest.sampling import REQUESTS_AT_ONCE, batch_rows, sample_files
from dlorg.ingest.typed_tables import ColumnBounds, LoadRequest, Locator, TypedTable
from dlorg.records.base import Record, digest
from dlorg.records.tables import Partition

FILE_LIST = "files.json"


class FileList(Record):
    """One version of a table. With this and the deletions beside it, its rows can be read without its log."""

    files: tuple[DataFile, ...]
    layouts: dict[str, str]  # the files' schemas, encoded, by their digests
    table_schema: str = ""

    def stored_schema(self, file: DataFile) -> pa.Schema:
        assert file.footer
        return decode_schema(self.layouts[file.footer.layout])

    def bounds(self, file: DataFile, field: pa.Field) -> Bounds:
        """Return what is known of a column's values in one file. A footer that counts deleted rows tells nothing."""
        assert file.footer
        if found := find_stored(field, self.stored_schema(file)):
            return (None, None, None) if file.deleted else file.footer.bounds.get(found.name, (None, None, None))
        value = file.constants.get(field.name)
        return (file.rows, None, None) if value is None else (0, value, value)


def list_files(files: Sequence[DataFile], storage: Storage, kept: KeptFiles) -> FileList:
    """Add the files' footers. Only those of new files are read."""
    earlier = FileList(files=(), layouts={})
    if saved := kept.find_earlier(FILE_LIST):
        earlier = FileList.model_validate_json(saved.read_bytes())
    known = {(file.path, file.size, file.listed_stamp): file.footer for file in earlier.files}
    layouts = {}

    def with_footer(file: DataFile) -> DataFile:
        if footer := known.get((file.path, file.size, file.listed_stamp)):
            layouts[footer.layout] = earlier.layouts[footer.layout]
            return file.replace(footer=footer)
        footer, schema = read_footer(storage, file.path)
        layout = digest(schema.remove_metadata().to_string(truncate_metadata=False, element_size_limit=1 << 20))
        layouts.setdefault(layout, encode_schema(schema))
        return file.replace(footer=footer.replace(layout=layout))

    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        found = tuple(pool.map(with_footer, files))
    if any(file.rows < 0 for file in found):
        raise Unreadable("has a log that does not fit its files; restore the table")
    return FileList(files=found, layouts=layouts)


def load_files(
    listed: FileList,
    schema: pa.Schema,
    partition_columns: Sequence[str],
    storage: Storage,
    locator: Locator,
    request: LoadRequest,
) -> TypedTable:
    """Return the table of these files. `locator` opens its `FileRows`, and counts only if it is large."""
    (request.kept.folder / FILE_LIST).write_text(
        listed.replace(table_schema=encode_schema(schema)).model_dump_json(exclude_defaults=True), encoding="utf-8"
    )
    files = [file for file in listed.files if file.rows]
    counts = Counter[tuple[str | None, ...]]()
    for file in files if partition_columns else ():
        counts[file.partition] += file.rows
    partitions = tuple(Partition(values=values, rows=rows) for values, rows in counts.items())
    table = TypedTable(schema, (), partition_columns=tuple(partition_columns), partitions=partitions)
    rows = sum(file.rows for file in files)
    if not request.settings.is_large(rows, sum(file.size for file in files)):
        table.batches = _all_rows(files, schema, storage, request.kept)
        return table
    table.batches = sample_files(files, schema, storage, request)
    table.locator, table.rows = locator, rows
    table.bounds = {field.name: _table_bounds(listed, files, field) for field in schema}
    return table


def local_copy(storage: Storage, path: str, stamp: object, kept: KeptFiles) -> Path:
    """Return a remote file's copy, which is fetched only once while the table has the file."""

    def fetch(target: Path) -> None:
        with storage.open(path) as file, target.open("wb") as copy:
            shutil.copyfileobj(file, copy, 1 << 24)

    return kept.get(digest(path, stamp), fetch)


def _all_rows(files: list[DataFile], schema: pa.Schema, storage: Storage, kept: KeptFiles) -> Iterator[pa.RecordBatch]:
    def fetch(file: DataFile) -> Path | None:
        return None if storage.is_local else local_copy(storage, file.path, file.size, kept)

    size = batch_rows(files)
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        for file, copy in zip(files, pool.map(fetch, files), strict=True):
            with pa.OSFile(str(copy)) if copy else storage.open(file.path) as opened:
                check_repeated_text(file.size, parquet := open_parquet(opened))
                yield from live_batches(file, parquet, schema, kept.folder, range(parquet.num_row_groups), size)


def _table_bounds(listed: FileList, files: list[DataFile], field: pa.Field) -> ColumnBounds:
    ends: list[str | None] = []
    total = 0
    for file in files:
        nulls, low, high = listed.bounds(file, field)
        if nulls is None:
            return ColumnBounds()
        total += nulls
        ends += [low, high] if nulls < file.rows else []
    with suppress(pa.ArrowException, OverflowError, ValueError):
        if None not in ends:
            found = pc.min_max(pa.array(ends, pa.string()).cast(field.type))
            return ColumnBounds(total, found["min"].as_py(), found["max"].as_py())
    return ColumnBounds(total)
