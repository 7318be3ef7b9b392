"""What the benchmarks of search and relations share."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from dlorg.discovery.index.sketch import Sketcher, sketch_tables
from dlorg.discovery.index.update import index_recipe, make_segments, update_index
from dlorg.discovery.search import Index, IndexReader
from dlorg.embed.base import Embedder
from dlorg.embed.cache import CachedEmbedder
from dlorg.embed.load import load_embedder
from dlorg.records.datasets import Dataset
from dlorg.records.discovery import IndexManifest
from dlorg.settings.search import SearchSettings
from dlorg.store.cache import Cache


def cached_embedder(cache_folder: Path, model: str = "minilm") -> Embedder:
    return CachedEmbedder(load_embedder(model, cache_folder), cache_folder / "vectors.sqlite")


def cache_in(folder: Path) -> Cache:
    for name in ("entries", "scratch"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    return Cache(folder / "entries", folder / "scratch")


def build_index(
    datasets: Iterable[Dataset], embedder: Embedder, cache: Cache, sketch: Sketcher = sketch_tables
) -> IndexManifest:
    empty = IndexManifest(recipe=index_recipe(embedder.name))
    return update_index(empty, make_segments(datasets, embedder, cache, sketch), (), cache)


def open_index(datasets: Sequence[Dataset], embedder: Embedder, settings: SearchSettings) -> Index:
    with TemporaryDirectory() as folder:
        cache = cache_in(Path(folder))
        return Index(build_index(datasets, embedder, cache), cache.root, embedder, settings)


def as_owner(index: Index) -> IndexReader:
    return index.reader(visible=None, personal=True)


def read_answers(file: Path) -> dict[str, set[str]]:
    answers = defaultdict(set)
    with file.open(newline="", encoding="utf-8") as lines:
        for query, table, *_ in list(csv.reader(lines))[1:]:
            answers[query].add(table)
    return dict(answers)
