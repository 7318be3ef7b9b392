import pytest

from dlorg.discovery.catalog import show_catalog
from tests.catalog.lakes import Library, all_labels, dataset, home, paths_below, under


def test_pages_keep_their_ids_and_hold_only_visible_tables(library, catalog, town):
    restricted = library.shown([found for number, found in enumerate(town) if number % 6 != 1 and number != 0])
    assert "crime" in all_labels(catalog) and "crime" not in all_labels(restricted)
    for key, page in restricted.pages.items():
        if paths_below(restricted, key) == paths_below(catalog, key):
            assert page.label == catalog.pages[key].label


class Paths:
    def label(self, draft):
        return " ".join(sorted(draft.paths))


@pytest.mark.parametrize("labeller", ["", "tests.catalog.test_restrict:Paths"])
@pytest.mark.parametrize("path", ["pelican.csv", "pelican/plan.csv"])
def test_no_word_of_a_hidden_table_stays_in_a_label(town, embedder, labeller, path):
    secret = dataset(path, {"budget": [], "expenditure": [], "fund": [], "appropriation": [], "fiscal_year": []})
    library, lake = Library(embedder, labeller=labeller), town[:24]
    catalog = library.make([*lake, secret])
    assert any(
        "pelican" in page.label.lower() and len(paths_below(catalog, key)) > 1 for key, page in catalog.pages.items()
    )
    assert "pelican" not in library.shown(lake).model_dump_json().lower()
    library.update(lake)  # a reworded label outlives the table
    assert "pelican" not in all_labels(library.shown(lake))


def test_a_project_s_label_owes_nothing_to_its_hidden_tables(town, embedder):
    plain = under("study", [dataset("a.csv", {"id": None}), dataset("b.csv", {"id": None, "x": None})])
    secret = under("study", [dataset(f"c{n}.csv", {"tumor": [], "biopsy": [], "oncology": []}) for n in range(3)])
    library, lake = Library(embedder), [found for number, found in enumerate(town[:30]) if number % 6 != 5]
    assert "cancer" in all_labels(library.make([*lake, *plain, *secret]))
    assert not any(
        word in all_labels(library.shown([*lake, *plain])) for word in ("cancer", "health", "disease", "tumor")
    )


def test_a_copy_stands_in_for_a_hidden_lead(library, catalog, town):
    paths = {found.id: found.path for found in town[1:]} | {"copy": "copy.csv"}
    stored, beside = library.stored, {town[0].id: ["copy"]}
    shown = show_catalog(stored.pages, stored.descriptions, paths, library.settings, restricted=True, beside=beside)
    assert home(shown, "copy.csv") == home(catalog, town[0].path)


def test_a_reader_who_sees_nothing_gets_an_empty_first_page(library):
    assert list(library.shown([]).pages) == ["root"]
