"""Take the table out of the rows of a sheet or text file, and account for every row that is not part of it."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice, pairwise, repeat, zip_longest

from dlorg.ingest.cells import SAMPLE_CHARACTERS, Cells, Label, Remarks, clean_all, part_name
from dlorg.ingest.footer import find_footer, has_figures, is_page_furniture, may_be_footnote
from dlorg.ingest.header import Header, find_header
from dlorg.ingest.headings import SECTION, heading_column, stands_alone, with_sections
from dlorg.ingest.limits import MAX_COLUMNS, Empty, check_width
from dlorg.ingest.rows import Row, extent, filled, first_text, is_blank, is_rule
from dlorg.ingest.sections import split_tables
from dlorg.ingest.staging import stage
from dlorg.ingest.totals import count_totals, is_balance, may_close
from dlorg.settings.read import Correction

HEAD_ROWS = 200
TAIL_ROWS = 100
EMPTY = "is empty; export it again, or remove it"


def read_tables(rows: Iterable[Row], correction: Correction, remarks: Remarks) -> list[Cells]:
    """Read the tables among the rows. A correction of the layout says that there is just one."""
    layout = (correction.skip_rows, correction.header_rows, correction.footer_rows, correction.names or None)
    sections = split_tables(rows) if layout.count(None) == len(layout) else [rows]
    tables = [
        read_grid(section, correction, Remarks(remarks.scratch) if place else remarks)
        for place, section in enumerate(sections)
    ]
    if not tables:
        raise Empty(EMPTY)
    return tables


def read_grid(rows: Iterable[Row], correction: Correction, remarks: Remarks) -> Cells:
    """Read the rows as one table."""
    header, body = split_header(rows, correction, remarks)
    names = [*header.names, SECTION] if header.heading_column else header.names
    return with_header(stage(table_rows(body, header, correction, remarks), names, remarks), header)


def with_header(cells: Cells, header: Header) -> Cells:
    cells.header_end, cells.title = header.last_line, header.title
    described = zip_longest(header.names, header.descriptions, header.units, fillvalue="")
    cells.labels = {name: Label(description, unit) for name, description, unit in described if name}
    return cells


def split_header(rows: Iterable[Row], correction: Correction, remarks: Remarks) -> tuple[Header, Iterator[Row]]:
    """Return the header, and the rows below it."""
    rest = dropwhile(lambda row: _skip(row, correction, remarks), rows)
    head = _take_head(rest)
    solid = [(line, cleaned) for line, cells in head if any(cleaned := clean_all(cells))]
    if not solid:
        raise Empty(EMPTY)
    header = _header_among(solid, correction)
    check_width(len(header.names))
    for place, (line, cells) in enumerate(solid[: header.titles + header.rows]):
        if place < header.titles:
            keep_above(line, cells, remarks)
        elif place in header.asides and is_rule(cells):
            remarks.note_line(line, "a rule, left out")
        elif place in header.asides:
            remarks.note_line(line, "group names, units or facts in the header, kept as the caption")
            remarks.add_caption(cells)
            remarks.keep(line, "in the header", cells)
        elif header.rows - len(header.asides) > 1:
            remarks.note_line(line, "joined into one header")
    if not header.rows and not correction.names:
        remarks.note("no header found, so the columns are numbered; set names, or header_rows = 1")
    header.title = _title(solid[: header.titles])
    above = header.titles + header.rows
    header.last_line = solid[above - 1][0] if above else 0
    return header, chain((row for row in head if row[0] > header.last_line), rest)


def _header_among(rows: list[Row], correction: Correction) -> Header:
    """Return the header. If headings stand among the figures, the first of them is no part of it."""
    after_blank = {place for place, ((above, _), (line, _)) in enumerate(pairwise(rows), 1) if line > above + 1}
    solid = [cells for _, cells in rows]
    header = find_header(solid, correction, after_blank)
    end = header.titles + header.rows
    is_detected = header.rows and correction.header_rows is None
    if is_detected and (column := heading_column(solid[header.titles : end], solid[end:], header.kinds)):
        if header.rows > 1 and stands_alone(solid[end - 1], column):
            shorter = find_header(solid[: end - 1] + solid[end:], correction, after_blank)
            header = shorter if shorter.titles + shorter.rows == end - 1 else header
        header.heading_column = column
    return header


def _title(rows: list[Row]) -> str:
    """Return the first line of the last paragraph above a table. An earlier one is about the whole file."""
    lone = [(line, first_text(cells)) for line, cells in rows if filled(cells) == 1]
    lone = [(line, text) for line, text in lone if any(map(str.isalnum, text)) and not text.startswith("(")]
    lines = {line for line, _ in rows}
    starts = [text for place, (line, text) in enumerate(lone) if not place or line - 1 not in lines]
    return part_name(starts[-1]) if starts else ""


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
        if len(row[1]) > MAX_COLUMNS:
            check_width(extent(row[1]))
        head.append(row)
        size += len(",".join(row[1]))
        if len(head) >= HEAD_ROWS or (size > SAMPLE_CHARACTERS // 4 and len(head) >= 10):
            break
    return head


def keep_above(line: int, cells: list[str], remarks: Remarks) -> None:
    remarks.note_line(line, "above the table, kept as its caption")
    _keep_as_caption(line, cells, remarks)


def _keep_as_caption(line: int, cells: list[str], remarks: Remarks) -> None:
    # A row of several cells may be a stray row of data, whose values must not be shown to everybody.
    if filled(cells) <= 2:
        remarks.add_caption(cells)
    remarks.keep(line, "outside the table", cells)


def table_rows(body: Iterable[Row], header: Header, correction: Correction, remarks: Remarks) -> Iterator[list[str]]:
    """Yield the rows of data, none longer than the header."""
    width, names = len(header.names), header.names
    rows = _without_footer(_without_blanks(body, width, remarks), header, correction, remarks)
    if correction.header_rows is None:
        rows = _without_opening_balance(rows, header, remarks)
    sections = with_sections(rows, header.heading_column, remarks) if header.heading_column else zip(rows, repeat(""))
    for (line, cells), section in sections:
        if len(cells) > width and not is_blank(cells[width:]):
            remarks.set_aside(line, f"more than the table's {width} fields", cells)
        elif cells == names and width > 1 and header.rows:
            remarks.note_line(line, "the header again, left out")
        else:
            if len(cells) < width and len(cells) < extent(names):
                remarks.note_line(line, f"fewer than the table's {width} fields, the rest left empty")
            if section:
                yield [*(cells + [""] * width)[:width], section]
            else:
                yield cells if len(cells) <= width else cells[:width]


def _without_opening_balance(rows: Iterator[Row], header: Header, remarks: Remarks) -> Iterator[Row]:
    first = list(islice(rows, 1))
    if first and is_balance(clean_all(first[0][1]), header.kinds):
        _keep_totals(first.pop(), remarks)
    return chain(first, rows)


def _keep_totals(row: Row, remarks: Remarks) -> None:
    remarks.note_line(row[0], "totals, kept for review")
    remarks.keep(row[0], "totals", row[1])


def _without_blanks(rows: Iterable[Row], width: int, remarks: Remarks) -> Iterator[Row]:
    """In a table of one column, a blank line between values is how an empty cell is saved."""
    gap: range = range(0)
    for line, cells in rows:
        if not is_blank(cells) or (width == 1 and cells == [""]):
            if gap:
                yield from _fill_gap(gap, width, remarks)
                gap = range(0)
            if (
                width > 1
                and (len(cells) == 1 or not (cells[1] and cells[0][:1].isalnum()))
                and is_page_furniture(cells)
            ):
                remarks.note_line(line, "a rule or a page's number, left out")
            else:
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
    final = clean_all(tail[-1][1]) if tail else []
    is_narrow = filled(final) <= 2 < len(header.names) or may_be_footnote(final, len(header.names))
    is_words = "number" in header.kinds and not has_figures(final)
    if not (correction.footer_rows or is_narrow or is_words or may_close(final, header.kinds)):
        yield from tail
        return
    last = [(line, clean_all(cells)) for line, cells in tail]
    end = (
        find_footer(last, header.kinds)
        if correction.footer_rows is None
        else max(0, len(last) - correction.footer_rows)
    )
    totals = count_totals([cells for _, cells in last[:end]], header.kinds) if correction.footer_rows is None else 0
    yield from list(tail)[: end - totals]
    for row in last[end - totals : end]:
        _keep_totals(row, remarks)
    for line, cells in last[end:]:
        remarks.note_line(line, "below the table, kept as its caption")
        _keep_as_caption(line, cells, remarks)
