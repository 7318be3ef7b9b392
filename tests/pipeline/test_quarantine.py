import json
import shutil

from dlorg.pipeline.reporting import restore_run
from dlorg.store.workspace import Workspace

RENTS = "housing/rents.csv"


def test_a_failed_update_leaves_the_last_good_version_until_it_is_accepted(site, dlorg):
    site.run()
    site.write(RENTS, "district,bedrooms\nOld Town,1\n")
    assert site.run().changes.set_aside == (RENTS,)
    site.write("other.csv", "fruit\napple\n")
    site.run()
    table = site.open().table(RENTS)
    assert (table.status, table.stale, len(site.open().read(RENTS))) == ("quarantined", True, 24)
    assert "median_monthly_rent" in table.reason
    assert RENTS in site.listed()

    dlorg("accept", RENTS, "--workspace", site.workspace)
    site.run()
    table = site.open().table(RENTS)
    assert (table.status, table.stale, table.rows) == ("ok", False, 1)


def test_a_repaired_file_comes_back_by_itself(site):
    site.run()
    good = (site.lake / RENTS).read_text()
    site.write(RENTS, "<!DOCTYPE html><html><body>Not found</body></html>")
    site.run()
    assert site.open().table(RENTS).stale
    site.write(RENTS, good)
    site.run()
    table = site.open().table(RENTS)
    assert (table.status, table.stale, table.reason) == ("ok", False, "")


def test_a_broken_workbook_keeps_its_sheets(site, sample_lake):
    shutil.copy(sample_lake / "finance" / "payroll.xlsx", site.lake)
    site.run()
    site.write("payroll.xlsx", "PK broken")
    site.run()
    sheets = [(table.path, table.stale, table.rows) for table in site.open().tables() if table.source == "payroll.xlsx"]
    assert sheets == [("payroll.xlsx#Overtime", True, 28), ("payroll.xlsx#Salaries", True, 14)]


def test_the_report_has_every_file_and_no_personal_value(empty_site, sample_lake):
    shutil.copytree(sample_lake / "finance", empty_site.lake, dirs_exist_ok=True)
    empty_site.write("empty.csv", "")
    tables = empty_site.run().tables()
    report = (empty_site.workspace / "report.html").read_text()
    assert all(f">{table.path}</td>" in report for table in empty_site.open().tables())
    assert [row["path"] for row in tables["set-aside"].rows] == ["empty.csv"]
    assert "<mark>" in report  # the suppliers that were entered twice
    assert "accounts@" not in report + str(tables)
    assert "://" not in report  # it loads nothing


def test_a_users_suite_beside_the_settings_and_data_docs(site, dlorg, tmp_path):
    expectation = {"type": "expect_column_values_to_be_between", "kwargs": {"column": "bedrooms", "max_value": 2}}
    (tmp_path / "suite.json").write_text(json.dumps({"expectations": [expectation]}))
    site.config.write_text("[[quality.suites]]\npath = 'housing/rents.csv'\nfile = 'suite.json'\n")
    site.run()
    listed = dlorg("quality", "--json", "--docs", tmp_path / "docs", "--workspace", site.workspace).stdout
    assert [(check["path"], check["column"]) for check in json.loads(listed)] == [(RENTS, "bedrooms")]
    assert "rents" in (tmp_path / "docs" / "index.html").read_text()


def test_a_table_that_returns_is_compared_with_its_last_good_version(site):
    site.run()
    header, first, *_ = (site.lake / RENTS).read_text().splitlines()
    (site.lake / RENTS).unlink()
    assert site.run().changes.removed == (RENTS,)
    site.write(RENTS, f"{header}\n{first}\n")
    site.run()
    table = site.open().table(RENTS)
    assert (table.reason, table.stale, table.rows) == ("rows fell from 24 to 1", True, 24)


def test_a_correction_masks_the_last_good_version_too_and_one_that_matches_nothing_is_named(site):
    site.run()
    site.write(RENTS, "<!DOCTYPE html><html><body>Not found</body></html>")
    assert site.run().run.warnings == ()
    corrections = [f"[[read.corrections]]\npath = '{path}'\npersonal.district = true\n" for path in (RENTS, "rent.csv")]
    site.config.write_text("".join(corrections))
    (warning,) = site.run().run.warnings
    assert "'rent.csv' in read.corrections" in warning
    table = site.open().table(RENTS)
    assert table.stale and [column.name for column in table.profile.columns if column.personal] == ["district"]


def test_a_rollback_writes_a_report_without_what_is_restricted_by_now(site):
    site.run()
    site.write("fruit.csv", "fruit\napple\n")
    site.run()
    site.open().edit.restrict("safety", ["police"])
    restore_run(Workspace(site.workspace), "1")
    report = (site.workspace / "report.html").read_text()
    assert RENTS in report and "fruit" not in report and "reported_crime" not in report
