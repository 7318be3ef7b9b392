"""List a table on a second page where it belongs there too."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping

from dlorg.discovery.catalog.terms import truth_of_heading
from dlorg.records.catalog import ROOT, StoredPage

# The least truth of the headings on the way to the second page. A project's table needs more, as it is seldom wanted
# without the others.
BELONGS_TOO, BELONGS_OUTSIDE_PROJECT = 0.27, 0.75
MOST_SHARE = 0.28  # of the tables


def cross_list(
    pages: MutableMapping[str, StoredPage], tables: Iterable[tuple[str, str, Mapping[str, float]]], page_size: int
) -> dict[str, str]:
    """Add the surest second listings that there is room for, and return the page of each, by table.

    `tables` gives each table's id, the page that it lives on, and its terms.
    """
    offers, count = [], 0
    for table, home, terms in tables:
        count += 1
        trail = list(pages_up_from(pages, home))
        in_project = any(pages[page_id].kind == "project" for page_id in trail)
        if not any(pages[page_id].kind == "working" for page_id in trail):
            fitting = _fitting_pages(pages, ROOT, terms, BELONGS_OUTSIDE_PROJECT if in_project else BELONGS_TOO)
            offers += [(truth, table, page_id) for truth, page_id in fitting if page_id not in trail]
    made: dict[str, str] = {}
    for _, table, page_id in sorted(offers, key=lambda offer: -offer[0]):
        page = pages[page_id]
        has_room = len(page.children) + len(page.tables) + len(page.cross_listed) < page_size
        if has_room and table not in made and len(made) + 1 <= MOST_SHARE * count:
            pages[page_id] = page.replace(cross_listed=(*page.cross_listed, table))
            made[table] = page_id
    return made


def pages_up_from(pages: Mapping[str, StoredPage], page_id: str) -> Iterator[str]:
    """Yield the ids of a page and of those above it."""
    while page_id:
        yield page_id
        page_id = pages[page_id].parent


def _fitting_pages(
    pages: Mapping[str, StoredPage], page_id: str, terms: Mapping[str, float], least: float
) -> Iterator[tuple[float, str]]:
    """Yield the last pages that true headings lead to, with their headings' truth. Projects take no outsiders."""
    for child in pages[page_id].children:
        page = pages[child]
        truth = truth_of_heading(terms, page.heading)
        if page.kind == "other" or (page.kind == "subject" and truth >= least):
            below = list(_fitting_pages(pages, child, terms, least))
            is_last = all(pages[other].kind == "project" for other in page.children)
            yield from below or [(truth, child)] * (is_last and truth >= least)
