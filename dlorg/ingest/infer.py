"""Choose each column's type from some of its values, and say what the other values must be like for it to hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from dlorg.ingest.causes import AMBIGUOUS, CAUSE, Cause, odd_one_out, why_text
from dlorg.ingest.cells import PADDING, clean_all, clean_sql
from dlorg.ingest.codes import are_codes
from dlorg.ingest.flags import FLAG, FLAG_REGEX, are_sides, flags_among
from dlorg.ingest.months import named_month_dates
from dlorg.ingest.spellings import (
    BOOLEAN,
    COMPACT_DATE,
    DATES,
    DOUBTFUL_MARKS,
    MISSING,
    ON_REQUEST,
    POINT_UNITS,
    SCALED_COUNT,
    SHARES,
    UNIT,
    Spelling,
    fits_float,
    fits_float_sql,
    formatted_dates,
    hiding_marks,
    kind_of,
    number_spellings,
    partly_signed,
    signed_behind,
)
from dlorg.records.tables import ColumnType
from dlorg.settings.read import Correction
from dlorg.sql import literal

DATE_HEADER = re.compile(r"(?i:date|datum|fecha|birth|born|joined|created|updated)|_(at|on)$")
LONGEST_MARK = max(map(len, MISSING))
SPREADSHEET_DAYS = range(10_000, 60_000)  # 1927 to 2064
DAY_HEADER = re.compile(r"(?i:(?:.*(?<![ _]to)[ _.])?(?:date|fecha)|data|.*datum)|.*[a-z](?<!To)Date")
FORMULA = '^="([^"]*)"$'  # how programs keep a spreadsheet from taking a code for a number
FORMULA_REGEX = re.compile(FORMULA)


@dataclass(frozen=True)
class Conversion:
    """How one column is converted. `value`, `blank`, `fits`, `quick` and `flag` are SQL."""

    type: ColumnType
    value: str
    blank: str = "false"  # the cell is missing
    fits: str = ""  # what every other cell must satisfy; empty if no cell can change the choice
    quick: str = ""  # a cheaper test, which spares most cells that one
    flag: str = ""  # the flag beside the number, which gets a column of its own
    note: str = ""  # why it stays text, with a gap for the `cause`
    cause: str = ""  # a clean value that keeps it text
    remark: str = ""  # what was assumed in converting it
    unit: str = ""
    respelt: bool = False  # the values were not written in the plain way
    plain: bool = False  # Python can convert the clean cells by their type alone

    @property
    def ambiguous(self) -> bool:
        return self.note in AMBIGUOUS.values()


@dataclass
class ColumnEvidence:
    """The values seen of one column, and the spellings that fit them all."""

    cell: str  # in SQL
    name: str
    correction: Correction
    sample: Sequence[str | None]  # its first rows
    complete: bool  # there are no others
    wanted: ColumnType | None = None
    strings: bool = False  # the file stores the values as text, so they are kept exactly, unless they are dates
    from_sheet: bool = False
    misfits: Sequence[str] = ()  # later cells that broke an earlier conversion

    def __post_init__(self) -> None:
        raws = list(filter(None, dict.fromkeys([*self.sample, *self.misfits])))
        cleaned = clean_all(raws)
        self.cleaned, self.tidy = dict(zip(raws, cleaned, strict=True)), cleaned == raws
        self.flagged = self.has_sides = False
        self._weigh(cleaned)
        if self.values and not self.spellings and self.wanted != "text" and not self.strings:
            self._try_flags(cleaned)

    def _weigh(self, cleaned: Sequence[str]) -> None:
        """Part the cells into values and marks for missing ones, and find the spellings of the values."""
        distinct, stated = list(filter(None, dict.fromkeys(cleaned))), self.correction.missing
        marks = {value for value in distinct if len(value) <= LONGEST_MARK and value.lower() in MISSING}
        marks.update(value for value in stated if value in distinct)
        if not DOUBTFUL_MARKS.isdisjoint(distinct):
            marks |= hiding_marks(set(distinct) - marks)
        self.markers = sorted(marks)
        self.values = [value for value in distinct if value not in marks] if marks else distinct
        self.spellings = self._fitting() if self.values and self.wanted != "text" else []

    def _try_flags(self, cleaned: Sequence[str]) -> None:
        """Take the column for figures with flags beside them, if it is one of numbers without those."""
        if kind_of(FLAG_REGEX.sub(r"\1", self.values[0][:100])) not in ("number", ""):
            return
        if not (flags := flags_among(self.values)):
            return
        self.has_sides = are_sides(flags)
        self._weigh([FLAG_REGEX.sub(r"\1", value) for value in cleaned])
        # Letters beside whole numbers may belong to them, as in the house number 12 b or the resolution 1080p.
        letters = [flag for flag in flags if flag.strip().isalpha()]
        are_long = all(flag[0] == " " for flag in letters) and any(len(value) > 3 for value in self.values)
        are_figures = not letters or self._shows(".") or are_long or self.has_sides or ":" in self.markers
        self.flagged = bool(self.spellings) and self.spellings[0].type in ("integer", "decimal") and are_figures
        if not self.flagged:
            self._weigh(cleaned)

    def _fitting(self) -> list[Spelling]:
        """Return the plainest spelling that fits, and its rival if the other convention fits too."""
        found: list[Spelling] = []
        for spelling in self._candidates():
            rival = not found or spelling.convention not in ("", found[0].convention)
            if rival and all(map(spelling.regex.fullmatch, self.values)):
                found.append(spelling)
                if len(found) == 2 or not self._shows(spelling.convention):
                    break
        if not found and self.wanted in (None, "date", "timestamp"):
            return [spelling for spelling in named_month_dates(self.values) if self.wanted in (None, spelling.type)]
        rounds = found and found[0].type == "decimal" and not self.wanted and not all(map(fits_float, self.values))
        return [] if rounds else found

    def _shows(self, convention: str) -> bool:
        """Tell whether the convention matters to any value: 12 is the same under both decimal marks."""
        if convention not in (".", ","):
            return bool(convention)
        joined = "".join(self.values)
        return "." in joined or "," in joined

    def _candidates(self) -> list[Spelling]:
        first, correction = self.values[0], self.correction
        candidates = list(formatted_dates([correction.date_format])) if correction.date_format else []
        kind = kind_of(first)
        if self.strings and not self.wanted and kind != "date":
            return candidates
        if kind == "number" and (self.wanted or not are_codes(self.name, self.values, from_sheet=self.from_sheet)):
            unit = UNIT.search(first if first != "0" else self.values[-1])
            numbers = number_spellings(unit.group() if unit else "")
            if not unit and any(value[-1] == "-" for value in self.values):
                numbers = (*numbers, *signed_behind())
            if currency := self._opening_currency():
                numbers = (*numbers, *partly_signed(currency))
            if self._are_compact_dates():
                candidates.append(COMPACT_DATE)
            candidates += [spelling for spelling in numbers if correction.decimal in (None, spelling.convention)]
        if first[0].isdigit() and {value[-1] for value in self.values} >= {"K", "M"} and self._shows("."):
            candidates.append(SCALED_COUNT)
        candidates += {"date": DATES, "boolean": (BOOLEAN,)}.get(kind, ())
        if self.wanted:
            return [spelling for spelling in (*candidates, *ON_REQUEST) if spelling.type == self.wanted]
        return candidates

    def _opening_currency(self) -> str:
        """Return the currency of the first amount, even a blank one such as "$ -". It may stand for those below."""
        cells = (cell for cell in self.cleaned.values() if cell.lower() not in MISSING or UNIT.search(cell))
        unit = UNIT.search(next(filter(None, cells), ""))
        return unit.group() if unit and unit.group() not in SHARES else ""

    def _are_compact_dates(self) -> bool:
        """Tell whether the values are days such as 20240131, under a name that says so."""
        if len(self.values[0]) != 8 or not DAY_HEADER.fullmatch(self.name):
            return False
        try:
            return all(len(value) == 8 and date.fromisoformat(value) for value in self.values)
        except ValueError:
            return False

    def doubts_point(self, proofs: frozenset[str], *, localized: bool) -> bool:
        """Tell whether its points may well part thousands, whatever mark such files usually have."""
        if len(self.spellings) < 2 or self.spellings[0].convention != ".":
            return False
        if not any(re.search(r"\d\.\d", value) for value in self.values):
            return False
        unit = self.spellings[0].unit
        if unit not in POINT_UNITS:
            return True
        has_whole = any("." not in value and re.search("[1-9]", value) for value in self.values)
        return localized and has_whole and ("," in proofs or (unit not in SHARES and _may_be_thousands(self.values)))

    @property
    def proof(self) -> str:
        """The convention that this column alone settles, if any."""
        convention = self.spellings[0].convention if len(self.spellings) == 1 else ""
        return convention if self._shows(convention) else ""

    def choose(self, conventions: set[str]) -> Conversion:
        """Choose the conversion; `conventions` are those that the rest of the file follows."""
        if self.wanted == "text":
            return self.as_text()
        if self.values and not self.spellings:
            return self._unconverted()
        # Clean cells skip the cleaning. If a later one needs it, that one does not fit, and is seen then.
        whole = self.cell if self.tidy else clean_sql(self.cell)
        text = f"regexp_replace({whole}, {literal(FLAG)}, '\\1')" if self.flagged else whole
        blank = f"{text} is null" + (f" or {text} in ({_listed(self.markers)})" if self.markers else "")
        if not self.values:
            return replace(self.as_text(), fits=blank)
        if len(self.spellings) > 1 and self.spellings[0].unit not in ("", "%") and self._has_point_before_unit():
            conventions = conventions - {"."}  # those who write 1.250 kr. mostly mean over a thousand
        spellings = [spelling for spelling in self.spellings if spelling.convention in conventions]
        spellings = spellings if len(spellings) == 1 else self.spellings
        fits = " and ".join(f"regexp_full_match({text}, {literal(spelling.pattern)})" for spelling in spellings)
        if len(spellings) > 1:
            unclear = next((value for value in self.values if "." in value or "," in value), self.values[0])
            return replace(self.as_text(AMBIGUOUS[spellings[0].convention], unclear), fits=f"({blank} or {fits})")
        spelling = spellings[0]
        value, quick = (sql.replace("@", text) for sql in (spelling.parse, spelling.quick))
        if self.complete:  # every cell has been matched already
            fits = "true"
        elif spelling.type == "decimal" and not self.wanted:
            fits = f"if({fits}, {fits_float_sql(text, value)}, false)"
        if self.complete or self.markers or self.correction.missing:  # the quick test takes every cell for a number
            quick = ""
        flag = f"regexp_replace({whole}, {literal(FLAG)}, '\\2\\3')"
        return Conversion(
            spelling.type,
            value,
            blank,
            fits,
            quick,
            flag=f"nullif({flag}, {whole})" if self.flagged else "",
            remark=self._remark(spelling),
            unit=spelling.unit,
            respelt=bool(spelling.remark) or spelling.type in ("date", "timestamp"),
            plain=spelling.plain and self.complete and not self.flagged,
        )

    def _has_point_before_unit(self) -> bool:
        return any(re.match(r"[-−+( ]*\d+\.\d", value) for value in self.values)

    def as_text(self, note: str = "", cause: str = "") -> Conversion:
        text, remark = self.cell, ""
        if not (self.tidy and self.complete):
            text = f"nfc_normalize({exact_text(text)})" if self.strings else clean_sql(text)
        if not self.strings and '="' in "".join(self.values) and any(map(FORMULA_REGEX.match, self.values)):
            text, note = f"nullif(regexp_replace({text}, {literal(FORMULA)}, '\\1'), '')", ""
            remark = "the formula marks around its codes are removed"
        plain = self.complete and (self.tidy or not self.strings) and not (remark or self.correction.missing)
        if self.strings and not self.wanted and self.values and all(kind_of(one) == "number" for one in self.values):
            remark = "stored as text, and so kept; set its type to read numbers"
        text = _without(text, self.correction.missing)
        return Conversion("text", text, note=note, cause=cause if note else "", remark=remark, plain=plain)

    def _remark(self, spelling: Spelling) -> str:
        remarks = [spelling.remark, "the flags beside its numbers have a column of their own" if self.flagged else ""]
        if self.flagged and self.has_sides:
            remarks.append("debit and credit give the numbers no sign")
        if markers := [marker for marker in self.markers if marker not in self.correction.missing]:
            remarks.append(f"{', '.join(markers)} read as missing")
        if spelling.type == "integer" and not self.wanted and DATE_HEADER.search(self.name):
            days = (value.isdigit() and int(value) in SPREADSHEET_DAYS for value in self.values)
            remarks.append('may be spreadsheet dates; if so, set its type to "date"' if all(days) else "")
        return "; ".join(filter(None, remarks))

    def _unconverted(self) -> Conversion:
        """Keep a column whose values fit no spelling, with the reason if it looks like more than text."""
        if self.wanted:
            why = f"not every value is of the type {self.wanted} ({CAUSE}); list what stands for no value under missing"
            odd = ""
        else:
            why, odd = why_text(self.name, self.values, self._cells())
        if not why or (self.strings and "numbers in" in why):
            return self.as_text()
        plain = () if self.wanted else number_spellings()  # the candidates may all bear the unit of the odd value
        return self.as_text(why, odd or odd_one_out(self.values, [*self._candidates(), *plain]))

    def _cells(self) -> list[str]:
        return [self.cleaned[raw] if raw else "" for raw in self.sample]

    def locate(self, value: str) -> Cause:
        """Say where a clean value stands, if it is among the first rows."""
        cells = self._cells()
        return Cause(value, cells.index(value) + 1, cells.count(value) > 1) if value in cells else Cause(value)


def _may_be_thousands(values: Sequence[str]) -> bool:
    """Tell whether values such as 1.200 and 987 make sense as counts on both sides of a thousand.

    Few who write 1.200 for 1.2 write 987 without zeros. But 3.500 beside a whole number of its own size is a fraction.
    """
    parts = [found.groups() for value in values if (found := re.search(r"(\d+)(?:\.(\d+))?", value))]
    fractions = {fraction for _, fraction in parts if fraction}
    largest_whole = max((int(whole) for whole, fraction in parts if not fraction), default=0)
    least_pointed = min((int(whole) for whole, fraction in parts if fraction), default=0)
    are_alike = largest_whole < 100 and largest_whole <= 10 * least_pointed and "000" not in fractions
    return any(fraction.endswith("0") for fraction in fractions) and not are_alike


def declared_conversion(cell: str, kind: ColumnType, misfits: Sequence[str], missing: Sequence[str]) -> Conversion:
    """Keep a type that the file states, given the `misfits`: those of its values that our type cannot hold."""
    if kind == "decimal" and misfits:
        return Conversion(kind, f"if(isfinite({cell}), {cell}, null)", remark="NaN or infinity read as missing")
    if kind == "decimal":
        return Conversion(kind, cell, f"{cell} is null", f"isfinite({cell})")
    if kind in ("date", "timestamp") and misfits:
        finer = next((value for value in misfits if re.search(r"\.\d{7}", value)), "")
        why = "its times are finer than a microsecond" if finer else "some dates lie outside the years 1 to 9999"
        return Conversion("text", f"{cell}::varchar", note=f"{why} ({CAUSE})", cause=finer or misfits[0])
    if kind in ("date", "timestamp"):
        fits = f"coalesce(year({cell}) between 1 and 9999, false) and {cell}::{kind} = {cell}"
        return Conversion(kind, f"{cell}::{kind}", f"{cell} is null", fits)
    return Conversion(kind, _without(exact_text(cell), missing) if kind == "text" else cell)


def exact_text(cell: str) -> str:
    """Return SQL for a text as it is stored, but without NUL characters, or null if it is blank."""
    plain, bare = f"{cell} >= '!' and not contains({cell}, chr(0))", f"replace({cell}, chr(0), '')"
    return f"case when {plain} then {cell} when trim({bare}, {literal(PADDING)}) <> '' then {bare} end"


def _without(text: str, missing: Sequence[str]) -> str:
    return f"if({text} in ({_listed(missing)}), null, {text})" if missing else text


def _listed(texts: Sequence[str]) -> str:
    return ", ".join(map(literal, texts))
