"""What statements and official tables have around their figures, and how they spell them."""

import json
from datetime import date, datetime

import openpyxl
import pytest

from dlorg.ingest import delimited
from tests.ingest.texts import column

FIGURES = "".join(f"Area {chr(65 + n)},{10 + n},{20 + n},{30 + n}\n" for n in range(5))
ENTRIES = "15/01/2024,Shop,-20.50,979.50\n16/01/2024,Pay,500.00,1479.50\n17/01/2024,Rent,-400.00,1079.50\n"


@pytest.fixture(params=["careful", "direct"])
def either_reader(request, monkeypatch):
    if request.param == "direct":
        monkeypatch.setattr(delimited, "DIRECT_BYTES", 0)


@pytest.mark.parametrize("repeats", [1, 600])
@pytest.mark.parametrize(
    ("values", "numbers", "unit"),
    [
        (["–0,5", "– 1,25", "+ 2,0"], [-0.5, -1.25, 2], ""),
        (["100,00+", "1.020,50 -", "3,10"], [100, -1020.5, 3.1], ""),
        (["1'200.–", "35.50", "-12.--"], [1200, 35.5, -12], ""),
        (["€ 12,-", "€ -1.200,-", "€ 13,50"], [12, -1200, 13.5], "€"),
        (["$ (3.25)", "$ -", "$1,200.50"], [-3.25, None, 1200.5], "$"),
        (["(2.5)%", "3.0%"], [-2.5, 3], "%"),
        (["12,50- EUR", "3,10 EUR"], [-12.5, 3.1], "EUR"),
        (["CAD 12.50", "CAD -1,300.00"], [12.5, -1300], "CAD"),
        (["Rs.1,200", "Rs.-50"], [1200, -50], "Rs."),
        (["±4,120", "±12"], [4120, 12], "±"),
        (["12,5 ‰", "0,4 ‰"], [12.5, 0.4], "‰"),
    ],
)
def test_signs_and_units(read, values, numbers, unit, repeats):
    result = read(column(values * repeats))
    assert result.columns["x"] == numbers * repeats and result.table.columns[1].unit == unit


@pytest.mark.parametrize(
    ("values", "numbers", "flags"),
    [
        (["1,250.00 Dr", "85.50 Cr", "500 Dr"], [1250, 85.5, 500], ["Dr", "Cr", "Dr"]),
        (["12.10", "3.50CR"], [12.1, 3.5], [None, "CR"]),
        (["1.000,00 C", "850,10 C"], [1000, 850.1], ["C", "C"]),
        (["900,00 S", "2.300,50 H"], [900, 2300.5], ["S", "H"]),
        (["13.1¹", "10.5 2)", "7.5 P", "1.5"], [13.1, 10.5, 7.5, 1.5], ["¹", "2)", "P", None]),
        (["6 b", ":", "71"], [6, None, 71], ["b", None, None]),
        (["1.5 bi", ": @C", ": m", "2.5"], [1.5, None, None, 2.5], ["bi", "@C", "m", None]),
    ],
)
def test_flags_give_no_sign(read, values, numbers, flags):
    columns = read(column(values)).columns
    assert columns["x"] == numbers and columns["x flag"] == flags


@pytest.mark.parametrize(
    "values",
    [
        ["2019", "2021-", "2020"],
        ["18-", "65+"],
        ["1.2 bn", "500"],
        ["1.2 m", "800"],
        ["10²", "10³", "5"],
        ["45 (9)", "12 (3)"],
        ["33.90 S", "12.05 S"],
        ["12 C", "14 D"],
        ["Rp 1.000", "Rp 25.000"],
    ],
)
def test_lookalikes_stay_text(read, values):
    assert read(column(values), header_rows=1).columns["x"] == values


def test_points_that_may_part_thousands(read):
    alone = read(column(["1.200", "987", "12.345"]))
    assert alone.columns["x"] == ["1.200", "987", "12.345"] and "thousands separator" in alone.notes
    assert read("a\tx\n0,5\t1.200\n1,5\t987\n").columns["x"] == [1200, 987]
    assert read("a\tx\n0.5\t1.200\n1.5\t987\n").columns["x"] == [1.2, 987]
    assert read(column(["1.200", "0", "12.345"])).columns["x"] == [1.2, 0, 12.345]


def test_no_mark_is_usual_under_accented_names(read):
    assert read("měna|kurz\ndolar|15,312\nreal|4,541\n").columns["kurz"] == ["15,312", "4,541"]
    assert read("town|people\nAa|15,312\nBb|4,541\n").columns["people"] == [15312, 4541]
    assert read("a\tb\n1.283.155\t640.155\n987\t487\n").columns["b"] == [640155, 487]


def test_numbers_in_json_have_decimal_points(read):
    assert read('[{"x": 1.200}, {"x": 987}]', "t.json").columns["x"] == [1.2, 987]


def test_a_mark_that_is_not_understood_is_named(read):
    assert 'row 2 holds "▲1.5"' in read(column(["2.5", "▲1.5", "▼0.5"])).notes
    assert not read(column(["2.5 kg", "1.5 kg"])).notes


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("Tue, 02 Jan 2024 10:00:00 GMT", datetime(2024, 1, 2, 10)),
        ("2024-01-02 10:00:00 +0100", datetime(2024, 1, 2, 9)),
        ("1/13/2024, 12:05:00 AM", datetime(2024, 1, 13, 0, 5)),
        ("13.01.2024 10:15 Uhr", datetime(2024, 1, 13, 10, 15)),
        ("January 2nd, 2024 at 3:04pm", datetime(2024, 1, 2, 15, 4)),
        ("02JAN2024:08:30:00", datetime(2024, 1, 2, 8, 30)),
        ("02jan2024", date(2024, 1, 2)),
        ("mardi 6 février 2024", date(2024, 2, 6)),
        ("Montag, 15. Januar 2024", date(2024, 1, 15)),
        ("2024. február 6.", date(2024, 2, 6)),
        ("seit 15. Januar 2024", "seit 15. Januar 2024"),
    ],
)
def test_further_dates(read, value, expected):
    assert read(column([value] * 2)).columns["x"] == [expected] * 2


def test_eight_digits_are_dates_only_under_such_a_name(read):
    days = ["20240131", "20240229"]
    assert read(column(days, "Buchungsdatum")).columns["Buchungsdatum"] == [date(2024, 1, 31), date(2024, 2, 29)]
    assert read(column(days, "date_key")).types[1] == read(column([*days, "20240231"], "date")).types[1] == "integer"
    assert read(column([*days * 600, "20240231"], "date")).columns["date"][-1] == 20240231


def test_packed_dimensions(read, either_reader):
    rows = "A,PC,AT\t5.4 \t6.2 b\nA,NR,01\t: \t7.5 \n" * 600
    columns = read(f"freq,unit,geo\\TIME_PERIOD\t2020 \t2021 \n{rows}A,PC,x,y\t1 \t2 \nQ\t1 \t2 \n", "t.tsv").columns
    assert list(columns) == ["freq", "unit", "geo", "2020", "2021", "2021 flag"]
    assert [values[1] for values in columns.values()] == ["A", "NR", "01", None, 7.5, None]
    assert columns["geo"][-2:] == ["x,y", None] and columns["freq"][-1] == "Q"


def test_packed_dimensions_in_a_small_file(read):
    assert read("sex,age\\time\t2020\nF,Y15\t1\nM,Y16\t2\n").columns == {
        "sex": ["F", "M"],
        "age": ["Y15", "Y16"],
        "2020": [1, 2],
    }
    assert len(read("sex,age\\time\t2020\nF\t1\nM,Y16\t2\n", delimiter="\t").columns) == 2


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Area,a,b,c\nA,1,2,3\n", ["Area", "a", "b", "c"]),
        ("Area,a,b,c\n1,2,3,4\n", ["Area", "a", "b", "c"]),
        ("Area,a,b,c\n(1),(2),(3),(4)\n", ["Area", "a", "b", "c"]),
        ("Area,Quarter,,\n,1,2,3\n", ["Area", "1", "2", "3"]),
        ("Area,a,b,c\n,kg,kg,%\nAs of,2024-03-31,2024-03-31,2023-12-31\n", ["Area", "a", "b", "c"]),
        ("Area,Sum,,Fee\nArea,Net,Gross,\nArea,2024-03-31,2024-03-31,2023-12-31\n", ["Area", "Net", "Gross", "Fee"]),
        ("Area,a,b,c\nRégion,Total,Hommes,Femmes\n", ["Area", "a", "b", "c"]),
        ("Area,Size,People,\nArea,Size,men,women\nArea,km²,number,\n", ["Area", "Size", "men", "women"]),
        ("Area,202401,202402,202403\n", ["Area", "202401", "202402", "202403"]),
    ],
)
def test_numbers_and_dates_in_a_header(read, header, names):
    result = read(header + FIGURES)
    assert list(result.columns) == names and result.table.rows == 5 and result.types[1:] == ["integer"] * 3


def test_a_first_row_that_counts_up_by_chance(read):
    assert read("Area,a,b,c\nNorth,1,2,3\n" + FIGURES).table.rows == 6
    assert read("id,a,b,c\nA,1,2,3\nB,4,5,6\nC,7,8,9\n").table.rows == 3
    assert read("a,b,c\n1,2,3\n4,5,6\n7,8,9\n").table.rows == 3
    assert read("a,b,c\n1,2,3\nabout four,5,6\n7,8,9\n").table.rows == 3


def test_dates_under_merged_names_describe_the_columns(read, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Fund", "Assets", None], [None, "Net", "Gross"], [None, date(2024, 3, 31), date(2023, 12, 31)]):
        book.active.append(row)
    for number in range(4):
        book.active.append([f"Fund {number}", 10.5, number])
    book.active.merge_cells("A1:A3")
    book.save(tmp_path / "t.xlsx")
    described = {column.name: column.description for column in read(tmp_path / "t.xlsx").table.columns}
    assert described == {"Fund": "", "Net": "2024-03-31", "Gross": "2023-12-31"}


def test_period_codes_are_no_identity_numbers(read):
    text = ";2024M02;2024M01\n" + "".join(f"{name};1114,674;1113,807\n" for name in ("Pan", "Sal", "Ropa"))
    assert read(text).columns["2024M02"] == [1114.674] * 3


def test_many_facts_of_which_some_are_numbers(read):
    facts = "Unit,000\nType,Trend\nKind,Stock\nFrequency,Month\nMonth,1\nStart,2020-01-01\nCount,4\n"
    rows = "".join(f"2020-0{month}-01,{month}.5\n" for month in range(1, 5))
    assert read(",Employed\n" + facts + rows).columns["Employed"] == [1.5, 2.5, 3.5, 4.5]


def test_flagged_figures_show_where_the_header_ends(read):
    rows = "Aa,1.5 p,2.5 p,3.5 p,1.1\nBb,1.1 e,2.1,3.1 p,2.1 p\nCc,: c,2.2 e,3.2 p,3.1 p\n"
    assert read("Area,Men,,Women,\n,2021,2022,2021,2022\n" + rows).columns["Men 2022"] == [2.5, 2.1, 2.2]
    entries = "Shop,20.50 DR,979.50 CR\nPay,500.00 CR,1479.50 CR\nRent,400.25 DR,1079.25 CR\n"
    assert read("Statement\nAccount,123\n\nText,Amount,Balance\n" + entries).columns["Amount"] == [20.5, 500, 400.25]


def test_depths_and_times_name_columns(read):
    assert list(read("Site,0.5 m,1.5 m,2.5 s\n" + FIGURES).columns) == ["Site", "0.5 m", "1.5 m", "2.5 s"]


def test_flags_before_their_figures(read):
    columns = read("Country,2019,,2020,\nAruba,(B),4.5,,5.4\nBenin,,5.4,,5.8\nChile,,7.2,,9.8\n").columns
    assert list(columns) == ["Country", "2019 flag", "2019", "2020"] and columns["2019"] == [4.5, 5.4, 7.2]


@pytest.mark.parametrize("first", ["Persons", "1 000"])
def test_headings_among_the_figures(read, first, either_reader):
    result = read(f"Area,a,b,c\n,{first},,\n{FIGURES},Change in %,,\n{FIGURES}")
    assert result.columns["section"] == [first] * 5 + ["Change in %"] * 5
    assert result.types[1:4] == ["integer"] * 3 and not result.table.columns[1].unit


def test_balances_around_a_statement(read, either_reader):
    closing = ",Totals,79.50,\nClosing balance,,,1079.50\n"
    result = read(f"Date,Text,Amount,Balance\nOpening balance,,,1000.00\n{ENTRIES}{closing}")
    assert result.table.rows == 3 and result.types[0] == "date" and "lines 2, 6, 7: totals" in result.notes


def test_balances_stay_rows_where_the_layout_is_stated(read):
    text = f"Date,Text,Amount,Balance\n,Opening balance,,1000.00\n{ENTRIES},Closing balance,,1079.50\n"
    assert (read(text).table.rows, read(text, header_rows=1, footer_rows=0).table.rows) == (3, 5)


def test_entries_that_only_sound_like_balances(read):
    for last in ("18/01/2024,Closing balance,0,1079.50\n", ",Balance transfer,-5.00,1074.50\n"):
        assert read(f"Date,Text,Amount,Balance\n{ENTRIES}{last}").table.rows == 4


@pytest.mark.parametrize(
    ("last", "rows"),
    [("Ogółem,60,110,160", 5), ("Ensemble,60,110,160", 5), ("All Saints,61,111,161", 6), ("Total exports,70,1,2", 6)],
)
def test_totals_in_other_words(read, last, rows):
    assert read(f"Area,a,b,c\n{FIGURES}{last}\n").table.rows == rows


@pytest.mark.parametrize(
    "below",
    [
        "Total,60,110,160\nAverage,12,22,32\n",
        "1/ Preliminary.\n",
        "注) 推計値,,,\n",
        "\nLast change:\n20240222 08:00\n",
    ],
)
def test_further_endings(read, below):
    assert read(f"Area,a,b,c\n{FIGURES}{below}").table.rows == 5


def test_rules_and_page_numbers(read, either_reader):
    rule = "********,******,*****,*****\n"
    result = read(f"Area,a,b,c\n{rule}{FIGURES}Page 1 of 2,,,\n{FIGURES}{rule}")
    assert result.table.rows == 10 and result.types[1:] == ["integer"] * 3


def test_a_table_directly_below_another(read):
    result = read(f"Area,a,b,c\n{FIGURES}Day,Text,Amount\n2024-02-15,Fee,2.4\n2024-03-14,Tax,3.75\n")
    assert [(table.rows, len(table.columns)) for table in result.tables] == [(5, 4), (2, 3)]


def test_a_list_of_countries_keeps_its_first_row(read):
    rows = "FR,France\nES,Spain\nIT,Italy\n"
    assert read("DE,Germany\n" + rows).table.rows == 4 and read("ISO,Nation\n" + rows).table.rows == 3


@pytest.mark.parametrize(
    ("document", "columns"),
    [
        ({"note": "x", "index": {"2023": 1.5, "2024": 2.5}}, {"key": ["2023", "2024"], "value": [1.5, 2.5]}),
        (
            {"base": "EUR", "rates": {"2024-01": {"a": 1}, "2024-02": {"a": 2}}},
            {"key": ["2024-01", "2024-02"], "a": [1, 2]},
        ),
        ({"columnHeaders": [{"name": "a"}, {"name": "b"}], "rows": [[1, 2], [3, 4]]}, {"a": [1, 3], "b": [2, 4]}),
        ([{"table": "A", "rates": [{"mid": 1.5}, {"mid": 2.5}]}], {"table": ["A", "A"], "mid": [1.5, 2.5]}),
    ],
)
def test_series_in_json(read, document, columns):
    assert read(json.dumps(document), "t.json").columns == columns
