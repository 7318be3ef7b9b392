"""Find the headings that stand among a table's figures, such as the unit of the rows below them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from dlorg.ingest.cells import Remarks, clean_all
from dlorg.ingest.flags import cell_kind
from dlorg.ingest.rows import Row, Rows, filled, first_text

SECTION = "section"  # the column that takes them
SCALE = re.compile(r"1?(?:[ ,.']?000)+")  # a heading that says the figures are thousands or millions


def stands_alone(row: Sequence[str], column: int) -> bool:
    return filled(row) == 1 and any(row[column : column + 1])


def _is_heading(row: Sequence[str], column: int) -> bool:
    return stands_alone(row, column) and cell_kind(row[column]) == "text" and sum(map(str.isalpha, row[column])) > 3


def heading_column(header: Rows, body: Rows, kinds: list[str]) -> int:
    """Return the first column of figures if headings stand in it, between rows that all have labels, and else 0.

    One such row may be a record with a word for its only value. So a heading must also open the table, where it
    may have passed for the header's last row, or the labels must start again below one.
    """
    if kinds[1:].count("number") < 2:
        return 0
    column = kinds.index("number", 1)
    places = [place for place, (row, _) in enumerate(pairwise(body)) if _is_heading(row, column)]
    places = [place for place in places if "number" in map(cell_kind, body[place + 1][column:])]
    if not places or not all(any(row[:column]) or _is_heading(row, column) for row in body[1 : places[-1] + 2]):
        return 0
    is_opened = places[0] == 0 or (len(header) > 1 and stands_alone(header[-1], column))
    is_opened = is_opened or (stands_alone(body[0], column) and bool(SCALE.fullmatch(body[0][column])))
    return column if is_opened or _labels_start_again(body, places[0], column) else 0


def _labels_start_again(body: Rows, place: int, column: int) -> bool:
    """Tell whether the labels below a heading are among those above it, which all differ."""
    above = [tuple(row[:column]) for row in body[:place] if any(row[:column])]
    below = {tuple(row[:column]) for row in body[place + 1 : place + 3]}
    return len(set(above)) == len(above) and below <= set(above)


def with_sections(rows: Iterable[Row], column: int, remarks: Remarks) -> Iterator[tuple[Row, str]]:
    """Yield each row that is no heading, with the last heading above it. The first may be a number, such as 1,000."""
    section = ""
    for place, (line, cells) in enumerate(rows):
        cleaned = clean_all(cells)
        if _is_heading(cleaned, column) if place else stands_alone(cleaned, column):
            section = first_text(cleaned)
            remarks.note_line(line, f"a heading among the figures, moved to the column {SECTION}")
            remarks.keep(line, "a heading", cells)
        else:
            yield (line, cells), section
