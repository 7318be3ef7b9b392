"""The database of what cannot be rebuilt: identities, history and people's work."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from dlorg.errors import DlorgError

# Applied in order, once each; `user_version` counts them. A released one is never edited.
MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))


class Registry:
    def __init__(self, file: Path) -> None:
        self.file = file

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection whose rows can be indexed by column name."""
        with closing(sqlite3.connect(self.file, timeout=30, isolation_level=None)) as db:
            if _version(db) != len(MIGRATIONS):
                self._migrate(db)
            db.execute("PRAGMA foreign_keys = ON")
            db.row_factory = sqlite3.Row
            yield db

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection inside one transaction."""
        with self.read() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def _migrate(self, db: sqlite3.Connection) -> None:
        with FileLock(self.file.parent / "locks" / "migration.lock"):
            done = _version(db)
            if done > len(MIGRATIONS):
                raise DlorgError(f"{self.file} was written by a newer dlorg; upgrade dlorg to open it")
            db.execute("PRAGMA journal_mode = WAL")
            for number, script in enumerate(MIGRATIONS[done:], done + 1):
                db.executescript(f"BEGIN; {script.read_text()}; PRAGMA user_version = {number}; COMMIT")


@contextmanager
def atomic(db: sqlite3.Connection) -> Iterator[None]:
    """Make the statements succeed or fail together, inside a transaction or as one. The first must be a write."""
    db.execute("SAVEPOINT atomic")
    try:
        yield
    except BaseException:
        db.rollback()
        raise
    db.execute("RELEASE atomic")


def _version(db: sqlite3.Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]
