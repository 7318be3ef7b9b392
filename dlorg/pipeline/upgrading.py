"""Turn the kept runs of an earlier format into snapshots, so that history and last good versions carry over.

Each run's tables stay as they were read. The steps that follow reading go over them again.
"""

from collections.abc import Iterator
from dataclasses import replace

from dlorg.parallel import batched
from dlorg.pipeline.arrivals import Arrivals, open_arrivals
from dlorg.pipeline.context import RunContext
from dlorg.pipeline.describing import METADATA, METADATA_DIGEST, Descriptions
from dlorg.pipeline.listing import Listing
from dlorg.pipeline.model_choice import settings_used
from dlorg.pipeline.planning import Plan
from dlorg.pipeline.reading import drop_readings, store_readings
from dlorg.records.datasets import Notes
from dlorg.records.runs import CatalogResult, Effort
from dlorg.store.format_1 import OldRun, old_current, old_runs, remove_old_format
from dlorg.store.history import begin_draft, publish_draft, roll_back
from dlorg.store.versioned import CHUNK
from dlorg.store.workspace import Workspace

# It stands for the settings and the metadata file of an old run, so the next run finds that both have changed.
OLD_DIGEST = "format 1"
OLD_DESCRIPTIONS = Descriptions({}, None, OLD_DIGEST)


def runs_to_upgrade(workspace: Workspace) -> Iterator[OldRun]:
    """Yield the runs that are still in the old format. Once the last is done, that format's files are deleted."""
    if not workspace.format_1_pointer.exists():
        return
    workspace.database.create()
    yield from (old for old in old_runs(workspace) if old.run.id > max(workspace.run_ids(), default=""))
    if old_current(workspace) in workspace.run_ids():
        roll_back(workspace, old_current(workspace))
    remove_old_format(workspace)


def begin_upgrade(context: RunContext, old: OldRun) -> tuple[RunContext, Plan, Arrivals]:
    """Start a draft under the old run's id, with its datasets as if they had just been read."""
    base = context.workspace.current()
    draft = begin_draft(context.workspace, base, old.run.id)
    read = set[str]()
    for readings in batched(old.readings(), CHUNK):
        store_readings(draft, {reading.path: reading for reading in readings})
        read.update(reading.path for reading in readings)
    drop_readings(draft, [path for path in draft.stamps if path not in read])
    arrivals, ids, notes = open_arrivals(draft, (), ()), [], dict[str, Notes]()
    for datasets in batched(old.datasets(), CHUNK):
        arrivals.store(datasets)
        ids += [dataset.id for dataset in datasets]
        notes |= {dataset.path: dataset.notes for dataset in datasets if dataset.notes != Notes()}
    draft.records(METADATA, Notes).assign(notes)
    draft.set_value(METADATA_DIGEST, OLD_DIGEST)
    arrivals = replace(arrivals, ids=tuple(ids), removed=tuple(sorted(set(draft.paths).difference(ids))))
    # Only a catalog that is made anew gives each renamed page its tables.
    mode = "fresh" if context.curation.page_names else "update"
    request = context.request.replace(mode=mode, effort=Effort() if base else context.effort)
    plan = Plan(draft, base, Listing({}, {}), (), is_whole=True, rebuild=base is None)
    return replace(context, request=request, previous=base), plan, arrivals


def finish_upgrade(context: RunContext, plan: Plan, old: OldRun, catalog: CatalogResult, embedder: str) -> None:
    """Publish the draft with the old run's record, less what described its catalog and its embedder."""
    request = old.run.request.replace(effort=context.effort, workspace=context.workspace.root)
    run = old.run.replace(request=request, embedder=embedder, **catalog.figures)
    plan.draft.finish(run, settings_used(context.settings, plan.draft), OLD_DIGEST, catalog, plan.base)
    publish_draft(context.workspace, plan.draft, keep=len(context.workspace.run_ids()) + 1)
