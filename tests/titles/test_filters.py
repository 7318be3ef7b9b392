"""Search filters give the same hits in Python and in the command, and show nothing that is hidden."""

import json

import pytest
from typer.testing import CliRunner

from dlorg.cli.find import commands
from dlorg.errors import DlorgError
from dlorg.records.filters import SearchFilter
from tests.store.office import Office

OHIO, FRANCE, CREW, SECRET = "us/rain.csv", "eu/west/rain.json", "eu/rain_crew.csv", "secret/rain_trial.csv"
SERIES = "gauges/rain_*.csv"
CASES = [
    ({"period": "2019"}, {OHIO}),
    ({"period": "2019-06..2021-01"}, {OHIO, FRANCE}),
    ({"period": "2019-07-01..2020"}, set()),
    ({"period": "2021.."}, {FRANCE, SECRET}),
    ({"period": "2001-2002"}, {SERIES}),
    ({"period": "..2001"}, {"gauges/rain_2001.csv"}),
    ({"place": "us-oh"}, {OHIO, SECRET}),
    ({"place": "USA", "period": "2019"}, {OHIO}),
    ({"place": "FR"}, {FRANCE}),
    ({"place": "Texas"}, set()),
    ({"folder": "eu/"}, {FRANCE, CREW}),
    ({"format": "JSON"}, {FRANCE}),
    ({"owner": "weather"}, {OHIO, SERIES, SECRET}),
    ({"personal": True, "folder": "eu"}, {CREW}),
    ({"personal": False, "folder": "eu"}, {FRANCE}),
    ({"quality": "passed", "folder": "eu"}, {FRANCE}),
    ({"quality": "warnings"}, {CREW}),
]


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    office = Office(tmp_path_factory.mktemp("filters"))
    office.delete("parks.csv")
    office.write(OHIO, [["day", "state", "rain"], ["2019-01-05", "Ohio", 3], ["2019-06-30", "Iowa", 4]])
    office.write(FRANCE, [["year", "country", "rain", "hail"], [2021, "France", 5, 1], [2022, "Spain", 6, 2]])
    crew = "".join(f"person{number}@example.org,boots,{number}\n" for number in range(200))
    office.write(CREW, f"email,rain_gear,size\n{crew}one,line,with,too,many,cells\n{crew}".encode())
    office.write(SECRET, [["year", "state", "rain", "seeded"], [2030, "Ohio", 7, "y"], [2031, "Utah", 8, "n"]])
    for year in (2001, 2002, 2003):
        office.write(SERIES.replace("*", str(year)), [["gauge", "rain"], [f"g{year}", year % 7], ["h", year % 5]])
    office.run()
    for path in (OHIO, SERIES, SECRET):
        office.edit.describe(path, owner="Weather desk")
    office.edit.restrict("secret", ["research"])
    return office


@pytest.mark.parametrize(("filters", "expected"), CASES)
def test_a_filter_keeps_what_meets_it(office, filters, expected):
    assert {hit.path for hit in office.lake.search("rain", **filters)} == expected
    outsider, where = office.person().view, SearchFilter(**filters)
    assert {hit.path for hit in outsider.search("rain", where=where)} == expected - {SECRET}
    assert SECRET not in outsider.matching(where)

    flags = {True: "--personal", False: "--no-personal"}
    options = [flags.get(value) or f"--{name}={value}" for name, value in filters.items()]
    said = CliRunner().invoke(commands, ["search", "rain", "--json", *options, f"--workspace={office.workspace.root}"])
    assert {hit["path"] for hit in json.loads(said.stdout)} == expected


def test_filters_and_paths_narrow_together(office):
    assert [hit.path for hit in office.lake.search("rain", within=[OHIO, FRANCE], place="Ohio")] == [OHIO]


@pytest.mark.parametrize(
    "filters", [{"period": "2021..2019"}, {"period": "2019-13"}, {"period": ".."}, {"place": "Oz"}]
)
def test_a_filter_that_means_nothing_is_refused(office, filters):
    with pytest.raises(DlorgError, match="is no"):
        office.lake.search("rain", **filters)
