"""The faults that `feeds.py` plants in a delivery. Each returns None where the delivery has nothing to break."""

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from benchmarks.feed_series import File, Rows, Series

FEWEST_ROWS = 6  # that a fault in a column's values must touch


@dataclass
class Victim:
    """`first` is the first row that a fault touches: in a growing file, either all rows break or only the new ones."""

    series: Series
    place: int
    first: int
    random: random.Random

    @property
    def file(self) -> File:
        return self.series.files[self.place]

    @property
    def rows(self) -> Rows:
        return self.file.rows[self.first :]

    def with_rows(self, rows: Rows) -> File:
        return self.file._replace(rows=[*self.file.rows[: self.first], *rows])

    def values(self, at: int) -> list[str]:
        return [row[at] for row in self.rows if row[at] not in ("", "NA", "NULL")]

    def columns(self, test: Callable[[list[str]], bool]) -> list[int]:
        """Return the mostly filled columns whose values meet a test, in random order and without that of time."""
        places = [at for at, name in enumerate(self.file.header) if name and name != self.series.time_column]
        least = max(FEWEST_ROWS, 0.8 * len(self.rows))
        places = [at for at in places if len(values := self.values(at)) >= least and test(values)]
        return self.random.sample(places, len(places))

    def changed(self, places: list[int], change: Callable[[str], str]) -> File | None:
        def cell(at: int, text: str) -> str:
            return change(text) if at == places[0] and text not in ("", "NA", "NULL") else text

        return self.with_rows([[cell(*pair) for pair in enumerate(row)] for row in self.rows]) if places else None


def _are_numbers(values: list[str]) -> bool:
    try:
        return len(set(map(float, values))) > 3
    except ValueError:
        return False


def _are_categories(values: list[str]) -> bool:
    are_words = all(any(map(str.isalpha, value)) for value in values)
    return are_words and 2 <= len(set(values)) <= min(20, len(values) / 3)


def lost_column(victim: Victim) -> File | None:
    at, file = victim.random.randrange(len(victim.file.header)), victim.file
    if victim.first or not file.header[at]:
        return None
    header, *rows = ([*row[:at], *row[at + 1 :]] for row in (file.header, *file.rows))
    return file._replace(header=header, rows=rows)


def renamed_column(victim: Victim) -> File | None:
    at, header = victim.random.randrange(len(victim.file.header)), victim.file.header
    return None if victim.first else victim.file._replace(header=[*header[:at], "field_b", *header[at + 1 :]])


def words_for_numbers(victim: Victim) -> File | None:
    return victim.changed(victim.columns(_are_numbers), lambda text: victim.random.choice([text, "error", "pending"]))


def truncated(victim: Victim) -> File | None:
    rows = victim.rows
    return victim.with_rows(rows[: len(rows) // 4]) if len(rows) >= 8 and not victim.first else None


def loaded_twice(victim: Victim) -> File | None:
    return victim.with_rows(victim.rows * 2)


def sent_again(victim: Victim) -> File | None:
    back = 2 if victim.series.form == "growing" else 1
    earlier = victim.series.files[victim.place - back]
    return victim.file._replace(rows=earlier.rows) if victim.place >= back and not victim.first else None


def changed_unit(victim: Victim) -> File | None:
    factor = victim.random.choice([100, 1000, 0.01, 0.001])
    return victim.changed(victim.columns(_are_numbers), lambda text: f"{float(text) * factor:.10g}")


def zeroed_column(victim: Victim) -> File | None:
    return victim.changed(victim.columns(_are_numbers), lambda _: "0")


def emptied_column(victim: Victim) -> File | None:
    return victim.changed(victim.columns(bool), lambda _: "")


def missing_values(victim: Victim) -> File | None:
    turns = iter(range(len(victim.rows)))
    return victim.changed(victim.columns(bool), lambda text: text * (next(turns) % 2))


def recoded_category(victim: Victim) -> File | None:
    if not (places := victim.columns(_are_categories)):
        return None
    [(commonest, _)] = Counter(victim.values(places[0])).most_common(1)
    return victim.changed(places, lambda text: "OTHER_CODE" if text == commonest else text)


def lost_category(victim: Victim) -> File | None:
    if not (places := victim.columns(_are_categories)):
        return None
    [(commonest, _)] = Counter(victim.values(places[0])).most_common(1)
    return victim.with_rows([row for row in victim.rows if row[places[0]] != commonest])


def swapped_columns(victim: Victim) -> File | None:
    """Swap two columns of numbers whose medians differ by half or more."""
    sizes = {at: abs(median(map(float, victim.values(at)))) for at in victim.columns(_are_numbers)}
    for one, other in ((a, b) for a in sizes for b in sizes if sizes[a] > 1.5 * sizes[b]):
        order = {one: other, other: one}
        return victim.with_rows([[row[order.get(at, at)] for at in range(len(row))] for row in victim.rows])
    return None


def cut_period(victim: Victim) -> File | None:
    """Drop one earlier period from a growing file."""
    if victim.series.form != "growing" or victim.first or victim.place < 2:
        return None
    lost = victim.series.files[victim.random.randrange(victim.place)]
    return victim.with_rows([*victim.rows[: lost.old_rows], *victim.rows[len(lost.rows) :]])


FAULTS = (
    *(lost_column, renamed_column, words_for_numbers, truncated, loaded_twice, sent_again, changed_unit),
    *(zeroed_column, emptied_column, missing_values, recoded_category, lost_category, swapped_columns, cut_period),
)
