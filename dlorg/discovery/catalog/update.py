"""Bring a stored catalog up to date while disturbing few tables: people have learnt where things are.

Only the pages on the way to a changed table, and their sub-pages, are loaded.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, MutableMapping

from dlorg.discovery.catalog import navigation
from dlorg.discovery.catalog.context import is_unclear
from dlorg.discovery.catalog.cross_listing import BELONGS_TOO, cross_list, pages_up_from
from dlorg.discovery.catalog.dividing import Annealer, Entry
from dlorg.discovery.catalog.items import Items
from dlorg.discovery.catalog.labellers import Rewording
from dlorg.discovery.catalog.labels import label_pages
from dlorg.discovery.catalog.paging import Pager
from dlorg.discovery.catalog.projects import group_projects, holders_of
from dlorg.discovery.catalog.stored import StoredCatalog
from dlorg.discovery.catalog.terms import depth_of, is_within, truth_of_heading, with_breakdown
from dlorg.records.catalog import ROOT, Description, StoredPage
from dlorg.settings.catalog import CatalogSettings

SHARED = 0.6  # the mean truth from which a concept heads a page of newcomers


class _LoadedPages(MutableMapping[str, StoredPage]):
    """Loads each stored page once, and notes which are written."""

    def __init__(self, stored: MutableMapping[str, StoredPage]) -> None:
        self._stored, self._loaded, self.written = stored, dict[str, StoredPage](), set[str]()

    def __getitem__(self, page_id: str) -> StoredPage:
        if page_id not in self._loaded:
            self._loaded[page_id] = self._stored[page_id]
        return self._loaded[page_id]

    def __setitem__(self, page_id: str, page: StoredPage) -> None:
        self._loaded[page_id] = page
        self.written.add(page_id)

    def __delitem__(self, page_id: str) -> None:
        self._loaded.pop(page_id)
        self._stored.pop(page_id, None)
        self.written.discard(page_id)

    def __iter__(self) -> Iterator[str]:
        return iter({*self._stored, *self._loaded})

    def __len__(self) -> int:
        return len(set(self))

    def save(self) -> None:
        self._stored.update({page_id: self._loaded[page_id] for page_id in self.written})


class Update:
    def __init__(self, stored: StoredCatalog, settings: CatalogSettings, rewording: Rewording | None = None) -> None:
        self._stored, self._settings, self._rewording = stored, settings, rewording
        self._pages = _LoadedPages(stored.pages)
        self._doubtful: set[str] = set()  # the tables that may no longer bear out a label above their old place

    def apply(self, listed: Collection[str], unlisted: Iterable[str], earlier: Mapping[str, Description]) -> None:
        """Place or check the `listed` tables, and take out the `unlisted` ones.

        The stored descriptions are the new ones already, and `earlier` holds those that they replaced.
        """
        for table in unlisted:
            self._take_out(table)
        for table in listed:
            if table in earlier and table in self._stored.listings:
                self._check(table, earlier[table], self._stored.descriptions[table])
        arrivals = sorted(table for table in listed if table not in self._stored.listings)
        for page_id, tables in self._route(arrivals).items():
            self._settle(page_id, tables)
        self._finish()
        if self._settings.cross_list:
            placed = ((t, self._stored.listings[t][0], self._stored.descriptions[t].terms) for t in arrivals)
            for table, page_id in cross_list(self._pages, placed, self._settings.page_size).items():
                self._stored.listings[table] += (page_id,)
        self._pages.save()

    def _take_out(self, table: str) -> None:
        for page_id in self._stored.listings.pop(table, ()):
            page = self._pages[page_id]
            fields = ("tables", "sole_tables", "cross_listed")
            self._pages[page_id] = page.replace(**{name: _without(getattr(page, name), {table}) for name in fields})
            if table in page.tables:
                self._doubt(table, page_id)

    def _doubt(self, table: str, home: str, *, now_personal: bool = False) -> None:
        """Have the labels above a table checked. A reworded one may quote a value that is now known to be personal."""
        self._doubtful.add(table)
        for page_id in pages_up_from(self._pages, home):
            page = self._pages[page_id]
            label = "" if page.reworded and now_personal else page.label
            self._pages[page_id] = page.replace(label=label, outdated=page.reworded)

    def _check(self, table: str, old: Description, new: Description) -> None:
        """Leave a changed table where it is, unless it has joined another project or now holds something else."""
        home, *others = self._stored.listings[table]
        self._doubt(table, home, now_personal=new.personal > old.personal)
        trail = [self._pages[page_id] for page_id in pages_up_from(self._pages, home)]
        headings = [page.heading for page in trail] if all(page.kind != "project" for page in trail) else []
        before, now = (with_breakdown(found.terms, found.breakdown) for found in (old, new))
        is_misfit = any(
            truth_of_heading(now, heading) < min(0.05, truth_of_heading(before, heading) / 4) for heading in headings
        )
        if is_misfit or holders_of(old.path, old.source) != holders_of(new.path, new.source):
            self._take_out(table)
        elif others and truth_of_heading(new.terms, self._pages[others[0]].heading) < BELONGS_TOO / 2:
            self._drop_second_listings(others[0], [table])

    def _drop_second_listings(self, page_id: str, tables: Collection[str]) -> None:
        page = self._pages[page_id]
        self._pages[page_id] = page.replace(cross_listed=_without(page.cross_listed, tables))
        for table in tables:
            self._stored.listings[table] = self._stored.listings[table][:1]

    def _route(self, arrivals: list[str]) -> dict[str, list[str]]:
        """Return the arrivals for each page. Each starts at its project's page, if it has one, and follows headings."""
        starts, ends = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
        for table in arrivals:
            page_id, descends = self._start_of(self._stored.descriptions[table])
            (starts if descends else ends)[page_id].append(table)
        for page_id, tables in starts.items():
            items = self._items(tables)
            for item in items.top:
                is_working = item in items.groups and items.groups[item].kind == "working"
                terms = with_breakdown(items.terms_of(item), "" if item in items.groups else items.breakdowns[item])
                end = page_id if is_working and page_id != ROOT else self._descend(page_id, terms)
                ends[end] += [items.ids[table] for table in items.tables(item)]
        return ends

    def _start_of(self, description: Description) -> tuple[str, bool]:
        """Return the page of the innermost folder that has a place, and whether the table may go further down."""
        for holder in reversed(holders_of(description.path, description.source)):
            place = self._stored.folders.get(holder.key)
            if place and place.page and place.page in self._pages:
                return place.page, True
            if place and place.table and (listings := self._stored.listings.get(place.table)):
                return listings[0], False
        return ROOT, True

    def _descend(self, page_id: str, terms: Mapping[str, float]) -> str:
        """Return the last page that the truest headings lead to. Projects take no outsiders."""
        children = {child: self._pages[child] for child in self._pages[page_id].children}
        truths = {key: truth_of_heading(terms, page.heading) for key, page in children.items() if page.heading}
        best = max(truths, key=truths.__getitem__, default="")
        if best and truths[best] >= navigation.BELONGS:
            return self._descend(best, terms) if children[best].kind == "subject" else self._enclose(best)
        kinds = ("other", "run", "unclear") if is_unclear(terms) else ("other", "run")
        last = [key for kind in kinds for key, page in children.items() if page.kind == kind]
        return self._descend(last[-1], terms) if last else page_id

    def _enclose(self, page_id: str) -> str:
        """Put a project that had a heading to itself on a page for that heading, and return that page's id."""
        page, new_id = self._pages[page_id], self._pager(Items()).new_id([page_id])
        parent = self._pages[page.parent]
        self._pages[new_id] = StoredPage(label="", parent=page.parent, children=(page_id,), heading=page.heading)
        self._pages[page.parent] = parent.replace(
            children=tuple(new_id if c == page_id else c for c in parent.children)
        )
        self._pages[page_id] = page.replace(parent=new_id)
        return new_id

    def _settle(self, page_id: str, tables: list[str]) -> None:
        """List the tables on the page, or else on a new sub-page, for which one entry gives way if need be."""
        page, page_size = self._pages[page_id], self._settings.page_size
        items = self._items(tables)
        room = page_size - len(page.children) - len(page.tables)
        within = page.heading if all(map(depth_of, page.heading)) and page.kind == "subject" else ()
        if len(items.top) <= room:
            self._add(page_id, items, [Entry("subject", (), [item]) for item in items.top], within)
        elif not page.children and (page.kind == "other" or len(items.top) >= len(page.tables)):
            self._doubtful.update(page.tables)
            pager = self._pager(items := self._items([*page.tables, *tables]))
            pager.fill(page_id, page.replace(tables=(), sole_tables=()), items.top, within)
            self._keep(pager)
        elif room or page.tables:
            leaving = () if room else page.tables[-1:]
            sole = _without(page.sole_tables, leaving)
            self._pages[page_id] = page.replace(tables=_without(page.tables, leaving), sole_tables=sole)
            items = self._items([*leaving, *tables])
            self._add(page_id, items, [_new_entry(page, items)], within)
        else:
            smallest = min(reversed(page.children), key=lambda child: self._pages[child].size)
            new_id = self._pager(items).new_id([smallest, *tables])
            self._pages[new_id] = StoredPage(label="", kind="other", parent=page_id, children=(smallest,))
            self._pages[smallest] = self._pages[smallest].replace(parent=new_id)
            self._pages[page_id] = page.replace(children=(*_without(page.children, {smallest}), new_id))
            self._settle(new_id, tables)

    def _items(self, tables: list[str]) -> Items:
        """Return the tables as items, grouped by those of their folders that have no page and are no dump."""

        def is_open(folder: str) -> bool:
            place = self._stored.folders.get(folder)
            return place is None or bool(place.table) or bool(place.page and place.page not in self._pages)

        return group_projects(Items.of((table, self._stored.descriptions[table]) for table in tables), (), is_open)

    def _pager(self, items: Items) -> Pager:
        return Pager(items, Annealer(items, self._settings.page_size), self._settings.page_size, self._pages)

    def _add(self, page_id: str, items: Items, entries: list[Entry], within: tuple[str, ...]) -> None:
        pager = self._pager(items)
        pager.layout.pages[page_id] = pager.with_entries(page_id, self._pages[page_id], entries, within)
        self._keep(pager)

    def _keep(self, pager: Pager) -> None:
        self._pages.update(pager.layout.pages)
        self._stored.folders.update(pager.layout.folders)
        for page_id, page in pager.layout.pages.items():
            for table in page.tables:
                self._stored.listings[table] = (page_id, *self._stored.listings.get(table, ())[1:])

    def _finish(self) -> None:
        """From the bottom up, drop the emptied pages, count the tables, and see to the labels."""
        pages = self._pages
        trails = (list(pages_up_from(pages, page_id)) for page_id in list(pages.written))
        depths = {page_id: len(trail) - place for trail in trails for place, page_id in enumerate(trail)}
        touched = []
        for page_id in sorted(depths, key=lambda page_id: (-depths[page_id], page_id)):
            children = tuple(child for child in pages[page_id].children if child in pages)
            taken = len(children) + len(pages[page_id].tables)
            room = self._settings.page_size - taken if taken else 0
            self._drop_second_listings(page_id, pages[page_id].cross_listed[room:])
            if taken or page_id == ROOT:
                size = len(pages[page_id].tables) + sum(pages[child].size for child in children)
                pages[page_id] = pages[page_id].replace(children=children, size=size)
                touched.append(page_id)
            else:
                del pages[page_id]
        room, descriptions = self._settings.label_chars, self._stored.descriptions
        written = label_pages(pages, touched, descriptions, room, self._doubtful.__contains__)
        if self._rewording:
            self._rewording.apply(pages, written)


def _new_entry(page: StoredPage, items: Items) -> Entry:
    """Return one entry for all the items, under the narrowest concept that is true of most of them, if there is one."""
    means = items.commonest(items.top, items.weights(items.top), 50)
    fitting = [term for term, mean in means.items() if depth_of(term) and mean >= SHARED]
    best = max(fitting, key=lambda term: means[term] + 0.1 * depth_of(term), default="")
    if page.kind == "run" or not best or any(is_within(term, best) for term in page.heading):
        return Entry("run" if page.kind == "run" else "other", (), items.top)
    return Entry("subject", (best,), items.top)


def _without(ids: tuple[str, ...], leaving: Collection[str]) -> tuple[str, ...]:
    return tuple(id_ for id_ in ids if id_ not in leaving)
