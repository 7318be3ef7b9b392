"""Recognize names with their descriptions, in the rows of a table or in lines of text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dlorg.documentation import vocabulary as words
from dlorg.documentation.names import name_key, name_words
from dlorg.documentation.passages import Field
from dlorg.documentation.prose import one_line

LONGEST_NAME = 100
WIDEST_GUESSED = 6  # columns
SEPARATOR = r"\s*[:：=|]\s*|\s+[-–—]+>?\s+|\s*[–—→]\s*|\t+|\s{2,}|\s*\.{3,}\s*"
ENTRY = re.compile(rf"(?:[-*•|]\s*|\d{{1,3}}[.)]\s+)?(\S.{{0,{LONGEST_NAME}}}?)(?:{SEPARATOR})(\S.*)")
AFTER_NAME = re.compile(rf"(\s*[(\[][^)\]]*[)\]](?=\s*[:–—-]))?(?:{SEPARATOR}|\s+)(\S.*)")
VALUE = re.compile(r"""(?:"[^"]*"|'[^']*'|[\W\d]*\d[\W\d]*|true|false|null)[,;]?|.*[{\[]""")
BRACKETED = re.compile(r"\s*[(\[][^)\]]*[)\]]$")


class Layout(NamedTuple):
    """The positions, in a table that lists columns, of what it says about each."""

    name: int
    description: int
    unit: int | None
    table: int | None
    is_of_columns: bool  # its header calls the names columns, fields or variables


def layout_of(header: Sequence[str]) -> Layout | None:
    """Return the layout that a header spells out, if it has both a name and a description."""
    described = _position(header, words.DESCRIPTION, words.TABLE)
    described = _position(header, words.REMARK) if described is None else described
    named = _position(header, words.COLUMN, words.DESCRIPTION | words.REMARK | words.DETAIL | words.UNIT)
    name = _position(header, words.NAME, words.TABLE) if named is None else named
    if described is None or name is None or name == described:
        return None
    return Layout(name, described, _position(header, words.UNIT), _table_position(header), named is not None)


def guess_layout(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Layout | None:
    """Return a table's layout in any language: the names come first, and the longest texts describe them."""
    if layout := layout_of(header):
        return layout
    if len(header) > WIDEST_GUESSED and _position(header, words.DESCRIPTION) is None:  # it shows some of the rows
        return None
    columns = [[row[at] for row in rows if at < len(row)] for at in range(len(header))]
    name = next((at for at, cells in enumerate(columns) if not all(cell.isdigit() for cell in cells)), 0)
    unit = _position(header, words.UNIT)
    others = [
        at
        for at, cells in enumerate(columns)
        if at > name and at != unit and not words.has_word(header[at], words.DETAIL)
        if 2 * sum(not is_type(cell) and any(map(str.isalpha, cell)) for cell in cells) > len(cells)
    ]
    described = _position(header, words.DESCRIPTION)
    if described is None or described == name:
        described = max(others, key=lambda at: sum(map(len, columns[at])), default=None)
    if described is None and len(header) == 2 and name_key(header[1]) in words.SOURCE:
        described = 1
    return None if described is None else Layout(name, described, unit, None, False)


def field_in(row: Sequence[str], layout: Layout) -> Field | None:
    name, description, unit = (one_line(row[at]) if at is not None and at < len(row) else "" for at in layout[:3])
    return Field(name=name, description=description, unit=unit.strip("-–—")) if name else None


def field_in_line(line: str, marked: Sequence[str] = ()) -> Field | None:
    """Read a line such as `price (float): in euros`. After a name in code or bold, a space is separator enough."""
    line = line.strip().removesuffix("|").rstrip()
    lead = max((name for name in marked if line.startswith(name)), key=len, default="").rstrip(":")
    if lead and (found := AFTER_NAME.fullmatch(line[len(lead) :])):
        name, description = lead, found[2]
    elif (found := ENTRY.fullmatch(line)) and not found[2].startswith("//"):
        name, description = found[1].strip("`'\"* "), found[2]
    else:
        return None
    while (typed := ENTRY.fullmatch(description)) and is_type(typed[1]):
        description = typed[2]
    is_name = len(name.split()) <= 8 and any(map(str.isalnum, name))
    return Field(name=name, description="" if is_type(description) else one_line(description)) if is_name else None


def spellings(name: str) -> list[str]:
    """Return the columns that a list's entry may stand for, if none has its very name: `lat, lon`, `price (EUR)`."""
    bare = BRACKETED.sub("", name)
    return [bare, *re.split(r"\s*[,;]\s*|\s+(?:/|&|and)\s+", bare)]


def are_values(descriptions: Sequence[str]) -> bool:
    """Return whether the entries of a list show a row's values, as in `"lat": -10.8,`, and describe nothing."""
    return 5 * sum(bool(VALUE.fullmatch(text)) for text in descriptions) >= 2 * len(descriptions)


def is_type(text: str) -> bool:
    found = [word for word in name_words(text) if not word.isdigit()]
    return len(found) == 1 and found[0] in words.TYPES and (text.islower() or text.isupper())


def _position(header: Sequence[str], wanted: frozenset[str], unless: frozenset[str] = frozenset()) -> int | None:
    found = [
        at
        for at, name in enumerate(header)
        if len(name_words(name)) <= 4 and not re.fullmatch(r"column\d+", name)  # so a column without a name is called
        if words.has_word(name, wanted) and not words.has_word(name, unless)
    ]
    return min(found, key=lambda at: name_key(header[at]) in ("label", "etiqueta"), default=None)


def _table_position(header: Sequence[str]) -> int | None:
    allowed = words.TABLE | words.NAME | words.FILLERS | words.DATA
    found = (at for at, name in enumerate(header) if words.has_word(name, words.TABLE))
    return next((at for at in found if allowed.issuperset(name_words(header[at]))), None)
