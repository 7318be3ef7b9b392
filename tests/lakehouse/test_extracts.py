"""Rows and personal values that lie outside a large table's sample stay as hidden as those in it."""

import shutil

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv
import pyarrow.parquet as pq
import pytest

from dlorg.ingest.large_tables import LargeRows
from dlorg.quality.streamed_text import shows_personal_data
from dlorg.store.holds import list_holds
from tests.pipeline.conftest import Site

ROWS = 150_000
SETTINGS = 'embedder = "tests.word_counts:WordCounts"\nread.copy_max_rows = 20_000'


def orders(first=0, rows=ROWS, seed=0):
    random = np.random.default_rng(seed)
    return pa.table(
        {
            "id": np.arange(first, first + rows),
            "placed": pa.array(random.integers(18_000, 20_000, rows).astype(np.int32), pa.date32()),
            "town": random.choice([f"{a}{b}ton" for a in "BCDFGHLMNP" for b in ("al", "en", "or")], rows),
            "status": random.choice(["open", "paid", "sent"], rows),
            "price": random.integers(100_000, size=rows) / 100,
        }
    )


def plant(folder, table):
    """Return a site whose large table is restricted, and the rows that are not in its sample."""
    site = Site(folder)
    site.config.write_text(SETTINGS)
    (site.lake / "vault").mkdir()
    pq.write_table(table, site.lake / "vault/orders.parquet", row_group_size=10_000)
    site.run(moves=10)
    site.open().edit.restrict("vault", ["finance"])
    dataset = site.open().table("vault/orders.parquet")
    return site, table.join(pq.read_table(dataset.parquet), table.column_names, join_type="left anti")


def holds(site):
    lake = site.open()
    with lake.workspace.registry.read() as db:
        return {hold.path: hold.why for hold in list_holds(db, lake.snapshot, lake.view.pending)}


@pytest.fixture
def scans(monkeypatch):
    made, batches = [], LargeRows.batches
    monkeypatch.setattr(LargeRows, "batches", lambda self, *given: made.append(given[0]) or batches(self, *given))
    return made


def test_extracts_are_held_and_tables_that_only_look_alike_are_not(tmp_path, scans):
    site, unseen = plant(tmp_path, orders())
    some = [unseen.take(np.arange(5) * 1000 + n) for n in range(8)]
    extracts = {
        "five rows": some[0],
        "one row": some[1][:1],
        "fewer columns": some[2].select(["price", "id", "town"]),
        "without the key": some[3].drop(["id"]),
        "renamed": some[4].select([4, 2, 0, 3, 1]).rename_columns(["cost", "place", "no", "state", "day"]),
        "in capitals": some[5].set_column(2, "TOWN", pc.utf8_upper(some[5]["town"])),
        "with a remark": some[6].append_column("remark", pa.array(list("abcde"))),
    }
    others = {
        "later orders": orders(ROWS, 50, seed=1),
        "another shop": orders(100_000, 500, seed=2),
        "deliveries": pa.table({"id": unseen["id"][:50], "van": np.arange(50) % 7}),
        "towns": orders(seed=3, rows=40).select(["town", "status"]),
    }
    for name, table in (extracts | others).items():
        csv.write_csv(table, site.lake / f"{name}.csv")
    site.run(moves=10)
    assert holds(site) == {f"{name}.csv": "rows" for name in extracts}

    csv.write_csv(pa.concat_tables([others["later orders"], some[7][:2]]), site.lake / "later orders.csv")
    site.run(moves=10)
    assert "later orders.csv" in holds(site)
    csv.write_csv(unseen[-3:], file := tmp_path / "upload.csv")
    uploaded = site.open().save(file, "upload.csv", "Three orders", inputs=[], script="")
    assert holds(site)[uploaded.path] == "rows"

    site.open().edit.release("five rows.csv")
    site.run(moves=10)
    scans.clear()
    site.write("boats.csv", "boat,harbour,length\nketch,east quay,12\nyawl,west quay,9\n")
    pq.write_table(orders(rows=ROWS + 10), site.lake / "vault/orders.parquet")
    site.run(moves=10)
    assert not scans and "five rows.csv" not in holds(site)


def test_an_extract_of_a_table_without_a_key(tmp_path):
    random = np.random.default_rng(0)
    answers = pa.table({name: [f"{name}{n}" for n in random.integers(20, size=2 * ROWS)] for name in "abcdefgh"})
    site, unseen = plant(tmp_path, answers.slice(0, ROWS))
    csv.write_csv(unseen[-5:], site.lake / "extract.csv")
    csv.write_csv(answers[-200:], site.lake / "other answers.csv")
    csv.write_csv(answers[-5:].select(["a", "b", "c"]), site.lake / "common values.csv")
    site.run(moves=10)
    assert holds(site) == {"extract.csv": "rows"}


def test_a_table_with_the_columns_is_held_if_the_rows_cannot_be_compared(tmp_path):
    site, unseen = plant(tmp_path, orders())
    csv.write_csv(unseen[:3], file := tmp_path / "upload.csv")
    shutil.move(site.lake / "vault", tmp_path / "away")
    uploaded = site.open().save(file, "upload.csv", "Three orders", inputs=[], script="")
    assert holds(site) == {uploaded.path: "columns"}


def test_a_new_large_table_is_held_for_restricted_rows_outside_its_sample(tmp_path):
    site = Site(tmp_path)
    site.config.write_text(SETTINGS)
    csv.write_csv(orders(ROWS, 5, seed=7), site.lake / "secret.csv")
    site.run(moves=10)
    site.open().edit.restrict("secret.csv", ["finance"])
    for name, seed in (("with", 7), ("without", 8)):
        table = pa.concat_tables([orders(seed=seed + 10), orders(ROWS, 5, seed=seed)])
        pq.write_table(table, site.lake / f"{name}.parquet")
    site.run(moves=10)
    assert pc.max(pq.read_table(site.open().table("with.parquet").parquet)["id"]).as_py() < ROWS
    assert holds(site) == {"with.parquet": "rows"}


@pytest.mark.parametrize(
    ("usual", "rare", "is_personal"),
    [
        ("fine", "Called Maria Silva about the refund", True),
        ("Sent to New York", "Delivered to the George Washington Bridge", False),
        ("2024-{:07}", "+44 20 7946 0018", True),
        ("{:012}", "DE89 3704 0044 0532 0130 00", True),
        ("order 2{:08} is late", "phone 4155550132 today", True),
        ("2024-{:07}", "order 20240001 is late", False),
        ("{:08x}-1234-4abc-9def-123456789012", "", False),
    ],
)
def test_a_rare_personal_value_is_noticed_in_a_batch(usual, rare, is_personal):
    cells = [usual.format(n * 7919 % 10**7) for n in range(5000)]
    assert not shows_personal_data(pa.array(cells))
    assert shows_personal_data(pa.array([*cells[:3000], None, rare, "", *cells[3000:]])[1:]) is is_personal
