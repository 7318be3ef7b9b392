"""The things that are placed on pages, as compact arrays: single tables, and groups of them that stay together."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from dlorg.discovery.catalog.describing import vector_of
from dlorg.embed.base import Vectors, unit
from dlorg.records.catalog import Description, PageKind

Numbers = NDArray[np.intp]

SIZE_POWER = 0.35  # people look for a project of eight tables about twice as often as for a single table


@dataclass(frozen=True)
class Group:
    """A project, a page that people named, or the working files of either."""

    kind: PageKind
    name: str  # a term; empty where no folder or file names it
    folders: tuple[str, ...]  # those whose next table belongs here
    parts: tuple[int, ...]  # items
    size: int  # tables
    typical: int  # the table that stands for it in a hierarchy of tables


@dataclass(eq=False)
class Items:
    """Items 0 to `len(ids)` - 1 are the tables, and the later ones are groups. Terms are numbered too."""

    ids: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    links: list[tuple[str, ...]] = field(default_factory=list)
    breakdowns: list[str] = field(default_factory=list)
    groups: dict[int, Group] = field(default_factory=dict)
    top: list[int] = field(default_factory=list)  # the items that are part of no group
    dissolved: list[str] = field(default_factory=list)  # the folders that are no project
    terms: list[str] = field(default_factory=list)
    _number_of: dict[str, int] = field(default_factory=dict)
    _terms: list[NDArray[np.int32]] = field(default_factory=list)
    _truths: list[Vectors] = field(default_factory=list)
    _vectors: list[NDArray[np.int8]] = field(default_factory=list)

    @classmethod
    def of(cls, descriptions: Iterable[tuple[str, Description]]) -> "Items":
        """Take in the tables one at a time, by id. None is grouped yet."""
        items = cls()
        for dataset_id, description in descriptions:
            items.ids.append(dataset_id)
            items.paths.append(description.path)
            items.sources.append(description.source)
            items.links.append(description.links)
            items.breakdowns.append(description.breakdown)
            items._add(description.terms, vector_of(description))
        items.top = list(range(len(items.ids)))
        return items

    def add_group(self, group: Group, terms: Mapping[str, float], direction: Vectors) -> int:
        item = len(self._terms)
        self.groups[item] = group
        self._add(terms, np.round(direction * 127).astype(np.int8))
        return item

    def set_apart(self, tables: Sequence[int], kind: PageKind) -> None:
        """Make one item of some tables of the first page. It has no terms, so no heading draws it."""
        apart, direction = set(tables), self.directions(tables[:1])[0]
        others = [item for item in self.outermost() if item not in apart]
        self.dissolved += self.opened_folders()
        self.top = [*others, self.add_group(Group(kind, "", (), tuple(tables), len(tables), tables[0]), {}, direction)]

    def opened_folders(self) -> list[str]:
        """Return the folders of the projects that hold the whole lake."""
        last = max(self.outermost(), default=0)  # a group is numbered after its parts
        return [folder for item, group in self.groups.items() if item > last for folder in group.folders]

    def _add(self, terms: Mapping[str, float], vector: NDArray[np.int8]) -> None:
        self._vectors.append(vector)
        self.set_terms(len(self._vectors) - 1, terms)

    def set_terms(self, item: int, terms: Mapping[str, float]) -> None:
        for term in terms:
            if term not in self._number_of:
                self._number_of[term] = len(self.terms)
                self.terms.append(term)
        self._terms[item : item + 1] = [np.array([self._number_of[term] for term in terms], np.int32)]
        self._truths[item : item + 1] = [np.array(list(terms.values()), np.float32)]

    def outermost(self) -> list[int]:
        """Return the items of the first page. A project that holds the whole lake is opened."""
        members = self.top
        while len(members) == 1 and (group := self.groups.get(members[0])) and group.kind != "subject":
            members = list(group.parts)
        return members

    def size(self, item: int) -> int:
        return self.groups[item].size if item in self.groups else 1

    def typical(self, item: int) -> int:
        return self.groups[item].typical if item in self.groups else item

    def tables(self, item: int) -> list[int]:
        if item not in self.groups:
            return [item]
        return [table for part in self.groups[item].parts for table in self.tables(part)]

    def weights(self, items: Sequence[int]) -> Vectors:
        """Return how often people look for each item."""
        return np.array([self.size(item) for item in items], np.float32) ** SIZE_POWER

    def directions(self, items: Sequence[int]) -> Vectors:
        return unit(np.array([self._vectors[item] for item in items], np.float32))

    def terms_of(self, item: int) -> dict[str, float]:
        return dict(
            zip(map(self.terms.__getitem__, self._terms[item].tolist()), self._truths[item].tolist(), strict=True)
        )

    def commonest(self, items: Sequence[int], weights: Vectors, most: int) -> dict[str, float]:
        """Return the terms of highest weighted mean truth over the items, the highest first."""
        rows, terms, truths = self._gather(items)
        distinct, places = np.unique(terms, return_inverse=True)
        means = np.bincount(places, truths * weights[rows]) / weights.sum()
        return {self.terms[distinct[place]]: float(means[place]) for place in np.argsort(-means, kind="stable")[:most]}

    def truths(self, items: Sequence[int], terms: Sequence[str]) -> Vectors:
        """Return [items, terms]: how true each of these distinct terms is of each item."""
        found = np.zeros((len(items), len(terms)), np.float32)
        if terms:
            wanted = np.array([self._number_of.get(term, -1) for term in terms])
            order = np.argsort(wanted)
            rows, numbers, truths = self._gather(items)
            columns = order[np.searchsorted(wanted, numbers, sorter=order).clip(max=len(terms) - 1)]
            held = wanted[columns] == numbers
            found[rows[held], columns[held]] = truths[held]
        return found

    def _gather(self, items: Sequence[int]) -> tuple[Numbers, NDArray[np.int32], Vectors]:
        terms = [self._terms[item] for item in items]
        rows = np.repeat(np.arange(len(items)), list(map(len, terms)))
        return rows, np.concatenate(terms), np.concatenate([self._truths[item] for item in items])
