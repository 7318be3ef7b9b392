"""The SQL that joins or stacks two tables, which are named by their quoted paths."""

from collections.abc import Sequence

from dlorg.discovery.index.contents import Contents
from dlorg.discovery.index.keys import key_sql
from dlorg.records.tables import NUMBERS, ColumnType
from dlorg.sql import quote

TIMES: set[ColumnType] = {"date", "timestamp"}


def comparable(kind: str, other: str) -> bool:
    """Tell whether SQL compares and stacks the two column types as they are."""
    return kind == other or {kind, other} in (NUMBERS, TIMES)


def join_sql(contents: Contents, pairs: Sequence[tuple[int, int, bool]]) -> str:
    """Return the join on pairs of columns, each of which says whether its values must be compared by their keys."""
    (column, other, _), condition = pairs[0], "\n AND ".join(_equal_sql(contents, *pair) for pair in pairs)
    return f"SELECT *\nFROM {_table(contents, column)} AS a\nJOIN {_table(contents, other)} AS b\n  ON {condition}"


def _equal_sql(contents: Contents, column: int, other: int, by_key: bool) -> str:
    if by_key:
        return "\n   = ".join(key_sql(_as_text(contents, *side)) for side in ((column, "a."), (other, "b.")))
    return f"{_beside(contents, column, other, 'a.')} = {_beside(contents, other, column, 'b.')}"


def union_sql(contents: Contents, pairs: Sequence[tuple[int, int]]) -> str:
    first, second = [], []
    for column, other in pairs:
        name, value = quote(contents.name(column)), _beside(contents, column, other)
        first.append(name if value == name else f"{value} AS {name}")
        second.append(_beside(contents, other, column))
    tables = [_table(contents, column) for column in pairs[0]]
    return f"SELECT {', '.join(first)}\nFROM {tables[0]}\nUNION ALL\nSELECT {', '.join(second)}\nFROM {tables[1]}"


def _beside(contents: Contents, column: int, other: int, prefix: str = "") -> str:
    """Return the column, in a type that goes with the other's."""
    if comparable(contents.type(column), contents.type(other)):
        return prefix + quote(contents.name(column))
    return _as_text(contents, column, prefix)


def _as_text(contents: Contents, column: int, prefix: str) -> str:
    value = prefix + quote(contents.name(column))
    return value if contents.type(column) == "text" else f"CAST({value} AS VARCHAR)"


def _table(contents: Contents, column: int) -> str:
    return quote(contents.path(contents.table_of[column]))
