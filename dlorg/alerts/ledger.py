"""The problems of a workspace, and how far each receiver has been told of them.

Whenever a problem begins, gains a cause or ends, it takes the next number. A receiver is due the problems whose numbers
are above the last that it was told of. No message waits in a queue: each is worded when it is sent, under the
restrictions of that moment.
"""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

Kind = Literal["failed", "unreachable", "quarantined", "late", "check-failed"]

IN_PART = "in part"  # the detail of a quarantine that holds only some partitions
KEEP_ENDED_S = 30 * 24 * 3600
SCHEMA = """
CREATE TABLE IF NOT EXISTS problems (
    number INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT, subject TEXT, causes TEXT, path TEXT, detail TEXT, link TEXT,
    ended REAL, UNIQUE (kind, subject));
CREATE INDEX IF NOT EXISTS problems_by_end ON problems (ended) WHERE ended IS NOT NULL;
CREATE TABLE IF NOT EXISTS receivers (
    key TEXT PRIMARY KEY, joined INTEGER, told INTEGER, failures INTEGER, last_try REAL, error TEXT);
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT);
"""


class Problem(NamedTuple):
    kind: Kind
    subject: str  # a dataset's id or a source's name; empty for a run
    causes: frozenset[str]  # without figures, so that the same fault in the next delivery is no news
    path: str = ""
    detail: str = ""  # why, where the dataset's record does not say
    link: str = ""
    number: int = 0
    is_over: bool = False


class Progress(NamedTuple):
    """How far one receiver has been told."""

    key: str
    joined: int  # the last number when it was first named. What had ended by then is no news to it
    told: int
    failures: int  # in a row
    last_try: float
    error: str

    def is_due(self, problem: Problem) -> bool:
        return problem.number > max(self.told, self.joined if problem.is_over else 0)


class Ledger:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def fact(self, name: str) -> str:
        return next((value for (value,) in self._db.execute("SELECT value FROM facts WHERE name = ?", [name])), "")

    def set_fact(self, name: str, value: str) -> None:
        if value != self.fact(name):  # most looks change nothing, and then write nothing
            self._db.execute("REPLACE INTO facts VALUES (?, ?)", (name, value))

    def standing(self, kind: Kind) -> dict[str, Problem]:
        return {problem.subject: problem for problem in self._select("kind = ? AND ended IS NULL", kind)}

    def find(self, kind: Kind, subject: str) -> Problem | None:
        """Return the problem if it stands."""
        return next(iter(self._select("kind = ? AND subject = ? AND ended IS NULL", kind, subject)), None)

    def after(self, number: int) -> list[Problem]:
        return self._select("number > ?", number)

    def last_number(self) -> int:
        return self._db.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence").fetchone()[0]

    def record(self, problem: Problem) -> None:
        """Note that a problem stands. It is news unless it stood already, with all these causes."""
        old = self.find(problem.kind, problem.subject)
        number = old.number if old and problem.causes <= old.causes else None
        if not old or problem._replace(number=old.number) != old:
            self._write(problem, number, ended=None)

    def end(self, kind: Kind, subject: str) -> None:
        if old := self.find(kind, subject):
            self._write(old, None, ended=time.time())
            self._db.execute("DELETE FROM problems WHERE ended < ?", [time.time() - KEEP_ENDED_S])

    def replace_all(self, kind: Kind, problems: Iterable[Problem]) -> None:
        """Make these the only standing problems of a kind."""
        now = {problem.subject: problem for problem in problems}
        for subject in self.standing(kind).keys() - now.keys():
            self.end(kind, subject)
        for problem in now.values():
            self.record(problem)

    def progress(self, key: str, joined: int | None = None) -> Progress:
        """Return how far a receiver has been told. One that is new joins now, or at the given number."""
        if found := self._db.execute("SELECT * FROM receivers WHERE key = ?", [key]).fetchone():
            return Progress(*found)
        self.save(new := Progress(key, self.last_number() if joined is None else joined, 0, 0, 0, ""))
        return new

    def save(self, progress: Progress) -> None:
        self._db.execute("REPLACE INTO receivers VALUES (?, ?, ?, ?, ?, ?)", progress)

    def _write(self, problem: Problem, number: int | None, ended: float | None) -> None:
        kind, subject, causes, path, detail, link, *_ = problem
        row = (number, kind, subject, json.dumps(sorted(causes)), path, detail, link, ended)
        self._db.execute("REPLACE INTO problems VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

    def _select(self, condition: str, *values: object) -> list[Problem]:
        rows = self._db.execute(f"SELECT * FROM problems WHERE {condition} ORDER BY number", values)
        return [
            Problem(kind, subject, frozenset(json.loads(causes)), path, detail, link, number, ended is not None)
            for number, kind, subject, causes, path, detail, link, ended in rows
        ]


@contextmanager
def open_ledger(file: Path) -> Iterator[Ledger]:
    """Yield the ledger inside one transaction. A damaged one is deleted, so what stands is then told once more."""
    try:
        with closing(sqlite3.connect(file, timeout=30, isolation_level=None)) as db, db:
            db.executescript(f"PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE; {SCHEMA}")
            yield Ledger(db)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            file.unlink(missing_ok=True)
        raise
