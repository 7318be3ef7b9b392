"""Datasets made up in memory, and the rules that every catalog keeps."""

from collections import Counter
from pathlib import Path

import numpy as np

from dlorg.discovery.catalog import build_catalog
from dlorg.embed.topics import build_topics
from dlorg.optimizer.linkage import ward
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


def catalog_of(datasets, embedder, previous=None, *, llm=None, refold=False, organize=ward, **settings):
    topics = build_topics(datasets, embedder)
    settings = CatalogSettings(**settings)
    catalog = build_catalog(
        datasets, topics, organize(topics.problem), embedder, settings, previous, llm, refold=refold
    )
    assert_sound(catalog, datasets, settings)
    return catalog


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
