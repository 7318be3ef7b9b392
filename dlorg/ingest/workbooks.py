"""Read the sheets of xlsx, xls and ods workbooks."""

import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from dlorg.ingest.cells import Cells, Part, Remarks, scratch_file
from dlorg.ingest.grid import read_tables
from dlorg.ingest.limits import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES, Skipped, Unreadable, check_expansion
from dlorg.ingest.rows import Row, filled, is_blank
from dlorg.ingest.sheet_details import TOO_LARGE, SheetDetails, XlsxDetails, as_shown, ods_details, xls_details
from dlorg.ingest.text import zip_members
from dlorg.settings.read import Correction

COVER_ROWS = 40
COVER_NAME = re.compile(
    r"(?i)\b(cover|title|notes?|read ?me|about|info|contents|instructions|introduction"
    r"|inhalt(sverzeichnis)?|deckblatt|titelblatt|impressum|hinweise|erläuterungen|sommaire|portada)\b"
)
NOISE_DIGITS = 12


def workbook_parts(path: Path, correction: Callable[[str], Correction], scratch: Path) -> Iterator[Part]:
    """Yield each worksheet; `correction` gives the settings for one."""
    book = Workbook(path, scratch)
    for name in book.sheets:
        yield name, partial(book.tables, name, correction(name))


class Workbook:
    def __init__(self, path: Path, scratch: Path) -> None:
        self.scratch = scratch
        try:
            _check_size(path)
            members = zip_members(path)
            self.merges = "content.xml" not in members
            # Calamine loads all of an ods file as it opens it, so the extents are checked before.
            self.details = XlsxDetails(path) if members and self.merges else _all_details(path, is_ods=bool(members))
            self.book = _open(path, scratch)
        except (CalamineError, zipfile.BadZipFile) as error:
            if "password" in str(error).lower():
                raise Unreadable("is protected by a password; save a copy without one") from None
            raise Unreadable('is damaged, unfinished or no workbook; if it is text, set format = "csv"') from None
        self.sheets = {sheet.name: sheet for sheet in self.book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet}

    def tables(self, name: str, correction: Correction) -> list[Cells]:
        """Read the tables on a sheet, of which an empty one has none."""
        details = self.details(name)
        try:
            loaded = self.book.get_sheet_by_name(name, load_merged_cells=self.merges)
        except CalamineError as error:
            raise Unreadable(TOO_LARGE if "limit" in str(error) else "is a damaged sheet; save it again") from None
        if loaded.height * loaded.width > MAX_SHEET_CELLS:
            raise Unreadable(TOO_LARGE)
        sheet = Sheet(loaded, details, self.merges)
        if loaded.start is None or all(is_blank(cells) for _, cells in sheet.rows()):
            return []
        if len(self.sheets) > 1 and correction.header_rows is None and sheet.is_cover():
            raise Skipped("holds notes, not a table; if it is one, set header_rows for it")
        remarks = Remarks(self.scratch)
        if self.sheets[name].visible != SheetVisibleEnum.Visible:
            remarks.note("the sheet is hidden in the workbook")
        for row in sorted({row for row, _ in details.unsaved}):
            remarks.note_line(row + 1, "formulas saved without their values, left empty; open the file and save it")
        return [replace(cells, from_sheet=True) for cells in read_tables(sheet.rows(), correction, remarks)]


class Sheet:
    def __init__(self, sheet: CalamineSheet, details: SheetDetails, merges: bool) -> None:
        self.sheet, self.details = sheet, details
        self.merged_ranges = sheet.merged_cell_ranges if merges else []

    def rows(self) -> Iterator[Row]:
        """Yield the rows as text. A cell that is merged downwards counts for each row that it covers."""
        top, left = self.sheet.start or (0, 0)
        reach = {start: end[0] for start, end in self.merged_ranges if end[0] > start[0]}
        starts: dict[int, list[int]] = {}
        for row, column in reach:
            starts.setdefault(row, []).append(column)
        merged: dict[int, tuple[int, str]] = {}
        for row, values in enumerate(self._values()):
            cells = [value if type(value) is str else _spell(value) for value in values]
            for column, cell in enumerate(cells) if self.details.formats else ():
                number_format = self.details.formats.get((row, left + column))
                if number_format and cell.isdecimal() and type(values[column]) is not str:
                    cells[column] = as_shown(int(cell), number_format)
            if merged and row >= top and not is_blank(cells):
                for column, (last, text) in merged.items():
                    cells[column] = text if row <= last else cells[column]
            for column in starts.get(row, ()):
                if 0 <= column - left < len(cells):
                    merged[column - left] = reach[row, column], cells[column - left]
            yield row + 1, cells if any(cells) else []

    def _values(self) -> Iterator[Sequence[object]]:
        width, done = self.sheet.width, 0
        try:
            for values in self.sheet.iter_rows(preserve_errors=True):
                yield values[-width:]
                done += 1
        except BaseException as error:  # a panic in Rust is no Exception, and its class cannot be imported
            if not isinstance(error, OverflowError | ValueError) and type(error).__name__ != "PanicException":
                raise
            raise Unreadable(
                f"row {done + 1} has a number that is formatted as a date or a duration, but is too large for one; "
                "correct it, or format it as a number"
            ) from None

    def is_cover(self) -> bool:
        """Tell whether the sheet holds a title or notes, and no table."""
        sheet = self.sheet
        is_named_so = bool(COVER_NAME.search(sheet.name.replace("_", " ")))
        if sheet.height > COVER_ROWS * (3 if is_named_so else 1):  # a title page is spaced out with blank rows
            return False
        rows = [cells for _, cells in self.rows() if cells]
        if len(rows) > COVER_ROWS:
            return False
        widest = max(map(filled, rows))
        if is_named_so:
            if filled(rows[0]) == 1 and sum(filled(cells) > 2 for cells in rows) < len(rows) / 4:
                return True
            return widest == 1 or (widest == 2 and (filled(rows[0]) == 1 or next(filter(None, rows[0])).endswith(":")))
        lone = [next(filter(None, cells)) for cells in rows if filled(cells) == 1]
        if widest == 1:  # or else it is a list under a short heading
            spaced_out = len(rows) < sheet.height - 1
            return len(rows) == 1 or spaced_out or lone[0].count(" ") >= 2 or (len(rows) == 2 and " " in lone[1])
        return widest == 2 and len(lone) > len(rows) / 2 and filled(rows[0]) == 1


def _open(path: Path, scratch: Path) -> CalamineWorkbook:
    """SharePoint leaves a member's two headers with different times, which calamine refuses and a new archive mends."""
    try:
        with path.open("rb") as file:  # given a path, calamine would trust its extension
            return CalamineWorkbook.from_filelike(file)
    except CalamineError:
        if not zipfile.is_zipfile(path):
            raise
    with scratch_file(scratch).open("w+b") as file:
        with zipfile.ZipFile(path) as old, zipfile.ZipFile(file, "w") as new:
            for name in old.namelist():
                new.writestr(name, old.read(name))
        file.seek(0)
        return CalamineWorkbook.from_filelike(file)


def _spell(value: object) -> str:
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, float):
        if value.is_integer() and abs(value) < 1e18:
            return f"{value:.0f}"
        # A spreadsheet shows 15 digits. Where those end early, as in 0.30000000000000004, the rest is noise.
        shown = f"{value:.15g}"
        return shown if shown == f"{value:.{NOISE_DIGITS}g}" else repr(value)
    return str(value)


def _check_size(path: Path) -> None:
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_expansion(size, unpacked)
        size = unpacked
    if size > MAX_WORKBOOK_BYTES:
        raise Unreadable(f"is a workbook of more than {MAX_WORKBOOK_BYTES // 10**6} MB unpacked; save it as CSV")


def _all_details(path: Path, *, is_ods: bool) -> Callable[[str], SheetDetails]:
    found = ods_details(path) if is_ods else {}
    if not is_ods:
        with suppress(Exception):  # xlrd has no one class of errors, and calamine will say what is wrong with the file
            found = xls_details(path)
    return lambda sheet: found.get(sheet, SheetDetails())
