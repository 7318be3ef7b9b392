"""Run Great Expectations on DataFrames, and write its Data Docs. Importing this module takes seconds."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.core import ExpectationSuiteValidationResult, RunIdentifier
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.data_context.types.resource_identifiers import (
    ExpectationSuiteIdentifier,
    ValidationResultIdentifier,
)
from great_expectations.exceptions import GreatExpectationsError
from great_expectations.expectations.expectation import Expectation
from great_expectations.expectations.registry import get_expectation_impl

from dlorg.errors import DlorgError
from dlorg.quality.rules import Measure

COUNTS = ("element_count", "unexpected_count", "unexpected_percent", "missing_count", "missing_percent")
FAILURES_SHOWN = 200  # of each automatic rule

# Its context is one for the whole process, and gives wrong answers when threads share it.
_lock = threading.Lock()


def build_expectation(given: dict[str, Any], where: str) -> Expectation:
    arguments = {name: value for name, value in given.items() if name not in ("type", "result_format")}
    try:
        return get_expectation_impl(given["type"])(**arguments)
    except (GreatExpectationsError, ValueError, TypeError) as error:
        why = " ".join(str(error).split())
        raise DlorgError(
            f"the suite for {where} has a faulty {given['type']} ({why}); correct it in the settings"
        ) from None


class Validator:
    def __init__(self, docs: Path | None) -> None:
        self.docs = docs
        config = DataContextConfig(
            store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
            progress_bars=ProgressBarsConfig(globally=False),
        )
        self.context = gx.get_context(project_config=config, mode="ephemeral")
        asset = self.context.data_sources.add_pandas("lake").add_dataframe_asset("table")
        self.batches = asset.add_batch_definition_whole_dataframe("rows")
        self.published = 0

    def validate(
        self, frame: pd.DataFrame, name: str, expectations: Sequence[Expectation], result_format: dict[str, Any]
    ) -> ExpectationSuiteValidationResult:
        suite = gx.ExpectationSuite(name=name, expectations=list(expectations))
        return self.batches.get_batch({"dataframe": frame}).validate(suite, result_format=result_format)

    def publish(self, result: ExpectationSuiteValidationResult, *, keep: Sequence[str] = ()) -> None:
        """Add a result to the Data Docs, with its counts and the fields in `keep`, but no values of cells."""
        if not self.docs:
            return
        for outcome in result.results:
            outcome.result = {key: value for key, value in outcome.result.items() if key in (*COUNTS, *keep)}
            outcome.exception_info = {"raised_exception": False, "exception_message": None, "exception_traceback": None}
        self.published += 1
        run = RunIdentifier(run_name="dlorg")
        name = f"{self.published} " + "".join(c if c.isalnum() or c in " -" else "_" for c in result.suite_name[-100:])
        result.meta |= {"run_id": run, "expectation_suite_name": name}
        result.suite_name = name
        key = ValidationResultIdentifier(ExpectationSuiteIdentifier(name), run, "lake")
        self.context.validation_results_store.set(key, result)

    def publish_rules(self, measures: Sequence[tuple[str, Measure]]) -> None:
        """Add the automatic rules to the Data Docs, given each measure with the path of its table.

        They are validated as a frame with a row for each measure. A rule's column holds the excess over its limit.
        """
        excess: dict[str, dict[int, float]] = defaultdict(dict)
        for row, (_, found) in enumerate(measures):
            excess[found.rule][row] = float(found.value - found.limit)
        frame = pd.DataFrame({rule: pd.Series(rows) for rule, rows in excess.items()})
        expectations = [gx.expectations.ExpectColumnValuesToBeBetween(column=rule, max_value=0) for rule in excess]
        result = self.validate(frame, "automatic rules", expectations, {"result_format": "COMPLETE"})
        for outcome in result.results:
            failed = [measures[row] for row in outcome.result["unexpected_index_list"][:FAILURES_SHOWN]]
            outcome.result["partial_unexpected_list"] = [f"{path}: {found.failure}" for path, found in failed]
        self.publish(result, keep=["partial_unexpected_list"])

    def write_docs(self) -> None:
        if self.docs:
            backend = {"class_name": "TupleFilesystemStoreBackend", "base_directory": str(self.docs.absolute())}
            site = {
                "class_name": "SiteBuilder",
                "show_how_to_buttons": False,
                "store_backend": backend,
                "site_index_builder": {"class_name": "DefaultSiteIndexBuilder"},
            }
            self.context.add_data_docs_site("dlorg", site)  # type: ignore[arg-type]
            self.context.build_data_docs()


@contextmanager
def open_validator(docs: Path | None) -> Iterator[Validator]:
    with _lock:
        validator = Validator(docs)
        yield validator
        validator.write_docs()
