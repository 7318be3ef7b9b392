"""Data packages, CSVW, dbt, codebooks and documents, and the real data that resembles them."""

import io
import json
import zipfile

import openpyxl
from matplotlib.figure import Figure

from tests.documentation.conftest import rows


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, text in sheets.items():
        sheet = book.create_sheet(name)
        for line in text.splitlines():
            sheet.append(line.split(","))
    book.save(file)
    return file.getvalue()


def word(*paragraphs):
    body = "".join(f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>" for text in paragraphs)
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>')
    return file.getvalue()


def pdf(text):
    figure, file = Figure(), io.BytesIO()
    figure.text(0.1, 0.5, text)
    figure.savefig(file, format="pdf")
    return file.getvalue()


PACKAGE = """
title: Lending library
description: What the **town library** lends.
keywords: [books]
licenses: [{name: CC0-1.0}]
contributors: [{title: Town of Ely, role: publisher}]
resources:
  - {name: titles, path: data/books.csv, title: Books on the shelves, schema: schemas/b.json}
  - name: loans
    path: data/loans.csv
    description: One row for each loan.
    schema:
      fields:
        - {name: ticket, description: Number of the loan, constraints: {unique: true}}
        - {name: item, description: The book}
        - {name: fine, unit: EUR, constraints: {required: true}}
      foreignKeys: [{fields: item, reference: {resource: titles, fields: code}}]
"""
PROPERTIES = """
version: 2
sources:
  - name: till
    tables: [{name: raw_sales, description: As the tills send them.}]
models:
  - name: sales
    description: '{{ doc("sales") }}'
    meta: {owner: Retail desk}
    columns:
      - {name: sale_id, description: One sale, data_tests: [unique, not_null]}
      - {name: shop_id, description: '{{ var("x") }}', tests: [{relationships: {to: ref('shops'), field: shop_id}}]}
      - {name: amount, description: What was paid}
"""
CSVW = {
    "@context": "http://www.w3.org/ns/csvw",
    "url": "trees.csv",
    "dc:title": {"@value": "Street trees", "@language": "en"},
    "dc:publisher": {"schema:name": "Parks office"},
    "tableSchema": {
        "columns": [{"name": "gid", "titles": "Tree no", "dc:description": "Its tag"}],
        "primaryKey": "gid",
    },
}
MANIFEST = {
    "metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json"},
    "nodes": {
        "seed.p.rain": {"resource_type": "seed", "name": "rain", "description": "Daily rainfall."},
        "model.p.floods": {
            "resource_type": "model",
            "name": "floods",
            "columns": {"river": {"name": "river", "description": "Which one rose"}},
            "depends_on": {"nodes": ["seed.p.rain"]},
        },
    },
}
BOMB = "models:\n  - &a0 [x]\n" + "".join(f"  - &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
FILES = {
    "library/datapackage.yaml": PACKAGE,
    "library/schemas/b.json": json.dumps(
        {"fields": [{"name": "code", "type": "integer", "description": "Shelf mark"}], "primaryKey": "code"}
    ),
    "library/data/books.csv": "code,pages\n1,200\n2,310\n3,95\n",
    "library/data/loans.csv": "ticket,item,fine\n10,1,2\n11,2,\n11,9,4\n",
    "library/data/unlisted.csv": rows("code,item"),
    "parks/trees.csv-metadata.json": json.dumps(CSVW),
    "parks/trees.csv": rows("Tree no,girth"),
    "shop/dbt_project.yml": "name: shop\nprofile: shop\n",
    "shop/models/schema.yml": PROPERTIES,
    "shop/models/docs.md": "{% docs sales %}\nSales without **refunds**.\n{% enddocs %}",
    "shop/models/staging/stg_sales.sql": "select * from {{ source('till', 'raw_sales') }}",
    "shop/models/sales.sql": "select * from {{ ref('stg_sales') }} {# {{ ref('old') }} #}",
    "shop/seeds/raw_sales.csv": rows("till,cents"),
    "exports/sales.csv": "sale_id,shop_id,amount\n1,1,5\n2,1,6\n",
    "exports/shops.csv": "shop_id,town\n1,Ely\n2,Diss\n",
    "elsewhere/sales.csv": rows("region,quarter,amount"),
    "water/target/manifest.json": json.dumps(MANIFEST),
    "water/rain.csv": rows("day,mm"),
    "water/floods.csv": rows("river,peak"),
    "survey/answers.xlsx": workbook(
        Answers=rows("q1,q2,age"), Codebook="Variable,Label,Unit\nq1,Trusts the council,\nq2,Voted,\nage,Age,years"
    ),
    "clinic/docs/Datenbeschreibung.csv": "Tabelle;Spalte;Beschreibung\nbetten;nr;Nummer des Betts\n"
    ";station;Die Station\ndienste;nr;Nummer des Dienstes\n",
    "clinic/betten.csv": rows("nr,station"),
    "clinic/dienste.csv": rows("nr,beginn"),
    "real/products.csv": "name,description\nprice,A board game\nstock,A soup cube\nkettle,It boils water\n",
    "real/inventory.csv": rows("price,stock,shelf"),
    "real/dictionary.csv": "word,definition\nhusk,A dry shell\nlea,A meadow\n",
    "real/answer.json": json.dumps({"fields": [{"name": "a", "type": "integer"}], "records": [{"a": 1}, {"a": 2}]}),
    "real/cloud.json": json.dumps({"resources": [{"name": "vm1", "path": "/a"}, {"name": "vm2", "path": "/b"}]}),
    "papers/a.docx": word("The footbridge needs new handrails."),
    "papers/b.pdf": pdf("Otters returned to the estuary"),
    "papers/c.txt": "The allotments were flooded twice.\n",
    "papers/bomb.yml": BOMB,
    "papers/broken.pdf": "%PDF-1.4\nnothing",
}


def failures(table):
    return {check.rule: check.message for check in table.checks if not check.passed and "declared" in check.rule}


def test_a_package_describes_its_resources_and_no_other(lake):
    books, loans = lake.table("library/data/books.csv"), lake.table("library/data/loans.csv")
    assert (books.title, books.description) == ("Books on the shelves", "What the town library lends.")
    assert (books.notes.licence, books.notes.publisher, books.notes.tags) == ("CC0-1.0", "Town of Ely", ("books",))
    assert books.notes.origins["columns/code"].path == "library/schemas/b.json"
    assert (loans.description, loans.columns[2].unit) == ("One row for each loan.", "EUR")
    assert not lake.table("library/data/unlisted.csv").notes.origins


def test_declared_keys_feed_joins_and_checks(lake):
    join = lake.related("library/data/loans.csv").joinable[0]
    assert (join.column, join.path, join.other_column, join.declared) == (
        "item",
        "library/data/books.csv",
        "code",
        True,
    )
    assert failures(lake.table("library/data/loans.csv")) == {
        "declared_key": "1 row with a repeated ticket, which is declared a key",
        "declared_required": "1 row without fine, which is declared required",
        "declared_reference": "1 row whose item is not in library/data/books.csv, to which it is declared to refer",
    }
    assert failures(lake.table("library/data/books.csv")) == {}


def test_csvw_names_columns_by_their_titles(lake):
    trees = lake.table("parks/trees.csv")
    assert (trees.title, trees.notes.publisher, trees.declared.primary_key) == (
        "Street trees",
        "Parks office",
        ("Tree no",),
    )
    assert trees.notes.columns == {"Tree no": "Its tag"}


def test_dbt_reaches_exported_tables_by_their_columns(lake):
    sales = lake.table("exports/sales.csv")
    assert (sales.description, sales.notes.owner) == ("Sales without refunds.", "Retail desk")
    assert sales.notes.columns == {"sale_id": "One sale", "amount": "What was paid"}
    assert [reference.path for reference in sales.declared.references] == ["exports/shops.csv"]
    assert lake.table("shop/seeds/raw_sales.csv").description == "As the tills send them."
    assert not lake.table("elsewhere/sales.csv").notes.origins


def test_lineage_comes_from_models_and_from_manifests(lake):
    def lineage(path):
        found = lake.view.dependencies(lake.table(path).id)
        return [(one.name, one.steps, one.is_upstream, lake.view.paths.get(one.id)) for one in found]

    assert lineage("exports/sales.csv") == [
        ("stg_sales", 1, True, None),
        ("raw_sales", 2, True, "shop/seeds/raw_sales.csv"),
    ]
    assert lineage("water/rain.csv") == [("floods", 1, False, "water/floods.csv")]
    assert lake.table("water/floods.csv").notes.columns == {"river": "Which one rose"}


def test_codebooks_in_sheets_and_files(lake):
    answers = lake.table("survey/answers.xlsx#Answers").notes
    assert (answers.columns, answers.units) == (
        {"q1": "Trusts the council", "q2": "Voted", "age": "Age"},
        {"age": "years"},
    )
    assert lake.table("clinic/betten.csv").notes.columns == {"nr": "Nummer des Betts", "station": "Die Station"}
    assert lake.table("clinic/dienste.csv").notes.columns == {"nr": "Nummer des Dienstes"}


def test_only_descriptors_are_kept_out(lake):
    tables = lake.tables()
    assert {table.path for table in tables if table.is_descriptor} == {
        *(
            "library/datapackage.yaml",
            "library/schemas/b.json",
            "parks/trees.csv-metadata.json",
            "shop/dbt_project.yml",
        ),
        *(path for path in FILES if path.startswith(("shop/models", "water/target", "clinic/docs"))),
        "survey/answers.xlsx#Codebook",
    }
    real = [table for table in tables if table.path.startswith("real/")]
    assert all(table.rows and table.is_listed and not table.notes.origins for table in real)


def test_documents_are_found_by_their_text(lake):
    for query, path in (("handrails", "a.docx"), ("otters", "b.pdf"), ("allotments", "c.txt")):
        found = [hit.path for hit in lake.search(query) if hit.reasons == (f'"{query}" in the text',)]
        assert found == [f"papers/{path}"]


def test_a_file_past_a_limit_or_damaged_says_so(lake):
    assert lake.table("papers/bomb.yml").table.notes == ("its text was not read: it holds more than 1,000,000 values",)
    assert "damaged" in lake.table("papers/broken.pdf").table.notes[0]


def test_the_tables_command_has_descriptions_and_says_what_a_file_describes(lake, dlorg):
    listed = json.loads(dlorg("tables", "--json", "--workspace", lake.workspace.root).stdout)
    entries = {entry["path"]: entry for entry in listed}
    books = entries["library/data/books.csv"]
    assert (books["title"], books["description"]) == ("Books on the shelves", "What the town library lends.")
    assert [(c["description"], c["personal"]) for c in books["columns"]] == [("Shelf mark", False), ("", False)]
    assert entries["library/schemas/b.json"]["describes"] == ["library/data/books.csv"]


def test_a_descriptor_has_no_relations(lake):
    related = lake.related("survey/answers.xlsx#Codebook")
    assert (related.joinable, related.unionable) == ((), ())
