import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from dlorg.embed import cache
from dlorg.embed.cache import CachedEmbedder
from dlorg.embed.load import check_embedder, load_embedder
from dlorg.embed.minilm import model_files
from dlorg.embed.topics import build_problem
from dlorg.errors import DlorgError
from tests.catalog.lakes import all_labels, catalog_of, dataset, tables_about

ODD_TEXTS = ["", "   ", "zzqx", "東京", "\ud800", "word " * 5000]
VEC = "3 2\napple 1 0 \npear 0 2\nParis -1 0\n"


def stored(folder, path, columns, **options):
    pd.DataFrame(columns, dtype="string").to_parquet(folder / f"{path}.parquet")
    found = dataset(path, {name: list(filter(None, values)) for name, values in columns.items()}, **options)
    return found.replace(folder=folder, table=found.table.replace(parquet=f"{path}.parquet"))


def assert_usable(embedder):
    vectors = embedder.embed(ODD_TEXTS)
    assert vectors.dtype == np.float32 and np.isfinite(vectors).all() and vectors.any(axis=1).all()
    assert embedder.embed([]).shape == (0, vectors.shape[1])
    assert np.array_equal(embedder.embed(["zzqx"])[0], vectors[2])


def test_minilm_knows_meaning_and_loads_from_a_folder(tmp_path):
    embedder = load_embedder("minilm", tmp_path)
    assert_usable(embedder)
    wages, salaries, rain = embedder.embed(["wages", "salaries", "rainfall"])
    assert wages @ salaries > wages @ rain + 0.3
    for file in model_files():
        shutil.copy(file, tmp_path)
    assert load_embedder(f"minilm:{tmp_path}", tmp_path).name == embedder.name
    (tmp_path / "model_quantized.onnx").write_text("cut short")
    with pytest.raises(DlorgError, match="cannot load the model"):
        check_embedder(f"minilm:{tmp_path}")


@pytest.mark.parametrize("offline", [True, False])
def test_with_no_model_and_no_network_the_choices_are_named(tmp_path, offline):
    with socket.socket() as deaf:  # bound but not listening, so that connections are refused
        deaf.bind(("127.0.0.1", 0))
        hub = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
        code = "from dlorg.embed.load import check_embedder; check_embedder('minilm')"
        env = {**os.environ, **hub, "HF_HUB_OFFLINE": str(int(offline))}
        done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert all(word in done.stderr.splitlines()[-1] for word in ("DlorgError", "minilm:FOLDER", "fasttext"))


@pytest.mark.parametrize("spec", ["bert", "minilm:nowhere", "fasttext:nowhere.vec", "no.such:Thing", "builtins:dict"])
def test_a_wrong_choice_fails_at_the_start(spec):
    with pytest.raises(DlorgError, match=spec.rpartition(":")[2]):
        check_embedder(spec)


def test_pretrained_vectors_are_summed_over_a_column_s_distinct_values(tmp_path):
    (tmp_path / "words.vec").write_text(VEC)
    embedder = load_embedder(f"fasttext:{tmp_path / 'words.vec'}", tmp_path)
    assert_usable(embedder)
    assert embedder.embed(["apple Paris"]).any()  # they cancel
    columns = {"value": ["Apple", "Apple", "pear pie"], "pear": [None] * 3, "city": ["Paris"] * 3, "x": ["zz"] * 3}
    vectors = build_problem([stored(tmp_path, "a.csv", columns)], embedder).vectors
    assert vectors[:3].tolist() == [[1, 2], [0, 2], [-1, 0]] and vectors[3].any()


@pytest.mark.parametrize(
    ("name", "text"), [("a.vec", "apple 1 0\n"), ("a.vec", ""), ("a.vec", "1 2\napple 1\n"), ("a.bin", VEC)]
)
def test_broken_vectors_are_refused(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(DlorgError, match=name):
        load_embedder(f"fasttext:{tmp_path / name}", tmp_path).embed(["apple"])


def test_fasttext_trains_once_without_personal_values_and_labels_with_the_lake_s_words(tmp_path):
    lake = [
        stored(tmp_path, found.path, {column.name: ["high", "low"] for column in found.columns})
        for found in tables_about(["weather", "school"], 20)
    ]
    lake.append(stored(tmp_path, "staff.csv", {"person": ["Markerson"], "trade": ["plumber"]}, personal=["person"]))
    with pytest.raises(DlorgError, match="missing"):
        load_embedder("fasttext", tmp_path)
    embedder = load_embedder("fasttext", tmp_path, lake)
    assert_usable(embedder)
    model = (tmp_path / "fasttext.bin").read_bytes()
    assert b"plumber" in model and b"markerson" not in model
    assert load_embedder("fasttext", tmp_path, lake[:1]).name == embedder.name
    assert load_embedder(f"fasttext:{tmp_path / 'fasttext.bin'}", tmp_path).name == embedder.name
    assert not any(word in all_labels(catalog_of(lake, embedder)) for word in ("crime", "sports", "budget", "health"))


class Letters:
    """Counts letters, so it gives a zero vector for a text with none."""

    name = "letters"

    def __init__(self):
        self.seen = []

    def embed(self, texts):
        self.seen += texts
        return [[text.count(letter) for letter in "abcdefghijklmnopqrstuvwxyz"] for text in texts]


def test_a_plug_in_embeds(tmp_path):
    embedder = load_embedder("tests.embed.test_embedders:Letters", tmp_path)
    assert_usable(embedder)
    assert embedder.embed(["abba"])[0, :3].tolist() == [2, 2, 0]
    catalog_of(tables_about(["weather", "school"], 20), embedder)


def test_the_cache_embeds_a_text_once_and_forgets_unused_ones(tmp_path, monkeypatch):
    letters = Letters()
    CachedEmbedder(letters, tmp_path / "vectors").embed(["old", "kept", "old"])
    later = cache._today() + 40
    monkeypatch.setattr(cache, "_today", lambda: later)
    cached = CachedEmbedder(letters, tmp_path / "vectors")
    cached.embed(["kept"])
    cached.prune(30)
    assert cached.embed(["kept", "old"]).tolist() == Letters().embed(["kept", "old"])
    assert letters.seen == ["old", "kept", "old"]
    letters.name = "other weights"
    CachedEmbedder(letters, tmp_path / "vectors").embed(["kept"])
    assert letters.seen[3:] == ["kept"]


def test_caches_share_one_file(tmp_path):
    texts = ["a" * number for number in range(300)]
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(lambda n: CachedEmbedder(Letters(), tmp_path / "vectors").embed(texts[n::2]), range(6))
    assert [found[:, 0].tolist() for found in answers] == [list(range(300))[n::2] for n in range(6)]
