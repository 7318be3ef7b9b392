"""What a run makes of a table whose log says that a column was renamed, and of one that is out of reach."""

import json
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import write_deltalake

from tests.lakehouse.writing import actions, commit, open_catalog


def sales(month):
    ids = range(30 * month, 30 * month + 30)
    columns = {"id": ids, "till": [("north", "south")[n % 2] for n in ids], "amount": [10 + n * 7 % 31 for n in ids]}
    return pa.table(columns | {"month": [f"2024-0{month}"] * 30})


def failures(site, path):
    table = site.open().table(path)
    return table.status, [check.message for check in table.checks if not check.passed]


@pytest.fixture
def site(empty_site):
    empty_site.write("shops.csv", "shop,town\na,Bath\n")
    empty_site.config.write_text('embedder = "tests.word_counts:WordCounts"\n')
    return empty_site


@pytest.fixture
def house(site, tmp_path):
    catalog = open_catalog(tmp_path, tmp_path / "warehouse")
    source = f'[sources.house]\niceberg = {{ uri = "{catalog.properties["uri"]}" }}\n'
    site.config.write_text(site.config.read_text() + source)
    return catalog


@pytest.mark.parametrize("is_partitioned", [False, True])
def test_a_renamed_iceberg_column_is_published_with_a_warning(site, house, is_partitioned):
    table, path = house.create_table("shop.sales", sales(1).schema), "/house/shop/sales"
    if is_partitioned:
        table.update_spec().add_identity("month").commit()
    table.append(pa.concat_tables(map(sales, (1, 2, 3))))
    site.run(moves=10)
    table.update_schema().rename_column("amount", "takings").commit()
    for month, said in ((4, ["`amount` was renamed to `takings`, as the table itself says"]), (5, [])):
        table.append(sales(month).rename_columns({"amount": "takings"}))
        site.run(moves=10)
        assert failures(site, path) == ("ok", said)
        assert site.open().read(path)["takings"].count() == 30 * month


def test_only_a_rename_that_the_same_table_declares_and_that_unmasks_nothing_passes(site, house):
    site.config.write_text(site.config.read_text() + "[[read.corrections]]\npath = '*masked'\npersonal.amount = true")
    for name in ("masked", "anew"):
        house.create_table(f"shop.{name}", sales(1).schema).append(sales(1))
    site.run(moves=10)
    house.load_table("shop.masked").update_schema().rename_column("amount", "takings").commit()
    house.drop_table("shop.anew")
    renamed = sales(1).rename_columns({"amount": "takings"})
    house.create_table("shop.anew", renamed.schema).append(renamed)
    site.run(moves=10)
    assert [failures(site, f"/house/shop/{name}")[0] for name in ("masked", "anew")] == ["quarantined"] * 2


@pytest.mark.parametrize("mode", ["name", "id"])
def test_a_renamed_delta_column(site, mode):
    write_deltalake(folder := site.lake / "sales", sales(1), configuration={"delta.columnMapping.mode": mode})
    site.run(moves=10)
    (metadata,) = actions(folder, "metaData")
    schema = json.loads(metadata["schemaString"])
    schema["fields"][2]["name"] = "takings"
    commit(folder, {"metaData": metadata | {"schemaString": json.dumps(schema)}})
    site.run(moves=10)
    assert failures(site, "sales") == ("ok", ["`amount` was renamed to `takings`, as the table itself says"])


def test_a_table_whose_storage_fails_costs_only_itself(site, house):
    one, other = (house.create_table(f"shop.{name}", sales(1).schema) for name in ("one", "other"))
    for table in (one, other):
        table.append(sales(1))
    site.run(moves=10)
    other.append(sales(2))

    def replace_by_folder(table):
        file = Path(table.metadata_location.removeprefix("file://"))
        content = file.read_bytes()
        file.unlink()
        file.mkdir()
        return file, content

    broken = [replace_by_folder(one)]
    site.run(moves=10)
    lake = site.open()
    kept = lake.table("/house/shop/one")
    assert (kept.stale, kept.rows, lake.table("/house/shop/other").rows) == (True, 30, 60)
    assert "could not be fetched" in kept.reason and not lake.snapshot.run.outages

    broken.append(replace_by_folder(other))
    site.run(moves=10)
    assert [outage.source for outage in site.open().snapshot.run.outages] == ["house"]
    for file, content in broken:
        file.rmdir()
        file.write_bytes(content)
    site.run(moves=10)
    assert (failures(site, "/house/shop/one"), site.open().table("/house/shop/one").id) == (("ok", []), kept.id)
