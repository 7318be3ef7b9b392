import itertools
import pickle
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dlorg.errors import DlorgError
from dlorg.optimizer import anneal
from dlorg.optimizer.evaluate import evaluate
from dlorg.optimizer.linkage import upgma, ward
from dlorg.optimizer.problem import Problem
from dlorg.optimizer.solve import solve, warm_up
from tests.optimizer import plain


def keeps_guards(problem, organization):
    result, columns = evaluate(problem, organization), problem.columns
    return (
        result.column_mean >= evaluate(problem, ward(problem)).column_mean
        and result.column_median >= evaluate(problem, upgma(problem)).column_median
        and result.column_p10 >= 1 / columns
        and result.longest_path <= 3 * np.log2(columns)
        and result.edges <= 3 * columns
    )


@pytest.fixture(scope="module")
def problem():
    return plain.random_problem(400)


@pytest.fixture(scope="module")
def solution(problem):
    return solve(problem, moves=8000, restarts=2)


def test_it_beats_upgma_within_the_guards(problem, solution):
    assert keeps_guards(problem, solution.organization)
    assert solution.effectiveness == pytest.approx(plain.effectiveness(problem, solution.organization), abs=1e-5)
    assert solution.effectiveness > 1.25 * solve(problem, "upgma").effectiveness


def test_the_traces_rise_to_the_result(solution):
    for restart in solution.restarts:
        assert np.diff(restart.trace, axis=0).min() >= 0
        assert restart.moves == pytest.approx(8000, abs=30)
    assert max(restart.trace[-1][1] for restart in solution.restarts) == pytest.approx(solution.effectiveness, abs=1e-5)


def test_the_seed_fixes_the_result_wherever_the_jobs_run(problem, solution):
    def copy(value):
        return pickle.loads(pickle.dumps(value))

    def elsewhere(function, jobs):
        return [copy(copy(function)(copy(job))) for job in jobs[::-1]][::-1]

    again = solve(problem, moves=8000, restarts=2, parallel=elsewhere)
    assert np.array_equal(again.organization.edges, solution.organization.edges)
    assert solve(problem, moves=8000, restarts=2, seed=1).effectiveness != solution.effectiveness


def test_more_moves_and_a_second_worker_each_gain(problem):
    few, more, shared = (solve(problem, moves=m, restarts=r).effectiveness for m, r in [(400, 1), (2000, 1), (2000, 2)])
    assert few < more < shared


def test_a_better_start_is_carried_on(problem, solution):
    carried = solve(problem, start=solution.organization, moves=500, restarts=1, parameters={"hot": 1e-5, "cold": 1e-5})
    assert carried.restarts[0].trace[0][1] == pytest.approx(solution.effectiveness, rel=0.01)
    assert carried.effectiveness >= solution.effectiveness


def test_the_search_stops_by_the_clock(problem, monkeypatch):
    warm_up()
    ticks = itertools.count()
    monkeypatch.setattr(time, "time", lambda: next(ticks) / 50)
    result = solve(problem, time_limit_s=10, restarts=1)
    assert 9 < time.time() < 11
    assert keeps_guards(problem, result.organization)


def test_a_limit_shorter_than_the_start_still_gives_a_result(problem):
    assert solve(problem, time_limit_s=1e-9).effectiveness >= evaluate(problem, ward(problem)).effectiveness


def test_with_no_limit_a_frozen_search_ends_early():
    easy = Problem(np.eye(30), np.arange(30) // 3)
    assert solve(easy, restarts=1).restarts[0].moves < 0.8 * anneal._default_moves(easy)


@given(st.integers(1, 25), st.integers(0, 1000), st.sampled_from([0, 0.3, 1]))
def test_a_tiny_lake_loses_effectiveness_only_to_keep_the_guards(columns, seed, repeats):
    tiny = plain.random_problem(columns, seed, repeats=repeats)
    start = upgma(tiny)
    result = solve(tiny, start=start, moves=300, restarts=1)
    if result.effectiveness < evaluate(tiny, start).effectiveness:
        assert keeps_guards(tiny, result.organization)
        assert not keeps_guards(tiny, start)


def test_columns_that_cancel_out_or_differ_vastly_in_length():
    vectors = np.random.default_rng(0).normal(size=(20, 3)) * np.logspace(-8, 8, 20)[:, None]
    awkward = Problem(np.vstack([vectors, -vectors]), np.arange(40) // 2)
    assert 0.3 < solve(awkward, moves=2000).effectiveness <= 1


def test_a_problem_too_large_for_memory_is_searched_in_fewer_dimensions(monkeypatch):
    wide = plain.random_problem(200, dim=64)
    monkeypatch.setattr(anneal, "_MOST_NUMBERS", 200 * 40)
    result = solve(wide, moves=2000)
    assert result.effectiveness == evaluate(wide, result.organization).effectiveness
    assert result.effectiveness > solve(wide, "upgma").effectiveness


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({"method": "best"}, "no method 'best'"),
        ({"time_limit_s": float("nan")}, "time limit is nan"),
        ({"seed": -1}, "seed is -1"),
        ({"restarts": 0}, "restarts is 0"),
        ({"parameters": {"warm": 1}}, "no parameter 'warm'"),
        ({"parameters": {"cold": 0}}, "cold is 0"),
        ({"start": plain.random_dag(5, 0)}, "has 5 columns"),
    ],
)
def test_a_bad_option_is_named(problem, options, fault):
    with pytest.raises(DlorgError, match=fault):
        solve(problem, **options)
