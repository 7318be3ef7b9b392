"""What people said about collections, and how they split and joined them."""

import sqlite3
from collections.abc import Container, Iterable
from typing import NamedTuple

from dlorg.records.datasets import Notes


class CollectionNotes(NamedTuple):
    path: str
    member: str  # a dataset id
    notes: Notes


def read_collection_notes(db: sqlite3.Connection) -> list[CollectionNotes]:
    rows = db.execute("SELECT path, dataset, record FROM collection_notes ORDER BY rowid")
    return [CollectionNotes(path, member, Notes.model_validate_json(record)) for path, member, record in rows]


def notes_of(entries: Iterable[CollectionNotes], path: str, members: Container[str]) -> CollectionNotes | None:
    fitting = [entry for entry in entries if entry.path == path or entry.member in members]
    return max(fitting, key=lambda entry: entry.path == path, default=None)


def write_collection_notes(db: sqlite3.Connection, old_path: str, new: CollectionNotes) -> None:
    """Change the fields that are set. `old_path` is where the collection's notes were found, if it had any."""
    db.execute("UPDATE collection_notes SET path = ? WHERE path = ?", (new.path, old_path))
    db.execute(
        """INSERT INTO collection_notes VALUES (?1, ?2, ?3)
           ON CONFLICT DO UPDATE SET dataset = ?2, record = json_patch(record, ?3)""",
        (new.path, new.member, new.notes.model_dump_json(exclude_unset=True)),
    )


def read_choices(db: sqlite3.Connection) -> dict[str, str]:
    return dict(db.execute("SELECT dataset, choice FROM collection_choices ORDER BY dataset"))


def write_choice(db: sqlite3.Connection, dataset_ids: Iterable[str], choice: str | None) -> None:
    """None leaves the datasets' collection to dlorg again."""
    for dataset_id in dataset_ids:
        if choice is None:
            db.execute("DELETE FROM collection_choices WHERE dataset = ?", (dataset_id,))
        else:
            db.execute("REPLACE INTO collection_choices VALUES (?, ?)", (dataset_id, choice))
