"""Sketch tables' values, and index them for search and relations."""

from dlorg.embed.base import Embedder
from dlorg.pipeline import indexing, studying
from dlorg.pipeline.arrivals import Arrivals
from dlorg.records.runs import ChangeSet
from dlorg.store.snapshot import Draft
from dlorg_tasks.base import log, side_by_side, step


@step("Sketch values")
def sketch_values(arrivals: Arrivals, memory_mb: int) -> Arrivals:
    return studying.SKETCH.run(arrivals, side_by_side("Sketch batch"), memory_mb)


@step("Index for search")
def index_for_search(draft: Draft, changes: ChangeSet, embedder: Embedder, memory_mb: int) -> ChangeSet:
    """Return the changes that are now searchable."""
    for warning in indexing.update_index(draft, changes, embedder, memory_mb):
        log().warning(warning)
    return changes.plus(())
