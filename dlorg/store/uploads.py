"""Files that people added. Every version is kept, under its checksum."""

import hashlib
import itertools
import json
import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from dlorg.errors import DlorgError
from dlorg.records.people import Upload
from dlorg.records.tables import Table

FOLDER = "/uploads"  # no path inside a lake starts with a slash
MAX_NAME_CHARS = 200


def upload_path(name: str) -> str:
    if not (len(name.strip(". ")) > 0 and len(name) <= MAX_NAME_CHARS and name.isprintable()) or {*name} & {*"/\\#"}:
        raise DlorgError(f"{name!r} cannot name a file; use up to {MAX_NAME_CHARS} characters, without /, \\ or #")
    return f"{FOLDER}/{name}"


def unused_path(db: sqlite3.Connection, path: str) -> str:
    """Number the name as a browser would, if it was ever taken. SQL ignores case in table names, so this does."""
    taken = {old.casefold() for (old,) in db.execute("SELECT DISTINCT path FROM uploads")}
    stem, dot, suffixes = PurePosixPath(path).name.partition(".")
    numbered = (f"{FOLDER}/{stem} ({number}){dot}{suffixes}" for number in itertools.count(2))
    return next(free for free in itertools.chain([path], numbered) if free.casefold() not in taken)


@contextmanager
def draft_folder(files: Path) -> Iterator[Path]:
    """Yield a folder for files on their way in. It is not the scratch folder, which a run may empty meanwhile."""
    files.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=files, prefix=".draft-") as folder:
        yield Path(folder)


def keep_file(files: Path, draft: Path) -> Path:
    """Move a finished file to its place under `files`, and return that."""
    with draft.open("rb+") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
        os.fsync(file.fileno())
    return draft.replace(files / checksum)


def table_path(path: str, table: Table) -> str:
    return f"{path}#{table.part}" if table.part else path


def check_new_version(db: sqlite3.Connection, path: str, tables: Sequence[Table]) -> None:
    """Refuse a file that would leave the upload with no table, or with nothing that can be read."""
    current = next((upload for upload in read_uploads(db) if upload.path == path), None)
    if current and _usefulness(tables) < _usefulness(current.tables):
        reason = next((table.reason for table in tables if table.reason), "it holds no table")
        raise DlorgError(f"this file cannot replace {path}: {reason}; the current version is kept")


def _usefulness(tables: Sequence[Table]) -> int:
    """Return 2 if there is a table, 1 for a document, and 0 if nothing could be read."""
    return max(1 + bool(table.parquet) if table.status == "ok" else 0 for table in tables)


def add_upload(db: sqlite3.Connection, path: str, file: Path, tables: Sequence[Table], user: str) -> None:
    found = json.dumps([table.model_dump() for table in tables])
    row = (path, file.name, file.stat().st_size, user, time.time(), found)
    db.execute("INSERT INTO uploads (path, checksum, size, user, at, tables) VALUES (?, ?, ?, ?, ?, ?)", row)
    db.execute(
        "DELETE FROM unrestored_versions WHERE checksum = ? AND dataset IN (SELECT id FROM datasets WHERE source = ?)",
        (file.name, path),
    )


def retire_upload(db: sqlite3.Connection, path: str) -> None:
    """The next run leaves it out, like a file deleted from the lake. Its files stay."""
    db.execute("UPDATE uploads SET retired = true WHERE path = ?", (path,))


def read_uploads(db: sqlite3.Connection, path: str | None = None) -> list[Upload]:
    """Return the newest readable version of each upload, or every version of one, oldest first."""
    if path is None:
        newest = "SELECT max(id) FROM uploads WHERE NOT unreadable GROUP BY path"
        rows = db.execute(f"SELECT * FROM uploads WHERE id IN ({newest}) AND NOT retired ORDER BY id")
    else:
        rows = db.execute("SELECT * FROM uploads WHERE path = ? ORDER BY id", (path,))
    return [Upload(**{**row, "tables": json.loads(row["tables"])}) for row in rows]
