from hypothesis import given
from hypothesis import strategies as st

from dlorg.records.catalog import Catalog, Page
from dlorg.records.duplicates import Family
from dlorg.settings.catalog import CatalogSettings
from dlorg.store.copy_pages import with_copies
from tests.catalog.lakes import assert_sound, dataset


@given(st.integers(2, 5), st.lists(st.integers(0, 40), min_size=1, max_size=5), st.booleans())
def test_every_copy_is_reachable_through_one_entry_of_its_leads_page(page_size, copies, cross_lists):
    leads = tuple(f"{number}.csv" for number in range(len(copies)))[: page_size - cross_lists]
    twice = ("other.csv",) * cross_lists
    pages = {
        "root": Page(label="All", children=("home",), tables=("other.csv",)),
        "home": Page(label="Home", tables=leads + twice, cross_listed=twice),
    }
    datasets = [dataset(path, {}) for path in (*leads, "other.csv")]
    for lead, count in zip(leads, copies, strict=False):
        family = Family(lead=lead, newest=lead, fullest=lead, members=())
        datasets += [dataset(f"{number}/{lead}", {}).replace(family=family) for number in range(count)]

    catalog = with_copies(Catalog(root="root", pages=pages), datasets, page_size)
    assert_sound(catalog, datasets, CatalogSettings(page_size=page_size))
    home = catalog.pages["home"]
    assert len(home.children) == any(copies[: len(leads)])
    assert set(home.own_tables) <= set(leads) and len(home.own_tables) >= min(len(leads), page_size - 1)
