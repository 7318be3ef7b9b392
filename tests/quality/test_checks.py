import tomllib

from dlorg.settings import Settings
from dlorg.settings.quality import QualitySettings
from tests.manual.pages import blocks

GOOD = {"id": range(40), "town": ["Bath", "York"] * 20, "price": [10 + n / 4 for n in range(40)]}


def failures(checks):
    return {(check.rule, check.column, check.action) for check in checks if not check.passed}


def first(count):
    return {name: list(values)[:count] for name, values in GOOD.items()}


def test_each_change_fails_its_own_rule_and_no_other(dataset, check):
    changes = [
        (GOOD, set()),
        (first(35), set()),
        (GOOD | {"price": range(10, 90, 2)}, {("value_range", "price", "warn")}),
        (GOOD | {"price": [10 + n % 10 for n in range(40)]}, set()),
        (first(5), {("row_loss", "", "quarantine")}),
        (first(0), {("row_loss", "", "quarantine")}),
        ({"id": range(440), "town": GOOD["town"] * 11, "price": GOOD["price"] * 11}, {("row_growth", "", "warn")}),
        ({"id": GOOD["id"], "town": GOOD["town"]}, {("missing_column", "price", "quarantine")}),
        ({name: [*values] * 2 for name, values in GOOD.items()}, {("repeated_rows", "", "quarantine")}),
        (first(25), {("row_count", "", "warn")}),
        (GOOD | {"id": [*range(39), 0]}, {("repeated_key", "id", "warn")}),
        (GOOD | {"price": [0] * 40}, {("constant_column", "price", "warn")}),
        (GOOD | {"town": ["Bath", "YORK"] * 20}, {("lost_category", "town", "warn")}),
        (GOOD | {"town": ["Bath", "York", "Hull", "Hull"] * 10}, {("new_category", "town", "warn")}),
        (GOOD | {"town": GOOD["price"], "price": GOOD["town"]}, {("swapped_columns", "town", "quarantine")}),
        (GOOD | {"tax": range(40)}, {("new_column", "tax", "warn")}),
        (GOOD | {"price": ["low", "high"] * 20}, {("lost_type", "price", "quarantine")}),
        (GOOD | {"town": range(40)}, {("gained_type", "town", "warn")}),
        (GOOD | {"town": ["Bath", "", "York", ""] * 10}, {("null_share", "town", "warn")}),
        (GOOD | {"price": [""] * 40}, {("emptied_column", "price", "quarantine")}),
        (GOOD | {"price": [p / 100 for p in GOOD["price"]]}, {("value_range", "price", "warn")}),
    ]
    old = dataset(GOOD)
    found = [check(old, dataset(columns)) for columns, _ in changes]
    assert [failures(checks) for checks in found] == [expected for _, expected in changes]


def test_a_rule_names_twenty_failing_columns_and_counts_the_rest(dataset, check):
    checks = check(dataset(GOOD | {f"c{n}": [""] * 40 for n in range(23)}))
    failed = [one.message for one in checks if not one.passed]
    assert failed == [*(f"c{n} has no values" for n in range(20)), "3 more columns fail empty_column"]


def test_first_sight_only_warns(dataset, check):
    columns = {"id": [1, 1, 2], "month": ["01/01/2025", "02/01/2025", "03/01/2025"], "latitude": [51.5, 151.2, 3.1]}
    checks = check(dataset(columns))
    assert failures(checks) == {
        ("repeated_id", "id", "warn"),
        ("unclear_type", "month", "warn"),
        ("coordinate_range", "latitude", "warn"),
    }


def test_an_id_that_names_what_was_measured_may_repeat(dataset, check):
    checks = check(dataset({"id": [1, 1, 1, 2, 2, 2], "week": [1, 2, 3] * 2}))
    assert not failures(checks)


def test_overrides_apply_by_path(dataset, check):
    settings = QualitySettings(
        row_loss="warn", overrides=[{"path": "daily/*", "row_loss": "off"}, {"path": "ledger.csv", "max_row_loss": 0}]
    )
    cuts = [("a.csv", 5), ("daily/b.csv", 5), ("x/ledger.csv", 39)]
    found = [check(dataset(GOOD, path), dataset(first(rows), path), settings=settings) for path, rows in cuts]
    assert [failures(checks) for checks in found] == [
        {("row_loss", "", "warn")},
        set(),
        {("row_loss", "", "warn")},
    ]


def test_the_documented_settings_mean_the_same_once_a_run_has_saved_them():
    examples = [
        code for page in ("reading", "quality", "expectations") for _, code in blocks(f"docs/{page}.md", "toml")
    ]
    written = tomllib.loads("\n".join([*examples, '[[read.corrections]]\npath = "*.csv"\ndecimal = ","']))
    saved = Settings.model_validate_json(Settings.model_validate(written).model_dump_json())
    correction, rules = saved.read.correction("exports/a.csv"), saved.quality.rules_for("daily/a.csv", "daily/a.csv")
    assert (correction.date_format, correction.decimal) == ("%d/%m/%y", ",")
    assert (rules.row_loss, rules.new_column, rules.max_row_loss) == ("warn", "off", 0.2)
    assert len(saved.quality.suites_for("orders.csv", "orders.csv")[0].expectations) == 2
