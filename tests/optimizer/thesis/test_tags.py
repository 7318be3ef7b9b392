import numpy as np
import pytest

from dlorg.optimizer.problem import Problem
from dlorg.optimizer.thesis import solve_thesis
from dlorg.optimizer.thesis.tags import by_tags


def groups(organization):
    return sorted(sorted(organization.children.of(tag)) for tag in organization.children.of(organization.root))


def test_flat_by_hand():
    chance = np.exp(25 / 4) / (np.exp(25 / 4) + 3)
    solution = solve_thesis(Problem(np.eye(4), [0, 0, 1, 1]), "flat")
    assert solution.effectiveness == pytest.approx(1 - (1 - chance) ** 2)
    assert solution.organization.longest_path == 1


def test_a_column_hangs_under_each_tag_of_its_table():
    problem = Problem(np.eye(5), [0, 0, 1, 2, 3], ((7, 2, 7), (2,), (), ()))
    assert groups(by_tags(problem)) == [[0, 1], [0, 1, 2], [3, 4]]


def test_with_no_tags_it_scores_as_flat():
    problem = Problem(np.eye(5) + 1, np.arange(5))
    assert solve_thesis(problem, "tags").effectiveness == pytest.approx(solve_thesis(problem, "flat").effectiveness)
