"""Recognize a header of several rows, with groups, units or facts about a series, and name each column from it."""

import re
from collections.abc import Container, Sequence
from itertools import pairwise, zip_longest

from dlorg.ingest.flags import cell_kind
from dlorg.ingest.rows import (
    BODY_ROWS,
    Rows,
    column_kinds,
    extent,
    fill_alike,
    filled,
    first_text,
    has_numbers_as_names,
    is_period,
)

MAX_HEADER_ROWS = 6
MAX_FACTS = 25
MAX_SCORE = 10  # among ranks and ratings, a row of 1, 2, 3 is one like any other
UNIT = re.compile(
    r"[(\[].{1,20}[)\]]|[^\W\d]{0,3}[$£€¥%°µ²³/].{0,8}|(?i:[kmc]?[gmlswv]|km|kwh?|mw|ha|hz|kpa|usd|eur|gbp)"
)
LETTER = re.compile(r"|\(?[^\W\d]\)?")
FLAG_CELL = re.compile(r"\([A-Za-z]{1,2}\)|[a-z]|\|")
WIDTH = re.compile(r"\d{1,4}[sdnSDN]")
TIME_NAME = re.compile(
    r"(?i:(\w+_)?date|datum|fecha|year|jahr|année|año|ano|month|quarter|week|day|time|(time[ _])?p[eé]r[ií]od[eo]?)"
)


def is_units(row: Sequence[str], kinds: list[str]) -> bool:
    """Tell whether a row has units above the figures: known ones, or any short words if it has no label."""
    cells = [(cell, kind) for cell, kind in zip(row, kinds, strict=False) if cell_kind(cell)]
    over_numbers = [cell for cell, kind in cells if kind == "number"]
    lacks_label = not row[0] and kinds[0] == "text" and len(set(over_numbers)) == 1
    return (
        all(len(cell) <= 22 and (cell_kind(cell) == "text") for cell, _ in cells)
        and all(kind in ("number", "date") or cell[0] in "([" for cell, kind in cells)
        and (lacks_label or any(map(UNIT.fullmatch, over_numbers)))
    )


def unmerged(rows: Rows, place: int) -> list[str]:
    """Return a row without the cells that repeat those above them, if its label does, as one merged downwards."""
    if not rows[place][0] or rows[place][0] != rows[place - 1][0]:
        return list(rows[place])
    return [cell * (cell != above) for cell, above in zip_longest(rows[place], rows[place - 1], fillvalue="")]


def is_descriptions(row: Sequence[str], body: Rows) -> bool:
    """Tell whether a row describes each column in words, as the second row of a census or bilingual table does."""
    if len(body) < 3 or any(cell_kind(cell) != "text" for cell in row[: extent(row)]):
        return False
    above = [cell for cell, kind in zip(row, column_kinds(body), strict=False) if kind in ("number", "date")]
    is_translation = (
        len(above) > 2 and all(row[: extent(row)]) and all(cell.istitle() and len(cell) > 2 for cell in above)
    )
    return len(set(above)) == len(above) > 1 and (is_translation or all(len(cell) > 8 or " " in cell for cell in above))


def is_widths(row: Sequence[str], following: Sequence[str]) -> bool:
    """Tell whether a row gives each column's width and type, as 5s and 10d do in the RDB format."""
    return len(row) > 2 and all(map(WIDTH.fullmatch, row)) and not any(map(WIDTH.fullmatch, following))


def is_dates(row: Sequence[str], kinds: list[str]) -> bool:
    """Tell whether a row has dates above several columns of figures, and no figure: the days to which they refer."""
    above = [
        found for cell, kind in zip(row[1:], kinds[1:], strict=False) if kind == "number" and (found := cell_kind(cell))
    ]
    return len(above) > 1 and set(above) == {"date"} and cell_kind(row[0]) in ("", "text")


def is_numbering(row: Sequence[str], body: Rows) -> bool:
    """Tell whether a row numbers the columns, as in "A, 1, 2, 3" or "(1), (2), (3)", and cannot be one of data."""
    cells = row[: extent(row)]
    start = next((place for place, cell in enumerate(cells) if not LETTER.fullmatch(cell)), len(cells))
    numbers = [cell.strip("()[]") for cell in cells[start:]]
    if len(numbers) < 3 or numbers != [str(number) for number in range(1, len(numbers) + 1)] or len(body) < 2:
        return False
    kinds = column_kinds(body)
    if "number" not in kinds:
        return False
    is_lettered = start > 0 and all(len(other[0]) > 2 for other in body[:BODY_ROWS] if other[0])
    columns = list(zip_longest(*body[:BODY_ROWS], fillvalue=""))[start : len(cells)]
    is_above_words = any(
        set(map(cell_kind, column)) - {""} == {"text"} and len(max(column, key=len)) > 3 for column in columns
    )
    figures = [cell for column in columns for cell in column if cell_kind(cell) == "number"]
    are_scores = all(cell.isdecimal() and len(cell) < 3 and int(cell) <= MAX_SCORE for cell in figures)
    return cells[-1] != numbers[-1] or ((is_lettered or is_above_words) and not are_scores)


def name_flags(names: list[str], kinds: list[str], body: Rows) -> None:
    """Name each column that has no name, and holds just a letter or two beside figures."""
    _name_flags_before(names, kinds, body)
    for place in range(1, len(names)):
        if names[place - 1] and not names[place] and kinds[place - 1 : place + 1] == ["number", "text"]:
            cells = [row[place] for row in body if place < len(row) and row[place]]
            if all(len(cell) <= 2 and cell.isalpha() for cell in cells):
                names[place] = f"{names[place - 1]} flag"


def _name_flags_before(names: list[str], kinds: list[str], body: Rows) -> None:
    """Where a name spans a column of flags and then one of figures, give it to the figures."""
    spanned = {
        place: [row[place - 1] for row in body if place <= len(row) and row[place - 1] and filled(row) > 2]
        for place in range(2, len(names))
        if names[place - 1] and not names[place] and kinds[place] == "number"
    }
    flags = [flag for cells in spanned.values() for flag in cells]
    may_be_values = len(spanned) == 1 and all(map(str.isalpha, flags))  # such as grades, before a column without a name
    if flags and all(map(FLAG_CELL.fullmatch, flags)) and not may_be_values:
        for place, cells in spanned.items():
            names[place - 1 : place + 1] = f"{names[place - 1]} flag" * bool(cells), names[place - 1]


def without_dates(rows: Rows, top: int, end: int, kinds: list[str]) -> int:
    """Return the end of the names, which need no last row of dates if those above it tell the columns apart."""
    return end - (end - top > 1 and is_dates(rows[end - 1], kinds) and tell_apart(stack(rows[top : end - 1]), kinds))


def header_end(rows: Rows, first: int, kinds: list[str]) -> int:
    """Return the place after the last row of the header that starts at `first`, not counting a row of units."""
    end = first + 1
    while end - first < MAX_HEADER_ROWS and end < len(rows) - 1:
        names = lowest_names(rows[first:end])
        # Under a second row there must be more reason to go on than an empty name above the row labels.
        used = max(extent(names), extent(rows[end]))  # a delimiter at the end of each line makes no gap
        is_open = _has_gaps(names[:used]) if end == first + 1 else not tell_apart(stack(rows[first:end]), kinds)
        is_open = is_open or (rows[end][0] == names[0] != "" and list(rows[end]) != names)  # a name merged downwards
        own = unmerged(rows, end)
        is_open = is_open and not (is_units(own, kinds) and _need_no_more(names, own, kinds))
        is_names = is_open and _is_subheader(rows[end], rows[end + 1 :], kinds)
        if not (is_names or _names_the_labels(rows[end], names, kinds)):
            break
        end += 1
    return end


def header_start(rows: Rows, first: int, end: int, kinds: list[str], after_blank: Container[int]) -> int:
    """Return the place of the header's top row, where rows of group names were taken for titles."""
    top = first
    while top and end - top < MAX_HEADER_ROWS and len(above := rows[top - 1]) == len(rows[first]):
        if top in after_blank and above[0] and tell_apart(lowest_names(rows[top:end]), kinds):
            break
        is_groups = extent(above) > filled(above) > 1
        is_staggered = not above[0] and filled(above) == 1 and not tell_apart(stack(rows[top:end]), kinds)
        if not (is_staggered or (is_groups and (top == first or not above[0]))):
            break
        top -= 1
    return top


def _has_gaps(row: Sequence[str]) -> bool:
    """Tell whether some name spans several columns, as a merged cell does."""
    return any(not right or left == right for left, right in pairwise(row))


def tell_apart(names: Sequence[str], kinds: list[str]) -> bool:
    """Tell whether no name repeats, and every column of figures has one."""
    has_gap = any(kind == "number" and not name for name, kind in zip(names[1:], kinds[1:], strict=False))
    return len(set(filter(None, names))) == filled(names) and not has_gap


def _need_no_more(names: Sequence[str], row: Sequence[str], kinds: list[str]) -> bool:
    """Tell whether the names differ, and leave no column to the row below them."""
    return tell_apart(names, kinds) or (fill_alike(names, row) and tell_apart(names, [""] * len(kinds)))


def _is_subheader(row: Sequence[str], body: Rows, kinds: list[str]) -> bool:
    """Tell whether a row has words, dates or years above several columns of figures, and no figures of its own."""
    typed = [at for at, kind in enumerate(kinds[: len(row)]) if kind in ("number", "date") and row[at]]
    alike = [at for at in typed if cell_kind(row[at]) == kinds[at]]
    if alike:
        return len(alike) > 1 and has_numbers_as_names(row, alike, body)
    return len(typed) > 1 and all(cell_kind(row[at]) for at in typed)


def _names_the_labels(row: Sequence[str], names: Sequence[str], kinds: list[str]) -> bool:
    """Tell whether a row names the first columns, under a caption such as "Well:" for the names beside that."""
    count = extent(row)
    if not 0 < count < len(names):
        return False
    caption = first_text(names[:count])
    # One cell under "Year" may be the heading of a section, but a name for each of several columns is not.
    heads_periods = is_period(names[count]) and (caption == "TIME" or filled(row) == count > 1)
    return (
        (names[count - 1].endswith(":") or (heads_periods and bool(TIME_NAME.fullmatch(caption))))
        and filled(names[:count]) == 1
        and all(cell_kind(cell) == "text" for cell in row[:count])
        and "number" in kinds[count:]
    )


def lowest_names(rows: Rows) -> list[str]:
    return [next(filter(None, reversed(column)), "") for column in zip_longest(*rows, fillvalue="")]


def name_from(rows: Rows) -> tuple[list[str], bool]:
    """Return the names, and whether the groups are part of them: only where the lower names alone would repeat."""
    plain = lowest_names(rows)
    if len(set(filter(None, plain))) == filled(plain):
        return plain, False
    return stack(rows), True


def stack(rows: Rows) -> list[str]:
    """Join the rows of a header. A group's name reaches right to the next name in its own row or a higher one."""
    names: list[str] = []
    spans = [""] * len(rows)
    for column in zip_longest(*rows, fillvalue=""):
        highest = next((level for level, cell in enumerate(column) if cell), 0)
        spans = [*spans[:highest], *column[highest:]]
        words = [span for span in spans[:-1] if not (span.endswith(":") and spans[-1])] + spans[-1:]
        names.append(" ".join(dict.fromkeys(filter(None, words))))
    return names


def count_facts(rows: Rows) -> int:
    """Count the rows such as "Unit,thousands" that stand between a header and a series of figures by period."""
    count = next((place for place, row in enumerate(rows[: MAX_FACTS + 1]) if is_period(row[0])), 0)
    facts, body = rows[:count], rows[count : count + BODY_ROWS]
    if not facts or len(body) < 3 or sum(is_period(row[0]) for row in body) < 0.8 * len(body):
        return 0
    kinds = column_kinds(body)[1:]
    if "number" not in kinds or kinds.count("number") + kinds.count("") < 0.5 * len(kinds):
        return 0
    above = [[cell_kind(cell) for cell, kind in zip(row[1:], kinds, strict=False) if kind == "number"] for row in facts]
    with_figures = sum("number" in found for found in above)
    in_words = sum("text" in found or "date" in found for found in above)
    labelled = all(cell_kind(row[0]) == "text" for row in facts if row[0])
    heads_periods = filled(facts[-1]) == 1 and TIME_NAME.fullmatch(facts[-1][0])
    is_wordy = in_words > 2 * with_figures or in_words > max(3, with_figures)
    return count if labelled and (is_wordy or (heads_periods and in_words >= with_figures)) else 0
