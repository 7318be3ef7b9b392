"""The main job: a lake in, a published catalog out."""

from pathlib import Path
from typing import Literal

from prefect import flow, get_run_logger, runtime
from prefect.task_runners import ThreadPoolTaskRunner

from dlorg.cores import cores
from dlorg.embed.load import check_embedder
from dlorg.pipeline import organizing
from dlorg.pipeline.build import Build, make_effort, make_request
from dlorg.pipeline.listing import Listing, has_work
from dlorg.pipeline.organizing import Embedding, Outcome
from dlorg.pipeline.publishing import Results
from dlorg.pipeline.turns import take_turn
from dlorg.pipeline.watching import attempting
from dlorg.records.datasets import Dataset
from dlorg.records.runs import Reading
from dlorg_flows.names import run_name
from dlorg_tasks import dedup, embed, ingest, optimize, publish, quality, report
from dlorg_tasks.base import Progress, say, whole
from dlorg_tasks.cluster import on_cluster
from dlorg_tasks.housekeeping import tidy_flow_runs


@flow(
    name="dlorg-reorganize",
    flow_run_name=lambda: run_name({"update": "Reorganize", "deep": "Optimize", "fresh": "Rebuild"}),
    task_runner=ThreadPoolTaskRunner(max_workers=cores()),
)
def reorganize(
    lake: str,
    workspace: Path = Path(".dlorg"),
    config: Path | None = None,
    metadata: Path | None = None,
    embedder: str | None = None,
    method: str | None = None,
    time_limit_s: float | None = None,
    moves: int | None = None,
    seed: int | None = None,
    mode: Literal["update", "deep", "fresh"] = "update",
) -> str | None:
    """Bring a lake's catalog up to date. Returns the id of the published run, or None if nothing had changed.

    Args:
        lake: A folder, or a URL such as s3://bucket/prefix. It is only read.
        workspace: Where dlorg keeps its results.
        config: A dlorg.toml.
        metadata: A CSV with `path` and any of `title`, `description`, `category` and `tags`.
        embedder: minilm, minilm:FOLDER, fasttext, fasttext:PATH or module:attribute.
        method: anneal, or one of flat, tags, upgma, organize, sa and fast-sa.
        time_limit_s: Seconds of annealing.
        moves: A budget of moves, which unlike a time limit gives the same result each time.
        seed: Seeds the search.
        mode: update keeps the published catalog; deep replaces it for a clear gain; fresh replaces it.
    """
    effort = make_effort(method, time_limit_s, moves, seed)
    request = make_request(lake, workspace, config, metadata, embedder, effort).replace(mode=mode)
    with take_turn(request, may_yield=runtime.deployment.id is not None, say=say) as build:
        if build is None:
            return None
        listing = ingest.list_lake(build)
        if not has_work(build, listing):
            get_run_logger().info("Nothing has changed")
            return None
        with attempting(build, listing), on_cluster(build):
            return _run(build, listing)


def _run(build: Build, listing: Listing) -> str:
    check_embedder(build.settings.embedder)
    build.begin(listing.sources)
    progress = Progress()

    readings, datasets = _study(build, listing, progress)
    progress(45, "Embedding columns and indexing for search")
    datasets = embed.judge_folders(build, whole(datasets))
    embedding = embed.embed_columns(build, whole(datasets))
    embed.index_for_search(build, whole(datasets))
    outcome = _organize(build, embedding, progress)

    progress(85, "Labelling the catalog")
    catalog = publish.fold_catalog(build, whole(datasets), whole(embedding), whole(outcome))
    progress(95, "Publishing")
    published = publish.publish(build, whole(Results(listing, readings, datasets, embedding, outcome, catalog)))
    report.create_artifacts(whole(published))
    tidy_flow_runs(build.settings.watch.keep_flow_runs_days)  # also where no check ever runs
    progress(100, f"Published run {published.run.id}")
    return published.run.id


def _study(build: Build, listing: Listing, progress: Progress) -> tuple[list[Reading], list[Dataset]]:
    progress(0, f"Reading {len(listing.sources):,} files")
    shared = listing._replace(sources=[])  # it travels with every batch
    readings = [found for found in ingest.read_files(build, shared, listing.sources) if found]
    datasets = ingest.identify_datasets(build, whole(readings))
    progress(15, f"Profiling and checking {len(datasets):,} datasets")
    datasets = quality.profile_columns(build, datasets)
    datasets = quality.validate(build, whole(datasets))
    progress(30, "Finding duplicates")
    datasets = dedup.find_duplicate_rows(build, datasets)
    datasets = dedup.find_duplicate_tables(build, whole(datasets))
    return readings, embed.sketch_values(build, datasets)


def _organize(build: Build, embedding: Embedding, progress: Progress) -> Outcome:
    problem, carried, start, searched = embedding.topics.problem, None, None, None
    if embedding.old_column is not None:
        progress(60, "Fitting the changes into the published organization")
        carried = optimize.fit_changes(build, whole(embedding))
    if carried is None or build.wants_search():
        progress(65, f"Organizing {problem.columns:,} columns with {build.effort.method}")
        start = optimize.build_tree(build, whole(problem))
        searched = organizing.search(build, problem, start, optimize.map_restarts)
    return optimize.evaluate(build, whole(problem), whole(carried), whole(start), whole(searched))
