"""The audit log, and the transaction through which every edit goes."""

import sqlite3
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from dlorg.records.people import Event
from dlorg.store.registry import Registry


@contextmanager
def audited(registry: Registry, user: str, action: str, subject: str) -> Iterator[sqlite3.Connection]:
    """Yield a transaction that is logged if, and only if, it commits."""
    with registry.write() as db:
        yield db
        db.execute("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?)", (time.time(), user, action, subject))


@contextmanager
def editing(registry: Registry, user: str, action: str, subject: str) -> Iterator[sqlite3.Connection]:
    """Yield an audited transaction whose changes every reader takes up with its next request."""
    with audited(registry, user, action, subject) as db:
        yield db
        revise(db)


def revise(db: sqlite3.Connection) -> None:
    """Make every reader load people's work again."""
    db.execute("UPDATE revision SET id = ?", (uuid.uuid4().hex,))


def log(registry: Registry, user: str, action: str, subject: str = "") -> None:
    with audited(registry, user, action, subject):
        pass


def revision(db: sqlite3.Connection) -> str:
    """Empty until the first edit."""
    return db.execute("SELECT id FROM revision").fetchone()[0]


def list_events(registry: Registry, limit: int, before: int | None = None) -> list[Event]:
    """Newest first."""
    with registry.read() as db:
        rows = db.execute("SELECT * FROM audit WHERE ?1 IS NULL OR id < ?1 ORDER BY id DESC LIMIT ?2", (before, limit))
        return [Event(**row) for row in rows]
