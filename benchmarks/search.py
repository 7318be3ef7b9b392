"""Search quality: MRR@10 of a lake's queries beside two baselines, and how often an exact lookup comes first.

Usage: python -m benchmarks.search DATA WORKSPACE
DATA holds lake/ and queries.csv (query,table), and `dlorg run DATA/lake` has made WORKSPACE.
"""

import random
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from statistics import fmean

import pyarrow.parquet as pq

from benchmarks.indexes import as_owner, read_answers
from dlorg.discovery.search import Index
from dlorg.discovery.search.index import MAX_QUERY_CHARS
from dlorg.embed.load import load_embedder
from dlorg.embed.words import tokens
from dlorg.lake import Lake
from dlorg.records.datasets import Dataset
from dlorg.settings.search import SearchSettings

Ranker = Callable[[str], list[str]]
LOOKUPS = 200


def cells(dataset: Dataset) -> list[object]:
    """Those of the first 100 rows."""
    rows = pq.read_table(dataset.parquet).slice(0, 100).to_pylist() if dataset.parquet else []
    return [cell for row in rows for cell in row.values() if cell is not None]


def bm25(datasets: Sequence[Dataset]) -> Ranker:
    """SQLite's full-text search over each table's path, header and cells."""
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE tables USING fts5(path UNINDEXED, text, tokenize = porter)")
    for dataset in datasets:
        text = " ".join([dataset.path, *(column.name for column in dataset.columns), *map(str, cells(dataset))])
        db.execute("INSERT INTO tables VALUES (?, ?)", [dataset.path, " ".join(tokens(text))])
    best = "SELECT path FROM tables WHERE tables MATCH ? ORDER BY rank LIMIT 10"
    return lambda query: [path for (path,) in db.execute(best, [" OR ".join(tokens(query))])]


def reciprocal_rank(paths: list[str], wanted: set[str]) -> float:
    return next((1 / rank for rank, path in enumerate(paths, 1) if path in wanted), 0.0)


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
    """Search for texts that one table alone has. The first hit must be that table, or list it as a copy."""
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
        first = sum(path in (hit.path, *hit.copies) for text, path in sample for hit in lake.search(text, 1))
        print(f"{kind:12} {first} of {len(sample)} come first")


def main(data: Path, workspace: Path) -> None:
    answers, lake = read_answers(data / "queries.csv"), Lake(workspace)
    datasets = [dataset for dataset in lake.tables() if dataset.usable]
    snapshot, embedder = lake.snapshot, load_embedder(lake.snapshot.settings.embedder, lake.workspace.models)
    meaning = as_owner(Index(snapshot.index, snapshot.cache.root, embedder, SearchSettings(keyword_weight=0)))
    rankers: dict[str, Ranker] = {
        "BM25": bm25(datasets),
        "no keywords": lambda query: [hit.path for hit in meaning.search(query)],
        "dlorg": lambda query: [hit.path for hit in lake.search(query)],
    }
    for name, rank in rankers.items():
        print(f"{name:12} {fmean(reciprocal_rank(rank(query), wanted) for query, wanted in answers.items()):.3f}")
    look_up(lake, datasets)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
