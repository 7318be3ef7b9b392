"""Tables in an object store, and what a new partition costs there."""

import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake
from moto.s3.responses import S3Response
from pyarrow import csv

from dlorg.pipeline.workers import stop_workers
from dlorg.sources.folder import Folder
from tests.lakehouse.test_sampling import month
from tests.lakehouse.writing import delete_by_vector, open_catalog


@pytest.fixture
def asked(s3, monkeypatch):
    """The keys that the server has been asked for, by any method."""
    keys, respond = [], S3Response._key_response

    def record(self, request, url):
        keys.append(url.partition("/town/lake/")[2].replace("%3D", "="))
        return respond(self, request, url)

    monkeypatch.setattr(S3Response, "_key_response", record)
    monkeypatch.setenv("FSSPEC_S3_ENDPOINT_URL", s3.meta.endpoint_url)
    stop_workers()  # those that are waiting have another environment
    yield keys
    stop_workers()


def add_month(kind, lake, number):
    rows = month(number)
    if kind == "delta":
        write_deltalake(lake / "shop/t", rows, mode="append", configuration={"delta.enableDeletionVectors": "true"})
        delete_by_vector(lake / "shop/t", [0], which=-1)
    elif kind == "iceberg":
        open_catalog(lake.parent, lake).create_table_if_not_exists("shop.t", rows.schema).append(rows[1:])
    else:
        (folder := lake / f"shop/t/m={number}").mkdir(parents=True)
        (csv.write_csv if kind == "csv" else pq.write_table)(rows[1:], folder / f"part.{kind}")


@pytest.mark.parametrize("size", ["copied", "large"])
@pytest.mark.parametrize("kind", ["csv", "parquet", "delta", "iceberg"])
def test_a_new_partition_costs_only_itself(s3, asked, request, kind, size):
    readings, uploaded = request.getfixturevalue(size), set()

    def deliver(*numbers):
        for number in numbers:
            add_month(kind, readings.lake, number)
        new = {str(file.relative_to(readings.lake)) for file in readings.lake.rglob("*") if file.is_file()} - uploaded
        for path in new:
            s3.upload_file(str(readings.lake / path), "town", f"lake/{path}")
        uploaded.update(new)
        asked.clear()
        return new

    deliver(1, 2, 3)
    readings.source = Folder("s3://town/lake", readings.settings)
    assert readings.table("shop/t").rows == 3 * 1999
    new = deliver(4)
    table = readings.table("shop/t")
    assert set() < uploaded.intersection(asked) <= new
    assert table.is_sampled == (size == "large" and kind != "csv")
    assert max(pq.ParquetFile(readings.stored("shop/t")).read()["id"].to_pylist()) > 400_000
    assert readings.ids("shop/t") == [100_000 * number + n for number in (1, 2, 3, 4) for n in range(1, 2000)]
