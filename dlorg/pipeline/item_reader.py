"""Read one item of a source into the cache, as Parquet."""

import hashlib
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from dlorg.documentation.read import read_source, recipe
from dlorg.ingest.formats import format_of
from dlorg.ingest.partition_files import ListedFolder
from dlorg.ingest.typed_tables import MustCopy, TableScan
from dlorg.pipeline.conventions import borrowing_note
from dlorg.pipeline.listing import is_as_listed
from dlorg.pipeline.workers import Fault, in_worker
from dlorg.records.base import digest
from dlorg.records.datasets import Notes
from dlorg.records.runs import FileState, Reading
from dlorg.records.tables import Table
from dlorg.settings.read import ReadSettings
from dlorg.sources.base import Item, Source
from dlorg.sources.folder import Folder, without_secrets
from dlorg.store.cache import Cache
from dlorg.store.row_samples import save_sample

MOST_ROWS_PER_BYTE = 100  # so a smaller Parquet file need not be asked whether it is large


class Job(NamedTuple):
    path: str  # in the catalog
    origin: str
    item: Item
    known: Reading | None = None  # the last reading, whose work on files that have not changed is used again
    borrowed: tuple[str, ...] = ()  # the conventions of its other deliveries, for the columns that cannot decide


class Parsing(NamedTuple):
    reading: Reading  # with its checksum
    name: str  # which decides the format and the corrections
    parse: Callable[[Path], list[Table]]  # runs in a worker, and writes into the given folder


@dataclass(frozen=True)
class Reader:
    sources: Mapping[str, Source]
    cache: Cache
    settings: ReadSettings
    memory_mb: int

    def __call__(self, job: Job) -> Reading | None:
        """Read one item. Return None if it changes or vanishes meanwhile."""
        path, origin, item = job.path, job.origin, job.item
        source = self.sources[origin]
        reading = Reading(path=path, origin=origin, stamp=item.version, size=item.size, modified=item.modified)
        if item.problem:
            return _unread(reading, Fault(item.problem))
        if job.known:
            reading = reading.replace(files=_unchanged_files(job))
        with tempfile.TemporaryDirectory(dir=self.cache.scratch) as scratch:
            if isinstance(source, Folder) and self._may_be_large(job):
                reading = self._with_row_counts(reading, source, item)
                if self.settings.is_large(sum(file.rows or 0 for file in reading.files.values()), item.size):
                    found = self._fill(job, self._typed(job, reading, source.scan_large(item)))
                    if not found or found.tables:  # without tables, it has to be copied after all
                        return found
            try:
                reading = reading.replace(notes=source.documentation(item) or Notes())
                parsing = self._fetch(job, reading, Path(scratch))
            except Exception as error:  # each source has errors of its own
                return _unread(reading, _fetch_fault(error)) if is_as_listed(source, item) else None
            return self._fill(job, parsing)

    def is_current(self, known: Reading, item: Item) -> bool:
        """Return whether neither the item nor the way to read it has changed, and its entry is whole."""
        entry = self._entry(known, known.path)
        has_moved = known.location and known.location != getattr(self.sources[known.origin], "location", "")
        return (
            (known.stamp, known.entry) == (item.version, entry.name) and not has_moved and self.cache.is_intact(entry)
        )

    def _entry(self, reading: Reading, name: str) -> Path:
        how = recipe(name, self.settings) + reading.location
        return self.cache.entry("read", reading.checksum, how, *reading.borrowed)

    def _fill(self, job: Job, parsing: Parsing) -> Reading | None:
        entry = self._entry(parsing.reading, parsing.name)
        is_new = not self.cache.is_intact(entry)
        tables = (
            in_worker(partial(self.cache.fill, entry, list[Table], parsing.parse), self.memory_mb)
            if is_new
            else self.cache.record(entry, list[Table])
        )
        if not is_as_listed(self.sources[job.origin], job.item):
            if is_new:  # these tables may not be those of the checksum
                self.cache.discard(entry)
            return None
        if isinstance(tables, Fault):
            return _unread(parsing.reading, tables)
        return parsing.reading.replace(entry=entry.name, tables=tuple(tables))

    def _fetch(self, job: Job, reading: Reading, scratch: Path) -> Parsing:
        path, item, source = job.path, job.item, self.sources[job.origin]
        if isinstance(source, Folder) and item.is_partitioned:
            return self._partitioned(job, reading, source, scratch)
        local = source.scan(item, scratch)
        if not isinstance(local, Path):
            return self._typed(job, reading, local)
        name = path if PurePosixPath(path).suffix or local.is_dir() else path + local.suffix
        reading = reading.replace(checksum=_checksum(local, item), is_folder=local.is_dir(), borrowed=job.borrowed)
        return Parsing(reading, name, partial(_parse, local, name, self.settings, None, job.borrowed))

    def _typed(self, job: Job, reading: Reading, scan: TableScan) -> Parsing:
        """A typed table's version stands for its checksum. Its entry says where it lies, so that counts too."""
        reading = reading.replace(
            checksum=digest(job.path, job.item.version),
            is_folder=[file.path for file in job.item.files] != [job.item.path],
            location=getattr(self.sources[job.origin], "location", ""),
        )
        return Parsing(reading, job.path, partial(_load, scan, job.path, self.settings, self._earlier(job)))

    def _partitioned(self, job: Job, reading: Reading, source: Folder, scratch: Path) -> Parsing:
        """Fetch and checksum only the files that have changed."""
        item, files = job.item, {}
        for file in item.files:
            state = reading.files.get(file.path, FileState(file.stamp))
            files[file.path] = state._replace(checksum=state.checksum or _sha256(source.fetch(file.path, scratch)))
        checksums = {path.removeprefix(f"{item.path}/"): state.checksum for path, state in files.items()}
        checksum = digest({f"/{path}": one for path, one in checksums.items()})
        fetch = partial(source.fetch, scratch=scratch, folder=item.path)
        listed = ListedFolder(checksums, fetch, source.is_local, self._earlier(job))
        parse = partial(_parse, source.place(item.path, scratch), job.path, self.settings, listed, ())
        return Parsing(reading.replace(checksum=checksum, is_folder=True, files=files), job.path, parse)

    def _earlier(self, job: Job) -> Path | None:
        entry = self.cache.root / job.known.entry if job.known and job.known.entry else None
        return entry if entry and self.cache.is_intact(entry) else None

    def _may_be_large(self, job: Job) -> bool:
        item = job.item
        return (
            not item.format
            and self.settings.is_large(item.size * MOST_ROWS_PER_BYTE, item.size)
            and all(format_of(file.path) == "parquet" and not file.path.endswith(".gz") for file in item.files)
            and self.settings.correction(job.path).format in (None, "parquet")
        )

    def _with_row_counts(self, reading: Reading, source: Folder, item: Item) -> Reading:
        states = {file.path: reading.files.get(file.path, FileState(file.stamp)) for file in item.files}
        paths = [path for path, state in states.items() if state.rows is None]
        if self.settings.is_large(0, item.size) or not paths:
            return reading
        counts = in_worker(partial(_count_rows, source.location, paths), self.memory_mb)
        if isinstance(counts, Fault):  # reading the item reports it
            return reading
        counted = {path: states[path]._replace(rows=rows) for path, rows in zip(paths, counts, strict=True)}
        return reading.replace(files=states | counted)


def _unchanged_files(job: Job) -> dict[str, FileState]:
    known = job.known.files if job.known else {}
    return {f.path: state for f in job.item.files if (state := known.get(f.path)) and state.stamp == f.stamp}


def _count_rows(lake: str, paths: list[str]) -> list[int]:
    from dlorg.sources.large_parquet import count_rows

    return count_rows(lake, paths)


def _parse(
    local: Path, name: str, settings: ReadSettings, listed: ListedFolder | None, borrowed: tuple[str, ...], out: Path
) -> list[Table]:
    tables = read_source(local, name, out, settings, listed, frozenset(borrowed))
    return _with_samples([table.replace(notes=(*table.notes, *map(borrowing_note, borrowed))) for table in tables], out)


def _load(scan: TableScan, name: str, settings: ReadSettings, earlier: Path | None, out: Path) -> list[Table]:
    from dlorg.ingest.typed_reading import read_typed

    try:
        return _with_samples([read_typed(scan, name, out, settings, earlier)], out)
    except MustCopy:
        return []


def _with_samples(tables: list[Table], out: Path) -> list[Table]:
    for table in tables:
        if table.parquet:
            save_sample(out / table.parquet)
    return tables


def _checksum(local: Path, item: Item) -> str:
    """Return a file's SHA-256, or a digest of several files' names and checksums."""
    files = [local.parent / file.path.removeprefix(item.path.removesuffix(local.name)) for file in item.files]
    paths = files or (sorted(filter(Path.is_file, local.rglob("*"))) if local.is_dir() else [local])
    checksums = {str(path).removeprefix(str(local)): _sha256(path) for path in paths}
    return checksums[""] if list(checksums) == [""] else digest(checksums)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _fetch_fault(error: Exception) -> Fault:
    cause = "permission was denied" if isinstance(error, PermissionError) else getattr(error, "strerror", None) or error
    return Fault(without_secrets(f"could not be fetched ({cause}); the next run tries again"), is_passing=True)


def _unread(reading: Reading, fault: Fault) -> Reading:
    table = Table(format=format_of(reading.path), status="quarantined", reason=fault.reason)
    return reading.replace(tables=(table,), is_passing=fault.is_passing)
