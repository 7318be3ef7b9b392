"""Read the items that are due into the cache, as Parquet."""

import hashlib
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from dlorg.documentation.read import read_source, recipe
from dlorg.ingest.formats import format_of
from dlorg.ingest.typed_tables import TableScan
from dlorg.parallel import Parallel, batched, map_in_batches
from dlorg.pipeline.listing import is_as_listed
from dlorg.pipeline.planning import Plan
from dlorg.pipeline.workers import Fault, in_worker
from dlorg.records.base import digest
from dlorg.records.datasets import Notes
from dlorg.records.runs import Reading
from dlorg.records.tables import Table
from dlorg.settings.read import ReadSettings
from dlorg.sources.base import Item, Source
from dlorg.sources.folder import without_secrets
from dlorg.store.cache import Cache
from dlorg.store.row_samples import save_sample
from dlorg.store.snapshot import ENTRIES, Draft
from dlorg.store.versioned import CHUNK

Job = tuple[str, str, Item]  # the item's path in the catalog, its source's name, and the item


@dataclass(frozen=True)
class ReadItems:
    """The paths of the items whose readings in the draft are new or checked, and of those that are no more."""

    read: tuple[str, ...]
    gone: tuple[str, ...]
    waiting: int  # items that were still being written
    is_whole: bool  # `read` is every item that has a reading


@dataclass(frozen=True)
class Reader:
    sources: Mapping[str, Source]
    cache: Cache
    settings: ReadSettings
    memory_mb: int

    def __call__(self, job: Job) -> Reading | None:
        """Read one item. Return None if it changes or vanishes meanwhile."""
        path, origin, item = job
        source = self.sources[origin]
        reading = Reading(path=path, origin=origin, stamp=item.version, size=item.size, modified=item.modified)
        if item.problem:
            return _unread(reading, Fault(item.problem))
        with tempfile.TemporaryDirectory(dir=self.cache.scratch) as scratch:
            try:
                local = source.scan(item, Path(scratch))
                notes = source.documentation(item) or Notes()
                if isinstance(local, Path):
                    reading = reading.replace(checksum=_checksum(local, item), is_folder=local.is_dir(), notes=notes)
                else:
                    is_file = [file.path for file in item.files] == [item.path]
                    reading = reading.replace(checksum=digest(path, item.version), is_folder=not is_file, notes=notes)
            except Exception as error:  # each source has errors of its own
                return _unread(reading, _fetch_fault(error)) if is_as_listed(source, item) else None
            if isinstance(local, Path):
                name = path if PurePosixPath(path).suffix or reading.is_folder else path + local.suffix
                parse = partial(_parse, local, name, self.settings)
            else:
                name, parse = path, partial(_load, local, path, self.settings)
            entry = self.cache.entry("read", reading.checksum, recipe(name, self.settings))
            is_new = not self.cache.is_intact(entry)
            tables = (
                in_worker(partial(self.cache.fill, entry, list[Table], parse), self.memory_mb)
                if is_new
                else self.cache.record(entry, list[Table])
            )
        if not is_as_listed(source, item):
            if is_new:  # these tables may not be those of the checksum
                self.cache.discard(entry)
            return None
        if isinstance(tables, Fault):
            return _unread(reading, tables)
        return reading.replace(entry=entry.name, tables=tuple(tables))

    def is_current(self, known: Reading, item: Item) -> bool:
        """Return whether neither the item nor the way to read it has changed, and its entry is whole."""
        entry = self.cache.entry("read", known.checksum, recipe(known.path, self.settings))
        return (known.stamp, known.entry) == (item.version, entry.name) and self.cache.is_intact(entry)


def _parse(local: Path, name: str, settings: ReadSettings, out: Path) -> list[Table]:
    tables = read_source(local, name, out, settings)
    for table in tables:
        if table.parquet:
            save_sample(out / table.parquet)
    return tables


def _load(scan: TableScan, name: str, settings: ReadSettings, out: Path) -> list[Table]:
    from dlorg.ingest.typed_reading import read_typed

    if (table := read_typed(scan, name, out, settings)).parquet:
        save_sample(out / table.parquet)
    return [table]


def read_items(plan: Plan, reader: Reader, parallel: Parallel) -> ReadItems:
    """Bring the draft's readings up to date. An item that is still being written keeps its last one, if it has one."""
    draft, listing = plan.draft, plan.listing
    waiting, unread = set(listing.moving), listing.moving | listing.kept

    def jobs() -> Iterator[Job]:
        for paths in batched((path for path in plan.due if path not in unread), CHUNK):
            known = draft.readings.many(paths)
            for path in paths:
                if path not in known or not reader.is_current(known[path], listing.items[path]):
                    yield path, listing.origin(path), listing.items[path]

    for done in batched(map_in_batches(parallel, reader, jobs(), lambda job: job[2].size), CHUNK):
        waiting.update(path for (path, _, _), reading in done if not reading)
        store_readings(draft, {path: reading for (path, _, _), reading in done if reading})
    gone = listing.gone if plan.base else ()
    drop_readings(draft, gone)
    read = tuple(path for path in plan.due if path not in waiting or (plan.is_whole and path in draft.readings))
    return ReadItems(read, gone, len(waiting), plan.is_whole)


def store_readings(draft: Draft, readings: Mapping[str, Reading]) -> None:
    with draft.transaction():
        draft.readings.write(readings)
        draft.stamps.write({path: reading.stamp for path, reading in readings.items()})
        draft.lookup(ENTRIES).put_many({f"reading {p}": [r.entry] if r.entry else [] for p, r in readings.items()})


def drop_readings(draft: Draft, paths: Sequence[str]) -> None:
    with draft.transaction():
        draft.readings.delete(paths)
        draft.stamps.delete(paths)
        draft.lookup(ENTRIES).put_many({f"reading {path}": () for path in paths})


def _checksum(local: Path, item: Item) -> str:
    """Return a file's SHA-256, or a digest of several files' names and checksums."""
    files = [local.parent / file.path.removeprefix(item.path.removesuffix(local.name)) for file in item.files]
    checksums = {}
    for path in files or (sorted(filter(Path.is_file, local.rglob("*"))) if local.is_dir() else [local]):
        with path.open("rb") as file:
            checksums[str(path).removeprefix(str(local))] = hashlib.file_digest(file, "sha256").hexdigest()
    return checksums[""] if list(checksums) == [""] else digest(checksums)


def _fetch_fault(error: Exception) -> Fault:
    cause = "permission was denied" if isinstance(error, PermissionError) else getattr(error, "strerror", None) or error
    return Fault(without_secrets(f"could not be fetched ({cause}); the next run tries again"), is_passing=True)


def _unread(reading: Reading, fault: Fault) -> Reading:
    table = Table(format=format_of(reading.path), status="quarantined", reason=fault.reason)
    return reading.replace(tables=(table,), is_passing=fault.is_passing)
