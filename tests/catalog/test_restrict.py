from dlorg.discovery.catalog import restrict_catalog
from tests.catalog.shelves import all_labels, assert_sound, catalog_of, dataset, paths_below


def test_pages_keep_their_ids_and_hold_only_visible_tables(catalog, town, embedder):
    visible = [found for number, found in enumerate(town) if number % 6 != 1 and number != 0]
    restricted = restrict_catalog(catalog, visible, embedder)
    assert_sound(restricted, visible)
    assert "crime" in all_labels(catalog) and "crime" not in all_labels(restricted)
    assert not restricted.digests and not any(page.outdated for page in restricted.pages.values())
    for key, page in restricted.pages.items():
        if paths_below(restricted, key) == paths_below(catalog, key):
            assert page.label == catalog.pages[key].label


def test_no_word_of_a_hidden_table_stays_in_a_label(town, embedder):
    secret = dataset("layoffs.csv", {"budget": [], "expenditure": [], "fund": []})
    lake = [*town[:24], secret]
    catalog = catalog_of(lake, embedder)
    assert any("layoffs" in page.label.lower() and len(page.own_tables) > 1 for page in catalog.pages.values())
    assert "layoffs" not in restrict_catalog(catalog, lake[:-1], embedder).model_dump_json().lower()
    # The label may outlive the table, as an update rewrites only a few.
    outlived = catalog_of(lake[:-1], embedder, catalog)
    assert "layoffs" not in all_labels(restrict_catalog(outlived, lake[:-1], embedder))


def test_a_reader_who_sees_nothing_gets_an_empty_first_page(catalog, embedder):
    assert_sound(restrict_catalog(catalog, [], embedder), [])
