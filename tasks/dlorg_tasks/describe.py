"""Enter the studied datasets into the run's draft, with their notes and their collections."""

from collections.abc import Mapping

from dlorg.pipeline import collecting, describing, publishing
from dlorg.pipeline.arrivals import Arrivals
from dlorg.pipeline.describing import Descriptions
from dlorg.records.runs import ChangeSet
from dlorg.store.snapshot import Draft
from dlorg_tasks.base import log, step


@step("Describe datasets")
def describe_datasets(arrivals: Arrivals, descriptions: Descriptions, rebuild: bool) -> ChangeSet:
    changes = describing.record_datasets(arrivals, descriptions, rebuild)
    publishing.check_some_usable(arrivals.draft, changes)
    log().info("%d datasets are new or changed, and %d are gone", len(changes.changed), len(changes.removed))
    return changes


@step("Find collections")
def find_collections(draft: Draft, changes: ChangeSet, choices: Mapping[str, str]) -> ChangeSet:
    return collecting.update_collections(draft, changes, choices)
