"""Read CSV and its relatives.

Python's csv module sees every line, so it can report each odd one. A large file with a regular start and end is
first offered to DuckDB's own reader, which is many times faster and fails at the first odd line.
"""

import codecs
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, groupby, islice
from pathlib import Path
from typing import TextIO

from dlorg.ingest.cells import SAMPLE_CHARACTERS, SAMPLE_ROWS, Cells, Remarks, Sample, clean_all, clean_sql, localize
from dlorg.ingest.comments import header_in, split_comments
from dlorg.ingest.dialects import DELIMITERS, has_row_names, has_single_quotes, parse, sniff
from dlorg.ingest.dimensions import unpack_dimensions
from dlorg.ingest.faults import undecodable
from dlorg.ingest.footer import find_footer, is_page_furniture
from dlorg.ingest.grid import TAIL_ROWS, keep_above, read_tables, split_header, with_header
from dlorg.ingest.header import Header
from dlorg.ingest.limits import MAX_ROW_BYTES, Unreadable, oversized
from dlorg.ingest.rows import Row, Rows, column_kinds, extent, is_blank, is_surely_header
from dlorg.ingest.spellings import kind_of
from dlorg.ingest.staging import csv_source
from dlorg.ingest.text import BLOCK_BYTES, UNICODE, detect_encoding
from dlorg.ingest.totals import count_totals, is_balance
from dlorg.settings.read import Correction
from dlorg.sql import literal

DIRECT_BYTES = 1_000_000  # from here on, DuckDB's reader is worth trying
TESTED_COLUMNS = 200
SNIFF_LINES = 100
SNIFF_CHARACTERS = 200_000


def is_plainly_table(path: Path, scratch: Path) -> bool:
    """Tell whether a file whose name does not say so is delimited text, and not prose, a log or code."""
    try:
        file = Delimited(path, Correction(), scratch)
        rows = [clean_all(cells) for _, cells in parse(file.first_lines, file.delimiter, Remarks(scratch), file.quote)]
    except Unreadable:
        return False
    rows = [cells for cells in rows if any(cells)]
    width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    text = "".join(file.first_lines)
    if text.count("\0") > len(text) / 100:
        return False
    is_prose = file.delimiter == "," and text.count(", ") > text.count(",") / 2
    if not is_prose and _has_run_of_figures(rows):
        return True
    if width < 2 or count < max(2, 0.8 * len(rows) - 3, len(rows) / 2):
        return False
    full = [cells[: extent(cells)] for cells in rows if len(cells) == width]
    first, *body = list(dropwhile(lambda cells: len(cells) < 2 or not all(cells[1:]), full)) or [[]]
    if len(full) - len(body) > 5 or any(cell.count(" ") > 6 or re.search(r"[{}=<]", cell) for cell in first):
        return False
    if is_surely_header(first, body):
        return True
    if is_prose:
        return False
    is_log = body and file.delimiter == "," and re.search(r":\d\d$", first[0]) and kind_of(first[0]) == "date"
    return len(body) > 1 and not is_log


def _has_run_of_figures(rows: Rows) -> bool:
    """Tell whether many successive rows have one width and a column of numbers, whatever stands around them."""
    with_figures = groupby(rows, lambda cells: len(cells) if "number" in map(kind_of, cells[1:]) else 0)
    run = max((list(alike) for width, alike in with_figures if width), key=len, default=[])
    return len(run) >= max(4, len(rows) / 4) and "number" in column_kinds(run)[1:]


class Delimited:
    def __init__(self, path: Path, correction: Correction, scratch: Path) -> None:
        self.path, self.correction, self.scratch = path, correction, scratch
        self.encoding = codecs.lookup(correction.encoding or detect_encoding(path)).name
        with self._open() as file:
            rest = self._lines(file)
            self.comments, rest = split_comments(rest) if correction.skip_rows is None else ([], rest)
            lines = _take(rest, SNIFF_LINES + (correction.skip_rows or 0), SNIFF_CHARACTERS)
        self.first_lines = lines
        stated = re.fullmatch(r'"?sep=(.)"?\s*', lines[0]) if lines and not self.comments else None
        self.hint_lines = int(bool(stated))
        self.delimiter = correction.delimiter or (stated[1] if stated else sniff(lines[correction.skip_rows :]))
        self.quote = "'" if has_single_quotes(lines, self.delimiter) else '"'
        self.row_names = has_row_names(lines, self.delimiter)

    def _open(self) -> TextIO:
        return self.path.open(encoding=self.encoding, newline="")

    def _lines(self, file: TextIO) -> Iterator[str]:
        try:
            line, number = file.readline(MAX_ROW_BYTES).removeprefix("\ufeff"), 1
            while line:
                if len(line) >= MAX_ROW_BYTES - 1:
                    raise oversized(f"line {number}")
                yield line
                line, number = file.readline(MAX_ROW_BYTES), number + 1
        except UnicodeError:
            raise undecodable(self.encoding) from None

    def _start(self, file: TextIO) -> tuple[Iterator[Row], Remarks]:
        remarks = Remarks(self.scratch)
        if self.encoding not in UNICODE and not self.correction.encoding:
            remarks.note(f"read as {self.encoding}; if letters look wrong, set its encoding")
        lines = chain(self._set_comments_aside(remarks), islice(self._lines(file), len(self.comments), None))
        rows: Iterator[Row] = islice(parse(lines, self.delimiter, remarks, self.quote), self.hint_lines, None)
        if self.row_names:
            line, names = next(row for row in rows if row[1])
            rows = chain([(line, ["", *names])], rows)
        return rows, remarks

    def _set_comments_aside(self, remarks: Remarks) -> list[str]:
        """Return the lines that stand in for the comments: blank ones, and the header if it was the last."""
        header = header_in(self.comments[-1], self.first_lines, self.delimiter) if self.comments else ""
        aside = self.comments[:-1] if header else self.comments
        for line, comment in enumerate(aside, 1):
            keep_above(line, clean_all(comment.lstrip("# ").rstrip().split(self.delimiter)), remarks)
        return ["\n"] * len(aside) + [header] * bool(header)

    def _finish(self, cells: Cells) -> Cells:
        # Semicolons are what spreadsheets write where the comma is the decimal mark, but others write them too.
        cells.decimal = None if self.delimiter == ";" else "."
        if not self.correction.names:
            unpack_dimensions(cells)
        return localize(cells, by_names=self.delimiter != ",")

    def tables(self) -> list[Cells]:
        with self._open() as file:
            rows, remarks = self._start(file)
            return list(map(self._finish, read_tables(rows, self.correction, remarks)))

    def direct_cells(self) -> Cells | None:
        """Return the one table as read by DuckDB, in a relation that raises an error where they would differ."""
        plain = self.encoding in ("utf-8", "utf-8-sig") and self.delimiter in DELIMITERS and self.quote == '"'
        if not plain or self.correction.footer_rows or self.path.stat().st_size < DIRECT_BYTES:
            return None
        with self._open() as file:
            rows, remarks = self._start(file)
            header, body = split_header(rows, self.correction, remarks)
            head = list(islice(body, min(SAMPLE_ROWS, SAMPLE_CHARACTERS // 10 // len(header.names))))
        width = len(header.names)
        if width == 1 or not head or any(len(cells) != width for _, cells in head) or self._has_footer(header):
            return None
        is_printed = header.heading_column or any(is_page_furniture(cells) for _, cells in head)
        if is_printed or is_balance(clean_all(head[0][1]), header.kinds):
            return None
        with self._open() as file:
            above = list(islice(self._lines(file), head[0][0] - 1))
        if any(line.count('"') % 2 for line in above):  # DuckDB and we would count these lines differently
            return None
        source = csv_source(self.path, width, delim=self.delimiter, skip=len(above), strict_mode=True)
        sample: Sample = [cells for _, cells in head]
        cells = Cells(f"(from {source} where {_regular(header)})", header.names, sample, remarks)
        return self._finish(with_header(cells, header))

    def _has_footer(self, header: Header) -> bool:
        with self.path.open("rb") as file:
            file.seek(max(0, self.path.stat().st_size - BLOCK_BYTES))
            lines = io.StringIO(file.read().decode(errors="replace"), newline="").readlines()[1:][-TAIL_ROWS:]
        rows = parse(lines, self.delimiter, Remarks(self.scratch))
        tail = [(line, clean_all(cells)) for line, cells in rows if not is_blank(cells)]
        # The stretch may begin inside a quoted cell, so only the rows of full width are sure to be rows.
        tail = [row for row in tail if len(row[1]) == len(header.names)]
        last = [cells for _, cells in tail]
        is_closed = count_totals(last, header.kinds) or any(map(is_page_furniture, last))
        return bool(is_closed) or find_footer(tail, header.kinds) < len(tail)


def _regular(header: Header) -> str:
    """Return SQL that is true of a row of data, and raises an error for what may be a blank row or a header."""
    named = [(f"c{place}", name) for place, name in enumerate(header.names)][:TESTED_COLUMNS]
    solid = " or ".join(f"({cell} >= '!' and {cell} < chr(127))" for cell, _ in named[:3])
    joined = f"concat({', '.join(cell for cell, _ in named)})"
    repeated = " and ".join([f"{cell} = {literal(name)}" for cell, name in named if name][:3]) or "false"
    rest = f"when {clean_sql(joined)} is null then error('blank') else true"
    return f"case when {repeated} then error('header') when {solid} then true {rest} end"


def _take(lines: Iterable[str], count: int, characters: int) -> list[str]:
    taken = []
    for line in islice(lines, count):
        taken.append(line)
        characters -= len(line)
        if characters < 0 and len(taken) > 20:
            break
    return taken
