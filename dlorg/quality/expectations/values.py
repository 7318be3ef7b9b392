"""Carry values between an expectation's JSON, Python and SQL."""

import math
import re
from datetime import date, datetime, time
from typing import Any

from dlorg.records.tables import ColumnType
from dlorg.sql import literal, quote

TIMES = ("date", "timestamp")
EXACT_FLOATS = 2**53  # up to here, a float holds every integer
ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d{1,6})?)?", re.ASCII)
UNWRITABLE = re.compile("[\0\ud800-\udfff]")  # in SQL


class NeedsGxError(Exception):
    """Only Great Expectations itself can say what it makes of these arguments."""


def is_number(value: object) -> bool:
    return (type(value) is int and abs(value) < 2**63) or (type(value) is float and math.isfinite(value))


def as_time(value: object) -> datetime | None:
    try:
        return datetime.fromisoformat(value) if isinstance(value, str) and ISO_TIME.fullmatch(value) else None
    except ValueError:
        return None


def in_column(value: Any, kind: ColumnType) -> Any:
    """Return a JSON value as a column of this type would hold it, or None if it can hold nothing equal to it."""
    if isinstance(value, str) and not UNWRITABLE.search(value):
        if kind in TIMES and not as_time(value):
            raise NeedsGxError  # it reads dates in many spellings
        return as_time(value) if kind in TIMES else value if kind == "text" else None
    if not isinstance(value, bool) and not is_number(value):
        raise NeedsGxError
    if kind == "text" or kind in TIMES:
        return None
    if kind == "boolean":
        return bool(value) if value in (0, 1) else None
    if kind == "integer":
        return int(value) if value == int(value) else None
    return float(value)


def all_in_column(values: list[Any], kind: ColumnType) -> list[Any]:
    is_long = any(is_number(value) and abs(value) >= EXACT_FLOATS for value in values)
    if is_long and (kind == "decimal" or any(isinstance(value, float) for value in values)):
        raise NeedsGxError  # pandas rounds a long integer among floats
    return [in_column(value, kind) for value in values]


def from_text(text: str, kind: ColumnType) -> Any:
    """Return a value of a profile as the column holds it."""
    if kind in TIMES:
        return as_time(text)
    if kind == "boolean":
        return text == "true"
    return int(text) if kind == "integer" else float(text) if kind == "decimal" else text


def to_json(value: Any, kind: ColumnType | None = None) -> Any:
    if isinstance(value, datetime):
        return value.date().isoformat() if kind == "date" and value.time() == time() else value.isoformat()
    if isinstance(value, tuple | list):
        return [to_json(part, kind) for part in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value.isoformat() if isinstance(value, date) else value


def to_sql(value: Any) -> str:
    if isinstance(value, datetime):
        return f"timestamp '{value}'"
    if isinstance(value, float):
        return f"'{value!r}'::double"
    return literal(value) if isinstance(value, str) else f"({value})"


def cell(column: str, kind: ColumnType) -> str:
    """Return a column in SQL as pandas sees it: NaN is a missing value, and a date is its midnight."""
    name = quote(column)
    return {"decimal": f"nullif({name}, 'nan'::double)", "date": f"{name}::timestamp"}.get(kind, name)


def is_in(expression: str, values: frozenset[Any]) -> str:
    return f"{expression} in ({', '.join(sorted(map(to_sql, values)))})" if values else "false"
