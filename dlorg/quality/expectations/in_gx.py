"""Run expectations in Great Expectations itself. Importing this module takes seconds."""

import logging
import threading
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import great_expectations as gx
import pyarrow.parquet as pq
from great_expectations.core import ExpectationValidationResult
from great_expectations.data_context import AbstractDataContext
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.exceptions import GreatExpectationsError
from great_expectations.expectations.expectation import Expectation as GxExpectation
from great_expectations.expectations.registry import get_expectation_impl
from great_expectations.util import convert_to_json_serializable

from dlorg.errors import DlorgError
from dlorg.ingest.engine import open_cursor, parquet_source
from dlorg.quality.expectations.arguments import with_times
from dlorg.quality.expectations.conditions import condition_sql
from dlorg.quality.expectations.frames import as_frame
from dlorg.quality.expectations.values import NeedsGxError
from dlorg.quality.expectations.verdicts import EXAMPLE_CHARACTERS, EXAMPLES
from dlorg.records.datasets import Dataset
from dlorg.records.expectations import Expectation, Result

MAX_CELLS = 20_000_000  # Great Expectations needs them in memory

# Its context is one for the whole process, and gives wrong answers when threads share it.
_lock = threading.Lock()
logging.getLogger("great_expectations").setLevel(logging.CRITICAL)  # its errors quote cells


@contextmanager
def open_context() -> Iterator[AbstractDataContext]:
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=ProgressBarsConfig(globally=False),
    )
    with _lock, warnings.catch_warnings(action="ignore"):
        yield gx.get_context(project_config=config, mode="ephemeral")


def build_expectation(expectation: Expectation) -> GxExpectation:
    arguments = {name: value for name, value in expectation.kwargs.items() if name != "result_format"}
    try:
        return get_expectation_impl(expectation.type)(**arguments)
    except (GreatExpectationsError, ValueError, TypeError) as error:
        raise DlorgError(f"a faulty {expectation.type} ({_reason(error)})") from None


def _reason(error: Exception) -> str:
    if errors := getattr(error, "errors", None):
        return "; ".join(dict.fromkeys(f"{one['loc'][0]}: {one['msg']}".removeprefix("__root__: ") for one in errors()))
    return " ".join(str(error).split())


def validate_dataset(dataset: Dataset, expectations: Sequence[Expectation]) -> list[Result]:
    assert dataset.parquet
    types = {column.name: column.type for column in dataset.columns}
    built = [build_expectation(_without_edited_condition(with_times(one, types))) for one in expectations]
    names = _needed_columns(expectations, list(types))
    with pq.ParquetFile(dataset.parquet) as file:
        if file.metadata.num_rows * len(names) > MAX_CELLS:
            said = f"Great Expectations would need more than {MAX_CELLS:,} cells; name fewer columns"
            return [Result(success=False, skipped=True, error=said)] * len(expectations)
        frame = as_frame(file.read(names).select(names))
    with open_context() as context:
        asset = context.data_sources.add_pandas("lake").add_dataframe_asset("table")
        batches = asset.add_batch_definition_whole_dataframe("rows")
        results = []
        for expectation, runnable in zip(expectations, built, strict=True):
            try:
                rows = frame[_picked(dataset, expectation)] if _has_edited_condition(expectation) else frame
                results.append(_result(batches.get_batch({"dataframe": rows}), runnable))
            except NeedsGxError:
                results.append(Result(success=False, error="its condition does not suit the columns' types"))
        return results


def _has_edited_condition(expectation: Expectation) -> bool:
    """The library evaluates a condition as Python code. So one that came from the web is applied here, by DuckDB."""
    return expectation.origin == "edited" and "row_condition" in expectation.kwargs


def _without_edited_condition(expectation: Expectation) -> Expectation:
    kwargs = {name: value for name, value in expectation.kwargs.items() if name != "row_condition"}
    return expectation.replace(kwargs=kwargs) if _has_edited_condition(expectation) else expectation


def _picked(dataset: Dataset, expectation: Expectation) -> Any:
    assert dataset.parquet
    test = condition_sql(expectation.kwargs["row_condition"], {column.name: column.type for column in dataset.columns})
    with open_cursor() as cursor:
        query = f"select coalesce({test}, false) as picked from {parquet_source(dataset.parquet)}"
        return cursor.execute(query).fetchnumpy()["picked"]


def _needed_columns(expectations: Sequence[Expectation], names: list[str]) -> list[str]:
    if any(not one.columns or (one.kwargs.get("row_condition") and not one.condition_columns) for one in expectations):
        return names
    if any("column_index" in one.kwargs for one in expectations):
        return names
    wanted = {name for one in expectations for name in (*one.columns, *one.condition_columns)}
    return [name for name in names if name in wanted] or names[:1]


def _result(batch: Any, expectation: GxExpectation) -> Result:
    try:
        outcome: ExpectationValidationResult | None = batch.validate(expectation, result_format="BASIC")
    except Exception:  # its message may quote a cell
        outcome = None
    if outcome is None or not (outcome.success or outcome.result):
        return Result(success=False, error="it cannot be applied to these values")
    found: Any = convert_to_json_serializable(outcome.result)
    examples = Counter(str(value)[:EXAMPLE_CHARACTERS] for value in found.get("partial_unexpected_list") or ())
    observed = found.get("observed_value")
    return Result(
        success=bool(outcome.success),
        observed=observed if isinstance(observed, int | float | str) else None,
        considered=(found.get("element_count") or 0) - (found.get("missing_count") or 0) * ("element_count" in found),
        unexpected_count=found.get("unexpected_count") or 0,
        unexpected=tuple((value, 0) for value, _ in examples.most_common(EXAMPLES)),
    )
