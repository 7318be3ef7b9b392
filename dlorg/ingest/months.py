"""Read dates whose months are named in any of several languages, by the names in Babel's locale data."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Literal

from dlorg.ingest.spellings import Spelling
from dlorg.sql import literal

LANGUAGES = "de de_AT fr es pt it nl sv da nb fi pl cs sk hr sl ro tr ru uk bg el id ca en"
WEEKDAY = r"(?:(?i:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?i:day)?\.?,? )?"
DAY, MONTH, YEAR = r"(\d\d?)(?:\.|er|º|st|nd|rd|th)?", r"([^-\d\s.,/]{3,12})\.?", r"([12]\d{3})"
# Each pattern, with the numbers of its groups for the day and the month. The year is the third.
ORDERS = {
    rf"{WEEKDAY}{DAY}[-/ ](?:de )?{MONTH},?[-/ ](?:del? )?{YEAR}(?: [гrр]\.)?": (1, 2),  # "3 de mayo de 2024"
    rf"{WEEKDAY}{MONTH} {DAY},? {YEAR}": (2, 1),  # "Tuesday, Sept. 3rd, 2024"
}
TIME = r",? ((?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d)?)"
LAYOUTS = [(re.compile(day + time, re.ASCII), *groups) for day, groups in ORDERS.items() for time in ("", TIME)]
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
    layout = next((layout for layout in LAYOUTS if layout[0].fullmatch(values[0])), None)
    if not layout or not all(found := list(map(layout[0].fullmatch, values))):
        return []
    regex, day_group, month_group = layout
    words = sorted({match[month_group].lower() for match in found if match})
    fitting = [months for months in map(_months, LANGUAGES.split()) if all(word in months for word in words)]
    if len({tuple(months[word] for word in words) for months in fitting}) != 1:
        return []
    groups = (day_group, month_group, 3, 4)
    day, word, year, time = (f"regexp_extract(@, {literal(f'^{regex.pattern}$')}, {group})" for group in groups)
    place = f"list_position([{', '.join(map(literal, fitting[0]))}], lower({word}))"
    month = f"coalesce({list(fitting[0].values())}[{place}], 13)"  # an unknown name must fail, not give null
    date = f"make_date({year}::integer, {month}, {day}::integer)"
    if regex.groups == 3:
        return [Spelling("date", regex.pattern, date)]
    return [Spelling("timestamp", regex.pattern, f"({date} + {time}::time)")]
