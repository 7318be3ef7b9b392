"""Documentation follows the lake's changes, at their cost, and yields to what people say."""

import random

import pytest

from dlorg.pipeline import documenting
from tests.documentation.conftest import make_site, rows

README = "# Farm\n\n- `hens.csv`: Eggs laid.\n- `cows.csv`: Milk given.\n"
SCHEMA = '{"fields": [{"name": "day", "type": "integer", "description": "%s"}]}'
PACKAGE = """resources:
  - {name: a, path: a.csv, schema: s.json}
  - {name: b, path: b.csv, schema: {foreignKeys: [{fields: day, reference: {resource: a, fields: day}}]}}
"""
# Each file with the versions that it may have.
VERSIONS = {
    "farm/README.md": [README, "# Farm\n\nWhat the animals gave, as the farmer noted it.\n"],
    "farm/hens.csv": [rows("day,eggs")],
    "farm/old/hens.csv": [rows("week,eggs")],
    "farm/data/cows.csv": [rows("day,litres,fat"), rows("day,litres")],
    "farm/docs/codebook.csv": ["column,description\nday,When\nlitres,How much\nfat,How rich\n"],
    "farm/fields.csv": ["name,description\nday,The date\neggs,Whole ones\n"],
    "pack/datapackage.yml": [PACKAGE],
    "pack/s.json": [SCHEMA % "One", SCHEMA % "Two"],
    "pack/a.csv": [rows("day,n"), "day,n\n5,1\n12,1\n19,1\n"],
    "pack/b.csv": [rows("day,m")],
    "dbt/models/s.yml": ["version: 2\nmodels: [{name: t, description: '{{ doc(\"t\") }}'}]\n"],
    "dbt/models/d.md": ["{% docs t %}First{% enddocs %}", "{% docs t %}Second{% enddocs %}"],
    "dbt/t.csv": [rows("k,v")],
}


@pytest.fixture
def described(monkeypatch):
    """The paths of the tables for which documentation is matched."""
    paths, describe = [], documenting.describe_table
    monkeypatch.setattr(
        documenting, "describe_table", lambda table, *rest: paths.append(table.path) or describe(table, *rest)
    )
    return paths


def state(site):
    return {
        table.path: (
            [(text, origin.path) for text, origin in table.notes.texts()],
            [reference.path for reference in table.declared.references],
            [check for check in table.checks if check.rule.startswith("declared")],
            table.is_descriptor,
        )
        for table in site.open().tables()
    }


def test_updates_give_what_a_whole_run_gives(tmp_path):
    site, chance = make_site(tmp_path, {"keep.csv": rows("x,y")}), random.Random(3)
    site.config.write_text(site.config.read_text() + "[quality]\nmissing_column = 'warn'\n")
    seen = set()
    for count in (9, 4, 3, 3, 4, 3):
        for path in chance.sample(sorted(VERSIONS), count):
            if (site.lake / path).exists() and chance.random() < 0.5:
                (site.lake / path).unlink()
            else:
                site.write(path, chance.choice(VERSIONS[path]))
        site.run(moves=10)
        updated = state(site)
        site.run(moves=10, mode="fresh")
        assert state(site) == updated
        seen.update(origin for texts, *_ in updated.values() for _, origin in texts)
    assert len(seen) >= 3


def test_an_update_matches_only_the_tables_that_it_bears_on(tmp_path, described):
    files = {
        f"{folder}/{name}.csv": rows(f"{folder},{name}") for folder in ("farm", "zoo") for name in ("hens", "cows")
    }
    site = make_site(tmp_path, files | {"plain/bees.csv": rows("hive,kg")})
    site.run(moves=10)
    assert described == []
    for folder in ("farm", "zoo"):
        site.write(f"{folder}/README.md", README)
    site.run(moves=10)
    assert sorted(described) == sorted(files)

    described.clear()
    site.write("farm/README.md", README.replace("Eggs laid.", "Eggs sold."))
    site.write("plain/wasps.csv", rows("nest,stings"))
    site.run(moves=10)
    assert sorted(described) == ["farm/cows.csv", "farm/hens.csv"]
    assert site.open().table("farm/hens.csv").description == "Eggs sold."


def test_the_next_file_of_a_long_series_is_matched_alone(tmp_path, described, monkeypatch):
    monkeypatch.setattr("dlorg.documentation.registered.FEW_FILES", 3)
    days = {f"log/day_{n}.csv": rows("hour,calls,waits", n + 2) for n in range(5)}
    site = make_site(tmp_path, days | {"log/README.md": "- hour: When\n- calls: How many\n- waits: How long\n"})
    site.run(moves=10)
    described.clear()
    site.write("log/day_5.csv", rows("hour,calls,waits", 9))
    site.run(moves=10)
    assert described == ["log/day_5.csv"]
    assert site.open().table("log/day_5.csv").notes.columns["calls"] == "How many"


def test_a_person_wins_over_the_metadata_file_and_that_over_the_lake(tmp_path):
    readme = "# Hens\n\nEggs that the hens laid.\n\n- day: Lake\n- eggs: Lake\n- size: Lake\n"
    site = make_site(tmp_path, {"farm/README.md": readme, "farm/hens.csv": rows("day,eggs,size")})
    (metadata := tmp_path / "metadata.csv").write_text(
        "path,column,description\nfarm/hens.csv,,From the file\nfarm/hens.csv,day,File\nfarm/hens.csv,eggs,File\n"
    )
    site.run(moves=10, metadata=metadata)
    site.open().edit.describe("farm/hens.csv", columns={"day": "Person"})
    for _ in ("at once", "after a run"):
        notes = site.open().table("farm/hens.csv").notes
        assert [(text, origin.kind) for text, origin in notes.texts()][:2] == [
            ("Hens", "documentation"),
            ("From the file", "metadata"),
        ]
        assert notes.columns == {"day": "Person", "eggs": "File", "size": "Lake"}
        assert [notes.origins[f"columns/{name}"].kind for name in ("day", "eggs")] == ["person", "metadata"]
        site.run(moves=10, metadata=metadata)


def test_a_package_restricted_like_its_tables_still_describes_them(tmp_path):
    site = make_site(tmp_path, {"farm/README.md": README, "farm/hens.csv": rows("a,b"), "farm/cows.csv": rows("c,d")})
    site.run(moves=10)
    for path in ("farm/README.md", "farm/hens.csv"):
        site.open().edit.restrict(path, ["farmers"])
    site.run(moves=10)
    assert [site.open().table(f"farm/{name}.csv").description for name in ("hens", "cows")] == ["Eggs laid.", ""]
    site.open().edit.lift("farm/README.md")
    site.run(moves=10)
    assert site.open().table("farm/cows.csv").description == "Milk given."
