"""Publish the run."""

from dlorg.pipeline import publishing
from dlorg.pipeline.context import RunContext
from dlorg.pipeline.planning import Plan
from dlorg.records.runs import CatalogResult, ChangeSet
from dlorg.store.snapshot import Snapshot
from dlorg_tasks.base import step


@step("Publish")
def publish(
    context: RunContext, plan: Plan, indexed: ChangeSet, catalog: CatalogResult, embedder: str, waiting: int
) -> Snapshot:
    """`indexed` makes the index a step that this one follows."""
    return publishing.publish(context, plan, catalog, embedder, waiting)
