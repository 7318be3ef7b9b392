"""Judge a table by a suite: from its profile where that is enough, else from its rows, else by Great Expectations."""

from collections.abc import Callable, Mapping, Sequence

import duckdb

from dlorg.ingest.engine import open_cursor, prepared_cursor
from dlorg.quality.expectations import from_profile, verdicts
from dlorg.quality.expectations.arguments import OF_SCHEMA, Criterion, check_form, criterion
from dlorg.quality.expectations.from_rows import RowJudge
from dlorg.quality.expectations.values import NeedsGxError
from dlorg.records.datasets import Dataset
from dlorg.records.expectations import Expectation, Result
from dlorg.records.tables import ColumnType

VERSION = 1
SMALL_ROWS = 20_000  # up to here, one thread and no optimizer are quickest
CRITERIA_AT_ONCE = 200  # in one query, which holds a hash table for some of them
OUT_OF_RANGE = "a value is beyond what can be computed with"

GxRunner = Callable[[Dataset, Sequence[Expectation]], Sequence[Result]]


def run_in_gx(dataset: Dataset, expectations: Sequence[Expectation]) -> Sequence[Result]:
    from dlorg.quality.expectations.in_gx import validate_dataset

    return validate_dataset(dataset, expectations)


def evaluate(
    dataset: Dataset,
    expectations: Sequence[Expectation],
    others: Mapping[str, Dataset] | None = None,
    gx: GxRunner = run_in_gx,
) -> list[Result]:
    """Return a result for each expectation. `others` has, by id, the datasets that any `values_from` names."""
    others = others or {}
    types = {column.name: column.type for column in dataset.columns}
    profile = None if dataset.table.is_sampled else dataset.profile  # that of a sample has estimates
    columns = {column.name: column for column in profile.columns} if profile else {}
    results: dict[int, Result] = {}
    unsettled: dict[int, Criterion] = {}
    for place, expectation in enumerate(expectations):
        try:
            found = _without_rows(expectation, dataset, types, others)
        except NeedsGxError:
            continue
        if isinstance(found, Criterion) and profile:
            found = from_profile.judge(found, profile, columns) or found
        if isinstance(found, Result):
            results[place] = found
        else:
            unsettled[place] = found
    results |= _from_rows(dataset, unsettled, others)
    if rest := [place for place in range(len(expectations)) if place not in results]:
        results |= zip(rest, gx(dataset, [expectations[place] for place in rest]), strict=True)
    if dataset.table.is_sampled:
        results |= {place: results[place].replace(sampled=True) for place in (*unsettled, *rest)}
    return [results[place] for place in range(len(expectations))]


def _without_rows(
    expectation: Expectation, dataset: Dataset, types: Mapping[str, ColumnType], others: Mapping[str, Dataset]
) -> Result | Criterion:
    """Return the verdict if the columns and the number of rows settle it, and otherwise what to measure."""
    if absent := [name for name in (*expectation.columns, *expectation.condition_columns) if name not in types]:
        error = "" if expectation.type == "expect_column_to_exist" else "there is no such column"
        return Result(success=False, error=error, missing=tuple(absent), missing_count=len(absent))
    if check_form(expectation) == "refers" and (reference := expectation.values_from):
        other = others.get(reference.id)
        if not other or not other.parquet or not {c.name for c in other.columns}.issuperset(reference.other_columns):
            return Result(success=False, skipped=True, error="the key that it refers to is gone")
        if other.table.is_sampled:
            return Result(success=False, skipped=True, error="the table that it refers to is held as a sample")
    found = criterion(expectation, types)
    if found.name in OF_SCHEMA:
        return verdicts.on_schema(found, types)
    if found.name == "row count" and not found.where:
        return verdicts.on_figure(found, dataset.rows, dataset.rows)
    if found.name == "row count" and dataset.table.is_sampled:
        return Result(success=False, skipped=True, error="rows cannot be counted in a sample")
    return found


def _from_rows(dataset: Dataset, criteria: Mapping[int, Criterion], others: Mapping[str, Dataset]) -> dict[int, Result]:
    places, results = list(criteria), dict[int, Result]()
    referred = [others[one.reference.id] for one in criteria.values() if one.reference]
    is_small = all(one.table.stored_rows <= SMALL_ROWS for one in (dataset, *referred))
    for start in range(0, len(places), CRITERIA_AT_ONCE):
        part = places[start : start + CRITERIA_AT_ONCE]
        found = _query(dataset, [criteria[place] for place in part], others, is_small=is_small)
        results |= {place: result for place, result in zip(part, found, strict=True) if result}
    return results


def _query(
    dataset: Dataset, criteria: Sequence[Criterion], others: Mapping[str, Dataset], *, is_small: bool
) -> list[Result | None]:
    """If the query fails, each is tried alone, so that a value which DuckDB refuses costs one verdict and no run."""
    try:
        with prepared_cursor(small=True) if is_small else open_cursor() as cursor:
            return RowJudge(cursor, dataset, others).judge(criteria)
    except duckdb.Error as error:  # its message may quote a cell
        if len(criteria) > 1:
            return [result for one in criteria for result in _query(dataset, [one], others, is_small=is_small)]
        is_memory = isinstance(error, duckdb.OutOfMemoryException)
        return [Result(success=False, skipped=True, error="it needs too much memory" if is_memory else OUT_OF_RANGE)]
