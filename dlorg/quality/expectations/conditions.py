"""Turn a row condition into SQL that picks the rows which pandas would."""

from collections.abc import Mapping
from typing import Any

from dlorg.quality.expectations.values import (
    TIMES,
    NeedsGxError,
    all_in_column,
    as_time,
    cell,
    in_column,
    is_in,
    is_number,
    to_sql,
)
from dlorg.records.tables import NUMBERS, ColumnType

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
MAX_CONDITIONS = 100  # as in Great Expectations
INNER = {"and": ("comparison", "nullity"), "or": ("comparison", "nullity", "and")}  # what each group may hold


def condition_sql(condition: Any, types: Mapping[str, ColumnType]) -> str:
    """The columns that it names must be in `types`."""
    if str(condition).count("'column'") > MAX_CONDITIONS:
        raise NeedsGxError
    match condition:
        case {"type": "and" | "or" as group, "conditions": [_, _, *_] as parts}:
            if all(isinstance(part, dict) and part.get("type") in INNER[group] for part in parts):
                return "(" + f" {group} ".join(condition_sql(part, types) for part in parts) + ")"
        case {"type": "nullity", "column": {"name": str(name)}, "is_null": bool(is_null)}:
            return f"({cell(name, types[name])} is {'' if is_null else 'not '}null)"
        case {"type": "comparison", "column": {"name": str(name)}, "operator": str(operator), "parameter": value}:
            return _comparison(cell(name, types[name]), types[name], operator, value)
    raise NeedsGxError


def _comparison(column: str, kind: ColumnType, operator: str, value: Any) -> str:
    if operator in ("IN", "NOT_IN") and isinstance(value, list) and kind not in (*TIMES, "boolean"):
        if all(map(is_number, value)) or all(isinstance(one, str) for one in value):
            inside = is_in(column, frozenset(all_in_column(value, kind)) - {None})
            return f"({'not ' * (operator == 'NOT_IN')}coalesce({inside}, false))"
    elif operator in COMPARISONS:
        if kind in TIMES and as_time(value) and operator not in ("==", "!="):
            return f"({column} {operator} {to_sql(as_time(value))})"
        if (kind in NUMBERS and is_number(value)) or (kind, type(value)) in (("text", str), ("boolean", bool)):
            given = to_sql(in_column(value, kind) if kind == "text" else value)
            # A missing text or decimal is NaN, which differs from everything. A missing integer is NA, which does not.
            is_nan = operator == "!=" and kind in ("text", "decimal")
            return f"({column} {'is distinct from' if is_nan else operator} {given})"
        is_foreign = (kind == "text" and is_number(value)) or (kind in NUMBERS and isinstance(value, str))
        if is_foreign and operator in ("==", "!="):
            return "false" if operator == "==" else "true"
    raise NeedsGxError
