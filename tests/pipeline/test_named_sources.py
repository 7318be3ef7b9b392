import json
import shutil

import pytest

from dlorg.errors import DlorgError
from dlorg.lake.owner import OwnerAccess
from dlorg.pipeline.context import RunContext, make_request
from dlorg.pipeline.watching import look
from dlorg.records.filters import SearchFilter
from dlorg.records.people import Clearance
from dlorg.settings import load_settings
from tests.pipeline.running import run_plainly
from tests.word_counts import SPEC

HIVES = "hive_code,queen\n" + "".join(f"HV-{n:03},queen of {n}\n" for n in range(40))
HARVESTS = "hive_code,honey\n" + "".join(f"HV-{n % 40:03},{n * 7}\n" for n in range(90))


@pytest.fixture
def site(empty_site):
    site = empty_site
    site.farm = site.lake.with_name("share")
    site.farm.mkdir()
    (site.farm / "hives.csv").write_text(HIVES)
    site.write("farm/harvests.csv", HARVESTS)
    site.config.write_text(f"embedder = '{SPEC}'\n[sources.farm]\nfolder = 'share'\n")
    return site


def visible_to(site, *teams):
    return set(OwnerAccess.of(site.workspace)._cleared(Clearance(frozenset(teams), False)).view.ids)


def test_search_joins_sql_documentation_collections_and_restrictions_span_the_sources(site):
    (site.farm / "README.md").write_text("# Farm\n\n## hives.csv\n\nThe beehives behind the orchard, with queens.\n")
    for year in (2021, 2022, 2023):
        rows = "".join(f"{year}-03-{day:02},{year * day % 97}\n" for day in range(1, 20))
        (site.farm / f"rain_{year}.csv").write_text(f"day,millimetres\n{rows}")
    site.run()
    lake, owner = site.open(), OwnerAccess.of(site.workspace)
    assert lake.search("queen")[0].path == "/farm/hives.csv"
    assert "behind the orchard" in lake.table("/farm/hives.csv").description
    assert lake.related("farm/harvests.csv").joinable[0].path == "/farm/hives.csv"
    assert len(lake.sql('FROM "farm/harvests.csv" JOIN "/farm/hives.csv" USING (hive_code)')) == 90
    [collection] = [table for table in lake.tables() if table.members]
    assert (collection.origin, len(collection.members)) == ("farm", 3)
    assert owner.view.matching(SearchFilter(folder="farm")) == {"farm/harvests.csv"}
    in_source = owner.view.matching(SearchFilter(folder="/farm/"))
    assert "/farm/hives.csv" in in_source and "farm/harvests.csv" not in in_source
    original = owner.download(owner.view.id_of("/farm/hives.csv"), "original")
    assert b"".join(original.content).decode() == HIVES
    owner.edit.restrict("/farm", ["keepers"])
    assert visible_to(site) == {"farm/harvests.csv"}
    assert "/farm/hives.csv" in visible_to(site, "keepers")


def test_a_setting_names_a_sources_files_by_their_paths(site):
    correction = "[[read.corrections]]\npath = '/farm/h*s.csv'\nnames = ['hive']"
    site.config.write_text(site.config.read_text() + correction)
    assert site.run().run.warnings == ()
    assert site.open().table("/farm/hives.csv").columns[0].name == "hive"


def test_a_catalog_needs_no_lake_if_sources_are_named(site):
    assert run_plainly("", site.workspace, config=site.config).changes.added == ("/farm/hives.csv",)
    assert run_plainly("", site.workspace, config=site.config) is None
    (site.farm / "hives.csv").write_text(HIVES + "HV-999,new queen\n")
    assert look(RunContext.open(make_request("", site.workspace, site.config)), wait=False).due
    site.config.write_text("")
    with pytest.raises(DlorgError, match="nothing to organize"):
        run_plainly("", site.workspace, config=site.config)


@pytest.mark.parametrize("mode", ["update", "fresh"])
@pytest.mark.parametrize("is_emptied", [False, True])
def test_an_outage_is_no_deletion(site, dlorg, mode, is_emptied):
    first = site.run().run
    before = site.open().table("/farm/hives.csv")
    away = site.farm.rename(site.farm.with_name("away"))
    if is_emptied:  # as a share that is not mounted
        site.farm.mkdir()
    site.append("farm/harvests.csv", "HV-001,5\n")
    report = site.run(mode=mode)
    assert (report.changes.changed, report.changes.removed) == (("farm/harvests.csv",), ())
    [outage] = report.run.outages
    assert (outage.source, outage.since, outage.noticed) == ("farm", first.published, report.run.id)
    assert site.open().table("/farm/hives.csv") == before
    assert site.run() is None

    site.append("farm/harvests.csv", "HV-002,6\n")
    assert site.run().run.outages == (outage,)
    if mode == "update" and is_emptied:
        tables = json.loads(dlorg("tables", "--json", "--workspace", site.workspace).stdout)
        marks = {table["origin"]: table["unrefreshed_since"] for table in tables}
        assert marks == {"farm": first.published.isoformat(), "lake": None}
        assert (
            "not been refreshed since" in dlorg("sql", 'FROM "/farm/hives.csv"', "--workspace", site.workspace).stderr
        )

    shutil.copytree(away, site.farm, dirs_exist_ok=True)
    report = site.run()
    assert (report.run.outages, report.changes.added, report.changes.changed) == ((), (), ())


def test_the_lake_may_be_out_of_reach_too_but_a_mistyped_one_is_refused(site):
    site.run()
    site.lake.rename(site.lake.with_name("away"))
    assert [outage.source for outage in site.run().run.outages] == ["lake"]
    assert site.open().table("farm/harvests.csv").rows == 90
    with pytest.raises(DlorgError, match="laek"):
        run_plainly(site.lake.with_name("laek"), site.workspace, config=site.config)


def test_nothing_is_published_if_no_source_has_ever_answered(site):
    shutil.rmtree(site.farm)
    with pytest.raises(DlorgError, match="the source farm is out of reach"):
        run_plainly("", site.workspace, config=site.config)
    [outage] = site.run().run.outages
    assert outage.since is None and "has not been read yet" in str(outage)


def test_a_source_that_is_no_longer_named_leaves_and_its_notes_wait(site):
    site.run()
    OwnerAccess.of(site.workspace).edit.describe("/farm/hives.csv", title="Our hives")
    settings = site.config.read_text()
    site.config.write_text(f"embedder = '{SPEC}'\n")
    assert site.run().changes.removed == ("/farm/hives.csv",)
    site.config.write_text(settings)
    site.run()
    assert site.open().table("/farm/hives.csv").title == "Our hives"


def test_nothing_is_written_into_a_named_folder(site, dlorg):
    with pytest.raises(DlorgError, match="inside the source farm"):
        run_plainly(site.lake, site.farm / "workspace", config=site.config)
    site.run()
    refused = dlorg("backup", site.farm / "backup.zip", "--workspace", site.workspace, check=False)
    assert "inside the source farm" in refused.stderr
    with pytest.raises(DlorgError, match="inside the source farm"):
        site.open().export("duckdb", site.farm / "all.duckdb")
    assert [file.name for file in site.farm.iterdir()] == ["hives.csv"]


def test_folders_may_not_overlap(site):
    site.config.write_text("sources.again = 'lake/farm'")
    with pytest.raises(DlorgError, match="the source again lies inside the lake"):
        site.run()


@pytest.mark.parametrize(
    "written",
    [
        "[sources.shop]\ndatabase = 'postgresql://anna:MARKER@db/shop'",
        "[sources.shop]\ndatabase = 'postgresql://anna:MARKER/#?@db/shop'",
        "[sources.shop]\ndatabase = 'mysql://anna@db/shop?password=MARKER'",
        "[sources.shop]\ndatabase = 'postgresql://anna@db/shop'\npassword = 'MARKER'",
        "[sources.shop]\ndatabase_env = 'postgresql://anna:MARKER@db/shop'",
        "[sources.shop]\niceberg = { uri = 'http://db', 's3.secret-access-key' = 'MARKER' }",
        "[sources.shop]\nfolder = 'ftp://anna:MARKER@db/files'",
        "sources.shop = 'mysql://anna:MARKER@db/shop'",
    ],
)
def test_a_password_in_the_settings_is_refused_with_the_remedy(site, written):
    site.config.write_text(written)
    with pytest.raises(DlorgError, match="password_env") as refusal:
        load_settings(site.config)
    assert "MARKER" not in str(refusal.value)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("", "exactly one of"),
        ("folder = 'a'\nplugin = 'b:c'", "exactly one of"),
        ("database = 'oracle://db/shop'", "write it as postgresql://"),
        ("folder = 'a'\ntables = ['b']", "are for databases"),
        ("database = 'mysql://db/shop'\npassword_env = 'not a name!'", "name of an environment variable"),
    ],
)
def test_mistakes_in_a_source_are_named(site, written, message):
    site.config.write_text(f"[sources.shop]\n{written}")
    with pytest.raises(DlorgError, match=message):
        load_settings(site.config)


def test_a_correction_that_was_made_during_an_outage_holds_after_it(site):
    site.run()
    away = site.farm.rename(site.farm.with_name("away"))
    site.config.write_text(f"{site.config.read_text()}[[read.corrections]]\npath = '/farm/hives.csv'\nnames = ['hive']")
    site.run()
    site.write("farm/fields.csv", "field\nnorth\n")
    assert site.run().run.outages
    away.rename(site.farm)
    site.run()
    assert site.open().table("/farm/hives.csv").columns[0].name == "hive"
    assert site.run() is None
