"""Read the XML workbooks that Excel 2003 and many web portals write."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from dlorg.ingest.cells import Part, Remarks
from dlorg.ingest.grid import read_tables
from dlorg.ingest.limits import MAX_SHEET_CELLS, Unreadable, check_width, within_expansion
from dlorg.ingest.markup import TOO_MANY_CELLS, check_markup_size, padded
from dlorg.ingest.rows import Row
from dlorg.ingest.text import read_start
from dlorg.settings.read import Correction

SHEET_XML = "{urn:schemas-microsoft-com:office:spreadsheet}"

Merged = dict[int, tuple[int, str]]  # by column: the last line that a cell covers, and its text


def xml_workbook_parts(path: Path, correction: Callable[[str], Correction], scratch: Path) -> Iterator[Part]:
    check_markup_size(path)
    rows: list[Row] = []
    merged: Merged = {}
    cells_in_sheet = 0
    for element in _elements(path):
        if element.tag == f"{SHEET_XML}Row":
            line = int(element.get(f"{SHEET_XML}Index", rows[-1][0] + 1 if rows else 1))
            rows += [(line - 1, [])] * bool(rows and line > rows[-1][0] + 1) + [(line, _cells(element, line, merged))]
            element.clear()
            if (cells_in_sheet := cells_in_sheet + len(rows[-1][1])) > MAX_SHEET_CELLS:
                raise Unreadable(TOO_MANY_CELLS)
        elif element.tag == f"{SHEET_XML}Worksheet":
            name = element.get(f"{SHEET_XML}Name", "")
            if any(any(cells) for _, cells in rows):
                whole = padded(list(within_expansion(rows, path.stat().st_size)))
                yield name, partial(read_tables, whole, correction(name), Remarks(scratch))
            rows, merged, cells_in_sheet = [], {}, 0


def _elements(path: Path) -> Iterator[ElementTree.Element]:
    """Yield each element as it ends. A server's template may put blank lines first, which XML forbids."""
    start = read_start(path)
    with path.open("rb") as file:
        file.seek(len(start) - len(start.lstrip()))
        yield from (element for _, element in ElementTree.iterparse(file))


def _cells(row: ElementTree.Element, line: int, merged: Merged) -> list[str]:
    """Return a row as text. A cell that is merged downwards counts for each row that it covers."""
    cells: list[str] = []
    for cell in row.iter(f"{SHEET_XML}Cell"):
        place, across = int(cell.get(f"{SHEET_XML}Index", len(cells) + 1)), int(cell.get(f"{SHEET_XML}MergeAcross", 0))
        check_width(place + across)
        text = _text(cell.find(f"{SHEET_XML}Data"))
        cells += [""] * (place - 1 - len(cells))
        if down := int(cell.get(f"{SHEET_XML}MergeDown", 0)):
            merged[len(cells)] = line + down, text
        cells += [text] + [""] * across
    for place in range(len(cells)) if merged else ():
        if place in merged and line <= merged[place][0]:
            cells[place] = cells[place] or merged[place][1]
    return cells


def _text(data: ElementTree.Element | None) -> str:
    if data is None:
        return ""
    text, kind = "".join(data.itertext()), data.get(f"{SHEET_XML}Type")
    if kind == "Boolean":
        return {"0": "false", "1": "true"}.get(text, text)
    return re.sub(r"T00:00:00(\.0+)?$", "", text) if kind == "DateTime" else text
