"""Tell the version of each table in one snapshot, with as little scanning as is safe.

A table's fingerprint is its number of rows and the sum of their hashes. It is remembered with the table's marker, which
is what the server's statistics say of the writes to it, so that a table whose marker stands still need not be scanned.
"""

import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from pydantic import TypeAdapter

from dlorg.records.base import digest
from dlorg.settings.read import ReadSettings
from dlorg.sources.databases.relations import Relation
from dlorg.sources.databases.server import Server, TableBusyError, TableError

VERSION = 1
TRUST_MARKERS_S = 3600  # statistics can be lost, as in a crash
SMALL_ROWS = 10_000  # which cost less to scan than to wonder about
REST_FACTOR = 20  # checks spend at most a twentieth of the time on what has no marker, such as views
CONNECTION = {"database", "database_env", "password_env", "password_block"}


class Fingerprint(NamedTuple):
    shape: str  # a digest of the relation's description
    marker: str
    snapshot: str
    taken: float  # seconds since the epoch
    runtime_s: float
    rows: int  # at most one more than a table that is copied may have
    total: str
    problem: str = ""


class TableState(NamedTuple):
    relation: Relation
    version: str
    is_large: bool = False
    is_busy: bool = False  # so `version` is the last that was seen


_REMEMBERED = TypeAdapter(dict[str, Fingerprint])


class Survey:
    """Begins the server's snapshot. With `is_check`, it trusts markers that may lag some seconds behind a commit."""

    def __init__(self, server: Server, settings: ReadSettings, memory: Path, *, is_check: bool = False) -> None:
        self._server, self._settings, self._memory, self._is_check = server, settings, memory, is_check
        # A write between the snapshot and either look must leave a marker that no later look can equal.
        before = server.markers()
        self._snapshot = server.begin()
        after = server.markers()
        self._markers = {path: text if before.get(path) == text else f"{text} moving" for path, text in after.items()}
        self._known: dict[str, Fingerprint] = {}
        with suppress(OSError, ValueError):
            self._known = _REMEMBERED.validate_json(memory.read_bytes())
        self._rest_s = REST_FACTOR * sum(known.runtime_s for known in self._known.values() if not known.marker)

    def tables(self) -> list[TableState]:
        relations = self._server.relations()
        paths = {relation.path for relation in relations}
        states = [self._state(_within(relation, paths)) for relation in relations]
        self._remember({path: known for path, known in self._known.items() if path in paths})
        return states

    def _state(self, relation: Relation) -> TableState:
        shape = digest(VERSION, relation.model_dump(exclude={"rows", "size"}), self._settings.copy_max_rows)
        if relation.problem or not relation.fields:
            return TableState(relation.replace(problem=relation.problem or "has no columns"), shape)
        if self._settings.is_large(relation.rows, relation.size):
            return self._large(relation, shape)
        found, is_busy = self._known.get(relation.path), False
        if not found or found.shape != shape or not self._still_holds(found, self._markers.get(relation.path, "")):
            try:
                found = self._known[relation.path] = self._scan(relation, shape)
            except TableBusyError:
                is_busy = True
        if not found:
            return TableState(relation, "", is_busy=True)
        if self._settings.is_large(found.rows):
            return self._large(relation, shape)
        version = digest(found.shape, found.rows, found.total, found.problem)
        return TableState(relation.replace(problem=found.problem), version, is_busy=is_busy)

    def _large(self, relation: Relation, shape: str) -> TableState:
        """A large table is not scanned. A large view goes by all tables, and a standby's tables go by the day."""
        markers = self._markers if relation.is_view else self._markers.get(relation.path)
        writes = markers or [relation.size, str(datetime.now(UTC).date())]
        # How to connect is kept with the table, for queries.
        version = digest(shape, writes, self._server.settings.model_dump(include=CONNECTION))
        return TableState(relation, version, is_large=True)

    def _still_holds(self, known: Fingerprint, marker: str) -> bool:
        age_s = time.time() - known.taken
        if self._snapshot and self._snapshot == known.snapshot and (marker or age_s < TRUST_MARKERS_S):
            return True  # a view may also depend on the time
        if not marker:
            return self._is_check and age_s < self._rest_s
        is_prompt = self._server.marks_at_commit and known.rows > SMALL_ROWS
        stands_still = marker == known.marker and not marker.endswith(" moving")
        return stands_still and age_s < TRUST_MARKERS_S and (self._is_check or is_prompt)

    def _scan(self, relation: Relation, shape: str) -> Fingerprint:
        server, started, rows, total, problem = self._server, time.time(), 0, 0, ""
        hashes = f"select {server.row_hash(relation)} as h from {server.name(relation)} t"
        query = f"select count(*), sum(h) from ({hashes} limit {self._settings.copy_max_rows + 1}) hashes"
        try:
            with server.reading(relation):
                [(rows, total)] = server.fetch(query)
        except TableError as error:
            problem = str(error)
        marker = self._markers.get(relation.path, "")
        return Fingerprint(shape, marker, self._snapshot, started, time.time() - started, rows, str(total), problem)

    def _remember(self, known: dict[str, Fingerprint]) -> None:
        with suppress(OSError):  # before the first run there is no workspace; the cost is another scan
            with NamedTemporaryFile(dir=self._memory.parent, prefix=self._memory.name, delete=False) as file:
                file.write(_REMEMBERED.dump_json(known))
            Path(file.name).replace(self._memory)


def _within(relation: Relation, paths: set[str]) -> Relation:
    """Drop the foreign keys to tables that are not in the catalog."""
    return relation.replace(foreign_keys=tuple(key for key in relation.foreign_keys if key.path in paths))
