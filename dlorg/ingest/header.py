"""Find where a table starts among the first rows of a sheet or text file, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from statistics import median_high

from dlorg.ingest.headerless import is_record
from dlorg.ingest.spellings import kind_of
from dlorg.settings.read import Correction

MAX_TITLES_OF_LIST = 5  # where most rows have one cell, more than this many of them are the table
BODY_ROWS = 30  # how many rows below a candidate header show what its columns hold
UNIT = re.compile(
    r"[(\[].{1,20}[)\]]|[^\W\d]{0,3}[$£€¥%°µ²³/].{0,8}|(?i:[kmc]?[gmlswv]|km|kwh?|mw|ha|hz|kpa|usd|eur|gbp)"
)
YEAR = re.compile(r"(1[89]|2[01])\d\d")

Rows = Sequence[Sequence[str]]  # clean cells, and no blank rows


@dataclass(frozen=True)
class Header:
    titles: int  # rows above the header
    rows: int  # rows of the header itself
    names: list[str]  # one for each column of the table
    kinds: list[str]  # what each column mostly holds
    asides: tuple[int, ...] = ()  # header rows that hold group names or units, which are not in `names`
    last_line: int = 0  # of the file, above the first row of data


def filled(row: Sequence[str]) -> int:
    return len(row) - row.count("")


def extent(row: Sequence[str]) -> int:
    """The number of cells up to the last that is filled."""
    return next((place for place in range(len(row), 0, -1) if row[place - 1]), 0)


def column_kinds(body: Rows) -> list[str]:
    kinds = []
    for column in zip_longest(*body[:BODY_ROWS], fillvalue=""):
        counts = Counter(filter(None, map(kind_of, column)))
        kind, count = counts.most_common(1)[0] if counts else ("", 0)
        kinds.append(kind if count >= 0.6 * counts.total() else "text")
    return kinds


def find_header(rows: Rows, correction: Correction) -> Header:
    titles = 0 if correction.skip_rows is not None else _count_titles(rows)
    below = rows[titles:]
    kinds = column_kinds(below[2:] if len(below) > 3 else below[1:] or below)
    if correction.header_rows is not None:
        count = min(correction.header_rows, len(below))
        return _header(titles, count, _stack(below[:count]), below[count:], kinds)
    first, second = below[0], below[1] if len(below) > 2 else ()
    if _is_data(first, below[1:], kinds):
        return _header(titles, 0, [], below, kinds)
    if _is_units(second, kinds):
        return _header(titles, 2, list(first), below[2:], kinds, asides=(titles + 1,))
    if _has_gaps(first) and _is_subheader(second, kinds):
        return _grouped(titles, first, second, below[2:], kinds)
    if titles and _is_groups(rows[titles - 1], first):
        return _grouped(titles - 1, rows[titles - 1], first, below[1:], kinds)
    return _header(titles, 1, list(first), below[1:], kinds)


def _header(
    titles: int, count: int, names: list[str], body: Rows, kinds: list[str], asides: tuple[int, ...] = ()
) -> Header:
    """The header sets the width, unless most rows are wider."""
    lengths = sorted(len(row) for row in body) or [0]
    width = max(len(names), lengths[(len(lengths) - 1) // 2] if names else _usual(lengths))
    return Header(titles, count, (names + [""] * width)[:width], (kinds + [""] * width)[:width], asides)


def _usual(lengths: Sequence[int]) -> int:
    counts = Counter(lengths)
    return max(counts, key=lambda length: (counts[length], length))


def _count_titles(rows: Rows) -> int:
    """Count the rows above the table, whose shape is taken from the second half of `rows`."""
    body = rows[len(rows) // 2 :]
    length = _usual([len(row) for row in body])
    fill = median_high(filled(row) for row in body if len(row) == length)
    if all(len(row) == 1 for row in rows):
        return int(rows[0][0].startswith("```") and len(rows) > 1)
    titles = 0
    while titles < len(rows) - 1 and _is_title(rows[titles:], length, fill):
        titles += 1
    if fill == 1 and (titles > MAX_TITLES_OF_LIST or filled(rows[titles]) == 1):
        return 0
    return _keep_sparse_header(rows, titles)


def _is_title(rows: Rows, length: int, fill: int) -> bool:
    row, following = rows[:2]
    if kind_of(next(filter(None, row))) == "number":  # only a year alone above names is a title
        return filled(row) == 1 and all(kind_of(cell) in ("", "text") for cell in following)
    if filled(row) == 1 and not (len(row) == length == 2 and row[1]):  # ",total" heads an index and a column
        return True
    if 1 < filled(row) <= max(fill, filled(following)) / 2 or (row[0][:1] == following[0][:1] == "#"):
        return True

    def is_whole(cells: Sequence[str]) -> bool:
        return len(cells) == length and filled(cells) >= fill and cells[0][:1] != "#" and cells[0][-1:] != ":"

    # Details of an export can be nearly as wide as the table; then a certain header must follow.
    whole = next((place for place, cells in enumerate(rows[:BODY_ROWS]) if is_whole(cells)), 0)
    return whole > 0 and _outranks(rows[whole], rows[whole + 1 :])


def _keep_sparse_header(rows: Rows, titles: int) -> int:
    """Step back where no header follows the titles, since the last of them may be a header with empty names."""
    kinds = column_kinds(rows[titles + 1 :] or rows[titles:])
    if not titles or not _is_data(rows[titles], rows[titles + 1 :], kinds):
        return titles
    while titles and len(rows[titles - 1]) == len(rows[titles]) and not rows[titles - 1][0].startswith("#"):
        above = rows[titles - 1]
        if filled(above) == 1 and " " in above[0] and titles == 1:
            break
        titles -= 1
        if filled(above) > 1 and not _is_data(above, rows[titles + 1 :], kinds):
            break
    return titles


def _outranks(row: Sequence[str], body: Rows) -> bool:
    """Whether a row is a header beyond doubt: it has names above all the columns of numbers and dates."""
    above = [kind_of(cell) for cell, kind in zip(row, column_kinds(body), strict=False) if kind in ("number", "date")]
    return bool(above) and set(above) == {"text"}


def _is_data(row: Sequence[str], body: Rows, kinds: list[str]) -> bool:
    own = [kind_of(cell) for cell in row]
    if not body:
        return "text" not in own
    if is_record(row, body[:BODY_ROWS]):
        return True
    typed = [place for place, kind in enumerate(kinds[: len(row)]) if kind not in ("", "text") and own[place]]
    if not typed:
        return not set(kinds[: len(row)]) - {"", "text"} and _recurs(row, body)
    if any(own[place] != kinds[place] for place in typed):
        return False
    numbers = [place for place in typed if own[place] == "number"]
    return not _are_labels(
        [row[at] for at in numbers], [[other[at] for at in numbers if at < len(other)] for other in body[:BODY_ROWS]]
    )


def _recurs(row: Sequence[str], body: Rows) -> bool:
    """Among texts alone, a row is data if most of its cells come again and again in their columns."""
    columns = zip_longest(*[other for other in body if other != row], fillvalue="")
    recurring = sum(1 for cell, column in zip(row, columns, strict=False) if cell and column.count(cell) > 2)
    return filled(row) > 1 and recurring > filled(row) / 2


def _are_labels(numbers: list[str], below: list[list[str]]) -> bool:
    """Years, or a run such as 0, 1, 2, name their columns unless the rows below look the same."""

    def counts_up(cells: list[str]) -> bool:
        whole = len(cells) > 2 and all(cell.isdecimal() and len(cell) < 9 for cell in cells)
        return whole and cells[0] in "01" and all(int(b) == int(a) + 1 for a, b in pairwise(cells))

    def are_years(cells: list[str]) -> bool:
        return bool(cells) and all(map(YEAR.fullmatch, cells))

    if are_years(numbers) and len(set(numbers)) == len(numbers):
        return sum(map(are_years, below)) < len(below) / 2
    return counts_up(numbers) and (numbers[0] == "0" or len(numbers) > 5) and not any(map(counts_up, below))


def _is_units(row: Sequence[str], kinds: list[str]) -> bool:
    cells = [(cell, kind) for cell, kind in zip(row, kinds, strict=False) if kind_of(cell)]
    over_numbers = [cell for cell, kind in cells if kind == "number"]
    return (
        all(len(cell) <= 22 and (kind_of(cell) == "text") for cell, _ in cells)
        and all(kind in ("number", "date") or cell[0] in "([" for cell, kind in cells)
        and any(map(UNIT.fullmatch, over_numbers))
    )


def _has_gaps(row: Sequence[str]) -> bool:
    """Whether some name spans several columns, as a merged cell does."""
    return any(not right or left == right for left, right in pairwise(row))


def _is_subheader(row: Sequence[str], kinds: list[str]) -> bool:
    above = [kind_of(cell) for cell, kind in zip(row, kinds, strict=False) if kind in ("number", "date") and cell]
    return len(above) > 1 and set(above) == {"text"}


def _is_groups(row: Sequence[str], names: Sequence[str]) -> bool:
    return len(row) == len(names) and extent(row) > filled(row) and filled(row) > 1


def _grouped(titles: int, groups: Sequence[str], names: Sequence[str], body: Rows, kinds: list[str]) -> Header:
    """Put the group before each name only where the names alone would not tell the columns apart."""
    plain = [name or group for group, name in zip_longest(groups, names, fillvalue="")]
    if len(set(filter(None, plain))) == filled(plain):
        return _header(titles, 2, plain, body, kinds, asides=(titles,))
    return _header(titles, 2, _stack([groups, names]), body, kinds)


def _stack(rows: Rows) -> list[str]:
    """Join the rows of a header; in all but the last, a name reaches right to the next one."""
    names: list[str] = []
    spans = [""] * len(rows)
    for column in zip_longest(*rows, fillvalue=""):
        spans = [cell or (span if column[-1] else "") for cell, span in zip(column, spans, strict=True)]
        names.append(" ".join(dict.fromkeys(filter(None, spans))))
    return names
