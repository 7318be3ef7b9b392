"""Grow an index at a cost that follows the change.

An index is a manifest that names segments in the cache, and the tables of each that no longer count. An update adds
segments for the changed datasets, marks their old versions as deleted, and merges segments of a similar size.
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from dlorg.discovery.index.build import write_segment
from dlorg.discovery.index.counts import QUERY_VALUES
from dlorg.discovery.index.segment import FILE, VERSION, Segment, live_tables, merge_segments
from dlorg.discovery.index.sketch import Sketcher, load_sketches, sketch_tables
from dlorg.discovery.index.terms import hash_terms
from dlorg.discovery.index.whitening import learn_whitening, whiten_segment
from dlorg.embed.base import Embedder
from dlorg.parallel import two_at_a_time
from dlorg.records.datasets import Dataset
from dlorg.records.discovery import IndexManifest, IndexPart

BATCH_TABLES, BATCH_VALUES = 250, 4 * QUERY_VALUES  # bound the memory in which a segment is made
FAN_IN = 4  # so many segments of one tier are merged, and each tier's are so many times larger than the last's
SMALL_BYTES, FULL_BYTES = 2**20, 96 * 2**20  # the first tier's bound, and the size past which a segment is left alone
MOST_DELETED = 1 / 3  # of a segment's tables; then it is rewritten
RELEARN_SHARE = 0.1  # of the lake may change before the whitening is learnt again


class EntryStore(Protocol):
    """The workspace's cache, whose entries are folders that are named after their inputs."""

    @property
    def root(self) -> Path: ...

    def entry(self, step: str, *inputs: object) -> Path: ...

    def fill(self, entry: Path, kind: Any, make: Callable[[Path], Any]) -> Any: ...


def index_recipe(embedder_name: str) -> str:
    """Return what all segments of an index must have in common."""
    return f"{VERSION} {embedder_name}"


def make_segments(
    datasets: Iterable[Dataset], embedder: Embedder, cache: EntryStore, sketch: Sketcher = sketch_tables
) -> list[str]:
    """Index datasets in batches, and return the segments' names."""

    def make(batch: Sequence[Dataset]) -> str:
        def write(out: Path) -> None:
            write_segment(batch, load_sketches(batch, sketch), embedder, out)

        outlined = [d.replace(family=d.family.outline) if d.family else d for d in batch]
        return _entry(cache, "segment", (index_recipe(embedder.name), outlined), write)

    return list(two_at_a_time(make, _batches(datasets)))


def update_index(
    index: IndexManifest, added: Sequence[str], removed: Collection[str], cache: EntryStore
) -> IndexManifest:
    """Return the index with the segments that `make_segments` named, and without the datasets of the removed ids.

    A dataset in a new segment replaces the one of the same id.
    """
    new = {name: Segment(cache.root / name).arrays["table/id_hash"].copy() for name in added}
    stale = np.unique(np.concatenate([hash_terms(removed), *new.values()]))
    parts = [_without(part, stale, cache) for part in index.parts]
    parts += [IndexPart(segment=name, tables=len(ids)) for name, ids in new.items()]
    parts = [_merge(group, cache) for group in _plan_merges([part for part in parts if part.live], cache)]
    if not parts:
        return IndexManifest(recipe=index.recipe)
    index = index.replace(changes=index.changes + len(stale))
    if index.changes > RELEARN_SHARE * index.learnt_from:
        inputs = [(part.segment, part.deleted) for part in parts]
        opened = ((Segment(cache.root / part.segment), live_tables(part)) for part in parts)
        whitening = _entry(cache, "whitening", inputs, lambda out: learn_whitening(opened, out))
        index = index.replace(whitening=whitening, learnt_from=sum(part.live for part in parts), changes=0)
    return index.replace(parts=tuple(_whitened(part, index.whitening, cache) for part in parts))


def _batches(datasets: Iterable[Dataset]) -> Iterator[list[Dataset]]:
    batch: list[Dataset] = []
    values = 0
    for dataset in datasets:
        own = sum(column.distinct for column in dataset.profile.columns) if dataset.profile else 0
        if batch and (len(batch) == BATCH_TABLES or values + own > BATCH_VALUES):
            yield batch
            batch, values = [], 0
        batch.append(dataset)
        values += own
    if batch:
        yield batch


def _without(part: IndexPart, id_hashes: np.ndarray, cache: EntryStore) -> IndexPart:
    found = np.isin(Segment(cache.root / part.segment).arrays["table/id_hash"], id_hashes)
    return part.replace(deleted=tuple(np.flatnonzero(found | ~live_tables(part)).tolist()))


def _plan_merges(parts: Sequence[IndexPart], cache: EntryStore) -> list[list[IndexPart]]:
    """Group the parts that become one segment. Merges that would follow each other are planned as one."""
    tiers: dict[int, list[tuple[float, list[IndexPart]]]] = {}
    full = []
    for part in parts:
        size, group = (cache.root / part.segment / FILE).stat().st_size * part.live / part.tables, [part]
        while size < FULL_BYTES:
            tier = tiers.setdefault(math.floor(math.log(max(size / SMALL_BYTES * FAN_IN, 1), FAN_IN)), [])
            tier.append((size, group))
            size, group = sum(size for size, _ in tier), [part for _, parts in tier for part in parts]
            if len(tier) < FAN_IN and size < FULL_BYTES:
                break
            tier.clear()
        else:
            full.append(group)
    return full + [group for _, tier in sorted(tiers.items(), reverse=True) for _, group in tier]


def _merge(group: Sequence[IndexPart], cache: EntryStore) -> IndexPart:
    if len(group) == 1 and len(group[0].deleted) <= MOST_DELETED * group[0].tables:
        return group[0]

    def write(out: Path) -> None:
        merge_segments([(Segment(cache.root / part.segment), live_tables(part)) for part in group], out)

    name = _entry(cache, "segment", [(part.segment, part.deleted) for part in group], write)
    return IndexPart(segment=name, tables=sum(part.live for part in group))


def _whitened(part: IndexPart, whitening: str, cache: EntryStore) -> IndexPart:
    def write(out: Path) -> None:
        whiten_segment(Segment(cache.root / part.segment), cache.root / whitening, out)

    return part.replace(vectors=_entry(cache, "vectors", (part.segment, whitening), write))


def _entry(cache: EntryStore, step: str, inputs: object, write: Callable[[Path], None]) -> str:
    entry = cache.entry(step, inputs)
    cache.fill(entry, None, write)
    return entry.name
