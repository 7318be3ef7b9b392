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
MOST_DELIVERIES = 12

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


class Series(NamedTuple):
    name: str
    form: str  # "files", "cut" or "growing"
    time_column: str
    files: list[File]

    @property
    def is_held_out(self) -> bool:
        """A third of the series, which were not looked at while the rules were designed."""
        return hashlib.sha256(self.name.encode()).digest()[0] % 3 == 0


def all_series(data: Path, start: float) -> Iterator[Series]:
    """`start` says where in each long series the replay begins, from 0 to 1."""
    for name, pattern in FILE_SERIES.items():
        paths = sorted(data.glob(pattern))
        yield Series(name, "files", "", [File(f"feed/{path.stem}.csv", *_read(path)) for path in _window(paths, start)])
    for name, (path, column, period) in LONG_TABLES.items():
        header, rows = _read(data / path)
        cut = defaultdict(list)
        for row in rows:
            cut[_period(row[header.index(column)], period)].append(row)
        periods = _window(sorted(filter(None, cut))[1:-1], start)  # the first and the last are incomplete
        yield Series(name, "cut", column, [File(f"feed/data_{one}.csv", header, cut[one]) for one in periods])
        versions, so_far = [], Rows()
        for one in periods:
            versions.append(File("feed/data.csv", header, [*so_far, *cut[one]], len(so_far)))
            so_far = versions[-1].rows
        yield Series(name, "growing", column, versions)


def _window(items: list, start: float) -> list:
    first = round(max(0, len(items) - MOST_DELIVERIES) * start)
    return items[first : first + MOST_DELIVERIES]


def _read(path: Path) -> tuple[list[str], Rows]:
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines(keepends=True)
    header, *rows = csv.reader(lines, delimiter="\t" if path.suffix == ".tsv" else ",")
    return header, [row for row in rows if len(row) == len(header)]


def _period(text: str, period: str) -> str:
    if found := re.match(r"(\d{4})-W(\d\d)", text):
        year, month = date.fromisocalendar(int(found[1]), int(found[2]), 1).timetuple()[:2]
    elif found := re.match(r"(\d{4})(?:-(\d\d?))?", text):
        year, month = int(found[1]), int(found[2] or 1)
    elif found := re.fullmatch(r"(\d\d?)/\d\d?/(\d\d|\d{4})", text):
        year, month = int(found[2]), int(found[1])
        year += 0 if year > 99 else 2000 if year < 50 else 1900
    else:
        return ""
    return f"{year}" if period == "year" else f"{year}-{month:02}"
