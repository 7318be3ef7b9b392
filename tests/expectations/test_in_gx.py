"""What is left to Great Expectations itself."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import ValidationError

from dlorg.pipeline.validating import configured
from dlorg.quality.expectations import in_gx
from dlorg.quality.expectations.evaluation import evaluate
from dlorg.records.expectations import Expectation
from dlorg.settings.quality import QualitySettings
from tests.expectations.tables import make_dataset

TOTAL = Expectation(type="expect_column_sum_to_be_between", kwargs={"column": "n", "min_value": 10})


def test_a_saved_suite_is_part_of_the_settings(tmp_path):
    import great_expectations as gx

    expected = gx.expectations.ExpectTableRowCountToBeBetween(
        min_value=2, row_condition="n > 1", condition_parser="pandas"
    )
    (tmp_path / "s.json").write_text(json.dumps(gx.ExpectationSuite("s", [expected]).to_json_dict()))
    given = {"suites": [{"path": "*.parquet", "file": "s.json"}]}
    settings = QualitySettings.model_validate(given, context={"folder": tmp_path})
    dataset = make_dataset(tmp_path, {"n": ("integer", [0, 1, 2])})
    [result] = evaluate(dataset, configured(dataset, settings))
    assert (result.success, result.observed) == (False, 1)
    with pytest.raises(ValidationError, match=r"cannot read s\.json"):
        QualitySettings.model_validate(given)


def test_too_many_cells_get_no_verdict(tmp_path, monkeypatch):
    monkeypatch.setattr(in_gx, "MAX_CELLS", 2)
    [result] = evaluate(make_dataset(tmp_path, {"n": ("integer", [1, 2, 3])}), [TOTAL])
    assert result.skipped and "name fewer columns" in result.error


def test_threads_get_their_own_answers(tmp_path):
    tables = [make_dataset(tmp_path, {"n": ("integer", [total])}) for total in (5, 40) * 3]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda table: evaluate(table, [TOTAL])[0].observed, tables)) == [5, 40] * 3


def test_an_error_quotes_no_cell(tmp_path, caplog, capfd):
    mean = Expectation(type="expect_column_stdev_to_be_between", kwargs={"column": "email", "min_value": 0})
    [result] = evaluate(make_dataset(tmp_path, {"email": ("text", ["pelican@example.org"] * 3)}), [mean])
    assert result.error and "pelican" not in f"{result}{caplog.text}{capfd.readouterr()}"
