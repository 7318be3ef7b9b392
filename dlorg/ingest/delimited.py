"""Read CSV and its relatives.

Python's csv module sees every line, so it can report each odd one. A large file with a regular start and end is
first offered to DuckDB's own reader, which is many times faster and fails at the first odd line.
"""

import codecs
import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from dlorg.ingest.cells import SAMPLE_CHARACTERS, SAMPLE_ROWS, Cells, Remarks, Sample, clean_all, clean_sql
from dlorg.ingest.faults import undecodable
from dlorg.ingest.grid import TAIL_ROWS, Row, find_footer, is_blank, is_total, read_grid, split_header
from dlorg.ingest.header import Header
from dlorg.ingest.limits import MAX_CELL_CHARACTERS, MAX_ROW_BYTES, oversized
from dlorg.ingest.spellings import kind_of
from dlorg.ingest.staging import csv_source
from dlorg.ingest.text import BLOCK_BYTES, UNICODE, detect_encoding
from dlorg.settings.read import Correction
from dlorg.sql import literal

DIRECT_BYTES = 1_000_000  # from here on, DuckDB's reader is worth trying
DELIMITERS = "\t;|,"  # the likelier to occur inside values, the later
SPECIAL = re.compile(f'[{DELIMITERS}"]')
TESTED_COLUMNS = 200
SNIFF_LINES = 100
SNIFF_CHARACTERS = 200_000

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))


class Delimited:
    def __init__(self, path: Path, correction: Correction, scratch: Path) -> None:
        self.path, self.correction, self.scratch = path, correction, scratch
        self.encoding = codecs.lookup(correction.encoding or detect_encoding(path)).name
        with self._open() as file:
            lines = _take(self._lines(file), SNIFF_LINES + (correction.skip_rows or 0), SNIFF_CHARACTERS)
        stated = re.fullmatch(r'"?sep=(.)"?\s*', lines[0]) if lines else None
        self.hint_lines = int(bool(stated))
        self.delimiter = correction.delimiter or (stated[1] if stated else sniff(lines[correction.skip_rows :]))
        self.quote = "'" if _has_single_quotes(lines, self.delimiter) else '"'
        self.row_names = _has_row_names(lines, self.delimiter)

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
        rows: Iterator[Row] = islice(
            parse(self._lines(file), self.delimiter, remarks, self.quote), self.hint_lines, None
        )
        if self.row_names:
            line, names = next(rows)
            rows = chain([(line, ["", *names])], rows)
        return rows, remarks

    def _finish(self, cells: Cells) -> Cells:
        # Semicolons are what spreadsheets write where the comma is the decimal mark, but others write them too.
        cells.decimal = None if self.delimiter == ";" else "."
        return cells

    def cells(self) -> Cells:
        with self._open() as file:
            rows, remarks = self._start(file)
            return self._finish(read_grid(rows, self.correction, remarks))

    def direct_cells(self) -> Cells | None:
        """The same cells as read by DuckDB, in a relation that raises an error where they would differ."""
        plain = self.encoding in ("ascii", "utf-8", "utf-8-sig") and self.delimiter in DELIMITERS and self.quote == '"'
        if not plain or self.correction.footer_rows or self.path.stat().st_size < DIRECT_BYTES:
            return None
        with self._open() as file:
            rows, remarks = self._start(file)
            header, body = split_header(rows, self.correction, remarks)
            head = list(islice(body, min(SAMPLE_ROWS, SAMPLE_CHARACTERS // 10 // len(header.names))))
        width = len(header.names)
        if width == 1 or not head or any(len(cells) != width for _, cells in head) or self._has_footer(header):
            return None
        with self._open() as file:
            above = list(islice(self._lines(file), head[0][0] - 1))
        if any(line.count('"') % 2 for line in above):  # DuckDB and we would count these lines differently
            return None
        source = csv_source(self.path, width, delim=self.delimiter, skip=len(above), strict_mode=True)
        sample: Sample = [cells for _, cells in head]
        return self._finish(Cells(f"(from {source} where {_regular(header)})", header.names, sample, remarks))

    def _has_footer(self, header: Header) -> bool:
        with self.path.open("rb") as file:
            file.seek(max(0, self.path.stat().st_size - BLOCK_BYTES))
            lines = io.StringIO(file.read().decode(errors="replace"), newline="").readlines()[1:][-TAIL_ROWS:]
        rows = parse(lines, self.delimiter, Remarks(self.scratch))
        tail = [(line, clean_all(cells)) for line, cells in rows if not is_blank(cells)]
        # The stretch may begin inside a quoted cell, so only the rows of full width are sure to be rows.
        tail = [row for row in tail if len(row[1]) == len(header.names)]
        return find_footer(tail, header) < len(tail) or is_total([cells for _, cells in tail])


def _has_single_quotes(lines: list[str], delimiter: str) -> bool:
    """Whether most lines have a field in single quotes, and none has one in double quotes."""
    mark = re.escape(delimiter)
    single, double = re.compile(rf"(^|{mark}) ?'[^']*(''[^']*)*'({mark}|\s*$)"), re.compile(f'(^|{mark}) *"')
    return 2 * sum(1 for line in lines if single.search(line)) > len(lines) and not any(map(double.search, lines))


def _has_row_names(lines: list[str], delimiter: str) -> bool:
    """R starts each row with its quoted name, and gives that column no place in the header."""
    if not all(line.startswith('"') for line in lines[:10]):
        return False
    rows = [cells for _, cells in parse(lines[:10], delimiter, Remarks(Path()))]
    return (
        len(rows) > 1
        and len(rows[0]) > 1
        and all(len(cells) == len(rows[0]) + 1 and cells[-1] for cells in rows[1:])
        and any(kind_of(cell) == "number" for cell in rows[1])
    )


def _regular(header: Header) -> str:
    """An SQL condition that holds for a row of data, and raises an error for what may be a blank row or a header."""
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


def parse(lines: Iterable[str], delimiter: str, remarks: Remarks, quote: str = '"') -> Iterator[Row]:
    """Yield each record with its first line. A stray quote spoils its own line only, never those after it."""
    source = iter(lines)
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        size = 0
        while line := again.popleft() if again else next(source, ""):
            size = size + len(line) if taken else 0
            if size > MAX_ROW_BYTES:
                raise oversized(f"line {number}")
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True):
                yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise oversized(f"line {number}") from None
        remarks.note_line(number, "stray quotes, read as text")
        yield number, _split_loosely(taken[0], delimiter, quote)
        number += 1
        again.extendleft(reversed(taken[1:]))
        taken.clear()


def _split_loosely(line: str, delimiter: str, quote: str) -> list[str]:
    """Split a line in which a quote encloses a field only if another one ends it."""
    pieces = line.rstrip("\r\n").split(delimiter)
    closers = deque(at for at, piece in enumerate(pieces) if re.search(rf"(?<!\\){quote} *$", piece))
    cells, start = [], 0
    while start < len(pieces):
        while closers and (closers[0] < start or (closers[0] == start and pieces[start].strip() == quote)):
            closers.popleft()
        quoted = bool(closers) and pieces[start].lstrip().startswith(quote)
        end = closers[0] + 1 if quoted else start + 1
        cell = delimiter.join(pieces[start:end])
        cells.append(re.sub(rf"[{quote}\\]{quote}", quote, cell.strip()[1:-1]) if quoted else cell)
        start = end
    return cells


def sniff(lines: list[str]) -> str:
    """Choose the delimiter that makes the most regular table. For a single column, choose one that is absent."""
    text = "".join(lines)
    scores = {mark: _score(lines, mark) for mark in DELIMITERS if lines and mark in lines[0]}
    if max(scores.values(), default=0) <= 2:  # the most that a mark can score without splitting the first line
        scores |= {mark: _score(lines, mark) for mark in DELIMITERS if mark in text and mark not in scores}
    best = max(sorted(scores, key=DELIMITERS.index), key=scores.__getitem__, default=",")
    if scores.get(best, 1) <= 0 or (best == "," and _is_one_column(lines)):
        return "\x1f"
    return best


def _score(lines: list[str], delimiter: str) -> float:
    rows = [cells for _, cells in parse(lines, delimiter, Remarks(Path())) if len(cells) > 1 or not is_blank(cells)]
    split = [place for place, cells in enumerate(rows) if len(cells) > 1]
    if not split or (split[0] and len(split) < max(2, 0.6 * (split[-1] - split[0] + 1), 0.2 * len(rows))):
        return 0
    width, count = Counter(len(rows[place]) for place in split).most_common(1)[0]
    cells = [cell for place in split[:20] for cell in rows[place][:50]]
    messy = sum(1 for cell in cells if SPECIAL.search(cell) and kind_of(cell.strip()) != "number")
    starts_well = all(len(cells) == width for cells in rows[:2])
    return 1 + 0.7 * count / len(rows) + 0.3 * len(split) / len(rows) - 0.3 * messy / len(cells) + 0.15 * starts_well


def _is_one_column(lines: list[str]) -> bool:
    """Whether the commas under a lone header belong to numbers or sentences."""
    first, *rest = [line.strip() for line in lines if line.strip()] or [""]
    with_commas = [line for line in rest if "," in line]
    if "," in first or not with_commas or '"' in "".join(line[0] for line in with_commas):
        return False
    numbers = all(re.fullmatch(r"-?[\d. ]+,\d+", line) for line in with_commas)
    prose = not any(re.search(r",(?! [^\W\d])", line) for line in with_commas)
    return numbers or prose
