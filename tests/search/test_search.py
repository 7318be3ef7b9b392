import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.indexes import build_index, cache_in, open_index
from dlorg.errors import DlorgError
from dlorg.records.collections import Membership
from dlorg.records.datasets import Notes
from dlorg.settings.search import SearchSettings
from tests.search.indexing import as_family, embedder, index_of, read_lake

WEATHER = {"station": ["Oslo", "Bergen", "Tromsø"], "rainfall_mm": [3.5, 9.25, 1.5], "wind_speed": [4, 7, 12]}
FILES = {
    "a.csv": WEATHER,
    "backup/a old.csv": WEATHER,
    "b.csv": {"schoolOrgId": [11, 12, 13], "teachers": [9, 30, 14], "kind": ["primary", "secondary", "primary"]},
    "finance/bills.csv": {
        "ref": [f"INV-{number}" for number in range(10_000, 30_000)],
        "amount": [number * 7 % 1013 for number in range(20_000)],
    },
    "finance/budget_2024.csv": {"department": ["Parks", "Roads"], "budget": [120, 480]},
    "finance/budget_2023.csv": {"department": ["Parks", "Fire"], "budget": [110, 300]},
    "c.csv": {"email": ["zanzibar.quokka@example.org", "bo@example.org"], "club": ["chess", "rowing"]},
    "d.csv": {"species": ["heron", "robin", "kestrel"], "seen": ["2024-03-01", "2024-03-02", "2024-04-09"]},
    "numbers.csv": {"x": [1.5, 2.5], "y": [8675309, 4]},
    "papers/noise survey.pdf": b"%PDF-1.4\n\x00\x01",
}


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    found = as_family(read_lake(tmp_path_factory.mktemp("search"), FILES), "a.csv", "backup/a old.csv")
    notes = Notes(title="Zephyr census", columns={"seen": "day of the walk"})
    return found | {"d.csv": found["d.csv"].replace(notes=notes)}


@pytest.fixture(scope="module")
def index(datasets):
    return index_of(datasets)


def paths(hits):
    return [hit.path for hit in hits]


@pytest.mark.parametrize(
    ("query", "path", "reason"),
    [
        ("how wet is it in Norway", "a.csv", "about a similar subject"),
        ("birds", "d.csv", "about a similar subject"),
        ("school organizations", "b.csv", '"school", "organizations" in the name of column schoolOrgId'),
        ("tromso", "a.csv", 'column station has the value "tromso"'),
        ("INV-20417", "finance/bills.csv", 'column ref has the value "INV-20417"'),
        ("inv 29999", "finance/bills.csv", 'column ref has the value "inv 29999"'),
        ("where is INV-20417?", "finance/bills.csv", 'column ref has the value "INV-20417"'),
        ("8675309", "numbers.csv", 'column y has the value "8675309"'),
        ("2024-04-09", "d.csv", 'column seen has the value "2024-04-09"'),
        ("herons in 2024", "d.csv", '"2024" in the values of column seen'),
        ("school_org_id", "b.csv", "has the column schoolOrgId"),
        ("budget_2023.csv", "finance/budget_2023.csv", 'the file is named "budget_2023.csv"'),
        ("finance/budget_2024.csv", "finance/budget_2024.csv", 'the file is named "finance/budget_2024.csv"'),
        ("noise", "papers/noise survey.pdf", '"noise" in the path'),
        ("zephyr census", "d.csv", 'the title is "zephyr census"'),
        ("walks", "d.csv", '"walks" in the title, description or tags'),
    ],
)
def test_the_first_hit_and_its_reason(index, query, path, reason):
    first = index.search(query)[0]
    assert first.path == path
    assert reason in first.reasons


def test_a_hit_names_its_columns(index):
    assert index.search("rainfall")[0].columns == ("rainfall_mm",)


def test_an_absent_value_is_not_reported(index):
    assert not any("has the value" in reason for hit in index.search("INV-30417") for reason in hit.reasons)


def test_unrelated_tables_are_left_out(index):
    assert set(paths(index.search("rainfall"))).isdisjoint({"b.csv", "c.csv", "finance/bills.csv"})


def test_copies_fold_under_their_lead_unless_asked_for_by_name(index):
    hits = index.search("rainfall")
    assert (hits[0].path, hits[0].copies) == ("a.csv", ("backup/a old.csv",))
    assert "backup/a old.csv" not in paths(hits)
    named = index.search("a old.csv")[0]
    assert (named.path, named.copies) == ("backup/a old.csv", ("a.csv",))


def test_a_collection_is_one_hit_which_says_whether_the_query_singles_out_a_member(tmp_path):
    files = {
        f"rain/{2010 + n}.csv": {"station": ["Oslo", f"ST-{n}00", "ST-777"], "rainfall": [n, 2, 3]} for n in range(7)
    }
    datasets = {path: d.replace(collection=Membership(id="rain")) for path, d in read_lake(tmp_path, files).items()}
    storms = {"storms.csv": {"station": ["Oslo", "ST-777", "ST-300"], "rainfall": [80, 95, 7], "wind": [30, 41, 5]}}
    index = index_of(datasets | read_lake(tmp_path / "other", storms))
    for query, singled_out in [("rainfall", None), ("ST-777", None), ("rainfall 2013", 2013), ("ST-500", 2015)]:
        (hit,) = (hit for hit in index.search(query) if hit.id in datasets)
        assert (hit.singled_out, hit.copies) == (bool(singled_out), ())
        assert not singled_out or hit.path == f"rain/{singled_out}.csv"
    related = index.related("rain/2013.csv")
    assert {found.path for found in (*related.joinable, *related.unionable)} == {"storms.csv"}
    assert len(index.related("storms.csv").unionable) == 1


@pytest.mark.parametrize("query", ["31415926", "qwxzv plmokn", "asdfgh", "???"])
def test_nonsense_finds_nothing(index, query):
    assert index.search(query) == []


@pytest.mark.parametrize("query", ["rainfall", "a.csv", "Bergen", "wind_speed"])
def test_a_hidden_table_neither_matches_nor_is_listed_as_a_copy(index, datasets, query):
    hits = index_of(datasets, visible=set(FILES) - {"a.csv"}).search(query)
    assert "backup/a old.csv" in paths(hits) or query == "a.csv"
    assert not any("a.csv" in (hit.path, *hit.copies) for hit in hits)
    assert not any("a.csv" in (hit.path, *hit.copies) for hit in index.search(query, within=set(FILES) - {"a.csv"}))
    assert index_of(datasets, visible=[]).search(query) == index.search(query, within=[]) == []


def test_a_table_that_is_no_copy_gets_a_hit_of_its_own(datasets):
    hits = index_of(datasets, not_copies={"a.csv"}).search("rainfall", 2)
    assert {(hit.id, hit.copies) for hit in hits} == {("a.csv", ()), ("backup/a old.csv", ())}


@pytest.mark.parametrize("query", ["zanzibar.quokka@example.org", "quokka", "chess zanzibar"])
def test_personal_values_change_nothing_for_a_viewer(index, datasets, tmp_path, query):
    other = read_lake(tmp_path, {"c.csv": FILES["c.csv"] | {"email": ["walter.ferret@example.org", "bo@example.org"]}})
    assert "email" in index.search(query)[0].columns
    assert index_of(datasets, personal=False).search(query) == index_of(datasets | other, personal=False).search(query)


def test_the_caption_of_a_table_with_personal_columns_is_personal(datasets):
    def captioned(*paths, **reader):
        tables = {path: datasets[path].table.replace(caption="Kept by Marlowe") for path in paths}
        return index_of(datasets | {path: datasets[path].replace(table=tables[path]) for path in paths}, **reader)

    owner, viewer = captioned("c.csv", "d.csv"), captioned("c.csv", "d.csv", personal=False)
    assert [hit.reasons for hit in owner.search("marlowe", 2)] == [('"marlowe" in the caption',)] * 2
    assert viewer.search("marlowe") == captioned("d.csv", personal=False).search("marlowe")


def test_personal_values_are_never_embedded(datasets):
    texts = []

    class Recorder:
        name = "recorder"

        def embed(self, given):
            texts.extend(given)
            return embedder().embed(given)

    open_index([datasets["c.csv"]], Recorder(), SearchSettings())
    assert "chess" in " ".join(texts)
    assert "quokka" not in " ".join(texts)


def test_edited_notes_count_as_if_the_index_were_rebuilt(datasets):
    edited = {"numbers.csv": Notes(title="Zephyr turbine output"), "d.csv": Notes()}
    rebuilt = index_of(datasets | {path: datasets[path].replace(notes=notes) for path, notes in edited.items()})
    reader = index_of(datasets, edited=edited | {"gone.csv": Notes()})
    for query in ("zephyr", "renewable electricity"):
        hits, expected = reader.search(query), rebuilt.search(query)
        assert hits[0].path == "numbers.csv"
        assert [(hit.path, hit.reasons) for hit in hits] == [(hit.path, hit.reasons) for hit in expected]


@given(query=st.text(st.characters() | st.sampled_from("'\"\\\0; "), max_size=30), k=st.integers(0, 5))
def test_any_query_gives_at_most_k_hits_in_order(index, query, k):
    scores = [hit.score for hit in index.search(query, k)]
    assert len(scores) <= k
    assert scores == sorted(scores, reverse=True)


def test_a_huge_query_is_refused(index):
    with pytest.raises(DlorgError, match="shorten it"):
        index.search("rain " * 1000)


def test_threads_get_the_same_answers(index):
    def ask(query):
        return index.search(query), index.related("finance/budget_2023.csv")

    queries = ["rainfall", "INV-20417", "birds", "budget"] * 5
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, queries)) == list(map(ask, queries))


def test_similarity(index):
    matrix = index.similarity(["finance/budget_2023.csv", "finance/budget_2024.csv", "d.csv"])
    assert np.allclose(np.diag(matrix), 1, atol=1e-4)
    assert matrix[0, 1] > 0.7 > 0.3 > matrix[0, 2]


@pytest.mark.parametrize("kept", [[], ["papers/noise survey.pdf"]])
def test_a_lake_without_tables(datasets, kept):
    index = index_of({path: datasets[path] for path in kept})
    assert paths(index.search("noise")) == kept
    assert not any(index.related(path).joinable or index.related(path).unionable for path in kept)


def test_searching_imports_no_heavy_library(datasets, tmp_path):
    cache = cache_in(tmp_path)
    manifest = build_index([datasets["a.csv"], datasets["d.csv"]], embedder(), cache)
    script = f"""
import pathlib, sys
from dlorg.discovery.search import Index
from dlorg.embed.load import load_embedder
from dlorg.records.discovery import IndexManifest
from dlorg.settings.search import SearchSettings
folder, manifest = pathlib.Path({str(cache.root)!r}), IndexManifest(**{manifest.model_dump()})
index = Index(manifest, folder, load_embedder("minilm", folder), SearchSettings()).reader(visible=None, personal=True)
index.related(index.search("rainfall in Bergen")[0].id)
print(sys.modules.keys() & {{"pandas", "pyarrow", "scipy", "numba", "spellchecker"}})
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
