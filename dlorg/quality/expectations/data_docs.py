"""Write Great Expectations' Data Docs from verdicts that are known already. Importing this module takes seconds."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from great_expectations import __version__ as gx_version
from great_expectations.core import ExpectationSuiteValidationResult, ExpectationValidationResult, RunIdentifier
from great_expectations.data_context.types.resource_identifiers import (
    ExpectationSuiteIdentifier,
    ValidationResultIdentifier,
)
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

from dlorg.quality.expectations.in_gx import open_context
from dlorg.records.expectations import Result, Suite, SuiteEntry

# Its pages take texts for HTML and for templates, so the characters that mean something there give way to look-alikes.
LOOK_ALIKES = str.maketrans("<>\"'&${}`", "\uff1c\uff1e\u201d\u2019\uff06\uff04\uff5b\uff5d\uff40")


def write_data_docs(suites: Iterable[tuple[Suite, Sequence[str]]], folder: Path) -> None:
    """Write a page for each suite, which comes with the messages of its table's failed checks."""
    run = RunIdentifier(run_name="dlorg")
    with open_context() as context:
        for number, (suite, failures) in enumerate(suites, 1):
            name = f"{number} " + re.sub(r"[^\w -]", "_", suite.path[-100:])
            results = [_result(entry, entry.result) for entry in suite.entries if entry.result]
            passed = sum(bool(result.success) for result in results)
            markers = {"table": suite.path} | {f"failed check {n}": said for n, said in enumerate(failures, 1)}
            page = ExpectationSuiteValidationResult(
                success=passed == len(results) and not failures,
                results=results,
                suite_name=name,
                statistics={
                    "evaluated_expectations": len(results),
                    "successful_expectations": passed,
                    "unsuccessful_expectations": len(results) - passed,
                    "success_percent": 100 * passed / len(results) if results else None,
                },
                meta={
                    "run_id": run,
                    "expectation_suite_name": name,
                    "great_expectations_version": gx_version,
                    "batch_markers": _inert(markers),
                    "batch_spec": {},
                },
            )
            context.validation_results_store.set(
                ValidationResultIdentifier(ExpectationSuiteIdentifier(name), run, "lake"), page
            )
        site = {
            "class_name": "SiteBuilder",
            "show_how_to_buttons": False,
            "store_backend": {"class_name": "TupleFilesystemStoreBackend", "base_directory": str(folder.absolute())},
            "site_index_builder": {"class_name": "DefaultSiteIndexBuilder"},
        }
        context.add_data_docs_site("dlorg", site)  # type: ignore[arg-type]
        context.build_data_docs()


def _result(entry: SuiteEntry, result: Result) -> ExpectationValidationResult:
    expectation = entry.expectation
    config = ExpectationConfiguration(
        type=expectation.type,
        kwargs=_inert(expectation.kwargs),
        description=_inert(entry.text) if expectation.values_from else None,
    )
    found: dict[str, Any] = {"observed_value": _inert(entry.finding.removeprefix("it is ")) or "--"}
    if expectation.type.endswith("_be_null") and result.considered:  # their pages show this, and no observed value
        found["unexpected_percent"] = 100 * result.unexpected_count / result.considered
    return ExpectationValidationResult(success=result.success, expectation_config=config, result=found)


def _inert(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: part if key == "operator" else _inert(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(_inert, value))
    return value.translate(LOOK_ALIKES) if isinstance(value, str) else value
