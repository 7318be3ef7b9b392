"""What reading refuses, so that one file cannot hold up a run."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")

MAX_COLUMNS = 10_000
MAX_CELL_CHARACTERS = 4_000_000
MAX_ROW_BYTES = 16_000_000
MAX_NESTING = 32
MAX_JSON_VALUE_CHARACTERS = 64_000_000  # one record, or what a document holds besides its long lists
MAX_JSON_ITEMS = 3_000_000  # in such a value
MAX_SHEET_CELLS = 20_000_000
MAX_WORKBOOK_BYTES = 400_000_000  # once unpacked
MAX_MARKUP_BYTES = 200_000_000
MAX_ARCHIVE_MEMBERS = 1000  # that may hold tables
MAX_EXPANSION = 200
FREE_EXPANSION_BYTES = 64_000_000  # below this, a compressed file may expand by any factor
TOO_DEEP = f"is nested more than {MAX_NESTING} levels deep; flatten it"


class Unreadable(Exception):
    """The reason why a table is set aside. It names lines and columns, never values."""


class Skipped(Unreadable):
    """The reason why a part of a file, such as a cover sheet, is not a table."""


class Empty(Unreadable):
    """The file holds no rows. In a partitioned folder, that is no fault."""


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise Unreadable(f"has more than {MAX_COLUMNS:,} columns; split it, or save it with one measurement a row")


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise Unreadable(f"expands more than {MAX_EXPANSION} times; if it is meant to, save it as plain CSV")


def within_expansion(rows: Iterable[T], packed: int) -> Iterator[T]:
    """Yield rows that may repeat what their file of `packed` bytes says once, such as a label or a merged cell."""
    unpacked = 0
    for row in rows:
        unpacked += _size(row)
        check_expansion(packed, unpacked)
        yield row


def _size(value: Any) -> int:
    if isinstance(value, dict | list | tuple):
        members = value.values() if isinstance(value, dict) else value
        return 1 + sum(len(member) + 1 if type(member) is str else _size(member) for member in members)
    return len(value) if isinstance(value, str | bytes) else 1


def oversized(where: str) -> Unreadable:
    return Unreadable(
        f"{where} has a cell over {MAX_CELL_CHARACTERS:,} characters or a row over {MAX_ROW_BYTES // 10**6} MB; "
        "look for a quote that is never closed, or keep such values in files of their own"
    )
