import csv
import json
import shutil

import duckdb
import frictionless
import pytest
from rdflib import Graph, Literal
from rdflib.compare import isomorphic
from rdflib.namespace import DCTERMS, RDF

from dlorg.errors import DlorgError
from dlorg.lake.exports.dcat import DCAT
from dlorg.sql import quote
from tests.lake.town import DEALS, ENROLLMENT, HOSTILE, INVOICES, MEMBERS, PERSONAL, SECRET, SUPPLIERS


def contents(file):
    """Every view's rows, and every comment."""
    with duckdb.connect(file, read_only=True) as db:
        views = db.sql("SELECT view_name, comment FROM duckdb_views() WHERE NOT internal").fetchall()
        columns = db.sql("SELECT table_name, column_name, comment FROM duckdb_columns() WHERE NOT internal").fetchall()
        rows = {name: db.sql(f"FROM {quote(name)}").to_arrow_table().to_pylist() for name, _ in views}
    return rows, dict(views) | {(table, column): comment for table, column, comment in columns}


def has_marker(text):
    return SECRET in text.lower() or PERSONAL in text.lower()


def test_the_database_outlives_the_workspace(town, tmp_path):
    lake, out = town.open(), tmp_path / "lake.duckdb"
    lake.edit.describe(INVOICES, title="The town's bills", columns={"amount": "Without tax; it's net"})
    exported = lake.export("duckdb", out)
    expected = {path: lake.read(path).to_dict("records") for path in (INVOICES, HOSTILE)}
    shutil.rmtree(town.folder)

    rows, comments = contents(out)
    assert {path: rows[path] for path in expected} == expected
    assert {2024, 2025} == {next(iter(row.values())) for row in rows[ENROLLMENT]}
    assert comments[INVOICES] == "The town's bills" and comments[INVOICES, "amount"] == "Without tax; it's net"
    assert list(rows[MEMBERS][0]) == ["member_no", "club"] and "left out: email" in comments[MEMBERS]
    assert (exported.datasets, exported.restricted) == (len(rows), 4) and not has_marker(f"{rows} {comments}")


def test_the_owner_may_export_everything(town, tmp_path):
    town.open().export("duckdb", out := tmp_path / "all.duckdb", show_personal=True, show_restricted=True)
    rows, _ = contents(out)
    assert rows[DEALS] and PERSONAL in rows[MEMBERS][0]["email"] and out.stat().st_mode & 0o077 == 0


def test_the_package_is_valid_and_drops_what_is_restricted_later(town, tmp_path):
    lake, out = town.open(), tmp_path / "package" / "datapackage.json"
    out.parent.mkdir()
    lake.edit.describe(INVOICES, licence="Open, with credit", columns={"amount": "Without tax"})
    lake.export("datapackage", out, show_personal=True, show_restricted=True)
    lake.export("datapackage", out)

    report = frictionless.validate(str(out))
    assert report.valid, report.flatten(["taskNumber", "message"])
    resources = {resource["sources"][0]["title"]: resource for resource in json.loads(out.read_text())["resources"]}
    assert {"name": "amount", "type": "number", "description": "Without tax"} in resources[INVOICES]["schema"]["fields"]
    written = (out.parent / resources[SUPPLIERS]["path"]).read_text().splitlines()
    assert [row[:2] for row in csv.reader(written)] == [row[:2] for row in csv.reader(town.lines(SUPPLIERS))]
    assert not any(has_marker(file.name + file.read_text()) for file in out.parent.rglob("*") if file.is_file())


@pytest.mark.parametrize("name", ["catalog.ttl", "catalog.jsonld", "catalog.rdf"])
def test_dcat_has_what_a_portal_needs(town, tmp_path, name):
    exported = town.open().export("dcat", out := tmp_path / name, url="https://example.org/lake/")
    graph = Graph().parse(out)
    datasets = set(graph.objects(graph.value(None, RDF.type, DCAT.Catalog), DCAT.dataset))
    assert len(datasets) == exported.datasets and not has_marker(out.read_text())
    for dataset in datasets:
        assert graph.value(dataset, DCTERMS.title) and graph.value(dataset, DCTERMS.description)
        link = graph.value(graph.value(dataset, DCAT.distribution), DCAT.accessURL)
        assert link.startswith("https://example.org/lake/api/datasets/")
    series = graph.value(None, DCTERMS.identifier, Literal(ENROLLMENT))
    assert len(set(graph.subjects(DCAT.inSeries, series))) == 2
    assert graph.value(None, DCTERMS.identifier, Literal(HOSTILE)) in datasets


def test_turtle_says_what_rdflib_writes_in_another_syntax(town, tmp_path):
    town.open().edit.describe(INVOICES, description='Two\r\nlines, a \\ and """quotes"', tags=['a "tag"', "é 𝄞"])
    for name in ("catalog.ttl", "catalog.nt"):
        town.open().export("dcat", tmp_path / name)
    assert isomorphic(Graph().parse(tmp_path / "catalog.ttl"), Graph().parse(tmp_path / "catalog.nt"))


def test_an_export_replaces_nothing_but_an_export(town, tmp_path):
    (tmp_path / "mine-tables").mkdir()
    with pytest.raises(DlorgError, match="which dlorg did not write"):
        town.open().export("datapackage", tmp_path / "mine.json")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine-tables", "town"]
    with pytest.raises(DlorgError, match="inside the lake"):
        town.open().export("duckdb", f"{town.open().snapshot.run.request.lake}/lake.duckdb")
