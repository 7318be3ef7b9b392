"""What profiling and checking a table give."""

from collections.abc import Mapping
from typing import Literal

from dlorg.records.base import Record

Meaning = Literal[
    "",
    "email",
    "phone",
    "postcode",
    "url",
    "id",
    "coordinate",
    "name",
    "address",
    "birth date",
    "national id",
    "account",
    "ip",
]


class ColumnProfile(Record):
    """In a personal column, `top_values`, `minimum`, `maximum`, `mean`, `quantiles` and `histogram` show its values."""

    name: str
    nulls: int
    distinct: int
    top_values: tuple[tuple[str, int], ...] = ()  # most frequent first, at most 20
    meaning: Meaning = ""
    personal: bool = False
    detected_personal: bool | None = None  # what profiling found, where a correction has replaced it
    minimum: str | None = None
    maximum: str | None = None
    mean: float | None = None
    deviation: float | None = None
    quantiles: tuple[float, ...] = ()  # at 5, 25, 50, 75 and 95%
    histogram: tuple[int, ...] = ()  # of numbers or dates: counts in equal bins from minimum to maximum
    lengths: tuple[int, float, int] | None = None  # of text: shortest, mean, longest
    patterns: tuple[tuple[str, int], ...] = ()  # of text: "Aa 9" stands for "Route 66"; most frequent first
    sampled: tuple[str, ...] = ()  # the fields above that are estimates


class Correlation(Record):
    columns: tuple[str, str]
    pearson: float


class Dependency(Record):
    """Rows that agree on `determinant` agree on `dependent`."""

    determinant: str
    dependent: str


class TableProfile(Record):
    rows: int
    columns: tuple[ColumnProfile, ...]  # in the table's order
    keys: tuple[tuple[str, ...], ...] = ()
    correlations: tuple[Correlation, ...] = ()  # strongest first
    dependencies: tuple[Dependency, ...] = ()
    sample_rows: int | None = None  # where set, keys, correlations and dependencies come from a sample of that size
    personal_caption: bool = False  # the table's title rows or footnotes hold personal data


def with_personal(profile: TableProfile, corrections: Mapping[str, bool]) -> TableProfile:
    """Return the profile as it is under these corrections, which say by column name what is personal.

    They replace any earlier ones, so a column that they do not name is again as profiling found it.
    """
    return profile.replace(columns=tuple(_corrected(c, corrections.get(c.name)) for c in profile.columns))


def _corrected(column: ColumnProfile, personal: bool | None) -> ColumnProfile:
    if personal is None and column.detected_personal is None:
        return column
    detected = column.personal if column.detected_personal is None else column.detected_personal
    if personal is None:
        return column.replace(personal=detected, detected_personal=None)
    return column.replace(personal=personal, detected_personal=detected)


class Check(Record):
    """The outcome of one quality rule. The message never quotes a value of a personal column."""

    rule: str
    column: str = ""
    more_columns: tuple[str, ...] = ()  # that the same cause has struck
    passed: bool
    action: Literal["warn", "quarantine"] = "warn"
    message: str = ""
    member: str = ""  # the partition that it is about, such as `month=2024-04`, which the message names too
    others: tuple[str, ...] = ()  # the ids of the other datasets that the message tells of

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, *self.more_columns

    @property
    def is_note(self) -> bool:
        """Whether it tells of a change that is no fault. It has passed, so it alerts nobody and fails no job."""
        return self.passed and bool(self.message)
