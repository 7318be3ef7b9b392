"""Tables as offices publish them: with headers of several rows, footnotes, and other tables around them."""

import openpyxl
import pytest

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
