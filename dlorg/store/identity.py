"""Which dataset a table is: ids that survive new versions, moves and renames."""

import sqlite3
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from dlorg.records.base import digest
from dlorg.records.datasets import Dataset
from dlorg.store.registry import Registry
from dlorg.store.restrictions import follow_changes


class Sighting(NamedTuple):
    id: str
    path: str
    source: str
    checksum: str
    layout: str
    present: bool

    @property
    def part(self) -> str:
        return self.path.removeprefix(self.source)

    @property
    def name(self) -> str:
        return PurePosixPath(self.source).name


# The evidence that two sightings are one dataset, strongest first. A false key is no evidence.
CLUES: tuple[Callable[[Sighting], object], ...] = (
    lambda s: s.present and s.path,
    lambda s: s.checksum and (s.checksum, s.part, s.name),  # moved; the name tells identical files apart
    lambda s: s.checksum and (s.checksum, s.part),  # renamed
    lambda s: s.path,  # back after an absence
    lambda s: s.present and (s.source, s.layout),  # a sheet renamed, or joined by a second one
    lambda s: s.present and (s.name, s.part, s.layout),  # moved and edited at once
)


def identify(registry: Registry, datasets: Sequence[Dataset]) -> list[Dataset]:
    """Give each dataset in the lake its id, and record where it is and which version it has."""
    seen = [
        Sighting("", d.path, d.source, d.checksum, digest([column.name for column in d.columns]), True)
        for d in datasets
    ]
    with registry.write() as db:
        rows = db.execute(f"SELECT {', '.join(Sighting._fields)} FROM datasets ORDER BY present DESC, rowid DESC")
        known = {row["id"]: Sighting(*row) for row in rows}
        ids = _match(seen, list(known.values()))
        datasets = [d.replace(id=ids.get(d.path) or uuid.uuid4().hex[:12]) for d in datasets]
        db.execute("UPDATE datasets SET present = false")
        db.executemany(
            """INSERT INTO datasets (id, path, source, checksum, layout, present) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
               ON CONFLICT (id) DO UPDATE SET path = ?2, source = ?3, checksum = ?4, layout = ?5, present = ?6""",
            [sighting._replace(id=d.id) for d, sighting in zip(datasets, seen, strict=True)],
        )
        follow_changes(
            db,
            {old.id: (old.path, old.layout) for old in known.values() if old.present},
            {d.id: (d.path, new.layout if d.columns else d.id) for d, new in zip(datasets, seen, strict=True)},
        )
        _add_versions(db, [d for d in datasets if d.id not in known or known[d.id].checksum != d.checksum])
    return datasets


def _match(seen: list[Sighting], known: list[Sighting]) -> dict[str, str]:
    ids: dict[str, str] = {}
    for clue in CLUES:
        taken = set(ids.values())
        candidates = defaultdict(list)
        for old in reversed(known):
            if old.id not in taken and (key := clue(old)):
                candidates[key].append(old.id)
        for new in seen:
            if new.path not in ids and (found := candidates.get(clue(new))):
                ids[new.path] = found.pop()
    return ids


def _add_versions(db: sqlite3.Connection, datasets: list[Dataset]) -> None:
    rows = [(d.id, d.checksum, d.size, d.rows, d.modified) for d in datasets if d.checksum]
    db.executemany("INSERT INTO versions VALUES (?, ?, ?, ?, ?)", rows)


def accept_version(registry: Registry, dataset_id: str, checksum: str) -> None:
    with registry.write() as db:
        db.execute("UPDATE datasets SET accepted = ? WHERE id = ?", (checksum, dataset_id))


def accepted_versions(registry: Registry) -> dict[str, str]:
    """The checksums of the versions that people declared the new normal, by dataset id."""
    with registry.read() as db:
        return dict(db.execute("SELECT id, accepted FROM datasets WHERE accepted IS NOT NULL ORDER BY id"))
