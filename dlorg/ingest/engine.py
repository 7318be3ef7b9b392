"""The DuckDB databases that reading and profiling share: opening one costs more than a small table does.

Small tables have a database of their own, with no worker threads to hand each step to.
"""

import errno
import glob
import os
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import duckdb

from dlorg.cores import cores
from dlorg.sql import connect, literal

MEMORY_LIMIT = "900MB"  # for all the files that one process reads at once
MAX_THREADS = 4  # each needs buffers of its own within that limit

MACHINE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS, errno.EMFILE, errno.ENFILE)
DISK_FAULTS = (
    *map(os.strerror, MACHINE_ERRORS),
    *("Could not write", "Cannot open file", "Could not fsync", "Failed to create directory"),
    "max_temp_directory_size",  # by default, what is free on the disk
)
# Other errors quote cells, which may hold any of those words.
SYSTEM_ERRORS = (duckdb.IOException, duckdb.OutOfMemoryException, duckdb.FatalException, duckdb.TransactionException)

_opening = threading.Lock()


class Engine:
    def __init__(self, small: bool) -> None:
        self.spill = None if small else tempfile.TemporaryDirectory(prefix="dlorg-")
        self.database = connect(
            memory_limit=MEMORY_LIMIT,
            threads=1 if small else min(cores(), MAX_THREADS),
            temp_directory=self.spill.name if self.spill else "",
            enable_external_file_cache=False,
        )
        self.database.execute("set global TimeZone = 'UTC'")
        self.idle: dict[str, list[duckdb.DuckDBPyConnection]] = defaultdict(list)  # by what was set up on them

    def cursor(self) -> duckdb.DuckDBPyConnection:
        return self.database.cursor().execute("set enable_progress_bar = false")


@cache
def _engine(process: int, small: bool) -> Engine:
    return Engine(small)


@contextmanager
def _disk_faults() -> Iterator[None]:
    """Turn a failed write into an OSError, since it is no fault of the table."""
    try:
        yield
    except duckdb.Error as error:
        if is_disk_fault(error):
            raise OSError(errno.EIO, str(error)) from None
        raise


@contextmanager
def open_cursor() -> Iterator[duckdb.DuckDBPyConnection]:
    """Lend a connection to one thread."""
    with _opening:
        cursor = _engine(os.getpid(), False).cursor()
    with cursor, _disk_faults():
        yield cursor


@contextmanager
def prepared_cursor(setup: str = "", *, small: bool) -> Iterator[duckdb.DuckDBPyConnection]:
    """Lend a connection on which `setup` has run once. Whatever else is done on it is rolled back.

    The optimizer is off. It takes longer than a small query does, and would plan a prepared one anew for each table.
    """
    with _opening:
        engine = _engine(os.getpid(), small)
        idle = engine.idle[setup]
        cursor = idle.pop() if idle else engine.cursor().execute(f"set enable_optimizer = false; {setup}")
    try:
        with _disk_faults():
            yield cursor.begin()
    except BaseException:
        cursor.close()
        raise
    idle.append(cursor.rollback())


def is_disk_fault(error: duckdb.Error) -> bool:
    return isinstance(error, SYSTEM_ERRORS) and any(words in str(error) for words in DISK_FAULTS)


def file_literal(path: Path) -> str:
    """Name exactly one file to DuckDB, which takes paths for globs."""
    return literal(glob.escape(str(path.absolute())))


def parquet_source(path: Path) -> str:
    # Left to itself, DuckDB adds a column for each folder named key=value above the file.
    return f"read_parquet({file_literal(path)}, hive_partitioning = false)"
