"""Match a list of fields with a table's columns."""

from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from dlorg.documentation.field_lists import spellings
from dlorg.documentation.names import name_key, name_words
from dlorg.documentation.passages import Field


class Overlap(NamedTuple):
    fields: dict[str, Field]  # by the name of the column
    of_list: float  # the share of the list that the table has
    of_table: float  # the share of the table that the list has

    @property
    def score(self) -> float:
        return self.of_list * self.of_table

    @property
    def is_plausible(self) -> bool:
        """Whether it bears out a list that names the table."""
        return self.of_list >= 0.3 or self.of_table >= 0.5

    @property
    def is_convincing(self) -> bool:
        """Whether it shows which table a list means. Many tables share an id, a name and a date."""
        count = len(self.fields)
        is_most = self.of_list >= 0.6 and self.of_table >= 0.5
        return (count >= 2 and self.score == 1) or (count >= 3 and (is_most or self.of_list == 1)) or self._is_large

    @property
    def is_near_exact(self) -> bool:
        return len(self.fields) >= 3 and min(self.of_list, self.of_table) >= 0.8

    @property
    def _is_large(self) -> bool:
        return len(self.fields) >= 5 and max(self.of_list, self.of_table) >= 0.7


class Columns:
    """Finds a table's columns by their names, as they are or but for case, accents and separators."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = dict.fromkeys(names)
        self._keys = counts = Counter(map(name_key, names))
        self._by_key = {key: name for name in names if (key := name_key(name)) and counts[key] == 1}

    def find(self, name: str) -> str | None:
        return name if name in self._names else self._by_key.get(name_key(name))

    def count_among(self, keys: Container[str]) -> int:
        """Count the columns whose `name_key` is one of these."""
        return sum(count for key, count in self._keys.items() if key in keys)

    def find_all(self, names: Sequence[str]) -> tuple[str, ...]:
        """Return the columns of a key, or nothing if one is missing."""
        found = tuple(filter(None, map(self.find, names)))
        return found if len(found) == len(names) else ()

    def overlap(self, fields: Sequence[Field]) -> Overlap:
        found = {field.name: field for field in reversed(fields) if field.name in self._names}
        matched = 0
        for field in fields:
            columns = [column] if (column := self.find(field.name)) else [*map(self.find, spellings(field.name))]
            matched += any(columns)
            for column in filter(None, columns):
                found.setdefault(column, field)
        if len(found) >= max(3, 0.6 * len(self._names)):
            slips = self._slips(fields, found)
            found, matched = found | slips, matched + len(slips)
        return Overlap(found, matched / max(1, len(fields)), len(found) / max(1, len(self._names)))

    def _slips(self, fields: Sequence[Field], found: dict[str, Field]) -> dict[str, Field]:
        """Match the columns left over where the list has, between the same neighbours, nearly the same name."""
        places = {field.name: at for at, field in enumerate(fields)}
        taken, slips, at = {field.name for field in found.values()}, {}, -1
        for name in self._names:
            if name in found:
                at = places[found[name].name]
            elif at + 1 < len(fields) and (field := fields[at + 1]).name not in taken and _is_slip(field.name, name):
                slips[name], at = field, at + 1
        return slips


def _is_slip(written: str, name: str) -> bool:
    """Return whether a name was written with a letter too many or too few, or without its last words."""
    first, second = name_words(written), name_words(name)
    if len(name_key(written)) < 8 or [*filter(str.isdigit, first)] != [*filter(str.isdigit, second)]:
        return False
    return first == second[: len(first)] or Indel.distance("".join(first), "".join(second)) == 1
