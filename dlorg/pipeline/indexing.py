"""Bring the index for search and relations up to date with a run's changes."""

from dlorg.discovery.index import update
from dlorg.embed.base import Embedder
from dlorg.parallel import batched
from dlorg.records.discovery import IndexManifest
from dlorg.records.runs import ChangeSet
from dlorg.store.snapshot import Draft
from dlorg.store.versioned import CHUNK


def update_index(draft: Draft, changes: ChangeSet, embedder: Embedder) -> None:
    """Index the changed datasets, a few hundred at a time. An index of another format or model is made anew."""
    index, recipe = draft.value("index", IndexManifest), update.index_recipe(embedder.name)
    if index and index.recipe == recipe and not changes.rebuild:
        ids = list(changes.changed)
    else:
        index, ids = IndexManifest(recipe=recipe), list(draft.paths)
    datasets = (dataset for batch in batched(ids, CHUNK) for dataset in draft.datasets.many(batch).values())
    segments = update.make_segments((dataset for dataset in datasets if dataset.is_searched), embedder, draft.cache)
    index = update.update_index(index, segments, [*changes.changed, *changes.removed], draft.cache)
    with draft.transaction():
        draft.set_value("index", index)
        draft.retain("index", index.entries)
