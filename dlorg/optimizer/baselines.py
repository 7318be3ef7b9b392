"""The linkage trees, which set the guards and are the results to beat."""

from collections.abc import Callable
from typing import NamedTuple

from dlorg.optimizer.evaluate import Evaluation, evaluate
from dlorg.optimizer.guards import Guards, edge_limit, path_limit
from dlorg.optimizer.linkage import upgma, ward
from dlorg.optimizer.organization import Organization
from dlorg.optimizer.problem import Problem
from dlorg.parallel import in_threads

_EXACT_LIMIT = 6_000  # columns; larger exact trees would take their time from the search


class Scored(NamedTuple):
    organization: Organization
    evaluation: Evaluation

    def rank(self, guards: Guards) -> tuple[bool, float]:
        """Whether it keeps every guard, then its effectiveness."""
        result = self.evaluation
        fits = result.longest_path <= path_limit(result.columns) and result.edges <= edge_limit(result.columns)
        return fits and not guards.shortfall(result.found), result.effectiveness


class Baselines(NamedTuple):
    ward: Scored
    upgma: Scored
    guards: Guards


def score(problem: Problem, organization: Organization) -> Scored:
    return Scored(organization, evaluate(problem, organization))


def find_baselines(problem: Problem) -> Baselines:
    def build(linkage: Callable[[Problem, int], Organization]) -> Scored:
        return score(problem, linkage(problem, _EXACT_LIMIT))

    by_ward, by_upgma = in_threads(build, [ward, upgma])
    guards = Guards(by_ward.evaluation.column_mean, by_upgma.evaluation.column_median, 1 / problem.columns)
    return Baselines(by_ward, by_upgma, guards)
