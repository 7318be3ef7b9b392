"""Read dates whose months are named in any of several languages, by the names in Babel's locale data."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

from dlorg.ingest.spellings import Spelling
from dlorg.sql import literal

LANGUAGES = "de de_AT fr es pt it nl sv da nb fi pl cs sk hr sl ro tr ru uk bg el id ca hu en"
WEEKDAY = r"(?:(?i:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?i:day)?\.?,? )?"
DAY, MONTH, YEAR = r"(\d\d?)(?:\.|er|º|st|nd|rd|th)?", r"([^-\d\s.,/]{3,12})\.?", r"([12]\d{3})"
DAY_FIRST = rf"{DAY}[-/ ](?:de )?{MONTH},?[-/ ](?:del? )?{YEAR}(?: ?[гrр]\.)?"  # "3 de mayo de 2024"
# Each pattern, with the numbers of its groups for the day, the month and the year.
ORDERS = {
    WEEKDAY + DAY_FIRST: (1, 2, 3),
    rf"{WEEKDAY}{MONTH} {DAY},? {YEAR}": (2, 1, 3),  # "Tuesday, Sept. 3rd, 2024"
    rf"{YEAR}\.?[- ]{MONTH}[- ]{DAY}": (3, 2, 1),  # "2024. január 15."
}
BEFORE_TIME = r",? (?:(?:at|à|om|um|às|a las|alle|kl\.|-) )?"
# Each pattern of a time of day, with SQL for its value.
TIMES = {
    "": "",
    BEFORE_TIME + r"((?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d)?)(?: (?:GMT|UTC|\+0000|Uhr))?": "{}::time",
    BEFORE_TIME + r"((?:0?[1-9]|1[0-2]):[0-5]\d(?::[0-5]\d)? ?[AaPp][Mm])": (
        "strptime(upper(replace({}, ' ', '')), ['%I:%M%p', '%I:%M:%S%p'])::time"
    ),
}
AFTER_A_WORD = re.compile(rf"([^\d\s.,]+)\.?,? (?:den )?{DAY_FIRST}", re.ASCII)


class Layout(NamedTuple):
    regex: re.Pattern[str]
    groups: tuple[int, int, int]
    time: str


def _layouts(orders: dict[str, tuple[int, int, int]]) -> list[Layout]:
    return [
        Layout(re.compile(day + time, re.ASCII), groups, value)
        for day, groups in orders.items()
        for time, value in TIMES.items()
    ]


LAYOUTS = _layouts(ORDERS)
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


@cache
def _weekdays(language: str) -> frozenset[str]:
    from babel.dates import get_day_names

    return frozenset(
        name.lower().rstrip(".") for width in WIDTHS for name in get_day_names(width, locale=language).values()
    )


def _layouts_with_weekday(value: str) -> list[Layout]:
    """Return the layouts that start with a day of the week, in the languages in which this value does."""
    if not (found := AFTER_A_WORD.match(value)):
        return []
    names = {name for days in map(_weekdays, LANGUAGES.split()) if found[1].lower() in days for name in days}
    words = "|".join(sorted(names | {name.capitalize() for name in names}))
    return _layouts({rf"(?:{words})\.?,? (?:den )?{DAY_FIRST}": (1, 2, 3)}) if names else []


def named_month_dates(values: Sequence[str]) -> list[Spelling]:
    """Return the spelling of these dates, unless no language has all their months, or two differ on one."""
    layouts = (*LAYOUTS, *_layouts_with_weekday(values[0]))
    if not (layout := next((one for one in layouts if all(map(one.regex.fullmatch, values))), None)):
        return []
    regex, groups = layout.regex, (*layout.groups, 4)
    words = sorted({match[groups[1]].lower() for match in map(regex.fullmatch, values) if match})
    fitting = [months for months in map(_months, LANGUAGES.split()) if all(word in months for word in words)]
    if len({tuple(months[word] for word in words) for months in fitting}) != 1:
        return []
    day, word, year, time = (f"regexp_extract(@, {literal(f'^{regex.pattern}$')}, {group})" for group in groups)
    place = f"list_position([{', '.join(map(literal, fitting[0]))}], lower({word}))"
    month = f"coalesce({list(fitting[0].values())}[{place}], 13)"  # an unknown name must fail, not give null
    date = f"make_date({year}::integer, {month}, {day}::integer)"
    if not layout.time:
        return [Spelling("date", regex.pattern, date)]
    return [Spelling("timestamp", regex.pattern, f"({date} + {layout.time.format(time)})")]
