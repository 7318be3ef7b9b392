"""Join figures with the signs that a page sets in cells of their own, to align the digits: `$`, `)` and `%`."""

import re
from collections.abc import Callable

from dlorg.ingest.rows import YEAR
from dlorg.ingest.spellings import CURRENCY, DIGIT, kind_of

OPENING = re.compile(rf"\(? ?(?:{CURRENCY}) ?\(?|\(")
CLOSING = re.compile(rf"\)? ?(?:%|(?![$£])(?:{CURRENCY})) ?\)?|\)")  # dollars and pounds stand before their figures
SIGN = re.compile(f"{OPENING.pattern}|{CLOSING.pattern}")
CURRENCY_SIGN = re.compile(CURRENCY)

Column = list[str]


def join_signs(rows: list[list[str]]) -> list[list[str]]:
    """Return the rows with each column of signs joined to its figures, or the very same list if there is none."""
    if not any(len(cell) < 8 and SIGN.fullmatch(cell) for row in rows for cell in row):
        return rows
    columns = [list(column) for column in zip(*rows, strict=True) if any(column)]
    joined = _join(columns, lambda left, right: _opens(left, right) or _closes(left, right))
    if len(joined) == len(columns):
        return rows
    return [list(row) for row in zip(*_join(joined, _names), strict=True)]


def _join(columns: list[Column], belong_together: Callable[[Column, Column], bool]) -> list[Column]:
    """Join neighbours. The first column has the labels of the rows, and takes no part."""
    joined = columns[:2]
    for column in columns[2:]:
        if belong_together(joined[-1], column):
            joined[-1] = [left + right for left, right in zip(joined[-1], column, strict=True)]
        else:
            joined.append(column)
    return joined


def _side_by_side(left: Column, right: Column) -> list[tuple[str, str]]:
    """Return the rows in which both are filled. Columns that each have a name show it here."""
    return [pair for pair in zip(left, right, strict=True) if all(pair)]


def _are_signs(pairs: list[tuple[str, str]], pattern: re.Pattern[str]) -> bool:
    """Tell whether each pair is a sign and a figure, or a mark for a missing one, and all are of one currency."""
    if not all(pattern.fullmatch(sign) and (DIGIT.search(figure) or not kind_of(figure)) for sign, figure in pairs):
        return False
    return bool(pairs) and len({sign.strip("()% ") for sign, _ in pairs} - {""}) < 2


def _opens(left: Column, right: Column) -> bool:
    return _are_signs(_side_by_side(left, right), OPENING)


def _closes(left: Column, right: Column) -> bool:
    """Tell whether a column has only signs, which belong to the figures before them and not to those after."""
    if not all(CLOSING.fullmatch(sign) and figure for figure, sign in zip(left, right, strict=True) if sign):
        return False
    is_taken = any(map(CURRENCY_SIGN.search, right)) and any(map(CURRENCY_SIGN.search, filter(DIGIT.search, left)))
    return not is_taken and _are_signs(_side_by_side(right, left), CLOSING)


def _names(left: Column, right: Column) -> bool:
    """Tell whether a column has just the name of the figures beside it, since they happen to have no sign."""
    start = next((place for place, cell in enumerate(right) if cell), 0)
    names = list(filter(None, left[:start]))
    is_header = bool(names) and all(kind_of(name) != "number" or YEAR.fullmatch(name) for name in names)
    return is_header and not any(left[start:]) and kind_of(right[start]) in ("number", "")
