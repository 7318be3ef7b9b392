import io
import json

import pyarrow.parquet as pq
import pytest

from dlorg import Lake
from dlorg.errors import DlorgError
from dlorg.lake.access import Access
from dlorg.lake.sandbox import Sandbox
from dlorg.lake.views import Views
from dlorg.records.people import User
from dlorg.settings.web import WebSettings
from tests.store.office import Office

TURNOUT, OHIO, TEXAS, UTAH = (f"votes/turnout_{name}.csv" for name in ("*", "Ohio", "Texas", "Utah"))


@pytest.fixture
def office(tmp_path):
    office = Office(tmp_path)
    office.write(OHIO, [["precinct", "ballots"], ["elm", 1], ["oak", 2]])
    office.write(TEXAS, [["Ballots", "Precinct", "clerk"], [10.5, "mesa", "pelican@example.org"]])
    office.write(UTAH, [["precinct", "ballots", "walrus"], ["salt", 100, "walrus"]])
    office.run()
    return office


def listed(catalog):
    return sorted(path for page in catalog.pages.values() for path in page.own_tables)


def test_a_series_is_one_entry_one_hit_and_one_table(office, dlorg):
    lake = Lake(office.workspace.root)
    assert (listed(lake.catalog()), lake.catalog().members) == (["parks.csv", TURNOUT], {TURNOUT: (OHIO, TEXAS, UTAH)})
    hits = [(hit.path, hit.members) for hit in lake.search("ballots precinct") if hit.path != "parks.csv"]
    assert hits == [(TURNOUT, (OHIO, TEXAS, UTAH))]
    assert lake.search("ballots in Texas")[0].path == TEXAS
    totals = lake.sql(f'SELECT file_place, sum(ballots) FROM "{TURNOUT}" GROUP BY 1 ORDER BY 1')
    assert totals.values.tolist() == [["Ohio", 3], ["Texas", 10.5], ["Utah", 100]]
    assert list(lake.read(TURNOUT)) == ["file_place", "precinct", "ballots", "clerk", "walrus"]
    assert [member.adds for member in lake.view.members(lake.table(TURNOUT).id)] == [(), ("clerk",), ("walrus",)]

    where = ("--workspace", office.workspace.root)
    tables = {table["path"]: table for table in json.loads(dlorg("tables", "--json", *where).stdout)}
    assert (tables[TURNOUT]["members"], tables[TURNOUT]["rows"], tables[OHIO]["rows"]) == ([OHIO, TEXAS, UTAH], 4, 2)
    assert dlorg("sql", f'SELECT count(*) AS n FROM "{TURNOUT}"', *where).stdout == "n\n4\n"


@pytest.mark.parametrize("hidden", [(UTAH,), (OHIO,), (OHIO, UTAH)])
def test_a_reader_gets_only_the_members_that_they_may_see(office, hidden):
    for path in hidden:
        office.edit.restrict(path, ["audit"])
    sandbox = Sandbox(WebSettings())
    viewer = Access(Views(office.workspace), User(name="viewer", role="viewer"), mask_personal=True, sandbox=sandbox)
    view, path = viewer.view, TURNOUT if len(hidden) == 1 else TEXAS
    assert listed(view.catalog) == ["parks.csv", path]
    stacked = pq.read_table(io.BytesIO(b"".join(viewer.download(view.id_of(path), "parquet").content)))
    try:
        rows = viewer.sql(f'FROM "{path}"')
    finally:
        sandbox.close()
    assert len(rows.rows) == len(stacked) == {(UTAH,): 3, (OHIO,): 2}.get(hidden, 1)
    seen = str([view.catalog, list(view.datasets()), view.search("turnout"), rows, stacked.to_pylist()]).lower()
    markers = {UTAH: ("turnout_utah", "walrus"), OHIO: ("turnout_ohio", "elm")}
    assert [word for word in ("pelican", *(w for path in hidden for w in markers[path])) if word in seen] == []


def test_an_editor_describes_splits_and_joins(office):
    office.edit.describe(TURNOUT, title="Zeppelin elections")
    lake = Lake(office.workspace.root)
    assert lake.search("zeppelin")[0].path == TURNOUT
    with pytest.raises(DlorgError, match="restrict its folder"):
        office.edit.restrict(TURNOUT, ["audit"])
    office.move("votes", "polls")
    office.run()
    assert lake.table("polls/turnout_*.csv").notes.title == "Zeppelin elections"

    office.edit.split_collection(["polls/turnout_Utah.csv"])
    office.run()
    assert listed(lake.catalog()) == ["parks.csv", "polls/turnout_*.csv", "polls/turnout_Utah.csv"]
    office.edit.join_collections(["polls/turnout_*.csv", "polls/turnout_Utah.csv"])
    office.run()
    assert listed(lake.catalog()) == ["parks.csv", "polls/turnout_*.csv"]


def test_a_cell_finds_its_member_although_its_digits_name_another(tmp_path):
    office = Office(tmp_path)
    for number in range(10, 15):
        office.write(f"odds/round_{number}.csv", [["team", "chance"], ["elm", f"{24 - number}.{number}7"], ["oak", 1]])
    office.run()
    lake = Lake(office.workspace.root)
    assert lake.search("11.137")[0].path == "odds/round_13.csv"
    assert lake.search("odds 11")[0].path == "odds/round_11.csv"
