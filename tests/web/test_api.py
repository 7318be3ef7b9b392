"""Finding, using and curating, as JSON."""

import csv
import io
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from urllib.parse import unquote

import pyarrow.parquet as pq

from dlorg.lake import rows
from dlorg.store.snapshot import Datasets
from dlorg.web import pages
from tests.lake.town import DEALS, DONORS, ENROLLMENT, HOSTILE, INVOICES, MEMBERS, OLD_RENTS, RENTS, ROUTES, SUPPLIERS
from tests.web.visiting import ok

HIVES = b"hive,honey_kg\nnorth meadow,31\nsouth orchard,12\n"


def paths(found):
    return [item["path"] for item in found]


def search(client, query, **more):
    return paths(ok(client.get("/api/search", params={"q": query, **more}))["hits"])


def upload(client, name, content=HIVES, **more):
    return client.post("/api/uploads", params={"name": name, **more}, content=content)


def test_pages_are_the_catalog_with_their_breadcrumbs(web):
    catalog, queue = web.town.open().catalog(), [("root", [])]
    for key, trail in queue:
        page, own = ok(web.administrator.get(f"/api/pages/{key}")), catalog.pages[key]
        assert (page["label"], *paths(page["tables"] + page["nearby"])) == (own.label, *own.tables)
        assert [link["id"] for link in page["trail"]] == trail
        queue += [(child["id"], [*trail, key]) for child in page["children"]]
    assert {key for key, _ in queue} == catalog.pages.keys()


def test_hits_come_with_reasons_in_each_shape(web):
    def leaves(branch):
        return paths(branch["hits"]) + [path for child in branch["children"] for path in leaves(child)]

    for shape in ("catalog", "arranged"):
        reply = ok(web.viewer.get("/api/search", params={"q": "minutes_late", "shape": shape}))
        assert reply["hits"][0]["matched"][0] == "minutes_late" and all(hit["reasons"] for hit in reply["hits"])
        assert sorted(leaves(reply["tree"])) == sorted(paths(reply["hits"]))


def test_filters_narrow_searches_lists_and_the_page(web):
    where = {"folder": "finance", "format": "csv", "personal": "false", "quality": "", "place": ""}
    listed = paths(ok(web.viewer.get("/api/datasets", params=where))["datasets"])
    assert INVOICES in listed and all(path.startswith("finance/") for path in listed)
    assert INVOICES in search(web.viewer, "supplier_id", **where)
    assert INVOICES not in search(web.viewer, "supplier_id", period="1600")
    page = web.viewer.get("/search", params={"q": "supplier_id", **where}).text
    assert INVOICES in page and '<option value="false" selected>' in page and "personal=false" in page
    assert "Nothing matches" in web.viewer.get("/search", params={"period": "1600"}).text

    assert web.viewer.get("/api/search", params={"q": "rents", "period": "soon"}).status_code == 400
    page = web.viewer.get("/search", params={"q": "rents", "period": "<soon>"}).text
    assert "is no period" in page and 'value="&lt;soon&gt;"' in page and "<soon>" not in page


def test_groups_intersect_in_lists_and_searches(web):
    ok(web.editor.post("/api/groupings/members", json={"grouping": "Zone", "group": "raw", "paths": [RENTS, INVOICES]}))
    listing = ok(web.viewer.get("/api/datasets", params={"in": ["Zone=raw", "Folder=finance"]}))
    assert paths(listing["datasets"]) == [INVOICES] and listing["groups"]["Format"] == {"csv": 1}
    assert search(web.viewer, "supplier_id", **{"in": "Zone=raw"})[0] == INVOICES
    assert search(web.viewer, "supplier_id", **{"in": "Zone=unknown"}) == []

    ok(web.treasurer.patch(web.api(DEALS), json={"groups": {"Zone": ["raw"]}}))
    assert "restricted" in web.editor.delete("/api/groupings", params={"name": "Zone"}).text
    ok(web.treasurer.delete("/api/groupings", params={"name": "Zone"}))
    assert "Zone" not in web.town.open().groups()


def test_the_graph_draws_relations_among_what_shows(web):
    top = ok(web.administrator.get("/api/graph"))
    assert {node["level"] for node in top["nodes"]} == {0, 1}
    graph = ok(web.viewer.get("/api/graph", params={"open": list(web.town.open().catalog().pages), "q": "route_code"}))
    kinds = {frozenset((edge["source"], edge["target"])): edge["kind"] for edge in graph["edges"]}
    assert set().union(*kinds) <= {node["id"] for node in graph["nodes"] if node["kind"] == "table"}
    assert kinds[frozenset(map(web.id, (INVOICES, SUPPLIERS)))] == "join"
    assert kinds[frozenset(map(web.id, (ENROLLMENT, "education/schools.csv")))] == "join"
    assert next(node["hits"] for node in graph["nodes"] if node["id"] == web.id(ROUTES)) == 1


def test_a_language_model_words_a_relation_and_a_failure_leaves_the_plain_words(web, endpoint):
    web.view()._loaded.llm = endpoint.connect()
    ends = [web.id(INVOICES), web.id(SUPPLIERS)]
    assert ok(web.viewer.get("/api/relation", params={"first": ends[0], "second": ends[1]})) == "Shelf: number 1"
    endpoint.script.append((401, "{}"))
    assert "supplier_id" in ok(web.viewer.get("/api/relation", params={"first": ends[1], "second": ends[0]}))


def test_a_copy_lives_below_its_lead_unless_that_is_hidden(web):
    def trail(client, path):
        return ok(client.get(web.api(path)))["trail"]

    *above, copies = trail(web.administrator, RENTS)
    assert (above, copies["label"]) == (trail(web.administrator, OLD_RENTS), "Copies and versions")
    assert f'<a href="/pages/{copies["id"]}">Copies and' in web.administrator.get(f"/pages/{above[-1]['id']}").text
    assert trail(web.viewer, RENTS)[-1]["id"] == above[-1]["id"]
    assert web.viewer.get(f"/api/pages/{copies['id']}").status_code == 404
    assert "keeps its name" in web.administrator.put(f"/api/pages/{copies['id']}/name", json={"name": "Old"}).text


def test_no_request_loads_the_whole_lake(web, monkeypatch):
    for name in ("items", "load", "stream"):
        monkeypatch.setattr(Datasets, name, property())
    own = f"/datasets/{web.id(INVOICES)}"
    ok(web.administrator.patch(f"/api{own}", json={"tags": ["money"]}))
    for url in (
        "/",
        "/search",
        "/search?q=money&shape=catalog",
        "/groupings",
        "/attention",
        "/changes",
        own,
        f"{own}/related",
        "/api/graph",
    ):
        ok(web.administrator.get(url))


def test_edits_show_at_once(web):
    ok(web.editor.patch(web.api(ROUTES), json={"title": "Omnibus network", "columns": {"route_code": "On the sign"}}))
    ok(web.editor.patch(web.api(ROUTES), json={"owner": "Transit office", "tags": ["zeppelin"]}))
    notes = ok(web.viewer.get(web.api(ROUTES)))["notes"]
    assert (notes["title"], notes["columns"]) == ("Omnibus network", {"route_code": "On the sign"})
    assert search(web.viewer, "zeppelin")[0] == ROUTES
    assert "has no column" in web.editor.patch(web.api(ROUTES), json={"columns": {"colour": "x"}}).text
    assert web.editor.patch(web.api(ROUTES), json={"titel": "x"}).status_code == 422
    assert ok(web.administrator.get("/api/audit"))[0].items() >= {"user": "editor", "subject": ROUTES}.items()


def test_verdicts_can_be_given_and_taken_back(web):
    def joined():
        return paths(ok(web.viewer.get(f"{web.api(SUPPLIERS)}/related"))["joinable"])

    join = {"column": "supplier_id", "other_id": web.id(SUPPLIERS), "other_column": "supplier_id"}
    ok(web.editor.put(f"{web.api(INVOICES)}/verdicts/join", json=join | {"confirmed": False}))
    assert INVOICES not in joined()
    ok(web.editor.put(f"{web.api(INVOICES)}/verdicts/join", json=join))
    assert INVOICES in joined()

    key = ok(web.editor.get(f"{web.api(INVOICES)}/duplicates"))[0]["key"]
    ok(web.editor.put(f"{web.api(INVOICES)}/verdicts/rows", json={"key": key, "confirmed": True}))
    assert [group["confirmed"] for group in ok(web.viewer.get(f"{web.api(INVOICES)}/duplicates"))] == [True, None]

    ok(web.treasurer.put(f"{web.api(RENTS)}/verdicts/copy", json={"confirmed": False}))
    assert {RENTS, OLD_RENTS} <= {*search(web.treasurer, "monthly rent")} & web.town.open().view.under["root"]


def test_identical_rows_are_counted_and_shown_on_request(web):
    page = f"/datasets/{web.id(INVOICES)}/duplicates"
    assert "Identical to an earlier row: 2 rows." in web.viewer.get(page).text
    assert web.viewer.get(f"{page}?identical=true").text.count("Identical rows.") == 2
    groups = ok(web.viewer.get(f"{web.api(INVOICES)}/duplicates?identical=true"))
    assert [len({tuple(row["cells"]) for row in group["rows"]}) for group in groups] == [1, 1]


def test_an_upload_is_read_at_once_never_overwrites_and_starts_a_run(web):
    (first,) = ok(upload(web.editor, "hives.csv"))
    (second,) = ok(upload(web.treasurer, "hives.csv", b"a,b\n1,2\n", teams="treasury"))
    own = f"/api/datasets/{first['id']}"
    detail = ok(web.viewer.get(own))
    assert (detail["rows"], detail["columns"][1]["type"], detail["awaits_run"]) == (2, "integer", True)
    assert second["path"] == "/uploads/hives (2).csv"
    assert upload(web.editor, "hives (2).csv", new_version=True).status_code == 400
    ok(web.editor.patch(own, json={"title": "Bee keeping"}))
    ok(upload(web.editor, "hives.csv", HIVES + b"roof,7\n", new_version=True))

    web.site.reorganize_if_due()
    web.site.reorganize_if_due()
    detail, versions = ok(web.viewer.get(own)), ok(web.editor.get(f"{own}/versions"))
    assert (web.runs, detail["title"], detail["rows"], detail["awaits_run"]) == (1, "Bee keeping", 3, False)
    assert search(web.viewer, "honey")[0] == first["path"]
    old = web.editor.get(f"{own}/download", params={"format": "original", "version": versions[1]["download"]})
    assert old.content == HIVES and web.viewer.get(f"/api/datasets/{second['id']}").status_code == 404
    assert not list(web.town.files.rglob("hives*"))


def test_bad_uploads_are_refused_and_leave_nothing(open_web):
    web = open_web(max_upload_mb=1)
    for name in ("../registry.sqlite", "a\\b.csv", "..", "", "a\n.csv", "x" * 300):
        assert upload(web.editor, name).status_code == 400
    assert upload(web.editor, "big.csv", b"x" * 1_100_000).status_code == 413
    assert upload(web.editor, "theirs.csv", teams="treasury").status_code == 400
    assert not list(web.workspace.files.iterdir())


def test_downloads_are_exact_and_stay_text(web, monkeypatch):
    monkeypatch.setattr(rows, "CELLS_PER_BATCH", 60)
    table = pq.read_table(io.BytesIO(web.viewer.get(f"{web.api(INVOICES)}/download?format=parquet").content))
    assert table.equals(pq.read_table(web.town.open().table(INVOICES).parquet))
    assert len(web.viewer.get(f"{web.api(INVOICES)}/download").text.splitlines()) == len(table) + 1

    reply = web.viewer.get(f"{web.api(HOSTILE)}/download")
    assert [line[1] for line in csv.reader(reply.text.splitlines())] == ["'=header", "'=1+1", "-5", "'+cmd"]
    name = reply.headers["content-disposition"].removeprefix("attachment; filename*=UTF-8''")
    assert unquote(name) == HOSTILE.removeprefix("odd/") and not set(name) & set('<>"; ')


def test_a_last_good_version_is_downloaded_as_such(web):
    reply = web.editor.get(f"{web.api(DONORS)}/download")
    assert unquote(reply.headers["content-disposition"]).endswith("donors (last good version).csv")
    assert "is the last good version" in reply.headers["dlorg-note"]
    assert "is the last good version" in ok(web.editor.get(f"{web.api(DONORS)}/rows"))["notes"][0]
    assert "dlorg-note" not in web.editor.get(f"{web.api(ROUTES)}/download").headers


def test_an_original_is_served_only_as_the_run_read_it(web):
    web.run()  # so that the workspace knows this copy of the lake
    url = f"{web.api('minutes/council.pdf')}/download?format=original"
    assert "cannot be masked" in web.viewer.get(url).json()["detail"]
    assert (
        web.viewer.get(f"{web.api(ROUTES)}/download?format=original").content == (web.town.files / ROUTES).read_bytes()
    )
    assert web.editor.get(url).content == (web.town.files / "minutes/council.pdf").read_bytes()
    (web.town.files / "minutes/council.pdf").unlink()
    (web.town.files / "minutes/council.pdf").symlink_to(web.town.files / MEMBERS)
    assert "has changed" in web.editor.get(url).json()["detail"]
    assert "set aside" in ok(web.editor.get(web.api(DONORS)))["original_refused"]


def test_no_request_fails_while_a_run_publishes_and_an_old_link_says_removed(web):
    own, gone, done = f"/datasets/{web.id(INVOICES)}", f"/datasets/{web.id(ROUTES)}", Event()

    def browse(url):
        answers = {web.viewer.get(url).status_code}
        while not done.wait(0.1):
            answers.add(web.viewer.get(url).status_code)
        return answers

    shutil.rmtree(web.town.files / "transport")
    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(browse, url) for url in ("/", own, f"{own}/related", "/search?q=bus")]
        try:
            web.run()
        finally:
            done.set()
    assert [reader.result() for reader in readers] == [{200}] * 4
    reply = web.viewer.get(gone)
    assert reply.status_code == 410 and "was removed" in reply.text


def test_every_dataset_has_every_tab_and_bad_input_gets_one_line(web):
    ok(upload(web.editor, "photo.png", b"\x89PNG\r\n\x1a\n"))
    for path in ("/uploads/photo.png", "minutes/council.pdf", "exports/empty_download.csv", DONORS, HOSTILE):
        for tab in ("", "/columns", "/quality", "/duplicates", "/related", "/lineage", "/use", "/edit"):
            page = web.editor.get(f"/datasets/{web.id(path)}{tab}")
            assert page.status_code == 200 and "<script>alert" not in page.text and "<img src=x" not in page.text
    for url in (f"/api/search?q={'x' * 2000}", "/api/search?q=a&k=0", "/api/pages/x", f"/api/processes/{10**30}"):
        reply = web.viewer.get(url)
        assert reply.is_client_error and "\n" not in reply.json()["detail"]
    for text in ('{"title": "\\ud800"}', '{"columns": {"\\ud800": ""}}', "{"):
        headers = {"Content-Type": "application/json"}
        assert web.editor.patch(web.api(RENTS), content=text, headers=headers).is_client_error


def test_edits_share_a_run_after_a_quiet_while_and_a_retired_upload_leaves(open_web):
    web = open_web(reorganize_after_s=3600)
    ok(web.editor.patch(web.api(ROUTES), json={"title": "Omnibus network"}))
    web.site.reorganize_if_due()
    assert web.runs == 0

    (added,) = ok(upload(web.editor, "hives.csv"))
    ok(web.editor.delete(f"/api/uploads/{added['id']}"))
    web.site.settings = web.site.settings.model_copy(update={"reorganize_after_s": 0})
    web.site.reorganize_if_due()
    assert (web.runs, web.workspace.published().dataset(ROUTES).notes.title) == (1, "Omnibus network")
    assert web.viewer.get(f"/api/datasets/{added['id']}").status_code == 410


def test_a_wide_tables_columns_come_in_pages(web, monkeypatch):
    monkeypatch.setattr(pages, "COLUMNS_SHOWN", 4)
    page = web.viewer.get(f"/datasets/{web.id(INVOICES)}/columns?offset=4").text
    assert re.findall(r'<h2 title="(\w+)"', page) == ["amount", "payment_status"] and "overdue" in page
