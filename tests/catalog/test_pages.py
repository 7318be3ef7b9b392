import heapq
import subprocess
import sys

import numpy as np
import pytest

from dlorg.discovery.catalog import arrange
from dlorg.discovery.catalog.guests import PATIENCE, Readers
from dlorg.discovery.catalog.terms import Descriptions
from dlorg.discovery.catalog.tree import Node
from dlorg.errors import DlorgError
from dlorg.optimizer.linkage import upgma
from dlorg.optimizer.problem import Problem
from dlorg.optimizer.solve import solve
from dlorg.settings.catalog import CatalogSettings
from tests.catalog.shelves import all_labels, assert_sound, catalog_of, dataset, paths_below, tables_about


def test_each_topic_has_one_subject_and_says_which(catalog, subjects):
    expected = {
        "school": ("school", "student", "universit"),
        "crime": ("crime", "arrest", "offense"),
        "weather": ("weather", "rain", "temperature"),
        "money": ("budget", "account", "tax", "fund"),
        "transit": ("transit", "bus", "train"),
        "health": ("health", "patient", "hospital"),
    }
    for topic in catalog.pages[catalog.root].children:
        (subject,) = {subjects[int(path[1:-4]) % len(subjects)] for path in paths_below(catalog, topic)}
        assert any(word in catalog.pages[topic].label.lower() for word in expected[subject])


def test_annealing_sorts_out_an_organization_that_mixes_subjects(town, embedder, subjects):
    def mixed(problem):
        return upgma(Problem(np.random.default_rng(0).normal(size=problem.vectors.shape), problem.table_of))

    catalog = catalog_of(town, embedder, organize=mixed)
    for topic in catalog.pages[catalog.root].children:
        assert len({subjects[int(path[1:-4]) % len(subjects)] for path in paths_below(catalog, topic)}) == 1
    assert catalog_of(town, embedder, organize=mixed, objective="effectiveness") != catalog


def test_labels_leave_out_codes_repeats_and_generic_columns(town, embedder):
    messy = {"schoolOrgId": [], "xq_zzt_cd": ["A7", "QZX-9"], "teachersalary": None, "fiscal_year": ["FY2020"]}
    catalog = catalog_of([*town[:30], *(dataset(f"3f9a{n}c2e.csv", messy) for n in range(4))], embedder)
    assert "teacher salary" in all_labels(catalog)
    assert not any(word in all_labels(catalog) for word in ("xq", "zzt", "qzx", "orgid", "ohio", "state", "3f9"))
    for page in catalog.pages.values():
        words = page.label.lower().replace(",", "").replace(":", "").replace(" and ", " ").split()
        assert len(set(words)) == len(words)


@pytest.mark.parametrize(("personal", "shown"), [((), True), (("condition",), False)])
def test_values_of_personal_columns_stay_out_of_labels(town, embedder, personal, shown):
    cases = [dataset(f"c{n}.csv", {"condition": ["lung cancer"], f"n{n}": None}, personal=personal) for n in range(5)]
    assert ("lung" in all_labels(catalog_of([*town[:3], *town[6:9], *town[12:15], *cases], embedder))) == shown


@pytest.mark.parametrize("method", ["anneal", "upgma", "flat"])
@pytest.mark.parametrize("page_size", [2, 25])
def test_any_organization_folds_into_any_page_size(town, embedder, method, page_size):
    def organize(problem):
        return solve(problem, method, moves=500, restarts=1).organization

    catalog_of(town[:40], embedder, organize=organize, page_size=page_size, label_chars=30)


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


def test_simulated_readers_browse_as_a_plain_best_first_search_does(catalog, town, embedder):
    root = Node.from_catalog(catalog, {found.path: number for number, found in enumerate(town)})
    nodes, wishes = list(root.walk()), embedder.embed(["late buses", "flu shots", "who pays", "robberies"])
    cosines = wishes @ embedder.embed([node.label for node in nodes]).T
    opened = Readers(root, Descriptions(town, embedder)).browse(4, lambda pages: np.take_along_axis(cosines, pages, 1))
    for appeal, pages in zip(cosines, opened, strict=True):
        frontier, expected = [(0.0, 0)], []
        while len(expected) <= PATIENCE:
            expected.append(heapq.heappop(frontier)[1])
            for child in nodes[expected[-1]].children:
                heapq.heappush(frontier, (-appeal[nodes.index(child)], nodes.index(child)))
        assert pages.tolist() == expected[1:]


def test_guests_share_their_page_s_subject(catalog, town, embedder, subjects):
    same = [
        int(guest[1:-4]) % len(subjects) == int(paths_below(catalog, key)[0][1:-4]) % len(subjects)
        for key, page in catalog.pages.items()
        for guest in page.cross_listed
    ]
    assert len(same) > 30 and np.mean(same) > 0.9
    assert not any(page.cross_listed for page in catalog_of(town, embedder, cross_list=False).pages.values())


@pytest.mark.parametrize("count", [0, 3, 10, 40])
def test_search_hits_are_arranged(town, embedder, count):
    catalog = arrange(town[:count], embedder, CatalogSettings())
    assert_sound(catalog, town[:count])
    assert (len(catalog.pages) > 1) == (count > 4)


def test_arranging_needs_no_numba():
    code = "import sys, dlorg.discovery.catalog; sys.exit('numba' in sys.modules or 'openai' in sys.modules)"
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
