"""Enter the studied datasets into the run's draft, with their notes and their collections."""

from collections.abc import Mapping
from pathlib import Path

from dlorg.pipeline import collecting, describing, documenting, model_titles, publishing
from dlorg.pipeline.arrivals import Arrivals
from dlorg.pipeline.describing import Descriptions
from dlorg.pipeline.planning import Plan
from dlorg.records.runs import ChangeSet
from dlorg.settings import Settings
from dlorg.settings.llm import LlmSettings
from dlorg.store.registry import Registry
from dlorg.store.snapshot import Draft
from dlorg_tasks.base import log, side_by_side, step


@step("Describe datasets")
def describe_datasets(arrivals: Arrivals, descriptions: Descriptions, rebuild: bool) -> ChangeSet:
    changes = describing.record_datasets(arrivals, descriptions, rebuild)
    publishing.check_some_usable(arrivals.draft, changes)
    log().info("%d datasets are new or changed, and %d are gone", len(changes.changed), len(changes.removed))
    return changes


@step("Find collections")
def find_collections(draft: Draft, changes: ChangeSet, choices: Mapping[str, str]) -> ChangeSet:
    return collecting.update_collections(draft, changes, choices)


@step("Apply documentation")
def apply_documentation(plan: Plan, changes: ChangeSet, registry: Registry, settings: Settings) -> ChangeSet:
    return documenting.document_datasets(plan, changes, registry, settings, side_by_side("Check declared keys"))


def write_titles(draft: Draft, changes: ChangeSet, settings: LlmSettings, folder: Path) -> ChangeSet:
    """Without a model, this at most removes an earlier one's titles, which is not worth a task."""
    return (_ask_for_titles if settings.url else model_titles.write_titles)(draft, changes, settings, folder)


@step("Write titles")
def _ask_for_titles(draft: Draft, changes: ChangeSet, settings: LlmSettings, folder: Path) -> ChangeSet:
    changes = model_titles.write_titles(draft, changes, settings, folder)
    if waiting := len(draft.records(model_titles.WAITING, str)):
        log().info("%d tables are left for the language model to title in later runs", waiting)
    return changes
