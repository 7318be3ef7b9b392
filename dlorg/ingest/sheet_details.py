"""Find what calamine does not tell about a sheet: its true extent, formats that show zeros, formulas never computed."""

import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path
from typing import IO
from xml.parsers import expat

from dlorg.ingest.limits import MAX_SHEET_CELLS, Unreadable
from dlorg.ingest.text import BLOCK_BYTES

TOO_LARGE = f"spans more than {MAX_SHEET_CELLS:,} cells; delete stray cells far from the table, or save it as CSV"
ADDRESS = re.compile(r"([A-Z]+)(\d+)")
ROW_NUMBER = re.compile(rb"""row\s[^>]*?\br=["'](\d+)""")
COLUMN_LETTERS = re.compile(rb"""\sr=["']([A-Z]+)""")
UNSAVED = re.compile(rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f\b[^>]*/>)(?!\s*<(?:\w+:)?v>[^<])")
FORMAT_PIECE = re.compile(r'"([^"]*)"|\\(.)|\[[^\]]*\]|[_*].|(.)')

Place = tuple[int, int]  # row and column, from 0
Attributes = dict[str, str]


@dataclass
class SheetDetails:
    formats: dict[Place, str] = field(default_factory=dict)  # the cells whose number format pads with zeros
    unsaved: set[Place] = field(default_factory=set)  # the formulas that were saved without a value


def _pieces(number_format: str) -> list[str]:
    """Split a format into its places for digits, and its texts, each of which is given a leading quote."""
    found = FORMAT_PIECE.findall(number_format.partition(";")[0])
    return [bare if bare in ("0", "#") else f'"{quoted}{escaped}{bare}' for quoted, escaped, bare in found]


def pads_with_zeros(number_format: str) -> bool:
    """Tell whether a format makes a code of a whole number, as 00000 and 000-00-0000 do."""
    bare = "".join(piece for _, _, piece in FORMAT_PIECE.findall(number_format.partition(";")[0]))
    return bare.count("0") > 1 and not bare.strip("0#-() +/")


def as_shown(number: int, number_format: str) -> str:
    """Fill the format's places with digits from the right; the first place takes all that are left over."""
    digits, pieces = list(str(number)), _pieces(number_format)
    first = next(place for place, piece in enumerate(pieces) if piece in ("0", "#"))
    for place in reversed(range(len(pieces))):
        if pieces[place].startswith('"'):
            pieces[place] = pieces[place][1:]
        elif digits:
            pieces[place] = "".join(digits) if place == first else digits.pop()
        else:
            pieces[place] = pieces[place].strip("#")
    return "".join(pieces)


def _parse(
    file: IO[bytes],
    start: Callable[[str, Attributes], None],
    end: Callable[[str], None] | None = None,
    text: Callable[[str], None] | None = None,
) -> None:
    """Stream an XML file, giving the handlers names without their prefixes."""
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda name, attributes: start(name.rpartition(":")[2], attributes)
    parser.EndElementHandler = (lambda name: end(name.rpartition(":")[2])) if end else None
    parser.CharacterDataHandler = text
    parser.ParseFile(file)


class Extent:
    """The range of the filled cells, which calamine allocates whole."""

    def __init__(self) -> None:
        self.top = self.left = 1 << 62
        self.bottom = self.right = -1

    def add(self, row: int, column: int) -> None:
        if not (self.top <= row <= self.bottom and self.left <= column <= self.right):
            self.top, self.bottom = min(self.top, row), max(self.bottom, row)
            self.left, self.right = min(self.left, column), max(self.right, column)
            if (self.bottom - self.top + 1) * (self.right - self.left + 1) > MAX_SHEET_CELLS:
                raise Unreadable(f"{TOO_LARGE} (see row {row + 1:,}, column {column + 1:,})")


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


class XlsxDetails:
    def __init__(self, path: Path) -> None:
        self.path = path
        formats, styles = {}, []
        for parent, tag, found in self._elements("xl/styles.xml"):
            if (parent, tag) == ("numFmts", "numFmt"):
                formats[found.get("numFmtId")] = found.get("formatCode", "")
            elif (parent, tag) == ("cellXfs", "xf"):
                styles.append(formats.get(found.get("numFmtId"), ""))
        self.padding = {str(style): text for style, text in enumerate(styles) if pads_with_zeros(text)}
        targets = {
            found.get("Id"): found.get("Target", "") for *_, found in self._elements("xl/_rels/workbook.xml.rels")
        }
        self.members = {
            found.get("name"): posixpath.normpath(posixpath.join("/xl", targets.get(value, "")))[1:]
            for _, tag, found in self._elements("xl/workbook.xml")
            for key, value in found.items()
            if tag == "sheet" and key.endswith(":id")
        }

    def _elements(self, member: str) -> list[tuple[str, str, Attributes]]:
        """Return the parent's name, the name and the attributes of each element in a small member."""
        found, parents = [], [""]

        def start(tag: str, attributes: Attributes) -> None:
            found.append((parents[-1], tag, attributes))
            parents.append(tag)

        for file in self._open(member):
            _parse(file, start, lambda _: parents.__delitem__(-1))
        return found

    def _open(self, member: str) -> Iterator[IO[bytes]]:
        """Yield the member if there is one. Like calamine, ignore case and the kind of slash."""
        with zipfile.ZipFile(self.path) as archive:
            names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
            if name := names.get(member.lower()):
                with archive.open(name) as file:
                    yield file

    def __call__(self, sheet: str) -> SheetDetails:
        details, member = SheetDetails(), self.members.get(sheet, "")
        if self.padding or any(map(_may_be_odd, self._open(member))):
            for file in self._open(member):
                self._walk(file, details)
        return details

    def _walk(self, file: IO[bytes], details: SheetDetails) -> None:
        extent, row, column, inside, is_text = Extent(), -1, -1, "", False

        def start(tag: str, found: Attributes) -> None:
            nonlocal row, column, inside, is_text
            inside = tag
            if tag == "row":
                row, column = int(found.get("r", row + 2)) - 1, -1
            elif tag == "c":
                address, is_text = ADDRESS.fullmatch(found.get("r", "")), found.get("t") == "str"
                row, column = (int(address[2]) - 1, _column_number(address[1])) if address else (row, column + 1)
                if number_format := self.padding.get(found.get("s", "")):
                    details.formats[row, column] = number_format
            elif tag == "f" and not is_text:  # a formula may well give an empty text
                details.unsaved.add((row, column))

        def text(content: str) -> None:
            if inside in ("v", "t") and not content.isspace():
                extent.add(row, column)
                details.unsaved.discard((row, column))

        _parse(file, start, text=text)


def _may_be_odd(file: IO[bytes]) -> bool:
    """Search a sheet's bytes for a sign that it must be parsed, which takes several times as long."""
    rows, letters, rest = 0, {b"A"}, b""
    while block := rest + (more := file.read(BLOCK_BYTES)):
        end = max(0, block.rfind(b"row>")) if more else len(block)
        block, rest = block[:end], block[end:]
        if len(rest) > 8 * BLOCK_BYTES or ((b"<f" in block or b":f" in block) and UNSAVED.search(block)):
            return True
        rows = max([rows, *map(int, ROW_NUMBER.findall(block))])
        letters.update(COLUMN_LETTERS.findall(block))
    return not rows or rows * (max(_column_number(name.decode()) for name in letters) + 1) > MAX_SHEET_CELLS


def xls_details(path: Path) -> dict[str, SheetDetails]:
    """Return the details of each sheet. The format's own limits keep a sheet small, and formulas have values."""
    import xlrd

    found = {}
    with xlrd.open_workbook(path, formatting_info=True, on_demand=True, ragged_rows=True, logfile=StringIO()) as book:
        formats = (book.format_map[style.format_key].format_str or "" for style in book.xf_list)
        padding = {style: text for style, text in enumerate(formats) if pads_with_zeros(text)}
        for sheet in book.sheets() if padding else ():
            places = ((row, column) for row in range(sheet.nrows) for column in range(sheet.row_len(row)))
            styles = ((place, sheet.cell_xf_index(*place)) for place in places)
            found[sheet.name] = SheetDetails({place: padding[style] for place, style in styles if style in padding})
    return found


def ods_details(path: Path) -> dict[str, SheetDetails]:
    """Return the details of each sheet. The file holds each cell as it is shown, from which its format follows."""
    found: dict[str, SheetDetails] = {}
    details, extent = SheetDetails(), Extent()
    row = column = rows = columns = 0
    shown: list[str] | None = None

    def start(tag: str, given: Attributes) -> None:
        nonlocal details, extent, row, column, rows, columns, shown
        if tag == "table":
            details, extent, row = found.setdefault(given.get("table:name", ""), SheetDetails()), Extent(), 0
        elif tag == "table-row":
            column, rows = 0, int(given.get("table:number-rows-repeated", 1))
        elif tag in ("table-cell", "covered-table-cell"):
            columns, kind = int(given.get("table:number-columns-repeated", 1)), given.get("office:value-type")
            shown = [] if kind == "float" else None
            if kind:
                extent.add(row, column)
                extent.add(row + rows - 1, column + columns - 1)
            elif "table:formula" in given:
                details.unsaved.add((row, column))

    def text(content: str) -> None:
        if shown is not None:
            shown.append(content)

    def end(tag: str) -> None:
        nonlocal row, column, shown
        if tag == "table-row":
            row += rows
        elif tag in ("table-cell", "covered-table-cell"):
            if shown and re.fullmatch(r"0\d[\d -]*|\d+(-\d+)+", code := "".join(shown).strip()):
                places = ((row + down, column + right) for down in range(rows) for right in range(columns))
                details.formats.update(dict.fromkeys(places, re.sub(r"\d", "0", code)))
            column, shown = column + columns, None

    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as file:
        _parse(file, start, end, text)
    return found
