import gzip
import json
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dlorg.ingest import convert, json_stream
from dlorg.ingest.cells import Cells, Remarks
from dlorg.ingest.limits import FREE_EXPANSION_BYTES, MAX_CELL_CHARACTERS, MAX_COLUMNS
from dlorg.settings.read import Correction

LONG = "x" * (MAX_CELL_CHARACTERS + 1)


def test_a_cell_at_the_limit_is_read(read):
    assert read(f"a,b\n1,{LONG[1:]}\n").columns["b"] == [LONG[1:]]


def test_a_longer_cell_is_refused_in_any_format(read, tmp_path):
    pq.write_table(pa.table({"a": [LONG]}), tmp_path / "t.parquet")
    for result in read(f"a,b\n1,{LONG}\n"), read(json.dumps([{"a": LONG}]), "t.json"), read(tmp_path / "t.parquet"):
        assert "has a cell over" in result.reason


def test_too_many_columns(read):
    names = [f"c{n}" for n in range(MAX_COLUMNS + 1)]
    assert "columns" in read(",".join(names)).reason
    assert "columns" in read(json.dumps([{name: 1} for name in names[::-1]]), "t.json").reason


@pytest.mark.parametrize("depth", [40, 100_000])
@pytest.mark.parametrize(("opening", "closing"), [('{"a":', "}"), ("[", "]")])
def test_too_deep(read, depth, opening, closing):
    assert "nested" in read(f'[{{"a": {opening * depth}1{closing * depth}}}]', "t.json").reason


def test_one_json_value_is_limited_but_a_list_is_not(read, monkeypatch):
    monkeypatch.setattr(json_stream, "MAX_JSON_VALUE_CHARACTERS", 1000)
    monkeypatch.setattr(json_stream, "BLOCK_BYTES", 100)
    records = [{"n": n} for n in range(1000)]
    assert read(json.dumps(records), "t.json").columns == {"n": list(range(1000))}
    nested = read(json.dumps({"page": 1, "result": {"data": records, "more": False}}, indent=1), "t.json")
    assert nested.columns == {"n": list(range(1000))} and "more" in nested.review
    for too_long in [{"data": records}], {str(n): record for n, record in enumerate(records)}:
        assert "one JSON value" in read(json.dumps(too_long), "t.json").reason


def test_a_json_value_of_too_many_items_is_not_decoded(read, monkeypatch):
    monkeypatch.setattr(json_stream, "MAX_JSON_ITEMS", 500)
    monkeypatch.setattr(json_stream, "BLOCK_BYTES", 100)
    assert "one JSON value" in read(json.dumps([{"a": [[]] * 1000}]), "t.json").reason


def test_long_texts_that_parquet_repeats(read, tmp_path):
    def repeated(text, rows):
        column = pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int8()), rows), [text])
        pq.write_table(pa.table({"s": column}), tmp_path / "t.parquet", compression="zstd")
        return read(tmp_path / "t.parquet")

    assert "expands" in repeated("x" * 10**6, 2000).reason
    assert repeated("x" * 20_000, 100).table.rows == 100


def test_too_much_expansion(read, tmp_path):
    content = bytes(FREE_EXPANSION_BYTES + 1)
    assert "expands" in read(gzip.compress(content, 1) * 2, "t.csv.gz").reason
    with zipfile.ZipFile(tmp_path / "b.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", content)
    assert "expands" in read(tmp_path / "b.xlsx").reason


def test_a_stray_cell_far_away(read, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "b.xlsx")
    assert "stray cells" in read(tmp_path / "b.xlsx").reason


def test_a_stray_cell_is_found_before_the_sheet_is_loaded(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["a", "b"])
    book.active.append([1, 2])
    book.active["CL1000000"].number_format = "0.0"  # a cell with a style alone takes no room
    book.save(tmp_path / "b.xlsx")
    assert read(tmp_path / "b.xlsx").columns == {"a": [1], "b": [2]}
    book.active["CL1000000"] = 1
    book.save(tmp_path / "b.xlsx")
    assert "see row 1,000,000, column 90" in read(tmp_path / "b.xlsx").reason


def test_a_wide_table_is_written_in_slices(read, monkeypatch):
    rows = "".join(",".join(str(row * column) for column in range(7)) + "\n" for row in range(3000))
    content = "a,b,c,d,e,f,g\n" + rows + "1,1,1,1,1,1,x\n"
    whole = read(content).columns
    monkeypatch.setattr(convert, "COLUMNS_AT_ONCE", 3)
    monkeypatch.setattr(convert, "ROW_GROUP_CELLS", 1000)
    assert read(content).columns == whole


def test_long_rows_make_small_row_groups_and_keep_their_order(read, monkeypatch):
    monkeypatch.setattr(convert, "ROW_GROUP_BYTES", 1_000_000)
    result = read("n,text\n" + "".join(f"{n},{'word ' * 400}\n" for n in range(10_000)))
    assert result.columns["n"] == list(range(10_000))
    assert pq.read_metadata(result.folder / result.table.parquet).num_row_groups > 2


def test_a_failed_write_is_not_blamed_on_the_file(tmp_path):
    cells = Cells("(select 'x' as c0)", ["a"], [["x"]], Remarks(tmp_path))
    with pytest.raises(OSError, match="gone"):
        convert.convert(cells, Correction(), tmp_path / "gone" / "0.parquet")
