"""Lay items out as a tree of pages, from the top down. The pages have headings, but no labels yet."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from dlorg.discovery.catalog.dividing import Divider, Entry, runs_by_name
from dlorg.discovery.catalog.items import Items
from dlorg.discovery.catalog.terms import depth_of
from dlorg.records.base import digest
from dlorg.records.catalog import ROOT, ROOT_LABEL, FolderPlace, StoredPage

LAST_KINDS = ("other", "unclear", "working")  # such pages follow their siblings
MOST_ON_FIRST_PAGE = 3  # items that no heading fits


@dataclass
class Layout:
    pages: dict[str, StoredPage] = field(default_factory=dict)  # each after those below it
    folders: dict[str, FolderPlace] = field(default_factory=dict)


def _each(items: Sequence[int]) -> list[Entry]:
    return [Entry("subject", (), [item]) for item in items]


class Pager:
    def __init__(self, items: Items, divider: Divider, page_size: int, taken_ids: Container[str] = ()) -> None:
        self._items, self._divider, self._page_size, self._taken = items, divider, page_size, taken_ids
        self._unclear = {table for group in items.groups.values() if group.kind == "unclear" for table in group.parts}
        self._issued: set[str] = set()
        self.layout = Layout(folders=dict.fromkeys(items.dissolved, FolderPlace()))

    def lay_out_lake(self) -> Layout:
        self.layout.folders |= dict.fromkeys(self._items.opened_folders(), FolderPlace())
        self.fill(ROOT, StoredPage(label=ROOT_LABEL), self._items.outermost(), ())
        return self.layout

    def fill(self, page_id: str, page: StoredPage, members: Sequence[int], within: tuple[str, ...]) -> None:
        """Give an empty page these items, on sub-pages if they are too many."""
        if page.heading and all(map(depth_of, page.heading)):
            within = page.heading
        if len(members) <= self._page_size:
            entries = _each(members)
        elif self._unclear.issuperset(members):
            entries = self._by_breakdown(list(members))
        else:
            entries = self._divide(list(members), within, page)
        self.layout.pages[page_id] = self.with_entries(page_id, page, entries, within)

    def _by_breakdown(self, tables: list[int]) -> list[Entry]:
        """Divide tables that tell no subject by what is known to be true of them, and then by name."""
        alike = defaultdict(list)
        for table in tables:
            alike[self._items.breakdowns[table]].append(table)
        if not 1 < len(alike) <= self._page_size:
            return runs_by_name(self._items, tables, self._page_size)
        return [Entry("subject" if term else "run", (term,) * bool(term), found) for term, found in alike.items()]

    def _divide(self, members: list[int], within: tuple[str, ...], page: StoredPage) -> list[Entry]:
        """Return the divider's entries. What it leaves for "Other" takes spare entries, if there are enough."""
        entries = self._divider.divide(members, within)
        headed = [entry for entry in entries if entry.kind != "other"]
        left = [item for entry in entries if entry.kind == "other" for item in entry.members]
        spare = self._page_size - len(headed)
        if len(left) <= (spare if page.parent else min(spare, MOST_ON_FIRST_PAGE)):
            return headed + _each(left)
        if page.parent and page.kind != "other" and self._page_size < len(left) < (spare - 1) * self._page_size:
            further = self._divider.divide(left, within)
            if len(further) <= spare:
                return headed + further
        return entries

    def with_entries(
        self, page_id: str, page: StoredPage, entries: Sequence[Entry], within: tuple[str, ...]
    ) -> StoredPage:
        """Return the page with these entries added. A single table is listed, and anything else gets a sub-page."""
        items, children, tables, sole = self._items, [], [], []
        for entry in entries:
            group = items.groups.get(entry.members[0]) if len(entry.members) == 1 else None
            if len(entry.members) == 1 and (group is None or (group.size == 1 and group.kind == "project")):
                table = items.typical(entry.members[0])
                tables.append(table)
                if group:
                    sole.append(items.ids[table])
                    self.layout.folders |= dict.fromkeys(group.folders, FolderPlace(table=items.ids[table]))
                continue
            child_id = self.new_id([items.ids[table] for item in entry.members for table in items.tables(item)])
            child = StoredPage(label="", kind=entry.kind, parent=page_id, heading=entry.heading)
            if group:
                self.layout.folders |= dict.fromkeys(group.folders, FolderPlace(page=child_id))
                concepts = tuple(filter(depth_of, entry.heading))
                self.fill(child_id, child.replace(kind=group.kind, name=group.name, heading=concepts), group.parts, ())
            else:
                self.fill(child_id, child, entry.members, within)
            children.append(child_id)
        below = self.layout.pages
        children.sort(
            key=lambda key: (below[key].kind in LAST_KINDS, 0 if below[key].kind == "run" else -below[key].size)
        )
        return page.replace(
            children=(*page.children, *children),
            tables=(*page.tables, *(items.ids[table] for table in sorted(tables))),
            sole_tables=(*page.sole_tables, *sole),
            size=page.size + len(tables) + sum(below[child].size for child in children),
        )

    def new_id(self, founders: Sequence[str]) -> str:
        """Name a page after the tables that found it, so that an id never comes back for an unrelated page."""
        page_id = digest(sorted(founders))[:12]
        while page_id in self._issued or page_id in self._taken:
            page_id = digest(page_id)[:12]
        self._issued.add(page_id)
        return page_id
