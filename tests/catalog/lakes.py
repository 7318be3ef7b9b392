"""Datasets made up in memory, and the rules that every catalog keeps."""

from collections import Counter
from pathlib import Path

import numpy as np

from dlorg.discovery.catalog import show_catalog
from dlorg.discovery.catalog.context import weigh_by_context
from dlorg.discovery.catalog.describing import describe
from dlorg.discovery.catalog.dividing import Annealer, Cutter
from dlorg.discovery.catalog.hierarchy import Hierarchy, problem_of
from dlorg.discovery.catalog.items import Items
from dlorg.discovery.catalog.labellers import Rewording, load_labeller
from dlorg.discovery.catalog.labels import label_pages
from dlorg.discovery.catalog.paging import Pager
from dlorg.discovery.catalog.projects import group_projects
from dlorg.discovery.catalog.stored import StoredCatalog, replace_catalog
from dlorg.discovery.catalog.terms import truth_in
from dlorg.discovery.catalog.update import Update
from dlorg.optimizer.linkage import upgma
from dlorg.records.base import digest
from dlorg.records.datasets import Dataset, Notes
from dlorg.records.profiles import ColumnProfile, TableProfile
from dlorg.records.tables import Column, Table
from dlorg.settings.catalog import CatalogSettings

HEADERS = {
    "school": "school grade enrollment teacher attendance graduation exam tuition classroom scholarship",
    "crime": "offense arrest burglary suspect weapon officer theft victim robbery precinct",
    "weather": "rainfall temperature humidity wind snowfall storm forecast frost sunshine pressure",
    "money": "budget expenditure revenue fund invoice payment debt tax appropriation audit",
    "transit": "bus route passenger fare train station timetable ferry tram ridership",
    "health": "patient hospital diagnosis vaccine surgery nurse clinic disease prescription symptom",
    "sport": "football goals league referee stadium striker tournament coach penalty championship",
}


def dataset(path, columns, *, personal=(), **notes):
    """`columns` maps a name to its frequent values, or to None for a numeric column."""
    profiles = tuple(
        ColumnProfile(
            name=name,
            nulls=0,
            distinct=3,
            top_values=tuple((value, 5) for value in values or ()),
            personal=name in personal,
        )
        for name, values in columns.items()
    )
    types = tuple(Column(name=name, type="integer" if values is None else "text") for name, values in columns.items())
    return Dataset(
        id=digest(path),
        path=path,
        source=path,
        size=1,
        modified=0,
        checksum=digest(columns),
        table=Table(format="csv", rows=15, columns=types),
        folder=Path(),
        profile=TableProfile(rows=15, columns=profiles) if columns else None,
        notes=Notes(**notes),
    )


def tables_about(subjects, count, first=0):
    """Table n is about subject n modulo their number. Its path does not say so."""
    found = []
    for number in range(first, first + count):
        names = np.random.default_rng(number).choice(
            HEADERS[subjects[number % len(subjects)]].split(), 3, replace=False
        )
        found.append(dataset(f"t{number}.csv", {**{str(name): [] for name in names}, "state": ["Ohio", "Utah"]}))
    return found


class Library:
    """A stored catalog in memory, which checks itself after each change."""

    def __init__(self, embedder, llm=None, stored=None, **settings):
        self.embedder, self.llm, self.settings = embedder, llm, CatalogSettings(**settings)
        self.stored, self.datasets = stored or StoredCatalog(), {}

    def make(self, datasets, *, anneal=True, organize=upgma, named=()):
        self._describe(datasets)
        described = ((key, self.stored.descriptions[key]) for key in self.datasets)
        self.items = items = weigh_by_context(group_projects(Items.of(described), named))
        problem, size = problem_of(items), self.settings.page_size
        divider = (Annealer if anneal else Cutter)(items, size, Hierarchy.of(organize(problem), problem))
        layout = Pager(items, divider, size).lay_out_lake()
        label_pages(layout.pages, list(layout.pages), self.stored.descriptions, self.settings.label_chars)
        replace_catalog(self.stored, layout, items, self.settings, self._rewording())
        return self.checked()

    def update(self, datasets, check=True):
        before, earlier = self.datasets, dict(self.stored.descriptions)
        changed = self._describe(datasets)
        Update(self.stored, self.settings, self._rewording()).apply(changed, before.keys() - self.datasets, earlier)
        return self.checked() if check else None

    def shown(self, datasets, restricted=True):
        paths = {found.id: found.path for found in datasets}
        catalog = show_catalog(self.stored.pages, self.stored.descriptions, paths, self.settings, restricted=restricted)
        assert_sound(catalog, datasets, self.settings)
        return catalog

    def checked(self):
        catalog, pages = self.shown(list(self.datasets.values()), restricted=False), self.stored.pages
        assert set(pages) == set(catalog.pages)
        listings = {table: (key,) for key, page in pages.items() for table in page.tables}
        for key, page in pages.items():
            below = paths_below(catalog, key)
            assert page.size == len(below) and all(pages[child].parent == key for child in page.children)
            for term, table in page.evidence.items():
                assert self.datasets[table].path in below and truth_in(self.stored.descriptions[table], term) > 0
            listings |= {table: (*listings[table], key) for table in page.cross_listed}
        assert listings == self.stored.listings
        return catalog

    def _describe(self, datasets):
        changed = [found for found in datasets if self.datasets.get(found.id) != found]
        self.datasets = {found.id: found for found in sorted(datasets, key=lambda found: found.path)}
        for key in self.stored.descriptions.keys() - self.datasets:
            del self.stored.descriptions[key]
        ids = [found.id for found in changed]
        self.stored.descriptions.update(
            zip(ids, describe(changed, self.embedder, self.settings, self.llm), strict=True)
        )
        return ids

    def _rewording(self):
        labeller = load_labeller(self.settings, self.llm)
        return labeller and Rewording(labeller, lambda ids: map(self.datasets.get, ids), self.settings.label_chars)


def catalog_of(datasets, embedder, llm=None, **settings):
    return Library(embedder, llm, **settings).make(datasets)


def assert_sound(catalog, datasets, settings=CatalogSettings()):  # noqa: B008
    pages = catalog.pages
    assert sorted(paths_below(catalog, catalog.root)) == sorted(found.path for found in datasets)
    assert Counter([catalog.root, *(child for page in pages.values() for child in page.children)]) == Counter(
        list(pages)
    )
    for page in pages.values():
        assert page.children or page.own_tables or not datasets
        assert len(page.children) + len(page.tables) <= settings.page_size
        assert len(set(page.tables)) == len(page.tables) and set(page.tables) <= {found.path for found in datasets}
        assert 0 < len(page.label) <= settings.label_chars
        assert len({pages[child].label for child in page.children}) == len(page.children)


def paths_below(catalog, page):
    found = catalog.pages[page]
    return [*found.own_tables, *(path for child in found.children for path in paths_below(catalog, child))]


def all_labels(catalog):
    return " ".join(page.label for page in catalog.pages.values()).lower()


def home(catalog, path):
    return next(key for key, page in catalog.pages.items() if path in page.own_tables)


def under(folder, datasets):
    return [
        d.replace(id=digest(folder, d.id), path=f"{folder}/{d.path}", source=f"{folder}/{d.source}") for d in datasets
    ]


def labelled_tables(catalog):
    """The pages without their ids, which differ between workspaces."""
    return sorted((page.label, page.tables) for page in catalog.pages.values())
