"""Tell a period that is still in progress from a file that was cut short."""

from collections.abc import Sequence

from dlorg.feeds.column_learning import is_part_of_a_date
from dlorg.feeds.deliveries import Delivery
from dlorg.feeds.lateness import moment_of
from dlorg.feeds.learning import STEADY
from dlorg.feeds.resending import LONG_WEEKEND_DAYS


def is_under_way(delivery: Delivery) -> bool:
    """Return whether a delivery was written during the period that it is named after, and so may still grow."""
    name = delivery.name
    if not name or name.unit == "number":
        return False
    return name.start <= moment_of(delivery.modified).date() < name.end


def is_start_of_period(new: Delivery, earlier: Sequence[Delivery]) -> bool:
    """Return whether a delivery goes on from the last, and has fewer times than that, each with the usual rows."""
    if not earlier or _was_written_when_due(new, last := earlier[-1]):
        return False
    if new.is_sparse and 2 * new.rows < last.rows:  # too few to show that they came as usual
        return False
    before, now = last.timeline, new.timeline
    pause = max(before.longest_step + 1, LONG_WEEKEND_DAYS) if before else 0
    if before and now and before.days > 1 and not 0 <= (now.first - before.last).days <= pause:
        return False
    times = [c for c in last.columns if (c.is_time or is_part_of_a_date(c)) and c.name in new.by_name]
    finest = max(times, key=lambda column: column.distinct, default=None)
    # A whole month may have a few days less than the one before.
    if not finest or not 0 < (count := new.by_name[finest.name].distinct) < finest.distinct / STEADY:
        return False
    # The first twelve days of a month may be ambiguous.
    has_fewer_days = new.by_name[finest.name].is_ambiguous or bool(before and now and now.days < before.days)
    if finest.distinct == last.rows and not has_fewer_days:
        # Where each row has a time of its own, fewer times say nothing, unless they are all of one day.
        return bool(before and before.days == 1 and finest.type == "timestamp")
    known = [(one.rows, one.by_name[finest.name].distinct) for one in earlier if finest.name in one.by_name]
    rates = {rows / times for rows, times in known if times}
    if len(rates) == 1 and (rate := min(rates)).is_integer():  # a file that was cut ends amid the rows of one time
        return new.rows == rate * count
    return 2 * new.rows >= min(rates) * count


def _was_written_when_due(delivery: Delivery, last: Delivery) -> bool:
    """Return whether a delivery was written soon after its period ended. A later time may be only that of a copy.

    Where its name gives no period, that is taken to be as long as the last delivery's.
    """
    name, line = delivery.name, delivery.timeline
    if name and name.unit != "number":
        start, days = name.start, (name.end - name.start).days + 1
    elif line and last.timeline:
        start, days = line.first, (last.timeline.last - last.timeline.first).days + line.precision
    else:
        return False
    age = (moment_of(delivery.modified).date() - start).days
    return days - 1 <= age <= 2 * days + LONG_WEEKEND_DAYS
