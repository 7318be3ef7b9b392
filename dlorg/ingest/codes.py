"""Recognize columns that only look like numbers."""

import re
from collections.abc import Sequence

# Dialling codes, labels such as (1), IP addresses and ids such as EUR1 or 612 345 678 only look like numbers.
CODES = tuple(map(re.compile, (r"\+ ?\d+", r"\(\d+\)", r"\d+-", r"\d+(\.\d+){3}", r"[A-Z]{3}\d+")))
OPEN_YEARS = re.compile(r"(?:1[5-9]|20)\d\d-?")  # as in "2019" and "2021-", for a span without an end
SPACED_ID = re.compile(r"\d{2,3}([ .]\d{3}){2,}")
LETTER_E = re.compile(r"\d+(E\d+)?|\d+e(0\d|\d\d+)")  # wells such as 3E10; programs write 3E+10, and people 3e5
DOTTED = re.compile(r"\d+(\.\d{1,3})?")
# Names under which 1.10 is not 1.1. A cross section is a measure, and so is a rate of caesarean sections.
VERSION_HEADER = re.compile(
    r"(?i:(?!(.*[ _.])?(cross|c|ca?esarean)[ _.]section)(.*[ _.])?(version|release|section|clause))"
)


def are_codes(name: str, values: Sequence[str], *, from_sheet: bool = False) -> bool:
    """Tell whether a column's distinct values, the first of which looks like a number, would lose by becoming one."""
    if SPACED_ID.fullmatch(values[0]) and len(set(map(len, values))) == 1:
        return True
    if any(all(map(code.fullmatch, values)) for code in CODES):
        return True
    joined = "".join(values)
    if "-" in joined and all(map(OPEN_YEARS.fullmatch, values)):
        return True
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
