"""Recognize columns that only look like numbers, and say why a column stays text."""

import re
from collections import Counter
from collections.abc import Sequence

from dlorg.ingest.spellings import fits_float, kind_of

DIGIT = re.compile(r"\d")
SHORT_YEAR = re.compile(r"\d\d?[-/. ](?:\d\d?|[A-Za-z]{3,9})[-/. ]\d\d(?: .*)?")
# Dialling codes, labels such as (1), IP addresses and ids such as 612 345 678 only look like numbers.
CODES = tuple(map(re.compile, (r"\+\d+", r"\(\d+\)", r"\d+-", r"\d+(\.\d+){3}")))
SPACED_ID = re.compile(r"\d{2,3}([ .]\d{3}){2,}")
LETTER_E = re.compile(r"\d+(E\d+)?|\d+e(0\d|\d\d+)")  # wells such as 3E10; programs write 3E+10, and people 3e5
DOTTED = re.compile(r"\d+(\.\d{1,3})?")
VERSION_HEADER = re.compile(r"(?i:(.*[ _.])?(version|release|section|clause))")  # where 1.10 is not 1.1
CODE_HEADER = re.compile(r"(?i:code|zip|postal|phone|\b(plz|cep|fax|dial)\b)")  # whose values need not all be digits
TOO_PRECISE = 'some numbers have more digits than a 64-bit float holds; set its type to "decimal" to round them'
SHORT_YEARS = 'if these are dates, their two-digit years are ambiguous; set date_format, such as "%d/%m/%y"'
MAX_SHOWN_CHARACTERS = 24


def are_codes(name: str, values: Sequence[str], *, from_sheet: bool = False) -> bool:
    """Tell whether a column's distinct values, the first of which looks like a number, would lose by becoming one."""
    if SPACED_ID.fullmatch(values[0]) and len(set(map(len, values))) == 1:
        return True
    if any(all(map(code.fullmatch, values)) for code in CODES):
        return True
    joined = "".join(values)
    if "." not in joined:
        return ("E" in joined or "e" in joined) and all(map(LETTER_E.fullmatch, values))
    if VERSION_HEADER.fullmatch(name):
        return True
    # Amounts have one number of decimals, or no trailing zeros. Outline numbers have both 1.1 and 1.10.
    padded = [value for value in values if value[-1] == "0" and "." in value and value.rstrip("0")[-1:] != "."]
    if not padded or len({len(value.partition(".")[2]) for value in values}) == 1:
        return False
    if not all(map(DOTTED.fullmatch, values)):
        return False
    return from_sheet or (_is_outline(values) and not {value.rstrip("0") for value in padded}.isdisjoint(values))


def _is_outline(values: Sequence[str]) -> bool:
    """Tell whether few values are amiss for an outline, in which 1.50 would follow 1.49, and 1.05 is none."""
    pairs = [value.partition(".")[::2] for value in values]
    if any(minor.startswith("0") and len(minor) > 1 for _, minor in pairs):
        return False
    return max(int(minor or 0) for _, minor in pairs) <= max(20, len(values))


def why_text(name: str, values: Sequence[str], cells: Sequence[str], *, personal: bool) -> str:
    """Explain a column that stays text though it looks like something else, or return "".

    `values` are its distinct values, and `cells` the clean cells of its first rows.
    """
    values = [*values[:100], *values[100:][-100:]]
    if sum(1 for _ in filter(DIGIT.search, values)) < 0.7 * len(values):  # spares most columns of text the rest
        return ""
    kinds = list(map(kind_of, values))
    kind, count = Counter(kinds).most_common(1)[0]
    if kind not in ("number", "date") or count < 0.7 * len(values):
        return ""
    if kind == "number" and CODE_HEADER.search(name):
        return ""
    if count < len(values):
        odd = next(value for value, own in zip(values, kinds, strict=True) if own != kind)
        where = f"row {cells.index(odd) + 1}" if odd in cells else "a later row"
        what = "something else" if personal else _show(odd, repeats=cells.count(odd) > 1)
        return f"mostly {kind}s, but {where} holds {what}"
    if kind == "date":
        if all(map(SHORT_YEAR.fullmatch, values)):
            return SHORT_YEARS
        return (
            "" if all(":" in value[:3] for value in values) else f"dates in unknown or mixed spellings{_forms(values)}"
        )
    if are_codes(name, values) or any(re.fullmatch(r"[+0]\d[\d .]*|\d{19,}|\d+(\.\d+){2,}", value) for value in values):
        return ""
    if not all(map(fits_float, values)):
        return TOO_PRECISE
    return f"numbers in mixed spellings or units{_forms(values)}"


def _show(value: str, *, repeats: bool) -> str:
    """Quote a value in a note, which everybody sees; of one that may be personal, give only the form."""
    has_name = any(word[:1].isupper() and not (word.isupper() and len(word) < 4) for word in re.findall(r"\w+", value))
    has_name |= any(character.isalpha() and character.lower() == character.upper() for character in value)
    harmless = (
        len(DIGIT.findall(value)) < 4
        and not re.search(r"@|\w[._]\w{3}|\d[A-Z]|[^\W\d]\d", value)
        and len(value.split()) <= 3
    )
    if harmless and len(value) <= MAX_SHOWN_CHARACTERS and (not has_name or (repeats and " " not in value)):
        return f'"{value}"'
    return f'a value of the form "{_form(value)}"'


def _form(value: str) -> str:
    shown = "".join("9" if c.isdigit() else "X" if c.isupper() else "x" if c.isalpha() else c for c in value)
    return shown[:MAX_SHOWN_CHARACTERS] + "…" * (len(shown) > MAX_SHOWN_CHARACTERS)


def _forms(values: Sequence[str]) -> str:
    """Name the commonest and the rarest form of the values, if they differ in more than the number of digits."""
    forms = {re.sub("9+", "9", form): form for form in map(_form, values)}
    counts = Counter(re.sub("9+", "9", _form(value)) for value in values).most_common()
    return f', such as "{forms[counts[0][0]]}" and "{forms[counts[-1][0]]}"' if len(counts) > 1 else ""
