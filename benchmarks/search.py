"""Search quality: MRR@10 of a lake's queries beside tuned baselines, and how often an exact lookup comes first.

Usage: uv run --group baselines python -m benchmarks.search DATA WORKSPACE CACHE
DATA holds lake/ and queries.csv (query,table), and `dlorg run DATA/lake` has made WORKSPACE. The baselines are tuned
on the very queries that score them, but for the last, which is tuned on the other half of them. For every ranking, a
family or a collection is one hit, and is right if a member is.
"""

import random
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

import numpy as np
import pyarrow.parquet as pq
from scipy.stats import rankdata

from benchmarks.baselines import bm25, dense, fields_of
from benchmarks.comparing import DEPTH, Measure, Scores, Signals, combine, lead, reciprocal_ranks, tune
from benchmarks.indexes import cached_embedder, read_answers
from dlorg.discovery.search.index import MAX_QUERY_CHARS
from dlorg.embed.words import tokens
from dlorg.lake import Lake
from dlorg.records.datasets import Dataset
from dlorg.records.discovery import Hit

LOOKUPS = 200
RANK_FUSION = 60  # the usual constant of reciprocal rank fusion


def tuned_baselines(keywords: Signals, vectors: Signals, measure: Measure) -> dict[str, Scores]:
    by_words, by_meaning = tune(keywords, measure), tune(vectors, measure)
    plain = {"BM25": combine(keywords, by_words), "dense": combine(vectors, by_meaning)}
    ranks = {name: [100 / (RANK_FUSION + rankdata(-scores, axis=1))] for name, scores in plain.items()}
    # A fusion of scores first puts them on one scale, either by each query's best or by the mean of those.
    best = {name: scores.max(axis=1, keepdims=True).clip(1e-9) for name, scores in plain.items()}
    scaled = {name: [scores / best[name], scores / best[name].mean()] for name, scores in plain.items()}
    fused = tune(scaled, measure)
    # Then each field gets a chance to count for more than it did alone.
    fields = {name: [scores / best["BM25"] for scores in variants] for name, variants in keywords.items()}
    every = scaled | fields | dict(vectors)
    return plain | {
        "fusion of ranks": combine(ranks, tune(ranks, measure)),
        "fusion of scores": combine(every, tune(every, measure, fused)),
    }


def compare(lake: Lake, datasets: list[Dataset], answers: dict[str, set[str]], cache: Path) -> None:
    embedder, queries = cached_embedder(cache), list(answers)
    by_path = {dataset.path: dataset for dataset in datasets}
    collections = {member: dataset.path for dataset in lake.tables() for member in dataset.members}
    leads = {path: dataset.family.lead if dataset.family else path for path, dataset in by_path.items()}
    groups = {path: collections.get(path) or collections.get(first, first) for path, first in leads.items()}
    files = defaultdict(set)  # a query may name the workbook of a sheet
    for path, dataset in by_path.items():
        files[path].add(groups[path])
        files[dataset.source].add(groups[path])
    wanted = [set().union(*(files[path] for path in answers[query])) for query in queries]

    def reciprocal_rank(hits: list[Hit], right: set[str]) -> float:
        return next((1 / rank for rank, hit in enumerate(hits, 1) if groups.get(hit.path, hit.path) in right), 0.0)

    ours = [reciprocal_rank(lake.search(query, DEPTH), right) for query, right in zip(queries, wanted, strict=True)]
    fields, measure = fields_of(datasets), reciprocal_ranks(list(groups.values()), wanted)
    print(f"{'dlorg':18} {np.mean(ours):.3f} on {len(queries)} queries")
    keywords, vectors = bm25(fields, queries), dense(fields, queries, embedder)
    baselines = tuned_baselines(keywords, vectors, measure)
    is_even = np.arange(len(queries)) % 2 == 0
    on_odd, on_even = (
        tuned_baselines(keywords, vectors, lambda scores, half=half: measure(scores)[half])["fusion of scores"]
        for half in (~is_even, is_even)
    )
    baselines["the same, held out"] = np.where(is_even[:, None], on_odd, on_even)
    for name, scores in baselines.items():
        print(f"{name:18} {measure(scores).mean():.3f}; dlorg's lead is {lead(ours, measure(scores))}")


def exact_texts(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Yield each text that names or fills the table, after its kind."""
    yield "file names", PurePosixPath(dataset.source).name
    if dataset.parquet:
        table = pq.read_table(dataset.parquet)
        for column, values in zip(dataset.columns, table.columns, strict=True):
            yield "column names", column.name
            kind = "text cells" if column.type == "text" else "other cells"
            yield from ((kind, str(value)) for value in values.drop_null().unique().to_pylist())


def look_up(lake: Lake, datasets: Sequence[Dataset]) -> None:
    """Search for texts that one table alone has. The first hit must be it, or list it as a copy or member."""
    owners: dict[str, dict[str, tuple[str, str]]] = defaultdict(dict)
    for dataset in datasets:
        for kind, text in exact_texts(dataset):
            owners["".join(tokens(text))][dataset.path] = kind, text
    unique = defaultdict(list)
    for letters, found in sorted(owners.items()):
        (path, (kind, text)), *others = found.items()
        if letters and not others and len(text) <= MAX_QUERY_CHARS:
            unique[kind].append((text, path))
    for kind, texts in sorted(unique.items()):
        sample = random.Random(0).sample(texts, min(LOOKUPS, len(texts)))
        first = sum(
            path in (hit.path, *hit.copies, *hit.members) for text, path in sample for hit in lake.search(text, 1)
        )
        print(f"{kind:12} {first} of {len(sample)} come first")


def main(data: Path, workspace: Path, cache: Path) -> None:
    lake = Lake(workspace)
    datasets = [dataset for dataset in lake.tables() if dataset.is_searched and not dataset.members]
    compare(lake, datasets, read_answers(data / "queries.csv"), cache)
    look_up(lake, datasets)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
