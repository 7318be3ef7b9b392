import subprocess
import sys
from datetime import date

from dlorg.quality.expectations import expect
from dlorg.quality.expectations.evaluation import evaluate
from dlorg.records.documentation import Reference
from dlorg.records.expectations import Expectation
from tests.expectations.tables import make_dataset

ORDERS = {
    "id": ("integer", [1, 2, 2, 2, 5, None]),
    "status": ("text", ["open", "DONE", "DONE", "lost", None, "open"]),
    "day": ("date", [date(2024, 1, day) for day in (1, 2, 2, 2, 5, 9)]),
    "product": ("text", ["007", "8", "9", "9", None, "x"]),
}
SUITE = [
    expect.unique(["id"]),
    Expectation(type="expect_column_values_to_be_in_set", kwargs={"column": "status", "value_set": ["open"]}),
    Expectation(type="expect_column_max_to_be_between", kwargs={"column": "day", "max_value": "2024-01-09"}),
    Expectation(
        type="expect_column_distinct_values_to_contain_set",
        kwargs={"column": "day", "value_set": ["2024-01-01", "2024-01-03"]},
    ),
    Expectation(
        type="expect_table_row_count_to_be_between",
        kwargs={"min_value": 3, "row_condition": expect.where("status", "==", "open")},
    ),
    Expectation(type="expect_column_values_to_not_be_null", kwargs={"column": "absent"}),
    Expectation(type="expect_table_row_count_to_equal", kwargs={"value": 6}),
]


def test_results_say_what_was_seen(tmp_path):
    key, status, last, days, counted, absent, _ = evaluate(make_dataset(tmp_path, ORDERS), SUITE)
    assert (key.unexpected_count, key.observed, key.unexpected, key.considered) == (3, 2, ((2, 3),), 5)
    assert (status.unexpected_count, status.unexpected) == (3, (("DONE", 2), ("lost", 1)))
    assert (last.success, last.observed) == (True, "2024-01-09")
    assert (days.success, days.missing) == (False, ("2024-01-03",))
    assert (counted.success, counted.observed) == (False, 2)
    assert (absent.success, absent.error) == (False, "there is no such column")


def test_codes_are_found_in_a_key_that_was_read_as_numbers(tmp_path):
    products = make_dataset(tmp_path, {"code": ("integer", [7, 8])})
    refers = expect.refers_to(Reference(columns=["product"], id="p", path="p.csv", other_columns=["code"]))
    [found] = evaluate(make_dataset(tmp_path, ORDERS), [refers], {"p": products})
    assert (found.considered, found.unexpected_count, found.unexpected) == (5, 3, (("9", 2), ("x", 1)))
    sample = products.replace(table=products.table.replace(rows=1000, sample_rows=2))
    assert evaluate(make_dataset(tmp_path, ORDERS), [refers], {"p": sample})[0].skipped


def test_a_verdict_from_a_sample_says_so(tmp_path):
    dataset = make_dataset(tmp_path, ORDERS)
    key, *_, counted, _, rows = evaluate(dataset.replace(table=dataset.table.replace(rows=900, sample_rows=6)), SUITE)
    assert key.sampled and counted.skipped
    assert (rows.observed, rows.sampled) == (900, False)


def test_the_common_types_load_neither_great_expectations_nor_pandas(tmp_path):
    code = """if True:
        import sys
        from dlorg.quality.expectations.evaluation import Dataset, Expectation, evaluate
        dataset = Dataset.model_validate_json(input())
        assert len(evaluate(dataset, list(map(Expectation.model_validate_json, sys.stdin)))) == 8
        assert not {"great_expectations", "pandas"} & set(sys.modules)
    """
    median = Expectation(type="expect_column_median_to_be_between", kwargs={"column": "id", "min_value": 2})
    given = "\n".join(one.model_dump_json() for one in (make_dataset(tmp_path, ORDERS), *SUITE, median))
    subprocess.run([sys.executable, "-c", code], input=given, text=True, check=True)


def test_values_beyond_all_ranges_cost_at_most_their_own_verdicts(tmp_path):
    columns = {"day": ("date", [0, 3_000_000]), "far": ("date", [0, 2_000_000_000]), "x": ("decimal", [1e308, 1.7e308])}
    dataset = make_dataset(tmp_path, columns, profiled=False)
    suite = [
        Expectation(type="expect_column_max_to_be_between", kwargs={"column": "day", "min_value": "2024-01-01"}),
        Expectation(type="expect_column_max_to_be_between", kwargs={"column": "far", "min_value": "2024-01-01"}),
        Expectation(type="expect_column_mean_to_be_between", kwargs={"column": "x", "max_value": 1}),
        Expectation(type="expect_column_values_to_be_between", kwargs={"column": "day", "max_value": "2024-01-01"}),
    ]
    day, far, mean, each = evaluate(dataset, suite)
    assert day.skipped and far.skipped and not mean.success and each.unexpected_count == 1
