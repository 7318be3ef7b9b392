"""Tables as offices publish them: with headers of several rows, footnotes, and other tables around them."""

import openpyxl
import pytest

from dlorg.ingest import delimited
from dlorg.ingest.read import read_source
from dlorg.settings.read import ReadSettings

FIGURES = "".join(f"Area {chr(65 + n)},{10 + n},{20 + n},{30 + n},{40 + n}\n" for n in range(8))
SERIES = "".join(f"{2010 + n} Q1,{n}.5\n" for n in range(12))


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (",Men,,Women,\nArea,n,%,n,%\n", ["Area", "Men n", "Men %", "Women n", "Women %"]),
        ("Area,Men,,Women,\n,2020,2021,2020,2021\n", ["Area", "Men 2020", "Men 2021", "Women 2020", "Women 2021"]),
        (",Men,,Women,\nArea,2020,2021,2020,2021\n", ["Area", "Men 2020", "Men 2021", "Women 2020", "Women 2021"]),
        ("Area,Day,Day,Day,Day\n,1.1.2021,1.1.2022,1.1.2023,1.1.2024\n", ["Area", *(f"1.1.202{n}" for n in "1234")]),
        (
            "Area,Now,,,Then\n,Low,,High,Low\n,a,b,a,a\n",
            ["Area", "Now Low a", "Now Low b", "Now High a", "Then Low a"],
        ),
        ("4,Visits by area and kind,,,\n,,,,thousands\nArea,a,b,c,d\n", ["Area", "a", "b", "c", "d"]),
        (",All,,,\n,,Food,,\n,,,Fruit,Nuts\n", ["column1", "All", "Food", "Fruit", "Nuts"]),
        ("TIME,2020,2021,2022,2023\nGEO,,,,\n", ["GEO", "2020", "2021", "2022", "2023"]),
        ("Area,a,b,c,d\n,Persons,,,\n", ["Area", "a", "b", "c", "d"]),
        ("Area,a,b,c,d\n----,-,--,-,---\n", ["Area", "a", "b", "c", "d"]),
        ("Well:,N,E,S,W\nArea,,,,\n", ["Area", "N", "E", "S", "W"]),
    ],
)
def test_a_header_of_several_rows(read, header, names):
    result = read(header + FIGURES)
    assert list(result.columns) == names
    assert result.table.rows == 8 and result.types[1:] == ["integer"] * 4


def test_a_first_row_without_figures_is_still_a_row(read):
    assert read(",a,b,c,d\nAruba,,,,\n" + FIGURES).table.rows == 9
    assert read("year,film,role\nTBA,Dune,Paul\n" + "2001,Heat,Neil\n" * 5).table.rows == 6


def test_descriptions_under_the_header(read):
    result = read("GEO,B1,B2,B3,B4\nGeography,All men,All women,All boys,All girls\n" + FIGURES)
    assert [column.description for column in result.table.columns][:2] == ["Geography", "All men"]
    assert result.table.rows == 8


def test_an_unnamed_column_of_flags(read):
    assert list(read("geo,2020,,n\nAT,1.5,p,1\nBE,2.5,,2\nCZ,3.5,e,3\n").columns) == ["geo", "2020", "2020 flag", "n"]


def test_units_under_the_header(read):
    result = read("Area,a,b,c,d\n,(kg),(m),,%\n" + FIGURES)
    assert [column.unit for column in result.table.columns] == ["", "kg", "m", "", "%"]


@pytest.mark.parametrize(
    ("above", "names"),
    [
        ("Title,Ferries\nCode,QX7\nBase,100\nUnit,thousands\nReleased,14-02-2024\nNotes,\n", ["Title", "Ferries"]),
        ("Back,Data 1\nKey,RWTC\nPeriod,Price\n", ["Period", "Price"]),
    ],
)
def test_facts_about_a_series_are_its_caption(read, above, names):
    result = read(above + SERIES)
    assert (list(result.columns), result.table.rows, result.types[1]) == (names, 12, "decimal")
    assert above.splitlines()[1].replace(",", " ") in result.table.caption


@pytest.mark.parametrize(
    "below",
    [
        "".join(f"{n} Estimates include all the late returns.,,,,\n" for n in range(1, 60)),
        "1,Estimates include all the late returns.,,,\n",
        "__________\nQuelle: Landesamt\n",
        "\nSymbol legend:,\nE,use with caution\n:,not available\n\nFootnotes:\n1,Rounded\n",
        "[note 1] Provisional,,,,\n",
    ],
    ids=range(5),
)
def test_footnotes(read, below):
    result = read("Place,All,,,\nSex,Both,,,\nArea,a,b,c,d\n" + FIGURES + below)
    assert result.table.rows == 8 and result.types[1] == "integer" and result.table.caption


def test_entries_that_run_on_do_not_outvote_the_header(read):
    entries = "".join(f"2024-06-1{n},CARD,4.2{n},\n,shop\n,abroad\n" for n in range(5))
    result = read("Account:,Savings\n\nPosted,Details,Out,In\n" + entries)
    assert list(result.columns) == ["Posted", "Details", "Out", "In"] and not result.table.set_aside


ROUTES, CAUSES = "Route,Trips,Share\nNorth,12,60%\nSouth,8,40%\n", "Cause,Days\nWind,14\nRepairs,6\n"
ROUTE_COLUMNS = {"Route": ["North", "South"], "Trips": [12, 8], "Share": [60, 40]}
CAUSE_COLUMNS = {"Cause": ["Wind", "Repairs"], "Days": [14, 6]}
BESIDE = "Trips,,,,Delays,\nRoute,Trips,Share,,Cause,Days\nNorth,12,60%,,Wind,14\nSouth,8,40%,,Repairs,6\n"


def tables(result):
    return {table.part: result.part(table.part).columns for table in result.tables}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f"Trips\n\n{ROUTES}\nDelays\n\n{CAUSES}\nSource: us\n", {"Trips": ROUTE_COLUMNS, "Delays": CAUSE_COLUMNS}),
        (f"Delays\n{CAUSES}\nNote: rough\n\nA/B\n{ROUTES}", {"Delays": CAUSE_COLUMNS, "A B": ROUTE_COLUMNS}),
        (f"{ROUTES}\n{CAUSES}", {"table1": ROUTE_COLUMNS, "table2": CAUSE_COLUMNS}),
        (f"2023\n{CAUSES}\n2024\n{CAUSES}", {"2023": CAUSE_COLUMNS, "2024": CAUSE_COLUMNS}),
        (f"Trips\n{ROUTES}Delays\n{CAUSES}", {"Trips": ROUTE_COLUMNS, "Delays": CAUSE_COLUMNS}),
        (f"Report\n\nTrips\n{ROUTES}\nDelays\n{CAUSES}", {"Trips": ROUTE_COLUMNS, "Delays": CAUSE_COLUMNS}),
        (BESIDE, {"Trips": ROUTE_COLUMNS, "Delays": CAUSE_COLUMNS}),
    ],
    ids=range(7),
)
def test_several_tables_in_one_file(read, content, expected):
    assert tables(read(content)) == expected


@pytest.mark.parametrize(
    "content",
    [
        f"{CAUSES}\n{CAUSES}",
        f"Delays\n{CAUSES}\nDelays\n{CAUSES}",
        f"{CAUSES}\nFog,pending\nIce,3\nSnow,4\n",
        f"Delays\n{CAUSES}\nWinter\nIce,3\nSnow,4\n",
        f"Account,Savings\nBalance,100\nLimit,200\n\n{ROUTES}",
        ",Men,,,Women,\nArea,a,b,,a,b\nx,1,2,,3,4\ny,5,6,,7,8\nz,5,6,,7,8\n",
    ],
    ids=range(6),
)
def test_gaps_in_one_table(read, content):
    assert len(read(content).tables) == 1


def test_a_sheets_corrections_hold_for_each_of_its_tables(tmp_path):
    book = openpyxl.Workbook()
    for line in f"Trips\n{ROUTES}\nDelays\n{CAUSES}".splitlines():
        book.active.append(line.split(","))
    book.save(tmp_path / "b.xlsx")

    def run(**correction):
        settings = ReadSettings(corrections=[{"path": "b.xlsx#Sheet", **correction}])
        return read_source(tmp_path / "b.xlsx", "b.xlsx", tmp_path / "out", settings)

    trips, delays = run(personal={"Cause": True})
    assert (trips.part, delays.part, delays.columns[0].personal) == ("Sheet - Trips", "Sheet - Delays", True)
    assert len(run(header_rows=1)) == 1


def test_a_code_among_the_figures_of_the_first_row_does_not_make_it_a_header(read):
    rows = "".join(f"2019;{code};Place {code};{900 - n};{40 + n}\n" for n, code in enumerate(["ALL", 11, 12, 13, 14]))
    result = read("Orchards;;;;\n;;;Trees;Area\n;;;count;km²\n" + rows)
    assert list(result.columns)[3:] == ["Trees", "Area"]
    assert result.columns["Trees"] == [900, 899, 898, 897, 896]
    assert result.table.columns[4].unit == "km²"


@pytest.mark.parametrize(
    ("above", "names"),
    [
        ("Label,Output of mills\nKey,000123456\nUpdated,2024-01-31\nPeriod,\n", ["Period", "Output of mills"]),
        ("Our data,\nMILLS,Output of mills\nQuarterly,\nreference_date,MILLS\n", ["reference_date", "MILLS"]),
    ],
)
def test_the_last_fact_about_a_series_may_name_its_periods(read, above, names):
    found = read(above + SERIES).columns
    assert list(found) == names and found[names[1]] == [n + 0.5 for n in range(12)]


def test_a_row_under_the_years_names_the_columns_of_labels(read):
    rows = "".join(f"Area {letter},Tonnes,1{n},2{n}\n" for n, letter in enumerate("ABCD"))
    assert list(read("Year,,2020,2021\nRegion,Measure,,\n" + rows).columns) == ["Region", "Measure", "2020", "2021"]
    assert read("Year,2018,2019,2020,2021\nCoast,,,,\n" + FIGURES).columns["Year"][0] == "Coast"


def test_a_name_that_repeats_downwards_continues_the_header(read):
    result = read("Place,Harvest\nPlace,2018,2019,2020,2021\n" + FIGURES)
    assert list(result.columns) == ["Place", "2018", "2019", "2020", "2021"] and result.table.rows == 8


def test_a_fact_above_a_blank_row_is_no_group_of_columns(read):
    rows = "".join(f"Area {letter},1{n},,2{n},p\n" for n, letter in enumerate("ABCDE"))
    result = read("Measure,,Tonnes,,\n,,,,\nTIME,2020,,2021,\nGEO,,,,\n" + rows)
    assert list(result.columns) == ["GEO", "2020", "2021", "2021 flag"]


def test_descriptions_above_figures_with_many_marks(read):
    rows = "".join(f"A{n},{100 + n},{margin},\n" for n, margin in enumerate(["120", "**", "N", "**", "135"]))
    result = read("ID,V1E,V1M,\nPlace,Median rent,Margin of error,\n" + rows)
    assert result.columns["V1M"] == [120, None, None, None, 135]
    assert result.table.columns[1].description == "Median rent"


@pytest.mark.parametrize(
    "below",
    [
        "Taken from the office's database on the third of May,,,,\n",
        "Ask,,,,\n,,us for,,\n,,,,more\n",
        "Made at: noon,,,,\n",
        "注：估计数,,,,\n",
        "+---+---+\n8 rows in set\n",
    ],
)
def test_loose_words_under_full_rows_are_no_rows(read, below):
    result = read("area,a,b,c,d\n" + FIGURES + below)
    assert result.columns["d"] == list(range(40, 48)) and "below the table" in result.notes


def test_a_last_row_without_figures_stays(read):
    assert read("area,a,b,c,d\n" + FIGURES + "Isles of the far north,,,,\n").table.rows == 9


def test_a_rare_delimiter_wins_over_a_usual_one_inside_one_field(read):
    result = read("item^size;colour^shop^n\n" + "hat^S;red^Bath^1\ncap^M;blue^York^2\n", "t.txt")
    assert list(result.columns) == ["item", "size;colour", "shop", "n"]
    assert list(read("x^2,y\n2^2,4\n3^2,9\n").columns) == ["x^2", "y"]


@pytest.mark.parametrize("name", ["t.txt", "t.xls"])
def test_titles_and_notes_do_not_hide_a_table_under_another_name(read, name):
    content = "".join(f"Title {letter}\n" for letter in "ABCDEF") + "area,a,b,c,d\n" + FIGURES + "Source: us\n" * 4
    assert read(content, name).columns == read(content).columns


def test_facts_above_and_below_a_series_of_dates_in_another_language(read):
    days = "".join(f"{day} ENE 2024,{day}.5,{day}\n" for day in range(10, 16))
    result = read(f"Serie,A,B\nUnidad,Euros,Toneladas\n{days}Fuente,Banco,Oficina\n")
    assert result.types == ["date", "decimal", "integer"] and result.columns["B"] == list(range(10, 16))


def test_stacked_tables_need_no_name_for_their_first_column(read):
    table = ",low,high\n2020,1.5,2.5\n2021,3.5,4.5\n2022,5.5,6.5\n"
    assert [(one.part, one.rows) for one in read(f"Rain\n{table}\nSnow\n{table}").tables] == [("Rain", 3), ("Snow", 3)]


def test_a_last_row_without_its_year_stays(read):
    assert read("year,film,role\n2019,Rain,Ann\n2020,Snow,Bea\n2021,Hail,Cy\nTBA,Sleet,Dora\n").table.rows == 4
    assert read("period,n\n" + SERIES + "Next,\n").columns["period"][-1] == "Next"


def test_a_sentence_with_a_comma_is_a_title_of_stacked_tables(read):
    table = "area,a,b,c,d\n" + FIGURES
    result = read(f"These figures were counted by the office, Inc.\n{table}\nLast year\n{table}")
    assert [one.rows for one in result.tables] == [8, 8]


@pytest.mark.parametrize(
    ("encoding", "towns"),
    [
        ("iso8859-2", "Częstochowa Dąbrowa Świnoujście Elbląg Oświęcim Grudziądz"),
        ("koi8-r", "Москва Новосибирск Екатеринбург Казань Челябинск Самара"),
        ("cp874", "กรุงเทพมหานคร เชียงใหม่ ขอนแก่น ภูเก็ต นครราชสีมา"),
    ],
)
def test_older_code_pages(read, encoding, towns):
    content = "town;n\n" + "".join(f"{town};1\n" for town in towns.split())
    assert read(content.encode(encoding)).columns["town"] == towns.split()


LEVELS = "A1;2024-05-01;1.5\nA2;2024-05-02;2.25\nA3;2024-05-03;3.5\n"


@pytest.mark.parametrize("name", ["t.csv", "t.txt"])
@pytest.mark.parametrize("is_direct", [False, True])
@pytest.mark.parametrize(
    "header",
    [
        "gauge;day;level\n",
        "# gauge;day;level\n",
        "#10. The level, in metres\n# gauge;day;level\n",
        "# one;two;three\ngauge;day;level\n",
        "gauge;day;level\n5s;10d;8n\n",
    ],
)
def test_any_number_of_comments_above_a_table(read, monkeypatch, name, is_direct, header):
    monkeypatch.setattr(delimited, "DIRECT_BYTES", 0 if is_direct else 10**6)
    result = read("# River gauges\n" + "# Provisional, and may change\n#\n" * 150 + header + LEVELS, name)
    assert list(result.columns) == ["gauge", "day", "level"] and result.columns["level"] == [1.5, 2.25, 3.5]
    assert result.table.caption.startswith("River gauges") and "lines 1, 2, 3" in result.notes


def test_rows_that_all_start_with_a_number_sign_are_no_comments(read):
    assert read("# ,town\n# 1,Ely\n# 2,Rye\n").columns["town"] == ["Ely", "Rye"]


@pytest.mark.parametrize(
    "details",
    ["4711,ELY,52.4\n", "month,year\n1,2011\n2,2007\n", "id,site,x,y,z,zone,unit\n4711,ELY,52.4,0.3,26,0,mm\n"],
)
def test_details_of_a_station_above_the_header_are_no_rows(read, details):
    result = read(details + "hour,a,b,c,d,e\n" + "".join(f"{n},7,2,9,4,{n}\n" for n in range(9)))
    assert result.columns["e"] == list(range(9)) and "above the table" in result.notes


@pytest.mark.parametrize(("last", "rows"), [("-3.25", 4), ("80.00", 5)])
def test_a_total_with_a_further_word_must_be_the_sum(read, last, rows):
    assert read(f"item,amount\nRent,-9.50\nPay,8.00\nTea,-0.75\nBus,-1.00\nMonth total,{last}\n").table.rows == rows


def test_a_long_title_page_in_german_is_skipped(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Inhalt"
    book.active["A1"], book.active["A25"], book.active["A50"] = "Amt", "Ernte", "Nachdruck gestattet"
    sheet = book.create_sheet("Ernte")
    for row in [("Ort", "n"), ("Ulm", 1)]:
        sheet.append(row)
    book.save(tmp_path / "b.xlsx")
    assert read(tmp_path / "b.xlsx").columns == {"Ort": ["Ulm"], "n": [1]}


def test_spaces_between_the_fields_of_rows_with_names(read):
    result = read('"town" "n"\n"a" "Ely, Cambs" 1.5\n"b" "Rye" 2.5\n"c" "Deal" 4\n', "t.txt")
    assert result.columns == {"column1": ["a", "b", "c"], "town": ["Ely, Cambs", "Rye", "Deal"], "n": [1.5, 2.5, 4]}
