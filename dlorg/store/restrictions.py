"""Which teams may see which datasets.

A rule names a path, as an administrator wrote it. It covers the datasets that lie at or under that path, and those
that have a hold on such a place (see `holds.py`).
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import NamedTuple

from dlorg.records.base import digest
from dlorg.store.snapshot import Draft, Snapshot

NO_RULES = frozenset[str]()


class Place(NamedTuple):
    """Where a dataset lies. For a folder or a whole file, both paths are the same."""

    source: str
    path: str

    @property
    def enclosing(self) -> list[str]:
        """The paths whose rules cover it: its folders, its file and itself."""
        folders = [self.source[:end] for end, letter in enumerate(self.source) if letter == "/" and end]
        return list(dict.fromkeys([*folders, self.source, self.path]))


def read_rules(db: sqlite3.Connection) -> dict[str, frozenset[str]]:
    """Return the teams of each restricted path."""
    return {path: frozenset(json.loads(teams)) for path, teams in db.execute("SELECT * FROM restrictions ORDER BY 1")}


def restrict(db: sqlite3.Connection, path: str, teams: Collection[str]) -> None:
    db.execute("REPLACE INTO restrictions VALUES (?, ?)", (path, json.dumps(sorted(teams))))


def lift(db: sqlite3.Connection, path: str) -> None:
    db.execute("DELETE FROM restrictions WHERE path = ?", (path,))


def rows_under(db: sqlite3.Connection, table: str, columns: str, path: str) -> sqlite3.Cursor:
    """Select the rows of a table of places that a rule on the path covers. "0" is the character after "/"."""
    covered = "path = ?1 OR source = ?1 OR (source >= ?1 || '/' AND source < ?1 || '0')"
    return db.execute(f"SELECT {columns} FROM {table} WHERE {covered}", (path,))


class Restrictions:
    """The rules and holds of one moment. A reader needs a team of every rule that covers a dataset."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.teams = read_rules(db)
        covering: dict[str, set[str]] = defaultdict(set)
        # By dataset id and checksum. None stands for a version that only administrators may see.
        self._withheld: dict[tuple[str, str], set[str | None]] = defaultdict(set)
        for rule in self.teams:
            for (key,) in rows_under(db, "datasets", "id", rule):
                covering[key].add(rule)
            for key, released in rows_under(db, "holds", "dataset, released", rule):
                if not released:
                    covering[key].add(rule)
            for key, checksum in rows_under(db, "withheld_versions", "dataset, checksum", rule):
                self._withheld[key, checksum].add(rule)
        for key, checksum in db.execute("SELECT * FROM unrestored_versions"):
            self._withheld[key, checksum].add(None)
        self._covering = {key: frozenset(rules) for key, rules in covering.items()}
        self._in_files: dict[str, set[str]] = defaultdict(set)  # the ids in each version of a file, by its checksum
        self._sources: dict[str, set[str]] = defaultdict(set)
        self._newest: dict[str, str] = {}
        if ids := [*self._covering, *(key for key, _ in self._withheld)]:
            self._load_files(db, ids)
        self._hidden: dict[tuple[frozenset[str], str], frozenset[str]] = {}

    def _load_files(self, db: sqlite3.Connection, ids: list[str]) -> None:
        query = """SELECT d.id, d.source, d.checksum, v.checksum FROM json_each(?) j JOIN datasets d ON d.id = j.value
                   LEFT JOIN versions v ON v.dataset = d.id"""
        for key, source, newest, checksum in db.execute(query, (json.dumps(ids),)):
            self._newest[key] = newest
            self._sources[key].add(source)
            self._in_files[checksum or newest].add(key)

    @cached_property
    def token(self) -> str:
        """A text that changes only when what somebody may see can have changed."""
        sets: tuple[Mapping, ...] = (self.teams, self._covering, self._withheld)
        return digest([sorted((key, sorted(map(repr, values))) for key, values in some.items()) for some in sets])

    def covering(self, dataset_id: str) -> frozenset[str]:
        """Return the paths of the rules that cover a dataset, in every version."""
        return self._covering.get(dataset_id, NO_RULES)

    def limits(self, teams: frozenset[str]) -> bool:
        """Whether anything may be hidden from a reader in these teams."""
        return not all(self._allows(rules, teams) for rules in (self.teams, *self._withheld.values()))

    def allows_place(self, path: str, teams: frozenset[str]) -> bool:
        """Whether the rules on a folder or a file, and on the folders above it, let these teams in."""
        return self._allows(self.teams.keys() & Place(path, path).enclosing, teams)

    def allows_version(self, dataset_id: str, checksum: str, teams: frozenset[str]) -> bool:
        """Whether these teams may see one version of a dataset."""
        return self._allows({*self.covering(dataset_id), *self._withheld.get((dataset_id, checksum), ())}, teams)

    def allows_file(self, source: str, checksum: str, teams: frozenset[str]) -> bool:
        """Whether these teams may see all of one version of a file, with every sheet that it has."""
        return self.allows_place(source, teams) and all(
            self.allows_version(key, checksum, teams)
            for key in self._in_files.get(checksum, ())
            if source in self._sources[key]
        )

    def hidden(self, teams: frozenset[str], snapshot: Snapshot) -> frozenset[str]:
        """Return the ids that a reader in these teams may not see, also of datasets that the snapshot lacks."""
        if (teams, snapshot.id) not in self._hidden:
            self._hidden[teams, snapshot.id] = frozenset(self._find_hidden(teams, snapshot))
        return self._hidden[teams, snapshot.id]

    def _find_hidden(self, teams: frozenset[str], snapshot: Snapshot) -> set[str]:
        closed = {rule for rule, allowed in self.teams.items() if teams.isdisjoint(allowed)}
        hidden = {key for key, rules in self._covering.items() if not closed.isdisjoint(rules)}
        for (key, checksum), rules in self._withheld.items():
            if key not in hidden and not self._allows(rules, teams):
                shown = snapshot.datasets.get(key)
                if checksum == (shown.checksum if shown else self._newest.get(key)):
                    hidden.add(key)
        if closed and not isinstance(snapshot, Draft):
            hidden.update(_published_under(closed, snapshot, hidden))
        return hidden

    def _allows(self, rules: Collection[str | None], teams: frozenset[str]) -> bool:
        return all(rule is not None and teams & self.teams[rule] for rule in rules)


def _published_under(rules: set[str], snapshot: Snapshot, hidden: set[str]) -> list[str]:
    """Return the other ids whose paths in the run are restricted. After a rollback, they may have left those."""
    starts = tuple(rules)
    ids = [key for key, path in snapshot.paths.items() if path.startswith(starts) and key not in hidden]
    found = snapshot.summaries.stream(ids)
    return [key for key, summary in found if rules.intersection(Place(summary.source, summary.path).enclosing)]
