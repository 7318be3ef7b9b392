"""The automatic rules. Each measures something in a profile, and names the limit that it must keep."""

from collections.abc import Iterator
from dataclasses import dataclass

from dlorg.records.datasets import Dataset
from dlorg.records.profiles import ColumnProfile
from dlorg.records.tables import NUMBERS, Column
from dlorg.settings.quality import Rules

MIN_ROWS = 10  # below this, shares and ranges swing too much to judge the next version by
WIDER_TYPES = {"integer": "decimal", "date": "timestamp"}  # one late fraction or time of day is no change of type


@dataclass(frozen=True, slots=True)
class Measure:
    rule: str
    column: str
    value: float
    limit: float  # the most that passes
    failure: str  # what to say otherwise


def measure(new: Dataset, old: Dataset | None, rules: Rules) -> Iterator[Measure]:
    yield from _first_sight(new)
    if old and old.profile:
        yield from _compare_rows(new.rows, old.rows, rules)
        yield from _compare_columns(new, old, rules)


def _columns(dataset: Dataset) -> dict[str, tuple[Column, ColumnProfile]]:
    profiles = dataset.profile.columns if dataset.profile else ()
    return {column.name: (column, profile) for column, profile in zip(dataset.columns, profiles, strict=True)}


def _first_sight(dataset: Dataset) -> Iterator[Measure]:
    rows, aside = dataset.rows, dataset.table.set_aside
    yield Measure("has_rows", "", not rows, 0, "has a header but no rows")
    yield Measure("malformed_lines", "", aside, 0, f"malformed lines were kept out for review: {aside:,}")
    for name, (column, profile) in _columns(dataset).items() if rows else ():
        yield Measure("empty_column", name, profile.nulls == rows, 0, f"{name} has no values")
        yield Measure("unclear_type", name, bool(column.note), 0, f"{name} stays text: {column.note}")
        if name.lower() in ("id", "uuid", "guid") and "distinct" not in profile.sampled:
            repeats = rows - profile.nulls - profile.distinct
            if repeats < profile.distinct:  # with more, it is no key, but says whom each measurement is of
                said = f"{name} repeats an earlier value in {repeats:,} of {rows:,} rows"
                yield Measure("repeated_id", name, repeats, 0, said)
        if profile.meaning == "coordinate" and column.type in NUMBERS and (extremes := _extremes(profile)):
            limit = 90 if "lat" in name.lower() else 360
            yield Measure(
                "coordinate_range", name, max(map(abs, extremes)), limit, f"{name} goes beyond {limit} degrees"
            )


def _extremes(profile: ColumnProfile) -> tuple[float, float] | None:
    return (float(profile.minimum), float(profile.maximum)) if profile.minimum and profile.maximum else None


def _compare_rows(new: int, old: int, rules: Rules) -> Iterator[Measure]:
    if old >= MIN_ROWS or (old and not new):
        yield Measure("row_loss", "", (old - new) / old, rules.max_row_loss, f"rows fell from {old:,} to {new:,}")
        yield Measure("row_growth", "", new / old, rules.max_row_growth, f"rows rose from {old:,} to {new:,}")


def _compare_columns(new: Dataset, old: Dataset, rules: Rules) -> Iterator[Measure]:
    now, before = _columns(new), _columns(old)
    for name in before:
        yield Measure("missing_column", name, name not in now, 0, f"the column {name} is gone")
    for name, (column, profile) in now.items():
        yield Measure("new_column", name, name not in before, 0, f"the column {name} is new")
        if name not in before or not new.rows or not old.rows:
            continue
        old_column, old_profile = before[name]
        share, old_share = profile.nulls / new.rows, old_profile.nulls / old.rows
        said = f"{name} is empty in {share:.0%} of rows, up from {old_share:.0%}"
        if old.rows >= MIN_ROWS:
            emptied = share == 1 and old_share < 0.5 and new.rows >= MIN_ROWS
            yield Measure("emptied_column", name, emptied, 0, said)
            if not emptied or rules.emptied_column == "off":
                yield Measure("null_share", name, round(share - old_share, 9), rules.max_null_rise, said)
        if share < 1 and old_share < 1:
            changed = WIDER_TYPES.get(column.type, column.type) != WIDER_TYPES.get(old_column.type, old_column.type)
            rule = "gained_type" if old_column.type == "text" else "lost_type"
            why = f" ({column.note})" if column.note else ""
            yield Measure(rule, name, changed, 0, f"{name} changed from {old_column.type} to {column.type}{why}")
            if column.type in NUMBERS and not changed and old.rows >= MIN_ROWS and profile.meaning != "id":
                yield from _compare_range(profile, old_profile, rules)


def _compare_range(new: ColumnProfile, old: ColumnProfile, rules: Rules) -> Iterator[Measure]:
    """Measure how far the values stray from their old range, or how much that shrank, as after a change of unit."""
    now, before = _extremes(new), _extremes(old)
    if not now or not before or not (span := before[1] - before[0]):
        return
    strayed = max(before[0] - now[0], now[1] - before[1]) / span
    shrunk = new.distinct >= MIN_ROWS and now[1] - now[0] < span / 50
    figures = f": {new.minimum} to {new.maximum}, against {old.minimum} to {old.maximum}"
    said = f"{new.name} has a very different range{'' if new.personal or old.personal else figures}"
    yield Measure("value_range", new.name, float("inf") if shrunk else strayed, rules.max_range_growth, said)
