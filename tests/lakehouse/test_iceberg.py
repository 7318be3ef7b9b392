import gzip
import json
import shutil
import uuid
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.manifest import DataFileContent, FileFormat
from pyiceberg.transforms import MonthTransform
from pyiceberg.types import LongType, StringType

from dlorg.errors import DlorgError
from dlorg.sources.folder import Folder
from tests.lakehouse.writing import EVERY_TYPE, commit_deletes, numbered, open_catalog, puffin

SALES = "shop/sales"


def create(readings, rows, **options):
    table = open_catalog(readings.lake.parent, readings.lake).create_table("shop.sales", rows.schema, **options)
    table.append(rows)
    return table


def first_file(table):
    return next(iter(table.scan().plan_files())).file.file_path


def edit_metadata(table, edit):
    file = Path(table.metadata_location.removeprefix("file://"))
    edit(metadata := json.loads(file.read_text()))
    file.write_text(json.dumps(metadata))


def delete_positions(readings, table, positions):
    file = readings.lake / SALES / f"data/{uuid.uuid4()}-deletes.parquet"
    pq.write_table(pa.table({"file_path": [first_file(table)] * len(positions), "pos": positions}), file)
    commit_deletes(table, file, len(positions))


@pytest.mark.parametrize("version", ["1", "2"])
def test_every_type_reads_as_in_a_parquet_file(both, copied_parquet, version):
    rows = EVERY_TYPE.append_column("key", pa.array([uuid.UUID(int=5).bytes, None, None], pa.uuid()))
    rows = rows.set_column(10, "lines", pa.array([[{"n": 1}], [], []]))  # PyIceberg writes a null here as []
    create(both, rows, properties={"format-version": version})
    assert both.rows(SALES) == copied_parquet(rows)


def test_the_current_version_with_what_its_metadata_says(both):
    table = create(both, numbered(0, 3, shop="a", day=date(2024, 1, 5)), properties={"comment": "All sales"})
    table.update_spec().add_identity("shop").add_field("day", MonthTransform()).commit()
    table.update_schema().update_column("id", doc="The sale's number").commit()
    write_partition(table, numbered(3, 5, shop="b", day=date(2024, 2, 5)))
    assert both.ids(SALES) == [0, 1, 2, 3, 4]
    found = both.table(SALES)
    assert (found.format, found.description, found.columns[0].description) == (
        "iceberg",
        "All sales",
        "The sale's number",
    )
    assert found.facts["Version"] == str(table.current_snapshot().snapshot_id)
    assert found.partition_columns == ("shop", "month(day)")
    assert {one.values: one.rows for one in found.partitions} == {(None, None): 3, ("b", "2024-02"): 2}


def write_partition(table, rows):
    """Writing by a function of a column needs a further library, and adding a file does not."""
    pq.write_table(rows, file := f"{table.location().removeprefix('file://')}/data/{uuid.uuid4()}.parquet")
    table.add_files([f"file://{file}"])


def test_rows_that_were_deleted_or_rolled_back_are_gone(both):
    table = create(both, numbered(0, 6))
    table.delete("id = 5")
    delete_positions(both, table, [0, 2])
    delete_positions(both, table, [2, 3])
    good = table.current_snapshot().snapshot_id
    table.append(numbered(10, 12))
    assert both.ids(SALES) == [1, 4, 10, 11]
    table.manage_snapshots().rollback_to_snapshot(good).commit()
    assert both.ids(SALES) == [1, 4]


def test_version_3_with_a_deletion_vector_and_a_default(both):
    table = create(both, numbered(0, 5))
    (file := both.lake / SALES / "data/vectors.puffin").write_bytes(puffin(first_file(table), [1, 4]))
    commit_deletes(table, file, 2, kind=FileFormat.PUFFIN)

    def upgrade(metadata):
        metadata |= {"format-version": 3, "next-row-id": 0, "last-column-id": 2}
        added = {"id": 2, "name": "day", "type": "date", "required": False, "initial-default": "2024-02-29"}
        metadata["schemas"][0]["fields"].append(added)

    edit_metadata(table, upgrade)
    assert both.rows(SALES) == [{"id": n, "day": date(2024, 2, 29)} for n in (0, 2, 3)]


def test_columns_are_matched_by_id(both):
    rows = numbered(0, 2, old="gone", early="x", buyer={"age": 1}).append_column("n", pa.array([7, 8], pa.int32()))
    table = create(both, rows)
    table.update_schema().delete_column("old").rename_column("buyer.age", "years").update_column(
        "n", LongType()
    ).commit()
    table.update_schema().add_column("old", StringType()).rename_column("early", "second").commit()
    assert both.rows(SALES)[0] == {"id": 0, "second": "x", "buyer.years": 1, "n": 7, "old": None}


def test_a_copy_reads_its_own_files_and_not_the_originals(both):
    table = create(both, numbered(0, 4))
    delete_positions(both, table, [1])
    shutil.move(both.lake / SALES, both.lake / "backup")
    assert both.ids("backup") == [0, 2, 3]


def test_equality_deletes_are_refused(copied):
    table = create(copied, numbered(0, 4))
    pq.write_table(numbered(1, 2), file := copied.lake / SALES / "data/deletes.parquet")
    commit_deletes(table, file, 1, DataFileContent.EQUALITY_DELETES)
    assert "(equality deletes); compact" in copied.reason(SALES)


def test_a_newer_format_and_damage_are_refused(copied):
    table = create(copied, numbered(0, 4))
    edit_metadata(table, lambda metadata: metadata.update({"format-version": 4}))
    assert "format version 4" in copied.reason(SALES)
    edit_metadata(table, dict.clear)
    assert "damaged or too new" in copied.reason(SALES)


def test_files_outside_the_table_are_refused(copied):
    table = create(copied, numbered(0, 4))
    pq.write_table(numbered(7, 9), private := copied.lake.parent / "private.parquet")
    table.add_files([f"file://{private}"])
    assert "outside its own folder" in copied.reason(SALES)


def test_a_commit_that_lost_a_race_is_never_taken_for_the_table(copied):
    table = create(copied, numbered(0, 2))
    shutil.copy(table.metadata_location[7:], copied.lake / SALES / f"metadata/00001-{uuid.uuid4()}.metadata.json")
    assert "only one was committed" in copied.reason(SALES)
    table.append(numbered(2, 3))
    assert copied.ids(SALES) == [0, 1, 2]
    assert "only its catalog can confirm" in copied.table(SALES).notes[0]


def test_a_hint_names_the_committed_version(copied):
    table = create(copied, numbered(0, 2))
    (copied.lake / SALES / "metadata/version-hint.text").write_text(Path(table.metadata_location).name)
    table.append(numbered(2, 3))
    assert (copied.ids(SALES), copied.table(SALES).notes) == ([0, 1], ())


def test_a_table_without_a_catalog_is_at_its_highest_version(copied):
    create(copied, numbered(0, 2)).append(numbered(2, 3))
    for number, file in enumerate(sorted((folder := copied.lake / SALES / "metadata").glob("*.json")), 8):
        (folder / f"v{number}.gz.metadata.json").write_bytes(gzip.compress(file.read_bytes()))
        file.unlink()
    (folder / "version-hint.text").write_text("9")
    assert (copied.ids(SALES), copied.table(SALES).notes) == ([0, 1, 2], ())


def test_identifier_fields_are_its_key(copied):
    rows = numbered(0, 2).cast(pa.schema([pa.field("id", pa.int64(), nullable=False)]))
    with create(copied, rows).update_schema() as update:
        update.set_identifier_fields("id")
    assert copied.table(SALES).primary_key == ("id",)


def test_a_dropped_table_does_not_stand_for_its_successor(copied):
    table = create(copied, numbered(0, 2))
    table.append(numbered(2, 3))
    table.catalog.drop_table("shop.sales")
    create(copied, numbered(7, 8))
    assert "several tables" in copied.reason(SALES)


def test_its_data_folder_is_no_lake(copied):
    create(copied, numbered(0, 2))
    with pytest.raises(DlorgError, match="may hold deleted rows"):
        Folder(str(copied.lake / SALES / "data"), copied.settings).list()


def test_its_own_folder_is_a_lake_and_its_metadata_is_never_ignored(both):
    create(both, numbered(0, 4)).delete("id = 1")
    both.source = Folder(str(both.lake / SALES), both.settings.model_copy(update={"also_ignore": ("*.json", "*.avro")}))
    assert both.ids("sales") == [0, 2, 3]
