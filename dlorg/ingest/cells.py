"""A table's cells before they have types: what every format is read into."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

from dlorg.records.tables import ColumnType, ForeignKey, Partition
from dlorg.sql import literal

SAMPLE_ROWS = 1000
SAMPLE_CHARACTERS = 2_000_000
MAX_NAME_CHARACTERS = 1000
MAX_CAPTION_CHARACTERS = 2000
MAX_PART_CHARACTERS = 80
LINES_NAMED = 5
MAX_NOTES = 20
PADDING = " \t\r\n\x1a\ufeff\u200b\u3000"  # DOS programs end a file with \x1a

# Latin, Greek, Cyrillic, punctuation, kana, Han and Hangul that `clean` leaves alone, whatever stands beside them.
SETTLED = (
    "\x01-\x9f\xa1-\u02ff\u0388-\u0482\u2010-\u202e\u2030-\u20cf"
    "\u3001-\u3029\u3041-\u3096\u30a0-\u30ff\u4e00-\u9fff\uac00-\ud7a3"
)
ACCENT = "[\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f]"
# A word with an accent, or in Greek or Cyrillic. A lone letter is a symbol, as in μg and Å.
ACCENTED = re.compile(rf"{ACCENT}[^\W\d_]|[^\W\d_]{ACCENT}|[\u0386-\u04ff]{{3}}")

Sample = list[Sequence[str | None]]

_scratch_numbers = count()


class Remarks:
    """What a reader has to say about a table, and the lines that it kept out of it."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.review: Path | None = None
        self.rows_set_aside = 0
        self._notes: list[str] = []
        self._caption: list[str] = []
        self._lines: dict[str, list[int]] = {}
        self._counts: dict[str, int] = {}

    def note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.append(text)

    def note_line(self, line: int, what: str) -> None:
        self._counts[what] = self._counts.get(what, 0) + 1
        if self._counts[what] <= LINES_NAMED:
            self._lines.setdefault(what, []).append(line)

    def set_aside(self, line: int, what: str, cells: Sequence[str]) -> None:
        self.note_line(line, f"{what}, kept for review")
        self.rows_set_aside += 1
        self.keep(line, what, cells)

    def keep(self, line: int, what: str, cells: Sequence[str]) -> None:
        self.review = self.review or scratch_file(self.scratch)
        with self.review.open("a", encoding="utf-8", errors="backslashreplace") as file:
            print(json.dumps({"line": line, "why": what, "cells": list(cells)}, ensure_ascii=False), file=file)

    def absorb(self, path: str, notes: list[str], rows_set_aside: int, review: Path | None) -> None:
        """Take over the remarks on one file of a partitioned folder."""
        for text in notes:
            if not any(note.endswith(f", {text}") for note in self._notes) or text.startswith("line"):
                self.note(f"{path}, {text}" if len(self._notes) < MAX_NOTES else "further files have notes too")
        self.rows_set_aside += rows_set_aside
        if review:
            self.review = self.review or scratch_file(self.scratch)
            with review.open(encoding="utf-8") as lines, self.review.open("a", encoding="utf-8") as file:
                file.writelines(f'{{"file": {json.dumps(path)}, {line[1:]}' for line in lines)

    def add_caption(self, cells: Iterable[str]) -> None:
        self._caption.append(_without_contacts(" ".join(cells)[:MAX_CAPTION_CHARACTERS]))

    @property
    def caption(self) -> str:
        return "\n".join(self._caption)[:MAX_CAPTION_CHARACTERS]

    @property
    def notes(self) -> list[str]:
        return [*self._notes, *(f"{self._name_lines(what)}: {what}" for what in self._lines)]

    def _name_lines(self, what: str) -> str:
        total = self._counts[what]
        more = f" and {total - LINES_NAMED:,} more" if total > LINES_NAMED else ""
        return f"line{'s' if total > 1 else ''} {', '.join(map(str, self._lines[what]))}{more}"


class Label(NamedTuple):
    """What a file says about one of its columns."""

    description: str = ""
    unit: str = ""
    note: str = ""  # why it stayed text when the file was read alone
    field_id: str = ""


@dataclass
class Cells:
    """One table of a file, before its types are chosen."""

    source: str  # an SQL relation with the columns c0, c1, ..., which are text unless `declared` says otherwise
    names: list[str]  # as found: empty and repeated ones too
    sample: Sample  # the first rows, which may be short
    remarks: Remarks
    declared: dict[int, ColumnType] = field(default_factory=dict)  # the types that the file itself states
    decimal: str | None = "."  # the mark that files of this kind usually have
    localized: bool = False  # its format leaves the spelling of numbers to the writer
    complete: bool = False  # the sample is the whole table
    strings: set[int] = field(default_factory=set)  # stored as text in a format without dates: text, or else dates
    from_sheet: bool = False  # so a fraction that ends in a zero was typed in as text
    corrected: bool = False  # the corrections for spellings have been applied already
    header_end: int = 0  # the last line above the rows
    title: str = ""  # tells it from the other tables of its sheet or text file
    description: str = ""
    labels: dict[str, Label] = field(default_factory=dict)  # these three use the names as found
    primary_key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    partition_columns: tuple[str, ...] = ()
    partitions: tuple[Partition, ...] = ()


def localize(cells: Cells, *, by_names: bool) -> Cells:
    """Mark a table of a text file or page. Accented names suggest decimal commas, so then no mark is the usual one."""
    cells.localized = True
    if by_names and sum(1 for name in cells.names if ACCENTED.search(name)) > (len(cells.names) > 3):
        cells.decimal = None
    return cells


Part = tuple[str, Callable[[], list[Cells]]]  # the name of a sheet or table, and how to read the tables in it


def scratch_file(scratch: Path) -> Path:
    """Return a new path in the scratch folder, which is one reader's own."""
    return scratch / str(next(_scratch_numbers))


def _without_contacts(text: str) -> str:
    """Make one line that everybody may see. A footnote often says whom to write to or ring."""
    return re.sub(r"\S+@\S+|\+?\(?\d(?:[ ().-]{0,2}\d){8,}", "…", " ".join(whole_characters(text).split()))


def part_name(title: str) -> str:
    """Make a table's title fit to end its path."""
    return " ".join(re.sub(r"[/\\#\x00-\x1f]", " ", _without_contacts(title[:1000])).split())[
        :MAX_PART_CHARACTERS
    ].strip()


def clean(text: str) -> str:
    """Undo what saving adds to a value: padding, no-break spaces, accents stored apart from their letters."""
    text = text.replace("\0", "")
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.replace("\xa0", " ").replace("\u202f", " "))
    return text.strip(PADDING)


def clean_all(texts: Sequence[str]) -> list[str]:
    """`clean` for many cells, of which few need more than stripping."""
    joined = "\n".join(texts)
    if "\0" in joined or not (joined.isascii() or _is_normal(joined)):
        return [clean(text) for text in texts]
    return [text.strip(PADDING) for text in texts]


def _is_normal(text: str) -> bool:
    return "\xa0" not in text and "\u202f" not in text and unicodedata.is_normalized("NFC", text)


def clean_sql(cell: str) -> str:
    """`clean` in SQL, giving NULL for an empty cell. Normalizing is slow, and the first branch spares most cells."""
    inner = (
        f"if(strlen({cell}) = length({cell}), not contains({cell}, chr(0)), regexp_full_match({cell}, '[{SETTLED}]*'))"
    )
    plain = f"{cell} >= '!' and {cell}[-1] >= '!' and {inner}"
    spaced = f"replace(replace(replace({cell}, chr(0), ''), chr(160), ' '), chr(8239), ' ')"
    return f"case when {plain} then {cell} else nullif(trim(nfc_normalize({spaced}), {literal(PADDING)}), '') end"


def name_columns(found: Sequence[str]) -> list[str]:
    """Make names that are printable, not empty, and distinct even to SQL, which ignores case."""
    tidy = [" ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", clean(name)).split())[:MAX_NAME_CHARACTERS] for name in found]
    reserved = {name.lower() for name in tidy}
    copies: dict[str, int] = {}
    names = []
    for place, given in enumerate(tidy, 1):
        name = stem = whole_characters(given) or f"column{place}"
        key = stem.lower()
        while name.lower() in copies or (name.lower() in reserved and (name != stem or not given)):
            copies[key] = copies.get(key, 1) + 1
            name = f"{stem}_{copies[key]}"
        copies[name.lower()] = 1
        names.append(name)
    return names


def whole_characters(text: str) -> str:
    """Replace lone surrogates, which JSON can spell and UTF-8 cannot."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)
