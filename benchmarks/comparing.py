"""Score rankings, tune a baseline's weights, and tell a lead from sampling error."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import bootstrap

Scores = NDArray[np.floating]  # [queries, tables]
Signals = Mapping[str, Sequence[Scores]]  # each signal in one or more variants, of which tuning takes one
Choice = dict[str, tuple[int, float]]  # a variant and a weight for each signal
Measure = Callable[[Scores], NDArray[np.floating]]  # gives a figure for each query

DEPTH = 10
WEIGHTS = (0, 0.1, 0.2, 0.35, 0.5, 0.7, 1, 1.5, 2, 3, 5)


def reciprocal_ranks(groups: Sequence[str], wanted: Sequence[set[str]]) -> Measure:
    """Return the measure behind MRR@10. `groups` names each table's group, which takes one rank, that of its best."""
    names, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    right = np.nonzero([[group in answers for group in groups] for answers in wanted])
    grouped = np.flatnonzero(sizes[numbers] > 1)
    membership = np.equal.outer(numbers[grouped], np.flatnonzero(sizes > 1)).astype(np.float32)
    # Equal scores are ranked by lot, so that a tie neither helps nor harms.
    lots = 1e-9 * np.random.default_rng(0).random((len(wanted), len(names))).take(numbers, axis=1)

    def measure(scores: Scores) -> NDArray[np.floating]:
        scores, best_right = scores + lots, np.full(len(wanted), -np.inf)
        np.maximum.at(best_right, right[0], scores[right])
        is_ahead = scores > best_right[:, None]
        repeats = (is_ahead[:, grouped] @ membership - 1).clip(0).sum(axis=1)
        ranks = 1 + is_ahead.sum(axis=1) - repeats
        return np.where(np.isfinite(best_right) & (ranks <= DEPTH), 1 / ranks, 0)

    return measure


def combine(signals: Signals, choice: Choice) -> Scores:
    return np.sum([weight * signals[name][variant] for name, (variant, weight) in choice.items()], axis=0)


def tune(signals: Signals, measure: Measure, start: Choice | None = None) -> Choice:
    """Return the weighted sum with the best mean measure that coordinate ascent finds, from the best signal alone."""
    alone = ({name: (variant, 1.0)} for name in signals for variant in range(len(signals[name])))
    choice = dict(start or max(alone, key=lambda one: measure(combine(signals, one)).mean()))
    best, before = measure(combine(signals, choice)).mean(), -np.inf
    while best > before:
        before = best
        for name, variants in signals.items():
            rest = combine(signals, choice | {name: (0, 0.0)})
            for variant, scores in enumerate(variants):
                for weight in WEIGHTS:
                    if (result := measure(rest + weight * scores).mean()) > best:
                        best, choice[name] = result, (variant, weight)
    return choice


def lead(ours: ArrayLike, theirs: ArrayLike) -> str:
    """Describe the mean of paired differences, with its 95% interval by the bootstrap."""
    differences = np.subtract(ours, theirs, dtype=float)
    low, high = bootstrap([differences], np.mean, method="percentile", rng=0).confidence_interval
    return f"{differences.mean():+.3f} ({low:+.3f} to {high:+.3f})"
