"""Files that are misnamed or packed, web pages, and the formats of statistics programs."""

import base64
import io
import zipfile
from datetime import date, datetime

import fastavro
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from dlorg.ingest import archives, labelled, limits, markup, xml_workbooks
from dlorg.ingest import read as reading
from dlorg.ingest.limits import FREE_EXPANSION_BYTES
from dlorg.settings.read import ReadSettings

CSV = "town,n\nBath,1\nMálaga,2\n"
TABLE = {"town": ["Bath", "Málaga"], "n": [1, 2]}
HTML = "<table><tr><th>town<th>n<tr><td>Bath<td>1<tr><td>M&aacute;laga</td><td><b>2</b></td></tr></table>"
HTML_IN_MIME = base64.b64encode(HTML.encode()).decode()
XML_ROWS = "".join(
    "<Row>" + "".join(f'<Cell><Data ss:Type="String">{cell}</Data></Cell>' for cell in line.split(",")) + "</Row>"
    for line in CSV.splitlines()
)
OFFICE = "urn:schemas-microsoft-com:office:spreadsheet"
XML = (
    f'<?xml version="1.0"?><Workbook xmlns="{OFFICE}" xmlns:ss="{OFFICE}">'
    f'<Worksheet ss:Name="S"><Table>{XML_ROWS}</Table></Worksheet></Workbook>'
)


def workbook_bytes():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [list(TABLE), *zip(*TABLE.values(), strict=True)]:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.xls", CSV),
        ("t.xls", CSV.replace(",", "\t").encode("utf-16")),
        ("t.xls", HTML),
        ("t.xls", XML),
        ("t.xml", XML),
        ("t.xls", f"\r\n{XML}"),
        ("t.xls", f"<h3>Report</h3><br>{HTML}"),
        ("t.xls", f"MIME-Version: 1.0\nContent-Type: text/html\nContent-Transfer-Encoding: base64\n\n{HTML_IN_MIME}"),
        ("t.txt", CSV),
        ("t.txt", pd.DataFrame(TABLE).to_json(orient="records", indent=1)),
        ("t.txt", pd.DataFrame(TABLE).to_json(orient="records", lines=True)),
        ("t.txt", "Towns,,\n" + CSV.replace("\n", ",\n")),
        ("t.html", HTML.replace("</table>", "</body>")),
        ("t.dat", CSV.replace(",", "|")),
        ("t.csv", workbook_bytes()),
        ("t.csv", pd.DataFrame(TABLE).to_parquet()),
        ("t.html", f"<table><tr><td>Menu<td>{HTML}<tr><td>a<td>b</table><script>'<table>'</script>"),
        ("t.zip", zipped({"a/t.csv": CSV, "README.txt": "Some words.", "__MACOSX/a/t.csv": "x", "a.pdf": "x"})),
    ],
    ids=range(18),
)
def test_a_file_is_read_as_what_it_is(read, name, content):
    result = read(content, name)
    assert result.columns == TABLE and result.table.part == ""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Dear all, hello\nWell, it rains\nSo, goodbye\n"),
        ("a.txt", "numpy>=1,<3\npandas>=2,<4\nrich>=1,<99\n"),
        ("a.txt", "2024-01-31 10:00:00,123 INFO started\n" * 5),
        ("a.txt", "Title: Rain\nAuthor: Us\nYear: 2024\n"),
        ("a.txt", ""),
        ("a.sav", b"\x80\x04 a pickled model"),
        ("a.dat", bytes(range(256)) * 20),
        ("a.html", "<h1>Hello</h1><table><tr><td>Menu</table>"),
        ("a.xml", "<?xml version='1.0'?><project/>"),
        ("a.zip", zipped({"a.pdf": "x", "b.zip": zipped({"t.csv": CSV})})),
    ],
    ids=range(10),
)
def test_such_names_often_hold_no_table(read, name, content):
    table = read(content, name).table
    assert (table.status, table.format, table.parquet) == ("ok", name[2:], "")


def test_an_error_page_under_a_workbooks_name_is_set_aside(read):
    assert "no tables" in read("<html><body>Please log in</body></html>", "t.xls").reason
    assert "ends inside a table" in read(HTML[:-20], "t.xls").reason


def test_the_tables_of_a_page_with_their_titles_and_spans(read):
    page = f"""<h2>Towns</h2>{HTML}<table><caption>Rain</caption>
        <tr><th rowspan=2>Area<th colspan=2>Days<tr><th>wet<th>dry
        <tr><td rowspan=2>North<td>10<sup>a</sup><td>20<tr><td>30<td>40</table>"""
    result = read(page, "t.html")
    assert result.part("Towns").columns == TABLE
    assert result.part("Rain").columns == {
        "Area": ["North"] * 2,
        "wet": [10, 30],
        "wet flag": ["(a)", None],
        "dry": [20, 40],
    }


def test_each_member_of_an_archive_stands_alone(read):
    result = read(zipped({"a/t.csv": CSV, "b/t.csv": CSV, "book.xlsx": workbook_bytes(), "../bad.json": "{"}), "t.zip")
    assert {table.part: table.status for table in result.tables} == {
        "a - t.csv": "ok",
        "b - t.csv": "ok",
        "book.xlsx": "ok",
    }
    result = read(zipped({"t.csv": CSV, "bad.json": "{"}), "t.zip")
    assert result.part("t.csv").columns == TABLE and "not valid JSON" in result.part("bad.json").reason


def test_the_limits_of_an_archive(read, monkeypatch):
    assert "expands" in read(zipped({"t.csv": bytes(FREE_EXPANSION_BYTES + 1)}), "t.zip").reason
    assert "Delta table" in read(zipped({"t/_delta_log/0.json": "{}", "t/p.parquet": ""}), "t.zip").reason
    monkeypatch.setattr(archives, "MAX_ARCHIVE_MEMBERS", 1)
    assert "unpack it" in read(zipped({"a.csv": CSV, "b.csv": CSV}), "t.zip").reason


@pytest.mark.parametrize(("name", "write"), [("t.dta", pyreadstat.write_dta), ("t.sav", pyreadstat.write_sav)])
def test_labels_of_variables_and_values(read, tmp_path, monkeypatch, name, write):
    monkeypatch.setattr(labelled, "CELLS_AT_ONCE", 8)
    days = [date(2024, 1, 31), date(2024, 2, 1), None, None]
    frame = pd.DataFrame(
        {"vote": [1, 2, 1, 3], "zip": ["007", "1.10", "", "Köln"], "x": [0.1, None, 3, 4], "day": days}
    )
    labels = {"column_labels": {"vote": "Party chosen"}, "variable_value_labels": {"vote": {1: "Red", 2: "Blue"}}}
    write(frame, tmp_path / name, file_label="Poll", **labels)
    result = read(tmp_path / name)
    assert result.columns == {
        "vote": [1, 2, 1, 3],
        "vote label": ["Red", "Blue", "Red", None],
        "zip": ["007", "1.10", None, "Köln"],
        "x": [0.1, None, 3, 4],
        "day": days,
    }
    assert (result.table.description, result.table.columns[0].description) == ("Poll", "Party chosen")


def test_a_code_for_a_missing_answer_keeps_its_label(read, tmp_path):
    options = {"missing_ranges": {"age": [99]}, "variable_value_labels": {"age": {99: "Refused"}}}
    pyreadstat.write_sav(pd.DataFrame({"age": [30, 99]}), tmp_path / "t.sav", **options)
    assert read(tmp_path / "t.sav").columns == {"age": [30, None], "age label": [None, "Refused"]}


def test_a_sas_transport_file(read, tmp_path):
    pyreadstat.write_xport(pd.DataFrame({"town": ["Bath", "York"], "n": [1.5, 2]}), tmp_path / "t.xpt")
    assert read(tmp_path / "t.xpt").columns == {"town": ["Bath", "York"], "n": [1.5, 2]}


def test_a_missing_extra_is_named_and_the_file_is_read_again_once_it_is_there(read, monkeypatch):
    installed = reading.recipe("t.dta", ReadSettings())
    monkeypatch.setattr(reading, "missing_extra", lambda kind: "statistics")
    assert "install dlorg[statistics]" in read("x", "t.dta").notes
    assert reading.recipe("t.dta", ReadSettings()) != installed


@pytest.mark.parametrize("name", ["t.arrow", "t.orc", "t.avro", "t.dta", "t.sas7bdat", "t.xpt"])
def test_a_damaged_file_is_set_aside_without_being_quoted(read, name):
    reason = read("secret words " * 50, name).reason
    assert "secret" not in reason and "/" not in reason


def test_hidden_sort_keys_and_superscripts_do_not_change_a_figure(read):
    cells = [
        '<span style="display: none">00<span>7</span>1</span>1,200',
        "3,400<sup><a>[12]</a></sup>",
        "560<sup>2</sup>",
    ]
    rows = "".join(f"<tr><td>Town<td>{cell}<td>{n}×10<sup>3</sup><td>10<sup>{n}</sup>" for n, cell in enumerate(cells))
    found = read(f"<table><tr><th>town<th>m<sup>2</sup><th>a<th>b{rows}</table>".encode("utf-8-sig"), "t.html").columns
    assert (found["m (2)"], found["m (2) flag"]) == ([1200, 3400, 560], [None, "[12]", "[2]"])
    assert (found["a"][1], found["b"][2]) == ("1×10^3", "10^2")


@pytest.mark.parametrize(
    ("name", "form", "count", "expected"),
    [
        ("t.dta", "%tm", 769, "2024-02"),
        ("t.dta", "%tq", -1, "1959Q4"),
        ("t.dta", "%tdDD/NN/CCYY", 366, date(1961, 1, 1)),
        ("t.dta", "%tcDDmonCCYY_HH:MM", 90_000_000, datetime(1960, 1, 2, 1)),
        ("t.sav", "MOYR8", 18 * 86_400 + 146_097 * 86_400, date(1982, 11, 1)),
        ("t.xpt", "MONYY7.", 31, date(1960, 2, 1)),
    ],
)
def test_counts_of_days_and_periods_are_spelt_out(read, tmp_path, name, form, count, expected):
    write = {"t.dta": pyreadstat.write_dta, "t.sav": pyreadstat.write_sav, "t.xpt": pyreadstat.write_xport}[name]
    write(pd.DataFrame({"at": [float(count), None], "n": [1, 2]}), tmp_path / name, variable_format={"at": form})
    assert read(tmp_path / name).columns["at"] == [expected, None]


def test_statas_short_floats_and_lettered_missing_values(read, tmp_path):
    pd.DataFrame({"x": [10.2, None]}, dtype="float32").to_stata(tmp_path / "t.dta", write_index=False)
    assert read(tmp_path / "t.dta").columns == {"x": [10.2, None]}
    pyreadstat.write_dta(pd.DataFrame({"x": [1.5, "a"]}), tmp_path / "t.dta", missing_user_values={"x": ["a"]})
    assert read(tmp_path / "t.dta").columns == {"x": [1.5, None]}


def test_the_limits_of_pages_and_xml_workbooks(read, monkeypatch):
    assert "nested" in read("<table><tr><td>" * 40, "t.html").reason
    assert "columns" in read("<table><tr><td colspan=10000>a<td>b</table>", "t.html").reason
    assert "columns" in read(XML.replace("<Cell>", '<Cell ss:Index="10001">', 1), "t.xml").reason
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    laughs = XML.replace("?>", f'?><!DOCTYPE Workbook [<!ENTITY e0 "ha">{entities}]>').replace("Bath", "&e9;")
    assert "damaged" in read(laughs, "t.xml").reason
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1000)
    merged = f"<table><tr><td rowspan=999>{'x' * 50_000}<td>1{'<tr><td>2' * 998}</table>"
    assert "expands" in read(merged, "t.html").reason
    monkeypatch.setattr(markup, "MAX_SHEET_CELLS", 3)
    monkeypatch.setattr(xml_workbooks, "MAX_SHEET_CELLS", 3)
    assert "cells" in read(HTML, "t.html").reason and "cells" in read(XML.partition("</Table>")[0], "t.xml").reason
    monkeypatch.setattr(markup, "MAX_MARKUP_BYTES", 10)
    assert "MB" in read(HTML, "t.html").reason and "MB" in read(XML, "t.xml").reason


def test_the_limits_of_avro_and_labelled_files(read, tmp_path, monkeypatch):
    def avro(kind, values):
        schema = {"type": "record", "name": "t", "fields": [{"name": "a", "type": kind}]}
        fastavro.writer(file := io.BytesIO(), schema, ({"a": value} for value in values), codec="deflate")
        return read(file.getvalue(), "t.avro").reason

    kind, value = "long", 1
    for _ in range(40):
        kind, value = {"type": "array", "items": kind}, [value]
    assert "nested" in avro(kind, [value])
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1000)
    assert "expands" in avro("string", ["x" * 10**6]) and "expands" in avro("null", [None] * 50_000)
    labels = {"n": {1: "x" * 20_000}}
    pyreadstat.write_dta(pd.DataFrame({"n": [1] * 999}), tmp_path / "t.dta", variable_value_labels=labels)
    assert "expands" in read(tmp_path / "t.dta").reason
    monkeypatch.setattr(limits, "MAX_COLUMNS", 1)
    pyreadstat.write_sav(pd.DataFrame(TABLE), tmp_path / "t.sav")
    assert "columns" in read(tmp_path / "t.sav").reason


def test_merged_cells_and_booleans_of_an_xml_workbook(read):
    yes, no = (f'<Cell ss:Index="2"><Data ss:Type="Boolean">{bit}</Data></Cell>' for bit in "10")
    rows = f'<Row><Cell ss:MergeDown="1"><Data ss:Type="String">York</Data></Cell>{yes}</Row><Row>{no}</Row>'
    header = XML_ROWS.partition("</Row>")[0] + "</Row>"
    assert read(XML.replace(XML_ROWS, header + rows), "t.xml").columns == {"town": ["York"] * 2, "n": [True, False]}


def test_raised_cents_are_no_footnote(read):
    page = "<table><tr><th>item<th>price<tr><td>Pan<td>$19<sup>99</sup><tr><td>Lid<td>$5<sup>49</sup></table>"
    assert read(page, "t.html").columns["price"] == ["$19^99", "$5^49"]


def test_a_cell_after_the_end_of_a_row_starts_the_next(read):
    page = "<table><tr><th>town<th>n</tr><tr><td>Ely<td>1</tr><td>Rye<td>2</tr></table>"
    assert read(page, "t.html").columns == {"town": ["Ely", "Rye"], "n": [1, 2]}
