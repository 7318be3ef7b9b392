"""Load an Iceberg table. `pyiceberg` reads the metadata and plans the scan; the rows come from `file_tables`."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyiceberg.exceptions import ValidationError
from pyiceberg.io import FileIO
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.manifest import DataFile as ManifestFile
from pyiceberg.manifest import FileFormat
from pyiceberg.schema import Schema
from pyiceberg.table import DataScan, FileScanTask
from pyiceberg.table.deletion_vector import deletion_vectors_from_puffin_file
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.name_mapping import MappedField
from pyiceberg.table.puffin import PuffinFile
from pyiceberg.transforms import IdentityTransform, VoidTransform

from dlorg.ingest.data_files import DataFile, Storage, with_deletions
from dlorg.ingest.file_tables import FileList, list_files, load_files
from dlorg.ingest.limits import Unreadable
from dlorg.ingest.projection import FIELD_ID, STORED_NAMES, children_of, plain_field, with_children
from dlorg.ingest.typed_tables import LoadRequest, Locator, TypedTable
from dlorg.records.base import digest
from dlorg.sources.table_logs import EXPORT, commit_time, field_ids, unsupported_in

BAD_METADATA = f"has Iceberg metadata that is damaged or too new to read; restore it, or {EXPORT}"
NEWEST_FORMAT = 3

unsupported = partial(unsupported_in, "Iceberg")


def load_iceberg(
    metadata: TableMetadata,
    io: FileIO,
    storage: Storage,
    path_of: Callable[[str], str],
    locator: Locator,
    request: LoadRequest,
) -> TypedTable:
    """`io` opens the files that the metadata names, and `path_of` gives `storage`'s name for one."""
    if metadata.format_version > NEWEST_FORMAT:
        raise unsupported(f"format version {metadata.format_version}")
    if "encryption.key-id" in metadata.properties:
        raise unsupported("encryption")
    schema, reader = _schema(metadata), TaskReader(metadata, io, path_of, request)
    try:
        files = [reader.data_file(task) for task in reversed(_plan(metadata, io))]  # the newest are planned first
    except ValidationError:
        raise Unreadable(BAD_METADATA) from None
    listed = list_files(files, storage, request.kept)
    _check_ids(listed, metadata)
    table = load_files(listed, schema, list(reader.partition_names.values()), storage, locator, request)
    table.field_ids = field_ids(schema, FIELD_ID, metadata.table_uuid)
    table.description = metadata.properties.get("comment", "")
    table.primary_key = tuple(map(str, map(metadata.schema().find_column_name, metadata.schema().identifier_field_ids)))
    if snapshot := metadata.current_snapshot():
        table.facts = {"Version": str(snapshot.snapshot_id), "Committed": commit_time(snapshot.timestamp_ms)}
    return table


def _plan(metadata: TableMetadata, io: FileIO) -> list[FileScanTask]:
    try:
        return list(DataScan(metadata, io).plan_files())
    except ValueError as error:
        if "equality deletes" in str(error):
            raise unsupported("equality deletes", "compact the table, which applies them") from None
        raise


def _schema(metadata: TableMetadata) -> pa.Schema:
    """Return the current schema. A file without ids is read by the table's mapping of names."""
    names: dict[int | None, list[str]] = {}

    def collect(fields: list[MappedField]) -> None:
        for field in fields:
            names[field.field_id] = field.names
            collect(field.fields)

    def mapped(field: pa.Field) -> pa.Field:
        stored = "\0".join(names.get(int(field.metadata[FIELD_ID]), ())).encode()
        kind = with_children(field.type, [mapped(child) for child in children_of(field.type)])
        return pa.field(field.name, kind, metadata=field.metadata | {STORED_NAMES: stored})

    collect(mapping.root if (mapping := metadata.name_mapping()) else [])
    schema, top = metadata.schema(), {field.field_id for field in metadata.schema().fields}
    if any(schema.find_field(number).initial_default is not None for number in schema.field_ids - top):
        raise unsupported("default values of nested fields")
    return pa.schema(plain_field(mapped(field)) for field in schema_to_pyarrow(schema))


def _check_ids(listed: FileList, metadata: TableMetadata) -> None:
    if not metadata.name_mapping():
        for file in listed.files:
            if not all(FIELD_ID in (field.metadata or {}) for field in listed.stored_schema(file)):
                raise unsupported("files without field ids", "set schema.name-mapping.default")


class TaskReader:
    """Turns the library's plan for one file into a `DataFile`."""

    def __init__(
        self, metadata: TableMetadata, io: FileIO, path_of: Callable[[str], str], request: LoadRequest
    ) -> None:
        self._schema: Schema = metadata.schema()
        self._specs, self._path_of, self._kept = metadata.specs(), path_of, request.kept
        self._positions = cache(partial(_read_positions, io))
        self._types = {field.name: field.type for field in schema_to_pyarrow(self._schema)}
        self._defaults = {
            field.name: self._as_text(field.name, field.initial_default)
            for field in self._schema.fields
            if field.initial_default is not None
        }
        self.partition_names: dict[int, str] = {}  # of the current specification, by the partition field's id
        for field in metadata.spec().fields:
            column = self._schema.find_column_name(field.source_id)
            if column and not isinstance(field.transform, VoidTransform):
                is_identity = isinstance(field.transform, IdentityTransform)
                self.partition_names[field.field_id] = column if is_identity else f"{field.transform}({column})"

    def data_file(self, task: FileScanTask) -> DataFile:
        entry = task.file
        if entry.file_format != FileFormat.PARQUET:
            raise unsupported(f"{entry.file_format.name} data files")
        constants, shown = dict(self._defaults), {}
        for at, field in enumerate(self._specs[entry.spec_id].fields):
            column, value = self._schema.find_column_name(field.source_id), entry.partition[at]
            if column is None or value is None:
                continue
            if isinstance(field.transform, IdentityTransform) and column in self._types:
                shown[field.field_id] = constants[column] = self._as_text(column, value)
            else:
                shown[field.field_id] = field.transform.to_human_string(self._schema.find_type(field.source_id), value)
        file = DataFile(
            path=self._path_of(entry.file_path),
            size=entry.file_size_in_bytes,
            partition=tuple(map(shown.get, self.partition_names)),
            constants=constants,
        )
        if not task.delete_files:
            return file
        deletes = sorted((one.file_path, one.file_format) for one in task.delete_files)
        find = partial(self._deleted, entry, deletes)
        return with_deletions(file, self._kept, digest(entry.file_path, deletes), find)

    def _deleted(self, entry: ManifestFile, deletes: list[tuple[str, FileFormat]]) -> np.ndarray:
        found = [self._positions(*delete).get(entry.file_path, ()) for delete in deletes]
        return np.concatenate([np.empty(0, np.int64), *chain(*found)])

    def _as_text(self, column: str, value: object) -> str:
        """Spell a value so that Arrow casts it back. Files store their columns of bytes, so those are only shown."""
        if isinstance(value, bytes):
            return value.hex()
        kind = self._types[column]
        return (
            str(value) if isinstance(kind, pa.BaseExtensionType) else pa.scalar(value, kind).cast(pa.string()).as_py()
        )


def _read_positions(io: FileIO, path: str, kind: FileFormat) -> dict[str, list[np.ndarray]]:
    """Return the positions that a file of position deletes or deletion vectors has, by data file."""
    if kind not in (FileFormat.PARQUET, FileFormat.PUFFIN):
        raise unsupported(f"{kind.name} delete files")
    with io.new_input(path).open() as file:
        content = file.read()
    found: dict[str, list[np.ndarray]] = {}
    for data_file, positions in _vectors(content) if kind == FileFormat.PUFFIN else _position_deletes(content):
        found.setdefault(data_file, []).append(positions.to_numpy())
    return found


def _vectors(content: bytes) -> Iterator[tuple[str, pa.ChunkedArray]]:
    for vector in deletion_vectors_from_puffin_file(PuffinFile(content)):
        yield vector.referenced_data_file, vector.to_vector()


def _position_deletes(content: bytes) -> Iterator[tuple[str, pa.Array]]:
    for batch in pq.ParquetFile(pa.BufferReader(content)).iter_batches(columns=["file_path", "pos"]):
        for path in pc.unique(batch["file_path"]):
            yield path.as_py(), batch["pos"].filter(pc.equal(batch["file_path"], path))
