"""The SQLite file that holds the derived records of every kept run.

A row is part of the runs from `born` up to, but not including, `died`. A run writes only the rows that it changes,
under its own number, so readers of earlier runs never see them.
"""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from dlorg.errors import DamagedError, DlorgError

FORMAT = 2  # of snapshots; format 1 was a folder for each run
NEVER = 2**31 - 1  # the `died` of a row that no run has replaced
COLUMNS = {"records": "kind, key, value", "links": "name, key, id"}
WRITERS_CACHE_KB = 32_000  # a transaction that outgrows it writes the same pages again and again

SCHEMA = f"""
BEGIN;
CREATE TABLE records (kind TEXT, key TEXT, born INTEGER, died INTEGER DEFAULT {NEVER}, value TEXT);
CREATE INDEX records_by_key ON records (kind, key, died, born);
CREATE INDEX records_by_birth ON records (born, kind);
CREATE INDEX records_by_death ON records (died) WHERE died < {NEVER};
CREATE TABLE links (
    name TEXT, key, id TEXT, born INTEGER, died INTEGER DEFAULT {NEVER}, PRIMARY KEY (name, key, id, born)
) WITHOUT ROWID;
CREATE INDEX links_by_death ON links (died) WHERE died < {NEVER};
CREATE TABLE runs (number INTEGER PRIMARY KEY, id TEXT, is_current INTEGER);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Database:
    """Safe to share between threads: each has a connection of its own."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._damage_note = file.with_name(f"{file.name}-damaged")
        self._local = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return Database, (self.file,)

    def create(self) -> None:
        """Make the file if it is missing, and anew if it was found damaged. The caller holds the workspace's lock."""
        with suppress(DamagedError):
            if not self._damage_note.exists() and self.is_ready():
                return
        for suffix in ("", "-wal", "-shm", "-damaged"):
            self.file.with_name(self.file.name + suffix).unlink(missing_ok=True)
        self.file.touch()
        with self._connected() as db:
            db.execute("PRAGMA journal_mode = WAL")
            db.executescript(SCHEMA)

    def is_ready(self) -> bool:
        """Return whether the file exists and has its tables."""
        if not self.file.exists():
            return False
        if self._damage_note.exists():
            raise self.damaged()
        [(found,)] = self.query("PRAGMA user_version")
        if found > FORMAT:
            raise DlorgError(f"{self.file} was written by a newer dlorg; upgrade dlorg to open it")
        return found == FORMAT

    def verify(self) -> None:
        """Read the whole file, and raise `DamagedError` if any of it is damaged."""
        if self.is_ready() and self.query("PRAGMA quick_check(1)") != [("ok",)]:
            raise self.damaged()

    def damaged(self) -> DamagedError:
        """Leave a note for the next run, and return the error to raise."""
        with suppress(OSError):
            self._damage_note.touch()
        return DamagedError(f"{self.file} is damaged; `dlorg run` rebuilds it, and people's work is not affected")

    def missing(self, run_id: str) -> DlorgError:
        """Return the error for a run that lacks a record which every run has."""
        if self.query("SELECT 1 FROM runs WHERE id = ?", [run_id]):
            return self.damaged()
        return DlorgError(f"run {run_id} is no longer kept; open the workspace again")

    def query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        with self._connected() as db:
            return db.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection inside a transaction, which joins this thread's open one if there is one."""
        with self._connected() as db:
            if db.in_transaction:
                yield db
                return
            db.execute(f"PRAGMA cache_size = -{WRITERS_CACHE_KB}")
            with db:
                db.execute("BEGIN IMMEDIATE")
                yield db

    def branch(self, number: int, base: int) -> None:
        """Make run `number` start with the rows of run `base`, after undoing what an unpublished run left."""
        with self.transaction() as db:
            [(newest,)] = db.execute("SELECT coalesce(max(number), 0) FROM runs")
            is_dirty = db.execute(
                f"""SELECT 1 FROM records WHERE born > ?1
                    UNION ALL SELECT 1 FROM records WHERE died > ?1 AND died < {NEVER} LIMIT 1""",
                [newest],
            ).fetchone()
            for table, columns in COLUMNS.items():
                if is_dirty:
                    db.execute(f"DELETE FROM {table} WHERE born > ?", [newest])
                    db.execute(f"UPDATE {table} SET died = {NEVER} WHERE died > ? AND died < {NEVER}", [newest])
                if base != newest:
                    db.execute(f"UPDATE {table} SET died = ? WHERE born > ? AND died = {NEVER}", [number, base])
                    db.execute(
                        f"""INSERT INTO {table} ({columns}, born) SELECT {columns}, ?1 FROM {table}
                            WHERE born <= ?2 AND died > ?2 AND died < {NEVER}""",
                        [number, base],
                    )

    def publish(self, number: int, run_id: str) -> None:
        """Make a run the current one, in one transaction that outlasts a power cut."""
        self.query("PRAGMA synchronous = FULL")
        with self.transaction() as db:
            db.execute("INSERT OR IGNORE INTO runs VALUES (?, ?, false)", [number, run_id])
            db.execute("UPDATE runs SET is_current = (number = ?)", [number])
        self.query("PRAGMA synchronous = NORMAL")

    def keep_runs(self, numbers: Sequence[int], watched: str) -> list[Any]:
        """Delete the other runs and their rows. Return the keys of the lookup `watched` that no run has any more."""
        with self.transaction() as db:
            db.execute(f"DELETE FROM runs WHERE number NOT IN ({', '.join('?' * len(numbers))})", numbers)
            dead = f"died <= {min(numbers):d} AND died < {NEVER}"
            db.execute(f"DELETE FROM records WHERE {dead}")
            deleted = db.execute(f"DELETE FROM links WHERE {dead} RETURNING name, key").fetchall()
            keys = {key for name, key in deleted if name == watched}
            held = "SELECT 1 FROM links WHERE name = ? AND key = ?"
            return [key for key in keys if not db.execute(held, [watched, key]).fetchone()]

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            yield self._connection()
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise self.damaged() from None
            if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
                raise OSError(f"{self.file}: {error}") from None
            raise

    def _connection(self) -> sqlite3.Connection:
        """Return this thread's connection. It is opened again if the file was replaced, as after a rebuild."""
        local = self._local
        if hasattr(local, "identity") and local.identity[0] == os.getpid() and local.db.in_transaction:
            return local.db
        identity = os.getpid(), self.file.stat().st_ino
        if getattr(local, "identity", None) != identity:
            local.db = sqlite3.connect(self.file, timeout=60, isolation_level=None)
            local.db.execute("PRAGMA synchronous = NORMAL")
            local.db.execute("PRAGMA journal_size_limit = 16000000")
            local.identity = identity
        return local.db
