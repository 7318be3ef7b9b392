"""Union search quality: precision@10, beside baselines that are tuned on the very queries that score them.

Usage: uv run --group baselines python -m benchmarks.unions DATA CACHE
DATA holds lake/ and truth.csv (query_table,unionable_table). Query tables are not candidates.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.baselines import embed_tables, fields_of, tf_idf
from benchmarks.comparing import DEPTH, Scores, combine, lead, tune
from benchmarks.indexes import as_owner, cached_embedder, open_index, read_answers
from benchmarks.lakes import load_datasets
from dlorg.settings.search import SearchSettings

EMBEDDED_FIELDS = (("header",), ("header", "samples"))


def main(data: Path, cache: Path) -> None:
    answers = read_answers(data / "truth.csv")
    datasets, embedder = load_datasets(data / "lake", cache), cached_embedder(cache)
    paths = [dataset.path for dataset in datasets]
    queries = [paths.index(query) for query in answers]
    is_right = np.array([[path in right for path in paths] for right in answers.values()])

    def precision(scores: Scores) -> Scores:
        best = np.argsort(np.where(np.isin(range(len(paths)), queries), np.inf, -scores), axis=1)[:, :DEPTH]
        return np.take_along_axis(is_right, best, axis=1).mean(axis=1)

    index, ours = as_owner(open_index(datasets, embedder, SearchSettings())), []
    for query, right in zip(queries, answers.values(), strict=True):
        unions = index.related(datasets[query].id, 2 * DEPTH).unionable
        ours.append(len(right.intersection([one.path for one in unions if one.path not in answers][:DEPTH])) / DEPTH)
    print(f"{'dlorg':8} {np.mean(ours):.3f} on {len(ours)} queries")

    fields = fields_of(datasets)
    words = tf_idf(fields, queries)
    vectors = {name: [v[queries] @ v.T] for name, v in embed_tables(fields, embedder, EMBEDDED_FIELDS).items()}
    for name, signals in {"TF-IDF": words, "dense": vectors, "fusion": {**words, **vectors}}.items():
        choice = tune(signals, precision)
        theirs = precision(combine(signals, choice))
        weights = ", ".join(f"{weight:g} x {signal}" for signal, (_, weight) in choice.items() if weight)
        print(f"{name:8} {theirs.mean():.3f}; dlorg's lead is {lead(ours, theirs)}; {weights}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
