"""`dlorg.Lake`."""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from dlorg import Lake
from dlorg.errors import DlorgError
from dlorg.store.curated import Curation
from dlorg.store.versioned import Records
from tests.lake.town import DEALS, INVOICES, MEMBERS, ROUTES, SUPPLIERS

SCRIPT = """
import sys
import dlorg

lake = dlorg.Lake(sys.argv[1])
totals = lake.read("finance/invoices.csv").groupby("department")[["amount"]].sum()
lake.save(totals, "totals.csv", "Sum the invoices by department")
assert "prefect" not in sys.modules
"""


def test_tables_search_and_related(town):
    lake = town.open()
    tables = {table.path: table for table in lake.tables()}
    assert (tables[ROUTES].status, tables[ROUTES].rows, tables[ROUTES].columns[0].name) == ("ok", 10, "route_code")
    assert tables["exports/empty_download.csv"].status == "quarantined"
    assert lake.search("late buses", k=1)[0].path == "transport/bus_delays.csv"
    assert ("supplier_id", SUPPLIERS) in [(join.column, join.path) for join in lake.related(INVOICES).joinable]
    assert len(lake.sql(lake.join(SUPPLIERS, INVOICES).sql)) == tables[INVOICES].rows
    assert lake.read(MEMBERS)["email"][0] == "pelican0@example.org"
    assert lake.read(INVOICES).equals(lake.sql(f'FROM "{INVOICES}"'))


def test_search_and_related_load_only_the_records_that_they_need(town, monkeypatch):
    town.open().edit.describe(ROUTES, tags=["zeppelin"])
    lake, loaded, decode = town.open(), Counter(), Records._decode
    monkeypatch.setattr(Records, "_decode", lambda self, value: loaded.update([self._kind]) or decode(self, value))
    assert lake.search("zeppelin")[0].path == ROUTES
    joins = lake.related(INVOICES).joinable
    needed = {ROUTES, INVOICES, *(join.path for join in joins)}  # a summary says whether a join rests on a sample
    assert (loaded["summaries"], loaded["datasets"], loaded["pages"]) == (len(needed), 1, 0) and joins


def test_a_brief_listing_lacks_only_profiles_without_personal_columns(town):
    view = town.open().view
    expected = [d if d.has_personal_columns else d.replace(profile=None) for d in view.datasets()]
    assert list(view.datasets(brief=True)) == expected and any(dataset.profile for dataset in expected)


def test_a_confirmed_join_comes_first(town):
    lake = town.open()
    *_, last = joins = lake.related(INVOICES).joinable
    lake.edit.judge_join(INVOICES, last.column, last.path, last.other_column, True)
    assert len(joins) > 1 and lake.related(INVOICES, k=1).joinable == (last,)


def test_a_script_records_itself(town):
    script = town.folder / "totals.py"
    script.write_text(SCRIPT)
    subprocess.run([sys.executable, script, town.workspace], check=True)
    lake = town.run()
    (process,) = lake.processes()
    ends = (lake.table(INVOICES).id,), (lake.table("/uploads/totals.csv").id,)
    assert (process.script, (process.inputs, process.outputs)) == (SCRIPT, ends)
    totals = lake.read("/uploads/totals.csv")
    assert list(totals) == ["department", "amount"]
    assert float(totals["amount"].sum()) == pytest.approx(float(lake.read(INVOICES)["amount"].sum()))


def test_a_result_is_restricted_like_its_inputs_and_saved_again_as_a_version(town):
    lake = town.open()
    first, second = (lake.save(lake.read(DEALS)[:rows], "few.parquet", "Take a few", script="") for rows in (2, 3))
    assert (first.id, second.rows, len(lake.processes())) == (second.id, 3, 1)
    assert Curation(lake.workspace.registry).restrictions.covering(first.id) == {"secret"}


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda lake: Lake(lake.workspace.root / "elsewhere"), "nothing is published"),
        (lambda lake: lake.related("rents.csv"), "no table 'rents.csv'"),
        (lambda lake: lake.read("exports/empty_download.csv"), "set aside"),
        (lambda lake: lake.read("minutes/council.pdf"), "not a table"),
        (lambda lake: lake.sql(f'SELECT colour FROM "{ROUTES}"'), "colour"),
        (lambda lake: lake.save(lake.read(ROUTES), "routes.xlsx", "Copy"), ".csv or .parquet"),
        (lambda lake: lake.save(lake.workspace.root / "absent.csv", "a.csv", "Copy"), "absent.csv"),
        (lambda lake: lake.edit.describe(ROUTES, titel="x"), "'titel' is not a note"),
        (lambda lake: lake.edit.describe(ROUTES, tags="buses"), "tags"),
        (lambda lake: lake.edit.group([ROUTES], "Format", "mine"), "cannot name a grouping"),
        (lambda lake: lake.edit.restrict("fniance", ["treasury"]), "no dataset lies"),
        (lambda lake: lake.edit.restrict("finance", "treasury"), "a list"),
        (lambda lake: lake.edit.retire(ROUTES), "no current upload"),
    ],
)
def test_a_mistake_gets_one_line(town, mistake, message):
    with pytest.raises(DlorgError, match=message) as caught:
        mistake(town.open())
    assert "\n" not in str(caught.value)


def test_the_manuals_examples_run(town, monkeypatch, capsys):
    town.workspace.rename(town.folder / ".dlorg")
    monkeypatch.chdir(town.folder)
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.S)), {})
    assert capsys.readouterr().out.startswith("transport/bus_delays.csv")
    assert Lake().table("/uploads/totals.csv").rows == 7


def test_a_catalog_without_renamed_pages_is_built_once(town):
    lake = town.open()
    assert lake.view.catalog.pages and "catalog" not in vars(lake.view._snapshot)
