"""Find the faults that no expectation on one table can state: an old delivery sent again, and missing days."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise
from typing import Literal

from dlorg.feeds import wording
from dlorg.feeds.calendar import Named
from dlorg.feeds.column_causes import Cause
from dlorg.feeds.deliveries import SPARSE_ROWS, WHOLE, Baseline, Delivery
from dlorg.feeds.learning import MIN_ROWS, grows
from dlorg.feeds.wording import named

LONG_WEEKEND_DAYS = 5
PAUSE = "has no rows between"
EVEN_STEPS, UNEVEN_STEPS = 3, 20  # that must be known before a pause is unusual


def plain_causes(baseline: Baseline, new: Delivery) -> Iterator[Cause]:
    """Yield the weightiest first."""
    if baseline.kind == "appended":
        return
    original = baseline.copy_of
    dates = _contradiction(baseline, new)
    if original:
        said = f"it repeats {original.label} exactly" + f": {dates}" * bool(dates)
        is_lasting = bool(dates) or baseline.kind == "versions"
        yield Cause(
            "repeated_delivery",
            said,
            (WHOLE,),
            "quarantine" if dates else "warn",
            is_lasting=is_lasting,
            others=(original.id,),
        )
    if dates and new.name and new.timeline:
        is_outside = _is_outside(new, new.name) and all(one.fits_its_name for one in baseline.deliveries)
        is_clear = is_outside and len(baseline.deliveries) > 1 and not new.is_sparse
        action: Literal["warn", "quarantine"] = "quarantine" if is_clear else "warn"
        # A few rows that began long before are usual. With the rows of another period too, it would be larger.
        is_usual_size = new.rows < 1.5 * max(one.rows for one in baseline.deliveries)
        is_note = is_usual_size and new.name.start <= new.timeline.last <= new.name.end
        yield Cause("wrong_period", dates, (WHOLE,), action, is_lasting=is_outside, is_note=is_note)
    if not original and (same := _same_figures(baseline, new)):
        said = f"it seems to repeat {same.label}: all its figures are the same"
        yield Cause("repeated_delivery", said, (WHOLE,), "warn", is_lasting=False)
    if stale := _same_numbers(baseline, new):
        yield Cause("repeated_delivery", f"its numbers are exactly those of {stale.label}", (WHOLE,), "warn")


def _is_outside(delivery: Delivery, name: Named) -> bool:
    return bool(delivery.timeline and (delivery.timeline.last < name.start or name.end < delivery.timeline.first))


def _contradiction(baseline: Baseline, new: Delivery) -> str:
    """Say how a delivery's dates differ from its name, where those of its siblings go with theirs."""
    name, line = new.name, new.timeline
    dated = [(one.name, one.timeline) for one in baseline.deliveries if one.name and one.timeline]
    if not name or not line or name.unit == "number" or not dated or any(t.column != line.column for _, t in dated):
        return ""
    length = (name.end - name.start).days + 1
    if line.precision > length or (len(dated) == 1 and not baseline.copy_of and dated[0][1] == line and length == 1):
        return ""
    others = (c for c in new.columns if c.is_time and c.name != line.column and c.type in ("date", "timestamp"))
    if any(name.start.isoformat() <= c.minimum and c.maximum[:10] <= name.end.isoformat() for c in others):
        return ""  # it is named after another of its dates
    if all(one.fits_its_name for one in baseline.deliveries):
        beyond = max((name.start - line.first).days, (line.last - name.end).days)
        is_wrong = _is_outside(new, name) or (beyond > max(3, length / 2) and len(dated) > 1)
    else:  # a file may be named after the day of its export, or hold all the past
        lags = [(other.end - timeline.last).days for other, timeline in dated]
        room = max(lags) - min(lags) + max(length / 2, LONG_WEEKEND_DAYS)
        is_steady = (
            len(lags) > 2 and max(lags) - min(lags) <= max(3, length / 4) and dated[0][1].last < dated[-1][1].last
        )
        is_wrong = is_steady and not min(lags) - room <= (name.end - line.last).days <= max(lags) + room
    return f"{named(line.column)} is {wording.period(line)}, but its name says {name}" if is_wrong else ""


def _same_figures(baseline: Baseline, new: Delivery) -> Delivery | None:
    """Return the sibling that comes again in other bytes, in a series where none did. Only dated rows prove that."""
    if baseline.kind != "ordered" or not new.timeline or new.timeline.days < MIN_ROWS:
        return None
    known = [one.columns for one in baseline.deliveries]
    is_new_to_it = all(earlier != later for earlier, later in pairwise(known))
    return baseline.deliveries[known.index(new.columns)] if new.columns in known and is_new_to_it else None


def _same_numbers(baseline: Baseline, new: Delivery) -> Delivery | None:
    """Return the delivery whose numbers come again under new dates, in a feed where they never did."""

    def numbers(delivery: Delivery) -> list[object]:
        varied = (c for c in delivery.columns if c.is_measure and c.type == "decimal" and c.distinct >= MIN_ROWS)
        return [(c.name, c.present, c.mean, c.deviation, c.quantiles) for c in varied]

    known = [numbers(one) for one in baseline.deliveries]
    if not new.timeline or not (now := numbers(new)) or len(known) < 2 or known[-1] == known[-2] or now not in known:
        return None
    same = baseline.deliveries[known.index(now)]
    return same if known.count(now) == 1 and same.timeline != new.timeline and same.label else None


def find_pause(baseline: Baseline, new: Delivery) -> Cause | None:
    """Find days without rows, in a table that had none or only much fewer in a row."""
    line, known = new.timeline, [one.timeline for one in baseline.deliveries if one.timeline]
    if not line or not line.longest_after or not known or any(one.column != line.column for one in known):
        return None
    steps, longest = sum(one.days - 1 for one in known), max(one.longest_step for one in known)
    usual = min(one.usual_step for one in known if one.usual_step) if steps else 0
    is_in_old_rows = grows(baseline, new) and bool(steps) and line.longest_after < known[-1].last
    if is_in_old_rows:
        limit = 1.5 * longest
    elif _has_rare_events(baseline):
        return None
    elif steps >= EVEN_STEPS and longest <= 1.15 * usual:
        limit = max(LONG_WEEKEND_DAYS, 1.5 * longest)
    elif steps >= UNEVEN_STEPS and longest <= LONG_WEEKEND_DAYS:
        limit = 2 * LONG_WEEKEND_DAYS
    else:
        return None
    if line.longest_step <= limit or baseline.kind == "unordered":
        return None
    ends = (wording.day(line.longest_after + timedelta(days), line) for days in (0, line.longest_step))
    said = f"{named(line.column)} {PAUSE} {' and '.join(ends)}"
    is_even = longest <= 1.15 * usual
    return Cause("period", said, (WHOLE,), is_lasting=is_in_old_rows, is_note=not (is_in_old_rows or is_even))


def _has_rare_events(baseline: Baseline) -> bool:
    """Return whether the days have few rows, and not the same number each, so that some have none by chance."""
    counts = [(one.rows, one.timeline.days) for one in baseline.deliveries if one.timeline]
    rows, days = counts[-1] if baseline.kind == "versions" else map(sum, zip(*counts, strict=True))
    return days < UNEVEN_STEPS and rows < SPARSE_ROWS * days and rows % days > 0
