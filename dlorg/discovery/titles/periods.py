"""Find the period that a table's rows cover, from its profile."""

import re
from functools import lru_cache
from pathlib import PurePosixPath

from dlorg.embed.words import tokens, word_set
from dlorg.records.datasets import Dataset
from dlorg.records.profiles import ColumnProfile
from dlorg.records.tables import ColumnType

Period = tuple[str, str]

YEAR_WORDS = word_set("year years yr fy ay season jahr année annee año ano anno jaar rok år vuosi год 年 年度 年份")
_TIME_WORDS = YEAR_WORDS | word_set("""
    date day dt month period quarter time week ym yearmonth yyyymm yyyymmdd datum monat woche quartal mois fecha mes
""")
_WHOLE_NAMES = word_set("date period datum fecha time_period")  # under which a number may be a year
_BIRTH = re.compile("birth|born|dob|yob|geburt|naissance|nacimiento|nascita|nascimento")
# These tell when a thing was made, or until when it holds, and not when the row's event took place.
_OTHER_TIMES = re.compile("built|construct|model|founded|establish|vintage|expir|due|deadline|maturity|valid|renew")
_BOOKKEEPING = re.compile("updat|modif|load|extract|refresh|export|import|ingest|edited|sync")
# Systems write these for "no date".
_PLACEHOLDERS = ("1753-01-01", "1800-01-01", "1899-12-3", "1900-01-01", "2099-", "2100-01-01")
_EPOCH = "1970-01-01"
_YEAR = r"(1[5-9]\d\d|2[01]\d\d)"
_CALENDAR = re.compile(_YEAR + r"(?:[-/.mM]?(0[1-9]|1[0-2])(?:[-/.]?(0[1-9]|[12]\d|3[01])(?:[T ].*)?)?)?")
_YEAR_SPAN = re.compile(rf"(?:[a-z]{{2}} ?)?{_YEAR} ?[-/\u2013] ?(\d\d|\d{{4}})", re.IGNORECASE)
_PART_OF_YEAR = re.compile(rf"(?:(?:[fcas]y|[qh][1-4])[- ]?)?{_YEAR}(?:[- ]?(?:[qh][1-4]|k?w\d\d?))?", re.IGNORECASE)
_YEAR_IN_NAME = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_DAY_IN_NAME = re.compile(r"\d{4}[-_.]\d\d?[-_.]\d|\d[-_.]\d\d?[-_.]\d{4}")


def period_of(dataset: Dataset) -> Period:
    """Return the first and last date of the column that best dates the rows, or two empty texts.

    One column decides, since a licence issued in 2019 that runs out in 2029 is no row about 2029.
    """
    found: list[tuple[bool, int, Period]] = []
    for column, profile in zip(dataset.columns, dataset.profile.columns if dataset.profile else (), strict=False):
        if period := column_period(profile, column.type):
            is_sparse = 2 * profile.nulls > dataset.rows
            found.append((is_sparse, len(found), period))
    if found:
        return min(found)[-1]
    return _years_in_header(dataset) or _years_in_name(dataset) or ("", "")


def column_period(column: ColumnProfile, kind: ColumnType) -> Period | None:
    """Return the period of a column of dates, years, months, quarters or weeks. A personal one has none."""
    if column.personal or column.meaning == "birth date" or not column.minimum or not column.maximum:
        return None
    name, is_dated = column.name.lower(), kind in ("date", "timestamp")
    words = header_words(column.name)
    is_named = not _TIME_WORDS.isdisjoint(words) or name.endswith(("year", "jahr", "monat", "woche"))
    if not (is_dated or is_named) or any(rule.search(name) for rule in (_BIRTH, _OTHER_TIMES, _BOOKKEEPING)):
        return None
    is_year = not YEAR_WORDS.isdisjoint(words) or name.endswith(("year", "jahr"))
    values = {column.minimum, column.maximum, *(value for value, _ in column.top_values)}
    if kind in ("integer", "decimal"):
        values = {value.removesuffix(".0") for value in values}
        # 1800 in `time` is six o'clock, and 2000 in `sales_per_year` is a sum.
        if not words.isdisjoint(("per", "to")) or (not is_year and name not in _WHOLE_NAMES and 4 in map(len, values)):
            return None
    periods = {value: _read(value, is_year) for value in values if not value.startswith(_PLACEHOLDERS)}
    known = sorted(filter(None, periods.values()))
    if len(known) > 1 and known[0][0] == _EPOCH and known[1][0] > "1990" and sum(column.histogram[1:8]) == 0:
        periods, known = {}, known[1:]
    has_both_ends = periods.get(column.minimum) and periods.get(column.maximum)
    if 5 * len(known) < 3 * len(values) or not (has_both_ends or column.distinct <= len(column.top_values)):
        return None
    return known[0][0], max(end for _, end in known)


@lru_cache(maxsize=100_000)
def header_words(name: str) -> frozenset[str]:
    return frozenset(tokens(name))


def _read(value: str, is_year: bool) -> Period | None:
    """In a column of years, 2011-12 is a school or fiscal year. Elsewhere it is a December."""
    span, calendar = _YEAR_SPAN.fullmatch(value), _CALENDAR.fullmatch(value)
    if span and (is_year or not calendar) and (following := str(int(span[1]) + 1)).endswith(span[2]):
        return span[1], following
    if calendar:
        date = "-".join(filter(None, calendar.groups()))
        return date, date
    if span and len(span[2]) == 4 and span[1] < span[2] < "2200":
        return span[1], span[2]
    return (part[1], part[1]) if (part := _PART_OF_YEAR.fullmatch(value)) else None


def _years_in_header(dataset: Dataset) -> Period | None:
    """Where other columns have numbers of four digits too, as in `under 1000` and `under 2000`, none is a year."""
    header = " ".join(column.name for column in dataset.columns)
    years = _YEAR_IN_NAME.findall(header)
    are_all_years = len(years) == len(re.findall(r"(?<!\d)\d{4}(?!\d)", header))
    return (min(years), max(years)) if len(set(years)) > 1 and are_all_years else None


def _years_in_name(dataset: Dataset) -> Period | None:
    """Take the year of `budget_2019.csv`. A whole date in a name is often only the day of the export."""
    name = f"{PurePosixPath(dataset.source).stem} {dataset.table.part}"
    years = [year for year in re.findall(r"[^\W_]+", name) if re.fullmatch(r"(?i:fy)?(19|20)\d\d", year)]
    years = [year[-4:] for year in years]
    return (min(years), max(years)) if years and dataset.columns and not _DAY_IN_NAME.search(name) else None
