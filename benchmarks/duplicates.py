"""Score duplicate detection on sets with known duplicates, and on generated lists.

Usage: python -m benchmarks.duplicates SETS [SET=F1 ...]

SETS holds reference.csv, and a folder for each set with records.csv (record_id, ...) and truth.csv (record_id,
entity_id). Each file is read as `dlorg dedup` reads it. SET=F1 is a better result of Splink's than reference.csv has.
"""

import csv
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from math import comb
from pathlib import Path
from statistics import mean

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.stats import bootstrap

from benchmarks.comparing import lead
from benchmarks.entities import KINDS, generate
from dlorg.dedup.rows import find_duplicates
from dlorg.ingest.read import read_source
from dlorg.settings.dedup import DedupRule
from dlorg.settings.read import ReadSettings

THRESHOLDS = (0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9)


def count_pairs(labels: Sequence) -> int:
    return sum(comb(size, 2) for size in Counter(labels).values())


def pairwise_f1(groups: Sequence, truth: Sequence) -> float:
    return 2 * count_pairs(list(zip(groups, truth, strict=True))) / (count_pairs(groups) + count_pairs(truth))


def f1_interval(groups: Sequence, truth: Sequence) -> str:
    """Return the 95% interval of F1, by a bootstrap of the entities. A false pair counts half for each of its two."""
    sizes, entity_sizes = Counter(groups), Counter(truth)
    right, counted = Counter(), Counter()
    for (group, entity), rows in Counter(zip(groups, truth, strict=True)).items():
        right[entity] += rows * (rows - 1)
        counted[entity] += rows * (sizes[group] - 1 + entity_sizes[entity] - 1) / 2
    pairs = np.array([(right[entity], counted[entity]) for entity in entity_sizes]).T
    result = bootstrap(
        pairs, lambda a, b, axis: a.sum(axis) / b.sum(axis), paired=True, method="percentile", batch=200, rng=0
    )
    return "{:.3f} to {:.3f}".format(*result.confidence_interval)


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_set(folder: Path) -> tuple[pa.Table, list[str]]:
    with tempfile.TemporaryDirectory() as out:
        (table,) = read_source(folder / "records.csv", "records.csv", Path(out), ReadSettings())
        rows = pq.read_table(Path(out, table.parquet))
    entities = {row["record_id"]: row["entity_id"] for row in read_csv(folder / "truth.csv")}
    return rows.drop_columns("record_id"), [entities[str(record)] for record in rows["record_id"].to_pylist()]


def score_sets(sets: Path, better: dict[str, str]) -> None:
    print("set | rows | automatic | in a run | interval | Splink | its best | domain-independent | published")
    compared = []
    for reference in read_csv(sets / "reference.csv"):
        reference["splink_best_f1"] = better.get(reference["set"], reference["splink_best_f1"])
        table, truth = read_set(sets / reference["set"])
        found = [find_duplicates(table, wary=wary).group for wary in (False, True)]
        scores = [pairwise_f1(groups, truth) for groups in found]
        line = [reference["set"], table.num_rows, *(f"{score:.3f}" for score in scores), f1_interval(found[0], truth)]
        line += [reference["splink_f1"], reference["splink_best_f1"]]
        if published := reference["domain_independent_published_f1"]:
            rules = [DedupRule(method="domain-independent", threshold=threshold) for threshold in THRESHOLDS]
            best = max((pairwise_f1(find_duplicates(table, rule).group, truth), rule.threshold) for rule in rules)
            line += ["{:.3f} ({})".format(*best), published]
        if reference["splink_f1"]:
            compared.append([*scores, float(reference["splink_f1"]), float(reference["splink_best_f1"])])
        print(*line, sep=" | ")
    columns = list(zip(*compared, strict=True))
    print("mean where Splink has a figure |", *(f"{mean(column):.3f}" for column in columns), sep=" | ")
    print("lead over Splink's best, by a bootstrap of the sets:", lead(columns[0], columns[-1]))


def score_generated(rows: int = 5000, seed: int = 1) -> None:
    print("\nlist | false pairs with no duplicates | F1 with 3% repeated | F1 with 40% repeated")
    for kind in KINDS:
        false = count_pairs(find_duplicates(generate(kind, rows, 0, seed)[0]).group)
        lists = [generate(kind, rows, repeated, seed) for repeated in (0.03, 0.4)]
        print(kind, false, *(f"{pairwise_f1(find_duplicates(t).group, truth):.3f}" for t, truth in lists), sep=" | ")


if __name__ == "__main__":
    score_sets(Path(sys.argv[1]), dict(result.split("=") for result in sys.argv[2:]))
    score_generated()
