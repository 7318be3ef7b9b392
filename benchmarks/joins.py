"""Join search quality: the declared foreign keys that are among their column's top 3, beside plain containment.

Usage: python -m benchmarks.joins DATA OTHER_LAKE CACHE
foreign_keys.py writes DATA; OTHER_LAKE is mixed in. Every join's SQL is run, to check its match rate.
"""

import csv
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.indexes import as_owner, cached_embedder, open_index
from benchmarks.lakes import load_datasets
from dlorg.discovery.relations.scorer import DefaultScorer, JoinEvidence
from dlorg.discovery.search import IndexReader
from dlorg.records.datasets import Dataset
from dlorg.settings.search import SearchSettings
from dlorg.sql import connect, literal, quote


class Containment(DefaultScorer):
    def score_join(self, evidence: JoinEvidence) -> float:
        return evidence.left.contained


def missed_keys(index: IndexReader, ids: dict[str, str], keys: list[list[str]], k: int) -> list[list[str]]:
    def top(table: str, column: str) -> list[list[str]]:
        joins = index.related(ids[table], k).joinable
        return [[join.path, other] for join in joins for own, other in join.on if own == column][:3]

    return [key for key in keys if key[2:] not in top(*key[:2])]


def check_estimates(index: IndexReader, ids: dict[str, str], datasets: Sequence[Dataset], tables: set[str]) -> None:
    db = connect()
    for dataset in datasets:
        db.execute(f"CREATE VIEW {quote(dataset.path)} AS FROM read_parquet({literal(dataset.parquet)})")
    errors = []
    for table in tables:
        for join in index.related(ids[table]).joinable:
            matched = db.sql(join.sql.replace("SELECT *", "SELECT count(*)").replace("JOIN", "SEMI JOIN")).fetchall()
            filled = db.sql(f"SELECT count({quote(join.column)}) FROM {quote(table)}").fetchall()
            errors.append(abs(join.match_rate - matched[0][0] / filled[0][0]))
    print(f"match rate of {len(errors)} joins: off by {fmean(errors):.3f} on average, {max(errors):.3f} at most")


def main(data: Path, other_lake: Path, cache: Path) -> None:
    keys = list(csv.reader((data / "truth.csv").read_text().splitlines()))[1:]
    datasets = load_datasets(data / "lake", cache) + load_datasets(other_lake, cache)
    ids = {dataset.path: dataset.id for dataset in datasets}
    for name, scorer in (("containment", "benchmarks.joins:Containment"), ("dlorg", "default")):
        index = as_owner(open_index(datasets, cached_embedder(cache), SearchSettings(relation_scorer=scorer)))
        for k in (10, 100):
            missed = missed_keys(index, ids, keys, k)
            print(f"{name}, k={k}: {len(keys) - len(missed)} of {len(keys)}; missed", *(key[1:3] for key in missed))
    check_estimates(index, ids, datasets, {key[0] for key in keys})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
