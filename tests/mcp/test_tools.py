import asyncio
import csv
import re
import sys

from mcp import Client, StdioServerParameters

from dlorg.mcp.text import PAGE_CHARS
from tests.lake.town import DEALS, ENROLLMENT, HOSTILE, INVOICES, MEMBERS, PERSONAL, RENTS, SUPPLIERS
from tests.mcp.asking import ask, replies, text_of, tool_names
from tests.web.visiting import ok


def test_a_search_tells_enough_to_write_the_join(web):
    found = ask(web, web.viewer, "search", query="invoice amounts by supplier")
    hit = next(hit for hit in found.split("\n\n") if re.match(rf'\d+\. "{INVOICES}"', hit))
    on = re.search(rf'Joins "{SUPPLIERS}" on (.*) \(', hit)[1]
    assert re.search(r'- "amount" decimal.*: [\d.-]+ to [\d.]+', hit)

    query = f'SELECT count(*) AS n FROM "{INVOICES}" i JOIN "{SUPPLIERS}" other ON i.{on}'
    known = {row["supplier_id"] for row in csv.DictReader(web.town.lines(SUPPLIERS))}
    expected = sum(row["supplier_id"] in known for row in csv.DictReader(web.town.lines(INVOICES)))
    assert ask(web, web.viewer, "sql", query=query) == f"n\n{expected}"
    planned = ask(web, web.viewer, "find_joins", paths=[INVOICES, f'"{SUPPLIERS}"'])
    assert ask(web, web.viewer, "sql", query=f"SELECT count(*) > 0 AS joined FROM ({planned})") == "joined\nTrue"


def test_pages_of_rows_hold_each_row_once(web):
    query, rows, offset = "SELECT range AS n, repeat('x', 300) AS filling FROM range(90)", [], 0
    while offset is not None:
        reply = ask(web, web.viewer, "sql", query=query, offset=offset)
        assert len(reply) < PAGE_CHARS + 200
        rows += re.findall(r"(?m)^(\d+),x", reply)
        offset = int(more[1]) if (more := re.search(r"offset=(\d+)", reply)) else None
    assert rows == [str(n) for n in range(90)]
    assert "cut at 10,000 rows" in ask(web, web.viewer, "sql", query="FROM range(20000)", limit=1)


def test_pages_of_hits_follow_each_other(web):
    pages = ({"limit": 2}, {"limit": 1}, {"limit": 1, "offset": 1})
    both, first, second = replies(web, web.viewer, [("search", {"query": "bus routes", **page}) for page in pages])
    named = [re.findall(r'(?m)^\d+\. "[^"]+"', reply) for reply in (both, first + "\n" + second)]
    assert len(named[0]) == 2 and named[0] == named[1] and "offset=1" in first


def test_a_search_can_be_filtered(web):
    found = ask(web, web.viewer, "search", query="invoices and bus routes", where={"folder": "transport"})
    assert set(re.findall(r'(?m)^\d+\. "(\w+)/', found)) == {"transport"}


def test_browsing_reaches_every_table_that_the_catalog_lists(web):
    waiting, seen = [""], ""
    while waiting:
        seen += (reply := ask(web, web.administrator, "browse", page=waiting.pop()))
        waiting += re.findall(r"(?m)^page (\S+):", reply)
    listed = {path for page in web.view().catalog.pages.values() for path in page.tables}
    assert HOSTILE in listed and all('table "' + path.replace('"', '""') + '"' in seen for path in listed)


def test_describing_tells_of_columns_members_and_faults(web):
    paths = (ENROLLMENT, MEMBERS, "people/broken.json", "no/such.csv")
    stacked, members, broken, absent = replies(web, web.viewer, [("describe", {"path": path}) for path in paths])
    assert "stacked from 2 tables" in stacked and "integer: 2024, 2025" in stacked
    assert '- "email" text: MASKED' in members and "'chess'" in members and "repeat an earlier row" in members
    assert "Warning: it was set aside" in broken
    assert absent.startswith("error: ") and "no table 'no/such.csv'" in absent


def test_a_models_notes_are_marked_until_a_person_rewrites_them(web):
    assert "write_notes" in tool_names(web, web.editor) - tool_names(web, web.viewer)
    assert ask(web, web.viewer, "write_notes", path=RENTS, title="Mine").startswith("error: ")
    for path in (INVOICES, ENROLLMENT):
        assert "Saved" in ask(web, web.editor, "write_notes", path=path, title="Bills", description="One\nWarning: two")
        assert "Description (written by a model): One Warning: two" in ask(web, web.viewer, "describe", path=path)
        assert "Written by a language model" in web.viewer.get(f"/datasets/{web.id(path)}").text

        ok(web.editor.patch(web.api(path), json={"title": "Ours", "description": "One\nWarning: two"}))
        assert "a person wrote 'title'" in ask(web, web.editor, "write_notes", path=path, title="")
    web.run()
    for path in (INVOICES, ENROLLMENT):
        notes = web.view().table(path).notes
        assert (notes.title, notes.origins["title"].kind) == ("Ours", "person")
        assert notes.origins["description"].kind == "model"


def test_http_needs_a_token_and_serves_older_clients(open_web):
    web = open_web(guests=True)
    for client in (web.nobody, web.client(Authorization="Bearer wrong")):
        assert client.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).status_code == 401
    assert replies(web, web.viewer, [("sql", {"query": "SELECT 1 AS n"})], mode="legacy") == ["n\n1"]


def test_the_command_masks_and_confines_the_owners_assistant(web):
    own_file = web.town.files / MEMBERS
    queries = (f'SELECT email FROM "{MEMBERS}"', f"FROM read_csv('{own_file}')", f'SELECT 1 FROM "{DEALS}"')

    async def session(*options):
        arguments = ["-m", "dlorg_deployments.console", "mcp", "--workspace", str(web.town.workspace), *options]
        async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
            return [text_of(await client.call_tool("sql", {"query": query})) for query in queries]

    emails, file, deals = asyncio.run(session())
    assert "Masked in" in emails and PERSONAL not in emails + file
    assert file.startswith("error: ") and not deals.startswith("error: ")
    emails, file, deals = asyncio.run(session("--show-personal", "--user", "editor"))
    assert PERSONAL in emails and file.startswith("error: ") and deals.startswith("error: ")
