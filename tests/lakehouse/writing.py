"""Writes what the libraries cannot yet, by the formats' specifications."""

import json
import struct
import uuid
import zlib
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
from deltalake import DeltaTable
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import (
    DataFile,
    DataFileContent,
    FileFormat,
    ManifestContent,
    ManifestEntry,
    ManifestEntryStatus,
    ManifestWriterV2,
    write_manifest_list,
)
from pyiceberg.table.snapshots import Operation, Snapshot, Summary
from pyiceberg.table.update import AddSnapshotUpdate, SetSnapshotRefUpdate
from pyroaring import BitMap

Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
EVERY_TYPE = pa.table(
    {
        "id": pa.array([1, 2, 3], pa.int32()),
        "name": ["Zoë", "007", None],
        "price": pa.array([Decimal("1.10"), Decimal("-0.07"), None], pa.decimal128(9, 2)),
        "weight": [0.1, float("nan"), None],
        "paid": [True, False, None],
        "day": [date(1900, 1, 2), date(2024, 2, 29), None],
        "at": pa.array([datetime(2024, 1, 2, 3, 4, 5, 6, UTC), None, None], pa.timestamp("us", "UTC")),
        "local": [datetime(2024, 1, 2, 3), None, None],
        "raw": [b"\x01\xff", None, None],
        "buyer": [{"town": "Bath", "age": 30}, {"town": None, "age": 41}, None],
        "lines": [[{"n": 1}], [], None],
        "a.b": pa.array([[("k", 1)], None, None], pa.map_(pa.string(), pa.int64())),
    }
)


def numbered(first, last, **constants):
    return pa.table({"id": range(first, last), **{name: [one] * (last - first) for name, one in constants.items()}})


def bitmap(positions):
    """Return a deletion vector as both formats frame it: length, magic, one 32-bit bucket, checksum."""
    body = struct.pack("<IQI", 1681511377, 1, 0) + BitMap(positions).serialize()
    return struct.pack(">I", len(body)) + body + struct.pack(">I", zlib.crc32(body))


def z85(data):
    numbers = (int.from_bytes(data[at : at + 4]) for at in range(0, len(data), 4))
    return "".join(Z85[number // 85**power % 85] for number in numbers for power in range(4, -1, -1))


def actions(folder, kind):
    lines = (line for file in sorted(folder.glob("_delta_log/*.json")) for line in file.read_text().splitlines())
    return [action[kind] for action in map(json.loads, lines) if kind in action]


def commit(folder, *new):
    version = max(int(file.name[:20]) for file in folder.glob("_delta_log/0*")) + 1
    (folder / f"_delta_log/{version:020}.json").write_text("\n".join(map(json.dumps, new)))


def delete_by_vector(folder, positions, which=0, **descriptor):
    """Delete rows of one of a Delta table's files by a deletion vector in a file of its own."""
    assert "deletionVectors" in DeltaTable(folder).protocol().reader_features
    add, name, framed = actions(folder, "add")[which], uuid.uuid4(), bitmap(positions)
    (folder / f"deletion_vector_{name}.bin").write_bytes(b"\x01" + framed)
    vector = {"storageType": "u", "pathOrInlineDv": z85(name.bytes), "offset": 1, "sizeInBytes": len(framed) - 8}
    vector |= {"cardinality": len(positions), **descriptor}
    remove = {"path": add["path"], "dataChange": True, "deletionVector": add.get("deletionVector")}
    commit(folder, {"remove": remove}, {"add": add | {"deletionVector": vector}})


def open_catalog(folder, warehouse):
    catalog = SqlCatalog("house", uri=f"sqlite:///{folder}/catalog.db", warehouse=f"file://{warehouse}")
    catalog.create_namespace_if_not_exists("shop")
    return catalog


class DeleteManifestWriter(ManifestWriterV2):
    def content(self):
        return ManifestContent.DELETES

    @property
    def _meta(self):
        return {**super()._meta, "content": "deletes"}


def commit_deletes(table, file, rows, content=DataFileContent.POSITION_DELETES, kind=FileFormat.PARQUET):
    """Add a delete file to an Iceberg table, in the partition of its first data file."""
    number, sequence = uuid.uuid4().int >> 66, table.metadata.next_sequence_number()
    parent, folder = table.current_snapshot(), f"{table.location()}/metadata"
    entry = DataFile.from_args(
        content=content,
        file_path=f"file://{file}",
        file_format=kind,
        partition=next(iter(table.scan().plan_files())).file.partition,
        record_count=rows,
        file_size_in_bytes=file.stat().st_size,
        equality_ids=[1] if content == DataFileContent.EQUALITY_DELETES else None,
    )
    output = table.io.new_output(f"{folder}/{number}-m0.avro")
    with DeleteManifestWriter(table.spec(), table.schema(), output, number, "null") as writer:
        writer.add(ManifestEntry.from_args(status=ManifestEntryStatus.ADDED, snapshot_id=number, data_file=entry))
    listed = f"{folder}/snap-{number}-0-{uuid.uuid4()}.avro"
    with write_manifest_list(2, table.io.new_output(listed), number, parent.snapshot_id, sequence, "null") as manifests:
        manifests.add_manifests([writer.to_manifest_file(), *parent.manifests(table.io)])
    snapshot = Snapshot(
        snapshot_id=number,
        parent_snapshot_id=parent.snapshot_id,
        sequence_number=sequence,
        manifest_list=listed,
        summary=Summary(Operation.DELETE),
    )
    branch = SetSnapshotRefUpdate(ref_name="main", type="branch", snapshot_id=number)
    table._do_commit((AddSnapshotUpdate(snapshot=snapshot), branch), ())


def puffin(data_file, positions):
    blob = bitmap(positions)
    described = {"type": "deletion-vector-v1", "fields": [], "snapshot-id": -1, "sequence-number": -1, "offset": 4}
    described |= {"length": len(blob), "properties": {"referenced-data-file": data_file}}
    footer = json.dumps({"blobs": [described]}).encode()
    return b"PFA1" + blob + b"PFA1" + footer + struct.pack("<II", len(footer), 0) + b"PFA1"
