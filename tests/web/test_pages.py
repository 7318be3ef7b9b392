"""What pages show, where the API does not tell."""

import html
import re

from dlorg.web.rendering import bound, figure
from tests.lake.town import DEALS, ENROLLMENT, INVOICES, ROUTES, SUPPLIERS
from tests.web.visiting import PASSWORD, ok, text_of


def facets(response):
    found = re.findall(r'<span>([^<]+)</span><span class="faint">([^<]+)</span>', response.text.partition("<aside")[2])
    return {html.unescape(name): count for name, count in found}


def test_filters_count_the_hits_and_survive_a_change_of_view(web):
    hits = ok(web.viewer.get("/api/search", params={"q": "route_code", "k": 100}))["hits"]
    folders = [hit["path"].partition("/")[0] for hit in hits]
    offered = facets(web.viewer.get("/search?q=route_code"))
    assert {name: offered[name] for name in folders} == {name: str(folders.count(name)) for name in folders}
    assert "minutes" not in offered and "minutes" in facets(web.viewer.get("/search"))

    page = web.viewer.get("/search?q=bus&in=Format%3Dcsv&k=100").text
    links = re.findall(r'href="([^"]+)"', page.partition('class="switch"')[2].partition("</nav>")[0])
    assert len(links) == 4 and all("in=Format%3Dcsv" in link and "k=100" in link for link in links)
    graph = ok(web.viewer.get("/api/graph", params={"q": "route_code", "in": "Format=pdf"}))
    assert not any(node["hits"] for node in graph["nodes"])


def test_inner_folders_years_dashes_and_an_emptied_group(web):
    ok(web.editor.post("/api/groupings/members", json={"grouping": "Zone", "group": "raw", "paths": [ROUTES]}))
    (web.town.files / ROUTES).unlink()
    lines = (f"{1980 + n},{'-' if n % 2 else f'team {chr(97 + n)}'}" for n in range(16))
    web.town.write("finance/old/cups.csv", "year,winner", *lines)
    web.run()
    assert "finance/old" not in facets(web.viewer.get("/search"))
    assert facets(web.viewer.get("/search?in=Folder%3Dfinance"))["finance/old"] == "1"
    columns = text_of(web.editor.get(f"/datasets/{web.id('finance/old/cups.csv')}/columns"))
    assert re.search("Median 198[78]", columns) and "Missing 50%" in columns and figure(12345.6) == "12,346"
    assert ok(web.editor.get("/api/groupings"))[0]["groups"] == {"raw": 0}
    ok(web.editor.post("/api/groupings/members", json={"grouping": "Zone", "group": "raw", "paths": [INVOICES]}))
    assert ok(web.editor.get("/api/groupings"))[0]["groups"] == {"raw": 1}


def test_the_ends_of_a_histogram_are_readable():
    ends = [bound(text, "decimal") for text in ("11502.632644795465", "0.333333333333", "2023.5")]
    assert ends == ["11,503", "0.3333", "2023.5"] and bound("2024-05-01", "date") == "2024-05-01"


def test_related_tables_show_their_paths(web):
    assert SUPPLIERS in text_of(web.viewer.get(f"/datasets/{web.id(INVOICES)}/related")).partition("SELECT")[0]


def test_documentation_is_listed_last_and_shown_to_those_who_may_download_it(web):
    readme = "# Buses\n\n`bus_routes.csv` lists the city's <b>routes</b>, with the café stops."
    (web.town.files / "transport/README.md").write_text(readme, encoding="utf-16")
    web.run()
    listed = re.findall(r'class="path">(.*?)<', web.viewer.get("/search").text)
    assert listed[-1] == "transport/README.md" and ENROLLMENT in listed
    assert not any(path.startswith("education/enrollment_2") for path in listed)
    assert "1 of them documentation" in text_of(web.viewer.get("/"))
    page = f"/datasets/{web.id('transport/README.md')}"
    assert f'href="{page}"' in web.viewer.get(f"/datasets/{web.id(ROUTES)}").text
    assert "&lt;b&gt;routes&lt;/b&gt;, with the café stops" in web.editor.get(page).text
    assert "ask an editor" in (shown := text_of(web.viewer.get(page))) and "# Buses" not in shown
    assert ok(web.administrator.get("/api/audit"))[0].items() >= {"user": "editor", "action": "read"}.items()


def test_a_join_is_found_among_the_tables_that_one_may_see(web):
    plan = ok(web.viewer.get("/api/join", params={"table": [INVOICES, SUPPLIERS]}))
    assert len(ok(web.viewer.post("/api/sql", json={"query": plan["sql"]}))["rows"]) > 100
    assert "JOIN" in text_of(web.treasurer.get("/join", params={"table": [SUPPLIERS, "", DEALS]}))
    hidden, absent = (web.viewer.get("/join", params={"table": [SUPPLIERS, path]}) for path in (DEALS, "absent.csv"))
    assert "No table" in absent.text and hidden.text.replace(DEALS, "absent.csv") == absent.text
    offers = [text_of(one.get("/join", params={"table": [SUPPLIERS, "deals"]})) for one in (web.treasurer, web.viewer)]
    assert f"did you mean {DEALS}?" in offers[0] and DEALS not in offers[1]


def test_under_a_base_path_every_link_stays_there_whatever_the_proxy_passes_on(open_web):
    web = open_web(base_path="/data/")
    own = f"/datasets/{web.id(INVOICES)}"
    tabs = [f"{own}/{tab}" for tab in ("edit", "columns", "quality", "duplicates", "related", "lineage", "use")]
    for path in (
        "/",
        "/search?q=bus",
        "/graph?q=bus",
        "/groupings",
        "/sql",
        "/admin/restrictions",
        "/attention",
        "/changes",
        "/sources",
        "/join",
        own,
        *tabs,
    ):
        for prefix in ("", "/data"):
            ok(reply := web.administrator.get(prefix + path))
            assert all(
                link.startswith(("/data/", "#")) for link in re.findall(r'(?:href|src|action)="(.*?)"', reply.text)
            )
    assert "http://localhost/data/api/datasets/" in reply.text
    assert web.nobody.get("/static/style.css").status_code == web.nobody.get("/data/static/sql.js").status_code == 200
    assert web.nobody.get("/data/sql").headers["location"] == "/data/login?next=%2Fsql"
    session = web.nobody.post("/api/session", json={"name": "viewer", "password": PASSWORD})
    assert "Path=/data;" in session.headers["set-cookie"]
