"""Union search quality: precision@10, beside ranking by the cosine of table vectors alone.

Usage: python -m benchmarks.unions DATA CACHE
DATA holds lake/ and truth.csv (query_table,unionable_table). Query tables are not candidates.
"""

import sys
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.indexes import as_owner, cached_embedder, open_index, read_answers
from benchmarks.lakes import load_datasets
from dlorg.settings.search import SearchSettings


def main(data: Path, cache: Path) -> None:
    answers = read_answers(data / "truth.csv")
    datasets = load_datasets(data / "lake", cache)
    index = as_owner(open_index(datasets, cached_embedder(cache), SearchSettings()))
    ids = {dataset.path: dataset.id for dataset in datasets}
    paths = list(ids)
    cosines = dict(zip(paths, index.similarity(list(ids.values())), strict=True))
    rankers = {
        "cosine": lambda query: [paths[at] for at in np.argsort(-cosines[query])],
        "dlorg": lambda query: [union.path for union in index.related(ids[query], 20).unionable],
    }
    for name, rank in rankers.items():
        best = {query: [path for path in rank(query) if path not in answers][:10] for query in answers}
        print(f"{name:8} {fmean(len(answers[query].intersection(best[query])) / 10 for query in answers):.3f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
