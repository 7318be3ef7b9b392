import json
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dlorg.ingest import partitions


@pytest.fixture
def folder(tmp_path):
    """Make a folder of files, from their texts or their Parquet columns."""

    def make(files):
        for name, content in files.items():
            (path := tmp_path / "sales" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content) if isinstance(content, str) else pq.write_table(pa.table(content), path)
        return tmp_path / "sales"

    return make


def test_a_partitioned_folder_has_all_columns(read, folder, tmp_path):
    files = {"year=2024/p.parquet": {"id": [1]}, "year=2025/p.parquet": {"id": [2], "coupon": ["x"]}}
    sales = folder(files | {"_SUCCESS": ""})
    pq.write_table(pa.table({"secret": [1]}), tmp_path / "outside.parquet")
    (sales / "year=2025/q.parquet").symlink_to(tmp_path / "outside.parquet")
    assert read(sales).columns == {"id": [1, 2], "coupon": [None, "x"], "year": [2024, 2025]}
    folder({"year=2025/r.parquet": "PAR1 unfinished"})
    assert "year=2025/r.parquet is damaged" in read(sales).reason


def test_a_column_gets_the_type_that_holds_every_files_values(read, folder):
    result = read(
        folder(
            {
                "town=New%20York/p.csv": "zip,n,sku,late,\n10001,1,1.50,,\n1,2,3,4,5,6\n",
                "town=__HIVE_DEFAULT_PARTITION__/p.csv": "n;zip;sku;late\n2.5;00123;A7;3\n",
            }
        )
    )
    assert result.columns == {
        "zip": ["10001", "00123"],
        "n": [1.0, 2.5],
        "sku": ["1.50", "A7"],
        "late": [None, 3],
        "town": ["New York", None],
    }
    assert json.loads(result.review)["file"] == "town=New%20York/p.csv"


def test_each_file_keeps_its_own_conventions(read, folder):
    german, american = "day;price\n01/02/2024;1,500\n13/02/2024;2,25\n", 'day,price\n01/02/2024,"1,500"\n01/13/2024,2\n'
    columns = read(folder({"c=de/d.csv": german, "c=us/d.csv": american})).columns
    assert columns["price"] == [1.5, 2.25, 1500, 2]
    assert columns["day"] == [date(2024, 2, 1), date(2024, 2, 13), date(2024, 1, 2), date(2024, 1, 13)]


@pytest.mark.parametrize(("key", "expected"), [("week", date(2024, 2, 1)), ("shop", "01/02/2024")])
def test_only_files_of_one_feed_settle_each_others_dates(read, folder, key, expected):
    sales = folder({f"{key}=5/d.csv": "day,n\n01/02/2024,1\n", f"{key}=7/d.csv": "day,n\n13/02/2024,2\n"})
    assert read(sales).columns["day"][0] == expected


def test_amounts_in_two_currencies_keep_their_signs(read, folder):
    sales = folder({"c=uk/d.csv": "k,price\na,£5\n", "c=us/d.csv": "k,price\nb,$6\n"})
    assert read(sales).columns["price"] == ["£5", "$6"]


def test_files_with_other_columns_are_other_tables(read, folder):
    result = read(folder({"year=2023/orders.csv": "id,amount\no1,5\n", "year=2024/patients.csv": "id,ward\np1,a\n"}))
    assert result.part("orders").columns == {"id": ["o1"], "amount": [5], "year": [2023]}
    assert result.part("patients").columns == {"id": ["p1"], "ward": ["a"], "year": [2024]}


def test_a_key_that_is_also_a_column(read, folder):
    sales = folder({"month=01/d.csv": "month,v\n1,1\n", "month=2/d.csv": "v,w\n2,3\n"})
    assert read(sales).columns == {"month": [1, 2], "v": [1, 2], "w": [None, 3]}
    columns = read(folder({"month=01/d.csv": "month,v\nx,1\n"})).columns
    assert (columns["month"], columns["month_key"]) == (["x", "2"], ["01", "2"])


@pytest.mark.parametrize("name", ["file_index", "filename", "file_row_number"])
def test_a_column_with_a_name_that_duckdb_uses(read, folder, name):
    sales = folder({f"year={year}/p.parquet": {name: [0], "v": [year]} for year in (2024, 2025)})
    assert read(sales).columns == {name: [0, 0], "v": [2024, 2025], "year": [2024, 2025]}


@pytest.mark.parametrize("empty", ["", "[]", "\n", "{}"])
def test_an_empty_file_costs_no_other(read, folder, empty):
    result = read(folder({"d=1/a.json": empty, "d=2/a.json": '[{"a": 1}]'}))
    assert result.columns == {"a": [1], "d": [2]} and "1 of its files are empty" in result.notes


def test_parquet_files_of_changing_types(read, folder, monkeypatch):
    monkeypatch.setattr(partitions, "MAX_RUNS", 2)
    values = [2**60 + 1, 0.5, 7, None]
    columns = read(folder({f"n={n}/p.parquet": {"v": [value]} for n, value in enumerate(values)})).columns
    assert dict(zip(columns["n"], columns["v"], strict=True)) == {0: str(2**60 + 1), 1: "0.5", 2: "7", 3: None}


@pytest.mark.parametrize("log", ["_delta_log/00.json", "metadata/snap-386-1-33ed.avro", ".hoodie/hoodie.properties"])
@pytest.mark.parametrize("named", ["data", "data/k=1", "data/k=1/p.parquet"])
def test_nothing_inside_a_table_with_a_log_is_read(read, folder, log, named):
    sales = folder({"data/k=1/p.parquet": {"a": [1]}, "metadata/about.txt": "", log: ""})
    assert "deleted rows" in read(sales / named).reason
    (sales / log).unlink()
    assert read(sales / "data").columns == {"a": [1], "k": [1]}


def test_a_file_with_only_marks_in_a_column_follows_the_other_files(read, folder):
    files = {
        "year=2023/p.csv": "id,kg,region\n1,2.5,EU\n2,3,AS\n",
        "year=2024/p.csv": "id,kg,region\n3,NA,NA\n4,NA,NA\n",
    }
    columns = read(folder(files)).columns
    assert (columns["kg"], columns["region"]) == ([2.5, 3.0, None, None], ["EU", "AS", "NA", "NA"])


@pytest.mark.parametrize(
    ("orders", "patients"),
    [("year={}/orders.csv", "year={}/patients.csv"), ("of=orders/year={}/part.csv", "of=patients/year={}/part.csv")],
)
def test_an_empty_file_is_a_partition_of_its_own_table_alone(read, folder, orders, patients):
    files = {orders.format(year): f"order,amount\no{year},5\n" for year in (2021, 2022, 2023)}
    files |= {patients.format(2023): "patient,ward\np1,a\n", patients.format(2024): ""}
    result = read(folder(files))
    assert [[one.rows for one in table.partitions] for table in result.tables] == [[1, 1, 1], [1, 0]]
    assert ["1 of its files are empty" in table.notes for table in result.tables] == [False, True]


@pytest.mark.parametrize(
    ("key", "tables"),
    [("month=", 1), ("jahr=202", 1), ("batch=2024-0", 1), ("load=2024010", 1), ("shop=200", 2), ("shop=", 2)],
)
def test_a_file_with_other_columns_is_a_broken_delivery_only_among_periods(read, folder, key, tables):
    files = {f"{key}{at}/part.csv": f"id,amount\no{at},5\n" for at in (1, 2, 3)}
    assert len(read(folder(files | {f"{key}4/part.csv": "error,status\nlate,503\n"})).tables) == tables
