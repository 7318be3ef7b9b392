"""Judge expectations from a table's rows, all in one DuckDB query. One that finds unexpected values asks for a few."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import duckdb
import numpy as np

from dlorg.ingest.engine import parquet_source
from dlorg.quality.expectations import verdicts
from dlorg.quality.expectations.arguments import OF_TEXTS, Bounds, Criterion, quantile_ranges
from dlorg.quality.expectations.values import NeedsGxError, cell, is_in, to_sql
from dlorg.records.datasets import Dataset
from dlorg.records.expectations import Result
from dlorg.records.tables import NUMBERS, ColumnType
from dlorg.sql import quote


@dataclass(frozen=True)
class Measurement:
    figures: Sequence[str]  # SQL aggregates over the table, or subqueries
    decide: Callable[..., Result]  # is given their values


class RowJudge:
    def __init__(self, cursor: duckdb.DuckDBPyConnection, dataset: Dataset, others: Mapping[str, Dataset]) -> None:
        assert dataset.parquet
        self.cursor, self.source, self.others = cursor, parquet_source(dataset.parquet), others

    def judge(self, criteria: Sequence[Criterion]) -> list[Result | None]:
        """None stands for a verdict that only Great Expectations can give."""
        measurements = [self._measurement(criterion) for criterion in criteria]
        figures = list(dict.fromkeys(figure for one in measurements for figure in one.figures))
        row = self.cursor.execute(f"select {', '.join([*figures, 'count(*)'])} from {self.source}").fetchall()[0]
        found = dict(zip(figures, row, strict=False))
        results: list[Result | None] = []
        for one in measurements:
            try:
                results.append(one.decide(*(found[figure] for figure in one.figures)))
            except NeedsGxError:
                results.append(None)
        return results

    def _measurement(self, criterion: Criterion) -> Measurement:
        name, picked = criterion.name, criterion.where or "true"
        if name == "row count":
            return Measurement([_count(picked)], lambda rows: verdicts.on_figure(criterion, rows, rows))
        cells = list(map(cell, criterion.columns, criterion.types))
        value, filled = cells[0], f"{picked} and {_filled(criterion, cells)}"
        present = _count(filled)
        if criterion.misfit:
            return Measurement([present], lambda count: verdicts.on_misfit(criterion, count))
        if name in ("not null", "null"):
            bad = _count(f"{picked} and {value} is {'not ' * (name == 'null')}null")
            return Measurement([_count(picked), bad], lambda rows, count: verdicts.on_rows(criterion, rows, count))
        if name == "filled share":
            return Measurement([_count(picked), present], lambda n, k: verdicts.on_figure(criterion, n and k / n, n))
        if name == "unique":
            return self._unique(criterion, cells, filled)
        if name in ("median", "quantiles"):
            return Measurement([], lambda: self._quantiles(criterion, value, filled))
        if name in ("in set", "not in set", "between", "refers", *OF_TEXTS):
            return self._each_value(criterion, cells, filled)
        if name.endswith(" set"):
            return self._distinct(criterion, value, filled)
        function = {"min": "min(", "max": "max(", "mean": "avg("}.get(name, "count(distinct ")
        decide = verdicts.on_mean if name == "mean" else verdicts.on_figure
        return Measurement(
            [f"{function}{value}) filter ({filled})", present],
            lambda figure, n: decide(criterion, n and figure / n if name == "distinct share" else figure, n),
        )

    def _each_value(self, criterion: Criterion, cells: Sequence[str], filled: str) -> Measurement:
        if reference := criterion.reference:
            other = self.others[reference.id]
            assert other.parquet
            on = joined(criterion.columns, criterion.types, reference.other_columns, other)
            rows = f"(from {self.source} where {filled}) a anti join {parquet_source(other.parquet)} b on {on}"
            unexpected = f"(select count(*) from {rows})"
        else:
            test = f"{filled} and not ({_test(criterion, cells[0])})"
            rows, unexpected = f"{self.source} where {test}", _count(test)

        def decide(present: int, count: int, doubtful: int) -> Result:
            if doubtful:
                raise NeedsGxError
            return verdicts.on_rows(criterion, present, count, self._examples(cells, rows) if count else ())

        return Measurement([_count(filled), unexpected, _count_doubtful(criterion, cells[0], filled)], decide)

    def _examples(self, cells: Sequence[str], rows: str, having: str = "true") -> list[tuple[Any, int]]:
        query = (
            f"select {', '.join(cells)}, count(*) from {rows} group by all having {having} "
            f"order by count(*) desc, {', '.join(str(at + 1) for at in range(len(cells)))} limit {verdicts.EXAMPLES}"
        )
        return [(row[0] if len(cells) == 1 else row[:-1], row[-1]) for row in self.cursor.execute(query).fetchall()]

    def _unique(self, criterion: Criterion, cells: Sequence[str], filled: str) -> Measurement:
        """Every row of a repeated key is unexpected, the first too."""
        rows = f"{self.source} where {filled}"
        repeated = f"select count(*) as n from {rows} group by {', '.join(cells)} having count(*) > 1"

        def decide(present: int, found: list[int]) -> Result:
            examples = self._examples(cells, rows, "count(*) > 1") if found[0] else ()
            return verdicts.on_rows(criterion, present, found[0], examples, observed=found[0] - found[1])

        return Measurement([_count(filled), f"(select [coalesce(sum(n), 0), count(*)] from ({repeated}))"], decide)

    def _distinct(self, criterion: Criterion, value: str, filled: str) -> Measurement:
        inside = is_in(value, criterion.values)
        outside = f"{filled} and not ({inside})"
        counts_others = criterion.name != "distinct contain set"

        def decide(present: int, found: list[Any] | None, others: int) -> Result:
            examples = self._examples([value], f"{self.source} where {outside}") if others else ()
            return verdicts.on_distinct(criterion, present, found or (), others, examples)

        others = f"count(distinct {value}) filter ({outside})" if counts_others else "0"
        return Measurement([_count(filled), f"list(distinct {value}) filter ({filled} and {inside})", others], decide)

    def _quantiles(self, criterion: Criterion, value: str, filled: str) -> Result:
        """Take them with NumPy, as pandas does. DuckDB's lie between other values."""
        numbers = self.cursor.execute(f"select {value} as v from {self.source} where {filled}").fetchnumpy()["v"]
        with np.errstate(all="ignore"):
            if criterion.name == "median":
                return verdicts.on_figure(criterion, float(np.median(numbers)) if len(numbers) else None, len(numbers))
            wanted = [float(quantile) for quantile, _ in quantile_ranges(criterion.kwargs)]
            method: Any = criterion.kwargs.get("allow_relative_error") or "nearest"
            values = np.quantile(numbers, wanted, method=method).tolist() if len(numbers) else [None] * len(wanted)
        return verdicts.on_quantiles(criterion, values, len(numbers))


def joined(columns: Sequence[str], types: Sequence[ColumnType], other_columns: Sequence[str], other: Dataset) -> str:
    """Match `a` with `b`. Where only one side was read as numbers, as happens to codes with leading zeros, both are."""
    other_types, conditions = {column.name: column.type for column in other.columns}, []
    for name, kind, other_name in zip(columns, types, other_columns, strict=True):
        sides, kinds = [f"a.{quote(name)}", f"b.{quote(other_name)}"], {kind, other_types[other_name]}
        common = "decimal(38, 9)" if kinds.intersection(NUMBERS) else "varchar" if "text" in kinds else "timestamp"
        conditions.append(" = ".join(sides if len(kinds) == 1 else (f"try_cast({s} as {common})" for s in sides)))
    return " and ".join(conditions)


def _count(condition: str) -> str:
    return f"count(*) filter ({condition})"


def _count_doubtful(criterion: Criterion, value: str, filled: str) -> str:
    """Count the values that Python's patterns, which pandas follows, may judge otherwise than DuckDB's."""
    pattern = criterion.kwargs.get("regex", "")
    doubtful = "[^ -~]" if re.search(r"\\[bBdDsSwW]", pattern) else r"\n" if "$" in pattern else ""
    return _count(f"{filled} and regexp_matches({value}, '{doubtful}')") if doubtful else "0"


def _filled(criterion: Criterion, cells: Sequence[str]) -> str:
    is_compound = criterion.name == "unique" and len(cells) > 1
    ignored = criterion.kwargs.get("ignore_row_if", "all_values_are_missing") if is_compound else ""
    joint = " or " if ignored == "all_values_are_missing" else " and "
    return "true" if ignored == "never" else f"({joint.join(f'{one} is not null' for one in cells)})"


def _test(criterion: Criterion, value: str) -> str:
    """Return what a sound value meets."""
    if criterion.name in ("in set", "not in set"):
        return f"{'not ' * (criterion.name == 'not in set')}({is_in(value, criterion.values)})"
    if "regex" in criterion.kwargs:
        return (
            f"{'not ' * (criterion.name == 'not matches')}regexp_matches({value}, {to_sql(criterion.kwargs['regex'])})"
        )
    if criterion.name == "length":
        return _within(f"length({value})", criterion.bounds, is_whole=True)
    return _within(value, criterion.bounds, is_whole=criterion.types[0] == "integer")


def _within(value: str, bounds: Bounds, *, is_whole: bool) -> str:
    tests = []
    for end, is_strict, operator in ((bounds.low, bounds.strict_low, ">"), (bounds.high, bounds.strict_high, "<")):
        if end is not None:
            # Long integers are compared with integers, since as floats they would lose digits.
            whole = math.floor if (operator == ">") == is_strict else math.ceil
            tests.append(f"{value} {operator}{'=' * (not is_strict)} {to_sql(whole(end) if is_whole else end)}")
    return " and ".join(tests)
