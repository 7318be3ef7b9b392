from collections import UserDict

import numpy as np
import pytest

from dlorg.discovery.catalog.stored import StoredCatalog
from tests.catalog.lakes import HEADERS, Library, all_labels, dataset, home, paths_below, tables_about, under


def places(catalog):
    return {path: (key, page.label) for key, page in catalog.pages.items() for path in page.own_tables}


def first_page(catalog, path):
    return next(below for key in catalog.pages[catalog.root].children if path in (below := paths_below(catalog, key)))


def test_nothing_changes_when_the_lake_has_not(library, catalog, town):
    assert library.update(town[::-1]) == catalog
    assert library.make(town) == catalog


def test_tables_keep_their_pages_and_labels_through_many_updates(library, town, subjects):
    lake, catalog, kept = list(town), library.checked(), []
    for step, newcomer in enumerate(tables_about(subjects, 12, first=1002)):
        lake[7 * step] = newcomer
        before, after = places(catalog), places(catalog := library.update(lake))
        assert np.mean([before[path][0] == after[path][0] for path in before.keys() & after.keys()]) >= 0.95
        kept += [before[path] == after[path] for path in before.keys() & after.keys()]
        assert np.bincount([int(path[1:-4]) % 6 for path in first_page(catalog, newcomer.path)]).argmax() == step % 6
    assert np.mean(kept) >= 0.95


def test_a_removed_subject_leaves_no_page_and_a_new_one_gets_its_own(library, catalog, town):
    lake = [found for number, found in enumerate(town) if number % 6 != 2]
    without = library.update(lake)
    assert "weather" in all_labels(catalog) and "weather" not in all_labels(without)
    sports = tables_about(["sport"], 15, first=500)
    grown = library.update(lake + sports)
    new_pages = set(grown.pages) - set(without.pages)
    assert new_pages.isdisjoint(catalog.pages)
    assert sum(home(grown, found.path) in new_pages for found in sports) >= 12
    assert all(home(grown, found.path) == home(catalog, found.path) for found in lake)


def test_a_file_that_now_holds_something_else_moves(library, town):
    swapped = dataset(town[0].path, {"rainfall": [], "storm": [], "temperature": []})
    neighbours = first_page(library.update([swapped, *town[1:]]), swapped.path)
    assert {int(path[1:-4]) % 6 for path in neighbours if path != swapped.path} == {2}


def test_a_new_file_joins_its_project_whatever_it_holds(library, town):
    first, second, third = under("field-study", town[:3])
    library.update([*town, first, second])
    catalog = library.update([*town, first, second, third])
    assert catalog.pages[home(catalog, third.path)].own_tables == (first.path, second.path, third.path)


@pytest.mark.parametrize("page_size", [2, 4, 10])
def test_any_run_of_changes_leaves_a_sound_catalog(embedder, page_size):
    rng, tables = np.random.default_rng(page_size), tables_about(list(HEADERS), 90)
    folders = ["", "", "", "alpha", "alpha/tmp", "beta/raw", "beta/gamma", "old"]
    pool = [under(folder, [found])[0] if (folder := rng.choice(folders)) else found for found in tables]
    library, lake = Library(embedder, page_size=page_size), {found.id: found for found in pool[:4]}
    library.make(list(lake.values()))
    for _ in range(40):
        for number in rng.choice(len(pool), rng.integers(1, 12)):
            found, other = pool[number], pool[rng.integers(len(pool))]
            if found.id in lake and len(lake) > 1 and rng.random() < 0.6:
                del lake[found.id]
            else:
                lake[found.id] = found.replace(table=other.table, profile=other.profile) if found.id in lake else found
        library.update(list(lake.values()))
        library.shown(list(lake.values())[::2])


class Counted(UserDict):
    reads = 0

    def __getitem__(self, key):
        self.reads += 1
        return super().__getitem__(key)


def test_an_update_loads_few_pages_however_large_the_lake(embedder, subjects):
    tables = tables_about(subjects, 60)
    library = Library(embedder, stored=StoredCatalog(pages=Counted()))
    lake = [
        found.replace(id=f"{n}-{found.id}", path=(path := f"{n}-{found.path}"), source=path)
        for n in range(25)
        for found in tables
    ]
    library.make(lake[1:])
    library.stored.pages.reads = 0
    library.update(lake[:-1], check=False)
    assert 0 < library.stored.pages.reads < 70 < len(library.stored.pages) / 2


class Quoting:
    def label(self, draft):
        values = {value for facets in draft.tables for column in facets.columns for value in column.values}
        return f"{draft.label[:40]} ({', '.join(sorted(values))})"


@pytest.mark.parametrize("labeller", ["", "tests.catalog.test_updates:Quoting"])
def test_a_value_leaves_the_label_once_its_column_is_personal(town, embedder, labeller):
    def lake(personal):
        cases = [
            dataset(f"c{n}.csv", {"condition": ["lung cancer"], f"n{n}": None}, personal=personal) for n in range(3)
        ]
        return [*(found for number, found in enumerate(town[:30]) if number % 6 != 5), *cases]

    library = Library(embedder, labeller=labeller)
    assert "cancer" in all_labels(library.make(lake(())))
    assert "cancer" not in all_labels(library.update(lake(("condition",))))


def test_in_a_new_catalog_an_id_stays_only_with_mostly_the_same_tables(library, catalog, town):
    after = library.make(town[6:])
    kept = set(after.pages) & set(catalog.pages)
    assert len(kept) > 10
    for key in kept:
        old, new = set(paths_below(catalog, key)) - {found.path for found in town[:6]}, set(paths_below(after, key))
        assert len(old & new) > len(old | new) / 2
    assert set(library.make(tables_about(["sport"], 30, first=500)).pages) & set(after.pages) == {catalog.root}
