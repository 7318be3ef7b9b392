"""The index at scale: the time and memory of a first build, of an update, and of searches and relations.

Usage: python -m benchmarks.index_scale build LAKE TABLES FOLDER, then python -m benchmarks.index_scale ask FOLDER

No file is read for a table. The sketches of LAKE's tables are repeated under new paths, with about a third of the
columns renamed and given other values, so a value or a name occurs more often than in most real lakes. The model is
replaced by sums of random word vectors; add its time for two short texts to that of a search.
"""

import random
import resource
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.indexes import build_index, cache_in
from benchmarks.lakes import DATASETS, load_datasets
from dlorg.discovery.index import update
from dlorg.discovery.index.sketch import Sketch, sketch_tables
from dlorg.discovery.index.terms import hash_term
from dlorg.discovery.search import Index
from dlorg.embed.base import Vectors, arbitrary_vector
from dlorg.embed.words import phrase
from dlorg.records.datasets import Dataset
from dlorg.records.discovery import IndexManifest
from dlorg.settings.search import SearchSettings

QUERIES, CHANGED, ALTERED = 100, 10, 1 / 3


class RandomWords:
    name = "random words"
    _vector = staticmethod(cache(lambda bucket: arbitrary_vector(str(bucket), 384)))

    def embed(self, texts: Sequence[str]) -> Vectors:
        return np.array([sum(self._vector(hash_term(word) % 20_000) for word in text.split()) for text in texts])


def copies(models: Sequence[Dataset], numbers: Sequence[int]) -> Iterator[Dataset]:
    names = sorted({column.name for model in models for column in model.columns})
    for number in numbers:
        chance, model = random.Random(number), models[number % len(models)]
        columns = [
            c.replace(name=f"{chance.choice(names)}_{c.name}") if chance.random() < ALTERED else c
            for c in model.columns
        ]
        path = f"{chance.choice(names)}/table_{number}.csv"
        yield model.replace(id=str(number), path=path, source=path, table=model.table.replace(columns=tuple(columns)))


def altered(sketch: Sketch, model: Dataset, copy: Dataset) -> Sketch:
    """Give the renamed columns other values."""
    salts = np.array([hash_term(b.name) * (a != b) for a, b in zip(model.columns, copy.columns, strict=True)], "u8")
    probes = sketch.probes.copy()
    probes["entry"] ^= np.repeat(salts, sketch.stats["probes"])
    return sketch._replace(values=sketch.values ^ np.repeat(salts, sketch.stats["values"]), probes=probes)


def cpu_ms(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start)


def build(lake: Path, tables: int, folder: Path) -> None:
    models, store, embedder = load_datasets(lake, folder), cache_in(folder), RandomWords()
    sketches = sketch_tables(models)

    def sketch(batch: Sequence[Dataset]) -> list[Sketch]:
        numbers = [int(dataset.id) % len(models) for dataset in batch]
        return [altered(sketches[at], models[at], dataset) for at, dataset in zip(numbers, batch, strict=True)]

    def change(step: int) -> None:
        changed = copies(models, random.Random(step).sample(range(tables), CHANGED))
        manifests.append(
            update.update_index(manifests[-1], update.make_segments(changed, embedder, store, sketch), (), store)
        )

    manifests: list[IndexManifest] = []
    first = cpu_ms(lambda: manifests.append(build_index(copies(models, range(tables)), embedder, store, sketch)))
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    updates = [cpu_ms(lambda step=step: change(step)) for step in range(11)]
    store.keep_only(manifests[-1].entries)
    size_mb = sum(file.stat().st_size for file in store.root.rglob("*")) / 2**20
    print(f"first build: {first / tables:.2f} ms a table, {peak_mb:,.0f} MB at the peak, {size_mb:,.0f} MB on disk")
    print(f"{CHANGED} tables changed: {np.median(updates):.0f} ms; {len(manifests[-1].parts)} segments")
    (folder / "manifest.json").write_text(manifests[-1].model_dump_json())
    (folder / "models.json").write_bytes(DATASETS.dump_json(models))


def question(model: Dataset, chance: random.Random) -> str:
    assert model.profile
    values = [value for column in model.profile.columns for value, _ in column.top_values[:1]] or ["none"]
    first, second = (phrase(chance.choice(model.columns).name) for _ in range(2))
    return f"What was the {first} of {chance.choice(values)[:40]} by {second} in {chance.randint(2005, 2026)}?"


def ask(folder: Path) -> None:
    manifest = IndexManifest.model_validate_json((folder / "manifest.json").read_bytes())
    models, chance = DATASETS.validate_json((folder / "models.json").read_bytes()), random.Random(0)
    ids = [str(number) for number in range(sum(part.live for part in manifest.parts))]
    for name, visible in (("owner", None), ("restricted", frozenset(chance.sample(ids, len(ids) * 2 // 3)))):
        start = time.process_time()
        index = Index(manifest, cache_in(folder).root, RandomWords(), SearchSettings())
        reader = index.reader(visible=visible, personal=visible is None)
        reader.search("first query")
        print(f"{name}: opened and searched once in {1000 * (time.process_time() - start):.0f} ms")
        questions = [question(model, chance) for model in chance.choices(models, k=QUERIES)]
        for call, inputs in (
            (reader.search, questions),
            (reader.related, chance.sample(sorted(visible or ids), QUERIES)),
        ):
            times = [cpu_ms(lambda call=call, given=given: call(given)) for given in inputs]
            median, slow = np.percentile(times, (50, 95))
            print(f"  {call.__name__}: median {median:.0f} ms, 95th percentile {slow:.0f} ms")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["build", lake, tables, folder]:
            build(Path(lake), int(tables), Path(folder))
        case ["ask", folder]:
            ask(Path(folder))
        case _:
            sys.exit(__doc__)
