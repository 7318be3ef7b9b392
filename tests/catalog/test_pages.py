import subprocess
import sys

import numpy as np
import pytest

from dlorg.discovery.catalog import arrange
from dlorg.discovery.catalog.annealing import UNUSED, Choice, with_kindred_fields
from dlorg.errors import DlorgError
from dlorg.optimizer.linkage import upgma
from dlorg.optimizer.problem import Problem
from dlorg.optimizer.thesis.tags import flat
from dlorg.settings.catalog import CatalogSettings
from tests.catalog.lakes import Library, all_labels, assert_sound, catalog_of, dataset, home, paths_below, tables_about


def purity(catalog, subjects):
    """The share of the tables whose first page is mostly about their own subject."""
    firsts = (paths_below(catalog, key) for key in catalog.pages[catalog.root].children)
    counts = [np.bincount([int(path[1:-4]) % len(subjects) for path in paths]) for paths in firsts]
    return sum(map(max, counts)) / sum(map(sum, counts))


def test_each_topic_has_one_subject_and_says_which(catalog, subjects):
    expected = {
        "school": ("school", "student", "universit"),
        "crime": ("crime", "arrest", "offense"),
        "weather": ("weather", "rain", "temperature"),
        "money": ("budget", "account", "tax", "fund"),
        "transit": ("transit", "bus", "train"),
        "health": ("health", "patient", "hospital"),
    }
    assert purity(catalog, subjects) >= 0.95
    for topic in catalog.pages[catalog.root].children:
        subject = subjects[np.bincount([int(path[1:-4]) % 6 for path in paths_below(catalog, topic)]).argmax()]
        assert any(word in catalog.pages[topic].label.lower() for word in expected[subject])


def test_annealing_sorts_out_a_start_that_mixes_subjects(town, embedder, subjects):
    def mixed(problem):
        return upgma(Problem(np.random.default_rng(0).normal(size=problem.vectors.shape), problem.table_of))

    assert purity(Library(embedder).make(town, organize=mixed), subjects) >= 0.95
    assert purity(Library(embedder).make(town, organize=mixed, anneal=False), subjects) < 0.6


def test_tables_that_tell_nothing_go_on_a_page_that_says_so(town, embedder):
    blank = [dataset(f"x{n}.csv", {"id": None, f"v{n}": None}) for n in range(6)]
    catalog = catalog_of([*town[:60], *blank], embedder)
    (page,) = {home(catalog, found.path) for found in blank}
    assert catalog.pages[page].label.startswith("Tables whose names and columns do not tell")


def test_labels_leave_out_codes_repeats_and_generic_columns(town, embedder):
    messy = {"schoolOrgId": [], "xq_zzt_cd": ["A7", "QZX-9"], "teachersalary": None, "fiscal_year": ["FY2020"]}
    catalog = catalog_of([*town[:30], *(dataset(f"3f9a{n}c2e.csv", messy) for n in range(4))], embedder)
    assert "teacher" in all_labels(catalog)
    assert not any(word in all_labels(catalog) for word in ("xq", "zzt", "qzx", "orgid", "ohio", "state", "3f9"))
    for page in catalog.pages.values():
        terms = page.label.lower().replace(":", ",").split(", ")
        assert len(set(terms)) == len(terms)


@pytest.mark.parametrize(("personal", "shown"), [((), True), (("condition",), False)])
def test_values_of_personal_columns_stay_out_of_labels(town, embedder, personal, shown):
    cases = [dataset(f"c{n}.csv", {"condition": ["lung cancer"], f"n{n}": None}, personal=personal) for n in range(5)]
    assert ("cancer" in all_labels(catalog_of([*town[:3], *town[6:9], *town[12:15], *cases], embedder))) == shown


@pytest.mark.parametrize(("organize", "anneal"), [(upgma, True), (upgma, False), (flat, False)])
@pytest.mark.parametrize("page_size", [2, 3, 25])
def test_any_organization_folds_into_any_page_size(town, embedder, organize, anneal, page_size):
    Library(embedder, page_size=page_size, label_chars=30).make(town[:40], organize=organize, anneal=anneal)


@pytest.mark.parametrize(
    "columns",
    [{"name": ["a"]}, {"1": None, "2": None}, {}, {"zzqx": ["wvvk"]}, {"人口": ["東京"]}, {"x" * 5000: ["y " * 5000]}],
    ids=["one column", "numeric", "no table", "unknown words", "Japanese", "huge name"],
)
@pytest.mark.parametrize("count", [1, 23])
def test_odd_lakes_get_a_catalog(embedder, columns, count):
    catalog_of([dataset(f"{number}.csv", columns) for number in range(count)], embedder)


def test_a_series_of_files_takes_one_topic_and_stays_in_order(town, embedder):
    days = [dataset(f"football/2024-{day:03}.csv", {"team": [], "goals": None}) for day in range(150)]
    catalog = catalog_of([*town[:30], *days[::-1]], embedder)
    (topic,) = (page for page in catalog.pages[catalog.root].children if days[0].path in paths_below(catalog, page))
    assert paths_below(catalog, topic) == [day.path for day in days]


def test_a_table_is_listed_twice_only_where_it_belongs_twice(town, embedder):
    both = dataset("both.csv", {"student": [], "school_attendance": None, "vaccine": [], "immunization": None})
    catalog = catalog_of([*town[:48], both], embedder)
    twice = [path for page in catalog.pages.values() for path in page.cross_listed]
    assert both.path in twice and len(twice) < 8
    assert not any(
        page.cross_listed for page in catalog_of([*town[:48], both], embedder, cross_list=False).pages.values()
    )


@pytest.mark.parametrize("count", [0, 3, 10, 40])
def test_search_hits_are_arranged(town, embedder, count):
    catalog = arrange(town[:count], embedder, CatalogSettings())
    assert_sound(catalog, town[:count])
    assert (len(catalog.pages) > 1) == (count > 4)


def test_arranging_and_updating_need_no_numba():
    code = "import sys, dlorg.pipeline.organizing; sys.exit(len({'numba', 'openai', 'matplotlib'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


class CountingLabeller:
    def label(self, draft):
        return f"{draft.label.partition(':')[0]} ({len(draft.paths)} tables)"


def test_a_plug_in_writes_the_labels(embedder):
    catalog = catalog_of(
        tables_about(["sport", "money"], 20), embedder, labeller="tests.catalog.test_pages:CountingLabeller"
    )
    for topic in catalog.pages[catalog.root].children[:1]:
        assert catalog.pages[topic].label.endswith(f"({len(paths_below(catalog, topic))} tables)")
    with pytest.raises(DlorgError, match="needs a `label"):
        catalog_of(tables_about(["sport"], 2), embedder, labeller="builtins:dict")


def test_many_tables_that_tell_nothing_are_divided_by_what_is_true_of_them(town, embedder):
    headers = {"county": "Tables by county, city or other area", "month": "Tables by year, month or day"}
    blank = {f"x{n}{header[0]}.csv": header for header in headers for n in range(7)}
    tables = [dataset(path, {header: [], "value": None}) for path, header in blank.items()]
    library = Library(embedder)
    library.make([*town[:60], *tables[:-1]])
    catalog = library.update([*town[:60], *tables])
    assert {path: catalog.pages[home(catalog, path)].label for path in blank} == {
        path: headers[header] for path, header in blank.items()
    }


def test_a_small_field_joins_its_kin_rather_than_other_subjects():
    terms = ["/Government", "/Politics", "/Health/Diseases", "/Health", "/Sports"]
    truths = np.eye(5, dtype=np.float32)
    truths[2, 3] = 1
    choice = Choice(terms, truths, np.full(5, 0.2, np.float32), truths, 1.0, 3)
    assert with_kindred_fields(choice, np.array([0, UNUSED, 1, UNUSED, UNUSED])).tolist() == [0, 0, UNUSED, 1, UNUSED]
