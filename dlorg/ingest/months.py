"""Read dates whose months are named in other languages than English, by the names in Babel's locale data."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Literal

from dlorg.ingest.spellings import Spelling
from dlorg.sql import literal

LANGUAGES = "de de_AT fr es pt it nl sv da nb fi pl cs sk hr sl ro tr ru uk bg el id ca en"
# The day, the month and the year, as in "14 févr. 2024", "1. März 2024" and "3 de mayo de 2024".
NAMED_MONTH = r"(\d\d?)(?:\.|er|º)?[-/ ](?:de )?([^-\d\s.,/]{3,12})\.?,?[-/ ](?:del? )?([12]\d{3})(?: [гrр]\.)?"
NAMED_MONTH_REGEX = re.compile(NAMED_MONTH, re.ASCII)
WIDTHS: tuple[Literal["wide", "abbreviated"], ...] = ("wide", "abbreviated")
CONTEXTS: tuple[Literal["format", "stand-alone"], ...] = ("format", "stand-alone")


@cache
def _months(language: str) -> dict[str, int]:
    """Return the number of each month under its names, and under those starts of them that no other month shares."""
    from babel.dates import get_month_names

    names = {
        name.lower().removeprefix("de ").rstrip("."): number
        for width in WIDTHS
        for context in CONTEXTS
        for number, name in get_month_names(width, context, language).items()
    }
    names |= {"mrz": 3} if language == "de" else {}  # as Excel abbreviates it
    starts = {(name[:length], number) for name, number in names.items() for length in (3, 4)}
    shared = [start for start, _ in starts]
    return {start: number for start, number in sorted(starts) if shared.count(start) == 1} | names


def named_month_dates(values: Sequence[str]) -> list[Spelling]:
    """Return the spelling of these dates, unless no language has all their months, or two differ on one."""
    if not NAMED_MONTH_REGEX.fullmatch(values[0]) or not all(found := list(map(NAMED_MONTH_REGEX.fullmatch, values))):
        return []
    words = sorted({match[2].lower() for match in found if match})
    fitting = [months for months in map(_months, LANGUAGES.split()) if all(word in months for word in words)]
    if len({tuple(months[word] for word in words) for months in fitting}) != 1:
        return []
    day, word, year = (f"regexp_extract(@, {literal(NAMED_MONTH)}, {group})" for group in (1, 2, 3))
    place = f"list_position([{', '.join(map(literal, fitting[0]))}], lower({word}))"
    month = f"coalesce({list(fitting[0].values())}[{place}], 13)"  # an unknown name must fail, not give null
    return [Spelling("date", NAMED_MONTH, f"make_date({year}::integer, {month}, {day}::integer)")]
