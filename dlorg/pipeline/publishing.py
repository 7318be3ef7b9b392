"""Finish the run's draft, and make it the snapshot that readers see."""

import time
from datetime import UTC, datetime

from dlorg.errors import DlorgError
from dlorg.pipeline.changes import compare_runs, differences
from dlorg.pipeline.context import RunContext
from dlorg.pipeline.model_choice import settings_used, used_embedder
from dlorg.pipeline.outages import outages_of
from dlorg.pipeline.planning import Plan
from dlorg.pipeline.unmatched import unmatched_settings
from dlorg.records.runs import CatalogResult, ChangeSet, Run
from dlorg.store.history import publish_draft, sweep_cache
from dlorg.store.snapshot import Draft, Snapshot

SWEEP_EVERY = 50  # runs


def check_some_usable(draft: Draft, changes: ChangeSet) -> None:
    changed = (summary for _, summary in draft.summaries.stream(changes.changed))
    if not any(summary.usable for summaries in (changed, draft.summaries.values()) for summary in summaries):
        example = next((f" ({d.path}: {d.reason})" for d in draft.datasets.values()), "")
        raise DlorgError(f"every table was set aside{example}; nothing was published")


def publish(context: RunContext, plan: Plan, catalog: CatalogResult, embedder: str, waiting: int) -> Snapshot:
    """`embedder` identifies the weights, and `waiting` counts the items that were still being written."""
    workspace, draft, base = context.workspace, plan.draft, plan.base
    datasets, rows, set_aside = _totals(base, draft)
    run = Run(
        id=draft.id,
        published=datetime.now(UTC),
        request=context.request.replace(effort=context.effort, mode="update"),
        recipe=context.recipe,
        embedder=embedder,
        datasets=datasets,
        rows=rows,
        set_aside=set_aside,
        waiting=waiting,
        changes=str(compare_runs(base, draft)),
        runtime_s=time.time() - context.started,
        warnings=(*used_embedder(draft).warnings, *unmatched_settings(context.settings, draft)),
        outages=outages_of(plan.listing, context.previous, draft.id),
        **catalog.figures,
    )
    draft.finish(run, settings_used(context.settings, draft), context.settings_digest, catalog, base)
    publish_draft(workspace, draft, context.settings.keep_runs)
    if (plan.is_whole and draft.number > 1) or draft.number % SWEEP_EVERY == 0:
        sweep_cache(workspace)
    workspace.recheck_note.unlink(missing_ok=True)
    workspace.clear_scratch()
    return workspace.snapshot(draft.id)


def _totals(base: Snapshot | None, draft: Draft) -> tuple[int, int, int]:
    """Return the numbers of datasets, of rows in use and of datasets set aside, from the last run's and the change."""
    datasets, rows, set_aside = (base.run.datasets, base.run.rows, base.run.set_aside) if base else (0, 0, 0)
    for _, before, after in differences(base, draft):
        for sign, summary in ((-1, before), (1, after)):
            if summary:
                datasets += sign
                rows += sign * summary.rows * summary.usable
                set_aside += sign * (summary.set_aside or summary.has_held_partitions)
    return datasets, rows, set_aside
