"""Write rows from Python where DuckDB can read them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from dlorg.ingest.cells import SAMPLE_CHARACTERS, SAMPLE_ROWS, Cells, Remarks, Sample, scratch_file, whole_characters
from dlorg.ingest.engine import file_literal
from dlorg.ingest.limits import MAX_CELL_CHARACTERS, MAX_ROW_BYTES, check_width, oversized
from dlorg.ingest.spellings import FLOAT_DIGITS, is_missing
from dlorg.records.tables import ColumnType
from dlorg.sql import literal

BATCH_ROWS = 50
CASTS: dict[frozenset[type], tuple[ColumnType, str]] = {
    frozenset([int]): ("integer", "bigint"),
    frozenset([float]): ("decimal", "double"),
    frozenset([bytes]): ("text", "varchar"),
}


def csv_source(path: Path, width: int, **options: object) -> str:
    """Return an SQL relation that reads a CSV file as the text columns c0, c1, and so on."""
    columns = ", ".join(f"c{place}: 'varchar'" for place in range(width))
    more = "".join(f", {name} = {literal(value)}" for name, value in options.items())
    return (
        f"read_csv({file_literal(path)}, columns = {{{columns}}}, auto_detect = false, header = false, quote = '\"', "
        f"escape = '\"', compression = 'none', hive_partitioning = false{more})"
    )


def stage(rows: Iterable[Sequence[str]], names: list[str], remarks: Remarks) -> Cells:
    """Stage rows of text. Short rows are padded, so `names` may grow while `rows` runs."""
    path = scratch_file(remarks.scratch)
    sample: Sample = []
    written = longest = number = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, row in enumerate(rows, 1):
            try:
                size = file.write(_quoted(row))
            except UnicodeEncodeError:
                remarks.note("half of a character, such as a cut emoji, was replaced by \ufffd")
                size = file.write(_quoted(row := list(map(whole_characters, row))))
            if size > longest:
                longest = size
                check_width(len(row))
            if size > MAX_CELL_CHARACTERS:
                _check_size(number, [cell for cell in row if cell])
            if number <= SAMPLE_ROWS and written < SAMPLE_CHARACTERS:
                sample.append(row)
                written += size
    check_width(len(names))
    line_bytes = 4 * longest + 1000
    source = csv_source(
        path,
        len(names),
        delim=",",
        new_line="\\n",
        null_padding=True,
        parallel=False,
        max_line_size=line_bytes,
        buffer_size=max(line_bytes, min(path.stat().st_size + 1, 1 << 22)),
    )
    return Cells(source, names, sample, remarks, complete=len(sample) == number)


def _quoted(row: Sequence[str]) -> str:
    """Return a line of CSV with every cell in quotes. Joining is several times faster than `csv.writer`."""
    if '"' in "".join(row):
        row = [cell.replace('"', '""') for cell in row]
    return '"' + '","'.join(row) + '"\n'


def stage_values(rows: Iterable[Sequence[Any]], names: list[str], remarks: Remarks) -> Cells:
    """Stage rows of 64-bit integers, floats, texts and bytes. A column that holds just one kind keeps it."""
    kinds: list[set[type]] = [set() for _ in names]
    strings: set[int] = set()
    fractional: set[int] = set()  # floats that are all whole, such as years, are typed as in a CSV file

    def spelt() -> Iterator[list[str]]:
        rest = iter(rows)
        while batch := list(islice(rest, BATCH_ROWS)):
            for place, column in enumerate(zip(*batch, strict=True)):
                kinds[place].update(map(type, column))
                if str in kinds[place] and place not in strings and any(map(is_string, column)):
                    strings.add(place)
                if float in kinds[place] and place not in fractional and any(map(_needs_float, column)):
                    fractional.add(place)
            yield from ([value if type(value) is str else _spell(value) for value in row] for row in batch)

    cells = stage(spelt(), names, remarks)
    casts = {at: CASTS[kind] for at, seen in enumerate(kinds) if (kind := frozenset(seen - {type(None)})) in CASTS}
    casts = {at: cast for at, cast in casts.items() if cast[0] != "decimal" or at in fractional}
    columns = (f"c{at}::{casts[at][1]} as c{at}" if at in casts else f"c{at}" for at in range(len(names)))
    cells.source = f"(select {', '.join(columns)} from {cells.source})"
    cells.declared = {place: kind for place, (kind, _) in casts.items()}
    cells.strings = strings | {place for place, seen in enumerate(kinds) if bytes in seen}
    return cells


def is_string(value: object) -> bool:
    """Tell whether a value is stored as text, and is more than a mark such as NA among numbers."""
    return type(value) is str and not is_missing(value.strip())


def _needs_float(value: object) -> bool:
    return isinstance(value, float) and not (value.is_integer() and abs(value) < 10**FLOAT_DIGITS)


def _spell(value: object) -> str:
    return "" if value is None else value.hex().upper() if isinstance(value, bytes) else str(value)


def _check_size(number: int, cells: list[str]) -> None:
    if sum(len(cell.encode()) for cell in cells) > MAX_ROW_BYTES or max(map(len, cells)) > MAX_CELL_CHARACTERS:
        raise oversized(f"row {number}")
