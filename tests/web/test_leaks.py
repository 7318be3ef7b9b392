"""One marker is planted in restricted tables and another in personal columns. Every route is searched for both."""

import io
import itertools
import re
import zipfile
from typing import get_args

import pyarrow.parquet as pq
import pytest
from fastapi.openapi.utils import get_openapi

from dlorg.records.filters import SearchFilter
from dlorg.store.history import roll_back
from dlorg.web import pages, status_pages
from tests.lake.town import (
    DEALS,
    DONORS,
    ENROLLMENT,
    INVOICES,
    MEMBERS,
    OLD_RENTS,
    PERSONAL,
    RENTS,
    SECRET,
    SHEET,
    SUPPLIERS,
)
from tests.web.visiting import ok

OPEN_SHEET = "finance/plans.xlsx#Pavement"
PLANTED = (DEALS, OLD_RENTS, SHEET, OPEN_SHEET, RENTS, INVOICES, MEMBERS, DONORS, ENROLLMENT, "people/broken.json")
PUBLIC = {"/login", "/login/start", "/login/callback", "/setup", "/api/docs", "/api/session", "/api/setup"}
VIEWERS_MAY_SEND = {"/sql", "/api/sql", "/api/sql.csv", "/api/me/password", "/api/tokens", "/api/tokens/{token_id}"}
OPTIONAL = {"k", "kind", "limit", "offset", "before", "version", "next", "token", "query", "output", "path", "edges"}
OPTIONAL |= {"old", "new"}
OPTIONAL |= SearchFilter.model_fields.keys()  # tests/titles/test_filters.py tries them on hidden tables


def curate(web):
    """People's work can repeat a marker too."""
    lake = web.town.open()
    edit = lake.edit
    edit.describe(DEALS, title="Walrus ivory", description="Walrus deals", tags=["walrus"], owner="Walrus desk")
    edit.group([DEALS], "Source", "walrus hunters")
    edit.group([DEALS, INVOICES], "Source", "ledger")
    edit.judge_join(INVOICES, "amount", DEALS, "walrus_trade", False)
    edit.record_process("Net of the walrus deals", [DEALS], [INVOICES], "walrus = 1")
    edit.record_process("Match the payments", [INVOICES], [RENTS], "open('walrus_deals.csv')")
    edit.record_process("Count the members", [MEMBERS], [RENTS], "skip('pelican1@example.org')")
    home = next(key for key, page in lake.catalog().pages.items() if DEALS in page.own_tables)
    if home != "root":
        edit.rename_page(home, "Walrus matters")
    lake.save(lake.read(DEALS), "walrus_result.csv", "Copy the deals", script="")
    lake.save(lake.read(MEMBERS), "mailing.csv", "List the members", inputs=[MEMBERS], script="")


def operations(web):
    """Every route with its parameters, from the application itself, so that a new one cannot be forgotten."""
    listed = [*pages.router.routes, *status_pages.router.routes]
    for route in listed:
        route.include_in_schema = True
    try:
        found = web.app.openapi()["paths"] | get_openapi(title="pages", version="1", routes=listed)["paths"]
    finally:
        for route in listed:
            route.include_in_schema = False
    return [
        (method.upper(), path, [parameter["name"] for parameter in operation.get("parameters", [])])
        for path, methods in found.items()
        for method, operation in methods.items()
    ]


def requests(web, planted=PLANTED):
    view = web.view()
    ids = [*map(view.id_of, planted), *view.pending]
    choices = {
        "dataset_id": ids,
        "page_id": list(view.catalog.pages),
        "process_id": list(view.processes),
        "tab": get_args(pages.Tab),
        "format": ["csv", "parquet", "original"],
        "q": ["", "ivory trade with suppliers", "rents, donations and the email of club members"],
        "in": [[], ["Source=ledger"]],
        "shape": ["list", "catalog", "arranged"],
        "open": [list(view.catalog.pages)],
        "folders": [True],
        "table": [[INVOICES, SUPPLIERS], [MEMBERS, INVOICES]],
        "identical": [False, True],
        "first": [view.ids[INVOICES], view.ids[MEMBERS]],
        "second": [view.ids[DEALS], view.ids[DONORS]],
    }
    for method, route, names in operations(web):
        names = [name for name in names if name not in OPTIONAL] if method == "GET" else re.findall(r"{(\w+)}", route)
        for values in itertools.product(*(choices[name] if method == "GET" else ["1"] for name in names)):
            given = dict(zip(names, values, strict=True))
            yield method, route, route.format(**given), {k: v for k, v in given.items() if f"{{{k}}}" not in route}


def text_of(response):
    content = response.content
    if content.startswith(b"PAR1"):
        content = str(pq.read_table(io.BytesIO(content)).to_pydict()).encode()
    elif content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as book:
            content = b"".join(map(book.read, book.namelist()))
    return f"{response.headers} {content.decode(errors='replace')}".lower()


def walk(web, client, planted=PLANTED):
    """The routes on which each marker shows."""
    seen = {SECRET: set(), PERSONAL: set()}
    for method, route, url, query in requests(web, planted):
        if method == "GET":
            response = client.get(url, params=query)
            assert response.status_code < 500 and response.status_code != 422, (url, response.text)
            for marker, routes in seen.items():
                if marker in text_of(response):
                    routes.add(route)
    return seen


def test_no_route_shows_a_marker(web, caplog):
    curate(web)
    assert walk(web, web.nobody) == walk(web, web.viewer) == {SECRET: set(), PERSONAL: set()}
    assert walk(web, web.editor)[SECRET] == set()
    assert PERSONAL not in caplog.text

    seen = walk(web, web.treasurer)  # the same walk finds both where they are allowed
    own = {f"/api/datasets/{{dataset_id}}{end}" for end in ("", "/rows", "/duplicates", "/download")}
    assert seen[PERSONAL] >= own | {"/api/processes"}
    assert seen[SECRET] >= own | {"/api/search", "/api/graph", "/api/groupings", "/api/pages/{page_id}", "/api/paths"}
    assert seen[SECRET] >= {"/api/datasets/{dataset_id}/related", "/api/datasets/{dataset_id}/lineage", "/api/relation"}


def document(town):
    """Open tables whose documentation tells of two files, and a README, that are not restricted yet."""
    town.write("zoo/walrus.csv", "animal,tusks", "1,2", "2,2")
    town.write("zoo/feed.csv", "animal,bucket", "1,4", "7,5")
    town.write("zoo/README.md", "- `feed.csv`: Buckets handed out. The walrus eats most.", "- `walrus.csv`: Tusks")
    key = "{fields: animal, reference: {resource: w, fields: animal}}"
    resources = ["{name: w, path: walrus.csv}", f"{{name: f, path: feed.csv, schema: {{foreignKeys: [{key}]}}}}"]
    town.write("zoo/datapackage.yml", "resources:", *(f"  - {resource}" for resource in resources))
    town.write("zoo/models/feed.sql", "select * from {{ ref('walrus') }}")
    town.write("zoo/codebook.csv", "table,column,description", "feed,bucket,In kilos", "walrus,tusks,How many")
    for name, header in (("tides", "hour,height"), ("winds", "day,knots"), ("moons", "night,phase")):
        town.write(f"pier/{name}.csv", header, f"1,{len(header)}", "2,9")
    resources = (f"  - {{path: {name}.csv, title: Walrus {name}}}" for name in ("tides", "winds", "moons"))
    town.write("pier/datapackage.yml", "title: Walrus watch", "keywords: [walrus]", "resources:", *resources)
    town.write("minutes/calls.txt", "The choir has a new room.", "", "Write to pelican7@example.org about it.")
    return ("zoo/feed.csv", "zoo/README.md", "zoo/codebook.csv", "zoo/datapackage.yml", "pier/tides.csv")


def test_documentation_tells_of_nothing_hidden_before_or_after_the_next_run(web):
    planted = document(web.town)
    web.run()
    feed = ok(web.viewer.get(web.api("zoo/feed.csv")))
    assert all(SECRET in str(feed[field]) for field in ("notes", "declared", "checks", "dependencies"))
    assert "pier/tides.csv" in str(ok(web.viewer.get("/api/search", params={"q": SECRET})))
    lake = web.town.open()
    for path in ("zoo/walrus.csv", "pier/datapackage.yml"):
        lake.edit.restrict(path, ["treasury"])
    for _ in ("as the run before the restrictions made it", "as the next one does"):
        assert walk(web, web.viewer, planted) == {SECRET: set(), PERSONAL: set()}
        assert "in the title" not in web.viewer.get("/api/search", params={"q": SECRET}).text
        notes = ok(web.viewer.get(web.api("zoo/feed.csv")))["notes"]
        assert (notes["description"], notes["columns"]) == ("Buckets handed out.", {"bucket": "In kilos"})
        web.run()
    assert SECRET not in web.workspace.report.read_text().lower()

    def finds_calls(client, query):
        return "in the text" in (text := client.get("/api/search", params={"q": query}).text) or "paragraph" in text

    assert finds_calls(web.viewer, "choir room") and finds_calls(web.editor, "pelican7")
    assert not finds_calls(web.viewer, "pelican7")


def test_every_route_asks_for_a_login_and_every_edit_for_a_role(web):
    for method, route, url, query in requests(web):
        if route in PUBLIC:
            continue
        response = web.nobody.request(method, url, params=query)
        assert response.status_code == (401 if route.startswith("/api/") else 303), (method, url)
        if method != "GET" and route not in VIEWERS_MAY_SEND:
            assert web.viewer.request(method, url, json={}).status_code == 403, (method, url)
        if re.search("admin|users|restrictions|audit|release", route):
            assert web.editor.request(method, url, json={}).status_code == 403, (method, url)


def test_no_marker_after_a_run_has_embedded_peoples_work(web):
    curate(web)
    web.run()
    assert walk(web, web.viewer) == {SECRET: set(), PERSONAL: set()}
    report = (web.town.workspace / "report.html").read_text()
    report = re.sub(r"base64,[\w+/=]+", "", report).lower()
    assert "invoices.csv" in report and SECRET not in report and PERSONAL not in report


@pytest.mark.parametrize(("value", "path"), [("walrus ivory", DEALS), ("pelican7@example.org", MEMBERS)])
def test_a_search_confirms_no_guess(web, value, path):
    def quoting_hits(client):
        hits = ok(client.get("/api/search", params={"q": value, "k": 100}))["hits"]
        return [hit["path"] for hit in hits if re.search(f"{SECRET}|{PERSONAL}", str(hit["reasons"]))]

    assert path in quoting_hits(web.treasurer)
    assert quoting_hits(web.viewer) == []


def test_a_masked_column_makes_no_join(web):
    def columns(client):
        return {join["column"] for join in ok(client.get(f"{web.api(MEMBERS)}/related"))["joinable"]}

    assert "email" in columns(web.editor) - columns(web.viewer)


def test_a_hidden_dataset_is_answered_for_like_none(web):
    hidden, absent = (web.editor.get(url) for url in (web.api(DEALS), "/api/datasets/000000000000"))
    assert (hidden.status_code, hidden.text) == (404, absent.text)
    assert web.editor.patch(web.api(DEALS), json={"title": "Mine"}).status_code == 404
    assert web.editor.post("/api/processes", json={"description": "x", "outputs": [DEALS]}).status_code == 404


def test_a_copy_stands_in_for_its_hidden_lead(web):
    assert [member["path"] for member in ok(web.treasurer.get(web.api(RENTS)))["family"]] == [OLD_RENTS, RENTS]
    detail = ok(web.viewer.get(web.api(RENTS)))
    page = ok(web.viewer.get(f"/api/pages/{detail['trail'][-1]['id']}"))
    assert detail["family"] == [] and RENTS in [table["path"] for table in page["tables"]]
    rules = {rule["path"]: rule for rule in ok(web.administrator.get("/api/restrictions"))}
    assert [copy["path"] for copy in rules["secret"]["open_copies"]] == [RENTS]


def test_a_restriction_holds_at_once_and_follows_a_move_or_a_rollback(web):
    suppliers, deals, before = web.api(SUPPLIERS), web.api(DEALS), web.workspace.current_id()
    ok(web.administrator.put("/api/restrictions", json={"path": "housing"}))
    assert web.treasurer.get(web.api(RENTS)).status_code == 404

    web.town.move(DEALS, "finance/deals.csv")
    web.town.move(SUPPLIERS, "secret/suppliers.csv")
    web.run()
    assert web.viewer.get(deals).status_code == web.viewer.get(suppliers).status_code == 404
    page = web.administrator.get("/admin/restrictions").text
    assert f"finance/deals.csv</a> is held: it was moved from <code>{DEALS}</code>" in page
    ok(web.administrator.post(f"{deals}/release"))
    assert ok(web.viewer.get(deals))["path"] == "finance/deals.csv"

    roll_back(web.workspace, before)
    web.site.warm_up()
    assert ok(web.treasurer.get(suppliers))["path"] == SUPPLIERS
    assert web.viewer.get(suppliers).status_code == 404


def test_a_page_name_is_hidden_only_if_its_author_saw_what_it_tells_of(web):
    page = f"/api/pages/{ok(web.editor.get(web.api(RENTS)))['trail'][-1]['id']}"
    for author, is_shown in ((web.treasurer, False), (web.editor, True)):
        ok(author.put(f"{page}/name", json={"name": "Walrus rents"}))
        assert ok(author.get(page))["label"] == "Walrus rents"
        assert (ok(web.viewer.get(page))["label"] == "Walrus rents") == is_shown


def test_anonymous_visitors_are_viewers_in_no_team(open_web):
    web = open_web(guests=True)
    assert PERSONAL not in str(ok(web.nobody.get(f"{web.api(MEMBERS)}/rows")))
    assert web.nobody.get(web.api(DEALS)).status_code == 404
    snippets = web.nobody.get(f"/datasets/{web.id(MEMBERS)}/use").text
    assert "curl -f -o" in snippets and "DLORG_TOKEN" not in snippets and str(web.town.workspace) not in snippets
    assert web.nobody.post("/api/tokens", json={"label": "mine"}).status_code == 401


def test_masking_can_be_turned_off(open_web):
    web = open_web(mask_personal=False)
    assert PERSONAL in str(ok(web.viewer.get(f"{web.api(MEMBERS)}/rows")))


def test_someone_who_may_see_nothing_gets_empty_pages(web):
    for folder in web.town.open().groups()["Folder"]:
        ok(web.administrator.put("/api/restrictions", json={"path": folder}))
    assert "nothing here that you may see" in web.viewer.get("/").text
    for url in ("/search", "/search?q=bus&shape=arranged", "/groupings", "/graph?q=bus", "/api/graph?q=bus"):
        reply = web.viewer.get(url)
        assert reply.status_code == 200 and "transport" not in reply.text.lower()
