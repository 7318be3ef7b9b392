"""Bring the index for search and relations up to date with a run's changes."""

from collections.abc import Sequence
from functools import partial

from dlorg.discovery.index import update
from dlorg.discovery.index.sketch import Sketch, blank_sketch, sketch_tables
from dlorg.embed.base import Embedder
from dlorg.errors import DlorgError
from dlorg.parallel import batched
from dlorg.pipeline.early_sketches import early_sketches
from dlorg.pipeline.workers import Fault, in_worker
from dlorg.records.datasets import Dataset
from dlorg.records.discovery import IndexManifest
from dlorg.records.runs import ChangeSet
from dlorg.store.cache import Cache
from dlorg.store.snapshot import Draft
from dlorg.store.versioned import CHUNK


def update_index(draft: Draft, changes: ChangeSet, embedder: Embedder, memory_mb: int) -> list[str]:
    """Index the changed datasets, a few hundred at a time. An index of another format or model is made anew.

    Return a warning for each table whose values could not be indexed.
    """
    warnings: list[str] = []
    index, recipe = draft.value("index", IndexManifest), update.index_recipe(embedder.name)
    if index and index.recipe == recipe and not changes.rebuild:
        ids = list(changes.changed)
    else:
        index, ids = IndexManifest(recipe=recipe), list(draft.paths)
    datasets = (dataset for batch in batched(ids, CHUNK) for dataset in draft.datasets.many(batch).values())
    searched = (dataset for dataset in datasets if dataset.is_searched)
    segments = update.make_segments(searched, embedder, draft.cache, partial(_sketch, draft.cache, memory_mb, warnings))
    index = update.update_index(index, segments, [*changes.changed, *changes.removed], draft.cache)
    with draft.transaction():
        draft.set_value("index", index)
        draft.retain("index", index.entries)
    return warnings


def _sketch(cache: Cache, memory_mb: int, warnings: list[str], datasets: Sequence[Dataset]) -> list[Sketch]:
    ready = early_sketches(cache, datasets)
    fresh = iter(_sketch_in_worker(memory_mb, warnings, [dataset for dataset in datasets if dataset.id not in ready]))
    return [ready[dataset.id] if dataset.id in ready else next(fresh) for dataset in datasets]


def _sketch_in_worker(memory_mb: int, warnings: list[str], datasets: Sequence[Dataset]) -> list[Sketch]:
    """Sketch tables in a worker process. A batch that fails is halved until the table to blame stands alone."""
    result = in_worker(partial(sketch_tables, datasets), memory_mb) if datasets else []
    if not isinstance(result, Fault):
        return result
    if len(datasets) > 1:
        halves = datasets[: len(datasets) // 2], datasets[len(datasets) // 2 :]
        return [sketch for half in halves for sketch in _sketch_in_worker(memory_mb, warnings, half)]
    if result.is_passing:  # a segment never changes, so a blank sketch would outlast the fault
        raise DlorgError(f"{datasets[0].path} was not indexed: {result.reason}")
    warnings.append(f"{datasets[0].path} is found by its names only, because it {result.reason}")
    return [blank_sketch(datasets[0])]
