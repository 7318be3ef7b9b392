"""Split lines into fields, and find the delimiter and the quotes with which a file was written."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from dlorg.ingest.cells import Remarks
from dlorg.ingest.limits import MAX_CELL_CHARACTERS, MAX_ROW_BYTES, oversized
from dlorg.ingest.rows import Row, column_kinds, filled, is_blank, is_surely_header
from dlorg.ingest.spellings import kind_of

DELIMITERS = "\t;|,"  # the likelier to occur inside values, the later
RARE_DELIMITERS = "\x01\x1f^~¦§¬"  # taken only if they give every line the same number of fields
PROSE_DELIMITERS = ": "  # and these only if that also puts names above numbers
NO_DELIMITER = "\x1e"
DECIDING_LINES = 10  # enough to choose between a delimiter that fits every line and its rivals
RARE = re.compile(f"[{RARE_DELIMITERS}]")
SPECIAL = re.compile(f'[{DELIMITERS}"]')

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))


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
            yield _without_escapes(line, delimiter) if '\\"' in line and len(taken) == 1 and quote == '"' else line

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


def _without_escapes(line: str, delimiter: str) -> str:
    """Double the quotes that backslashes escape, as MySQL writes them, if only that makes the line well formed."""
    mark = re.escape(delimiter)
    field = f' *+"(?:[^"]|"")*+"|[^"{mark}]*+'
    well_formed = re.compile(f"(?:{field})(?:{mark}(?:{field}))*+\\s*").fullmatch
    doubled = re.sub(r'\\([\\"])', lambda found: '""' if found[1] == '"' else "\\", line)
    return doubled if not well_formed(line) and well_formed(doubled) else line


def _split_loosely(line: str, delimiter: str, quote: str) -> list[str]:
    """Split a line in which a quote encloses a field only if another one ends it."""
    pieces = line.rstrip("\r\n").split(delimiter)
    ends = (piece.rstrip(" ")[-2:] for piece in pieces)
    closers = deque(at for at, end in enumerate(ends) if end.endswith(quote) and end != f"\\{quote}")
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
    in_header = [mark for mark in DELIMITERS if lines and mark in lines[0]]
    if not in_header and has_row_names(lines, " "):  # what R's write.table writes by default
        return " "
    regular = [mark for mark in in_header if regular_rows(lines, mark)]
    if (not regular or RARE.search(lines[0])) and (rare := _rare_delimiter(lines, regular)):
        return rare
    if len(regular) == len(in_header) == 1:
        return regular[0]
    lines = lines[:DECIDING_LINES] if regular else lines
    text = "".join(lines)
    scores = {mark: _score(lines, mark) for mark in in_header}
    if max(scores.values(), default=0) <= 2:  # the most that a mark can score without splitting the first line
        others = (mark for mark in DELIMITERS if mark in text and mark not in scores)
        scores |= {mark: _score(lines, mark) for mark in others}
    best = max(sorted(scores, key=DELIMITERS.index), key=scores.__getitem__, default=",")
    if scores.get(best, 1) <= 0 or (best == "," and _is_one_column(lines)):
        return NO_DELIMITER
    return best


def regular_rows(lines: list[str], delimiter: str) -> list[list[str]]:
    """Return the rows if the delimiter gives all of them the same number of fields, and more than one."""
    try:
        rows = list(filter(None, csv.reader(lines, delimiter=delimiter, skipinitialspace=True)))
    except csv.Error:
        return []
    return rows if len(rows) > 1 and len(rows[0]) > 1 and len(set(map(len, rows))) == 1 else []


def _rare_delimiter(lines: list[str], rivals: list[str]) -> str:
    """Return a rarer mark that makes a table. Against a usual one that does too, it must give far more fields."""
    for mark in RARE_DELIMITERS + ("" if rivals else PROSE_DELIMITERS):
        if lines and mark in lines[0].strip() and (rows := regular_rows([line.strip() for line in lines], mark)):
            header, *body = rows
            usual = len(SPECIAL.findall("".join(header)))
            is_plain = filled(header) > (1 + 2 * usual if mark in RARE_DELIMITERS or not usual else len(header))
            if is_plain and (mark in RARE_DELIMITERS or _has_figures_under_names(header, body)):
                return mark
    return ""


def _has_figures_under_names(header: list[str], body: list[list[str]]) -> bool:
    """Tell a table from one column of addresses or times, under a name of two words."""
    figures = column_kinds(body).count("number")
    return filled(header) > 2 and figures * len(body) > 5 and is_surely_header(header, body)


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
    """Tell whether the commas under a lone header belong to numbers or sentences."""
    first, *rest = [line.strip() for line in lines if line.strip()] or [""]
    with_commas = [line for line in rest if "," in line]
    if "," in first or not with_commas or '"' in "".join(line[0] for line in with_commas):
        return False
    numbers = all(re.fullmatch(r"-?[\d. ]+,\d+", line) for line in with_commas)
    prose = not any(re.search(r",(?! [^\W\d])", line) for line in with_commas)
    return numbers or prose


def has_single_quotes(lines: list[str], delimiter: str) -> bool:
    """Tell whether most lines have a field in single quotes, and none has one in double quotes."""
    mark = re.escape(delimiter)
    single, double = re.compile(rf"(^|{mark}) ?'[^']*(''[^']*)*'({mark}|\s*$)"), re.compile(f'(^|{mark}) *"')
    return 2 * sum(1 for line in lines if single.search(line)) > len(lines) and not any(map(double.search, lines))


def has_row_names(lines: list[str], delimiter: str) -> bool:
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
