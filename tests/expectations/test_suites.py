"""Suites through real runs: reading, exporting into plain Great Expectations, and editing."""

import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dlorg.errors import DlorgError
from dlorg.store.backup import restore_backup, write_backup
from dlorg.store.workspace import Workspace
from tests.manual.pages import blocks

ORDERS = "shop/orders.csv"
PACKAGE = {
    "name": "shop",
    "resources": [
        {
            "name": "orders",
            "path": "orders.csv",
            "schema": {
                "fields": [{"name": "id"}, {"name": "product"}],
                "primaryKey": "id",
                "foreignKeys": [{"fields": "product", "reference": {"resource": "products", "fields": "code"}}],
            },
        },
        {"name": "products", "path": "products.csv", "schema": {"fields": [{"name": "code"}, {"name": "label"}]}},
    ],
}
SETTINGS = """[[quality.suites]]
path = "orders.csv"
expectations = [
  { type = "expect_column_values_to_be_between", column = "day", min_value = 2024-01-02, max_value = "2024-01-28" },
  { type = "expect_column_values_to_be_unique", column = "serial" },
  { type = "expect_column_values_to_not_be_null", column = "region" },
]
"""


def orders(rows=60, done="completed", products=5):
    lines = (
        f"{n},2024-01-{1 + n % 28:02},{('open', done)[n % 2]},P{n % products},{10 + n * 7 % 31}.5,"
        f"{900719925474099300 + n if n != 7 else ''},{('NA', 'EU', 'EU')[n % 3]},{('true', 'false', '')[n % 3]}\n"
        for n in range(rows)
    )
    return "id,day,status,product,amount,serial,region,paid\n" + "".join(lines)


@pytest.fixture
def shop(empty_site):
    empty_site.write(ORDERS, orders())
    empty_site.write("shop/products.csv", "code,label\n" + "".join(f"P{n},thing {n}\n" for n in range(5)))
    empty_site.write("shop/datapackage.json", json.dumps(PACKAGE))
    empty_site.run()
    return empty_site


def exported(site):
    site.open().export_suite(ORDERS, site.lake.parent / "export")
    return json.loads((site.lake.parent / "export/suite.json").read_text())


def of_rule(document, rule, column=None):
    found = (one for one in document["expectations"] if one["meta"]["rule"] == rule)
    return [one for one in found if column in (None, one["kwargs"].get("column"))]


def failures(site):
    return {check.rule: check for check in site.open().table(ORDERS).checks if not check.passed}


def test_an_exported_suite_has_the_same_verdicts_in_plain_great_expectations(shop, dlorg):
    shop.config.write_text(SETTINGS)
    shop.write(ORDERS, orders(25, done="DONE", products=6))
    shop.run()
    suite = shop.open().suite(ORDERS)
    assert shop.open().table(ORDERS).stale
    assert {entry.expectation.origin for entry in suite.entries} == {"learnt", "declared", "configured"}
    said = {entry.text: entry.finding for entry in suite.entries}
    assert said["product is found in code of shop/products.csv"] == 'not so in 4 of 25 rows, such as "P5"'
    assert said["day is between 2024-01-02 and 2024-01-28"] == "not so in 1 of 25 rows, such as 2024-01-01"

    folder = shop.lake.parent
    dlorg("suite", ORDERS, "--export", folder / "invoices", "--workspace", shop.workspace)
    ((_, example),) = blocks("docs/expectations.md", "python")
    ending = """
import sys
assert "dlorg" not in sys.modules
print(json.dumps([[r.expectation_config.meta["dlorg"], r.success] for r in result.results]))
print(json.dumps(suite.to_json_dict()))"""
    done = subprocess.run([sys.executable, "-c", example + ending], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    theirs, saved_again = done.stdout.splitlines()[-2:]
    ours = sorted((entry.expectation.key, entry.result.success) for entry in suite.entries)
    assert sorted((stamp.split(":")[1], success) for stamp, success in json.loads(theirs)) == ours
    assert 3 < sum(not success for _, success in ours) < len(ours) - 10

    assert shop.open().edit.edit_suite(ORDERS, saved_again) == []
    assert not shop.open().suite(ORDERS).is_edited  # passing through the library changes nothing


def test_edits_apply_with_the_next_run_and_outlast_versions_moves_and_a_lost_workspace(shop, tmp_path):
    document = exported(shop)
    for one in of_rule(document, "lost_category", "status") + of_rule(document, "new_category", "status"):
        document["expectations"].remove(one)
    [reference] = of_rule(document, "declared_reference")
    reference["meta"]["action"] = "quarantine"
    cheap = {"type": "expect_column_values_to_be_between", "kwargs": {"column": "amount", "max_value": 40}}
    document["expectations"].append(cheap)
    shop.open().edit.edit_suite(ORDERS, document)
    assert [entry.verdict for entry in shop.open().suite(ORDERS).entries[-2:]] == ["pending", "pending"]
    shop.run()
    assert [check.message for check in failures(shop).values()] == [
        "amount fails expect_column_values_to_be_between in 2 of 60 rows"
    ]

    shop.write("shop/products.csv", (shop.lake / "shop/products.csv").read_text() + "P5,thing 5\n")
    shop.run()
    shop.write(ORDERS, orders(62, done="DONE", products=6))
    shop.run()
    assert shop.open().table(ORDERS).status == "ok"
    assert "status" not in {check.column for check in failures(shop).values()}
    shop.open().edit.edit_suite(ORDERS, document)  # the old file again: its learnt limits are not pinned
    edited = [entry for entry in shop.open().suite(ORDERS).entries if entry.expectation.origin == "edited"]
    assert [entry.verdict for entry in edited] == ["passed", "failed"]
    shop.write(ORDERS, orders(63, done="DONE", products=7))
    shop.run()
    assert shop.open().table(ORDERS).reason == "product fails expect_column_values_to_be_in_set in 9 of 63 rows"

    write_backup(Workspace(shop.workspace), tmp_path / "backup.zip")
    shop.workspace = tmp_path / "restored"
    restore_backup(Workspace(shop.workspace), tmp_path / "backup.zip", "owner", replace=False)
    shop.run()
    assert "expect_column_values_to_be_between" in failures(shop)
    shop.open().edit.reset_suite(ORDERS)
    shop.run()
    assert list(failures(shop)) == ["repeated_key", "declared_reference"]  # a quarantine keeps its history


def test_a_type_that_only_great_expectations_knows_runs_under_a_condition_and_a_time_limit(shop, monkeypatch):
    from dlorg.pipeline import validating
    from dlorg.quality.expectations.expect import where

    def hand_back(name, **kwargs):
        shop.open().edit.edit_suite(ORDERS, {"expectations": [{"type": f"expect_{name}", "kwargs": kwargs}]})
        shop.run()
        return shop.open().suite(ORDERS).entries[-1]

    entry = hand_back("column_sum_to_be_between", column="id", max_value=2, row_condition=where("id", "<", 3))
    assert (entry.verdict, entry.finding) == ("failed", "it is 3")
    monkeypatch.setattr(validating, "EDITED_SECONDS", 1)
    endless = r"^(\w?){40}(\w?){40}(\w?){40}\s!"  # pandas gives a pattern with \s to Python, which backtracks
    entry = hand_back("column_values_to_match_regex_list", column="status", regex_list=[endless])
    assert (entry.verdict, entry.finding) == ("skipped", "it takes more than 1 seconds")
    assert "was not run" in failures(shop)["expect_column_values_to_match_regex_list"].message


def test_a_faulty_configured_expectation_is_named(shop):
    shop.config.write_text('[[quality.suites]]\npath = "orders.csv"\nexpectations = [{ type = "expect_nonsense" }]')
    with pytest.raises(DlorgError, match=r"shop/orders\.csv has a faulty expect_nonsense"):
        shop.run()


def test_a_held_out_partition_is_not_among_the_exported_rows(empty_site, tmp_path):
    for month, header in ((1, "id,amount"), (2, "id,amount"), (3, "id,amount"), (4, "id,total")):
        rows = "".join(f"{month * 100 + n},{n % 7}.5\n" for n in range(30))
        empty_site.write(f"sales/month=2024-0{month}/part.csv", f"{header}\n{rows}")
        if month > 2:
            empty_site.run()
    notes = empty_site.open().export_suite("sales", tmp_path / "export")
    assert pq.read_metadata(tmp_path / "export/data.parquet").num_rows == 90 and "held out" in str(notes)


def test_a_large_table_is_judged_and_exported_as_its_sample(empty_site, tmp_path):
    site = empty_site
    site.config.write_text("[read]\ncopy_max_rows = 100_000\n")
    for rows, extra in ((300_000, {}), (310_000, {"tax": [1] * 310_000})):
        pq.write_table(
            pa.table({"id": range(rows), "kind": ["a", "b"] * (rows // 2)} | extra), site.lake / "big.parquet"
        )
        site.run()
    unique = {"type": "expect_column_values_to_be_unique", "kwargs": {"column": "kind"}}
    site.open().edit.edit_suite("big.parquet", {"expectations": [unique]})
    site.run()
    lake = site.open()
    assert lake.suite("big.parquet").entries[-1].finding.endswith("judged on a sample")
    assert any(check.message.endswith("(in a sample)") for check in lake.table("big.parquet").checks)
    assert "Not exported: The number of rows" in str(lake.export_suite("big.parquet", tmp_path / "export"))
    assert pq.read_metadata(tmp_path / "export/data.parquet").num_rows == lake.table("big.parquet").table.sample_rows
    found = lake.diff("big.parquet")
    assert [change.text for change in found.columns] == ["tax was added"]
    assert (found.rows, found.old.rows, found.new.rows) == (None, 300_000, 310_000)


def test_an_export_does_not_overwrite_an_edited_file(shop):
    folder = shop.lake.parent / "export"
    document = exported(shop)
    assert exported(shop) == document and len(list(folder.iterdir())) == 2
    document["expectations"].pop()
    (folder / "suite.json").write_text(json.dumps(document))
    exported(shop)
    assert json.loads((folder / "suite.edited-1.json").read_text()) == document
