"""Rows on their way out say what they are, and stay text."""

import csv
import warnings
from datetime import datetime, time

import pyarrow as pa
import pytest

from dlorg.errors import StaleDataWarning
from dlorg.lake.rows import Rows, as_csv, defused
from tests.lake.town import DONORS, HOSTILE, MEMBERS, ROUTES

AMOUNTS = ["-24%", "+13%", "-", "--", " - ", "+", "-0.5 %", "-.5", "-1,234.50", "-1 234,5", "-$5", "-3 €", "+1e-5"]
AMOUNTS += ["a-b", "+44 (0)20 7946 0001"]
FORMULAS = ["=1", "=", "-1+1", "+1-2", "-A1", "-2%+cmd|' /C calc'!A0", "@SUM(A1)", " =1", "\t-5", "-5\n=1", "+$A$1"]


def test_only_what_a_spreadsheet_would_run_gets_an_apostrophe():
    assert defused(pa.array([*AMOUNTS, None])).to_pylist() == [*AMOUNTS, None]
    assert defused(pa.array(FORMULAS)).to_pylist() == [f"'{text}" for text in FORMULAS]


def test_times_show_fractions_of_seconds_only_where_there_are_any():
    noon = datetime(2024, 5, 1, 12)
    table = pa.table({"whole": [noon, None], "exact": [noon, noon.replace(microsecond=5)], "time": [time(9), None]})
    first = ("2024-05-01 12:00:00", "2024-05-01 12:00:00.000000", "09:00:00")
    assert Rows.of(table, False, []).rows == [first, (None, "2024-05-01 12:00:00.000005", None)]
    assert b"".join(as_csv(table.to_batches())).decode().splitlines()[1] == ",".join(first)


def test_a_last_good_version_is_read_with_a_warning(town, dlorg):
    lake, query = town.open(), f'FROM "{DONORS}"'
    for read in (lambda: lake.read(DONORS), lambda: lake.sql(query)):
        with pytest.warns(StaleDataWarning, match=f"{DONORS} is the last good version") as caught:
            assert len(read()) == 30
        assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        lake.read(ROUTES)
    assert "last good version" in dlorg("sql", query, "--workspace", town.workspace).stderr


def test_the_sql_command_prints_every_row_and_writes_nothing(town, dlorg):
    def run(query):
        return dlorg("sql", query, "--workspace", town.workspace, check=False)

    name = HOSTILE.replace('"', '""')
    done = run(f"""SELECT #2 AS "a,b", email, NULL AS nothing FROM "{name}", "{MEMBERS}", range(200) ORDER BY ALL""")
    header, first, *rest = csv.reader(done.stdout.splitlines())
    assert (header, first, len(rest) + 1) == (["a,b", "email", "nothing"], ["+cmd", "pelican0@example.org", ""], 18_600)
    listed = run("SHOW TABLES").stdout.splitlines()
    assert ROUTES in listed and "minutes/council.pdf" not in listed
    for query in (f"COPY (SELECT 1) TO '{town.files}/out.csv'", 'FROM "absent.csv"', f'SELECT colour FROM "{ROUTES}"'):
        done = run(query)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert not (town.files / "out.csv").exists()
