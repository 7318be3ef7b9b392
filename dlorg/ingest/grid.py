"""Take the table out of the rows of a sheet or text file, and account for every row that is not part of it."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, dropwhile

from dlorg.ingest.cells import SAMPLE_CHARACTERS, Cells, Remarks, clean, clean_all
from dlorg.ingest.header import Header, extent, filled, find_header
from dlorg.ingest.limits import Empty, check_width
from dlorg.ingest.spellings import kind_of
from dlorg.ingest.staging import stage
from dlorg.settings.read import Correction

HEAD_ROWS = 200
TAIL_ROWS = 50
FOOTNOTE = re.compile(
    r"(?i:sources?|notes?|footnotes?|quelle|fuente|fonte) ?\d?:|[*†‡©]+ ?\w|# |```|[(\[]\w[)\]] |\(\d+ rows"
)
TOTAL = re.compile(r"(?i:(grand |overall )?totals?|sum|summe|gesamt|insgesamt|totaal|totale):?")

Row = tuple[int, list[str]]  # the line on which it starts, and its cells


def is_blank(cells: Sequence[str]) -> bool:
    return not (cells and cells[0][:1].isalnum()) and not clean("".join(cells))


def read_grid(rows: Iterable[Row], correction: Correction, remarks: Remarks) -> Cells:
    header, body = split_header(rows, correction, remarks)
    cells = stage(table_rows(body, header, correction, remarks), header.names, remarks)
    cells.header_end = header.last_line
    return cells


def split_header(rows: Iterable[Row], correction: Correction, remarks: Remarks) -> tuple[Header, Iterator[Row]]:
    """Return the header, and the rows below it."""
    rest = dropwhile(lambda row: _skip(row, correction, remarks), rows)
    head = _take_head(rest)
    solid = [(line, clean_all(cells)) for line, cells in head if not is_blank(cells)]
    if not solid:
        raise Empty("is empty; export it again, or remove it")
    header = find_header([cells for _, cells in solid], correction)
    check_width(len(header.names))
    for place, (line, cells) in enumerate(solid[: header.titles + header.rows]):
        if place < header.titles:
            remarks.note_line(line, "above the table, kept as its caption")
            _keep_as_caption(line, cells, remarks)
        elif place in header.asides:
            remarks.note_line(line, "group names or units in the header, kept as the caption")
            remarks.add_caption(cells)
        elif header.rows - len(header.asides) > 1:
            remarks.note_line(line, "joined into one header")
    if not header.rows and not correction.names:
        remarks.note("no header found, so the columns are numbered; set names, or header_rows = 1")
    above = header.titles + header.rows
    last = solid[above - 1][0] if above else 0
    return replace(header, last_line=last), chain((row for row in head if row[0] > last), rest)


def _skip(row: Row, correction: Correction, remarks: Remarks) -> bool:
    line, cells = row
    if is_blank(cells):
        return True
    if line <= (correction.skip_rows or 0):
        remarks.note_line(line, "skipped as the settings say")
        return True
    return False


def _take_head(rows: Iterator[Row]) -> list[Row]:
    head, size = [], 0
    for row in rows:
        check_width(extent(row[1]))
        head.append(row)
        size += sum(map(len, row[1])) + len(row[1])
        if len(head) >= HEAD_ROWS or (size > SAMPLE_CHARACTERS // 4 and len(head) >= 10):
            break
    return head


def _keep_as_caption(line: int, cells: list[str], remarks: Remarks) -> None:
    # A row of several cells may be a stray row of data, whose values must not be shown to everybody.
    if filled(cells) <= 2:
        remarks.add_caption(cells)
    remarks.keep(line, "outside the table", cells)


def table_rows(body: Iterable[Row], header: Header, correction: Correction, remarks: Remarks) -> Iterator[list[str]]:
    """Yield the rows of data, none longer than the header."""
    width, names = len(header.names), header.names
    for line, cells in _without_footer(_without_blanks(body, width, remarks), header, correction, remarks):
        if len(cells) > width and not is_blank(cells[width:]):
            remarks.set_aside(line, f"more than the table's {width} fields", cells)
        elif cells == names and width > 1 and header.rows:
            remarks.note_line(line, "the header again, left out")
        else:
            if len(cells) < width and len(cells) < extent(names):
                remarks.note_line(line, f"fewer than the table's {width} fields, the rest left empty")
            yield cells if len(cells) <= width else cells[:width]


def _without_blanks(rows: Iterable[Row], width: int, remarks: Remarks) -> Iterator[Row]:
    """In a table of one column, a blank line between values is how an empty cell is saved."""
    gap: range = range(0)
    for line, cells in rows:
        if not is_blank(cells) or (width == 1 and cells == [""]):
            if gap:
                yield from _fill_gap(gap, width, remarks)
                gap = range(0)
            yield line, cells
        elif width > 1 and len(cells) > 1:
            remarks.note_line(line, "blank, left out")
        else:
            gap = range(gap.start if gap else line, line + 1)


def _fill_gap(gap: range, width: int, remarks: Remarks) -> Iterator[Row]:
    for line in gap:
        if width == 1:
            yield line, [""]
        else:
            remarks.note_line(line, "blank, left out")


def _without_footer(rows: Iterable[Row], header: Header, correction: Correction, remarks: Remarks) -> Iterator[Row]:
    tail: deque[Row] = deque()
    held = max(TAIL_ROWS, correction.footer_rows or 0)
    for row in rows:
        tail.append(row)
        if len(tail) > held:
            yield tail.popleft()
    last = [(line, clean_all(cells)) for line, cells in tail]
    end = find_footer(last, header) if correction.footer_rows is None else max(0, len(last) - correction.footer_rows)
    if correction.footer_rows is None and is_total([cells for _, cells in last[:end]]):
        line, cells = last[end - 1]
        remarks.note_line(line, "totals, kept for review")
        remarks.keep(line, "totals", cells)
        yield from list(tail)[: end - 1]
    else:
        yield from list(tail)[:end]
    for line, cells in last[end:]:
        remarks.note_line(line, "below the table, kept as its caption")
        _keep_as_caption(line, cells, remarks)


def find_footer(tail: Sequence[Row], header: Header) -> int:
    """Return the place in `tail` at which footnotes begin; all rows after the first footnote are narrow."""
    start, width = len(tail), len(header.names)
    for place in range(len(tail) - 1, 0, -1):
        line, cells = tail[place]
        text = next(filter(None, cells), "")
        if width == 1 and not text.startswith("```"):
            break
        if filled(cells) > (max(2, width // 2) if FOOTNOTE.match(text) else 1):
            break
        above_line, above = tail[place - 1]
        after_blank = line > above_line + 1 + "".join(above).count("\n")
        if _is_footnote(cells, header, stands_apart=after_blank or len(cells) < width == len(tail[0][1])):
            start = place
    return start


def _is_footnote(cells: list[str], header: Header, *, stands_apart: bool) -> bool:
    """A last row with one value is data unless its words, its place or its column say otherwise."""
    text = next(filter(None, cells))
    column, prose = cells.index(text), text.count(" ") >= 3
    out_of_place = header.kinds[column : column + 1] in (["number"], ["date"]) and kind_of(text) == "text"
    if FOOTNOTE.match(text):
        return filled(cells) == 1 or stands_apart or out_of_place
    return column <= 1 and ((out_of_place and (column == 0 or prose)) or (prose and stands_apart))


def is_total(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the last row is labelled as a total, and some figure in it is as large as the sum of those above."""
    if len(rows) < 3:
        return False
    *above, last = rows
    labels = [cell for cell in last if kind_of(cell) not in ("", "number")]
    if len(labels) != 1 or not TOTAL.fullmatch(labels[0]) or any(labels[0] in row for row in above):
        return False
    sums = ((cell, sum(_size(row[at]) for row in above if at < len(row))) for at, cell in enumerate(last))
    return any(kind_of(cell) == "number" and _size(cell) >= total - 0.01 * abs(total) for cell, total in sums)


def _size(cell: str) -> float:
    """Roughly the value of a number in any spelling."""
    found = (
        re.fullmatch(r"\D*(\d[\d.,' ]{0,20}?)(?:[.,](\d\d?|\d{4,}))?\D*", cell) if kind_of(cell) == "number" else None
    )
    if not found:
        return 0.0
    size = float(f"{re.sub('[^0-9]', '', found[1])}.{found[2] or 0}".rjust(2, "0"))
    return -size if re.search("[-−(]", cell) else size
