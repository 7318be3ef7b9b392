from collections import defaultdict

import pytest

from tests.catalog.shelves import all_labels, catalog_of, dataset, paths_below, tables_about


def listings(catalog):
    found = defaultdict(set)
    for key, page in catalog.pages.items():
        for path in page.tables:
            found[path].add((key, page.label))
    return found


def home(catalog, path):
    return next(key for key, page in catalog.pages.items() if path in page.own_tables)


def test_nothing_changes_when_the_lake_has_not(catalog, town, embedder):
    assert catalog_of(town[::-1], embedder, catalog) == catalog
    assert catalog_of(town, embedder) == catalog


def test_tables_keep_their_pages_and_labels_through_many_updates(catalog, town, embedder, subjects):
    lake, newcomers = list(town), tables_about(subjects, 12, first=1000)
    for step, newcomer in enumerate(newcomers):
        lake[7 * step] = newcomer
        before, catalog = listings(catalog), catalog_of(lake, embedder, catalog)
        after = listings(catalog)
        assert sum(before[path] == after[path] for path in set(before) & set(after)) >= 0.95 * (len(lake) - 1)
        topic = next(key for key in catalog.pages[catalog.root].children if newcomer.path in paths_below(catalog, key))
        assert len({int(path[1:-4]) % len(subjects) for path in paths_below(catalog, topic)}) == 1


def test_a_removed_subject_leaves_no_page_and_a_new_one_gets_its_own(catalog, town, embedder):
    lake = [found for number, found in enumerate(town) if number % 6 != 2]
    without = catalog_of(lake, embedder, catalog)
    assert "weather" in all_labels(catalog) and "weather" not in all_labels(without)
    sports = tables_about(["sport"], 15, first=500)
    grown = catalog_of(lake + sports, embedder, without)
    new_pages = set(grown.pages) - set(without.pages)
    assert new_pages.isdisjoint(catalog.pages)
    assert sum(home(grown, found.path) in new_pages for found in sports) >= 12
    assert all(home(grown, found.path) == home(catalog, found.path) for found in lake)


def test_a_file_that_now_holds_something_else_moves(catalog, town, embedder):
    swapped = dataset(town[0].path, {"rainfall": [], "storm": [], "temperature": []})
    after = catalog_of([swapped, *town[1:]], embedder, catalog)
    topics = (paths_below(after, key) for key in after.pages[after.root].children)
    (neighbours,) = (paths for paths in topics if swapped.path in paths)
    assert {int(path[1:-4]) % 6 for path in neighbours if path != swapped.path} == {2}


@pytest.mark.parametrize("page_size", [2, 10])
def test_a_lake_grows_from_one_page_table_by_table(town, embedder, page_size):
    catalog = None
    for count in range(4, 20):
        catalog = catalog_of(town[:count], embedder, catalog, page_size=page_size)
    assert len(catalog.pages) > 2


def test_a_value_leaves_the_label_once_its_column_is_personal(town, embedder):
    def lake(personal):
        cases = [
            dataset(f"c{n}.csv", {"condition": ["lung cancer"], f"n{n}": None}, personal=personal) for n in range(3)
        ]
        return [*(found for number, found in enumerate(town[:30]) if number % 6 != 5), *cases]

    before = catalog_of(lake(()), embedder)
    assert "lung" in all_labels(before)
    assert "lung" not in all_labels(catalog_of(lake(("condition",)), embedder, before))


def test_after_a_new_fold_an_id_stays_only_with_mostly_the_same_tables(catalog, town, embedder):
    after = catalog_of(town[6:], embedder, catalog, refold=True)
    kept = set(after.pages) & set(catalog.pages)
    assert len(kept) > 10
    for key in kept:
        old, new = set(paths_below(catalog, key)) - {found.path for found in town[:6]}, set(paths_below(after, key))
        assert len(old & new) > len(old | new) / 2
    unrelated = catalog_of(tables_about(["sport"], 30, first=500), embedder, catalog)
    assert set(unrelated.pages) & set(catalog.pages) == {catalog.root}
