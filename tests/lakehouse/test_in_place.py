"""Every way to a large table's rows gives all of them, of the published version, and masked."""

import io
import json
import shutil

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from dlorg.errors import DlorgError, ForbiddenError
from dlorg.lake.access import Access
from dlorg.lake.sandbox import Sandbox
from dlorg.lake.views import Views
from dlorg.mcp.tools import Tools
from dlorg.pipeline.context import RunContext, make_request
from dlorg.pipeline.watching import look
from dlorg.records.duplicates import MASK
from dlorg.records.people import User
from dlorg.settings.web import WebSettings
from dlorg.store.workspace import Workspace
from tests.lakehouse.test_sampling import month
from tests.pipeline.conftest import Site

ROWS = 3000


def sales(first, last):
    ids = range(first, last)
    return pa.table(
        {
            "id": ids,
            "customer_id": [1000 + 7 * (n % 40) for n in ids],
            "buyer": [{"email": f"buyer{n}@example.org", "basket": n % 5} for n in ids],
            "colour": [("red", "blue", " ")[n % 3] for n in ids],
        }
    )


def plant(folder):
    site = Site(folder)
    site.config.write_text('embedder = "tests.word_counts:WordCounts"\nread.copy_max_rows = 1000')
    write_deltalake(site.lake / "sales", sales(0, ROWS), partition_by="customer_id")
    site.write("customers.csv", "customer_id,segment\n" + "".join(f"{1000 + 7 * n},s{n % 3}\n" for n in range(40)))
    (site.lake / "trips").mkdir()
    for number, rows in ((1, 2000), (2, 2500), (3, 50)):
        pq.write_table(month(number, rows), site.lake / f"trips/trips_2024-0{number}.parquet")
    site.run()
    return site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return plant(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="module")
def viewer_of():
    sandbox = Sandbox(WebSettings())
    user = User(name="vera", role="viewer")
    yield lambda site: Access(Views(Workspace(site.workspace)).newest(), user, mask_personal=True, sandbox=sandbox)
    sandbox.close()


@pytest.fixture
def viewer(viewer_of, site):
    return viewer_of(site)


def download(access, path):
    return pq.read_table(io.BytesIO(b"".join(access.download(access.view.id_of(path), "parquet").content)))


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*) FROM sales",
        "SELECT colour, count(*), sum(id) FROM sales GROUP BY ALL ORDER BY ALL",
        'SELECT colour, "buyer.basket", id FROM sales WHERE customer_id = 1007 AND id > 2000 ORDER BY id DESC LIMIT 3',
        "SELECT count(*) FROM sales WHERE colour IS NULL OR customer_id IN (1000, 1014)",
        "SELECT count(*) FROM sales WHERE colour IS NULL",
        "SELECT count(*) FROM sales a JOIN sales b ON a.id = b.customer_id",
        "SELECT count(*) FROM (FROM sales LIMIT 5)",
    ],
)
def test_sql_reads_every_row(site, viewer, query):
    with duckdb.connect() as db:
        db.register("source", sales(0, ROWS))
        plain = "id, customer_id, buyer.basket AS \"buyer.basket\", nullif(colour, ' ') AS colour"
        expected = db.execute(f"CREATE VIEW sales AS SELECT {plain} FROM source").sql(query).fetchall()
    assert viewer.sql(query).rows == expected
    assert len(site.open().sql(query)) == len(expected)


def test_masks_hold(viewer):
    assert viewer.sql('SELECT "buyer.email", "buyer.basket" FROM sales WHERE id = 2999').rows == [(MASK, 4)]
    assert "@" not in str(viewer.sql('SELECT s.* FROM "source 0" s, sales LIMIT 3').rows)
    with pytest.raises(DlorgError, match="depends on a masked column"):
        viewer.sql("SELECT count(*) FROM sales WHERE \"buyer.email\" LIKE 'buyer1%'")
    rows = download(viewer, "sales")
    assert (len(rows), set(rows["buyer.email"].to_pylist())) == (ROWS, {MASK})


def test_python_commands_and_exports_give_every_row(site, dlorg, tmp_path):
    lake = site.open()
    assert sorted(lake.read("sales")["id"]) == list(range(ROWS))
    assert dlorg("sql", "SELECT max(id) AS n FROM sales", "--workspace", site.workspace).stdout.split()[-1] == "2999"
    lake.export("duckdb", tmp_path / "lake.duckdb")
    with duckdb.connect(tmp_path / "lake.duckdb") as db:
        assert db.sql("SELECT count(DISTINCT id) FROM sales").fetchall() == [(ROWS,)]
    lake.export("datapackage", tmp_path / "package.json")
    assert len(next(tmp_path.glob("package-tables/sales-*")).read_text().splitlines()) == ROWS + 1


def test_a_collection_stacks_large_and_small_members(viewer):
    (path,) = (dataset.path for dataset in viewer.view.datasets() if dataset.members)
    assert viewer.sql(f'SELECT #1, count(*) FROM "{path}" GROUP BY 1 ORDER BY 1').rows == [
        ("2024-01", 2000),
        ("2024-02", 2500),
        ("2024-03", 50),
    ]
    assert len(download(viewer, path)) == viewer.view.table(path).rows == 4550


def test_whatever_comes_from_the_sample_says_so(site, viewer, dlorg):
    dataset = viewer.view.table("sales")
    assert "from a sample" in viewer.preview(dataset.id, 5).notes[0]
    assert "not looked for" in dataset.duplicates.note
    assert "from a sample" in Tools(lambda: viewer).describe("sales")
    (join,) = (one for one in site.open().related("customers.csv").joinable if one.path == "sales")
    assert (join.column, join.is_sampled, join.other_is_sampled) == ("customer_id", True, True)
    assert 'each row of "sales"' in site.open().join("customers.csv", "sales").sql
    with pytest.raises(ForbiddenError, match="too large"):
        viewer.download(viewer.view.id_of("trips/trips_2024-01.parquet"), "original")
    listed = {one["path"]: one for one in json.loads(dlorg("tables", "--json", "--workspace", site.workspace).stdout)}
    assert (listed["sales"]["rows"], listed["sales"]["sample_rows"]) == (ROWS, dataset.table.sample_rows)
    assert (listed["sales"]["facts"]["Version"], len(listed["sales"]["partitions"])) == ("0", 40)


def test_personal_data_outside_the_sample_reaches_no_viewer(empty_site, viewer_of):
    site, settings = empty_site, 'embedder = "tests.word_counts:WordCounts"\nread.copy_max_rows = 1000\n'
    rare = {"remark": "write to ann@example.org", "note": "call +44 20 7946 0018", "status": "order 20240001 is late"}
    columns = {name: ["fine"] * 99_999 + [text] for name, text in rare.items()}
    pq.write_table(pa.table({"id": range(100_000), **columns}), site.lake / "t.parquet")
    site.config.write_text(settings)
    site.run()
    viewer = viewer_of(site)
    for name in ("remark", "note"):
        with pytest.raises(DlorgError, match=f"{name} seems to hold personal data"):
            viewer.sql(f'SELECT upper({name}) FROM "t.parquet" WHERE id = 99999')
    with pytest.raises(DlorgError, match="seems to hold personal data"):
        download(viewer, "t.parquet")
    assert viewer.sql('SELECT max(status) FROM "t.parquet"').rows == [(rare["status"],)]
    assert site.open().read("t.parquet")["remark"].iloc[-1] == rare["remark"]

    site.config.write_text(settings + "[[read.corrections]]\npersonal = { remark = true, note = false }")
    site.run()
    assert download(viewer_of(site), "t.parquet").select(["remark", "note"]).to_pylist()[-1] == {
        "remark": MASK,
        "note": rare["note"],
    }


def test_a_restricted_large_table_and_its_copy_are_hidden(tmp_path, viewer_of):
    site = plant(tmp_path)
    site.open().edit.restrict("sales", ["finance"])
    shutil.copytree(site.lake / "sales", site.lake / "backup")
    site.run()
    for name in ("sales", "backup"):
        assert len(site.open().read(name)) == ROWS
        with pytest.raises(DlorgError):
            viewer_of(site).sql(f"SELECT count(*) FROM {name}")


def test_a_newer_version_shows_only_after_a_run(tmp_path, viewer_of):
    site = plant(tmp_path)
    phones = sales(ROWS, ROWS + 100).append_column("phone", pa.array([f"+44 20 7946 {n:04}" for n in range(100)]))
    write_deltalake(site.lake / "sales", phones, mode="append", schema_mode="merge")
    DeltaTable(site.lake / "sales").delete("id < 10")
    pq.write_table(phones, site.lake / "trips/trips_2024-01.parquet")
    viewer = viewer_of(site)
    assert (download(viewer, "sales").shape, viewer.sql("SELECT min(id) FROM sales").rows) == ((ROWS, 5), [(0,)])

    DeltaTable(site.lake / "sales").vacuum(0, dry_run=False, enforce_retention_duration=False)
    (collection,) = (dataset.path for dataset in viewer.view.datasets() if dataset.members)
    for path in ("sales", "trips/trips_2024-01.parquet", collection):
        for ask in (viewer.sql, site.open().sql):
            with pytest.raises(DlorgError, match=r"^[^:]*: the version in the catalog is no longer [^/]*$"):
                ask(f'SELECT sum(id) FROM "{path}"')
        with pytest.raises(DlorgError, match="no longer where it was read"):
            viewer.download(viewer.view.id_of(path), "csv")

    assert look(RunContext.open(make_request(str(site.lake), site.workspace, site.config))).due
    site.run()
    assert viewer_of(site).sql("SELECT id, phone FROM sales ORDER BY id DESC LIMIT 1").rows == [(ROWS + 99, MASK)]
