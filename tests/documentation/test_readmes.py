"""READMEs in the styles in which people write them, and the files that they do not mean."""

import pytest

from tests.documentation.conftest import rows

FILES = {
    "README.md": "# Team share\n\nEverything that the analytics team has exported since 2019 lands here.\n\n"
    "- `crm/leads.csv`: People who asked for a quote.\n- budget.csv - What each department may spend.\n"
    "- `notes.csv`: Ambiguous, since two folders have one.\n",
    "budget.csv": rows("department,limit"),
    "stray.csv": rows("colour,weight"),
    "crm/leads.csv": rows("lead,asked"),
    "crm/notes.csv": rows("lead,words"),
    "web/notes.csv": rows("page,remark"),
    "sections/README.md": """# Harbour traffic

Counts that the port authority takes at its gates.

## ships.csv – Ships that docked

One row for each ship that docked.

| Column | Type | Description | Unit |
|---|---|---|---|
| `id` | int | The ship's number | |
| `Gross Tonnage` | float | Its volume | GT |

## Lorries

Lorries that passed the gate in one shift.

* **id** (int): The lorry's plate
* `axles` – How many axles it has
  * 2: a van
* lat, lon: Where it was seen

## Licence

CC BY 4.0.
""",
    "sections/ships.csv": rows("id,gross_tonnage"),
    "sections/lorries.csv": rows("id,axles,lat,lon"),
    "sections/canteen.csv": rows("id,dish,price"),
    "twins/README.md": "# Trade\n\n## imports.csv\n\nGoods that came in.\n\n- year: Year of arrival\n"
    "- tonnes: Weight unloaded\n- value: Price paid\n",
    "twins/imports.csv": rows("year,tonnes,value"),
    "twins/exports.csv": rows("year,tonnes,value", 5),
    "plain/README.txt": "SOIL SAMPLES\r\n============\r\n\r\nCores taken from ten fields in spring.\r\n\r\n"
    "DATA-SPECIFIC INFORMATION FOR: cores.csv\r\n\r\n    depth_cm    Depth below the surface\r\n"
    "    ph          Acidity, measured\r\n                in water\r\n    humus       Share of organic matter\r\n",
    "plain/cores.csv": rows("depth_cm,ph,humus"),
    "polish/CZYTAJ.md": "| Skrót | Co oznacza |\n|--|--|\n| gmina | Nazwa gminy |\n| ludność | Liczba mieszkańców |\n"
    "| pow | Powierzchnia w hektarach |\n",
    "polish/gminy.csv": rows("gmina,ludnosc,pow"),
    "french/LISEZMOI": "Relevés des températures à Orléans, jour après jour.\n\nChamps :\n\n"
    "jour : Date du relevé\ntempérature : Moyenne en degrés\n".encode("cp1252"),
    "french/data/releves.csv": rows("jour,temperature"),
    "html/README.md": "<h1>Bees</h1>\n<p>Honey that our hives gave each summer.</p>\n<table><tr><th>Field</th>"
    "<th>Meaning</th></tr><tr><td>hive</td><td>Where it stands</td></tr><tr><td>kg</td><td>Yield</td></tr></table>",
    "html/honey.csv": rows("hive,kg"),
    "series/README.md": "# Exports\n\n| File | Description |\n|--|--|\n| `meter_YYYY.csv` | Readings of one year |\n"
    "| [Tariffs](other/tariffs.csv) | Prices by hour |\n",
    "series/meter_2023.csv": rows("day,kwh"),
    "series/other/tariffs.csv": rows("hour,cents"),
    "tool/README.md": "# fastgrep\n\nA quick way to search very large folders of logs.\n\n```\npip install fastgrep\n"
    "```\n\nRun `fastgrep error timings.csv` to try it.\n",
    "tool/timings.csv": rows("run,seconds"),
    "finance/README.md": "# Finance\n\nAsk the controller before you change anything in this folder.\n",
    "finance/loans.csv": rows("bank,owed"),
    "finance/rooms.csv": rows("room,seats"),
    "sidecar/tides.md": "# Tide heights\n\nHigh and low water at the pier, twice a day.\n",
    "sidecar/tides.csv": rows("time,height"),
    "sidecar/minutes.md": "# Minutes\n\n`winds.csv` was broken again on Tuesday.\n",
    "sidecar/winds.csv": rows("time,knots"),
    "sample/README.md": "# Towns\n\nThis folder has the data behind two stories:\n\n- Towns grow.\n- Towns shrink.\n\n"
    '## Examples\n\n### Towns\n\n```\n{\n  "code": 11,\n  "town": "Ely",\n  "people": 20000\n}\n```\n\n'
    "Please open an issue if you find a mistake.\n",
    "sample/towns.csv": rows("code,town,people"),
    "board/monday.md": "Date: Monday morning\n\nPlace: The town hall\n\nChair: The mayor\n",
    "board/meetings.csv": rows("date,place,chair"),
    "contact/README.md": "# Choir\n\nWho sang in which concert. Write to ann.lee@example.org for access.\n",
    "contact/concerts.csv": rows("concert,singers"),
}


@pytest.mark.parametrize(
    ("path", "description"),
    [
        ("budget.csv", "What each department may spend."),
        ("crm/leads.csv", "People who asked for a quote."),
        ("sections/ships.csv", "One row for each ship that docked."),
        ("sections/lorries.csv", "Lorries that passed the gate in one shift."),
        ("twins/imports.csv", "Goods that came in."),
        ("plain/cores.csv", "Cores taken from ten fields in spring."),
        ("french/data/releves.csv", "Relevés des températures à Orléans, jour après jour."),
        ("html/honey.csv", "Honey that our hives gave each summer."),
        ("series/meter_2023.csv", "Readings of one year"),
        ("series/other/tariffs.csv", "Prices by hour"),
        ("sidecar/tides.csv", "High and low water at the pier, twice a day."),
        ("sample/towns.csv", "This folder has the data behind two stories: Towns grow; Towns shrink."),
        ("contact/concerts.csv", "Who sang in which concert."),
    ],
)
def test_a_table_gets_the_part_that_is_about_it(lake, path, description):
    assert lake.table(path).description == description


@pytest.mark.parametrize(
    ("path", "columns"),
    [
        ("sections/ships.csv", ["The ship's number", "Its volume"]),
        ("sections/lorries.csv", ["The lorry's plate", "How many axles it has", *["Where it was seen"] * 2]),
        ("plain/cores.csv", ["Depth below the surface", "Acidity, measured in water", "Share of organic matter"]),
        ("polish/gminy.csv", ["Nazwa gminy", "Liczba mieszkańców", "Powierzchnia w hektarach"]),
        ("french/data/releves.csv", ["Date du relevé", "Moyenne en degrés"]),
        ("sample/towns.csv", ["", "", ""]),
        ("html/honey.csv", ["Where it stands", "Yield"]),
    ],
)
def test_columns_get_their_descriptions(lake, path, columns):
    assert [column.description for column in lake.table(path).columns] == columns


@pytest.mark.parametrize(
    "path",
    [
        *("stray.csv", "crm/notes.csv", "web/notes.csv", "sections/canteen.csv", "twins/exports.csv"),
        *("tool/timings.csv", "finance/loans.csv", "sidecar/winds.csv", "board/meetings.csv"),
    ],
)
def test_a_table_that_no_passage_means_gets_nothing(lake, path):
    assert list(lake.table(path).notes.texts()) == []


def test_title_unit_and_licence_come_with_their_origin(lake):
    notes = lake.table("sections/ships.csv").notes
    assert (notes.title, notes.category, notes.licence) == ("Ships that docked", "Harbour traffic", "CC BY 4.0.")
    assert notes.units == {"gross_tonnage": "GT"}
    assert {origin.path for _, origin in notes.texts()} == {"sections/README.md"}


def test_descriptors_are_accounted_for_but_neither_listed_nor_found(lake):
    descriptors = {table.path for table in lake.tables() if table.is_descriptor}
    assert descriptors == {path for path in FILES if "README" in path} | {"french/LISEZMOI", "sidecar/tides.md"}
    listed = {path for page in lake.catalog().pages.values() for path in page.tables}
    assert listed == FILES.keys() - descriptors
    hits = [hit.path for hit in lake.search("README ships that docked", k=50)]
    assert hits[0] == "sections/ships.csv" and descriptors.isdisjoint(hits)
    described = lake.view.described_by(lake.table("sections/README.md").id)
    assert described == ["sections/lorries.csv", "sections/ships.csv"]
