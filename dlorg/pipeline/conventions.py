"""Let a file whose dates or numbers are ambiguous be read as the other deliveries of its feed are.

A daily file of the 4th of March cannot show whether `3/4/2024` has the day first, but that of the 13th does. A feed is
the files with the same columns whose paths differ by nothing but a period, and so also the versions of one file.
"""

from collections.abc import Iterable, Iterator

from dlorg.discovery.collections.templates import PERIOD
from dlorg.ingest.plan import RIVALS
from dlorg.records.base import digest
from dlorg.records.runs import Reading
from dlorg.store.snapshot import Draft

CONVENTIONS = "conventions"  # the lookup of paths by "FEED follows CONVENTION" and "FEED may follow CONVENTION"


def borrowing_note(convention: str) -> str:
    subject = "the order of day and month" if convention.isalpha() else "the decimal mark"
    return f"its own values leave {subject} open, so it is read as its other deliveries are"


class Conventions:
    def __init__(self, draft: Draft) -> None:
        self._lookup, self._readings = draft.lookup(CONVENTIONS), draft.readings
        self._feeds: set[str] = set()  # those that this run has read a file of

    def record(self, readings: Iterable[Reading]) -> None:
        self._lookup.put_many({one.path: list(self._keys(one)) for one in readings if one.tables[0].status == "ok"})

    def forget(self, paths: Iterable[str]) -> None:
        self._lookup.put_many(dict.fromkeys(paths, ()))

    def to_borrow(self) -> dict[str, tuple[str, ...]]:
        """Return the files that their feeds now settle, each with all the conventions to read it by.

        A feed that has followed both of two rivals settles nothing.
        """
        found: dict[str, tuple[str, ...]] = {}
        asked = {
            f"{feed} may follow {one}": (feed, one, pair) for feed in self._feeds for pair in RIVALS for one in pair
        }
        for key, paths in self._lookup.find(asked).items():
            feed, convention, rivals = asked[key]
            followed = self._lookup.find((f"{feed} follows {one}" for one in rivals), limit=1)
            if list(followed) == [f"{feed} follows {convention}"]:
                for path in paths:
                    found[path] = tuple(sorted({*found.get(path, self._readings[path].borrowed), convention}))
        return found

    def _keys(self, reading: Reading) -> Iterator[str]:
        """A file passes on what it borrowed, so that a feed is still known once its older files are deleted."""
        table = reading.tables[0]
        if (
            len(reading.tables) > 1
            or reading.is_folder
            or not (table.conventions or table.unsettled or reading.borrowed)
        ):
            return
        feed = digest(PERIOD.split(reading.path), [column.name for column in table.columns])[:16]
        self._feeds.add(feed)
        yield from (f"{feed} follows {one}" for one in {*table.conventions, *reading.borrowed})
        for one in table.unsettled:
            yield f"{feed} may follow {one}"
            if f"{feed} follows {one}" in self._lookup.keys_of(reading.path):  # as its last version did
                yield f"{feed} follows {one}"
