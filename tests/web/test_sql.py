"""The SQL page reaches the reader's tables and nothing else."""

import hashlib

import pytest

from dlorg.errors import DlorgError
from dlorg.lake.queries import Query, SqlTable
from dlorg.lake.sandbox_worker import answer, open_database
from tests.lake.town import DEALS, DONORS, INVOICES, MEMBERS, PERSONAL, SUPPLIERS
from tests.web.visiting import ok


def ask(client, query, route="/api/sql"):
    return client.post(route, json={"query": query})


def test_a_suggested_join_runs(web):
    joins = ok(web.viewer.get(f"{web.api(INVOICES)}/related"))["joinable"]
    sql = next(join["sql"] for join in joins if join["path"] == SUPPLIERS)
    result = ok(ask(web.viewer, f"/* it's suggested */ {sql}"))
    assert len(result["rows"]) == len(web.town.open().sql(sql)) > 0
    assert {row[result["columns"].index("email")] for row in result["rows"]} == {"•••"}


def test_a_restricted_table_is_no_table_and_the_log_has_no_query_text(web):
    query = f"""SELECT count(*) FROM "{DEALS}" WHERE walrus_trade != '{PERSONAL}'"""
    assert "no such table" in ask(web.viewer, query).json()["detail"]
    assert ask(web.treasurer, query, "/api/sql.csv").text.splitlines()[1] == "35"
    events = ok(web.administrator.get("/api/audit"))
    assert (events[0]["action"], events[0]["subject"]) == ("query", DEALS) and PERSONAL not in str(events)


def test_a_result_that_depends_on_a_masked_column_is_marked_or_refused(web):
    for query in (
        f'SELECT count(DISTINCT email) FROM "{MEMBERS}"',
        f'SELECT max(length(other)) FROM (SELECT #2 AS other FROM "{MEMBERS}")',
        f"""FROM "{MEMBERS}" WHERE email LIKE 'pel%'""",
        f'SELECT count(*) FROM "{MEMBERS}" NATURAL JOIN "{DONORS}"',
    ):
        for route in ("/api/sql", "/api/sql.csv"):
            assert f"masked column; leave out email of {MEMBERS}" in ask(web.viewer, query, route).json()["detail"]
        ok(ask(web.editor, query))
    shown = ok(ask(web.viewer, f'FROM "{MEMBERS}" LIMIT 1'))
    assert shown["rows"] == [["M100", "•••", "choir"]] and shown["notes"][0].startswith(f"Masked in {MEMBERS}: email")
    assert ok(ask(web.viewer, f'SELECT count(DISTINCT club) FROM "{MEMBERS}"'))["notes"] == []


def test_show_tables_pivot_and_whole_sums(web):
    def rows(client, query):
        return ok(ask(client, query))["rows"]

    assert [DEALS] in rows(web.treasurer, "SHOW TABLES")
    listed = rows(web.viewer, "show all tables;")
    assert [MEMBERS] in listed and [DEALS] not in listed and ["minutes/council.pdf"] not in listed
    assert rows(web.viewer, "SELECT 'show tables', count(*) FROM (SHOW TABLES)") == [["show tables", len(listed)]]
    assert rows(web.viewer, f'PIVOT (SELECT club FROM "{MEMBERS}") ON club USING count(*)') == [[10, 11, 10]]
    assert rows(web.viewer, "SELECT sum(range) FROM range(5)") == [[10]]


def test_limits(open_web):
    web = open_web(sql_max_rows=5, sql_time_limit_s=0.3, sql_memory_mb=300)
    result = ok(ask(web.viewer, "SELECT range, 'nan'::DOUBLE, 'infinity'::DATE, [1] FROM range(1000000000000)"))
    assert result["truncated"] and len(result["rows"]) == 5
    endless = "SELECT count(*) FROM range(1000000) a, range(1000000) b WHERE a.range + b.range = -1"
    assert "longer than 0.3 s" in ask(web.viewer, endless).json()["detail"]


def test_memory_is_capped_where_duckdb_does_not_count_it(open_web):
    web = open_web(sql_memory_mb=300)
    assert "more than 300 MB" in ask(web.viewer, "SELECT length(repeat('x', 600000000))").json()["detail"]
    assert ok(ask(web.viewer, "SELECT 1"))["rows"] == [[1]]


def test_the_worker_opens_no_file_and_unmasks_nothing(web):
    lake = web.town.open()
    own, other, target = lake.table(MEMBERS).parquet, lake.table(DEALS).parquet, web.town.folder / "out.csv"
    before = hashlib.sha256(own.read_bytes()).digest()

    def run(query):
        return answer(open_database(), Query(query, [SqlTable(MEMBERS, str(own), ("email",))], None), 1000, 10, 1000)[0]

    for query in (
        f"FROM read_parquet('{own}')",
        f"FROM '{other}'",
        f"FROM parquet_metadata('{own}')",
        f"FROM read_text('{web.town.files / MEMBERS}')",
        f"FROM glob('{web.town.folder}/*')",
        f"COPY (SELECT 1) TO '{own}' (use_tmp_file false)",
        f"EXPLAIN ANALYZE COPY (SELECT 1) TO '{own}' (use_tmp_file false)",
        f"SELECT 1; COPY (SELECT 1) TO '{target}'",
        f"FROM query('COPY (SELECT 1) TO ''{target}''')",
        f"ATTACH '{web.town.workspace}/registry.sqlite'",
        f"""COPY (PIVOT "{MEMBERS}" ON club) TO '{target}'""",
        "SET enable_external_access = true",
        'SELECT email FROM "source 0"',
    ):
        with pytest.raises(DlorgError) as caught:
            run(query)
        assert PERSONAL not in str(caught.value)
    assert hashlib.sha256(own.read_bytes()).digest() == before and not target.exists()

    for query in (f'SUMMARIZE "{MEMBERS}"', 'FROM "source 0"', "FROM duckdb_views()", "FROM duckdb_settings()"):
        shown = str(run(query).to_pydict())
        assert PERSONAL not in shown and str(web.town.workspace) not in shown
