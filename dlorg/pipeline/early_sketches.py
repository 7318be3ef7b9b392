"""Sketch small tables for the index on a spare core, while the flow's own process goes through steps that use one.

It only saves time. The index makes any sketch that it does not find here, and reports the tables that fail.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from dlorg.discovery.index.sketch import Sketch, keeps_sketch, sketch_tables
from dlorg.parallel import batched
from dlorg.pipeline.arrivals import Arrivals
from dlorg.pipeline.workers import in_worker
from dlorg.records.datasets import Dataset
from dlorg.store.cache import Cache
from dlorg.store.database import Database
from dlorg.store.snapshot import Datasets
from dlorg.store.versioned import DraftRecords

BATCH = 128  # tables; the steps wait for the last batch to end


@contextmanager
def sketching_early(arrivals: Arrivals, memory_mb: int) -> Iterator[None]:
    """Sketch as many arrivals as there is time for. A few are not worth a thread."""
    if len(arrivals.ids) <= BATCH:
        yield
        return
    cache, is_over = arrivals.draft.cache, threading.Event()
    _database(cache).create()

    def sketch_batches() -> None:
        for ids in batched(arrivals.ids, BATCH):
            if not is_over.is_set():
                in_worker(partial(_sketch, arrivals.datasets, ids, cache), memory_mb)

    thread = threading.Thread(target=sketch_batches)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()


def early_sketches(cache: Cache, datasets: Sequence[Dataset]) -> dict[str, Sketch]:
    """Return the sketches that are ready, by dataset id."""
    found = _records(cache).many(map(_key, datasets)) if _database(cache).is_ready() else {}
    return {dataset.id: Sketch.from_bytes(found[_key(dataset)]) for dataset in datasets if _key(dataset) in found}


def _sketch(arrivals: Datasets, ids: list[str], cache: Cache) -> None:
    small = [d for _, d in arrivals.stream(ids) if d.usable and d.profile_folder and not keeps_sketch(d)]
    _records(cache).write({_key(d): one.to_bytes() for d, one in zip(small, sketch_tables(small), strict=True)})


def _key(dataset: Dataset) -> str:
    """A profile's entry is named after the table's content and personal columns, which decide a sketch too."""
    return dataset.profile_folder.name if dataset.profile_folder else ""


def _database(cache: Cache) -> Database:
    return Database(cache.scratch / "sketches.sqlite")


def _records(cache: Cache) -> DraftRecords[bytes]:
    return DraftRecords(_database(cache), 1, "sketches", bytes)
