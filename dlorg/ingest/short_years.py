"""Read dates with two-digit years where another column gives each row's year in full, and so settles them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from dlorg.ingest.causes import SHORT_YEARS
from dlorg.ingest.infer import ColumnEvidence, Conversion

YEAR = re.compile(r"[12]\d{3}")
FORMATS = (
    *(mark.join(order) for mark in "/-." for order in (("%d", "%m", "%y"), ("%m", "%d", "%y"), ("%y", "%m", "%d"))),
    "%d-%b-%y",
    "%d %b %y",
)


def with_full_years(text: Conversion, dates: ColumnEvidence, columns: Sequence[ColumnEvidence]) -> Conversion:
    """Return a conversion to dates in place of `text`, if exactly one format agrees with a column of years.

    Otherwise its note gets an example of a format that the values fit.
    """
    if text.note != SHORT_YEARS:
        return text
    for years in columns:
        if years.values and all(map(YEAR.fullmatch, years.values)):
            formats = [candidate for candidate in FORMATS if _agrees(candidate, dates, years)]
            if len(formats) == 1:
                correction = dates.correction.model_copy(update={"date_format": formats[0]})
                found = replace(dates, correction=correction).choose(set())
                if found.type == "date":
                    same_year = f"coalesce(year(try({found.value}))::varchar = trim({years.cell}), false)"
                    remark = f"two-digit years completed from the column {years.name}"
                    return replace(found, fits=f"({found.fits} and {same_year})", remark=remark)
    example = next((candidate for candidate in FORMATS if _fits(candidate, dates.values)), "")
    return replace(text, note=f'{text.note}, such as "{example}"') if example else text


def _fits(date_format: str, values: Sequence[str]) -> bool:
    try:
        return all(datetime.strptime(value, date_format) for value in values)
    except ValueError:
        return False


def _agrees(date_format: str, dates: ColumnEvidence, years: ColumnEvidence) -> bool:
    rows = zip(dates.sample, years.sample, strict=False)
    pairs = {(dates.cleaned[date], years.cleaned[year] if year else "") for date, year in rows if date}
    try:
        return all(
            str(datetime.strptime(date, date_format).year) == year
            for date, year in pairs
            if date and date not in dates.markers
        )
    except ValueError:
        return False
