"""Open SQLite and DuckDB files at their last commit, without writing to them or locking them."""

import os
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

import duckdb

from dlorg.errors import TransientError
from dlorg.ingest.cells import scratch_file
from dlorg.ingest.limits import MAX_ROW_BYTES, Unreadable
from dlorg.ingest.text import read_start
from dlorg.sql import connect, literal

# From https://www.sqlite.org/fileformat2.html
SQLITE_MAGIC = b"SQLite format 3\0"
JOURNAL_MAGIC = bytes.fromhex("d9d505f920a163d7")
PENDING_BYTE = 1 << 30  # a writer locks it for as long as the file may hold uncommitted pages


@contextmanager
def open_sqlite(path: Path, encoding: str, scratch: Path) -> Iterator[sqlite3.Connection]:
    """Open the file in place if it holds just what was committed, or else a private copy, which SQLite recovers."""
    path = path.resolve()
    with _unchanged(path):
        _check_length(path)
        copy = _copy_with(path, ("-wal", "-journal"), scratch) if _side_files(path, ("-wal", "-journal")) else None
    if copy and _spans_databases(Path(f"{copy}-journal")):
        raise _busy(path)
    if not copy and _has_writer(path):
        raise _busy(path)
    address = f"{copy.as_uri()}?mode=rw" if copy else f"{path.as_uri()}?mode=ro&immutable=1"
    with nullcontext() if copy else _unchanged(path), closing(sqlite3.connect(address, uri=True)) as database:
        database.text_factory = lambda data: data.decode(encoding)  # SQLite stores whatever bytes it is given
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_ROW_BYTES)
        database.execute("pragma trusted_schema = off")
        yield database


@contextmanager
def open_duckdb(path: Path, scratch: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """Attach a private copy, since even a reader locks writers out. The connection can touch only `scratch`."""
    path = path.resolve()
    with _unchanged(path, path.with_name(f"{path.name}.wal")):
        if _side_files(path, (".wal.checkpoint", ".checkpoint.wal", ".wal.recovery")):
            raise _busy(path)
        copy = _copy_with(path, (".wal",), scratch)
    with connect(memory_limit="400MB", threads=1, temp_directory=str(scratch)) as database:
        database.execute(f"set allowed_directories = [{literal(scratch.absolute())}]; set TimeZone = 'UTC'")
        database.execute("set enable_external_access = false; set enable_progress_bar = false")
        database.execute(f"attach {literal(copy)} as lake (type duckdb, read_only); set lock_configuration = true")
        yield database


def _side_files(path: Path, endings: Sequence[str]) -> dict[str, Path]:
    """Return the logs and journals that hold anything. A link is left out, since it may lead out of the lake."""
    sides = {ending: path.with_name(path.name + ending) for ending in endings}
    return {ending: side for ending, side in sides.items() if not side.is_symlink() and _version(side)[0]}


def _copy_with(path: Path, endings: Sequence[str], scratch: Path) -> Path:
    """Copy a database with its side files. A log may grow meanwhile, which only adds later commits."""
    copy = scratch_file(scratch).absolute()
    shutil.copyfile(path, copy)
    for ending, side in _side_files(path, endings).items():
        try:
            if read_start(Path(shutil.copyfile(side, f"{copy}{ending}")))[:32] != read_start(side)[:32]:
                raise _busy(path)  # the log was started anew, so the copy may be part old and part new
        except FileNotFoundError:
            raise _busy(path) from None
    return copy


def _version(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except FileNotFoundError:
        return 0, 0
    return status.st_size, status.st_mtime_ns


@contextmanager
def _unchanged(*paths: Path) -> Iterator[None]:
    """Raise TransientError if one of the files is written to meanwhile, whatever else went wrong because of that."""
    before = list(map(_version, paths))
    try:
        yield
    finally:
        if list(map(_version, paths)) != before:
            raise _busy(paths[0])


def _busy(path: Path) -> TransientError:
    return TransientError(f"{path.name} is being written by another program; try again once that has committed")


def _has_writer(path: Path) -> bool:
    """Test SQLite's lock without taking it. It is the only sign of a writer that keeps its journal in memory."""
    if not hasattr(os, "lockf"):
        return False
    with path.open("rb", buffering=0) as file:
        file.seek(PENDING_BYTE)
        try:
            os.lockf(file.fileno(), os.F_TEST, 1)
        except OSError as error:  # any other error says that the file system has no locks
            return isinstance(error, BlockingIOError | PermissionError)
    return False


def _spans_databases(journal: Path) -> bool:
    """Tell whether a journal ends with the name of a super-journal, a file that recovery would read and delete."""
    if (size := _version(journal)[0]) < 16:
        return False
    with journal.open("rb") as file:
        file.seek(size - len(JOURNAL_MAGIC))
        return file.read() == JOURNAL_MAGIC


def _check_length(path: Path) -> None:
    """Refuse a file that ends inside a page. SQLite would fill that page with zeros, and return rows of nulls."""
    header = read_start(path)
    page_bytes = int.from_bytes(header[16:18])
    if header.startswith(SQLITE_MAGIC) and path.stat().st_size % (page_bytes if page_bytes > 1 else 65_536):
        raise Unreadable("is an unfinished copy of a database; copy it again")
