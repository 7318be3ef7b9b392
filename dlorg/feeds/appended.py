"""Judge the rows that were appended to a growing table, in which a fault would vanish among the older rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from dlorg.feeds import wording
from dlorg.feeds.column_causes import Cause
from dlorg.feeds.deliveries import Baseline, Delivery, Timeline, describe
from dlorg.feeds.judging import Verdict, judge, with_causes
from dlorg.feeds.learning import FEW_ROWS, grows
from dlorg.feeds.slices import cut
from dlorg.quality.expectations import expect
from dlorg.quality.expectations.conditions import condition_sql
from dlorg.quality.expectations.evaluation import evaluate
from dlorg.records.datasets import Dataset
from dlorg.records.expectations import Expectation, Outcome, Validation
from dlorg.settings.quality import Rules

WINDOWS = 3  # earlier periods of the same length, which the new one is compared with
MOST_REVISITED = 3


def with_appended(verdict: Verdict, dataset: Dataset, rules: Rules, scratch: Path, removed: Sequence[str]) -> Verdict:
    """Add what is wrong with the new rows, and with those of earlier versions that were faulty and are still there.

    `removed` has the keys of the expectations that people deleted.
    """
    baseline, new = verdict.baseline, verdict.delivery
    if not baseline or not grows(baseline, new) or new.is_set_aside or not new.is_usable:
        return verdict
    assert new.timeline and baseline.last.timeline
    if new.timeline.last.year == date.max.year:  # it stands for "never", and no period can end after it
        return verdict
    periods = list(baseline.last.faulty_periods[-MOST_REVISITED:])
    if new.timeline.last > baseline.last.timeline.last and new.rows - baseline.last.rows >= FEW_ROWS:
        periods.append((baseline.last.timeline.last, new.timeline.last))
    causes: dict[str, Cause] = {}
    outcomes, faulty = list(verdict.validation.outcomes), list[tuple[date, date]]()
    explained = {name for cause in verdict.faults for name in cause.faulty}
    for after, until in periods:
        before = min([after, *(start for start, _ in faulty)])
        if found := _judge_period(dataset, verdict, (before, after, until), rules, scratch, removed):
            outcomes += found.validation.outcomes
            own = [cause for cause in found.causes if explained.isdisjoint(cause.faulty)]
            causes |= {one.column: one for one in own if one.column not in causes or causes[one.column].is_note}
            faulty += [(after, until)] * any(cause.is_lasting for cause in own)
    # What the new rows show of a column says more than a note on the whole table.
    kept = [cause for cause in verdict.causes if not (cause.is_note and cause.column in causes)]
    verdict = replace(verdict, validation=verdict.validation.replace(outcomes=tuple(outcomes)), causes=kept)
    verdict = with_causes(verdict, causes.values())
    return replace(verdict, delivery=verdict.delivery.replace(faulty_periods=tuple(faulty)))


def _judge_period(
    dataset: Dataset, whole: Verdict, days: tuple[date, date, date], rules: Rules, scratch: Path, removed: Sequence[str]
) -> Verdict | None:
    """Judge the rows between two days by those up to a first, since which all may be faulty."""
    (sound_until, after, until), line = days, whole.delivery.timeline
    assert line and whole.baseline
    types = {column.name: column.type for column in dataset.columns}

    def condition(start: date, end: date) -> dict[str, object]:
        following = [day + timedelta(1) for day in (start, end)]
        if types[line.column] in ("integer", "decimal"):
            ends: list[object] = [day.year + (day.timetuple().tm_yday > 1) for day in following]
        elif line.precision == 7:
            ends = [wording.day(day + timedelta(6), line) for day in following]
        else:
            ends = [day.isoformat() for day in following]
        return expect.all_of(expect.where(line.column, ">=", ends[0]), expect.where(line.column, "<", ends[1]))

    def rows_of(start: date, end: date) -> Dataset:
        return cut(dataset, condition_sql(condition(start, end), types), scratch)

    part = rows_of(after, until)
    windows = [describe(rows_of(*ends)) for ends in _windows(line, sound_until, until - after)]
    windows = [one.replace(label="the rows before") for one in reversed(windows) if one.rows >= FEW_ROWS]
    if part.rows < FEW_ROWS or not windows:
        return None

    def validate(learnt: Sequence[Expectation]) -> Validation:
        stated = [one.replace(kwargs=one.kwargs | {"row_condition": condition(after, until)}) for one in learnt]
        kept = [(one, whole) for one, whole in zip(learnt, stated, strict=True) if whole.key not in removed]
        results = evaluate(part, [one for one, _ in kept])
        return Validation(
            outcomes=tuple(Outcome(expectation=w, result=r) for (_, w), r in zip(kept, results, strict=True))
        )

    new = describe(part)
    baseline = Baseline("appended", windows, may_set_aside=False, whole=whole.baseline.last)
    verdict = judge(baseline, new, rules, validate)
    return replace(verdict, causes=[replace(c, message=f"{_subject(new)}, {c.message}") for c in verdict.causes])


def _windows(line: Timeline, end: date, length: timedelta) -> Iterator[tuple[date, date]]:
    """Yield periods that start between two of the table's dates, since months and years differ in length."""
    slack = timedelta(min(line.usual_step, length.days) // 2)
    start = end + slack
    for _ in range(WINDOWS):
        if end < line.first or start.toordinal() <= length.days + 1:
            return
        start -= length
        yield start, end
        end = start


def _subject(rows: Delivery) -> str:
    return f"in the {wording.rows(rows.rows)}" + (f" of {wording.period(rows.timeline)}" if rows.timeline else " added")
