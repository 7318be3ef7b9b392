"""Check an expectation's arguments, and put them into the terms of a table's columns.

Whatever is unusual raises `NeedsGxError`, so the quick evaluation never has to guess what Great Expectations would do.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import duckdb

from dlorg.ingest.engine import prepared_cursor
from dlorg.quality.expectations.conditions import condition_sql
from dlorg.quality.expectations.values import (
    EXACT_FLOATS,
    TIMES,
    UNWRITABLE,
    NeedsGxError,
    all_in_column,
    as_time,
    is_number,
)
from dlorg.records.documentation import Reference
from dlorg.records.expectations import Expectation
from dlorg.records.tables import NUMBERS, ColumnType
from dlorg.sql import literal

RANGE = ("min_value", "max_value", "strict_min", "strict_max")
# For each type that dlorg evaluates itself: a short name, the arguments that it needs, and those that it may have.
TYPES: dict[str, tuple[str, tuple[str, ...], tuple[str, ...]]] = {
    "expect_column_to_exist": ("exists", ("column",), ()),
    "expect_table_columns_to_match_set": ("column set", ("column_set",), ("exact_match",)),
    "expect_table_columns_to_match_ordered_list": ("column list", ("column_list",), ()),
    "expect_table_column_count_to_be_between": ("column count", (), RANGE[:2]),
    "expect_table_column_count_to_equal": ("column count", ("value",), ()),
    "expect_table_row_count_to_be_between": ("row count", (), RANGE),
    "expect_table_row_count_to_equal": ("row count", ("value",), ()),
    "expect_column_values_to_be_of_type": ("type", ("column", "type_"), ()),
    "expect_column_values_to_be_in_type_list": ("type", ("column", "type_list"), ()),
    "expect_column_values_to_not_be_null": ("not null", ("column",), ("mostly",)),
    "expect_column_values_to_be_null": ("null", ("column",), ("mostly",)),
    "expect_column_values_to_be_unique": ("unique", ("column",), ("mostly",)),
    "expect_compound_columns_to_be_unique": ("unique", ("column_list",), ("mostly", "ignore_row_if")),
    "expect_column_values_to_be_in_set": ("in set", ("column", "value_set"), ("mostly",)),
    "expect_column_values_to_not_be_in_set": ("not in set", ("column", "value_set"), ("mostly",)),
    "expect_column_values_to_be_between": ("between", ("column",), (*RANGE, "mostly")),
    "expect_column_value_lengths_to_be_between": ("length", ("column",), (*RANGE[:2], "mostly")),
    "expect_column_value_lengths_to_equal": ("length", ("column", "value"), ("mostly",)),
    "expect_column_values_to_match_regex": ("matches", ("column", "regex"), ("mostly",)),
    "expect_column_values_to_not_match_regex": ("not matches", ("column", "regex"), ("mostly",)),
    "expect_column_distinct_values_to_be_in_set": ("distinct in set", ("column", "value_set"), ()),
    "expect_column_distinct_values_to_contain_set": ("distinct contain set", ("column", "value_set"), ()),
    "expect_column_distinct_values_to_equal_set": ("distinct equal set", ("column", "value_set"), ()),
    "expect_column_unique_value_count_to_be_between": ("distinct count", ("column",), RANGE),
    "expect_column_proportion_of_unique_values_to_be_between": ("distinct share", ("column",), RANGE),
    "expect_column_proportion_of_non_null_values_to_be_between": ("filled share", ("column",), RANGE),
    "expect_column_min_to_be_between": ("min", ("column",), RANGE),
    "expect_column_max_to_be_between": ("max", ("column",), RANGE),
    "expect_column_median_to_be_between": ("median", ("column",), RANGE),
    "expect_column_mean_to_be_between": ("mean", ("column",), RANGE),
    "expect_column_quantile_values_to_be_between": (
        "quantiles",
        ("column", "quantile_ranges"),
        ("allow_relative_error",),
    ),
}
OF_SCHEMA = ("exists", "column set", "column list", "column count", "type")
OF_VALUES = ("between", "min", "max", "median", "mean", "quantiles")  # their bounds are of the column's own type
OF_TEXTS = ("length", "matches", "not matches")
WHOLE_BOUNDS = ("row count", "column count", "length")
IGNORED_ROWS = ("all_values_are_missing", "any_value_is_missing", "never")
DAY_ENDS = {"min_value": "00:00:00", "max_value": "23:59:59.999999"}


@dataclass(frozen=True, slots=True)
class Bounds:
    low: Any = None
    high: Any = None
    strict_low: bool = False
    strict_high: bool = False

    def hold(self, value: Any) -> bool:
        if value is None or value != value:
            return False
        above = self.low is None or value > self.low or (value == self.low and not self.strict_low)
        return bool(above and (self.high is None or value < self.high or (value == self.high and not self.strict_high)))

    def touch(self, value: float, share: float = 1e-9, least: float = 1e-9) -> bool:
        """Return whether a number is all but on one of the bounds."""
        return any(abs(value - end) <= least + share * abs(end) for end in (self.low, self.high) if end is not None)


@dataclass(frozen=True, slots=True)
class Criterion:
    """An expectation whose arguments are known to be sound."""

    name: str  # the short one in `TYPES`, or "refers"
    kwargs: Mapping[str, Any]
    columns: tuple[str, ...]
    types: tuple[ColumnType, ...]
    where: str  # SQL; empty for all rows
    mostly: float
    bounds: Bounds
    values: frozenset[Any]  # those of the value set that the column could hold
    foreign: tuple[Any, ...]  # its other values
    reference: Reference | None
    misfit: bool  # its bounds cannot be compared with the column's values


def with_times(expectation: Expectation, types: Mapping[str, ColumnType]) -> Expectation:
    """Make a day as a bound into its start or end, since pandas compares a column of dates only with timestamps."""
    kwargs = expectation.kwargs
    if types.get(str(kwargs.get("column"))) not in TIMES:
        return expectation
    days = {name: str(kwargs[name]) for name in DAY_ENDS if re.fullmatch(r"\d{4}-\d\d-\d\d", str(kwargs.get(name)))}
    if not days:
        return expectation
    return expectation.replace(kwargs=kwargs | {name: f"{day}T{DAY_ENDS[name]}" for name, day in days.items()})


def check_form(expectation: Expectation) -> str:
    """Return the short name of the expectation's type, if it has the arguments that dlorg knows and no others."""
    if expectation.values_from:
        return "refers"
    if expectation.type not in TYPES:
        raise NeedsGxError
    name, needed, optional = TYPES[expectation.type]
    given = {key for key, value in expectation.kwargs.items() if value is not None}
    _require(
        given.issuperset(needed) and given.issubset((*needed, *optional, *["row_condition"] * (name not in OF_SCHEMA)))
    )
    return name


def criterion(expectation: Expectation, types: Mapping[str, ColumnType]) -> Criterion:
    """The expectation's columns, and those of its condition, must be in `types`."""
    name = check_form(expectation)
    kwargs = {key: value for key, value in with_times(expectation, types).kwargs.items() if value is not None}
    columns = expectation.columns
    kinds = tuple(types[column] for column in columns)
    mostly = kwargs.get("mostly", 1)
    _require(is_number(mostly) and 0 <= mostly <= 1 and isinstance(kwargs.get("column", ""), str))
    if name == "unique" and "column_list" in kwargs:
        _require(len(set(columns)) == len(columns) > 1 and kwargs.get("ignore_row_if", "never") in IGNORED_ROWS)
    _require(name not in OF_TEXTS or kinds == ("text",))
    _require("regex" not in kwargs or is_plain_pattern(kwargs["regex"]))
    bounds = _bounds(name, kwargs)
    given = kwargs.get("value_set", [])
    _require(isinstance(given, list) and (bool(given) or "value_set" not in kwargs))
    if given and name in ("in set", "not in set"):
        _require(kinds[0] not in TIMES or name == "not in set")  # pandas finds no date in a set of texts
    held = all_in_column(given, kinds[0]) if given else []
    return Criterion(
        name=name,
        kwargs=kwargs,
        columns=columns,
        types=kinds,
        where=condition_sql(kwargs["row_condition"], types) if "row_condition" in kwargs else "",
        mostly=mostly,
        bounds=bounds,
        values=frozenset(held) - {None},
        foreign=tuple(dict.fromkeys(value for value, kept in zip(given, held, strict=True) if kept is None)),
        reference=expectation.values_from,
        misfit=name in OF_VALUES and _is_misfit(name, bounds, kinds[0]),
    )


def is_plain_pattern(pattern: object) -> bool:
    """Return whether a pattern suits both Python and DuckDB, whose RE2 takes linear time."""
    if not isinstance(pattern, str) or not pattern or UNWRITABLE.search(pattern):
        return False
    try:
        re.compile(pattern)
        with prepared_cursor(small=True) as cursor:
            cursor.execute(f"select regexp_matches('', {literal(pattern)})")
    except (re.error, RecursionError, OverflowError, duckdb.Error):
        return False
    return True


def quantile_ranges(kwargs: Mapping[str, Any]) -> list[tuple[float, Bounds]]:
    _require(kwargs.get("allow_relative_error", False) in (False, "linear", "lower", "higher", "midpoint", "nearest"))
    match kwargs["quantile_ranges"]:
        case {"quantiles": [_, *_] as quantiles, "value_ranges": [*ranges]} if len(quantiles) == len(ranges):
            _require(all(is_number(q) and 0 <= q <= 1 for q in quantiles) and quantiles == sorted(quantiles))
            _require(all(isinstance(pair, list) and len(pair) == 2 for pair in ranges))
            bounds = [_bounds("quantiles", {"min_value": low, "max_value": high}) for low, high in ranges]
            _require(not any(isinstance(end, datetime) for pair in bounds for end in (pair.low, pair.high)))
            return list(zip(quantiles, bounds, strict=True))
    raise NeedsGxError


def _bounds(name: str, kwargs: Mapping[str, Any]) -> Bounds:
    if "quantile_ranges" in kwargs:
        quantile_ranges(kwargs)
    ends = [kwargs.get(key, kwargs.get("value")) for key in RANGE[:2]]
    strict = [kwargs.get(key, False) for key in RANGE[2:]]
    given = [end for end in ends if end is not None]
    _require(all(isinstance(flag, bool) for flag in strict) and (bool(given) or name not in ("between", "length")))
    if name in OF_VALUES and given and all(map(as_time, given)):
        ends = list(map(as_time, ends))
    else:  # Great Expectations makes a float of each bound
        _require(all(is_number(end) and (abs(end) <= EXACT_FLOATS or end == float(end)) for end in given))
        _require(name not in WHOLE_BOUNDS or all(isinstance(end, int) for end in given))
    _require(None in ends or ends[0] <= ends[1])
    return Bounds(ends[0], ends[1], *strict)


def _is_misfit(name: str, bounds: Bounds, kind: ColumnType) -> bool:
    ends = [end for end in (bounds.low, bounds.high) if end is not None]
    are_times = any(isinstance(end, datetime) for end in ends)
    if name in ("median", "mean", "quantiles"):
        _require(kind in (*NUMBERS, "text"))
        return kind == "text" or are_times
    _require(kind != "boolean" and bool(ends))
    _require(name == "between" or kind != "text" or not are_times)  # it tries to read the least text as a date
    return kind not in (TIMES if are_times else NUMBERS)


def _require(holds: bool) -> None:
    if not holds:
        raise NeedsGxError
