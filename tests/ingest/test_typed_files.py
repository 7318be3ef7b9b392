import json
import zipfile
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dlorg.ingest.sheet_details import as_shown, pads_with_zeros


@pytest.fixture
def parquet(read, tmp_path):
    def run(table):
        path = tmp_path / "t.parquet"
        table.to_parquet(path) if isinstance(table, pd.DataFrame) else pq.write_table(table, path)
        return read(path)

    return run


def test_periods_and_durations_keep_their_meaning(parquet):
    months = pd.PeriodIndex(["2024-01", None], freq="M")
    waits = pd.to_timedelta(["1h", "1ms"])
    result = parquet(pd.DataFrame({"month": months, "quarter": months.asfreq("Q"), "wait": waits}))
    assert result.columns == {"month": ["2024-01", None], "quarter": ["2024Q1", None], "wait": [3600, 0.001]}
    assert result.table.columns[2].unit == "s"


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (pd.Index([5, 9, 2]), {}),
        (pd.Index([2024, 2020, 2021]), {"index": [2024, 2020, 2021]}),
        (pd.Index(["a", "b", "c"]), {"index": ["a", "b", "c"]}),
        (pd.Index([5, 9, 2], name="id"), {"id": [5, 9, 2]}),
        (pd.RangeIndex(2020, 2023, name="year"), {"year": [2020, 2021, 2022]}),
    ],
)
def test_a_pandas_index_is_a_column_unless_it_numbers_the_rows(parquet, index, expected):
    result = parquet(pd.DataFrame({"v": [1, 2, 3]}, index))
    assert result.columns == {"v": [1, 2, 3], **expected}
    assert ("row numbers" in result.notes) == (not expected)


def test_a_file_without_rows_keeps_its_columns(parquet):
    assert parquet(pd.DataFrame({"wait": pd.to_timedelta([])})).columns == {"wait": []}


def test_no_digit_of_a_decimal_or_a_time_is_rounded_away(parquet):
    wide, long = Decimal(10**45 + 1), Decimal("1234567890.123456789012")
    columns = {
        "wide": pa.array([wide], pa.decimal256(50, 0)),
        "inner": pa.array([{"all": [wide]}], pa.struct({"all": pa.list_(pa.decimal256(50, 0))})),
        "long": [long],
        "padded": pa.array([Decimal("1.5")], pa.decimal128(38, 18)),
        "fine": pa.array([10**18 + 1], pa.timestamp("ns", "UTC")),
        "coarse": pa.array([10**18], pa.timestamp("ns")),
    }
    result = parquet(pa.table(columns))
    assert [value for (value,) in result.columns.values()] == [
        str(wide),
        f'["{wide}"]',
        str(long),
        1.5,
        "2001-09-09 01:46:40.000000001",
        datetime(2001, 9, 9, 1, 46, 40),
    ]
    assert "finer than a microsecond" in result.notes


@pytest.mark.parametrize("kind", [pa.float32(), pa.float64()])
def test_floats_stay_floats(parquet, kind):
    result = parquet(
        pa.table({"v": pa.array([0.5, float("nan"), float("-inf")], kind), "w": pa.array([1, 2, 3], kind)})
    )
    assert result.columns["v"] == [0.5, None, None] and result.types == ["decimal", "decimal"]
    assert result.table.notes == ("v: NaN or infinity read as missing",)


def test_descriptions_and_units(parquet):
    spark = json.dumps({"fields": [{"name": "site", "metadata": {"comment": "Where"}}]})
    fields = [pa.field("rain", pa.int8(), metadata={"Description": "Daily sum", "units": "mm"}), ("site", pa.string())]
    schema = pa.schema(fields, {"description": "Weather", "org.apache.spark.sql.parquet.row.metadata": spark})
    table = parquet(pa.table([[1], ["a"]], schema=schema)).table
    assert table.description == "Weather"
    assert [(column.description, column.unit) for column in table.columns] == [("Daily sum", "mm"), ("Where", "")]


ROWS = [{"n": 1}, {"n": 2}]


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ({"columns": ["a"], "rows": [[3]], "people": ROWS}, {"rows": {"a": [3]}, "people": {"n": [1, 2]}}),
        ({"a.b": ROWS, "a": {"b": [{"y": 3}]}}, {"a.b": {"n": [1, 2]}, "a.b_2": {"y": [3]}}),
        ({"\ud83d": ROWS, "t": [{"\ud83d": "a\ud83d"}]}, {"\ufffd": {"n": [1, 2]}, "t": {"\ufffd": ["a\ufffd"]}}),
        ({"columns": ["n"], "index": ["x", "y"], "data": [[1], [2]]}, {"": {"index": ["x", "y"], "n": [1, 2]}}),
        ({"columns": ["n"], "index": [0, 1], "data": [[1], [2]]}, {"": {"n": [1, 2]}}),
        (
            {"a": {"2020": 1, "2021": 2}, "b": {"2020": 3, "2021": 4}},
            {"": {"index": [2020, 2021], "a": [1, 2], "b": [3, 4]}},
        ),
        ([{"sku": "1.10", "day": "2024-01-31"}], {"": {"sku": ["1.10"], "day": [date(2024, 1, 31)]}}),
        ([{"n": 1, "zip": "10001"}, {"n": "NA", "zip": None}], {"": {"n": [1, None], "zip": ["10001", None]}}),
        ([["sku", "n"], ["1.10", 1], ["2.25", 2]], {"": {"sku": ["1.10", "2.25"], "n": [1, 2]}}),
        ([{"a": " e\u0301\0"}], {"": {"a": [" é"]}}),
        ({"meta": {"view": {"columns": [{"name": "a"}]}}, "data": [[1], [2]]}, {"": {"a": [1, 2]}}),
        ([{"page": 1}, ROWS], {"": {"n": [1, 2]}}),
        ([ROWS, ROWS], {"": {"n": [1, 2, 1, 2]}}),
        ({"units": {"a": "mm", "b": "m"}, "daily": {"a": [1, 2], "b": [3, 4]}}, {"": {"a": [1, 2], "b": [3, 4]}}),
        ({"fields": [{"name": "a"}], "data": [[1], [2]]}, {"": {"a": [1, 2]}}),
        ({"ok": 1, "by": {key: {"n": 1} for key in "xyz"}}, {"": {"key": ["x", "y", "z"], "n": [1, 1, 1]}}),
        ({"id": 1, "a": [1, 2], "b": [3, 4]}, {"": {"id": [1], "a": ["[1, 2]"], "b": ["[3, 4]"]}}),
    ],
)
def test_json_keeps_every_table_label_and_text(read, document, expected):
    result = read(json.dumps(document), "t.json")
    assert {table.part: result.part(table.part).columns for table in result.tables} == expected


def sheet(path, values, number_format="General"):
    book = openpyxl.Workbook()
    for row in [("key", "x"), *((f"k{n}", value) for n, value in enumerate(values))]:
        book.active.append(row)
    for cell in book.active["B"][1:]:
        cell.number_format = number_format
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("number_format", "number", "shown"),
    [
        ("00000", 2134, "02134"),
        ("00", 2134, "2134"),
        (r"000\-00\-0000", 12345678, "012-34-5678"),
        ('"No. "#000;@', 7, "No. 007"),
        *((plain, 7, None) for plain in ("General", "0", "0.00", "#,##0", "00%", "0.0E+00", "mm:ss.00")),
    ],
)
def test_number_formats(number_format, number, shown):
    assert (as_shown(number, number_format) if pads_with_zeros(number_format) else None) == shown


def test_codes_in_a_workbook_are_as_it_shows_them(read, tmp_path):
    assert read(sheet(tmp_path / "b.xlsx", [2134, 67202], "00000")).columns["x"] == ["02134", "67202"]
    assert read(sheet(tmp_path / "b.xlsx", ["1.10", "2.5"])).columns["x"] == ["1.10", "2.5"]
    assert read(sheet(tmp_path / "b.xlsx", ["1.10", "2.50"])).columns["x"] == [1.1, 2.5]


def test_so_are_those_in_an_old_workbook(read):
    assert read(Path(__file__).with_name("zeros.xls")).columns == {"zip": ["00501", "67202"], "n": [1, 2]}


def test_formulas_without_values_are_named(read, tmp_path):
    result = read(sheet(tmp_path / "b.xlsx", ["=1+1", 5, "=2+2"]))
    assert result.columns["x"] == [None, 5, None]
    assert "lines 2, 4: formulas saved without their values" in result.notes


def test_zeros_and_formulas_in_an_open_document(read, tmp_path):
    cell = '<table:table-cell office:value-type="{}" office:value="{}"><text:p>{}</text:p></table:table-cell>'.format
    rows = [
        cell("string", "", "zip") + cell("string", "", "sum"),
        cell("float", 501, "00501") + '<table:table-cell table:formula="of:=1+1"/>',
    ]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows).replace(' office:value=""', "")
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml", f'<office:spreadsheet><table:table table:name="S">{body}</table:table></office:spreadsheet>'
        )
    result = read(tmp_path / "t.ods")
    assert result.columns == {"zip": ["00501"], "sum": [None]} and "line 2: formulas" in result.notes


@pytest.mark.parametrize(("number", "number_format"), [(-1e300, "yyyy-mm-dd"), (1_700_000_000, "[h]:mm:ss")])
def test_a_number_too_large_for_its_format_sets_only_its_sheet_aside(read, tmp_path, number, number_format):
    assert "row 3 has a number" in read(sheet(tmp_path / "b.xlsx", [45000, number], number_format)).reason
