"""Fernandes's configured method: a weighted mean of chosen measures on chosen fields, within partitions."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from dlorg.dedup.candidates import find_candidates
from dlorg.dedup.fields import Field, fold_case, make_field, number_rows
from dlorg.dedup.grouping import Grouping, average_similarity
from dlorg.dedup.groups import link_average
from dlorg.dedup.levels import PAIRS_PER_BATCH
from dlorg.dedup.measures import load_measure
from dlorg.settings.dedup import DedupRule

THRESHOLD = 0.85
MOST_PAIRS = 2_000_000  # up to here, every pair in a partition is compared
SMALL_PARTITION = 30  # rows; every pair in it is compared, however many partitions there are


def match_configured(table: pa.Table, rule: DedupRule) -> Grouping:
    measures = [load_measure(field.measure) for field in rule.fields]
    weights = np.array([field.weight for field in rule.fields])
    fields = [make_field(field.column, table[field.column], fold_case) for field in rule.fields]
    keys = [make_field(name, table[name], fold_case) for name in rule.partition]
    texts = [field.values.to_numpy(zero_copy_only=False) for field in fields]

    def compare(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        similarity = np.ones((len(left), len(fields)))
        for column, field, measure, text in zip(similarity.T, fields, measures, texts, strict=True):
            one, other = field.codes[left], field.codes[right]
            column[(one == 0) | (other == 0)] = np.nan
            unequal = np.flatnonzero((one > 0) & (other > 0) & (one != other))
            pairs, index = np.unique(one[unequal].astype(np.int64) * len(text) + other[unequal], return_inverse=True)
            column[unequal] = measure(text[pairs // len(text)], text[pairs % len(text)])[index]
        return similarity

    # A row that fills less than half of the weight would match too much.
    comparable = weights @ np.array([field.codes > 0 for field in fields])
    first, distinct = number_rows([*fields, *keys], by_content=True)
    leaders = first[distinct]
    first = first[comparable[first] >= weights.sum() / 2]
    partitions = number_rows(keys)[1][first] if keys else np.zeros(len(first), int)
    left, right = np.concatenate([np.empty((2, 0), np.int64), *_pair_rows(fields, first, partitions)], axis=1)

    threshold = rule.threshold or THRESHOLD
    scores = np.empty(len(left))
    for start in range(0, len(left), PAIRS_PER_BATCH):
        batch = slice(start, start + PAIRS_PER_BATCH)
        similarity = compare(left[batch], right[batch])
        shared = ~np.isnan(similarity) @ weights >= weights.sum() / 2
        scores[batch] = average_similarity(similarity, weights) * shared
    labels = link_average(table.num_rows, left, right, scores - threshold + 1e-9)  # reaching the threshold is enough
    labels = np.where(comparable >= weights.sum() / 2, labels[leaders], np.arange(table.num_rows))
    note = ", ".join(f"{field.column} ({field.measure}, weight {field.weight:g})" for field in rule.fields)
    within = f", within equal {', '.join(rule.partition)}" if keys else ""
    names = tuple(field.name for field in fields)
    return Grouping(labels, f"Compared {note}{within}, at similarity {threshold:g}.", names, weights, compare)


def _pair_rows(fields: Sequence[Field], rows: np.ndarray, partitions: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the pairs to compare in each partition ([2, pairs]): all of them, or the likely ones if those are many."""
    sizes = np.bincount(partitions)
    exhaustive = sizes @ (sizes - 1) / 2 <= MOST_PAIRS
    for members in np.split(rows[np.argsort(partitions, kind="stable")], np.cumsum(sizes)[:-1]):
        if len(members) < 2:
            continue
        if exhaustive or len(members) <= SMALL_PARTITION:
            yield members[np.stack(np.triu_indices(len(members), 1))]
        else:
            yield members[np.stack(find_candidates([_simplified(field, members) for field in fields]))]


def _simplified(field: Field, rows: np.ndarray) -> Field:
    return make_field(field.name, field.values.take(field.codes[rows]))
