import json
import shutil
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from dlorg.ingest import sources
from dlorg.settings.read import ReadSettings
from dlorg.sources.folder import Folder
from tests.lakehouse.writing import EVERY_TYPE, actions, commit, delete_by_vector, numbered

VECTORS = {"delta.enableDeletionVectors": "true"}


def test_every_type_reads_as_in_a_parquet_file(both, copied_parquet):
    write_deltalake(both.lake / "t", EVERY_TYPE)
    assert both.rows("t") == copied_parquet(EVERY_TYPE)


def test_the_current_version_with_what_its_log_says(both):
    schema = pa.schema([pa.field("id", pa.int64(), metadata={"comment": "The sale's number"}), ("shop", pa.string())])
    folder = both.lake / "wh/sales"
    write_deltalake(folder, numbered(0, 4, shop="a b%41/é").cast(schema), partition_by="shop", description="All sales")
    write_deltalake(folder, numbered(4, 6, shop=None).cast(schema), mode="append")
    DeltaTable(folder).delete("id = 1")
    assert [(row["id"], row["shop"]) for row in both.rows("wh/sales")] == [
        *((n, "a b%41/é") for n in (0, 2, 3)),
        *((n, None) for n in (4, 5)),
    ]
    table = both.table("wh/sales")
    assert (table.format, table.description, table.facts["Version"]) == ("delta", "All sales", "2")
    assert (table.columns[0].description, table.partition_columns) == ("The sale's number", ("shop",))
    assert {one.values: one.rows for one in table.partitions} == {("a b%41/é",): 3, (None,): 2}


def test_partition_values_of_every_type(both):
    values = {"day": date(2024, 2, 29), "at": datetime(2024, 1, 2, 3, 4, 5, 6, UTC), "on": True, "x": Decimal("1.50")}
    write_deltalake(both.lake / "t", numbered(0, 2, **values), partition_by=list(values))
    assert both.rows("t")[1] == {"id": 1} | values | {"at": values["at"].replace(tzinfo=None), "x": 1.5}


def test_deletion_vectors_are_applied(both):
    write_deltalake(folder := both.lake / "t", numbered(0, 6, shop="a b"), partition_by="shop", configuration=VECTORS)
    write_deltalake(folder, numbered(6, 9, shop="c"), mode="append")
    delete_by_vector(folder, [0, 2])
    assert both.ids("t") == [1, 3, 4, 5, 6, 7, 8]
    delete_by_vector(folder, [0, 2, 5], which=-1)
    DeltaTable(folder).create_checkpoint()
    assert both.ids("t") == [1, 3, 4, 6, 7, 8]
    assert sorted(one.rows for one in both.table("t").partitions) == [3, 3]
    assert set(pq.ParquetFile(both.stored("t")).read()["id"].to_pylist()) <= {1, 3, 4, 6, 7, 8}


@pytest.mark.parametrize("mode", ["name", "id"])
def test_columns_that_were_renamed_or_dropped_and_added_again(both, mode):
    rows = numbered(0, 2, old="gone", shop="a", buyer={"age": 1, "pets": [{"kind": "cat"}]})
    write_deltalake(
        folder := both.lake / "t", rows, partition_by="shop", configuration={"delta.columnMapping.mode": mode}
    )
    (metadata,) = actions(folder, "metaData")
    schema = json.loads(metadata["schemaString"].replace('"age"', '"years"').replace('"kind"', '"species"'))
    schema["fields"][1]["metadata"] = {"delta.columnMapping.id": 99, "delta.columnMapping.physicalName": "col-new"}
    configuration = metadata["configuration"] | {"delta.columnMapping.maxColumnId": "99"}
    commit(folder, {"metaData": metadata | {"schemaString": json.dumps(schema), "configuration": configuration}})
    assert both.rows("t")[0] == {
        "id": 0,
        "old": None,
        "shop": "a",
        "buyer.years": 1,
        "buyer.pets": '[{"species":"cat"}]',
    }


def test_an_added_column_and_a_log_that_begins_at_a_checkpoint(both):
    write_deltalake(folder := both.lake / "t", numbered(0, 2))
    write_deltalake(folder, numbered(2, 3, size=7), mode="append", schema_mode="merge")
    DeltaTable(folder).create_checkpoint()
    (folder / f"_delta_log/{0:020}.json").unlink()
    assert both.rows("t") == [{"id": 0, "size": None}, {"id": 1, "size": None}, {"id": 2, "size": 7}]


def test_a_checkpoint_with_a_sidecar(copied):
    write_deltalake(folder := copied.lake / "t", numbered(0, 2))
    DeltaTable(folder).create_checkpoint()
    (log := folder / "_delta_log").joinpath("_sidecars").mkdir()
    (old,), sidecar = log.glob("*.checkpoint.parquet"), log / "_sidecars/adds.parquet"
    pq.write_table(pq.read_table(old, columns=["add"]).drop_null(), sidecar)
    protocol = {"minReaderVersion": 3, "minWriterVersion": 7}
    protocol |= dict.fromkeys(("readerFeatures", "writerFeatures"), ("v2Checkpoint",))
    lines = [
        {"checkpointMetadata": {"version": 0}},
        {"protocol": protocol},
        {"metaData": actions(folder, "metaData")[0]},
    ]
    for file in (old, log / "_last_checkpoint", log / f"{0:020}.json"):
        file.unlink()

    def point_at(path):
        described = {"sidecar": {"path": path, "sizeInBytes": sidecar.stat().st_size, "modificationTime": 0}}
        name = f"{0:020}.checkpoint.3a0d65cd-4056-49b8-937b-95f9e3ee90e5.json"
        (log / name).write_text("\n".join(map(json.dumps, [*lines, described])))

    point_at("adds.parquet")
    assert copied.ids("t") == [0, 1]
    point_at(f"file://{shutil.copy(sidecar, copied.lake.parent)}")
    assert "outside its own folder" in copied.reason("t")


def test_an_empty_table(copied):
    DeltaTable.create(copied.lake / "t", pa.schema({"id": pa.int64(), "shop": pa.string()}), partition_by="shop")
    assert (copied.rows("t"), len(copied.table("t").columns)) == ([], 2)


def test_only_a_commit_is_a_change(copied):
    write_deltalake(folder := copied.lake / "t", numbered(0, 2))
    before = copied.item("t").version
    pq.write_table(numbered(5, 6), folder / "part-00001-uncommitted.parquet")
    assert (copied.item("t").version, copied.ids("t")) == (before, [0, 1])
    write_deltalake(folder, numbered(2, 3), mode="append")
    assert copied.item("t").version != before


@pytest.mark.parametrize("feature", ["catalogManaged", "somethingNew"])
def test_an_unknown_feature_is_refused(copied, feature):
    write_deltalake(folder := copied.lake / "t", numbered(0, 2))
    features = {"readerFeatures": [feature], "writerFeatures": [feature, "inCommitTimestamp"]}
    commit(folder, {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}})
    assert f"cannot read ({feature})" in copied.reason("t")


@pytest.mark.parametrize(("feature", "kind"), [("variantType", "variant"), ("typeWidening", "long")])
def test_a_changed_type_is_read_or_refused(copied, feature, kind):
    write_deltalake(folder := copied.lake / "t", pa.table({"id": pa.array([1, 2], pa.int32())}))
    (metadata,), features = actions(folder, "metaData"), {"readerFeatures": [feature], "writerFeatures": [feature]}
    changed = metadata | {"schemaString": metadata["schemaString"].replace("integer", kind)}
    commit(folder, {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}}, {"metaData": changed})
    assert copied.ids("t") == [1, 2] if kind == "long" else "(variant columns)" in copied.reason("t")


@pytest.mark.parametrize("path", ["../../private.parquet", "%2E%2E/%2E%2E/private.parquet", "file://{}", "{}"])
def test_a_log_never_leads_out_of_its_table(copied, path):
    write_deltalake(folder := copied.lake / "t", numbered(0, 2))
    pq.write_table(numbered(7, 9), private := copied.lake.parent / "private.parquet")
    commit(folder, {"add": actions(folder, "add")[0] | {"path": path.format(private)}})
    assert "outside its own folder" in copied.reason("t")


def test_nor_does_a_vector_or_a_link(copied):
    write_deltalake(folder := copied.lake / "t", numbered(0, 2), configuration=VECTORS)
    delete_by_vector(folder, [0], storageType="p", pathOrInlineDv=f"file://{copied.lake.parent}/vector.bin")
    assert "outside its own folder" in copied.reason("t")
    (folder / "part-9.parquet").symlink_to(copied.lake.parent)
    assert "leads out of the lake" in copied.reason("t")


@pytest.mark.parametrize("damage", ["gap", "torn", "vector"])
def test_a_damaged_log_gives_no_rows(copied, damage):
    for first in range(3):
        write_deltalake(folder := copied.lake / "t", numbered(first, first + 1), mode="append", configuration=VECTORS)
    if damage == "gap":
        (folder / f"_delta_log/{1:020}.json").unlink()
    elif damage == "torn":
        (last := folder / f"_delta_log/{2:020}.json").write_text(last.read_text()[:-40])
    else:
        delete_by_vector(folder, [0])
        next(folder.glob("deletion_vector_*")).unlink()
    assert "damaged, incomplete" in copied.reason("t")


def test_a_missing_file_is_tried_again(copied):
    write_deltalake(folder := copied.lake / "t", numbered(0, 2))
    next(folder.glob("*.parquet")).unlink()
    assert "lacks a file" in copied.reason("t")
    assert copied.known["t"].is_passing


def test_without_the_extra_the_reason_names_it(copied, monkeypatch):
    write_deltalake(copied.lake / "t", numbered(0, 2))
    monkeypatch.setattr(sources, "missing_extra", lambda kind: kind)
    assert copied.reason("t") == "is a Delta table; install dlorg[delta] to read it"


@pytest.mark.parametrize("pattern", ["_*", "*.json", "**/*.json", "*.bin"])
def test_an_ignored_name_does_not_bring_deleted_rows_back(copied, pattern):
    write_deltalake(folder := copied.lake / "t", numbered(0, 3), configuration=VECTORS)
    DeltaTable(folder).create_checkpoint()
    delete_by_vector(folder, [1])
    copied.source = Folder(str(copied.lake), ReadSettings(also_ignore=[pattern]))
    assert copied.ids("t") == [0, 2]


@pytest.mark.parametrize("pattern", ["t", "old/t/", "old/t/*", "old/**"])
def test_a_whole_table_can_be_ignored(copied, pattern):
    write_deltalake(copied.lake / "old/t", numbered(0, 3))
    assert Folder(str(copied.lake), ReadSettings(also_ignore=[pattern])).list() == []


def test_the_lake_may_be_the_table_itself(both):
    write_deltalake(folder := both.lake / "t", numbered(0, 4, t="a"), partition_by=["t"])
    both.source = Folder(str(folder), both.settings)
    assert both.ids("t") == [0, 1, 2, 3]
    DeltaTable(folder).delete("id = 1")
    assert both.ids("t") == [0, 2, 3]


def test_the_read_command(copied, dlorg):
    write_deltalake(folder := copied.lake / "t", numbered(0, 3))
    DeltaTable(folder).delete("id = 1")
    assert dlorg("read", folder).stdout.split() == ["id", "0", "2"]
