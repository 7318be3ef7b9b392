"""The steps of a run, in their order."""

from dlorg.pipeline.arrivals import Arrivals
from dlorg.pipeline.context import RunContext
from dlorg.pipeline.describing import Descriptions
from dlorg.pipeline.embedding import check_model, default_embedder, forget_unused, open_embedder
from dlorg.pipeline.planning import Plan, has_news, to_retry
from dlorg.pipeline.reading import Reader
from dlorg.pipeline.watching import attempting
from dlorg.pipeline.workers import start_worker, stop_workers
from dlorg.records.runs import ChangeSet, Request
from dlorg.report.content import Report
from dlorg.store.snapshot import Snapshot
from dlorg_tasks import dedup, describe, embed, ingest, optimize, publish, quality, report
from dlorg_tasks.base import Progress, log, side_by_side
from dlorg_tasks.cluster import on_cluster

MANY_DATASETS = 500  # after which the workers' memory is worth freeing


def preload(request: Request) -> None:
    """Start what a run will need, while something else is being waited for."""
    start_worker("dlorg.pipeline.studying")
    if RunContext.open(request).settings.embedder == "minilm":
        default_embedder()


def run_pipeline(context: RunContext) -> Report | None:
    """Bring the catalog up to date, or return None if it is. The caller holds the workspace's lock."""
    workspace, settings = context.workspace, context.settings
    listing = ingest.list_lake(context)
    is_news = has_news(context, listing)
    if not is_news and not to_retry(context.previous):
        log().info("Nothing has changed")
        return None
    with attempting(context, listing), on_cluster(settings.cluster):
        check_model(settings.embedder)
        progress = Progress()
        plan = ingest.plan_run(context, listing)
        progress(0, f"Reading {len(plan.due):,} files")
        items = ingest.read_files(
            plan, Reader(context.sources, workspace.cache, settings.read, settings.worker_memory_mb)
        )
        arrivals = ingest.identify_datasets(plan.draft, items, workspace.registry)
        changes = _study(context, plan, arrivals, progress)
        if not is_news and changes == ChangeSet():
            workspace.recheck_note.unlink()
            log().info("The files that were tried again failed as before")
            return None
        snapshot = _catalog(context, plan, changes, items.waiting, progress)
    content = report.report(workspace, snapshot)
    progress(100, f"Published run {snapshot.id}")
    return content


def _study(context: RunContext, plan: Plan, arrivals: Arrivals, progress: Progress) -> ChangeSet:
    settings, curation, memory_mb = context.settings, context.curation, context.settings.worker_memory_mb
    progress(15, f"Profiling and checking {len(arrivals.ids):,} datasets, and finding duplicates")
    arrivals = quality.profile_columns(arrivals, memory_mb)
    arrivals = quality.check_quality(arrivals, settings, context.accepted)
    arrivals = dedup.find_duplicate_rows(arrivals, settings.dedup, memory_mb)
    arrivals = embed.sketch_values(arrivals, memory_mb)
    if len(arrivals.ids) > MANY_DATASETS:
        stop_workers()
    descriptions = Descriptions(curation.notes, context.request.metadata, context.metadata_digest)
    changes = describe.describe_datasets(arrivals, descriptions, plan.rebuild)
    return dedup.find_duplicate_tables(plan.draft, changes, curation.not_copies)


def _catalog(context: RunContext, plan: Plan, changes: ChangeSet, waiting: int, progress: Progress) -> Snapshot:
    settings = context.settings
    progress(55, "Indexing for search, and arranging the catalog")
    cluster = side_by_side("Embed texts") if settings.cluster else None
    embedder = open_embedder(settings.embedder, context.workspace, plan.draft, cluster)
    if plan.base and plan.base.run.embedder != embedder.name:
        changes = ChangeSet(tuple(plan.draft.paths), changes.removed, rebuild=True)
    indexed = embed.index_for_search(plan.draft, changes, embedder)
    catalog = optimize.organize(context, plan, changes, embedder)
    snapshot = publish.publish(context, plan, indexed, catalog, embedder.name, waiting)
    forget_unused(embedder, context.workspace)
    return snapshot
