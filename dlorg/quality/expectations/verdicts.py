"""Decide as Great Expectations does, once the figures are known. It does not matter where they come from."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from dlorg.quality.expectations.arguments import Bounds, Criterion, quantile_ranges
from dlorg.quality.expectations.expect import NUMBER_TYPES, PANDAS_TYPES
from dlorg.quality.expectations.values import EXACT_FLOATS, NeedsGxError, to_json
from dlorg.records.expectations import Result
from dlorg.records.tables import ColumnType

EXAMPLES = 5
EXAMPLE_CHARACTERS = 200
MISSING_KEPT = 100
Counted = Iterable[tuple[Any, int]]


def on_rows(
    criterion: Criterion, considered: int, unexpected: int, examples: Counted = (), observed: Any = None
) -> Result:
    return Result(
        success=not considered or (considered - unexpected) / considered >= criterion.mostly,
        observed=observed,
        considered=considered,
        unexpected_count=unexpected,
        unexpected=_examples(criterion, examples),
    )


def on_figure(criterion: Criterion, figure: Any, considered: int) -> Result:
    if isinstance(figure, str):  # as DuckDB gives a date that is beyond Python's years
        return Result(success=False, skipped=True, error="a date lies outside the years 1 to 9999")
    observed = to_json(figure, criterion.types[0] if criterion.types else None)
    return Result(success=criterion.bounds.hold(figure), observed=observed, considered=considered)


def on_mean(criterion: Criterion, mean: float | None, considered: int) -> Result:
    """The last digits of a sum of floats depend on the order of adding, so a mean all but on a bound is left to GX."""
    is_exact = criterion.types == ("integer",) and abs((mean or 0) * considered) < EXACT_FLOATS
    if mean is not None and not is_exact and criterion.bounds.touch(mean):
        raise NeedsGxError
    return on_figure(criterion, mean, considered)


def on_quantiles(criterion: Criterion, values: Sequence[float | None], considered: int) -> Result:
    ranges = quantile_ranges(criterion.kwargs)
    success = all(_holds_quantile(bounds, value) for (_, bounds), value in zip(ranges, values, strict=True))
    return Result(success=success, observed=to_json(list(values)), considered=considered)


def _holds_quantile(bounds: Bounds, value: float | None) -> bool:
    """Great Expectations lets a quantile, and nothing else, miss its range by a ten-thousandth."""
    return value is not None and (bounds.hold(value) or bounds.touch(value, share=1e-4, least=1e-8))


def on_distinct(
    criterion: Criterion, considered: int, found: Collection[Any], others: int, examples: Counted = ()
) -> Result:
    """`found` has those of the expected values that the column holds, and `others` counts its further values."""
    others = 0 if criterion.name == "distinct contain set" else others
    absent = [*sorted(criterion.values.difference(found)), *criterion.foreign]
    absent = [] if criterion.name == "distinct in set" else absent
    return Result(
        success=not others and not absent,
        considered=considered,
        unexpected_count=others,
        unexpected=_examples(criterion, examples if others else ()),
        missing=tuple(to_json(absent[:MISSING_KEPT], criterion.types[0])),
        missing_count=len(absent),
    )


def on_misfit(criterion: Criterion, present: int) -> Result:
    if criterion.name == "between" and not present:
        return Result(success=True)
    return Result(success=False, error=f"it cannot be applied to {criterion.types[0]} values")


def on_schema(criterion: Criterion, types: Mapping[str, ColumnType]) -> Result:
    kwargs, names = criterion.kwargs, list(types)
    if criterion.name == "exists":
        return Result(success=True)
    if criterion.name == "column count":
        return on_figure(criterion, len(names), 0)
    if criterion.name == "type":
        return Result(success=_has_type(criterion.types[0], kwargs), observed=criterion.types[0])
    wanted, exact = kwargs.get("column_set", kwargs.get("column_list")), kwargs.get("exact_match", True)
    if not isinstance(wanted, list) or not all(isinstance(name, str) for name in wanted) or not isinstance(exact, bool):
        raise NeedsGxError
    expected = set(wanted)
    missing, extra = [name for name in wanted if name not in types], [name for name in names if name not in expected]
    return Result(
        success=names == wanted if criterion.name == "column list" else not missing and not (exact and extra),
        observed=names,
        unexpected_count=len(extra),
        unexpected=tuple((name, 0) for name in extra),
        missing=tuple(missing),
        missing_count=len(missing),
    )


def _has_type(kind: ColumnType, kwargs: Mapping[str, Any]) -> bool:
    if kwargs.get("type_") in list(PANDAS_TYPES.values()):
        return bool(kwargs["type_"] == PANDAS_TYPES[kind])
    if kwargs.get("type_list") == NUMBER_TYPES:
        return PANDAS_TYPES[kind] in NUMBER_TYPES
    raise NeedsGxError


def _examples(criterion: Criterion, counted: Counted) -> tuple[tuple[Any, int], ...]:
    kind = criterion.types[0] if len(criterion.types) == 1 else None
    return tuple(
        (value[:EXAMPLE_CHARACTERS] if isinstance(value, str) else to_json(value, kind), count)
        for value, count in list(counted)[:EXAMPLES]
    )
