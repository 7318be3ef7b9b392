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
        record(db, user, action, subject)


def record(db: sqlite3.Connection, user: str, action: str, subject: str) -> None:
    """Add an event to the log, within the caller's transaction."""
    db.execute("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?)", (time.time(), user, action, subject))


@contextmanager
def editing(
    registry: Registry, user: str, action: str, subject: str, *, keeps_visibility: bool = False
) -> Iterator[sqlite3.Connection]:
    """Yield an audited transaction whose changes every reader takes up with its next request.

    An edit that `keeps_visibility` changes no rule, hold or dataset, so readers need not load the restrictions again.
    """
    with audited(registry, user, action, subject) as db:
        yield db
        revise(db, keeps_visibility=keeps_visibility)


def revise(db: sqlite3.Connection, *, keeps_visibility: bool = False) -> None:
    """Make every reader load people's work again."""
    visibility = visibility_of(revision(db)) if keeps_visibility else uuid.uuid4().hex
    db.execute("UPDATE revision SET id = ?", (f"{visibility}/{uuid.uuid4().hex}",))


def visibility_of(revision_id: str) -> str:
    """Return the part of a revision that changes whenever an edit may change who sees what."""
    return revision_id.partition("/")[0]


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
