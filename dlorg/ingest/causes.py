"""Say why a column stays text, and name a value that caused it, as far as everybody may see that value."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple

from dlorg.ingest.codes import VERSION_HEADER, are_codes
from dlorg.ingest.flags import FLAG_REGEX, NO_FLAG
from dlorg.ingest.spellings import DIGIT, Spelling, fits_float, kind_of

CAUSE = "{cause}"  # in a reason, stands for words such as: row 4 holds "about 4"
TOO_PRECISE = (
    f'some numbers have more digits than a 64-bit float holds ({CAUSE}); set its type to "decimal" to round them'
)
SHORT_YEARS = f"if these are dates, their two-digit years are ambiguous ({CAUSE}); set date_format"
NO_FIT = f"some values are out of range, or no real dates ({CAUSE})"
STRAY_CODE = f"mostly numbers, but {CAUSE}, which no number would keep as it is written"
UNREAD_MARKS = f"figures with units, marks or words that are not understood ({CAUSE})"
AMBIGUOUS = {
    ".": f'could have a decimal mark or a thousands separator ({CAUSE}); set decimal = "." or ","',
    "day": f'day and month are ambiguous ({CAUSE}); set date_format, such as "%d/%m/%Y"',
}
TYPED = ("number", "date", "boolean")
CODE = re.compile(r"0\d[\d .]*|\+\d[\d .]{6,}|\d{19,}|\d+(\.\d+){2,}")
SHORT_YEAR = re.compile(r"\d\d?[-/. ](?:\d\d?|[A-Za-z]{3,9})[-/. ]\d\d(?: .*)?")
CODE_HEADER = re.compile(r"(?i:code|zip|postal|phone|\b(plz|cep|fax|dial)\b)")  # whose values need not all be digits
AMOUNT = re.compile(r"\D*\d{1,3}[.,]\d{1,3}\D*|\D*\d[.,]\d{3}[.,]\d\d?\D*")  # too short to be a phone or an identifier
FIGURE = re.compile(r"(?:[^\w\s]{1,2} ?|[^\W\d]{1,3}\.? )?\d+(?:[,' ]\d{3})*[.,]\d+(?:\D{0,10}| \D{1,6}\d\)?)")
MAX_SHOWN_CHARACTERS = 24
FEW_VALUES = 10


class Cause(NamedTuple):
    """A value that keeps its column text, and where it stands."""

    value: str
    row: int = 0  # the first that holds it, counted from 1, or 0 if that is not known
    repeats: bool = False


def why_text(name: str, values: Sequence[str], cells: Sequence[str]) -> tuple[str, str]:
    """Return why a column stays text though it looks like something else, or "", and the odd value if one is plain.

    `values` are its distinct values, and `cells` the clean cells of its first rows.
    """
    values = [*values[:100], *values[100:][-100:]]
    why, odd = _why_mostly_typed(name, values, cells)
    if why or not any(map(FIGURE.fullmatch, values[:5])) or CODE_HEADER.search(name) or VERSION_HEADER.fullmatch(name):
        return why, odd
    others = [value for value in values if kind_of(value) != "number"]
    words = [value for value in others if not FIGURE.fullmatch(value)]
    if not 0 < len(others) <= 0.7 * len(values) or len(words) > len(values) / 5:
        return "", ""
    return UNREAD_MARKS, next(
        (value for value in others if NO_FLAG.fullmatch(value) or not FLAG_REGEX.match(value)), others[0]
    )


def _why_mostly_typed(name: str, values: Sequence[str], cells: Sequence[str]) -> tuple[str, str]:
    with_digits = sum(1 for _ in filter(DIGIT.search, values))
    if with_digits < 0.7 * len(values):  # spares most columns of text the rest
        if len(values) > FEW_VALUES:
            return "", ""
        typed = [value for value in values if kind_of(value) in TYPED]  # few, such as 0 and 1, but in most rows
        if not typed or not _fill_nearly_all(typed, cells):
            return "", ""
        values = [*typed * FEW_VALUES * 3, *values]
    kinds = list(map(kind_of, values))
    kind, count = Counter(kinds).most_common(1)[0]
    if kind not in TYPED or count < 0.7 * len(values) or (kind == "number" and CODE_HEADER.search(name)):
        return "", ""
    if count < len(values):
        return f"mostly {kind}s, but {CAUSE}", next(v for v, own in zip(values, kinds, strict=True) if own != kind)
    if kind == "date":
        if all(map(SHORT_YEAR.fullmatch, values)):
            return SHORT_YEARS, values[0]
        return "" if all(":" in v[:3] for v in values) else f"dates in unknown or mixed spellings ({CAUSE})", ""
    if kind == "boolean" or are_codes(name, values):
        return "", ""
    if codes := set(filter(CODE.fullmatch, values)):  # several of them make it a column of codes
        is_stray = len(codes) == 1 and _fill_nearly_all({*cells} - {"", *codes}, cells)
        return (STRAY_CODE, codes.pop()) if is_stray else ("", "")
    if rounded := next((value for value in values if not fits_float(value)), ""):
        return TOO_PRECISE, rounded
    return f"numbers in mixed spellings or units ({CAUSE})", ""


def _fill_nearly_all(values: Container[str], cells: Sequence[str]) -> bool:
    return sum(cell in values for cell in cells) >= max(20, 0.98 * (len(cells) - cells.count("")))


def odd_one_out(values: Sequence[str], spellings: Sequence[Spelling]) -> str:
    """Return the first value that does not fit the spelling that fits most."""
    values = [*values[:100], *values[100:][-100:]]
    misfits = ([value for value in values if not spelling.regex.fullmatch(value)] for spelling in spellings)
    return (min(misfits, key=len, default=values) or values)[0]


def with_cause(reason: str, cause: Cause, *, personal: bool, column: str = "") -> str:
    """Return the note for a reason. `column` is named where the note is about several."""
    where = (f"row {cause.row:,}" if cause.row else "a row") + (f" of {column}" if column else "")
    return reason.replace(CAUSE, f"{where} holds {'something else' if personal else _show(cause, reason)}")


def _show(cause: Cause, reason: str) -> str:
    """Quote a value in a note, which everybody sees; of one that may be personal, give only the form."""
    value, kind = cause.value, kind_of(cause.value)
    if reason == NO_FIT and kind == "date":  # no such day, so nobody's birthday
        return '"{}"'.format(re.sub(r"\d{4}", "yyyy", value[:MAX_SHOWN_CHARACTERS]))
    has_name = any(word[:1].isupper() and not (word.isupper() and len(word) < 4) for word in re.findall(r"\w+", value))
    has_name |= any(character.isalpha() and character.lower() == character.upper() for character in value)
    harmless = (
        (len(DIGIT.findall(value)) < 4 and not re.search(r"@|\w[._]\w{3}|\d[A-Z]|[^\W\d]\d", value))
        or (kind == "number" and bool(AMOUNT.fullmatch(value)))
    ) and len(value.split()) <= 3
    if harmless and len(value) <= MAX_SHOWN_CHARACTERS and (not has_name or (cause.repeats and " " not in value)):
        return f'"{value}"'
    form = "".join("9" if c.isdigit() else "X" if c.isupper() else "x" if c.isalpha() else c for c in value)
    return f'a value of the form "{form[:MAX_SHOWN_CHARACTERS]}{"…" * (len(form) > MAX_SHOWN_CHARACTERS)}"'
