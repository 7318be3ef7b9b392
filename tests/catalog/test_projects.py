import pytest

from tests.catalog.lakes import Library, all_labels, catalog_of, dataset, home, paths_below, tables_about, under


def has_page_of(catalog, datasets):
    return any(set(paths_below(catalog, key)) == {found.path for found in datasets} for key in catalog.pages)


@pytest.mark.parametrize("folders", [["pelican"], ["pelican/raw", "pelican/2024/csv"]])
def test_a_project_s_files_stay_together_under_its_name(town, embedder, folders):
    tables = [*tables_about(["weather"], 5, first=700), dataset("staff.csv", {"salary": None, "job_title": []})]
    project = [under(folders[number % len(folders)], [found])[0] for number, found in enumerate(tables)]
    catalog = catalog_of([*town[:60], *project], embedder)
    assert has_page_of(catalog, project) and "pelican" in all_labels(catalog)


@pytest.mark.parametrize("folder", ["pelican", "exports"])
def test_a_dump_is_sorted_by_subject_and_lends_no_word(town, embedder, folder):
    dump = under(folder, town[60:84])
    catalog = catalog_of([*town[:60], *dump], embedder)
    assert not has_page_of(catalog, dump) and folder not in all_labels(catalog)


def test_a_database_stays_together_whatever_it_holds(town, embedder):
    parts = [
        found.replace(path=f"city.db#p{n}", source="city.db", table=found.table.replace(part=f"p{n}"))
        for n, found in enumerate(town[60:72])
    ]
    assert has_page_of(catalog_of([*town[:60], *parts], embedder), parts)


def test_files_that_share_keys_are_no_dump(town, embedder):
    joined = [dataset(f"k{n}.csv", {"ward_id": None, **{c.name: [] for c in town[n].columns}}) for n in range(6)]
    assert has_page_of(catalog_of([*town[:60], *under("pelican", joined)], embedder), under("pelican", joined))


def test_working_files_recede(town, embedder):
    tables = tables_about(["weather"], 7, first=700)
    current, old = under("gauges", tables[:3]), under("gauges/tmp", tables[3:5]) + under("gauges/old", tables[5:])
    catalog = catalog_of([*town[:30], *current, *old], embedder)
    page = catalog.pages[home(catalog, current[0].path)]
    assert page.own_tables == tuple(found.path for found in current)
    assert [catalog.pages[key].label.partition(":")[0] for key in page.children] == ["Working files and old copies"]


def test_pages_that_people_named_keep_their_tables(town, embedder):
    small, large = town[:3], town[:14]
    catalog = Library(embedder).make(town, named=[{found.id for found in page} for page in (small, large)])
    assert has_page_of(catalog, small) and has_page_of(catalog, large)


def test_a_project_whose_name_is_a_code_is_headed_by_its_subject(town, embedder):
    catalog = catalog_of([*town[:60], *(project := under("xq017", tables_about(["sport"], 4, first=700)))], embedder)
    label = catalog.pages[home(catalog, project[0].path)].label
    assert label.startswith(("Sports (xq017)", "Soccer (xq017)", "Competitions (xq017)"))
    assert all_labels(catalog).count("xq017") == 1
