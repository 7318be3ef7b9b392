"""Every tool is searched for the markers that are planted in restricted tables and in personal columns."""

from dlorg.sql import quote
from tests.lake.town import DEALS, DONORS, INVOICES, MEMBERS, PERSONAL, SECRET
from tests.mcp.asking import replies, tool_names
from tests.web.test_leaks import PLANTED, curate


def calls(web):
    questions = ("ivory trade with suppliers", "rents, donations and the email of club members", "school enrollment")
    queries = ("SHOW TABLES", f'SELECT email::INTEGER FROM "{MEMBERS}"', 'FROM "secret/deals.csv"')
    return [
        *(("search", {"query": question, "limit": 20}) for question in questions),
        *(("describe", {"path": path}) for path in PLANTED),
        *(("find_joins", {"paths": [path]}) for path in PLANTED),
        *(("find_joins", {"paths": paths}) for paths in ([INVOICES, DEALS], [MEMBERS, DONORS])),
        *(("browse", {"page": page}) for page in web.view().catalog.pages),
        *(("sql", {"query": query}) for query in (*queries, *(f"FROM {quote(path)}" for path in PLANTED))),
        ("write_notes", {"path": DEALS, "columns": {"amount": "In euros"}}),
    ]


def showing(web, person):
    """The tools in whose replies each marker shows. A refusal may repeat the path that it was given."""
    made, seen = calls(web), {SECRET: set(), PERSONAL: set()}
    for (tool, arguments), reply in zip(made, replies(web, person, made), strict=True):
        assert reply != f"error: Error executing tool {tool}", arguments  # a crash would hide a leak
        for path in PLANTED:
            if reply.startswith("error: ") and path in str(arguments):
                reply = reply.replace(path, "")
        for marker, tools in seen.items():
            if marker in reply.lower():
                tools.add(tool)
    return seen


def test_no_tool_shows_a_marker(web):
    curate(web)
    assert {tool for tool, _ in calls(web)} == tool_names(web, web.administrator)
    assert showing(web, web.editor) == {SECRET: set(), PERSONAL: set()}
    assert showing(web, web.treasurer) == {SECRET: tool_names(web, web.treasurer), PERSONAL: set()}


def test_the_owner_can_allow_personal_columns_but_not_beyond_a_role(open_web):
    web = open_web(mask_personal_in_mcp=False)
    curate(web)
    assert showing(web, web.editor) == {SECRET: set(), PERSONAL: {"search", "describe", "sql"}}
    assert showing(web, web.viewer) == {SECRET: set(), PERSONAL: set()}


def test_a_hidden_table_is_answered_for_like_none(web):
    def answers(path):
        made = [("describe", {"path": path}), ("sql", {"query": f"FROM {quote(path)}"})]
        made += [("find_joins", {"paths": [path]}), ("write_notes", {"path": path, "title": "Mine"})]
        return [reply.replace(path, "PATH") for reply in replies(web, web.editor, made)]

    assert answers(DEALS) == answers(DEALS.replace("deals", "seals"))
