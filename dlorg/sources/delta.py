"""Load a Delta table. `deltalake` replays the log and decodes deletion vectors; the rows come from `file_tables`.

The library sees only a local folder with links to the log's files. So it needs no credentials of its own, reads the
version that was listed, and follows no path that has not been checked.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError

from dlorg.ingest.data_files import DataFile, with_deletions
from dlorg.ingest.file_tables import list_files, load_files
from dlorg.ingest.limits import Unreadable
from dlorg.ingest.projection import FIELD_ID, NEVER_STORED, STORED_NAMES, children_of, plain_field, with_children
from dlorg.ingest.sampling import REQUESTS_AT_ONCE
from dlorg.ingest.typed_tables import LoadRequest, TypedTable
from dlorg.records.base import digest
from dlorg.records.tables import File
from dlorg.sources.storage import OUTSIDE, FolderStorage
from dlorg.sources.table_logs import EXPORT, commit_time, field_ids, plain_location, unsupported_in

LOG_FILE = re.compile(
    r"_delta_log/(?P<version>\d{20})\."
    r"(?:json|(?P<checkpoint>checkpoint)(?:\.\d{10}\.(?P<parts>\d{10})|\.[\da-f-]{36})?\.(?:parquet|json))"
)
VECTOR_FILE = re.compile(r"(?:.*/)?deletion_vector_[\da-f-]{36}\.bin")
READER_FEATURES = {
    *("columnMapping", "deletionVectors", "timestampNtz", "v2Checkpoint", "vacuumProtocolCheck"),
    *("typeWidening", "typeWidening-preview"),
    *("variantType", "variantType-preview", "variantShredding", "variantShredding-preview"),  # if no column is one
}
BAD_LOG = f"has a Delta log that is damaged, incomplete or too new to read; restore it, or {EXPORT}"

unsupported = partial(unsupported_in, "Delta")


def load(lake: str, folder: str, listed_files: Mapping[str, File], request: LoadRequest) -> TypedTable:
    """`listed_files` are the files of the table, by their paths inside it."""
    storage = FolderStorage(lake, folder)
    log = LinkedLog(storage, {path: file.stamp for path, file in listed_files.items()}, request)
    try:
        table = DeltaTable(log.link_newest())
        _check_features(table)
        metadata, schema = table.metadata(), _schema(table)
        files = list(_data_files(table, log))
        commit = next(iter(table.history(1)), {})
    except DeltaError as error:
        raise _explain(error) from None
    listed = list_files(files, storage, request.kept)
    typed = load_files(listed, schema, metadata.partition_columns, storage, storage.locator, request)
    typed.description, typed.facts = metadata.description or "", {"Version": str(table.version())}
    typed.field_ids = field_ids(schema, b"delta.columnMapping.id", metadata.id)
    if commit.get("version") == table.version() and isinstance(commit.get("timestamp"), int):
        typed.facts["Committed"] = commit_time(commit["timestamp"])
    return typed


class LinkedLog:
    """A folder in which the library finds the files that it needs of a table's log."""

    def __init__(self, storage: FolderStorage, stamps: Mapping[str, str], request: LoadRequest) -> None:
        self.storage, self.stamps, self.kept = storage, stamps, request.kept
        self.root = request.scratch.resolve() / "table"

    def link_newest(self) -> Path:
        """Link the last whole checkpoint and the commits since, and return the folder."""
        found = list(filter(None, map(LOG_FILE.fullmatch, self.stamps)))
        parts = Counter((one["version"], one["parts"] or "1") for one in found if one["checkpoint"])
        start = max((version for (version, wanted), count in parts.items() if count >= int(wanted)), default="")
        needed = [one for one in found if one["version"] >= start]
        versions = {int(one["version"]) for one in needed if not one["checkpoint"] or one["version"] == start}
        if not versions or sorted(versions) != list(range(int(start or 0), max(versions) + 1)):
            raise Unreadable(BAD_LOG)
        self.link([one.string for one in needed])
        checkpoints = [self.root / one.string for one in needed if one["checkpoint"]]
        sidecars = {name for checkpoint in checkpoints for name in _sidecars(checkpoint)}
        if not all(re.fullmatch(r"\w[\w.-]*", name) for name in sidecars):
            raise Unreadable(OUTSIDE)
        self.link([f"_delta_log/_sidecars/{name}" for name in sidecars])
        return self.root

    def link(self, paths: Sequence[str]) -> None:
        def link_one(path: str) -> None:
            file = self.storage.local_file(path, self.stamps.get(path), self.kept)
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).symlink_to(file.resolve(strict=True))

        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            list(pool.map(link_one, paths))

    def inside(self, uri: str) -> str:
        """Return the path, inside the table, of a file that the log or the library names."""
        path = plain_location(unquote(uri))
        for root in (str(self.root), self.storage.location):
            path = path.removeprefix(f"{root}/")
        if path.startswith("/") or re.match(r"[a-z][\w+]*:/", path):
            raise Unreadable(OUTSIDE)
        return path


def _sidecars(checkpoint: Path) -> list[str]:
    """Return the names of the files in which a checkpoint of the second kind keeps its list of data files."""
    if checkpoint.suffix == ".json":
        actions = [json.loads(line) for line in checkpoint.read_bytes().splitlines() if line.strip()]
    else:
        with pq.ParquetFile(checkpoint) as file:
            actions = file.read(["sidecar"]).drop_null().to_pylist() if "sidecar" in file.schema_arrow.names else []
    return [action["sidecar"]["path"] for action in actions if action.get("sidecar")]


def _check_features(table: DeltaTable) -> None:
    protocol = table.protocol()
    if protocol.min_reader_version > 3:
        raise unsupported(f"reader version {protocol.min_reader_version}")
    if unknown := sorted(set(protocol.reader_features or ()) - READER_FEATURES):
        raise unsupported(", ".join(unknown))
    if re.search(r'"(type|elementType|valueType)":\s*"variant"', table.schema().to_json()):
        raise unsupported("variant columns")


def _explain(error: DeltaError) -> Unreadable:
    """The library refuses some features itself. Its messages hold paths, so only the feature's name is passed on."""
    feature = re.search(r"Feature '([\w-]+)' (is not supported|requires)|(?i:catalog.?managed)", str(error))
    return unsupported(feature[1] or "catalogManaged") if feature else Unreadable(BAD_LOG)


def _schema(table: DeltaTable) -> pa.Schema:
    metadata = table.metadata()
    mode = metadata.configuration.get("delta.columnMapping.mode", "none").lower()

    def mapped(field: pa.Field) -> pa.Field:
        marks = {key: text for key, text in (field.metadata or {}).items() if key != FIELD_ID}
        if mode != "none" and (name := marks.get(b"delta.columnMapping.physicalName")):
            marks[STORED_NAMES] = name
        if mode == "id" and (number := marks.get(b"delta.columnMapping.id")):
            marks[FIELD_ID] = number
        kind = with_children(field.type, [mapped(child) for child in children_of(field.type)])
        return pa.field(field.name, kind, metadata=dict(sorted(marks.items())))

    def from_log(field: pa.Field) -> pa.Field:
        """The log has the values of a partition column, even where the files have them too."""
        return field.with_metadata({k: v for k, v in field.metadata.items() if k != FIELD_ID} | NEVER_STORED)

    fields = [mapped(plain_field(field)) for field in pa.schema(table.schema().to_arrow())]
    return pa.schema(from_log(field) if field.name in metadata.partition_columns else field for field in fields)


def _data_files(table: DeltaTable, log: LinkedLog) -> Iterator[DataFile]:
    actions, names = pa.table(table.get_add_actions()), table.metadata().partition_columns
    if not len(actions):
        return
    actions = actions.take(pc.sort_indices(actions, [("modification_time", "ascending"), ("path", "ascending")]))
    values = [pc.struct_field(actions["partition"], [name]).cast(pa.string()).to_pylist() for name in names]
    has_vectors = "deletion_vector" in actions.column_names
    vectors = actions["deletion_vector"].to_pylist() if has_vectors else [None] * len(actions)
    for vector in filter(None, vectors):
        _check_vector(vector)
    decode = cache(partial(_deleted_positions, table, log))
    paths, sizes = actions["path"].to_pylist(), actions["size_bytes"].to_pylist()
    for path, size, vector, *partition in zip(paths, sizes, vectors, *values, strict=True):
        constants = dict(zip(names, partition, strict=True))
        file = DataFile(path=log.inside(path), size=size, partition=tuple(partition), constants=constants)
        if vector:
            find = partial(_positions_of, decode, file.path, vector["cardinality"])
            file = with_deletions(file, log.kept, digest(file.path, vector), find)
        yield file
    if any(vectors) and not log.storage.is_local:  # the copies pass to the next version, which may need them
        for path in filter(VECTOR_FILE.fullmatch, log.stamps):
            log.kept.find(digest(path, log.stamps[path]))


def _check_vector(vector: dict[str, Any]) -> None:
    """A vector is inline, or in the table's folder under a prefix and a UUID of 20 characters, or anywhere."""
    kind, place = vector["storageType"], vector["pathOrInlineDv"]
    if kind != "i" and not (kind == "u" and re.fullmatch(r"[\w-]*", place[:-20])):
        raise Unreadable(OUTSIDE)


def _deleted_positions(table: DeltaTable, log: LinkedLog) -> dict[str, np.ndarray]:
    log.link(list(filter(VECTOR_FILE.fullmatch, log.stamps)))
    return {
        log.inside(uri.as_py()): pc.indices_nonzero(pc.invert(kept.values)).to_numpy()
        for batch in pa.RecordBatchReader.from_stream(table.deletion_vectors())
        for uri, kept in zip(batch["filepath"], batch["selection_vector"], strict=True)
    }


def _positions_of(decode: Callable[[], dict[str, np.ndarray]], path: str, count: int) -> np.ndarray:
    positions = decode().get(path, np.empty(0, np.int64))
    if len(positions) != count:
        raise Unreadable(BAD_LOG)
    return positions
