"""Find the series that each table of a run is meant for, even if it has lost the columns that would let it join."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from dlorg.discovery.collections.judging import COMPARED, SHAPES, TABLES, TAKERS, Shape, find_series, header_key
from dlorg.discovery.collections.templates import Kind, templates_of
from dlorg.feeds.calendar import Named, read_name, read_names
from dlorg.records.collections import ALONE
from dlorg.store.snapshot import MEMBERS, Draft

SET_ASIDE_SHAPES, SET_ASIDE_TABLES = "set-aside shapes", "set-aside tables by template"
ORDERED = ("date", "number")


@dataclass(frozen=True)
class Siblings:
    """The tables of one series, in order."""

    is_ordered: bool
    shapes: Sequence[Shape]
    names: Sequence[Named | None]


class SiblingFinder:
    """It is told the tables that arrive and leave, and looks up the rest, so it costs only their series."""

    def __init__(self, draft: Draft, choices: Mapping[str, str]) -> None:
        self._draft, self._choices = draft, choices
        self._arrived: dict[str, Shape] = {}
        self._touched: dict[tuple[Kind, str], list[str]] = defaultdict(list)
        self._gone: set[str] = set()
        self._is_first_run = not draft.paths

    def add(self, shape: Shape, *, is_version: bool) -> None:
        """A new version has a history of its own, and needs its siblings only where they have an order."""
        self._arrived[shape.id] = shape
        for template in templates_of(shape.path, shape.source) if self._choices.get(shape.id) != ALONE else ():
            if template.kind in ORDERED or not is_version:
                self._touched[template.kind, template.key].append(shape.id)

    def leave(self, ids: Collection[str]) -> None:
        """Note the tables that have gone or may have moved, which can leave a gap."""
        self._gone.update(ids)
        for shape in self._stored(ids).values():
            for key, template in shape.templates.items():
                if template.kind in ORDERED:
                    self._touched.setdefault((template.kind, key), [])

    def keep(self, set_aside: Collection[str]) -> None:
        """Remember the tables that are in no collection for now, but still have their place in a series."""
        records, lookup = self._draft.records(SET_ASIDE_SHAPES, Shape), self._draft.lookup(SET_ASIDE_TABLES)
        passed = self._gone | self._arrived.keys()
        lookup.put_many(dict.fromkeys(records.delete([key for key in records if key in passed]), ()))
        shapes = {key: self._arrived[key] for key in set_aside if key in self._arrived}
        records.write(shapes)
        lookup.put_many({key: list(shape.templates) for key, shape in shapes.items()})

    def series(self) -> Iterator[Siblings]:
        """Yield each series that was touched. A table is in one at most, and dates are tried first."""
        kinds, taken = sorted(get_args(Kind), key=lambda kind: kind not in ORDERED), set[str]()
        for (kind, key), ids in sorted(self._touched.items(), key=lambda item: (kinds.index(item[0][0]), item[0])):
            if (ids and taken.issuperset(ids)) or (self._is_first_run and len(ids) < 2):
                continue
            shapes = {one: self._arrived[one] for one in ids} | self._known(kind, key, ids)
            free = [shape.replace() for shape in shapes.values() if shape.id not in taken]
            tables = max(len(shapes), len(self._draft.lookup(TABLES).ids(key, 2 * len(shapes) + 1)) - len(self._gone))
            for group in _groups(key, kind, free, tables, self._is_first_run):
                for siblings in _in_order(key, kind, group):
                    if not ids or any(shape.id in self._arrived for shape in siblings.shapes):
                        taken.update(shape.id for shape in siblings.shapes)
                        yield siblings

    def _known(self, kind: Kind, key: str, arrived: Sequence[str]) -> dict[str, Shape]:
        """Return the stored tables of a template. Of many, only those that are collected or alike are loaded."""
        if self._is_first_run:
            return {}
        draft, tables = self._draft, self._draft.lookup(TABLES)
        if len(ids := tables.ids(key, COMPARED + 1)) > COMPARED:
            alike = tables.find({header_key(key, self._arrived[one]) for one in arrived}, COMPARED)
            ids = [one for found in alike.values() for one in found]
        collections = draft.lookup(TAKERS).ids(key, COMPARED)
        members = draft.lookup(MEMBERS).find(collections, None if kind in ORDERED else COMPARED)
        ids += (one for found in members.values() for one in found)
        ids += draft.lookup(SET_ASIDE_TABLES).ids(key, COMPARED)
        gone = self._gone.difference(self._arrived)
        wanted = [one for one in dict.fromkeys(ids) if one not in gone and self._choices.get(one) != ALONE]
        shapes = self._stored(wanted) | {one: self._arrived[one].replace() for one in wanted if one in self._arrived}
        return {one: shape for one, shape in shapes.items() if key in shape.templates}

    def _stored(self, ids: Collection[str]) -> dict[str, Shape]:
        return self._draft.records(SET_ASIDE_SHAPES, Shape).many(ids) | self._draft.records(SHAPES, Shape).many(ids)


def _groups(key: str, kind: Kind, shapes: Sequence[Shape], tables: int, is_first_run: bool) -> list[list[Shape]]:
    """Return the series among tables of one template: those with one header, and the others that are meant for them."""
    by_header: dict[tuple[str, ...], list[Shape]] = defaultdict(list)
    for shape in sorted(shapes, key=lambda shape: shape.path):
        by_header[shape.header].append(shape)
    groups: dict[tuple[str, ...], list[Shape]] = {}
    alikes = sorted(by_header.items(), key=lambda item: -len(item[1]))
    is_few = kind in ORDERED and len(shapes) <= 3 + 5 * (kind == "date")  # too few to be a collection yet
    for header, alike in alikes:
        fitting = (first for first, group in groups.items() if _is_meant(header, first, kind, len(group) / tables))
        if (first := next(fitting, None)) and not (is_first_run and kind in ("name", "folder")):
            groups[first] += alike
        elif header and ((is_few and not groups) or (len(alike) > 1 and _is_series(key, kind, alike, tables))):
            groups[header] = alike
    return [group for group in groups.values() if len(group) > 1]


def _is_series(key: str, kind: Kind, alike: Sequence[Shape], tables: int) -> bool:
    return bool(find_series(key, kind, alike[:COMPARED], tables * min(COMPARED, len(alike)) // len(alike)))


def _is_meant(header: Sequence[str], usual: Sequence[str], kind: Kind, share: float) -> bool:
    """Return whether a table is meant for a series that has this `share` of the tables with such a path.

    A date in the same place of a path is strong evidence, and a mere name in the same folder is weak.
    """
    shared, widest = len(set(header).intersection(usual)), max(len(header), len(usual))
    if kind == "date" and share > 0.5:
        return bool(shared) or len(header) in (0, len(usual))
    if kind in ("name", "folder"):
        return share > 0.5 and shared >= max(2, 2 * widest / 3, len(usual) - 2)
    return shared >= (0.5 if share >= 0.5 else 0.7) * widest or (share > 0.5 and 0 < shared == len(header))


def _in_order(key: str, kind: Kind, group: Sequence[Shape]) -> Iterator[Siblings]:
    if kind not in ORDERED:
        shapes = sorted(group, key=lambda shape: shape.path)
        yield Siblings(False, shapes, [None] * len(shapes))
        return
    for places, names in split_series([shape.differing(key) for shape in group]):
        yield Siblings(True, [group[place] for place in places], names)


def split_series(values: Sequence[Sequence[str]]) -> Iterator[tuple[list[int], Sequence[Named | None]]]:
    """Yield the series among things that differ by these values, each as its places in order and its names.

    Where a date differs and something else does too, such as a shop's number, each shop has a series.
    """
    slots = range(len(values[0]))
    varying = [slot for slot in slots if len({one[slot] for one in values}) > 1]
    runs = [slots[start:end] for start in slots for end in range(start + 1, min(start + 3, len(slots)) + 1)]

    def dates(run: Sequence[int]) -> bool:
        found = [read_name([one[slot] for slot in run]) for one in values[:COMPARED]]
        read = sum(bool(one and one.unit != "number") for one in found)
        return read == len(found) or (run[0] in varying and 2 * read > len(found))

    dated = [run for run in sorted(runs, key=len, reverse=True) if run[-1] in varying and dates(run)]
    # A fixed year and a number that differs, as in `2015/round-07`, are a month only while the number could be one.
    naming: Sequence[int] = next(iter(dated), varying)
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for place, one in enumerate(values):
        groups[tuple(one[slot] for slot in varying if slot not in naming)].append(place)
    if 2 * len(groups) > len(values):  # the other values are no series' names but, say, the times of the exports
        groups = {(): list(range(len(values)))}
    for places in groups.values():
        names = dict(
            zip(places, read_names([[values[place][slot] for slot in naming] for place in places]), strict=True)
        )
        is_named = all(names.values())
        places.sort(key=lambda place: (names[place] if is_named else (), _naturally(values[place])))
        yield places, [names[place] for place in places]


def _naturally(values: Sequence[str]) -> list[str]:
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), value) for value in values]
