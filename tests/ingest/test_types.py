import csv
import io
import re
import unicodedata
from datetime import date, datetime

import pyarrow.parquet as pq
import pytest

from dlorg.ingest import cells, plan, staging
from dlorg.ingest.engine import open_cursor


def column(values, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(
        [("key", "x"), *((f"k{n}", value) for n, value in enumerate(values))]
    )
    return text.getvalue()


CONVERTED = [
    (["1,2 Mio. €", "3 Mrd. €", "850 Tsd. €"], [1.2e6, 3e9, 850e3]),
    (["1.25 Mio. CHF", "2 Million CHF"], [1.25e6, 2e6]),
    (["- $13.50", "+ $2.25"], [-13.5, 2.25]),
    (["1’200.50", "-3’400.00"], [1200.5, -3400.0]),
    (["Tuesday, Sept. 3rd, 2024", "Oct. 4, 2024"], [date(2024, 9, 3), date(2024, 10, 4)]),
    (["1st August 2024", "Mon 23rd Dec 2024"], [date(2024, 8, 1), date(2024, 12, 23)]),
    (["14. März 2024 9:05", "2. Okt. 2024 19:30:01"], [datetime(2024, 3, 14, 9, 5), datetime(2024, 10, 2, 19, 30, 1)]),
    (["2024. 03. 14.", "2024. 04. 02."], [date(2024, 3, 14), date(2024, 4, 2)]),
    (["14. 3. 2024", "2. 4. 2024"], [date(2024, 3, 14), date(2024, 4, 2)]),
    (["-1 011,45 PLN", "12,00 PLN"], [-1011.45, 12.0]),
    (["1,250.40 руб.", "3.50 руб."], [1250.4, 3.5]),
    (["1.2M SEK", "40 SEK"], [1200000.0, 40.0]),
    (["%4,25", "%12,5"], [4.25, 12.5]),
    (["7.25", "no data", "ns", "Not available"], [7.25, None, None, None]),
    (["2023年10月1日", "2024年01月31日"], [date(2023, 10, 1), date(2024, 1, 31)]),
    (["1", "-2", "+3", ""], [1, -2, 3, None]),
    (["12.0", "3.00"], [12, 3]),
    (["1.5", ".5", "2e-3", "1.2345E+03"], [1.5, 0.5, 0.002, 1234.5]),
    (["123456789012345678", "1"], [123456789012345678, 1]),
    (["1,234.5", "12"], [1234.5, 12.0]),
    (["1,234", "12"], [1234, 12]),
    (["12,34,567", "1"], [1234567, 1]),
    (["1.234,5", "0,25"], [1234.5, 0.25]),
    (["1\xa0234,5", "1\u202f000"], [1234.5, 1000.0]),
    (["1'234.5", "2"], [1234.5, 2.0]),
    (["1,5E-03", "2"], [0.0015, 2.0]),
    (["(3.25)", "4"], [-3.25, 4.0]),
    (["3.25-", "4"], [-3.25, 4.0]),
    (["−3", "4"], [-3, 4]),
    (["$1,200.50", "-$3", "$-4"], [1200.5, -3.0, -4.0]),
    ([" 7 ", "NA", "#DIV/0!", "n/a"], [7, None, None, None]),
    (["5%", "7.5 %", "0", "-.5%"], [5.0, 7.5, 0.0, -0.5]),
    (["$1.2M", "$950K", "$3", "-$1.005 billion"], [1_200_000.0, 950_000.0, 3.0, -1_005_000_000.0]),
    (["R$ 1.200,50", "R$ 3"], [1200.5, 3.0]),
    (["12 Kč", "1 300 Kč"], [12, 1300]),
    (["311.5", ":", "[c]", "…", "x", "inf"], [311.5, None, None, None, None, None]),
    (["311.5", "320.10 p", ": c", "4*"], [311.5, 320.1, None, 4.0]),
    (["0.30000000000000004", "1.000000000000000056e-01", "40.712775999999998"], [0.1 + 0.2, 0.1, 40.712776]),
    (["0.5", ".8620071411132813"], [0.5, 0.86200714111328125]),
    (["31,655.0", "1,580.2E", "F"], [31655.0, 1580.2, None]),
    (["311.5 p", "20.25 p"], [311.5, 20.25]),
    (["1.5", "1.50", "2"], [1.5, 1.5, 2.0]),
    (["14 févr. 2024", "1er août 2024"], [date(2024, 2, 14), date(2024, 8, 1)]),
    (["1. März 2024", "2. Okt. 2024"], [date(2024, 3, 1), date(2024, 10, 2)]),
    (["3 de mayo de 2024", "4 de enero de 2024"], [date(2024, 5, 3), date(2024, 1, 4)]),
    (['="0041235"', '=""', "7"], ["0041235", None, "7"]),
    (["TRUE", "false"], [True, False]),
    (["2024-01-31", "0001-01-01"], [date(2024, 1, 31), date(1, 1, 1)]),
    (["31/01/2024", "1/2/2024"], [date(2024, 1, 31), date(2024, 2, 1)]),
    (["1/31/2024", "1/2/2024"], [date(2024, 1, 31), date(2024, 1, 2)]),
    (["01.02.2024"], [date(2024, 2, 1)]),
    (["2024/1/31"], [date(2024, 1, 31)]),
    (["31 Jan 2024", "March 1, 2024", "02-FEB-2024"], [date(2024, 1, 31), date(2024, 3, 1), date(2024, 2, 2)]),
    (["2024-01-31", "2024-01-31T10:00:01.5"], [datetime(2024, 1, 31), datetime(2024, 1, 31, 10, 0, 1, 500000)]),
    (["2024-01-31T10:00:00+02:00", "2024-01-31 10:00Z"], [datetime(2024, 1, 31, 8), datetime(2024, 1, 31, 10)]),
    (["1/31/2024 1:05 PM", "1/2/2024"], [datetime(2024, 1, 31, 13, 5), datetime(2024, 1, 2)]),
]
KEPT = [
    (["00123", "04567"], ""),
    (["89440000000000000011", "89440000000000000012"], ""),
    (["+4420794600", "+4420794601"], ""),
    (["+44", "+1"], ""),
    (["612 345 678", "699 000 111"], ""),
    (["192.168.100.200", "10.100.100.100"], ""),
    (["2310009E13", "4930451E10"], None),
    (["NA", "EU"], ""),
    (["yes", "no"], ""),
    (["12-03-04", "11-05-06"], "two-digit years"),
    (["24/03/20", "25/03/20"], "two-digit years"),
    (["01/01/2025", "02/01/2025", "03/01/2025"], "day and month are ambiguous"),
    (["31/01/2024", "01/31/2024"], "mixed spellings"),
    (["2023-02-28", "2023-02-30"], "no real dates"),
    (["1", "2", "3", "about 4"], 'row 4 holds "about 4"'),
    (["1", "2", "3", "ask Jo Doe"], 'row 4 holds a value of the form "xxx Xx Xxx"'),
    (["1", "2", "3", "b. 1984-03-02"], 'form "x. 9999-99-99"'),
    (["1", "9 €"], "mixed spellings or units"),
    (["$1", "£2"], "mixed spellings or units"),
    (["0.5", "1234567890123456789"], None),
    (["5%", "7.5"], 'row 2 holds "7.5"'),
    (["PHP 7.4", "PHP 8.1"], ""),
    (["NC", "ND"], ""),
    (["EUR1", "EUR2"], ""),
    (["1E01", "2E02", "3E10"], ""),
    (["0.5", "99999999999999.99"], "more digits"),
    (["0.5", "0.1234567890123456789"], "more digits"),
    (["0.5", "1e-400"], None),
    (["1", "22", "X"], None),
    (["12 kg", "14 kg"], ""),
    (["101", "35E", "280"], None),
    (["0.5M", "1.5M"], None),
    (["1080p", "720p", "480"], None),
    (["120 s", "140 s"], ""),
    (["12", "14 b", "7"], None),
    (["3 listopad 2024", "4 listopad 2024"], ""),  # November in Polish, and October in Croatian
]


@pytest.mark.parametrize(("values", "expected"), CONVERTED)
def test_spellings_give_their_values(read, values, expected):
    found = read(column(values), header_rows=1).columns["x"]
    assert found == expected
    assert list(map(type, found)) == list(map(type, expected))


def test_spellings_mean_the_same_to_duckdb(read, monkeypatch):
    monkeypatch.setattr(staging, "SAMPLE_ROWS", 1)
    for values, expected in CONVERTED:
        assert read(column(values), header_rows=1).columns["x"] == expected
    for values, _ in KEPT:
        assert read(column(values), header_rows=1).columns["x"] == values


@pytest.mark.parametrize(("values", "why"), KEPT)
def test_doubtful_values_stay_text(read, values, why):
    result = read(column(values), header_rows=1)
    assert result.columns["x"] == values
    note = result.table.columns[1].note
    assert why is None or (why in note if why else not note)


@pytest.mark.parametrize(
    ("usual", "late", "expected"),
    [
        ("4", "2.6", (4.0, 2.6)),
        ("4", "007", ("4", "007")),
        ("4", "1_0", ("4", "1_0")),
        ("4.5", "01.5", ("4.5", "01.5")),
        ("4.5", "1.5.2", ("4.5", "1.5.2")),
        ("4", "NA", (4, None)),
        ("", "5", (None, 5)),
        ("NA", "5", (None, 5)),
        ("NA", "EU", ("NA", "EU")),
        ("1.234", "1.234,5", (1234.0, 1234.5)),
        ("01/02/2024", "01/13/2024", (date(2024, 1, 2), date(2024, 1, 13))),
    ],
)
def test_one_late_value_changes_the_type(read, usual, late, expected):
    found = read(column([usual] * 3000 + [late], ";")).columns["x"]
    assert (found[0], found[-1]) == expected
    assert len(found) == 3001


def test_the_rest_of_the_file_settles_an_ambiguous_column(read):
    assert read("a;b\n1.234;0,5\n").columns["a"] == [1234]
    assert read("a;b\n1.234;0.5\n").columns["a"] == [1.234]
    assert read("a,b\n01/02/2024,02/13/2024\n").columns["a"] == [date(2024, 1, 2)]
    unsettled = read("a;b\n1.234;x\n")
    assert unsettled.columns["a"] == ["1.234"]
    assert "set decimal" in unsettled.notes


def test_corrections_settle_the_rest(read):
    text = "day;zip;price;serial;share;code\n24/03/20;12345;1.234;45375;5%;-99\n25/03/20;12346;2.000;45376;7.5%;1\n"
    types = {"zip": "text", "serial": "date", "share": "decimal", "absent": "text"}
    result = read(text, date_format="%d/%m/%y", decimal=",", missing=["-99"], types=types)
    assert [values[0] for values in result.columns.values()] == [
        date(2020, 3, 24),
        "12345",
        1234,
        date(2024, 3, 24),
        5.0,
        None,
    ]
    assert "lacks: absent" in result.notes


@pytest.mark.parametrize("missing", ["", "NA"])
def test_a_small_table_is_written_as_duckdb_would(read, monkeypatch, missing):
    plain = [values for values, _ in (*CONVERTED, *KEPT)] + [[" e\u0301\xa0", "\0"], ["-01", "-0"], [""]]
    contents = [column([*values, missing] * 5) for values in plain] + ["a,b\n", "a,b\n1\n2\n"]
    quick = [read(content, header_rows=1) for content in contents]
    monkeypatch.setattr(plan.ConversionPlan, "is_small_and_plain", False)
    for content, result in zip(contents, quick, strict=True):
        slow = read(content, header_rows=1)
        assert result.table == slow.table
        assert pq.read_table(result.folder / "0.parquet").equals(pq.read_table(slow.folder / "0.parquet"))


def test_counts_with_suffixes(read):
    assert read(column(["1.2M", "800K", "12"])).columns["x"] == [1_200_000, 800_000, 12]


def test_outline_numbers_stay_text(read):
    assert read(column(["1.1", "1.2", "1.10"])).columns["x"] == ["1.1", "1.2", "1.10"]


def test_flags_and_units_are_kept_apart(read):
    result = read("geo,2021,share\nAT,311.5,5%\nBE,402.3 e,6%\nCZ,: c,7%\n")
    assert list(result.columns) == ["geo", "2021", "2021 flag", "share"]
    assert result.columns["2021 flag"] == [None, "e", "c"]
    assert [column.unit for column in result.table.columns] == ["", "", "", "%"]


def test_no_value_of_a_personal_column_is_named(read):
    result = read(column(["1", "2", "3", "retired"]), personal={"x": True})
    assert "row 4 holds something else" in result.notes


def test_a_stated_type_never_costs_a_value(read):
    result = read(column(["1", "many"]), types={"x": "integer"})
    assert result.columns["x"] == ["1", "many"]
    assert "not every value" in result.notes


def test_the_characters_that_skip_cleaning_need_none():
    settled = re.findall(f"[{cells.SETTLED}]", "".join(map(chr, range(0x10000))))
    text = "".join(f"e{character}가{character}" for character in settled) + "."
    assert len(settled) > 30_000 and cells.clean(text) == text
    assert not any(map(unicodedata.combining, settled))


def test_cleaning_is_the_same_in_python_and_sql():
    texts = ["a", " a ", "a\t", "e\u0301\0b", "a\xa0b\xa0", "\ufeffa", " ", "a\nb\r\n", "\u3000漢", "\x1b[1m", "a\0"]
    texts += ["é", "é ", " é", "é\0é", "é\u202fé", "\u212b", "é\u200b"]
    with open_cursor() as cursor:
        found = cursor.execute(f"select {cells.clean_sql('c')} from unnest(?) t(c)", [texts]).fetchall()
    assert [value for (value,) in found] == [cells.clean(text) or None for text in texts]


def test_a_column_of_years_settles_two_digit_years(read):
    found = read("season,aired\n1999,1/11/99\n1999,1/25/99\n2003,2/3/03\n2003,\n").columns["aired"]
    assert found == [date(1999, 1, 11), date(1999, 1, 25), date(2003, 2, 3), None]


@pytest.mark.parametrize(
    "rows",
    [
        "1999,1/11/99\n1999,2/12/99\n",  # day and month are still open
        "1950,1/25/50\n1951,1/26/51\n",  # the format would give another century
        "2001,1/25/99\n2002,1/26/99\n",  # the years are of something else
    ],
)
def test_years_that_do_not_settle_the_dates_leave_them_text(read, rows):
    assert read(f"season,aired\n{rows}").columns["aired"] == [line.split(",")[1] for line in rows.split()]


def test_a_late_row_of_another_century_keeps_the_dates_text(read, monkeypatch):
    monkeypatch.setattr(staging, "SAMPLE_ROWS", 2)
    rows = "1999,1/25/99\n1999,1/26/99\n" * 300
    assert read(f"season,aired\n{rows}").columns["aired"][-1] == date(1999, 1, 26)
    assert read(f"season,aired\n{rows}1950,1/27/50\n").columns["aired"][-1] == "1/27/50"
