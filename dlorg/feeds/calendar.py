"""Read the period that a delivery's name stands for, and find the names that a series lacks."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import pairwise
from typing import Literal, NamedTuple

Unit = Literal["year", "quarter", "month", "week", "day", "number"]

FEWEST_STEPS = 2  # of one size, before a longer one is a gap
REGULAR_SHARE = 0.75
MONTHS_IN = {"year": 12, "quarter": 3, "month": 1}
# The beginnings of the months' names, in the languages of `discovery.collections.templates`.
MONTH_NAMES = (
    "jan|ene|gen",
    "f[eé][bv]",
    "m(?:a|ä|ae|aa)?r",
    "a[pbv]r",
    "ma[yig]|mei",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|ao[uû]|ago",
    "se[pt]",
    "o[ck]t|out|ott",
    "nov",
    "d[eé][cz]|dic",
)
_YEAR = r"(?P<year>(?:1[89]|20)\d\d)"
_FORMS = [
    rf"{_YEAR}\W?(?P<month>\d\d)\W?(?P<day>\d\d)",
    rf"{_YEAR}\W(?P<month>\d\d?)\W(?P<day>\d\d?)",
    rf"{_YEAR}\W?(?P<month>\d\d)",
    rf"{_YEAR}\W(?P<month>\d)",
    rf"(?P<month>\d\d?)\W{_YEAR}",
    rf"{_YEAR}\W?q(?P<quarter>[1-4])",
    rf"q(?P<quarter>[1-4])\W?{_YEAR}",
    rf"{_YEAR}\W?w(?P<week>\d\d?)",
    rf"{_YEAR}\W?(?P<name>[^\W\d]{{3,}})",
    rf"(?P<name>[^\W\d]{{3,}})\W?{_YEAR}",
    _YEAR,
]


class Named(NamedTuple):
    """What a name stands for: a number, or a period so many units from a fixed start."""

    unit: Unit
    place: int

    @property
    def start(self) -> date:
        if self.unit in MONTHS_IN:
            year, month = divmod(self.place * MONTHS_IN[self.unit], 12)
            return date(year, month + 1, 1)
        return date.fromordinal(self.place * 7 + 1 if self.unit == "week" else self.place)

    @property
    def end(self) -> date:
        return self.plus(1).start - timedelta(1)

    def plus(self, steps: int) -> "Named":
        return Named(self.unit, self.place + steps)

    def __str__(self) -> str:
        if self.unit == "number":
            return f"number {self.place}"
        if self.unit == "quarter":
            return f"{self.start.year} Q{self.place % 4 + 1}"
        if self.unit == "week":
            return "{}-W{:02}".format(*self.start.isocalendar())
        return self.start.isoformat()[: {"year": 4, "month": 7, "day": 10}[self.unit]]


def read_name(parts: Sequence[str]) -> Named | None:
    """Return the period or the number in the parts of a path that differ within its series, if they are one."""
    text = "-".join(parts).lower().replace("_", "-")
    for form in _FORMS:
        if found := re.fullmatch(form, text):
            try:
                return _period(found.groupdict())
            except ValueError:
                return None
    return Named("number", int(text)) if re.fullmatch(r"[0-9]{1,6}", text) else None


def _period(found: dict[str, str]) -> Named:
    year = int(found["year"])
    if "week" in found:
        return Named("week", date.fromisocalendar(year, int(found["week"]), 1).toordinal() // 7)
    if "quarter" in found:
        return Named("quarter", 4 * year + int(found["quarter"]) - 1)
    if len(found) == 1:
        return Named("year", year)
    month = int(found["month"]) if "month" in found else _month(found["name"])
    day = date(year, month, int(found.get("day", 1)))
    return Named("day", day.toordinal()) if "day" in found else Named("month", 12 * year + month - 1)


def _month(name: str) -> int:
    return next((number for number, start in enumerate(MONTH_NAMES, 1) if re.match(start, name)), 0)


def read_names(names: Sequence[Sequence[str]]) -> Sequence[Named | None]:
    """Read the names of a series, which must be of one unit."""
    found = [read_name(parts) for parts in names]
    units = Counter(one.unit for one in found if one)
    unit = units.most_common(1)[0][0] if 2 * units.total() > len(found) else None
    # 2011-12 is a school year in a series that also has 2012-13.
    if unit == "month" and any(
        one is None and re.fullmatch(r"\d{4}\W\d\d", "-".join(n)) for one, n in zip(found, names, strict=True)
    ):
        unit = None
    return [one if one and one.unit == unit else None for one in found]


def find_gaps(names: Sequence[Named | None]) -> Iterator[tuple[int, list[Named], int]]:
    """Yield the place of each name that follows a gap, with the first and last that are missing, and their number."""
    placed = sorted((one, at) for at, one in enumerate(names) if one)
    by_month = _by_month([one for one, _ in placed])
    firsts = dict(reversed(list(zip(by_month or [one for one, _ in placed], (at for _, at in placed), strict=True))))
    known = sorted(firsts)
    steps = [later.place - earlier.place for earlier, later in pairwise(known)]
    if len(steps) <= FEWEST_STEPS:
        return
    step = min(Counter(steps).most_common(), key=lambda pair: (-pair[1], pair[0]))[0]
    if known[0].unit == "year" and step > 1:  # surveys and censuses keep to no fixed interval
        return
    rests = step == 1 and known[0].unit == "day" and all(one.start.weekday() < 5 for one in known)
    gaps = []
    for at, (earlier, later) in enumerate(pairwise(known)):
        missing: Sequence[int] = range(earlier.place + step, later.place - step // 2, step)
        if rests and len(missing) < 100:  # a feed that rests at weekends also does on a holiday
            missing = [count for count in missing if date.fromordinal(count).weekday() < 5]
        # Many a series starts with stray deliveries, or at other intervals, before it finds its rhythm.
        is_plain = len(missing) == 1 + rests and (step == 1 or later.unit == "day")
        if len(missing) > rests and (is_plain or at >= FEWEST_STEPS):
            ends = [Named(later.unit, count) for count in dict.fromkeys((missing[0], missing[-1]))]
            gaps.append((firsts[later], ends, len(missing)))
    regular = len(steps) - len(gaps)
    # Numbers may be those of shops or products, which need not be all there.
    is_regular = regular >= (2 * FEWEST_STEPS if known[0].unit == "number" else FEWEST_STEPS)
    if is_regular and (len(gaps) == 1 or regular >= REGULAR_SHARE * len(steps)) and 2 * steps.count(step) > len(steps):
        yield from gaps


def _by_month(names: Sequence[Named]) -> list[Named]:
    """Return days as their months if each is in another month, at about the same time of it."""
    if not names or names[0].unit != "day":
        return []
    days = [one.start for one in names]
    months = [Named("month", 12 * day.year + day.month - 1) for day in days]
    is_monthly = len(set(months)) == len(months) and max(d.day for d in days) - min(d.day for d in days) <= 3
    return months if is_monthly else []
