"""The benchmarks' measures, on which the README's comparisons rest."""

import re

import numpy as np
import pytest

from benchmarks.comparing import DEPTH, combine, lead, reciprocal_ranks, tune


def plain_reciprocal_rank(scores, groups, right):
    ranked = list(dict.fromkeys(groups[table] for table in np.argsort(-scores)))[:DEPTH]
    return next((1 / rank for rank, group in enumerate(ranked, 1) if group in right), 0)


def test_reciprocal_ranks_agree_with_sorting_each_query():
    rng = np.random.default_rng(0)
    groups = [f"g{number}" for number in rng.integers(30, size=60)]
    wanted = [{f"g{number}" for number in rng.integers(40, size=2)} for _ in range(200)]
    scores = rng.normal(size=(200, 60))
    plain = [plain_reciprocal_rank(row, groups, right) for row, right in zip(scores, wanted, strict=True)]
    assert reciprocal_ranks(groups, wanted)(scores).tolist() == pytest.approx(plain)


def test_a_ranking_that_ties_everything_scores_as_chance_does():
    measure = reciprocal_ranks([f"t{number:02}" for number in range(100)], [{"t00"}] * 2000)
    assert measure(np.zeros((2000, 100))).mean() == pytest.approx(
        sum(1 / rank for rank in range(1, 11)) / 100, abs=0.01
    )


def test_tuning_joins_signals_that_each_answer_half_of_the_queries():
    names, right = [f"t{number:02}" for number in range(40)], np.eye(40)
    noise = np.random.default_rng(0).random((40, 40))
    is_even = np.arange(40)[:, None] % 2 == 0
    signals = {"even": [noise, right * is_even], "odd": [right * ~is_even], "misleading": [1 - right]}
    measure = reciprocal_ranks(names, [{name} for name in names])
    assert measure(combine(signals, tune(signals, measure))).mean() == 1


def test_the_interval_of_a_lead_is_paired():
    rng = np.random.default_rng(0)
    theirs, gains = rng.normal(0, 10, 400), rng.normal(0.5, 1, 400)
    mean, low, high = map(float, re.findall(r"[+-][\d.]+", lead(theirs + gains, theirs)))
    margin = 1.96 * gains.std() / np.sqrt(400)
    assert (low, mean, high) == pytest.approx(gains.mean() + np.array([-margin, 0, margin]), abs=0.01)
