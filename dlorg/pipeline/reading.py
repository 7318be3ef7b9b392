"""From the lake's files to datasets, reading only what is not in the cache."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, nullcontext
from pathlib import Path, PurePosixPath

from dlorg.errors import DlorgError, TransientError
from dlorg.ingest.formats import format_of
from dlorg.ingest.read import read_source, recipe
from dlorg.pipeline.build import Build
from dlorg.pipeline.listing import Listing, modified, stamp
from dlorg.pipeline.location import without_secrets
from dlorg.pipeline.metadata import read_metadata
from dlorg.records.base import digest
from dlorg.records.datasets import Dataset, Notes
from dlorg.records.runs import Reading
from dlorg.records.tables import Source, Table
from dlorg.store.identity import identify
from dlorg.store.uploads import table_path


class StillWritten(Exception):
    """The file changed between being listed and being read to its end."""


def reuse(build: Build, _listing: Listing, source: Source) -> Reading | None:
    """The published reading, if neither the file nor the way to read it has changed."""
    known = build.previous.readings.get(source.path) if build.previous else None
    if known and known.stamp == stamp(source):
        entry = build.workspace.cache.entry("read", known.checksum, recipe(source.path, build.settings.read))
        return known if known.entry == entry.name else None
    return None


def read(build: Build, listing: Listing, source: Source) -> Reading | None:
    """A source that is still being written keeps its last reading, or has none yet."""
    known = build.previous.reading(source.path) if build.previous else None
    if source.path in listing.moving:
        return known
    if source.problem:
        return _unread(source, source.problem)
    cache, how = build.workspace.cache, recipe(source.path, build.settings.read)
    upload = listing.uploads.get(source.path)
    with ExitStack() as stack:
        try:
            fetching = nullcontext(upload) if upload else build.location.fetch(source, build.workspace.scratch)
            local = stack.enter_context(fetching)
            files = [local / PurePosixPath(file.path).relative_to(source.path) for file in source.files]
            before = _sizes_and_times(files)
            checksum = _checksum(local, files)
        except FileNotFoundError:
            return known
        except PermissionError:
            return _unread(source, "permission to read it was denied")
        except Exception as error:  # each remote client has error classes of its own
            raise TransientError(without_secrets(f"cannot fetch {source.path}: {error}")) from None
        if [size for size, _ in before] != [file.size for file in source.files]:
            return known

        def parse(out: Path) -> list[Table]:
            tables = read_source(local, source.path, out, build.settings.read)
            if not local.exists() or _sizes_and_times(files) != before:
                raise StillWritten  # these tables are not those of the checksum
            return tables

        entry = cache.entry("read", checksum, how)
        try:
            return _reading(source, cache.fill(entry, list[Table], parse)).replace(checksum=checksum, entry=entry.name)
        except StillWritten:
            return known


def _sizes_and_times(files: Sequence[Path]) -> list[tuple[int, int]]:
    return [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, files)]


def _checksum(local: Path, files: Sequence[Path]) -> str:
    checksums = {}
    for path in files:
        with path.open("rb") as file:
            checksums[path.relative_to(local).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return checksums.get(".") or digest(checksums)  # a partition's values are in its folders' names


def _reading(source: Source, tables: Sequence[Table]) -> Reading:
    size = sum(file.size for file in source.files)
    return Reading(path=source.path, stamp=stamp(source), size=size, modified=modified(source), tables=tuple(tables))


def _unread(source: Source, reason: str) -> Reading:
    return _reading(source, [Table(format=format_of(source.path), status="quarantined", reason=reason)])


def collect(build: Build, readings: Sequence[Reading]) -> list[Dataset]:
    """Make a dataset of each table, with its lasting id and its notes."""
    if not any(table.status == "ok" for reading in readings for table in reading.tables):
        example = next((f" ({r.path}: {t.reason})" for r in readings for t in r.tables), " yet: all are being written")
        raise DlorgError(f"no file in {build.request.lake} can be read{example}; nothing was published")
    parts = defaultdict(list)
    for old in build.earlier.values():
        parts[old.source].append(old.table.part)
    found = [dataset for reading in readings for dataset in _datasets(build, reading, parts[reading.path])]
    notes = build.curation.notes
    metadata = read_metadata(build.request.metadata) if build.request.metadata else {}
    if metadata and not any(d.path in metadata or d.source in metadata for d in found):
        raise DlorgError(
            f"--metadata {build.request.metadata}: no path in it is in the lake; write them as {found[0].path}"
        )
    return [
        d.replace(notes=notes.get(d.id, Notes()).over(metadata.get(d.path) or metadata.get(d.source, Notes())))
        for d in identify(build.workspace.registry, sorted(found, key=lambda dataset: dataset.path))
    ]


def _datasets(build: Build, reading: Reading, earlier_parts: list[str]) -> Iterator[Dataset]:
    tables = [table for table in reading.tables if table.status != "skipped"]
    skipped = tuple(f"{t.part} was skipped: {t.reason}" for t in reading.tables if t.status == "skipped")
    if not tables:
        tables = [reading.tables[0].replace(part="", status="quarantined")]
    if len(tables) == 1 and tables[0].status == "quarantined" and not tables[0].part and earlier_parts:
        tables = [tables[0].replace(part=part) for part in earlier_parts]  # a broken workbook: its sheets are not gone
    for table in tables:
        yield Dataset(
            id="",
            path=table_path(reading.path, table),
            source=reading.path,
            size=reading.size,
            modified=reading.modified,
            checksum=reading.checksum,
            status="ok" if table.status == "ok" else "quarantined",
            reason=table.reason,
            table=table.replace(notes=table.notes + skipped),
            folder=build.workspace.cache.root / (reading.entry or "unread"),
        )
