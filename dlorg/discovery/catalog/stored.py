"""The records that make up a stored catalog, and how a newly made catalog replaces them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass, field

from dlorg.discovery.catalog.cross_listing import cross_list, pages_up_from
from dlorg.discovery.catalog.items import Items
from dlorg.discovery.catalog.labellers import Rewording
from dlorg.discovery.catalog.paging import Layout
from dlorg.records.catalog import ROOT, Description, FolderPlace, StoredPage
from dlorg.settings.catalog import CatalogSettings


@dataclass(frozen=True)
class StoredCatalog:
    """Any mappings will do; a run's load one record at a time."""

    pages: MutableMapping[str, StoredPage] = field(default_factory=dict)
    descriptions: MutableMapping[str, Description] = field(default_factory=dict)  # by dataset id, also of copies
    listings: MutableMapping[str, tuple[str, ...]] = field(default_factory=dict)  # a table's pages, its home first
    folders: MutableMapping[str, FolderPlace] = field(default_factory=dict)


def replace_catalog(
    stored: StoredCatalog, layout: Layout, items: Items, settings: CatalogSettings, rewording: Rewording | None = None
) -> None:
    """Store a labelled layout of the whole lake. A page keeps the id of an earlier one with mostly the same tables."""
    ids = _inherited_ids(layout.pages, dict(stored.pages.items()))
    pages = {
        ids[page_id]: page.replace(parent=ids.get(page.parent, ""), children=tuple(ids[c] for c in page.children))
        for page_id, page in layout.pages.items()
    }
    homes = {table: page_id for page_id, page in pages.items() for table in page.tables}
    tables = ((table, homes[table], items.terms_of(number)) for number, table in enumerate(items.ids))
    second = cross_list(pages, tables, settings.page_size) if settings.cross_list else {}
    if rewording:
        rewording.apply(pages, [page_id for page_id in pages if page_id != ROOT])
    _assign(stored.pages, pages)
    _assign(stored.listings, {table: (home, *filter(None, [second.get(table)])) for table, home in homes.items()})
    _assign(stored.folders, {key: place.replace(page=ids.get(place.page, "")) for key, place in layout.folders.items()})


def _assign(records: MutableMapping, values: Mapping) -> None:
    for key in [key for key in records if key not in values]:
        del records[key]
    records.update(values)


def _inherited_ids(pages: Mapping[str, StoredPage], earlier: Mapping[str, StoredPage]) -> dict[str, str]:
    """Return each page's lasting id."""
    earlier_home = {table: page_id for page_id, page in earlier.items() for table in page.tables}
    shared: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for page_id, page in pages.items():
        homes = (earlier_home[table] for table in page.tables if table in earlier_home)
        counts = Counter(old for home in homes for old in pages_up_from(earlier, home))
        for above in pages_up_from(pages, page_id) if counts else ():
            shared[above].update(counts)
    matches = (
        (count / (pages[page_id].size + earlier[old].size - count), page_id, old)
        for page_id, counts in shared.items()
        for old, count in counts.items()
        if ROOT not in (page_id, old)
    )
    ids, claimed = {page_id: page_id for page_id in pages if page_id in earlier}, set(pages)
    for _, page_id, old in sorted((match for match in matches if match[0] > 0.5), reverse=True):
        if page_id not in ids and old not in claimed:
            ids[page_id] = old
            claimed.add(old)
    return {page_id: ids.get(page_id, page_id) for page_id in pages}
