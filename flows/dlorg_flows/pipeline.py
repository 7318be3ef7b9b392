"""The steps of a run, in their order."""

from dlorg.cores import cores
from dlorg.discovery.catalog.classification import lexicon_for
from dlorg.discovery.places import places
from dlorg.embed.cache import CachedEmbedder
from dlorg.embed.words import is_readable
from dlorg.pipeline.accepting import listing_for_accepted
from dlorg.pipeline.arrivals import Arrivals
from dlorg.pipeline.context import RunContext
from dlorg.pipeline.describing import Descriptions
from dlorg.pipeline.early_sketches import sketching_early
from dlorg.pipeline.embedding import check_model, default_embedder, forget_unused, open_embedder
from dlorg.pipeline.item_reader import Reader
from dlorg.pipeline.listing import Listing
from dlorg.pipeline.planning import Plan, has_leftovers, has_news
from dlorg.pipeline.upgrading import OLD_DESCRIPTIONS, begin_upgrade, finish_upgrade, runs_to_upgrade
from dlorg.pipeline.watching import attempting
from dlorg.pipeline.workers import start_worker, stop_workers
from dlorg.records.runs import CatalogResult, ChangeSet, Request
from dlorg.report.content import Report
from dlorg.settings import AUTOMATIC
from dlorg_tasks import dedup, describe, embed, ingest, optimize, publish, quality, report
from dlorg_tasks.base import Progress, log, say, side_by_side
from dlorg_tasks.cluster import on_cluster

MANY_DATASETS = 500  # after which the workers' memory is worth freeing


def preload(request: Request) -> None:
    """Start what a run will need, while something else is being waited for."""
    start_worker()
    settings = RunContext.open(request).settings
    if settings.embedder in (AUTOMATIC, "minilm"):
        default_embedder()
    lexicon_for(settings.catalog), places(), is_readable("catalog"), cores()


def run_pipeline(context: RunContext) -> Report | None:
    """Bring the catalog up to date, or return None if it is. The caller holds the workspace's lock."""
    context = _upgrade(context)
    listing = ingest.list_lake(context)
    if not (as_read := listing_for_accepted(context, listing)):
        return _update(context, listing)
    say("Publishing the accepted versions, before the newer ones are read")
    first, context = _update(context, as_read), RunContext.open(context.request)
    return _update(context, listing.against(context.previous)) or first


def _update(context: RunContext, listing: Listing) -> Report | None:
    workspace, settings, memory_mb = context.workspace, context.settings, context.settings.worker_memory_mb
    is_news = has_news(context, listing)
    if not is_news and not has_leftovers(context):
        log().info("Nothing has changed")
        return None
    with attempting(context, listing), on_cluster(settings.cluster):
        check_model(settings.embedder)
        progress = Progress()
        plan = ingest.plan_run(context, listing)

        progress(0, f"Reading {len(plan.due):,} files")
        reader = Reader(context.sources, workspace.cache, settings.read, memory_mb)
        if any(source.is_database for source in settings.sources.values()):
            plan = ingest.copy_databases(context, plan, reader)
        items = ingest.read_files(plan, reader)
        arrivals = ingest.identify_datasets(plan.draft, items, workspace.registry)

        progress(15, f"Profiling and checking {len(arrivals.ids):,} datasets, and finding duplicates")
        arrivals = quality.profile_columns(arrivals, memory_mb)
        arrivals = quality.check_quality(
            arrivals, settings, context.accepted, context.curation.collection_choices, context.workspace.registry
        )
        descriptions = Descriptions(context.curation.notes, context.request.metadata, context.metadata_digest)
        changes = _enter(context, plan, arrivals, descriptions)
        if not is_news and changes == ChangeSet():
            workspace.recheck_note.unlink()
            log().info("What was tried again failed as before")
            return None

        progress(55, "Indexing for search, and arranging the catalog")
        embedder, indexed, catalog = _arrange(context, plan, changes)
        snapshot = publish.publish(context, plan, indexed, catalog, embedder.name, items.waiting)
        forget_unused(embedder, workspace)
    content = report.report(workspace, snapshot)
    progress(100, f"Published run {snapshot.id}")
    return content


def _enter(context: RunContext, plan: Plan, arrivals: Arrivals, descriptions: Descriptions) -> ChangeSet:
    """Find the duplicates of checked datasets, and enter them into the draft."""
    memory_mb = context.settings.worker_memory_mb
    arrivals = dedup.find_duplicate_rows(arrivals, context.settings.dedup, memory_mb)
    arrivals = embed.sketch_values(arrivals, memory_mb)
    _free_workers(len(arrivals.ids))
    with sketching_early(arrivals, memory_mb):
        changes = describe.describe_datasets(arrivals, descriptions, plan.rebuild)
        changes = describe.apply_documentation(plan, changes, context.workspace.registry, context.settings)
        changes = describe.find_collections(plan.draft, changes, context.curation.collection_choices)
        changes = describe.write_titles(plan.draft, changes, context.settings.llm, context.workspace.models)
        return dedup.find_duplicate_tables(plan.draft, changes, context.curation.not_copies)


def _arrange(context: RunContext, plan: Plan, changes: ChangeSet) -> tuple[CachedEmbedder, ChangeSet, CatalogResult]:
    """Work the changes into the search index and the catalog."""
    cluster = side_by_side("Embed texts") if context.settings.cluster else None
    embedder = open_embedder(context.settings.embedder, context.workspace, plan.draft, changes, cluster)
    if plan.base and plan.base.run.embedder != embedder.name:
        changes = ChangeSet(tuple(plan.draft.paths), changes.removed, rebuild=True)
    indexed = embed.index_for_search(plan.draft, changes, embedder, context.settings.worker_memory_mb)
    _free_workers(len(changes.changed))
    return embedder, indexed, optimize.organize(context, plan, changes, embedder)


def _free_workers(datasets: int) -> None:
    if datasets > MANY_DATASETS:
        stop_workers()


def _upgrade(context: RunContext) -> RunContext:
    """Take over the runs that an earlier dlorg kept in this workspace, if there are any."""
    if not context.workspace.format_1_pointer.exists():
        return context
    for old in runs_to_upgrade(context.workspace):
        say(f"Upgrading run {old.run.id}")
        then, plan, arrivals = begin_upgrade(context, old)
        arrivals = quality.profile_columns(arrivals, context.settings.worker_memory_mb)
        embedder, _, catalog = _arrange(then, plan, _enter(then, plan, arrivals, OLD_DESCRIPTIONS))
        finish_upgrade(then, plan, old, catalog, embedder.name)
    return RunContext.open(context.request)
