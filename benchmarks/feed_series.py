"""The real series that `feeds.py` replays, each as a list of deliveries."""

import csv
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

JOURNALISM, MIXED = "fivethirtyeight/lake/", "mixed/lake/"
LISTING = "series.csv"  # in a folder of long tables: on each line a file, the column to cut by, and the period
FORMS = ("files", "dated", "numbered", "growing", "partitions")
WINDOW = 8  # deliveries at each end of a series. One of up to twice as many is replayed whole.

FILE_SERIES = {
    "world cup": JOURNALISM + "world-cup-predictions/wc-*.csv",
    "brackets 2014": JOURNALISM + "march-madness-predictions/bracket-*.csv",
    "men's brackets": JOURNALISM + "march-madness-predictions-2015/mens/bracket-*.tsv",
    "women's brackets": JOURNALISM + "march-madness-predictions-2015/womens/bracket-*.tsv",
    "women's matches": JOURNALISM + "womens-world-cup-predictions/wwc-matches-*.csv",
    "women's forecast": JOURNALISM + "womens-world-cup-predictions/wwc-forecast-*.csv",
    "delegates": JOURNALISM + "gop-delegate-benchmarks-2024/previous-targets/*.csv",
    "stations": JOURNALISM + "us-weather-history/K*.csv",
    "races": JOURNALISM + "state-of-the-polls-2024/*_races.csv",
    "polls": JOURNALISM + "state-of-the-polls-2024/*_polls.csv",
}
# Each has its file, the column to cut by, and the period.
LONG_TABLES = {
    "births": (JOURNALISM + "births/US_births_2000-2014_SSA.csv", "year", "year"),
    "films": (JOURNALISM + "bechdel/movies.csv", "year", "year"),
    "guests": (JOURNALISM + "daily-show-guests/daily_show_guests.csv", "YEAR", "year"),
    "chess transfers": (JOURNALISM + "chess-transfers/transfers.csv", "Transfer Date", "year"),
    "visits": (JOURNALISM + "gop-candidate-visits-2024/candidate_visits.csv", "Date", "month"),
    "cable mentions": (JOURNALISM + "media-mentions-2020/cable_weekly.csv", "date", "month"),
    "online mentions": (JOURNALISM + "media-mentions-2020/online_weekly.csv", "date", "month"),
    "draft": (JOURNALISM + "nba-draft-2015/historical_projections.csv", "Draft Year", "year"),
    "defence": (JOURNALISM + "nba-draymond/draymond.csv", "season", "year"),
    "tournament": (
        JOURNALISM + "ncaa-womens-basketball-tournament/ncaa-womens-basketball-tournament-history.csv",
        "Year",
        "year",
    ),
    "approval": (JOURNALISM + "polls/old_model/joe_biden_approval_old_model.csv", "date", "month"),
    "generic ballot": (JOURNALISM + "polls/old_model/generic_ballot_averages_old_model.csv", "date", "month"),
    "city calls": (JOURNALISM + "sandy-311-calls/sandy-311-calls-by-day.csv", "date", "month"),
    "court cases": (JOURNALISM + "tenth-circuit/tenth-circuit.csv", "Date", "year"),
    "senate polls": (JOURNALISM + "august-senate-polls/august_senate_polls.csv", "cycle", "year"),
    "new york weather": (JOURNALISM + "us-weather-history/KNYC.csv", "date", "month"),
    "phoenix weather": (JOURNALISM + "us-weather-history/KPHX.csv", "date", "month"),
    "orders": (MIXED + "erp/northwind/csv/orders.csv", "orderDate", "month"),
    "monthly rates": (MIXED + "open/exchange-rates/data/monthly.csv", "Date", "month"),
    "annual rates": (MIXED + "open/exchange-rates/data/annual.csv", "Date", "year"),
    "gdp": (MIXED + "open/gdp/data/gdp.csv", "Year", "year"),
    "population": (MIXED + "open/population/data/population.csv", "Year", "year"),
    "gold": (MIXED + "open/gold-prices/data/monthly.csv", "Date", "year"),
    "brent": (MIXED + "open/oil-prices/data/brent-daily.csv", "Date", "month"),
    "wti": (MIXED + "open/oil-prices/data/wti-weekly.csv", "Date", "year"),
    "deaths by age": (
        MIXED + "rki/COVID-19-Todesfaelle_in_Deutschland/COVID-19-Todesfaelle_Altersgruppen.csv",
        "Datum",
        "month",
    ),
    "deaths by state": (
        MIXED + "rki/COVID-19-Todesfaelle_in_Deutschland/COVID-19-Todesfaelle_Bundeslaender.csv",
        "Datum",
        "month",
    ),
    "deaths": (
        MIXED + "rki/COVID-19-Todesfaelle_in_Deutschland/COVID-19-Todesfaelle_Deutschland.csv",
        "Berichtsdatum",
        "month",
    ),
}

Rows = list[list[str]]


class File(NamedTuple):
    path: str
    header: list[str]
    rows: Rows
    old_rows: int = 0  # of a growing file: those that the version before had
    beside: tuple["File", ...] = ()  # of a partition: the earlier ones


class Series(NamedTuple):
    name: str
    form: str  # one of `FORMS`
    time_column: str
    files: list[File]


def half_of(name: str) -> int:
    """Return 1 or 2, so that rules can be designed on one half of the series and measured on the other."""
    return hashlib.sha256(name.encode()).digest()[0] % 2 + 1


def all_series(data: Path, half: int | None) -> Iterator[Series]:
    """Yield the series of a folder that has a listing, or else those of the files that are named above."""
    file_series, tables = FILE_SERIES, LONG_TABLES
    if (data / LISTING).exists():
        lines = csv.reader((data / LISTING).read_text(encoding="utf-8").splitlines())
        file_series, tables = {}, {Path(path).stem: (path, column, period) for path, column, period in lines}
    for name, pattern in file_series.items():
        for paths in _ends(sorted(data.glob(pattern))) if half in (None, half_of(name)) else ():
            yield Series(name, "files", "", [File(f"feed/{path.stem}.csv", *_read(path)) for path in paths])
    for name, (path, column, period) in tables.items():
        if half not in (None, half_of(name)):
            continue
        header, rows = _read(data / path)
        cut, at = defaultdict(list), header.index(column)
        for row in rows:
            cut[_period(row[at], period)].append(row)
        for periods in _ends(sorted(filter(None, cut))):
            for form, files in _forms(header, at, {one: cut[one] for one in periods}).items():
                yield Series(name, form, column, files)


def _forms(header: list[str], at: int, cut: dict[str, Rows]) -> dict[str, list[File]]:
    """Return the deliveries of the same periods in each form. The column of time is the one `at` this place."""
    forms, so_far = defaultdict(list), Rows()
    # A column that only repeats the period becomes the partitions' key, and is left out of their files.
    is_key = all(row[at] == period for period, rows in cut.items() for row in rows)
    for number, (period, rows) in enumerate(cut.items()):
        forms["dated"].append(File(f"feed/data_{period}.csv", header, rows))
        forms["numbered"].append(File(f"feed/part-{number:04}.csv", header, rows))
        forms["growing"].append(File("feed/data.csv", header, [*so_far, *rows], len(so_far)))
        so_far = forms["growing"][-1].rows
        names, *cells = ([*row[:at], *row[at + is_key :]] for row in (header, *rows))
        path = f"feed/{header[at] if is_key else 'period'}={period}/part-0.csv"
        forms["partitions"].append(File(path, names, cells, beside=tuple(forms["partitions"])))
    return forms


def _ends(items: list) -> list[list]:
    """Return the start and the end of a series, where periods are incomplete and feeds are least settled."""
    return [items] if len(items) <= 2 * WINDOW else [items[:WINDOW], items[-WINDOW:]]


def _read(path: Path) -> tuple[list[str], Rows]:
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines(keepends=True)
    header, *rows = csv.reader(lines, delimiter="\t" if path.suffix == ".tsv" else ",")
    return header, [row for row in rows if len(row) == len(header)]


def _period(text: str, period: str) -> str:
    if found := re.match(r"(\d{4})-W(\d\d)", text):
        day = date.fromisocalendar(int(found[1]), int(found[2]), 1)
    elif found := re.match(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?", text):
        day = date(int(found[1]), int(found[2] or 1), int(found[3] or 1))
    elif found := re.match(r"(\d\d?)/(\d\d?)/(\d{4}|\d\d)\b", text):
        year = int(found[3])
        day = date(year + (0 if year > 99 else 2000 if year < 50 else 1900), int(found[1]), int(found[2]))
    else:
        return ""
    if period == "week":
        return "{}-W{:02}".format(*day.isocalendar())
    return day.isoformat()[: {"year": 4, "month": 7, "day": 10}[period]]
