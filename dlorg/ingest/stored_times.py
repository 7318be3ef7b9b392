"""Spell the dates and periods that Stata, SPSS and SAS store as counts, in the formats that pyreadstat leaves so."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta

EPOCH = datetime(1960, 1, 1)  # of Stata and SAS
SPSS_EPOCH = datetime(1582, 10, 14)

Speller = Callable[[float], object]


def _day(days: float) -> date:
    return (EPOCH + timedelta(days)).date()


def _period(in_a_year: int, form: str) -> Speller:
    return lambda count: form.format(EPOCH.year + int(count // in_a_year), int(count % in_a_year) + 1)


SAS: dict[str, Speller] = {
    r"(MONYY|YYMON|YYQ[CDNPRS]?|YYMM[CDNPS]?|MMYY[CDNPS]?|WORDDAT[EX]|JULIAN|NLDATE)[\d.]*": _day
}
SPELLERS: dict[str, dict[str, Speller]] = {
    "stata": {
        r"%-?t?d.*": _day,
        r"%-?tc.*": lambda milliseconds: EPOCH + timedelta(milliseconds=milliseconds),
        r"%-?tw.*": _period(52, "{}w{}"),  # Stata's own weeks, which are not ISO's
        r"%-?tm.*": _period(12, "{}-{:02}"),
        r"%-?tq.*": _period(4, "{}Q{}"),
        r"%-?th.*": _period(2, "{}H{}"),
    },
    "spss": {r"(MOYR|QYR|WKYR)[\d.]*": lambda seconds: (SPSS_EPOCH + timedelta(seconds=seconds)).date()},
    "sas": SAS,
    "xport": SAS,
}


def time_speller(kind: str, display_format: str) -> Speller | None:
    """Return how to spell a variable's numbers, if its format says that they count days or periods."""
    return next((spell for form, spell in SPELLERS[kind].items() if re.fullmatch(form, display_format)), None)
