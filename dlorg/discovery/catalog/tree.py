"""The catalog while it is being built or changed. Tables are numbered by their place in the list of datasets."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from dlorg.records.base import digest
from dlorg.records.catalog import Catalog, Page
from dlorg.records.datasets import Dataset

ROOT, ROOT_LABEL = "root", "All tables"


@dataclass(eq=False)
class Node:
    children: list["Node"] = field(default_factory=list)
    residents: list[int] = field(default_factory=list)
    guests: list[int] = field(default_factory=list)
    id: str = ""
    label: str = ""
    outdated: bool = False

    @property
    def entries(self) -> int:
        return len(self.children) + len(self.residents) + len(self.guests)

    def walk(self) -> Iterator["Node"]:
        """This page and those below it, each before its children."""
        yield self
        for child in self.children:
            yield from child.walk()

    def members(self) -> list[int]:
        """The tables that live here or below."""
        return [table for node in self.walk() for table in node.residents]

    def prune(self) -> None:
        """Drop the pages below on which no table lives."""
        for child in self.children:
            child.prune()
        self.children = [child for child in self.children if child.children or child.residents]

    def mark_outdated(self, tables: set[int]) -> bool:
        """Mark the pages on and above which these tables live."""
        below = [child.mark_outdated(tables) for child in self.children]
        holds = any(below) or not tables.isdisjoint(self.residents)
        self.outdated |= holds
        return holds

    @classmethod
    def from_catalog(cls, catalog: Catalog, number_of: Mapping[str, int], page_id: str | None = None) -> Self:
        """Paths that `number_of` lacks are left out, and the pages above them marked as outdated."""
        page_id = page_id or catalog.root
        page = catalog.pages[page_id]
        children: list[Node] = [cls.from_catalog(catalog, number_of, child) for child in page.children]
        residents = [number_of[path] for path in page.own_tables if path in number_of]
        return cls(
            children=children,
            residents=residents,
            guests=[number_of[path] for path in page.cross_listed if path in number_of],
            id=page_id,
            label=page.label,
            outdated=page.outdated
            or len(residents) < len(page.own_tables)
            or any(child.outdated for child in children),
        )

    def to_catalog(self, datasets: Sequence[Dataset]) -> Catalog:
        pages = {
            node.id: Page(
                label=node.label,
                children=tuple(child.id for child in node.children),
                tables=tuple(datasets[table].path for table in node.residents + node.guests),
                cross_listed=tuple(datasets[table].path for table in node.guests),
                outdated=node.outdated,
            )
            for node in self.walk()
        }
        return Catalog(root=self.id, pages=pages)


def inherit_ids(root: Node, previous: Node) -> None:
    """A page keeps the id of an earlier one if most of their tables are the same."""
    sizes = {node: len(node.members()) for node in previous.walk()}
    pages_of = defaultdict(list)
    for node in list(sizes)[1:]:
        for table in node.members():
            pages_of[table].append(node)
    matches = []
    for node in list(root.walk())[1:]:
        members = node.members()
        shared = Counter(old for table in members for old in pages_of[table])
        matches += [(count / (len(members) + sizes[old] - count), node, old) for old, count in shared.items()]
    claimed = set()
    for overlap, node, old in sorted(matches, key=lambda match: -match[0]):
        if overlap > 0.5 and not node.id and old not in claimed:
            node.id = old.id
            claimed.add(old)


def assign_ids(root: Node, datasets: Sequence[Dataset]) -> None:
    """Name each new page after the tables that founded it, so that an id never comes back for an unrelated page."""
    root.id, root.label = ROOT, ROOT_LABEL
    taken = {node.id for node in root.walk()}
    for node in root.walk():
        name = "\0".join(sorted(datasets[table].id for table in node.members())) if not node.id else ""
        while not node.id:
            name = digest(name)[:12]
            node.id = "" if name in taken else name
        taken.add(node.id)
