"""The period and the places that a dataset's rows cover."""

from collections.abc import Iterable
from typing import Self

from dlorg.records.base import Record

PLACES_NAMED = 3  # in a line of text; more are counted


class Coverage(Record):
    """What is empty is not known. `start` and `end` are as exact as the rows: 2019, 2019-03 or 2019-03-31."""

    start: str = ""
    end: str = ""
    countries: tuple[str, ...] = ()  # those that the rows name, and those in which their regions lie
    regions: tuple[str, ...] = ()  # states, provinces and other parts of countries

    @classmethod
    def of_all(cls, parts: Iterable["Coverage"]) -> Self:
        """Return what several tables cover together."""
        parts = list(parts)
        return cls(
            start=min((part.start for part in parts if part.start), default=""),
            end=max((part.end for part in parts if part.end), key=_after, default=""),
            countries=tuple(sorted({name for part in parts for name in part.countries})),
            regions=tuple(sorted({name for part in parts for name in part.regions})),
        )

    def overlaps(self, start: str, end: str) -> bool:
        """Return whether the period is known and meets another, either end of which may be empty and so open."""
        return bool(self.start) and self.start <= _after(end) and start <= _after(self.end)

    @property
    def period_text(self) -> str:
        return _from_to(self.start, self.end)

    @property
    def years_text(self) -> str:
        return _from_to(self.start[:4], self.end[:4])

    @property
    def places_text(self) -> str:
        if len(self.countries) > PLACES_NAMED:
            return f"{len(self.countries)} countries"
        countries = ", ".join(self.countries)
        if len(self.regions) > PLACES_NAMED:
            return f"{len(self.regions)} regions of {countries}"
        return f"{', '.join(self.regions)} ({countries})" if self.regions else countries


def _from_to(start: str, end: str) -> str:
    return start if start == end else f"{start} to {end}"


def _after(end: str) -> str:
    """Return a text that sorts after every day of a year or a month, and before the next one."""
    return f"{end}~"
