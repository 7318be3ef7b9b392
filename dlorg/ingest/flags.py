"""Recognize the flags that stand beside figures, and get a column of their own."""

import re
from collections.abc import Sequence
from functools import lru_cache

from dlorg.ingest.spellings import kind_of

# The letters of Eurostat and SDMX. Their m marks only a missing figure; beside a number it is metres or millions.
LETTERS = r"[bcdefnprsuz]{1,3}|[bde]{0,2}i[pu]?|[bdeipu]{0,3}[@|][CNP]|[EPR]"
SIDES = r"(?:(?i:dr|cr)|D[Bb])\.?"  # debit and credit, whose signs depend on whose books they are
SIDE_LETTERS = "[SHDC]"  # the same in German, and in Portuguese or French
NOTE_NUMBER = r"\(?\d\)"
SYMBOLS = r"[(\[][A-Za-z]{1,4}[)\]]|\[(?:note )?\d{1,3}\]|[*†‡]{1,3}|[Eepr]|⁽?[¹²³⁴⁵⁶⁷⁸⁹]⁾?"
# The first group is the figure, and the flag is in the second or the third.
FLAG = rf"^(.*[\d:.%€])(?: ({LETTERS}|m|{SIDE_LETTERS}|{NOTE_NUMBER})| ?({SYMBOLS}|{SIDES}))$"
FLAG_REGEX = re.compile(FLAG)
# Beside every figure, one of these is its unit or its hemisphere.
UNIT_LETTERS = frozenset((" s", " d", " c", " f", " n", " u", "p", " i", " S", " H", " D", " C", " E", " P", " R"))
# A scale, a power of ten, and a letter beside a number without cents, which is no debit or credit.
NO_FLAG = re.compile(r".*\d (?:m|bn)|(?:.*[^\d.,])?10[¹²³⁴⁵⁶⁷⁸⁹]|.*(?<![.,]\d\d) [SHDC]")
SIDE = re.compile(f" ?{SIDES}| {SIDE_LETTERS}")
BALANCE = re.compile(r"\d[.,]\d{3}[.,]\d\d [SDC]$")  # too large for degrees
CENTS = re.compile(r"[.,]\d\d(?!\d)")
FRACTION = re.compile(r"\d[.,]\d")
NUMBERED = re.compile(f" {NOTE_NUMBER}")


def flags_among(values: Sequence[str]) -> set[str]:
    """Return the flags of a column's distinct values, each with the space before it, unless they are something else."""
    found = [FLAG_REGEX.match(value) for value in values]
    flags = {match.string[match.end(1) :] for match in found if match}
    if not flags or any(map(NO_FLAG.fullmatch, values)):
        return set()
    is_unit = len(flags) == 1 and flags <= UNIT_LETTERS and not any(map(BALANCE.search, values))
    is_unit = is_unit or _is_one_side_without_cents(flags, values)
    is_second_figure = any(map(NUMBERED.fullmatch, flags))  # as in a count with its share
    return set() if all(found) and (is_unit or is_second_figure) else flags


def _is_one_side_without_cents(flags: set[str], values: Sequence[str]) -> bool:
    """Tell whether a mark for credit or debit is more likely a unit, as in 12.5 Cr for crores."""
    is_one = len({flag.strip(" .").lower() for flag in flags}) == 1
    return is_one and are_sides(flags) and not any(map(CENTS.search, values))


def cell_kind(cell: str) -> str:
    """Say what a cell holds, as `kind_of` does, but overlook a figure's flag. A year with one may be a name."""
    kind = kind_of(cell)
    return _kind_without_flag(cell) if kind == "text" and len(cell) < 40 and not cell[0].isalpha() else kind


@lru_cache(4096)
def _kind_without_flag(cell: str) -> str:
    figure = found[1] if (found := FLAG_REGEX.match(cell)) else cell
    if figure == ":":
        return ""
    if NO_FLAG.fullmatch(cell) or cell[len(figure) :] in UNIT_LETTERS:  # a depth or a time may name a column
        return "text"
    return "number" if FRACTION.search(figure) and kind_of(figure) == "number" else "text"


def are_sides(flags: set[str]) -> bool:
    """Tell whether some flags mark debit or credit."""
    return any(map(SIDE.fullmatch, flags))
