"""An index that is grown by updates answers like one that is built at once, and an update costs only its change."""

import random
import shutil

import pytest

from benchmarks.indexes import as_owner, build_index, cache_in
from dlorg.discovery.index import update
from dlorg.discovery.index.update import make_segments, update_index
from dlorg.discovery.search import Index
from dlorg.records.datasets import Notes
from dlorg.settings.search import SearchSettings
from tests.search.indexing import embedder, read_lake

SUBJECTS = ["bridge", "school", "clinic", "orchard", "ferry", "library", "quarry", "theatre"]
TOWNS = ["Oslo", "Bergen", "Leeds", "York", "Porto", "Braga", "Lyon", "Nantes", "Graz", "Linz", "Cork", "Sligo"]
QUERIES = ["schools in Porto", "ferry", "CLINIC-1003", "town", "how much do repairs cost", "zephyr", "orchard_1.csv"]


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    chance = random.Random(0)
    files = {
        f"{subject}_{number}.csv": {
            f"{subject}_code": [f"{subject.upper()}-{1000 + n}" for n in chance.sample(range(14), 10)],
            "town": chance.choices(TOWNS, k=10),
            chance.choice(["visitors", "repair_cost", "staff"]): chance.sample(range(900), 10),
        }
        for subject in SUBJECTS
        for number in range(5)
    }
    return read_lake(tmp_path_factory.mktemp("updates"), files | {"plan.pdf": b"%PDF-1.4\n\x00\x01"})


@pytest.fixture
def cache(tmp_path):
    return cache_in(tmp_path)


def apply(manifest, changed, removed, cache):
    return update_index(manifest, make_segments(changed, embedder(), cache), removed, cache)


def reader(manifest, cache):
    return as_owner(Index(manifest, cache.root, embedder(), SearchSettings()))


def assert_same(found, expected, tolerance=2e-3):
    assert [one.replace(score=0) for one in found] == [one.replace(score=0) for one in expected]
    assert [one.score for one in found] == pytest.approx([one.score for one in expected], abs=tolerance)


def test_a_grown_index_answers_like_one_built_at_once(datasets, cache, monkeypatch):
    monkeypatch.setattr(update, "RELEARN_SHARE", 0)
    monkeypatch.setattr(update, "SMALL_BYTES", 20_000)
    monkeypatch.setattr(update, "MOST_DELETED", 0.9)
    chance, lake, manifest = random.Random(0), {}, build_index([], embedder(), cache)
    for step in range(11):
        removed = chance.sample(sorted(lake), min(len(lake), 2))
        changed = [datasets[path] for path in chance.sample(sorted(datasets.keys() - removed), chance.randint(1, 8))]
        changed[0] = changed[0].replace(notes=Notes(title=f"Zephyr {step}"), path=f"moved/{changed[0].path}")
        lake = {key: found for key, found in lake.items() if key not in removed} | {d.id: d for d in changed}
        manifest = apply(manifest, changed, removed, cache)
    manifest = apply(manifest, [lake[key] for key in sorted(lake)[:3]], [], cache)
    assert len(manifest.parts) > 1
    assert any(part.deleted for part in manifest.parts)
    assert max(part.tables for part in manifest.parts) > 8  # a merged one

    grown, whole = reader(manifest, cache), reader(build_index(list(lake.values()), embedder(), cache), cache)
    for query in QUERIES:
        assert_same(grown.search(query), whole.search(query))
    assert any(whole.related(key).joinable and whole.related(key).unionable for key in lake)
    for key in lake:
        assert_same(grown.related(key).joinable, whole.related(key).joinable)
        assert_same(grown.related(key).unionable, whole.related(key).unionable)


def test_a_small_update_writes_only_its_own_segment_and_leaves_the_old_run_readable(datasets, cache):
    first = build_index(list(datasets.values()), embedder(), cache)
    before = set(cache.root.iterdir())
    second = apply(first, [datasets["ferry_0.csv"].replace(notes=Notes(title="Zephyr"))], ["ferry_1.csv"], cache)
    assert [(part.tables, len(part.deleted)) for part in second.parts] == [(len(datasets), 2), (1, 0)]
    assert {entry.name for entry in set(cache.root.iterdir()) - before} == set(second.entries) - set(first.entries)
    assert set(second.entries) - set(first.entries) == {second.parts[1].segment, second.parts[1].vectors}

    old, new = reader(first, cache), reader(second, cache)
    shutil.rmtree(cache.root)
    assert new.search("zephyr")[0].id == "ferry_0.csv"
    assert old.search("ferry_1.csv")[0].id == "ferry_1.csv"
    assert "ferry_1.csv" not in [hit.id for hit in new.search("ferry_1.csv", 50)]


def test_the_whitening_is_learnt_again_once_enough_has_changed(datasets, cache):
    manifest = first = build_index(list(datasets.values()), embedder(), cache)
    kept = []
    for path in sorted(datasets)[:5]:
        manifest = apply(manifest, [], [path], cache)
        kept.append(manifest.whitening == first.whitening)
    assert kept == [True] * 4 + [False]


def test_segments_stay_few_and_none_grows_without_bound(datasets, cache, monkeypatch):
    monkeypatch.setattr(update, "BATCH_TABLES", 1)
    monkeypatch.setattr(update, "SMALL_BYTES", 10_000)
    monkeypatch.setattr(update, "FULL_BYTES", 120_000)
    manifest = build_index(list(datasets.values()), embedder(), cache)
    sizes = [part.tables for part in manifest.parts]
    assert sum(sizes) == len(datasets)
    assert 2 < len(sizes) < 10
    assert max(sizes) < len(datasets) / 2


def test_deleted_tables_are_dropped_from_the_files_in_the_end(datasets, cache):
    manifest = apply(build_index(list(datasets.values()), embedder(), cache), [], sorted(datasets)[1:], cache)
    assert [(part.tables, part.deleted) for part in manifest.parts] == [(1, ())]
    assert apply(manifest, [], sorted(datasets)[:1], cache).entries == []
