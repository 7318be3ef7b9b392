"""Read the tables of HTML pages."""

import email.policy
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from html.parser import HTMLParser
from pathlib import Path

from dlorg.ingest.cells import Cells, Part, Remarks, localize, part_name
from dlorg.ingest.grid import read_grid
from dlorg.ingest.limits import (
    MAX_COLUMNS,
    MAX_MARKUP_BYTES,
    MAX_NESTING,
    MAX_SHEET_CELLS,
    TOO_DEEP,
    Unreadable,
    check_width,
    within_expansion,
)
from dlorg.ingest.rows import Row, filled
from dlorg.ingest.sign_cells import join_signs
from dlorg.ingest.spellings import UNIT
from dlorg.ingest.text import BLOCK_BYTES, detect_encoding, encoding_of, read_start
from dlorg.settings.read import Correction

HEADINGS = ("caption", "h1", "h2", "h3", "h4", "h5", "h6")
TABLE_TAGS = ("table", "tr", "td", "th")
NOT_DISPLAYED = re.compile(r"(?i)display\s*:\s*none")
TOO_MANY_CELLS = f"spans more than {MAX_SHEET_CELLS:,} cells; save its tables as CSV"


@dataclass
class HtmlTable:
    title: str
    rows: list[list[str]] = field(default_factory=list)
    is_layout: bool = False  # it holds other tables
    spanning: dict[int, tuple[int, str]] = field(default_factory=dict)  # by column: the last row covered, and the text
    cell: list[str] | None = None  # the pieces of the open cell's text
    row_is_open: bool = False
    spans: tuple[int, int] = (1, 1)  # of the open cell, in rows and columns

    def close_cell(self) -> None:
        """Place the open cell. It counts for each row that it spans, and for the first of its columns."""
        if self.cell is not None:
            text, self.cell = " ".join("".join(self.cell).split()), None
            for cell in [text] + [""] * (self.spans[1] - 1):
                self.spanning[len(self.rows[-1])] = len(self.rows) + self.spans[0] - 1, cell
                self.rows[-1].append(cell)
            check_width(len(self.rows[-1]))
            self.carry_down()

    def carry_down(self) -> None:
        row = self.rows[-1]
        while (above := self.spanning.get(len(row))) and above[0] >= len(self.rows):
            row.append(above[1])


class TableFinder(HTMLParser):
    """Collects the tables of a page, each under its caption or the last heading before it."""

    def __init__(self) -> None:
        super().__init__()
        self.tables: list[HtmlTable] = []
        self.open: list[HtmlTable] = []
        self.heading: list[str] = []
        self.inside = ""  # a heading, a script or a style
        self.cells = 0
        self.hidden: list[str] = []  # the tag in the open cell that is not displayed, once for each level of it
        self.raised: int | None = None  # the piece of the open cell at which a superscript starts

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        table = self.open[-1] if self.open else None
        if tag in TABLE_TAGS:
            self.hidden, self.raised = [], None
        if self.hidden or (tag in ("span", "div", "sup") and table and table.cell is not None and _is_hidden(attrs)):
            self.hidden += [tag] if self.hidden[:1] in ([], [tag]) else []
        elif tag in ("script", "style") or (tag in HEADINGS and (not table or table.cell is None)):
            self.inside, self.heading = tag, [] if tag in HEADINGS else self.heading
        elif tag == "table":
            self.open.append(HtmlTable("".join(self.heading)))
            self.tables.append(self.open[-1])
            self.heading = []
            if table:
                table.is_layout = True
            if len(self.open) > MAX_NESTING:
                raise Unreadable(TOO_DEEP)
        elif table and tag in ("tr", "td", "th"):
            self._start_in(table, tag, dict(attrs))
        elif tag == "sup" and table and table.cell is not None:
            table.cell.append(" ")  # even if the tag is never closed, a footnote's mark must not become a digit
            self.raised = len(table.cell) - 1
        elif tag in ("br", "p", "div", "li", "sup"):
            self.handle_data(" ")

    def _start_in(self, table: HtmlTable, tag: str, attributes: dict[str, str | None]) -> None:
        table.close_cell()
        if tag == "tr" or not table.row_is_open:
            table.row_is_open = True
            self.cells += len(table.rows[-1]) if table.rows else 0
            if self.cells > MAX_SHEET_CELLS:
                raise Unreadable(TOO_MANY_CELLS)
            table.rows.append([])
            table.carry_down()
        if tag != "tr":
            table.cell, table.spans = [], (_span(attributes.get("rowspan")), _span(attributes.get("colspan")))

    def handle_endtag(self, tag: str) -> None:
        if tag in TABLE_TAGS:
            self.hidden, self.raised = [], None
        if self.hidden:
            self.hidden = self.hidden[self.hidden[0] == tag :]
        elif tag == self.inside:
            self.inside = ""
            if tag == "caption" and self.open:
                self.open[-1].title, self.heading = "".join(self.heading), []
        elif self.open and tag in TABLE_TAGS:
            table = self.open.pop() if tag == "table" else self.open[-1]
            table.close_cell()
            table.row_is_open &= tag != "tr"
        elif tag == "sup" and self.raised is not None and self.open and (cell := self.open[-1].cell):
            cell[self.raised :] = [_superscript("".join(cell[self.raised :]), "".join(cell[: self.raised][-6:]))]
            self.raised = None
        elif tag in ("body", "html"):  # the page is whole, even if it left a table open
            while self.open:
                self.open.pop().close_cell()

    def handle_data(self, data: str) -> None:
        if self.inside in HEADINGS:
            self.heading.append(data)
        elif not (self.inside or self.hidden) and self.open and (cell := self.open[-1].cell) is not None:
            cell.append(data)


def _is_hidden(attributes: list[tuple[str, str | None]]) -> bool:
    """Tell whether an element is not displayed, like the key that a page puts before a figure to sort by."""
    return any(name == "hidden" or (name == "style" and NOT_DISPLAYED.search(text or "")) for name, text in attributes)


def _superscript(text: str, before: str) -> str:
    """Spell a superscript as plain text: after ^ if it may be a power of ten or cents, and else as a footnote."""
    text, before = text.strip(), before.rstrip()
    may_be_cents = re.fullmatch(r"\d\d", text) and UNIT.search(before[-20:])
    if may_be_cents or (re.fullmatch(r"[-−]?\d+", text) and re.search(r"(?<![\d.,])10$", before[-3:])):
        return f"^{text}"
    if number := before[-1:].isdigit() and re.fullmatch(r"[(\[]?(\d+)[)\]]?", text):
        return f" [{number[1]}]"
    return f" {text}" if text[:1] in "([" else f" ({text})"


def _span(given: str | None) -> int:
    return max(1, min(int(given), MAX_COLUMNS)) if given and re.fullmatch("[0-9]{1,9}", given) else 1


def check_markup_size(path: Path) -> None:
    if path.stat().st_size > MAX_MARKUP_BYTES:
        raise Unreadable(f"is HTML or XML of more than {MAX_MARKUP_BYTES // 10**6} MB; save its tables as CSV")


def html_parts(
    path: Path, encoding: str | None, correction: Callable[[str], Correction], scratch: Path
) -> Iterator[Part]:
    """Yield the tables that have two full rows or more, and do not merely lay out the page."""
    check_markup_size(path)
    finder = TableFinder()
    for text in _page_text(path, encoding):
        finder.feed(text)
    finder.close()
    if finder.open:
        raise Unreadable("ends inside a table; download or export it again")
    tables = (table for table in finder.tables if not table.is_layout)
    for number, table in enumerate((t for t in tables if sum(filled(row) > 1 for row in t.rows) > 1), 1):
        name = part_name(table.title) or f"table{number}"
        yield name, partial(_html_cells, table, path.stat().st_size, correction(name), Remarks(scratch))


def _page_text(path: Path, encoding: str | None) -> Iterator[str]:
    """Yield the text of a page, or of the pages in a MIME archive, which is how a page is saved as one file."""
    if read_start(path).lower().startswith(b"mime-version:"):
        with path.open("rb") as archive:
            message = email.message_from_binary_file(archive, policy=email.policy.default)
        pages = (part.get_payload(decode=True) for part in message.walk() if part.get_content_type() == "text/html")
        yield from (page.decode(encoding or encoding_of(page)) for page in pages if isinstance(page, bytes))
        return
    with path.open(encoding=encoding or detect_encoding(path)) as file:
        yield from iter(partial(file.read, BLOCK_BYTES), "")


def _html_cells(table: HtmlTable, page_bytes: int, correction: Correction, remarks: Remarks) -> list[Cells]:
    if table.title.strip():
        remarks.add_caption([table.title])
    rows = [cells for _, cells in padded(list(enumerate(within_expansion(table.rows, page_bytes), 1)))]
    if (joined := join_signs(rows)) is not rows:
        remarks.note("signs in cells of their own are joined to their figures")
    return [localize(read_grid(enumerate(joined, 1), correction, remarks), by_names=True)]


def padded(rows: list[Row]) -> Iterator[Row]:
    width = max((len(cells) for _, cells in rows), default=0)
    if width * len(rows) > MAX_SHEET_CELLS:
        raise Unreadable(TOO_MANY_CELLS)
    return ((line, cells + [""] * (width - len(cells))) for line, cells in rows)
