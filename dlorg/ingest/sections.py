"""Split the rows of a sheet or text file that holds several tables, one below the other or side by side."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, takewhile

from dlorg.ingest.cells import clean_all
from dlorg.ingest.flags import cell_kind
from dlorg.ingest.footer import FOOTNOTE, LEGEND, NUMBERED
from dlorg.ingest.rows import (
    BODY_ROWS,
    Row,
    Rows,
    column_kinds,
    extent,
    filled,
    first_text,
    has_numbers_as_names,
    is_blank,
    is_surely_header,
)

MAX_TABLES = 100
LOOKAHEAD_ROWS = 16
MAX_TITLES = 4
MAX_ROWS_SIDE_BY_SIDE = 5000
MIN_ROWS_OF_PAIRS = 6  # fewer labels with values, above a wider table, are facts about it


def split_tables(rows: Iterable[Row]) -> Iterator[Iterable[Row]]:
    """Yield the rows of each table, with its titles and footnotes. Each must be used up before the next is taken."""
    for _, numbered in groupby(_number_tables(iter(rows)), lambda pair: pair[0]):
        yield from _side_by_side(row for _, row in numbered)


def _number_tables(rows: Iterator[Row]) -> Iterator[tuple[int, Row]]:
    ahead: deque[Row] = deque()
    start: list[list[str]] = []  # the first rows of the current table
    run: list[list[str]] = []  # the first of the last rows that have one length
    number, after_blank, has_title = 0, False, False
    while row := ahead.popleft() if ahead else next(rows, None):
        cells = row[1]
        if is_blank(cells):
            after_blank = True
        else:
            follows_gap = after_blank or (has_title and filled(cells) == 1)
            if follows_gap and len(start) > 1 and number + 1 < MAX_TABLES and _may_start(clean_all(cells)):
                ahead.extend(islice(rows, LOOKAHEAD_ROWS - len(ahead)))
                if _starts_table([row, *ahead], list(map(clean_all, start)), after_blank=after_blank):
                    number, start = number + 1, []
            elif len(run) > 2 < len(cells) != len(run[0]) and number + 1 < MAX_TABLES and _are_names(cells):
                ahead.extend(islice(rows, LOOKAHEAD_ROWS - len(ahead)))
                if _follows_directly([row, *ahead], run):
                    number, start = number + 1, []
            if run and len(cells) != len(run[0]):
                run = []
            if len(run) < LOOKAHEAD_ROWS:
                run.append(cells)
            after_blank = False
            if len(start) < BODY_ROWS:
                start.append(cells)
                has_title = filled(start[0]) == 1 and (len(start) < BODY_ROWS or max(map(filled, start)) > 1)
        yield number, row


def _are_names(cells: list[str]) -> bool:
    return all(cell[:1].isalpha() for cell in cells[: extent(cells)]) and len(set(cells)) >= len(cells) - 1 > 1


def _follows_directly(rows: list[Row], previous: list[list[str]]) -> bool:
    """Tell whether a header and its rows have another number of fields than the table that ends just above them."""
    length = len(rows[0][1])
    table = [clean_all(cells) for _, cells in takewhile(lambda row: len(row[1]) == length, rows)]
    old = list(map(clean_all, previous))
    if len(table) < 3 or table[0][: extent(table[0])] == old[0][: extent(old[0])] or len(old[0]) < 3:
        return False
    return all(is_surely_header(header, body) for header, *body in (table, old))


def _may_start(cells: Sequence[str]) -> bool:
    text = first_text(cells)
    is_footnote = (
        FOOTNOTE.match(text)
        or (filled(cells) == 1 and LEGEND.fullmatch(text))
        or (NUMBERED.match(text) and text.endswith("."))
    )
    return not is_footnote and (cell_kind(text) == "text" or filled(cells) == 1 or not cells[0])


def _starts_table(rows: list[Row], previous: Rows, *, after_blank: bool) -> bool:
    """Tell whether these rows are a title or a header with a table of its own, and the rows before were one too."""
    titles, table = _titles_and_table(_up_to_blank(rows))
    if len(table) < 2 or len(titles) > MAX_TITLES or any(FOOTNOTE.match(title) for title in titles):
        return False
    old_titles, old = _titles_and_table(previous)
    if len(old) < 2 or any(row[0].endswith(":") for row in old[:2]):
        return False
    header, old_header = table[0][: extent(table[0])], old[0][: extent(old[0])]
    if header == old_header:  # a new page of the same table, unless it has a new title
        return bool(titles and old_titles) and not set(titles) & set(old_titles) and _has_header(table)
    if any(header == row[: extent(row)] for row in old):
        return False
    old_width, width = max(map(extent, old)), max(map(extent, table))
    if titles and old_titles:
        if not after_blank:  # then it may be the label of a section, above a row with one word among its figures
            return _has_header(old) and _has_header(table) and not set(map(cell_kind, header)) - {"text"}
        is_named = "number" not in map(cell_kind, header) and len(header[0]) != 1 and not titles[-1].endswith(":")
        return _has_header(table) or (width != old_width and is_named)
    if (old_width == 2 < width and len(old) < MIN_ROWS_OF_PAIRS) or not _has_header(old) or not _has_header(table):
        return False
    # Without titles, a row with one word among figures must not pass for a header.
    typed = sum(kind in ("number", "date") for kind in column_kinds(table[1:]))
    return len(set(header)) == len(header) and (bool(titles) or width != old_width or typed > 1)


def _up_to_blank(rows: list[Row]) -> Rows:
    """Return the clean rows up to the first blank one that follows two wide rows."""
    found: list[list[str]] = []
    for _, cells in rows:
        if not is_blank(cells):
            found.append(clean_all(cells))
        elif sum(filled(row) > 1 for row in found) > 1:
            break
    return found


def _titles_and_table(rows: Rows) -> tuple[list[str], Rows]:
    def is_title(row: Sequence[str]) -> bool:  # a sentence may have a comma, and no quotes
        return filled(row) <= 1 or (len(row) <= len(rows[-1]) / 2 and row[0].count(" ") > 5)

    count = next((place for place, row in enumerate(rows) if not is_title(row)), len(rows))
    return [first_text(row) for row in rows[:count]], [row for row in rows[count:] if filled(row) > 1]


def _has_header(table: Rows) -> bool:
    """Tell whether the first row, or the second under a row of groups, surely names the columns."""
    for place, row in enumerate(table[: min(2, len(table) - 1)]):
        body = table[place + 1 :]
        if numbers := [at for at, cell in enumerate(row) if cell_kind(cell) == "number"]:
            return len(numbers) > 1 and has_numbers_as_names(row, numbers, body)
        if is_surely_header([row[0] or "labels", *row[1:]], body):  # the first column needs no name
            return True
        if filled(row) == max(map(extent, body)):
            return False
    return False


def _side_by_side(rows: Iterator[Row]) -> Iterator[Iterable[Row]]:
    """Split at the empty columns between tables. Most tables show in their first full row that they have none."""
    head: list[Row] = []
    used: set[int] = set()
    for row in rows:
        head.append(row)
        used.update(place for place, cell in enumerate(row[1]) if cell.strip())
        is_closed = len(used) > 1 and max(used) - min(used) + 1 == len(used) and max(used) + 3 >= len(row[1])
        if (is_closed and len(head) > MAX_TITLES) or len(head) > MAX_ROWS_SIDE_BY_SIDE or len(used) > 200:
            yield chain(head, rows)
            return
    starts = [0]
    for start in sorted(place for place in used if place - 1 not in used)[1:]:
        end = next(place for place in range(start, max(used) + 2) if place not in used)
        if _are_apart(_columns(head, starts[-1], start), _columns(head, start, end)):
            starts.append(start)
    if len(starts) == 1:
        yield head
        return
    for start, end in zip(starts, [*starts[1:], max(used) + 1], strict=True):
        yield _columns(head, start, end - (end <= max(used)))


def _columns(rows: list[Row], start: int, end: int) -> list[Row]:
    return [(line, cells[start:end]) for line, cells in rows]


def _are_apart(*sides: list[Row]) -> bool:
    """Tell whether both sides are tables with labels for their rows, and have titles or lengths of their own.

    One table may have empty columns too, between its groups of figures.
    """
    found = [_titles_and_table([clean_all(cells) for _, cells in side if not is_blank(cells)]) for side in sides]
    if not all(len(table) > 2 and _has_header(table) for _, table in found):
        return False
    (left_titles, left), (right_titles, right) = found
    has_labels = all(row[0] for row in right) and column_kinds(right[1:])[0] in ("text", "date")
    return has_labels and (bool(left_titles and right_titles) or len(left) != len(right))
