import json
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from pydantic import ValidationError

from dlorg.errors import DlorgError
from dlorg.quality import suites
from dlorg.quality.checks import check_datasets
from dlorg.settings import Settings
from dlorg.settings.quality import QualitySettings
from tests.manual.pages import blocks

GOOD = {"id": range(40), "town": ["Bath", "York"] * 20, "price": [10 + n / 4 for n in range(40)]}
MARKER = "marker-7f3a@example.org"


def failures(checks):
    return {(check.rule, check.column, check.action) for check in checks if not check.passed}


def first(count):
    return {name: list(values)[:count] for name, values in GOOD.items()}


def test_each_change_fails_its_own_rule_and_no_other(dataset):
    changes = [
        (GOOD, set()),
        (first(35), set()),
        (GOOD | {"price": range(10, 50)}, {("value_range", "price", "warn")}),
        (GOOD | {"price": [10 + n % 10 for n in range(40)]}, set()),
        (first(5), {("row_loss", "", "quarantine")}),
        (first(0), {("row_loss", "", "quarantine"), ("has_rows", "", "warn")}),
        ({"id": range(440), "town": ["Bath"] * 440, "price": GOOD["price"] * 11}, {("row_growth", "", "warn")}),
        ({"id": GOOD["id"], "town": GOOD["town"]}, {("missing_column", "price", "quarantine")}),
        (GOOD | {"tax": range(40)}, {("new_column", "tax", "warn")}),
        (GOOD | {"price": ["low", "high"] * 20}, {("lost_type", "price", "quarantine")}),
        (GOOD | {"town": range(40)}, {("gained_type", "town", "warn")}),
        (GOOD | {"town": ["Bath", ""] * 20}, {("null_share", "town", "warn")}),
        (GOOD | {"price": [""] * 40}, {("emptied_column", "price", "quarantine"), ("empty_column", "price", "warn")}),
        (GOOD | {"price": [p / 100 for p in GOOD["price"]]}, {("value_range", "price", "warn")}),
    ]
    old = dataset(GOOD)
    found = check_datasets([(dataset(columns), old) for columns, _ in changes], QualitySettings())
    assert [failures(checks) for checks in found] == [expected for _, expected in changes]


def test_a_rule_names_twenty_failing_columns_and_counts_the_rest(dataset):
    [checks] = check_datasets([(dataset(GOOD | {f"c{n}": [""] * 40 for n in range(23)}), None)], QualitySettings())
    failed = [check.message for check in checks if not check.passed]
    assert failed == [*(f"c{n} has no values" for n in range(20)), "3 more columns fail empty_column"]


def test_first_sight_only_warns(dataset):
    columns = {"id": [1, 1, 2], "month": ["01/01/2025", "02/01/2025", "03/01/2025"], "latitude": [51.5, 151.2, 3.1]}
    [checks] = check_datasets([(dataset(columns), None)], QualitySettings())
    assert failures(checks) == {
        ("repeated_id", "id", "warn"),
        ("unclear_type", "month", "warn"),
        ("coordinate_range", "latitude", "warn"),
    }


def test_an_id_that_names_what_was_measured_may_repeat(dataset):
    [checks] = check_datasets([(dataset({"id": [1, 1, 1, 2, 2, 2], "week": [1, 2, 3] * 2}), None)], QualitySettings())
    assert not failures(checks)


def test_overrides_apply_by_path(dataset):
    settings = QualitySettings(
        row_loss="warn", overrides=[{"path": "daily/*", "row_loss": "off"}, {"path": "ledger.csv", "max_row_loss": 0}]
    )
    old = dataset(GOOD)
    pairs = [
        (dataset(first(rows), path), old) for path, rows in [("a.csv", 5), ("daily/b.csv", 5), ("x/ledger.csv", 39)]
    ]
    assert [failures(checks) for checks in check_datasets(pairs, settings)] == [
        {("row_loss", "", "warn")},
        set(),
        {("row_loss", "", "warn")},
    ]


def test_the_documented_settings_mean_the_same_once_a_run_has_saved_them():
    examples = [code for page in ("reading", "quality") for _, code in blocks(f"docs/{page}.md", "toml")]
    written = tomllib.loads("\n".join([*examples, '[[read.corrections]]\npath = "*.csv"\ndecimal = ","']))
    saved = Settings.model_validate_json(Settings.model_validate(written).model_dump_json())
    correction, rules = saved.read.correction("exports/a.csv"), saved.quality.rules_for("daily/a.csv", "daily/a.csv")
    assert (correction.date_format, correction.decimal) == ("%d/%m/%y", ",")
    assert (rules.row_loss, rules.new_column, rules.max_row_loss) == ("warn", "off", 0.2)
    assert len(saved.quality.suites_for("orders.csv", "orders.csv")[0].expectations) == 2


def suite(*expectations, **fields):
    return QualitySettings(suites=[{"path": "*.csv", "expectations": expectations, **fields}])


def test_a_suite_sees_the_rows_as_they_were_read(dataset):
    table = dataset(
        {
            "region": ["NA", "EU", ""],
            "sim": [900719925474099301, 900719925474099302, ""],
            "day": ["2024-01-31", "2025-02-01", "2023-05-06"],
        }
    )
    settings = suite(
        {"type": "expect_column_values_to_not_be_null", "column": "region"},
        {"type": "expect_column_values_to_be_unique", "column": "sim"},
        {"type": "expect_column_values_to_be_between", "column": "day", "min_value": date(2024, 1, 1)},
        {"type": "expect_column_values_to_be_between", "column": "day", "max_value": "2026-01-01"},
        {"type": "expect_column_values_to_be_unique", "column": "absent"},
        action="quarantine",
    )
    [checks] = check_datasets([(table, None)], settings)
    assert {check.message for check in checks if not check.passed and check.action == "quarantine"} == {
        "region fails expect_column_values_to_not_be_null in 1 of 3 rows",
        "day fails expect_column_values_to_be_between in 1 of 3 rows",
        "absent fails expect_column_values_to_be_unique: there is no such column",
    }


def test_a_saved_suite_is_part_of_the_settings(tmp_path, dataset):
    import great_expectations as gx

    saved = gx.ExpectationSuite("s", [gx.expectations.ExpectTableRowCountToBeBetween(min_value=100)])
    (tmp_path / "s.json").write_text(json.dumps(saved.to_json_dict()))
    given = {"suites": [{"path": "t.csv", "file": "s.json"}]}
    settings = QualitySettings.model_validate(given, context={"folder": tmp_path})
    assert "100" in settings.model_dump_json()
    matching, other = check_datasets([(dataset(GOOD), None), (dataset(GOOD, "u.csv"), None)], settings)
    assert failures(matching) == {("expect_table_row_count_to_be_between", "", "warn")}
    assert not failures(other)
    with pytest.raises(ValidationError, match=r"cannot read s\.json"):
        QualitySettings.model_validate(given)


@pytest.mark.parametrize("faulty", [{"type": "expect_nonsense"}, {"type": "expect_column_values_to_be_unique"}])
def test_a_faulty_expectation_is_named(dataset, faulty):
    with pytest.raises(DlorgError, match=faulty["type"]):
        check_datasets([(dataset(GOOD), None)], suite(faulty))


def test_a_suite_too_large_to_run_says_so(dataset, monkeypatch):
    monkeypatch.setattr(suites, "MAX_CELLS", 10)
    [checks] = check_datasets(
        [(dataset(GOOD), None)], suite({"type": "expect_column_values_to_be_unique", "column": "id"})
    )
    assert failures(checks) == {("suite", "", "warn")}


def test_personal_values_reach_no_message_log_or_page(dataset, tmp_path, caplog, capfd):
    old = dataset({"email": [f"p{n}@example.org" for n in range(12)], "phone": range(5550001000, 5550001012)})
    new = dataset({"email": [MARKER] * 12, "phone": range(7771234500, 7771234512)})
    settings = suite(
        {"type": "expect_column_values_to_be_unique", "column": "email"},
        {"type": "expect_column_distinct_values_to_be_in_set", "column": "email", "value_set": ["x"]},
        {"type": "expect_column_mean_to_be_between", "column": "email", "min_value": 0},
        {"type": "expect_column_values_to_match_strftime_format", "column": "email", "strftime_format": "%Y"},
        {"type": "expect_column_max_to_be_between", "column": "phone", "max_value": 1},
    )
    [checks] = check_datasets([(new, old)], settings, tmp_path / "docs")
    assert len(failures(checks)) == 6
    pages = "".join(page.read_text() for page in (tmp_path / "docs").rglob("*.html"))
    assert "must be unique" in pages and "has a very different range" in pages
    everything = f"{checks}{pages}{caplog.text}{capfd.readouterr()}"
    assert "marker-7f3a" not in everything and "77712345" not in everything


def test_threads_get_their_own_answers(dataset):
    tables = [dataset(first(rows)) for rows in (5, 40) * 3]
    settings = suite({"type": "expect_table_row_count_to_equal", "value": 40})
    with ThreadPoolExecutor(6) as pool:
        found = pool.map(lambda table: bool(failures(check_datasets([(table, None)], settings)[0])), tables)
    assert list(found) == [True, False] * 3


def test_the_automatic_rules_import_no_heavy_library(dataset):
    code = """if True:
        import sys
        from dlorg.quality.checks import Dataset, QualitySettings, check_datasets
        new, old = map(Dataset.model_validate_json, sys.stdin)
        settings = QualitySettings(suites=[{"path": "other.csv", "expectations": [{"type": "any"}]}])
        assert not all(check.passed for check in check_datasets([(new, old)], settings)[0])
        assert not {"great_expectations", "pandas", "numpy", "duckdb"} & set(sys.modules)
    """
    versions = "\n".join(dataset(columns).model_dump_json() for columns in (first(5), GOOD))
    subprocess.run([sys.executable, "-c", code], input=versions, text=True, check=True)
