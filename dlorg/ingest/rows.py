"""The rows of a sheet or text file, and what their cells look like."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest

from dlorg.ingest.cells import clean
from dlorg.ingest.flags import cell_kind
from dlorg.ingest.spellings import DOUBTFUL_MARKS

BODY_ROWS = 30  # how many rows below a candidate header show what its columns hold
YEAR = re.compile(r"(1[89]|2[01])\d\d")
MONTH = re.compile(rf"{YEAR.pattern}(0[1-9]|1[0-2])")
RULE = re.compile(r"[-=_+:| ]*[-=_]{3}[-=_+:| ]*|\*{12,}")

Row = tuple[int, list[str]]  # the line on which it starts, and its cells
Rows = Sequence[Sequence[str]]  # clean cells, and no blank rows


def is_blank(cells: Sequence[str]) -> bool:
    return not (cells and cells[0][:1].isalnum()) and not clean("".join(cells))


def is_rule(row: Sequence[str]) -> bool:
    return bool(RULE.fullmatch("".join(row)))


def is_period(cell: str) -> bool:
    """Tell whether a cell is a date, or a year with a month or a quarter."""
    if cell_kind(cell) == "date" or (len(cell) <= 10 and YEAR.match(cell)):
        return True
    return bool(re.fullmatch(rf"(\w{{2,4}}|\d\d?|\d\d?\.? \w{{3,10}}\.?)[-/. ]{YEAR.pattern}", cell))


def filled(row: Sequence[str]) -> int:
    return len(row) - row.count("")


def fill_alike(row: Sequence[str], other: Sequence[str]) -> bool:
    return list(map(bool, row)) == list(map(bool, other))


def extent(row: Sequence[str]) -> int:
    """Return the number of cells up to the last that is filled."""
    return next((place for place in range(len(row), 0, -1) if row[place - 1]), 0)


def first_text(row: Sequence[str]) -> str:
    return next(filter(None, row), "")


def column_kinds(body: Rows) -> list[str]:
    """Return what each column mostly holds, in the words of `cell_kind`."""
    kinds = []
    for column in zip_longest(*body[:BODY_ROWS], fillvalue=""):
        found = list(filter(None, map(cell_kind, column)))
        if "number" in found and "text" in found and max(map(len, column)) > 2:
            found = [kind for cell in column if cell not in DOUBTFUL_MARKS and (kind := cell_kind(cell))]
        kind = max(sorted(set(found)), key=found.count, default="")
        kinds.append(kind if found.count(kind) >= 0.6 * len(found) else "text")
    return kinds


def usual_length(rows: Rows) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda length: (counts[length], length), default=0)


def is_surely_header(row: Sequence[str], body: Rows) -> bool:
    """Tell whether a row has names above all the columns of numbers and dates, of which there are some."""
    above = [cell_kind(cell) for cell, kind in zip(row, column_kinds(body), strict=False) if kind in ("number", "date")]
    return bool(above) and set(above) == {"text"}


def are_months(cells: Sequence[str]) -> bool:
    """Tell whether the cells are several months such as 202401, in order."""
    return len(cells) > 2 and all(map(MONTH.fullmatch, cells)) and sorted(set(cells)) in (cells, cells[::-1])


def has_numbers_as_names(row: Sequence[str], places: Sequence[int], body: Rows) -> bool:
    """Tell whether a row's numbers are periods, or a run such as 0, 1, 2, while those of the rows below are not."""
    numbers = [row[at] for at in places]
    below = [[other[at] for at in places if at < len(other)] for other in body[:BODY_ROWS]]

    def counts_up(cells: list[str]) -> bool:
        whole = len(cells) > 2 and all(cell.isdecimal() and len(cell) < 9 for cell in cells)
        return whole and cells[0] in "01" and all(int(b) == int(a) + 1 for a, b in pairwise(cells))

    def are_years(cells: list[str]) -> bool:
        return bool(cells) and all(map(YEAR.fullmatch, cells))

    repeats_evenly = len(set(numbers)) > 1 and len(set(Counter(numbers).values())) == 1  # as under several groups
    if are_years(numbers) and (len(numbers) == 1 or repeats_evenly):
        return sum(map(are_years, below)) < len(below) / 2
    if are_months(numbers):
        return not any(map(are_months, below))
    return counts_up(numbers) and (numbers[0] == "0" or len(numbers) > 5) and not any(map(counts_up, below))
