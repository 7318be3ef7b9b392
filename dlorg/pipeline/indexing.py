"""Index the datasets for search and relations."""

from dlorg.discovery.search import build_index
from dlorg.embed.base import Embedder
from dlorg.records.runs import ChangeSet
from dlorg.store.snapshot import Draft


def update_index(draft: Draft, changes: ChangeSet, embedder: Embedder) -> None:
    datasets = sorted(draft.datasets.values(), key=lambda dataset: dataset.path)
    items = [(d, d.sketch_folder) for d in datasets if d.usable and d.sketch_folder]
    entry = draft.cache.entry("index", draft.id)
    draft.cache.fill(entry, None, lambda out: build_index(items, embedder, out))
    draft.retain("index", [entry.name])
