"""Read the items that are due into the cache, as Parquet."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from dlorg.parallel import Parallel, batched, map_in_batches
from dlorg.pipeline.conventions import Conventions
from dlorg.pipeline.item_reader import Job, Reader
from dlorg.pipeline.planning import PASSED_OVER, Plan
from dlorg.records.runs import Reading
from dlorg.store.snapshot import ENTRIES, Draft
from dlorg.store.versioned import CHUNK


@dataclass(frozen=True)
class ReadItems:
    """The paths of the items whose readings in the draft are new or checked, and of those that are no more."""

    read: tuple[str, ...]
    gone: tuple[str, ...]
    waiting: int  # items that were still being written
    is_whole: bool  # `read` is every item that has a reading


def read_items(plan: Plan, reader: Reader, parallel: Parallel) -> ReadItems:
    """Bring the draft's readings up to date. An item that is still being written keeps its last one, if it has one."""
    draft, listing = plan.draft, plan.listing
    waiting, unread = set(listing.moving), listing.moving | listing.kept

    def jobs() -> Iterator[Job]:
        for paths in batched((path for path in plan.due if path not in unread), CHUNK):
            known = draft.readings.many(paths)
            for path in paths:
                if path not in known or not reader.is_current(known[path], listing.items[path]):
                    item = listing.items[path]
                    is_in_parts = item.is_partitioned or (path in known and known[path].location)
                    yield Job(path, listing.origin(path), item, known.get(path) if is_in_parts else None)

    conventions = Conventions(draft)
    waiting.update(_run_jobs(draft, conventions, reader, parallel, jobs()))
    again = [
        Job(path, listing.origin(path), item, borrowed=borrowed)
        for path, borrowed in conventions.to_borrow().items()
        if (item := listing.items.get(path)) and item.version == draft.stamps[path]
    ]
    _run_jobs(draft, conventions, reader, parallel, again)
    gone = listing.gone if plan.base else ()
    drop_readings(draft, gone)
    passed_over = draft.records(PASSED_OVER, str)
    passed_over.delete([path for path in passed_over if path not in unread])
    passed_over.write(dict.fromkeys(listing.kept if plan.is_whole else (), ""))
    read = [path for path in plan.due if path not in waiting or (plan.is_whole and path in draft.readings)]
    return ReadItems((*read, *sorted({job.path for job in again}.difference(read))), gone, len(waiting), plan.is_whole)


def _run_jobs(
    draft: Draft, conventions: Conventions, reader: Reader, parallel: Parallel, jobs: Iterable[Job]
) -> list[str]:
    """Store what the jobs read, and return the paths of the items that changed meanwhile.

    An item that cannot be read a second time, by borrowed conventions, keeps its first reading.
    """
    moving = []
    for done in batched(map_in_batches(parallel, reader, jobs, lambda job: job.item.size), CHUNK):
        moving += [job.path for job, reading in done if not reading]
        readings = {job.path: reading for job, reading in done if reading and (reading.entry or not job.borrowed)}
        store_readings(draft, readings)
        conventions.record(readings.values())
    return moving


def store_readings(draft: Draft, readings: Mapping[str, Reading]) -> None:
    with draft.transaction():
        draft.readings.write(readings)
        draft.stamps.write({path: reading.stamp for path, reading in readings.items()})
        draft.lookup(ENTRIES).put_many({f"reading {p}": [r.entry] if r.entry else [] for p, r in readings.items()})


def drop_readings(draft: Draft, paths: Sequence[str]) -> None:
    with draft.transaction():
        draft.readings.delete(paths)
        draft.stamps.delete(paths)
        Conventions(draft).forget(paths)
        draft.lookup(ENTRIES).put_many({f"reading {path}": () for path in paths})
