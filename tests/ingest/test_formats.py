import gzip
import json
import sqlite3
import zipfile
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dlorg.ingest import json_stream
from dlorg.sql import connect

RECORDS = [{"id": 1, "town": "Bath"}, {"id": 2, "town": "Málaga"}]
TABLE = {"id": [1, 2], "town": ["Bath", "Málaga"]}
POINT = '[1.10, 1e3, {"x": 12345678901234567.89}, "2.0"]'
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.json", json.dumps(RECORDS, indent=1)),
        ("t.json", json.dumps(RECORDS, ensure_ascii=False).encode("utf-16")),
        ("t.json", LINES),
        ("t.jsonl", "\ufeff" + LINES + "\n"),
        ("t.ndjson.gz", gzip.compress(LINES.encode())),
        ("t.json", json.dumps({"count": 2, "result": {"items": RECORDS}})),
        ("t.json", json.dumps(TABLE)),
        ("t.json", json.dumps({name: dict(enumerate(values)) for name, values in TABLE.items()})),
        ("t.json", json.dumps({"columns": list(TABLE), "data": [[1, "Bath"], [2, "Málaga"]]})),
        ("t.json", json.dumps([list(TABLE), [1, "Bath"], [2, "Málaga"]])),
    ],
    ids=range(10),
)
@pytest.mark.parametrize("block", [7, 1 << 20])
def test_json_in_any_orientation(read, monkeypatch, name, content, block):
    monkeypatch.setattr(json_stream, "BLOCK_BYTES", block)
    assert read(content, name).columns == TABLE


def test_nested_json_is_flattened_and_exact(read):
    records = (
        '[{"sim": 89440000000000000011, "at": null, "x": NaN}, {"at": {"zip": "00123"}, "tags": ["é", 1], "x": 1.234}]'
    )
    assert read(records, "t.json").columns == {
        "sim": ["89440000000000000011", None],
        "x": [None, 1.234],
        "at.zip": [None, "00123"],
        "tags": [None, '["é", 1]'],
    }


def test_each_list_of_a_document_is_a_table(read):
    result = read(json.dumps({"towns": RECORDS, "prices": [{"price": 2.5}], "page": 7}), "t.json")
    assert result.part("towns").columns == TABLE
    assert result.part("prices").columns == {"price": [2.5]}
    assert "page" in result.part("towns").review


def test_json_numbers_are_read_as_in_a_csv_file(read):
    rows = [("12345678901234567.89", "1.10", "1.500"), ("1.5", "1.2", "2.5e-8")]
    lines = "".join(f'{{"sum": {a}, "version": {b}, "rate": {c}}}\n' for a, b, c in rows)
    expected = {"sum": ["12345678901234567.89", "1.5"], "version": ["1.10", "1.2"], "rate": [1.5, 2.5e-8]}
    assert read(lines, "t.jsonl").columns == expected
    assert read("sum,version,rate\n" + "\n".join(map(",".join, rows))).columns == expected
    assert read(f'[{{"point": {POINT}}}]', "t.json").columns == {"point": [POINT]}


def test_a_bad_json_line_is_kept_but_a_bad_document_is_refused(read):
    result = read(LINES + '{"id": 3, "town": "Yo', "t.jsonl")
    assert result.columns == TABLE and "line 3" in result.notes and "Yo" in result.review
    reason = read('[{"id": 1},\n{"town": "Yo', "t.json").reason
    assert "line 2" in reason and "Yo" not in reason


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_cover_sheet_is_skipped_and_a_blank_column_is_bridged(read, tmp_path):
    rows = [
        [],
        [None, "zip", None, "day", "n"],
        [None, "00123", None, date(2024, 1, 2), 0.1 + 0.2],
        [None, "04567", None, None, "#N/A"],
    ]
    result = read(
        workbook(
            tmp_path / "b.xlsx",
            Front=[["Sales of the year"], ["Draft"]],
            Data=rows,
            Spare=[],
            Codes=[["code"], ["a"], ["b"]],
        )
    )
    assert [(table.part, table.status) for table in result.tables] == [
        ("Front", "skipped"),
        ("Data", "ok"),
        ("Codes", "ok"),
    ]
    assert result.part("Data").columns == {"zip": ["00123", "04567"], "day": [date(2024, 1, 2), None], "n": [0.3, None]}
    assert "#N/A" in result.part("Data").notes


def test_a_workbook_whose_zip_headers_disagree_on_a_time_is_read(read, tmp_path):
    content = bytearray(workbook(tmp_path / "b.xlsx", S=[["town", "n"], ["Bath", 1]]).read_bytes())
    with zipfile.ZipFile(tmp_path / "b.xlsx") as archive:
        for member in archive.infolist():
            content[member.header_offset + 10] ^= 0x20  # the minute in its local header
    assert read(bytes(content), "c.xlsx").columns == {"town": ["Bath"], "n": [1]}


def test_a_merged_cell_counts_for_its_rows(read, tmp_path):
    path = workbook(
        tmp_path / "b.xlsx",
        S=[[], [None, "Sales"], [None, "region", "n"], [None, "North", 1], [None, None, 2], [None, None, 3]],
        Spare=[],
    )
    book = openpyxl.load_workbook(path)
    book["S"].merge_cells("B4:B5")
    book.save(path)
    result = read(path)
    assert result.columns == {"region": ["North", "North", None], "n": [1, 2, 3]}
    assert result.table.part == "" and "line 2:" in result.notes


def test_an_old_workbook(read):
    found = read(Path(__file__).with_name("old.xls")).columns
    assert found == {"zip": ["00123", "04567"], "day": [date(2024, 1, 31), date(2024, 2, 1)], "n": [4, 2.6]}


def test_open_document(read, tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    rows = "".join(
        f"<table:table-row>{cell(a)}{cell(b)}</table:table-row>" for a, b in [TABLE, *zip(*TABLE.values(), strict=True)]
    )
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml", f'<office:spreadsheet><table:table table:name="S">{rows}</table:table></office:spreadsheet>'
        )
    assert read(tmp_path / "t.ods").columns == TABLE


def test_parquet_keeps_its_types_and_every_digit(read, tmp_path):
    columns = {
        "zip": ["123", ""],
        "n": pa.array([1, None], pa.int8()),
        "x": [float("nan"), 2.0],
        "far": [float("inf"), 2.5],
        "small": pa.array([0.1, 2], pa.float32()),
        "sim": [Decimal(89440000000000000011), Decimal(1)],
        "at": pa.array([datetime(2024, 1, 1, 12), None], pa.timestamp("ns", "Asia/Tokyo")),
        "home": [{"town": "Bath"}, None],
        "tags": [["a"], []],
        "raw": [b"\xff", None],
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    assert read(tmp_path / "t.parquet").columns == {
        "zip": ["123", None],
        "n": [1, None],
        "x": [None, 2.0],
        "far": [None, 2.5],
        "small": [0.1, 2.0],
        "sim": ["89440000000000000011", "1"],
        "at": [datetime(2024, 1, 1, 12), None],
        "home.town": ["Bath", None],
        "tags": ['["a"]', "[]"],
        "raw": ["FF", None],
    }


def test_sqlite_gives_its_base_tables_and_is_not_written_to(read, tmp_path):
    (lake := tmp_path / "lake?#").mkdir()
    with closing(sqlite3.connect(lake / "shop.db", isolation_level=None)) as database:
        database.executescript(
            """pragma journal_mode = wal;
            create table "a ""b" (id integer primary key autoincrement, town text);
            insert into "a ""b" values (1, 'Bath'), (2, 'Málaga');
            create view endless as with recursive n(i) as (select 1 union all select i + 1 from n) select * from n;
            create table spare (x);"""
        )
        before = {path: path.read_bytes() for path in lake.iterdir()}
        result = read(lake / "shop.db")
        assert {path: path.read_bytes() for path in lake.iterdir()} == before
    assert [table.part for table in result.tables] == ['a "b', "spare"]
    assert result.part('a "b').columns == read(lake / "shop.db").part('a "b').columns == TABLE
    assert [path.name for path in lake.iterdir()] == ["shop.db"]


def test_sqlite_text_in_another_encoding_is_not_garbled(read, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db", isolation_level=None)) as database:
        database.execute("create table t (town text)")
        database.execute("insert into t values (cast(? as text))", ["Köln".encode("cp1252")])
    assert "set its encoding" in read(tmp_path / "old.db").reason
    assert read(tmp_path / "old.db", encoding="cp1252").columns == {"town": ["Köln"]}


def test_duckdb_gives_its_base_tables(read, tmp_path):
    (tmp_path / "outside.csv").write_text("a\n1\n")
    with connect(tmp_path / "shop.duckdb") as database:
        database.execute(
            "create schema s; create table s.t as select 89440000000000000011::hugeint as sim, 5::hugeint as n"
        )
        database.execute("create table towns as from (values (1, 'Bath'), (2, 'Málaga')) v(id, town)")
        database.execute(f"create view outside as from '{tmp_path}/outside.csv'")
    result = read(tmp_path / "shop.duckdb")
    assert [table.part for table in result.tables] == ["towns", "s.t"]
    assert result.part("towns").columns == TABLE
    assert result.part("s.t").columns == {"sim": ["89440000000000000011"], "n": [5]}


@pytest.mark.parametrize("name", ["t.xlsx", "t.xls", "t.ods", "t.parquet", "t.sqlite", "t.duckdb", "t.json"])
def test_a_damaged_file_is_set_aside_without_being_quoted(read, name):
    reason = read("secret words " * 50, name).reason
    assert "secret" not in reason and "/" not in reason


@pytest.mark.parametrize(
    ("name", "kind"), [("a.PDF", "pdf"), ("Makefile", "file"), ("cache.db", "file"), ("a.tar.gz", "gz")]
)
def test_any_other_file_is_a_dataset_without_columns(read, name, kind):
    table = read("words", name).table
    assert (table.status, table.format, table.columns, table.parquet) == ("ok", kind, (), "")


def test_names_with_glob_characters_name_one_file(read, tmp_path):
    (folder := tmp_path / "k=v").mkdir()
    for name, value in [("it's [1]*.parquet", 1), ("it's 1.parquet", 2)]:
        pq.write_table(pa.table({"a": [value]}), folder / name)
    assert read(folder / "it's [1]*.parquet").columns == {"a": [1]}
