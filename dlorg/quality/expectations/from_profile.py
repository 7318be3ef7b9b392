"""Judge an expectation from a table's profile alone, where its figures are exact and settle the matter."""

from typing import Any

from dlorg.quality.expectations import verdicts
from dlorg.quality.expectations.arguments import Criterion, quantile_ranges
from dlorg.quality.expectations.values import from_text
from dlorg.quality.statistics import QUANTILES, VALUE_CHARACTERS
from dlorg.records.expectations import Result
from dlorg.records.profiles import ColumnProfile, TableProfile
from dlorg.records.tables import ColumnType


def judge(criterion: Criterion, profile: TableProfile, columns: dict[str, ColumnProfile]) -> Result | None:
    """Return None if the rows must be read. `columns` has the profile's columns by name."""
    name, rows = criterion.name, profile.rows
    if criterion.where or criterion.reference or "regex" in criterion.kwargs:
        return None
    if len(criterion.columns) > 1:
        is_key = not profile.sample_rows and any(set(key) <= set(criterion.columns) for key in profile.keys)
        is_filled = all(not columns[c].nulls for c in criterion.columns) and "decimal" not in criterion.types
        is_filled = is_filled or criterion.kwargs.get("ignore_row_if") == "never"
        return verdicts.on_rows(criterion, rows, 0, observed=0) if is_key and is_filled else None
    column, kind = columns[criterion.columns[0]], criterion.types[0]
    present = rows - column.nulls
    if kind == "decimal" and (column.sampled or sum(column.histogram) != present):
        return None  # it may hold NaN, which a profile counts as a value and pandas does not
    if criterion.misfit:
        return verdicts.on_misfit(criterion, present)
    if name in ("not null", "null"):
        return verdicts.on_rows(criterion, rows, column.nulls if name == "not null" else present)
    if name == "filled share":
        return verdicts.on_figure(criterion, present / rows if rows else 0, rows)
    if not present:
        return None
    if name in ("min", "max", "between", "length"):
        return _on_extremes(criterion, column, kind, present)
    if name in ("median", "quantiles"):
        return _on_quantiles(criterion, column, present)
    if name == "mean":
        is_clear = column.mean is not None and not criterion.bounds.touch(column.mean)
        return verdicts.on_figure(criterion, column.mean, present) if is_clear else None
    if "distinct" in column.sampled or (kind == "decimal" and _may_have_both_zeros(column)):
        return None
    if name in ("distinct count", "distinct share"):
        return verdicts.on_figure(criterion, column.distinct / present if "share" in name else column.distinct, present)
    if name == "unique":
        return verdicts.on_rows(criterion, present, 0, observed=0) if column.distinct == present else None
    return _on_values(criterion, column, kind, present)


def _on_extremes(criterion: Criterion, column: ColumnProfile, kind: ColumnType, present: int) -> Result | None:
    ends: list[Any] = [None, None]
    if criterion.name == "length" and column.lengths:
        ends = [column.lengths[0], column.lengths[2]]
    elif column.minimum and column.maximum:
        ends = [from_text(column.minimum, kind), from_text(column.maximum, kind)]
    if None in ends:
        return None
    if criterion.name in ("min", "max"):
        return verdicts.on_figure(criterion, ends[criterion.name == "max"], present)
    return verdicts.on_rows(criterion, present, 0) if all(map(criterion.bounds.hold, ends)) else None


def _on_quantiles(criterion: Criterion, column: ColumnProfile, present: int) -> Result | None:
    """A profile rounds otherwise than pandas, so a figure that is all but on a bound settles nothing."""
    if "quantiles" in column.sampled or not column.quantiles:
        return None
    known = dict(zip(QUANTILES, column.quantiles, strict=True))
    if criterion.name == "quantiles" and criterion.kwargs.get("allow_relative_error") != "linear":
        return None
    ranges = quantile_ranges(criterion.kwargs) if criterion.name == "quantiles" else [(0.5, criterion.bounds)]
    for quantile, bounds in ranges:
        if quantile not in known or bounds.touch(known[quantile]):
            return None
    if criterion.name == "median":
        return verdicts.on_figure(criterion, known[0.5], present)
    return verdicts.on_quantiles(criterion, [known[quantile] for quantile, _ in ranges], present)


def _on_values(criterion: Criterion, column: ColumnProfile, kind: ColumnType, present: int) -> Result | None:
    top = column.top_values
    if column.sampled or len(top) != column.distinct or any(len(text) >= VALUE_CHARACTERS for text, _ in top):
        return None
    counts = {from_text(text, kind): count for text, count in top}
    if None in counts:
        return None
    is_wanted = criterion.name != "not in set"
    unexpected = [(value, count) for value, count in counts.items() if (value in criterion.values) != is_wanted]
    if criterion.name.startswith("distinct"):
        return verdicts.on_distinct(criterion, present, counts, len(unexpected), unexpected)
    return verdicts.on_rows(criterion, present, sum(count for _, count in unexpected), unexpected)


def _may_have_both_zeros(column: ColumnProfile) -> bool:
    """A profile counts 0.0 and -0.0 as two values. Of both, it would give the second as the minimum."""
    return column.minimum != "0.0" and float(column.minimum or 0) <= 0 <= float(column.maximum or 0)
