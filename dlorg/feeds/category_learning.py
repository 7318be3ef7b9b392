"""Learn which values to expect in a column of a few texts."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from dlorg.feeds.deliveries import Baseline, Delivery, Figures
from dlorg.feeds.learning import (
    CALENDAR_NAME,
    FEW_ROWS,
    MIN_ROWS,
    RECENT,
    by_evidence,
    grows,
    is_replaced,
    is_too_little,
    learnt,
)
from dlorg.records.expectations import Expectation

YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")
LIKE_THOSE_THAT_LEFT = 1.5  # times their share, under which a value may leave too


def learn_categories(baseline: Baseline, new: Delivery, known: Sequence[Figures]) -> Iterator[Expectation]:
    """Expect the values that are always there, and few others where the set has proved to be closed."""
    last, count, present = known[-1], len(known), new.by_name[known[-1].name].present
    keeps_rows, is_growing = baseline.kind == "versions" and not is_replaced(baseline, new), grows(baseline, new)
    shared = [value for value in last.values if all(value in one.values for one in known)]
    seen = {value for one in known for value in one.values}
    if (whole := baseline.whole) and last.name in whole.by_name:
        if not whole.by_name[last.name].values:
            return
        seen.update(whole.by_name[last.name].values)
    is_fixed = count > 1 and len(shared) == len(seen)
    repeats = last.present >= 3 * last.distinct and last.present >= MIN_ROWS
    if keeps_rows:
        has_lost_none = all(a.values.keys() <= b.values.keys() for a, b in pairwise(known))
        always = [v for v in shared if last.values[v] >= (1 if is_growing else 8 - 5 * has_lost_none) or is_fixed]
        always = always if repeats or is_fixed or is_growing else []
        always = always if len(seen) > 1 or count >= RECENT or is_growing else []
    else:
        is_panel = len(shared) == len(seen) and _is_panel(known) and sum(one.present for one in known) >= MIN_ROWS
        always = shared if is_panel else _sure_to_come(known, shared, present)
    names_periods = CALENDAR_NAME.search(last.name) or all(map(YEAR.search, seen))
    has_own_labels = not is_fixed and names_periods  # as the next period will
    if always and (keeps_rows or not has_own_labels) and present >= min(FEW_ROWS, last.present):
        values = sorted(always)
        yield learnt("lost_category", "column_distinct_values_to_contain_set", column=last.name, value_set=values)
    if has_own_labels or is_too_little(baseline, new):
        return
    if baseline.is_first_sight or not (is_fixed or repeats) or (len(seen) == 1 and count < RECENT):
        return
    # The values that came only once tell how many are still to come.
    total = sum(one.present for one in known)
    singles = sum(sum(one.values.get(value, 0) for one in known) <= 2 for value in seen)
    newcomers = max((_share_of_new(known[at], known[:at]) for at in range(1, count)), default=0)
    allowed = 3 * (singles + 1) / total + 3 * newcomers + by_evidence((0.2, 0.1, 0.05, 0.02), count + keeps_rows)
    if not keeps_rows:  # a period has its rare values, and its newcomers among many
        allowed = max(allowed, (FEW_ROWS - 1) / present, 0.1 * (not _is_panel(known)))
    if allowed < 0.7 and (is_fixed or count >= RECENT or singles <= 1):
        values, mostly = sorted(seen), round(1 - allowed, 3)
        yield learnt("new_category", "column_values_to_be_in_set", column=last.name, value_set=values, mostly=mostly)


def _is_panel(known: Sequence[Figures]) -> bool:
    """Return whether each delivery has every value equally often, as where each country has a row for each day."""
    is_even, last = all(one.is_even for one in known), known[-1]
    if len(known) == 1:  # the weeks of one month are as even, but are not the next month's
        has_digits = any(char.isdigit() for value in last.values for char in value)
        return is_even and last.distinct >= 4 and last.present >= 3 * last.distinct and not has_digits
    return is_even and (last.distinct > 1 or len(known) >= RECENT)


def _sure_to_come(known: Sequence[Figures], shared: Sequence[str], rows: int) -> list[str]:
    """Return the values that are so frequent in every delivery that so many rows are all but sure to have them."""
    if known[-1].distinct == 1 and len(known) < RECENT:
        return []
    share, count = by_evidence((0.2, 0.1, 0.05), len(known)), by_evidence((10, 8, 6), len(known))
    least = {value: min(one.values[value] / one.present for one in known) for value in shared}
    if known[-1].distinct > MIN_ROWS and 2 * len(shared) < len({v for one in known for v in one.values}):
        share = max(share, 0.25)  # where most values come and go, as models or names do, a frequent one may go too
    share = max(share, LIKE_THOSE_THAT_LEFT * _largest_that_left(known))
    return [v for v in shared if least[v] >= share and least[v] * min(rows, known[-1].present) >= count]


def _largest_that_left(known: Sequence[Figures]) -> float:
    """Return the largest share of a value that the next delivery lacked, as that of a team that left its league."""
    shares = (rows / a.present for a, b in pairwise(known) for value, rows in a.values.items() if value not in b.values)
    return max(shares, default=0)


def _share_of_new(column: Figures, earlier: Sequence[Figures]) -> float:
    new = (rows for value, rows in column.values.items() if all(value not in one.values for one in earlier))
    return sum(new) / column.present
