"""Titles of tables whose names say nothing, from files that are really read and profiled."""

import pytest

from dlorg.lake.titles import common_title
from tests.store.office import Office
from tests.titles.test_titles import rows

SURVEY = ("income", "vehicles", "commute", "parking")
CASES = {
    "a1.csv": (
        rows(measure_name=["Customer satisfaction index"] * 2, status=["met", "exceeded"]),
        "Customer satisfaction index",
    ),
    "b2.csv": (
        rows(offense=["burglary", "burglary", "arson"], county=["KENT"] * 3, filed=["2019-01-02"] * 2 + ["2020-05-06"]),
        "Offense (burglary, arson), Kent County, 2019 to 2020",
    ),
    "c3.csv": (
        rows(
            category=["ambulance fuel"] * 2 + ["medical supplies"], amount=[1.5, 2.5, 3.5], contcode=["xq", "zr", "k"]
        ),
        "Amount by category (ambulance fuel, medical supplies)",
    ),
    "d4.csv": (
        rows(**{f"q{at}_{word}_household_travel_survey": [at, 9] for at, word in enumerate(SURVEY)}),
        "Household travel survey: income, vehicles and commute",
    ),
    "e5.csv": (rows(borough=["Bronx", "Bronx", "Queens"]), "Records by borough (Bronx, Queens)"),
    "f6.csv": (rows(comid=["x1", "x2"], population_status_to=[3, 4]), "Population status"),
    "g7.csv": (
        rows(Altersgruppe=["Kinder", "Kinder", "Erwachsene"], Fallzahl=[1, 2, 3]),
        "Altersgruppe (Kinder, Erwachsene) and Fallzahl",
    ),
    "h8.csv": (rows(footnote=["Totals exclude pending appeals and withdrawn claims"] * 2, wards=[1, 2]), "Wards"),
    "j0.csv": (rows(neighbourhood_centres=[1, 2], xq=[3, 4]), "Neighbourhood centres"),
    "co2-ppm/co2-mm-mlo.csv": (
        rows(date=["1958-03", "2026-01"], average=[315.7, 428.1], trend=[314.4, 427.5]),
        "CO2 ppm: average and trend by month, 1958 to 2026 (MM MLO)",
    ),
}
LONG = (
    "Share of the households in rented homes that spend more than a third of their monthly income on rent and heating"
)


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    office = Office(tmp_path_factory.mktemp("contents"))
    for path, (content, _) in CASES.items():
        office.write(path, content)
    office.write("i9.csv", rows(indicator=[LONG] * 2, value=[1, 2]))
    office.run()
    return office


@pytest.mark.parametrize("path", CASES)
def test_the_contents_tell_the_subject(office, path):
    assert office.lake.table(path).title == CASES[path][1]


def test_a_long_value_is_cut_at_a_word(office):
    title = office.lake.table("i9.csv").title
    assert len(title) <= 90 and title.endswith("…") and LONG.startswith(f"{title[:-1]} ")


@pytest.mark.parametrize("is_stale", [False, True])
def test_a_column_marked_as_personal_leaves_the_title(tmp_path, is_stale):
    office = Office(tmp_path)
    office.write("t1.csv", rows(treatment=["knee surgery", "knee surgery", "speech therapy"], county=["Kent"] * 3))
    office.run()
    assert office.lake.table("t1.csv").title == "Treatment (knee surgery, speech therapy), Kent County"
    if is_stale:
        office.write("t1.csv", bytes(range(256)) * 4)
    correction = "[[read.corrections]]\npath = 't1.csv'\npersonal = { treatment = true, county = true }\n"
    office.config.write_text(office.config.read_text() + correction)
    office.run()
    assert (office.lake.table("t1.csv").title, office.lake.table("t1.csv").stale) == ("Treatment", is_stale)


def test_a_collection_keeps_only_the_examples_that_all_members_have():
    titles = ["Offense (burglary, arson), 2019", "Offense (burglary, fraud), 2020"]
    assert common_title(titles, "t_*.csv", ["year"]) == "Offense by year"
    assert common_title(titles[:1] * 2, "t_*.csv", []) == titles[0]
