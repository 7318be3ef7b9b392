"""What is remembered of each delivery of a feed, and the baseline that the next one is judged by."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from statistics import median_low
from typing import Literal

from dlorg.discovery.titles.periods import column_period
from dlorg.feeds.calendar import Named
from dlorg.ingest.engine import open_cursor, parquet_source, prepared_cursor
from dlorg.ingest.spellings import MISSING
from dlorg.quality.statistics import VALUE_CHARACTERS
from dlorg.records.base import Record
from dlorg.records.datasets import Dataset
from dlorg.records.profiles import ColumnProfile, Meaning
from dlorg.records.tables import NUMBERS, Column, ColumnType
from dlorg.sql import quote

MOST_CATEGORIES = 60
SMALL_ROWS = 20_000
SPARSE_ROWS = 8
SOUND_KEPT, FAULTY_KEPT = 6, 3
WHOLE = ""  # among a delivery's faults, stands for the table rather than a column
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_WEEK = re.compile(r"\d{4}-W\d\d")
_CALENDAR = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?(?:[ T].*|\.0)?")


class Figures(Record):
    """One column of one delivery. Of a personal column it holds counts and lengths only."""

    name: str
    type: ColumnType
    field_id: str = ""
    is_unclear: bool = False  # it stayed text because it is ambiguous or mixed
    is_ambiguous: bool = False
    is_digits: bool = False  # it is text, but of digits alone, as codes with leading zeros are
    marks: int = 0  # the rows with a mark such as NA, in a column that is text for no other reason
    is_time: bool = False
    personal: bool = False
    meaning: Meaning = ""
    rows: int
    present: int
    distinct: int
    commonest: int = 0  # the rows of the most frequent value
    values: dict[str, int] = {}  # all of them, where they are a few texts
    minimum: str = ""
    maximum: str = ""
    mean: float | None = None
    deviation: float = 0
    quantiles: tuple[float, ...] = ()  # at 5, 25, 50, 75 and 95%
    lengths: tuple[int, float, int] | None = None

    @property
    def null_share(self) -> float:
        return 1 - (self.present - self.marks) / self.rows if self.rows else 0

    @property
    def is_even(self) -> bool:
        """Whether it has each of its values equally often."""
        return len(set(self.values.values())) == 1

    @property
    def is_measure(self) -> bool:
        """Whether it holds numbers that are no ids or times."""
        return bool(self.quantiles) and self.mean is not None and not self.is_time and self.meaning != "id"


class Timeline(Record):
    """The days that a delivery's rows are of. A year or a month counts as its first day."""

    column: str
    first: date
    last: date
    days: int
    precision: int = 1  # the fewest days that a value stands for
    usual_step: int = 0  # in days
    longest_step: int = 0
    longest_after: date | None = None


class Delivery(Record):
    """A version of a table, a member of a series, or a partition."""

    id: str = ""  # of its dataset
    label: str = ""  # what a message calls it
    content: str = ""  # equal for equal files
    modified: float = 0
    name: Named | None = None  # its place in its series
    rows: int
    is_sampled: bool = False  # then only its columns and its count of rows are exact
    columns: tuple[Figures, ...]
    keys: tuple[tuple[str, ...], ...] = ()
    repeated: int = 0  # rows that have an identical other
    surplus: int = 0  # those of them that are not the first
    timeline: Timeline | None = None
    faults: tuple[str, ...] = ()  # the columns of which nothing is learnt from it, or `WHOLE`
    faulty_periods: tuple[tuple[date, date], ...] = ()  # of appended rows: after the first day, up to the second
    has_changed: bool = False  # in a way that was reported once
    is_unfinished: bool = False  # so it is judged again when the next one comes
    is_judged: bool = False
    is_set_aside: bool = False
    is_accepted: bool = False
    is_watched: bool = False  # it came after its feed was first seen

    @cached_property
    def by_name(self) -> dict[str, Figures]:
        return {column.name: column for column in self.columns}

    @property
    def is_usable(self) -> bool:
        return not self.is_set_aside and WHOLE not in self.faults

    @property
    def is_sound(self) -> bool:
        return not (self.is_set_aside or self.faults or self.has_changed)

    @property
    def fits_its_name(self) -> bool:
        """Whether its name is a period in which all its rows lie."""
        name, line = self.name, self.timeline
        return bool(name and line and name.unit != "number" and name.start <= line.first and line.last <= name.end)

    def stops_short_of(self, other: "Delivery") -> bool:
        """Return whether it has fewer days or times than another, as a period has that is not whole."""
        times = (column for column in self.columns if column.is_time and column.name in other.by_name)
        has_fewer_days = self.timeline and other.timeline and self.timeline.days < other.timeline.days
        return bool(has_fewer_days) or any(one.distinct < other.by_name[one.name].distinct for one in times)

    @property
    def is_sparse(self) -> bool:
        """Whether it has so few rows that another of its kind might by chance have none."""
        return self.rows < SPARSE_ROWS

    def with_columns(self, columns: Iterable[Figures]) -> "Delivery":
        return Delivery(**{name: getattr(self, name) for name in Delivery.model_fields} | {"columns": tuple(columns)})


Kind = Literal["versions", "ordered", "unordered", "appended"]


@dataclass(frozen=True)
class Baseline:
    """The deliveries that say what is normal, the nearest last."""

    kind: Kind
    deliveries: Sequence[Delivery]
    is_first_sight: bool = False  # they came together with the one to be judged, so only clear evidence counts
    may_set_aside: bool = True
    may_be_partial: bool = False  # the one to be judged may hold only a part of its period so far
    is_unfinished: bool = False  # it is the newest, and its dates say that it is the start of its period
    has_unused_columns: bool = False  # that were always empty, and are left out of the deliveries
    known_columns: frozenset[str] = frozenset()  # that are not new, whether or not the deliveries show them
    copy_of: Delivery | None = None  # the earlier delivery that it repeats
    whole: Delivery | None = None  # the version that appended rows were added to

    def only_warning(self) -> "Baseline":
        return replace(self, may_set_aside=False)

    @property
    def last(self) -> Delivery:
        return self.deliveries[-1]

    @cached_property
    def is_always_filled(self) -> bool:
        """Whether no sound column had an empty cell."""
        sound = (column for one in self.deliveries for column in one.columns if column.name not in one.faults)
        return not self.has_unused_columns and not any(column.null_share for column in sound)

    def of(self, name: str) -> list[Figures]:
        """Return a column in each delivery where it was sound."""
        return [one.by_name[name] for one in self.deliveries if name in one.by_name and name not in one.faults]


def worth_keeping(deliveries: Sequence[Delivery]) -> list[Delivery]:
    """Return the latest deliveries. Faulty ones never push out the sound ones, so a fault does not become normal."""
    sound = [at for at, one in enumerate(deliveries) if one.is_usable and not one.faults][-SOUND_KEPT:]
    others = [at for at, one in enumerate(deliveries) if one.faults or not one.is_usable][-FAULTY_KEPT:]
    return [deliveries[at] for at in sorted([*sound, *others]) if at >= min(sound, default=0)]


def describe(dataset: Dataset, label: str = "") -> Delivery:
    """Return a dataset as a delivery: from its profile, and from its rows for what that lacks."""
    profile, table = dataset.profile, dataset.table
    assert profile
    columns = [_figures(*pair, profile.rows) for pair in zip(dataset.columns, profile.columns, strict=True)]
    is_exact = not table.is_sampled and not profile.sample_rows
    timed = next((c for c in columns if c.is_time and c.null_share < 0.5 and day_of(c.minimum)), None)
    unlisted = [c.name for c in columns if _is_listable(c) and not c.values]
    parquet = None if table.is_sampled else dataset.parquet
    counts = _count_values(parquet, unlisted, timed.name if timed and timed.distinct > 1 else None) if parquet else {}
    has_key = is_exact and (profile.keys or any(column.distinct == table.rows for column in columns))
    repeated, groups = _count_repeats(parquet, dataset) if parquet and columns and not has_key else (0, 0)
    return Delivery(
        id=dataset.id,
        label=label,
        content=f"{dataset.checksum} {table.part}",
        modified=dataset.modified,
        rows=table.rows,
        is_sampled=table.is_sampled,
        columns=tuple(c.replace(values=dict(counts[c.name])) if c.name in unlisted and counts else c for c in columns),
        keys=() if table.is_sampled else profile.keys,
        repeated=repeated,
        surplus=repeated - groups,
        timeline=_timeline(timed, list(counts.get(timed.name, [timed.minimum]))) if timed and parquet else None,
    )


def with_all_values(dataset: Dataset, delivery: Delivery) -> Dataset:
    """Return a dataset whose profile lists all the categories that were counted, which spares the evaluator a query."""
    assert dataset.profile
    columns = (
        profile.replace(top_values=tuple(Counter(figures.values).most_common())) if figures.values else profile
        for profile, figures in zip(dataset.profile.columns, delivery.columns, strict=True)
    )
    return dataset.replace(profile=dataset.profile.replace(columns=tuple(columns)))


def day_of(text: str) -> date | None:
    """Return the first day of a year, a month, a week or a date in ISO's spelling."""
    found = _CALENDAR.fullmatch(text)
    try:
        if _WEEK.fullmatch(text):
            return date.fromisoformat(text)
        return date(int(found[1]), int(found[2] or 1), int(found[3] or 1)) if found else None
    except ValueError:
        return None


def _figures(column: Column, profile: ColumnProfile, rows: int) -> Figures:
    figures = Figures(
        name=column.name,
        type=column.type,
        field_id=column.field_id,
        is_unclear=bool(column.note),
        is_ambiguous="ambiguous" in column.note,
        is_digits=bool(profile.patterns) and all(pattern.isdigit() for pattern, _ in profile.patterns),
        marks=_count_marks(profile) if column.type == "text" else 0,
        is_time=column.type in ("date", "timestamp") or column_period(profile, column.type) is not None,
        personal=profile.personal,
        meaning=profile.meaning,
        rows=rows,
        present=rows - profile.nulls,
        distinct=profile.distinct,
        commonest=profile.top_values[0][1] if profile.top_values else 0,
        lengths=profile.lengths,
    )
    if profile.personal:
        return figures
    is_listed = _is_listable(figures) and len(profile.top_values) == profile.distinct and not profile.sampled
    has_order = column.type != "text" or figures.is_time
    return figures.replace(
        values=dict(profile.top_values) if is_listed else {},
        minimum=profile.minimum or "" if has_order else "",
        maximum=profile.maximum or "" if has_order else "",
        mean=profile.mean if column.type in NUMBERS else None,
        deviation=profile.deviation or 0,
        quantiles=profile.quantiles,
    )


def _count_marks(profile: ColumnProfile) -> int:
    others = [value for value, _ in profile.top_values if value.lower() not in MISSING]
    if profile.sampled or not all(map(_NUMBER.fullmatch, others)):
        return 0
    return sum(rows for value, rows in profile.top_values if value not in others)


def _is_listable(column: Figures) -> bool:
    is_short = not column.lengths or column.lengths[2] < VALUE_CHARACTERS
    is_open = column.type == "text" and not column.personal and not column.is_time
    return is_open and is_short and 0 < column.distinct <= MOST_CATEGORIES


def _count_values(parquet: Path, names: Sequence[str], time: str | None) -> dict[str, Counter[str]]:
    """Count the values of some columns, and the days of another. Arrow does so before DuckDB has planned a query."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    counts: dict[str, Counter[str]] = {name: Counter() for name in (*names, *filter(None, [time]))}
    if counts:
        with pq.ParquetFile(parquet) as file:
            for batch in file.iter_batches(columns=list(counts), use_threads=False):
                for name, found in counts.items():
                    cells = batch.column(name)
                    cells = cells.cast(pa.date32(), safe=False) if pa.types.is_timestamp(cells.type) else cells
                    values, rows = cells.drop_null().value_counts().flatten()
                    for text, count in zip(values.cast(pa.string()).to_pylist(), rows.to_pylist(), strict=True):
                        found[text[:10] if name == time else text] += count
    return counts


def _count_repeats(parquet: Path, dataset: Dataset) -> tuple[int, int]:
    """Return the number of rows that have an identical other, and of their groups."""
    cells = ", ".join(quote(column.name) for column in dataset.columns)
    groups = f"select count(*) as n from {parquet_source(parquet)} group by hash({cells}) having count(*) > 1"
    with prepared_cursor(small=True) if dataset.rows <= SMALL_ROWS else open_cursor() as cursor:
        return cursor.execute(f"select coalesce(sum(n), 0), count(*) from ({groups})").fetchall()[0]


def _timeline(column: Figures, texts: Sequence[str | None]) -> Timeline | None:
    days = sorted({day for text in texts if text and (day := day_of(text))})
    if not days:
        return None
    precision = {4: 365, 7: 28, 8: 7}.get(len(column.minimum.removesuffix(".0")), 1)
    timeline = Timeline(column=column.name, first=days[0], last=days[-1], days=len(days), precision=precision)
    if not (steps := [((later - earlier).days, earlier) for earlier, later in pairwise(days)]):
        return timeline
    usual, (longest, after) = median_low(step for step, _ in steps), max(steps)
    return timeline.replace(usual_step=usual, longest_step=longest, longest_after=after)
