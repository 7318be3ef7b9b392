import os

import fsspec
import pytest

from dlorg.errors import DlorgError
from dlorg.ingest.read import read_source, recipe
from dlorg.ingest.scan import scan
from dlorg.settings.read import ReadSettings

LOCAL = fsspec.filesystem("file")


@pytest.fixture(params=["file", "memory"])
def listing(request, tmp_path):
    fs = fsspec.filesystem(request.param, auto_mkdir=True)

    def run(paths, **settings):
        fs.pipe({f"{tmp_path}/{path}": b"a\n1\n" for path in paths})
        return {source.path: source for source in scan(fs, str(tmp_path), ReadSettings(**settings))}

    return run


def test_litter_is_ignored(listing):
    litter = [
        ".git/a.csv",
        "x/.DS_Store",
        "~$b.xlsx",
        "c.csv.part",
        "d.crdownload",
        "dlorg.toml",
        "x/thumbs.db",
        "s.db-wal",
    ]
    assert list(listing(["x/b [1].csv", "a.pdf", *litter])) == ["a.pdf", "x/b [1].csv"]


def test_patterns_can_be_added_and_replaced(listing):
    paths = [".a.csv", "old/b.csv", "x/old/c.csv", "x/d.csv"]
    assert list(listing(paths, also_ignore=["old"])) == ["x/d.csv"]
    assert list(listing(paths, ignore=["x/old/*"])) == [".a.csv", "old/b.csv", "x/d.csv"]


def test_partitioned_folders(listing):
    found = listing(
        [
            *(
                "sales/year=2024/m=1/p.parquet",
                "sales/year=2025/m=1/data_0.parquet",
                "sales/year=2025/m=1/data_1.parquet",
            ),
            *("sales/README.md", "spark/part-00000-ab12.snappy.parquet", "spark/part-00001-cdef.snappy.parquet"),
            *("dump/day=1/orders.csv", "dump/day=1/customers.csv"),
        ]
    )
    assert {path: len(source.files) for path, source in found.items()} == {
        "sales": 3,
        "sales/README.md": 1,
        "spark": 2,
        "dump/day=1/orders.csv": 1,
        "dump/day=1/customers.csv": 1,
    }
    assert not any(source.problem for source in found.values())


UUID = "33ed3da1-cde2-4479-a12e-40d74beb8bc5"
LOGGED = {
    "Delta": ["_delta_log/0.json", "part-00000.parquet", "region=n/part-00000.parquet"],
    "Iceberg": [f"metadata/snap-386-1-{UUID}.avro", "metadata/v1.metadata.json", f"data/region=n/0-0-{UUID}.parquet"],
    "Hudi": [f"region=n/{UUID}-0_0-25-25_2024013{day}120000000.parquet" for day in (0, 1)],
}


@pytest.mark.parametrize("kind", LOGGED)
def test_a_table_whose_files_hold_deleted_rows_is_one_source(listing, tmp_path, kind):
    others = ["wh/metadata/v1.metadata.json", "wh/orders2/report_2024-01-31_20240131120000.parquet"]
    found = listing([*others, *(f"wh/orders/{path}" for path in LOGGED[kind])])
    assert len(found["wh/orders"].files) == len(LOGGED[kind])
    orders = found.pop("wh/orders")
    assert (orders.format, "table; export" in orders.problem) == (kind.lower(), kind == "Hudi")
    assert [path for path, source in found.items() if not source.problem] == list(found) == others


@pytest.mark.parametrize("kind", LOGGED)
def test_such_a_table_is_never_read_as_plain_files(tmp_path, kind):
    fsspec.filesystem("file", auto_mkdir=True).pipe({f"{tmp_path}/orders/{path}": b"PAR1" for path in LOGGED[kind]})
    (table,) = read_source(tmp_path / "orders", "orders", tmp_path / "out", ReadSettings())
    assert f"{kind} table; " in table.reason


@pytest.mark.parametrize("kind", ["Delta", "Iceberg"])
def test_a_lake_that_is_such_a_table_is_one_source(listing, kind):
    (found,) = listing(LOGGED[kind]).values()
    assert (found.format, found.is_root, len(found.files)) == (kind.lower(), True, 3)


@pytest.mark.parametrize("protocol", ["file", "memory"])
def test_a_folder_inside_one_is_no_lake(tmp_path, protocol):
    fs = fsspec.filesystem(protocol, auto_mkdir=True)
    fs.pipe({f"{tmp_path}/orders/{path}": b"PAR1" for path in LOGGED["Iceberg"]})
    with pytest.raises(DlorgError, match="part of an Iceberg table"):
        scan(fs, f"{tmp_path}/orders/data", ReadSettings())


def test_links_never_lead_out(tmp_path):
    (lake := tmp_path / "lake").mkdir()
    for path in (tmp_path / "secret.csv", lake / "a.csv"):
        path.write_text("a\n1\n")
    for name, target in {
        "in.csv": "a.csv",
        "out.csv": "../secret.csv",
        "up": "..",
        "loop": ".",
        "gone": "x",
        "self": "self",
    }.items():
        (lake / name).symlink_to(target)
    os.mkfifo(lake / "pipe.csv")
    (tmp_path / "link").symlink_to(lake)
    found = {source.path: bool(source.problem) for source in scan(LOCAL, tmp_path / "link", ReadSettings())}
    assert found == {"a.csv": False, "in.csv": False} | dict.fromkeys(
        ["out.csv", "up", "gone", "self", "pipe.csv"], True
    )


@pytest.mark.parametrize("protocol", ["file", "memory"])
def test_a_missing_lake_is_an_error(tmp_path, protocol):
    with pytest.raises(DlorgError, match="absent: cannot list"):
        scan(fsspec.filesystem(protocol), f"{tmp_path}/absent", ReadSettings())


def test_an_unreadable_folder_is_not_an_empty_one(tmp_path, monkeypatch):
    (tmp_path / "locked").mkdir()
    scandir = os.scandir

    def refuse(path):  # permissions would not stop root
        if path.name == "locked":
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    with monkeypatch.context() as patch, pytest.raises(DlorgError, match=r"locked: .*Permission denied"):
        patch.setattr(os, "scandir", refuse)
        scan(LOCAL, tmp_path, ReadSettings())


def test_a_rewrite_changes_the_stamp(tmp_path):
    (path := tmp_path / "a.csv").write_text("a\n1\n")
    before = scan(LOCAL, tmp_path, ReadSettings())
    assert scan(LOCAL, tmp_path, ReadSettings()) == before
    path.write_text("a\n12\n")
    assert scan(LOCAL, tmp_path, ReadSettings())[0].files[0].stamp != before[0].files[0].stamp


def test_the_recipe_follows_only_what_decides_the_result():
    plain, fixed = ReadSettings(), ReadSettings(also_ignore=["x"], corrections=[{"path": "eu/*.csv", "decimal": ","}])
    assert recipe("a.csv", plain) == recipe("old/B.CSV", fixed) != recipe("a.json", plain)
    assert recipe("eu/a.csv", fixed) == recipe("eu/2024/b.csv", fixed) != recipe("eu/a.csv", plain)


def test_corrections_merge_in_order_and_may_name_a_sheet():
    settings = ReadSettings(
        corrections=[
            {"path": "*.xlsx", "decimal": ",", "skip_rows": 1, "types": {"a": "text"}},
            {"path": "eu/b [1].xlsx#Q*", "decimal": ".", "types": {"b": "date"}},
        ]
    )
    sheet, other = (settings.correction("eu/b [1].xlsx", part) for part in ("Q1", "Notes"))
    assert (sheet.decimal, sheet.skip_rows, sheet.types) == (".", 1, {"a": "text", "b": "date"})
    assert (other.decimal, other.types) == (",", {"a": "text"})
