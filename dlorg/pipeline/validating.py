"""Put a dataset's suite together from what is learnt, configured and edited, judge it, and keep the verdicts."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from pydantic_core import to_jsonable_python

from dlorg.errors import DlorgError
from dlorg.pipeline.workers import Fault, in_worker
from dlorg.quality.expectations import evaluation
from dlorg.records.base import digest
from dlorg.records.datasets import Dataset
from dlorg.records.expectations import SUITE_EDITS, VALIDATIONS, Expectation, Outcome, Result, SuiteEdits, Validation
from dlorg.records.profiles import Check
from dlorg.settings.quality import QualitySettings
from dlorg.store.snapshot import Draft

EDITED_SECONDS = 60  # for those of a table's edited expectations that Great Expectations must run
MEMORY_MB = 3_000  # likewise


class Suites:
    """The suites of one run's datasets."""

    def __init__(self, draft: Draft, settings: QualitySettings) -> None:
        self._draft, self._settings = draft, settings
        self._edits = draft.records(SUITE_EDITS, SuiteEdits).load()

    def digest(self, dataset: Dataset) -> str:
        """Return what must be part of `Dataset.checked`, so that an edit has the dataset judged again."""
        return digest(evaluation.VERSION, self._edits.get(dataset.id))

    def removed(self, dataset: Dataset) -> tuple[str, ...]:
        """Return the keys of the learnt expectations that people have deleted or rewritten."""
        return self._edits[dataset.id].removed if dataset.id in self._edits else ()

    def validate(
        self,
        dataset: Dataset,
        learnt: Sequence[Expectation],
        others: Mapping[str, Dataset] | None = None,
        learnt_from: Iterable[str] = (),
    ) -> Validation:
        """Judge a dataset by the learnt expectations that nobody has removed, and by people's own."""
        edits = self._edits.get(dataset.id) or SuiteEdits()
        kept = [one for one in learnt if one.key not in edits.removed] if edits.removed else learnt
        expectations = [*kept, *configured(dataset, self._settings), *edits.added]
        referred = (one.values_from.id for one in edits.added if one.values_from)
        others = {**self._draft.brief_datasets.many(referred), **(others or {})} if edits.added else others
        results = evaluation.evaluate(dataset, expectations, others, _run_in_gx)
        outcomes = (Outcome(expectation=one, result=result) for one, result in zip(expectations, results, strict=True))
        return Validation(outcomes=tuple(outcomes), learnt_from=tuple(learnt_from))

    def store(self, validations: Mapping[str, Validation]) -> None:
        """Keep them by dataset id, for people to read, export and edit."""
        self._draft.records(VALIDATIONS, Validation).write(validations)


def configured(dataset: Dataset, settings: QualitySettings) -> list[Expectation]:
    return [
        Expectation(
            type=given["type"],
            kwargs=to_jsonable_python({name: value for name, value in given.items() if name != "type"}),
            origin="configured",
            action=suite.action,
        )
        for suite in settings.suites_for(dataset.path, dataset.source)
        for given in suite.expectations
    ]


def peoples_checks(validation: Validation) -> list[Check]:
    """Return a check for each configured or edited expectation. Its message gives counts, never values."""
    return [_check(one) for one in validation.outcomes if one.expectation.origin in ("configured", "edited")]


def _check(outcome: Outcome) -> Check:
    expectation, result = outcome.expectation, outcome.result
    subject, said = " + ".join(expectation.columns) or "the table", ""
    if result.skipped:
        said = f"{expectation.type} was not run on {subject}: {result.error}"
    elif not result.success:
        counts = result.unexpected_count and result.considered and "_distinct_" not in expectation.type
        rows = f" in {result.unexpected_count:,} of {result.considered:,} rows" if counts else ""
        said = f"{subject} fails {expectation.type}{f': {result.error}' if result.error else rows}"
    return Check(
        rule=expectation.type,
        column=str(expectation.kwargs.get("column", "")),
        others=(expectation.values_from.id,) if expectation.values_from else (),
        passed=result.success,
        action="warn" if result.skipped else expectation.action,
        message=said + " (in a sample)" * bool(said and result.sampled),
    )


def _run_in_gx(dataset: Dataset, expectations: Sequence[Expectation]) -> list[Result]:
    """Edited expectations come from the web, so they run in a worker, which is ended at a limit of time or memory."""
    edited = [one for one in expectations if one.origin == "edited"]
    trusted = [one for one in expectations if one.origin != "edited"]
    try:
        of_trusted = iter(evaluation.run_in_gx(dataset, trusted) if trusted else ())
    except DlorgError as error:
        raise DlorgError(f"the suite for {dataset.path} has {error}; correct it in the settings") from None
    found = in_worker(partial(evaluation.run_in_gx, dataset, edited), MEMORY_MB, EDITED_SECONDS) if edited else ()
    if isinstance(found, Fault):
        found = [Result(success=False, skipped=True, error=f"it {found.reason.partition(';')[0]}")] * len(edited)
    of_edited = iter(found)
    return [next(of_edited if one.origin == "edited" else of_trusted) for one in expectations]
