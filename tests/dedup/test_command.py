import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from dlorg.cli.dedup import commands
from dlorg.errors import DlorgError

CUSTOMERS = """id,name,email,street,note
007,Jon Smith,john.smith@example.org,12 High St,
008,John Smith,john.smith@example.org,12 High Street,=1+1
009,Mary Jones,mary@example.org,4 Mill Lane,
010,Peter Brown,brown@example.net,9 Park Road,
011,Ann Lee,lee77@example.com,77 Elm Close,
"""


@pytest.fixture(autouse=True)
def customers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "customers.csv").write_text(CUSTOMERS)


def run(*arguments):
    return CliRunner().invoke(commands, ["customers.csv", *arguments], catch_exceptions=False).stdout


def test_groups_page_and_cleaned_copy(dlorg, tmp_path):
    outputs = ["--out", "groups.csv", "--html", "groups.html", "--cleaned", "clean.csv"]
    done = dlorg("dedup", "customers.csv", "--id-column", "id", *outputs)
    assert done.stdout.startswith("customers.csv: 2 of 5 rows form 1 group of duplicates.")
    groups = [(row["record_id"], row["group_id"]) for row in csv.DictReader((tmp_path / "groups.csv").open())]
    assert groups == [("007", "2"), ("008", "2"), ("009", "3"), ("010", "4"), ("011", "5")]
    page = (tmp_path / "groups.html").read_text()
    assert "<mark>007</mark>" in page
    assert "john.smith" not in page
    cleaned = list(csv.DictReader((tmp_path / "clean.csv").open(encoding="utf-8-sig")))
    assert [row["id"] for row in cleaned] == ["008", "009", "010", "011"]
    assert cleaned[0]["note"] == "'=1+1"
    assert (tmp_path / "customers.csv").read_text() == CUSTOMERS


def test_configured_from_options(tmp_path):
    options = ["--field", "name=jaro-winkler*2", "--field", "email", "--threshold", "0.9"]
    summary = json.loads(run(*options, "--json", "--cleaned", "clean.parquet", "--html", "a.html", "--show-personal"))
    assert (summary["groups"], summary["rows_in_groups"]) == (1, 2)
    assert "name (jaro-winkler, weight 2), email (levenshtein, weight 1)" in summary["note"]
    assert pq.read_table("clean.parquet")["note"][0].as_py() == "=1+1"
    assert "john.smith" in (tmp_path / "a.html").read_text()


def test_options_override_the_settings(tmp_path):
    (tmp_path / "dlorg.toml").write_text('[dedup.tables."*/customers.csv"]\nmethod = "identical"\n')
    assert "no duplicates among 5 rows" in run()
    assert "1 group" in run("--method", "auto")


def test_an_id_is_no_formula(tmp_path):
    (tmp_path / "customers.csv").write_text(CUSTOMERS.replace("007", "=A1").replace("008", "-8"))
    run("--id-column", "id", "--out", "groups.csv")
    assert [row["record_id"] for row in csv.DictReader((tmp_path / "groups.csv").open())][:3] == ["'=A1", "-8", "009"]


def test_a_cleaned_copy_keeps_spellings_and_malformed_lines_and_accounts_for_every_row(tmp_path):
    lines = ["Ann Meyer,1.50,31/01/2020"] * 2 + ["Bob Stone,2.00,01/02/2020,late", "Carl Ray,NA,02/02/2020"]
    lines += ["Dora Hall,3.10,03/02/2020", "Eve Moss,4.00,04/02/2020"]
    (tmp_path / "customers.csv").write_text("\n".join(["name,paid,day", *lines]))
    counts = json.loads(run("--cleaned", "clean.csv", "--out", "groups.csv", "--json"))["cleaned"]
    assert (counts["kept"], counts["removed"], counts["lines_copied"]) == (4, 1, 1)
    written = list(csv.reader((tmp_path / "clean.csv").open(encoding="utf-8-sig")))
    assert sorted(map(",".join, written[1:])) == lines[1:]
    assert [row["kept"] for row in csv.DictReader((tmp_path / "groups.csv").open())][:3] == ["true", "false", "true"]
    with pytest.raises(DlorgError, match="cannot hold the input's malformed lines"):
        run("--cleaned", "clean.parquet")


def test_unsure_rows_are_removed_only_on_request(tmp_path):
    (tmp_path / "customers.csv").write_text(CUSTOMERS.replace("Jon Smith", "Johns Smith"))
    assert "keeps 5 rows and removes 0.\nOf those kept, 1 may be" in run("--cleaned", "clean.csv")
    assert "keeps 4 rows and removes 1." in run("--cleaned", "clean.csv", "--remove-unsure")


def test_a_parquet_copy_keeps_types_and_distinct_times(tmp_path):
    rows = pa.table({"at": pa.array([1, 2, 3], pa.timestamp("ns")), "tags": [["x"]] * 3})
    pq.write_table(rows, "times.parquet")
    CliRunner().invoke(commands, ["times.parquet", "--cleaned", "clean.parquet"], catch_exceptions=False)
    assert pq.read_table("clean.parquet").equals(pq.read_table("times.parquet"))


def test_a_file_with_no_rows(tmp_path):
    (tmp_path / "customers.csv").write_text("id,name\n")
    assert "no duplicates among 0 rows" in run("--out", "groups.csv", "--html", "a.html", "--cleaned", "clean.csv")
    assert (tmp_path / "groups.csv").read_text() == "record_id,group_id,similarity,kept\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--cleaned", "./customers.csv"], "would overwrite"),
        (["--out", "a.csv", "--cleaned", "a.csv"], "would overwrite"),
        (["--cleaned", "clean.xlsx"], "must end in"),
        (["--out", "nowhere/groups.csv"], "does not exist"),
        (["--id-column", "key"], "no column 'key'"),
        (["--method", "fuzzy"], "'domain-independent'"),
        (["--threshold", "85"], "threshold"),
        (["--field", "name=jaro*heavy"], "weight"),
        (["--partition", "street"], "need the configured method"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(DlorgError, match=message):
        run(*arguments)
