"""Learn when a feed's next delivery is due, and notice that it is late although no file has changed."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import median

from dlorg.feeds.calendar import Named
from dlorg.records.base import Record
from dlorg.records.profiles import Check
from dlorg.store.snapshot import Snapshot

DUE = "due"  # the kind of the records, which are kept under the id of a feed's newest dataset
LATEST_S = 1e11  # a file may bear any time
HOUR, DAY = 3600, 86_400
SHORTEST_INTERVAL_S = HOUR / 2  # files that are closer together came as one delivery, or were copied in at once
FEWEST_ARRIVALS, ARRIVALS_KEPT = 3, 15
REGULAR_SHARE = 0.6  # of the intervals, which must be within a quarter of the usual one
MISSED_BY_AN_ENDED_FEED = 12


class Due(Record):
    """When a feed last delivered, and when it will be late. All are in seconds."""

    last: float
    interval: float
    late_after: float
    others: tuple[str, ...] = ()  # the ids of the siblings from which it was learnt
    has_ended: bool = False  # someone has said that no more will come


def learn_due(times: Sequence[float], *, is_watched: bool, now: float) -> Due | None:
    """Return when the next delivery is due, if these came at regular times.

    A feed `is_watched` if a run saw a delivery arrive. Any other that has long been silent is an archive.
    """
    ordered = sorted(times)
    arrivals = [one for one, following in pairwise([*ordered, float("inf")]) if following - one >= SHORTEST_INTERVAL_S]
    intervals = [later - earlier for earlier, later in pairwise(arrivals[-ARRIVALS_KEPT:])]
    if len(intervals) + 1 < FEWEST_ARRIVALS:
        return None
    usual = median(intervals)
    if sum(abs(interval - usual) <= usual / 4 for interval in intervals) < REGULAR_SHARE * len(intervals):
        return None
    if not is_watched and now - arrivals[-1] > MISSED_BY_AN_ENDED_FEED * usual:
        return None
    return due_after(arrivals, usual)


def due_by_name(names: Sequence[Named | None], written: float) -> Due | None:
    """Return when the next delivery is due, if the last are named after periods in a row up to a recent one."""
    last = names[-1] if names else None
    if not last or last.unit == "number" or list(names[-FEWEST_ARRIVALS:-1]) != [last.plus(-2), last.plus(-1)]:
        return None
    length = last.end - last.start + timedelta(1)
    is_recent = last.start <= moment_of(written).date() <= last.end + 2 * length + timedelta(2)
    return due_after([written], length.total_seconds()) if is_recent else None


def due_after(arrivals: Sequence[float], interval: float) -> Due:
    """Allow the longest pause that the feed has made more than once, half an interval, and any days of rest."""
    pauses = sorted(later - earlier for earlier, later in pairwise(arrivals))
    late_after = arrivals[-1] + max([interval, *pauses[-2:-1]]) + min(interval / 2, 7 * DAY)
    if interval < 2 * DAY and all(moment_of(one).weekday() < 5 for one in arrivals):
        following = moment_of(arrivals[-1] + interval)
        late_after = max(late_after, arrivals[-1] + 1.5 * interval + 2 * DAY * (following.weekday() >= 5))
    return Due(last=arrivals[-1], interval=interval, late_after=late_after)


def late_feeds(snapshot: Snapshot, now: float | None = None) -> dict[str, Check]:
    """Return a failed check for each late feed, by the id of its newest dataset.

    It reads one small record for each regular feed. A message stays the same for as long as its feed is late.
    """
    now, late = time.time() if now is None else now, {}
    overdue = {
        key: due for key, due in snapshot.records(DUE, Due).items() if now > due.late_after and not due.has_ended
    }
    for key, summary in snapshot.summaries.stream(overdue):
        if snapshot.settings.quality.rules_for(summary.path, summary.source).late_delivery != "off":
            due = overdue[key]
            said = (
                f"the next delivery is late: one comes about every {_duration(due.interval)}, and the last came "
                f"{_moment(due.last, due.interval)}, so it was due {_moment(due.last + due.interval, due.interval)}"
            )
            late[key] = Check(rule="late_delivery", passed=False, message=said, others=due.others)
    return late


def moment_of(seconds: float) -> datetime:
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=max(0, min(seconds, LATEST_S)))


def _moment(seconds: float, interval: float) -> str:
    return moment_of(seconds).strftime("on %Y-%m-%d" + " at %H:%M UTC" * (interval < 2 * DAY))


def _duration(seconds: float) -> str:
    units = (("year", 365.25 * DAY), ("month", 30.44 * DAY), ("week", 7 * DAY), ("day", DAY), ("hour", HOUR))
    for name, size in units:
        if (count := round(seconds / size)) and abs(seconds / size - count) <= 0.15:
            return name if count == 1 else f"{count} {name}s"
    name, size = ("day", DAY) if seconds > 2 * DAY else ("minute", 60)
    return f"{round(seconds / size):,} {name}s"
