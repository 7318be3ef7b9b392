"""Build the starting tree, improve it, and score the result."""

from dlorg.embed.base import Embedder
from dlorg.optimizer.organization import Organization
from dlorg.optimizer.problem import Problem
from dlorg.pipeline import organizing
from dlorg.pipeline.context import RunContext
from dlorg.pipeline.organizing import Embedding
from dlorg.pipeline.planning import Plan
from dlorg.records.runs import CatalogResult, ChangeSet
from dlorg_tasks.base import side_by_side, step

map_restarts = side_by_side("Annealing restart")


@step("Embed columns")
def embed_columns(context: RunContext, plan: Plan, changes: ChangeSet, embedder: Embedder) -> Embedding:
    return organizing.embed(context, plan, embedder)


@step("Build the UPGMA tree")
def build_tree(context: RunContext, problem: Problem) -> Organization:
    return organizing.initialize(context, problem)


def organize(context: RunContext, plan: Plan, changes: ChangeSet, embedder: Embedder) -> CatalogResult:
    embedding = embed_columns(context, plan, changes, embedder)
    problem, carried, start, searched = embedding.topics.problem, None, None, None
    if plan.base and embedding.old_column is not None:
        carried = organizing.carry_on(context, plan.base, embedding)
    if carried is None or context.wants_search:
        start = build_tree(context, problem)
        searched = organizing.search(context, problem, start, map_restarts)
    outcome = organizing.choose(context, problem, carried, start, searched)
    return organizing.fold(context, plan, embedding, outcome, embedder)
