"""A series of deliveries, which are the members of a collection or the partitions of a table, and their baselines."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from dlorg.feeds.calendar import Named, find_gaps
from dlorg.feeds.deliveries import SOUND_KEPT, Baseline, Delivery, worth_keeping
from dlorg.feeds.unfinished import is_start_of_period, is_under_way
from dlorg.records.collections import simplified

FURTHEST = 200  # siblings that are passed in search of sound ones
LATER = 3  # siblings after a delivery that count too, where all came at once
USUAL_REPEATS = 2  # from which a feed is known to send the same file while nothing changes


@dataclass(frozen=True)
class Series:
    """Its lists are in the order of the names."""

    is_ordered: bool  # by a date or a number, rather than of places or subjects
    names: Sequence[Named | None]
    contents: Sequence[str]  # equal for equal deliveries, and empty for one without rows
    delivery_at: Callable[[int], Delivery | None]  # as far as it has been judged; None if it cannot be read
    is_watched: Callable[[int], bool]  # it came after the series was first seen

    def baseline(self, place: int, new: Delivery, *, may_set_aside: bool = True) -> Baseline | None:
        """Return the siblings that a delivery is judged by.

        One that came later is judged by those before it. Those that came at once have no order of arrival, so each
        is judged by both its neighbours, and a lasting change among them is no fault.
        """
        is_first_sight = not self.is_watched(place)
        before, after = range(place - 1, -1, -1), range(place + 1, len(self.names))
        earlier, later = self._nearest(before, SOUND_KEPT, is_first_sight)[::-1], []
        if is_first_sight or not self.is_ordered:
            later = self._nearest(after, max(LATER, SOUND_KEPT - len(earlier)), is_first_sight, is_later=True)
        siblings = [*worth_keeping(earlier), *later]
        if len(siblings) < (1 if not is_first_sight else 2 if self.is_ordered else 3):
            return None
        headers = Counter(frozenset(map(simplified, one.by_name)) for one in siblings)
        if is_first_sight and 3 * max(headers.values()) < 2 * len(siblings):  # they give no clear evidence
            return None
        is_an_end = is_first_sight and self.is_ordered and not (earlier and later)
        is_newest = self.is_ordered and place == len(self.names) - 1
        may_grow = is_under_way(new) and (not self.is_ordered or is_newest or new.name == self.names[-1])
        return Baseline(
            "ordered" if self.is_ordered else "unordered",
            [_spelt_like(one, new) for one in siblings],
            is_first_sight=is_first_sight,
            may_set_aside=may_set_aside and bool(earlier or not self.is_ordered),
            may_be_partial=may_grow or (is_an_end and new.stops_short_of(siblings[0])),
            is_unfinished=is_newest and is_start_of_period(new, earlier),
            copy_of=self._original(place, is_first_sight),
        )

    def gaps(self) -> Iterator[tuple[int, str]]:
        """Yield the place of each delivery that follows a gap, with the message.

        A series of rare events has periods in which nothing happened, and so no file for them.
        """
        for place, ends, count in find_gaps(self.names):
            near = [*filter(None, map(self.delivery_at, range(max(0, place - SOUND_KEPT), place + 1)))]
            if sum(one.is_sparse for one in near) > 1 and len({one.rows for one in near}) > 1:
                continue
            missing = " to ".join(map(str, ends))
            said = f"the delivery for {missing} is" if count == 1 else f"{count:,} deliveries, for {missing}, are"
            yield place, f"{said} missing before it"

    def _nearest(
        self, places: Iterable[int], wanted: int, is_first_sight: bool, *, is_later: bool = False
    ) -> list[Delivery]:
        found: list[Delivery] = []
        for place in islice(places, FURTHEST):
            one = self.delivery_at(place)
            if not one or not one.is_usable or not one.rows:
                continue
            if is_later and self.is_watched(place) and not one.is_accepted and (is_first_sight or not one.is_judged):
                continue
            found.append(one.replace(name=self.names[place]))
            if sum(not one.faults for one in found) == wanted:
                break
        return found

    @cached_property
    def _repeats(self) -> dict[int, int]:
        """The place of the first delivery with the same content, for each that repeats one."""
        firsts: dict[str, int] = {}
        return {
            at: first for at, one in enumerate(self.contents) if one and (first := firsts.setdefault(one, at)) != at
        }

    def _original(self, place: int, is_first_sight: bool) -> Delivery | None:
        content, repeats = self.contents[place], self._repeats
        if not self.is_ordered:
            same = (at for at, other in enumerate(self.contents) if other == content and at != place)
            first = None if is_first_sight or not content else next(same, None)
        else:
            first = repeats.get(place)
        if first is None or not (original := self.delivery_at(first)) or not original.is_usable:
            return None
        is_dated = original.timeline and self.names[first] and original.replace(name=self.names[first]).fits_its_name
        others = [at for at in repeats if at < place or (is_first_sight and at > place)]
        return original if is_dated or len(others) < USUAL_REPEATS - is_first_sight else None


def _stem(column: str, delivery: Delivery) -> str:
    name = delivery.name
    return simplified(column.replace(str(name), "period") if name and name.unit != "number" else column)


def _spelt_like(sibling: Delivery, new: Delivery) -> Delivery:
    """Return a sibling under the new delivery's names, since a collection takes `Total Cost` for `total_cost`.

    A column may also be named after its delivery's period, as `budget_2024` is.
    """
    if sibling.by_name.keys() <= new.by_name.keys():
        return sibling
    spellings = {_stem(name, new): name for name in new.by_name if name not in sibling.by_name}
    names = {old: spellings.pop(_stem(old, sibling), old) for old in sibling.by_name if old not in new.by_name}
    line = sibling.timeline
    return sibling.with_columns(
        column.replace(name=names.get(column.name, column.name)) for column in sibling.columns
    ).replace(
        keys=tuple(tuple(names.get(name, name) for name in key) for key in sibling.keys),
        faults=tuple(names.get(name, name) for name in sibling.faults),
        timeline=line and line.replace(column=names.get(line.column, line.column)),
    )
