"""Tell by their figures which columns were renamed or swapped."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, pairwise

from dlorg.feeds.column_learning import family
from dlorg.feeds.deliveries import Baseline, Delivery, Figures
from dlorg.feeds.learning import MIN_ROWS
from dlorg.records.collections import simplified

ALIKE, UNLIKE = 0.05, 0.6
MOST_COMPARED = 60  # columns that have moved, since the work grows with the square of this


def distance(one: Figures, other: Figures) -> float:
    """Return how much two columns' values differ, from 0 to 1."""
    if not one.present or not other.present or family(one) != family(other):
        return float(bool(one.present or other.present))
    if one.quantiles and other.quantiles:
        pairs = [*zip(one.quantiles, other.quantiles, strict=True), (one.mean or 0, other.mean or 0)]
        size = sum(abs(a) + abs(b) for a, b in pairs)
        return sum(abs(a - b) for a, b in pairs) / size if size else 0
    if one.values and other.values:
        foreign = [sum(n for v, n in a.values.items() if v not in b.values) / a.present for a, b in _both(one, other)]
        if min(foreign) < 0.5:
            return sum(foreign) / 4
    if one.lengths and other.lengths:
        variety = abs(one.distinct / one.present - other.distinct / other.present)
        length = abs(math.log((one.lengths[1] + 1) / (other.lengths[1] + 1)))
        return min(1, 0.3 * bool(one.values and other.values) + (variety + length) / 2)
    return 0 if (one.minimum, one.maximum) == (other.minimum, other.maximum) else 2 * ALIKE


def _both(one: Figures, other: Figures) -> tuple[tuple[Figures, Figures], ...]:
    return (one, other), (other, one)


def find_renames(baseline: Baseline, new: Delivery, gone: Sequence[str]) -> dict[str, str]:
    """Return the new name of each column that is still there, by its values, its place or its name."""
    added = [column for column in new.columns if not baseline.of(column.name)][:MOST_COMPARED]
    candidates = []
    for name in gone[:MOST_COMPARED]:
        source = next(one for one in reversed(baseline.deliveries) if name in one.by_name)
        old = source.by_name[name]
        for column in added:
            apart, names = distance(old, column), sorted(map(simplified, (name, column.name)), key=len)
            same_place = _neighbours(source, name, new) == _neighbours(new, column.name, source)
            same_name = names[0] == names[1] or (len(names[0]) >= 3 and names[0] in names[1])
            fits = family(old) == family(column) and (apart < UNLIKE or _lies_within(column, old))
            # A sparse column has too few values to be known by.
            fits = fits or (len(gone) == len(added) == 1 and min(old.null_share, column.null_share) > 0.5)
            if names[0] == names[1] or apart < ALIKE or (fits and (same_place or same_name)):
                shift = abs(list(source.by_name).index(name) - list(new.by_name).index(column.name))
                candidates.append((apart - same_name - same_place + min(shift, 3) / 5, name, column.name))
    renames: dict[str, str] = {}
    for _, name, other in sorted(candidates):
        if name not in renames and other not in renames.values():
            renames[name] = other
    return renames


def _neighbours(delivery: Delivery, name: str, other: Delivery) -> set[str]:
    """Return the columns before this one that both deliveries have."""
    names = list(delivery.by_name)
    return set(names[: names.index(name)]) & other.by_name.keys()


def _lies_within(column: Figures, old: Figures) -> bool:
    if not column.quantiles or not old.quantiles:
        return False
    return float(old.minimum) <= column.quantiles[2] <= float(old.maximum)


def find_swaps(baseline: Baseline, new: Delivery, failed: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield pairs of columns of which each now looks as the other did, and has moved more than it ever had.

    Of two columns that have both `failed` an expectation, less likeness is asked.
    """
    moved: dict[str, tuple[Figures, float]] = {}
    for name, column in new.by_name.items():
        known = baseline.of(name)
        # Any two flags look alike, so one that rises while another falls is no sign of a swap.
        is_flag = bool(known) and max(known[-1].distinct, column.distinct) <= 2 and column.type != "text"
        if known and not is_flag and min(known[-1].present, column.present) >= MIN_ROWS:
            pairs = combinations(known, 2) if baseline.kind == "unordered" else pairwise(known)
            usual = max((distance(*pair) for pair in pairs), default=ALIKE)
            if (now := distance(known[-1], column)) > max(
                (3.5 if len(known) == 2 else 2.5) * usual, ALIKE / 2
            ) or name in failed:
                moved[name] = known[-1], now
    taken: set[str] = set()
    # Where many columns have moved, some pair will have changed places by chance.
    closer = 0.45 if len(baseline.deliveries) > 2 else 0.3 / max(1, len(new.columns) / 10)
    closer /= max(1, len(moved) - 1) ** 0.7
    for first, second in combinations(list(moved)[:MOST_COMPARED], 2):
        (old_first, straight), (old_second, also_straight) = moved[first], moved[second]
        crossed = distance(old_first, new.by_name[second]) + distance(old_second, new.by_name[first])
        limit = max(closer, UNLIKE * (first in failed and second in failed))
        if crossed < limit * 2 * min(straight, also_straight) and taken.isdisjoint((first, second)):
            taken.update((first, second))
            yield first, second
