"""Generated titles and coverage, from files that are really read and profiled."""

import json

import pytest
from typer.testing import CliRunner

from dlorg.cli.find import commands
from dlorg.discovery.places import place_codes
from dlorg.lake.titles import common_title
from dlorg.records.coverage import Coverage
from tests.store.office import Office, table

ALL_STATES = sorted(code[3:] for code in place_codes() if code.startswith("US-"))


def rows(**columns):
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


PERMITS = rows(
    id=[1, 2, 3, 4],
    permit_typ=["roof", "fence", "roof", "pool"],
    fee=[10.5, 20.5, 30.5, 5.5],
    district=["a", "b", "c", "a"],
    issued=["2019-02-01", "2020-01-05", "2021-07-07", "2023-11-30"],
    expires=["2029-02-01", "2030-01-05", "2031-07-07", "2033-11-30"],
)
NAMED = {
    "t3fe09ac1.csv": "Permit type (roof, fence, pool) and fee by district, 2019 to 2023",
    "Copy of dept_budget_FY2021_v2_final.csv": "Department budget FY2021",
    "marriage/raw/women.csv": "Marriage: women",
    "hate-crimes/hate_crimes_data.csv": "Hate crimes",
    "air-quality/data.csv": "Air quality",
    "world-cup/wc-20140609-140000.csv": "World cup, 2014-06-09 14:00",
    "stock/2024/03/pallets.csv": "Stock: pallets, 2024-03",
    "Todesfälle_in_Deutschland.csv": "Todesfälle in Deutschland",
    "puerto-rico-ferries.csv": "Puerto Rico ferries",
    "departamento_de_residencia.csv": "Departamento de residencia",
    "人口.csv": "人口",
    "r-and-d-spending-trends.csv": "R&D spending trends",
}
COVERED = {
    "months": (rows(month=["2019-03", "2020-11"], n=[1, 2]), Coverage(start="2019-03", end="2020-11")),
    "school": (rows(school_year=["2009-10", "2011-12"], n=[1, 2]), Coverage(start="2009", end="2012")),
    "quarters": (rows(quarter=["2019Q4", "2020Q1"], n=[1, 2]), Coverage(start="2019", end="2020")),
    "wide": ([["crop", "yield_1990", "yield_2005"], ["oat", 1, 2]], Coverage(start="1990", end="2005")),
    "bands": ([["crop", "under 1000", "under 1950", "under 2000"], ["oat", 1, 2, 3]], Coverage()),
    "clock": (rows(time=[1800, 1930, 2015], price=[1999, 2005, 2010]), Coverage()),
    "births": (rows(date_of_birth=["1980-01-02", "1991-03-04"], birth_year=[1980, 1991]), Coverage()),
    "unset": (
        rows(day=["1900-01-01", "2020-01-02", "2020-01-03", "2020-01-04", "2020-02-05", "9999-12-31"], n=range(6)),
        Coverage(start="2020-01-02", end="2020-02-05"),
    ),
    "codes": (rows(country=["DEU", "FRA"], n=[1, 2]), Coverage(countries=("France", "Germany"))),
    "state": (
        rows(state=["Georgia", "OH"], n=[1, 2]),
        Coverage(countries=("United States",), regions=("Georgia", "Ohio")),
    ),
    "nation": (rows(country=["Georgia", "Georgia"], n=[1, 2]), Coverage(countries=("Georgia",))),
    "alberta": (rows(state=["AB", "AB"], country=["Canada", "Canada"]), Coverage(countries=("Canada",))),
    "doubt": (rows(state=["WA", "WA"], n=[1, 2]), Coverage()),
    "compass": (rows(region=["North", "South", "East", "West"], n=range(4)), Coverage()),
    "workflow": (rows(state=["open", "closed", "OK"], n=range(3)), Coverage()),
}


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    office = Office(tmp_path_factory.mktemp("titles"))
    for number, path in enumerate(NAMED):
        office.write(path, table(f"w{number}", header=[f"{name}{number}" for name in "abcd"]) if number else PERMITS)
    for name, (content, _) in COVERED.items():
        office.write(f"covered/{name}.csv", content)
    office.write("states.csv", rows(state=ALL_STATES, n=range(len(ALL_STATES))))
    office.write("x3.csv", [["Back to Contents", "Data 1: Snowfall on mountain passes"], [], *table("snow")])
    office.write("x1.csv", [["Table 2. Rainfall at coastal stations"], [], *table("rain")])
    office.write(
        "x2.csv",
        [["Call Mary Johnson at mary.johnson@example.org"], [], *rows(email=["a@b.org", "c@d.org"], dues=[1, 2])],
    )
    office.write("pay/wages_v1.csv", table("wage", header=("wage", "b", "c", "d")))
    office.write("pay/wages_final.csv", table("pay", header=("pay", "e", "f", "g")))
    for year, state in ((2019, "Ohio"), (2020, "Iowa"), (2021, "Utah")):
        office.write(f"bus_trips_{year}.csv", rows(state=[state] * 3, route=[year, 2, 3], riders=[7, year, 9]))
    office.run()
    office.edit.restrict("bus_trips_2021.csv", ["transit"])
    office.edit.restrict("pay/wages_v1.csv", ["payroll"])
    return office


@pytest.mark.parametrize("path", NAMED)
def test_a_title_comes_from_the_names_or_else_the_columns(office, path):
    dataset = office.lake.table(path)
    assert (dataset.title, dataset.notes.title) == (NAMED[path], "")


def test_a_caption_is_the_title_unless_it_is_personal(office):
    assert office.lake.table("x1.csv").title == "Rainfall at coastal stations"
    assert office.lake.table("x3.csv").title == "Snowfall on mountain passes"
    assert "Mary" in office.lake.table("x2.csv").table.caption and "Mary" not in office.lake.table("x2.csv").title


def test_namesakes_are_told_apart_for_those_who_see_both(office):
    assert office.lake.table("pay/wages_final.csv").title == "Pay: wages (wages_final.csv)"
    assert office.person().view.table("pay/wages_final.csv").title == "Pay: wages"


@pytest.mark.parametrize("name", COVERED)
def test_coverage(office, name):
    assert office.lake.table(f"covered/{name}.csv").coverage == COVERED[name][1]


def test_one_column_dates_the_rows(office):
    assert office.lake.table("t3fe09ac1.csv").coverage.period_text == "2019-02-01 to 2023-11-30"


def test_places_beyond_the_most_frequent_are_covered(office):
    assert len(office.lake.table("states.csv").coverage.regions) == len(ALL_STATES) > 50


def test_a_collection_covers_what_its_visible_members_do(office):
    whole, part = (view.table("bus_trips_*.csv") for view in (office.lake.view, office.person().view))
    assert whole.title == part.title == "Bus trips by year"
    assert (whole.coverage.period_text, whole.coverage.regions) == ("2019 to 2021", ("Iowa", "Ohio", "Utah"))
    assert (part.coverage.period_text, part.coverage.places_text) == ("2019 to 2020", "Iowa, Ohio (United States)")


def test_a_collections_title_keeps_no_scrap_of_a_date():
    nightly = ["Stock, 2014-06-13 09:19", "Stock, 2014-06-14 09:19"]
    assert common_title(nightly, "stock-*.csv", ["date"]) == "Stock by date"
    assert common_title(["Rain, 2019 to 2020", "Rain, 2020 to 2021"], "*.csv", ["number"]) == "Rain"
    assert common_title(["Oats", "Rye"], "grain_prices/*.csv", ["name"]) == "Grain prices"


def test_the_commands_and_the_report_show_the_same_title(office):
    def output(*words):
        return CliRunner().invoke(commands, [*words, "--workspace", str(office.workspace.root)]).stdout

    listed = {entry["path"]: entry for entry in json.loads(output("tables", "--json"))}
    assert {path: entry["title"] for path, entry in listed.items()} == {d.path: d.title for d in office.lake.tables()}
    assert listed["covered/months.csv"]["coverage"]["end"] == "2020-11"
    assert "marriage/raw/women.csv  Marriage: women" in output("tree")
    assert "Marriage: women" in office.workspace.report.read_text()
