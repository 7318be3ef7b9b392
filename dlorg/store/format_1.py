"""Read the snapshots of format 1, which were a folder for each run, so that they can be upgraded."""

import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dlorg.records.datasets import LAKE, UPLOADS, Dataset
from dlorg.records.runs import Reading, Run
from dlorg.store.cache import MANIFEST, write_manifest
from dlorg.store.workspace import Workspace

# What was worked out from a table's values is left behind, and worked out again.
KEPT = ("id", "path", "source", "size", "modified", "checksum", "status", "reason", "stale", "table", "checks", "notes")


@dataclass(frozen=True)
class OldRun:
    run: Run
    file: Path
    cache: Path

    def datasets(self) -> Iterator[Dataset]:
        for record in _records(self.file, "datasets ORDER BY path"):
            kept = {field: record[field] for field in KEPT}
            yield Dataset(**kept, **_kind(record["source"], record["checksum"]), folder=self._adopt(record["folder"]))

    def readings(self) -> Iterator[Reading]:
        for record in _records(self.file, "readings"):
            self._adopt(record["entry"])
            yield Reading(**record, **_kind(record["path"], record["checksum"]))

    def _adopt(self, name: str) -> Path:
        """Give a cache entry the manifest that entries now have."""
        entry = self.cache / name
        if name and entry.is_dir() and not (entry / MANIFEST).exists():
            write_manifest(entry)
        return entry


def old_runs(workspace: Workspace) -> list[OldRun]:
    """Return the published runs of format 1, oldest first. A damaged one is left out."""
    runs = []
    for file in sorted(workspace.derived.glob("snapshots/*/snapshot.sqlite")):
        with suppress(sqlite3.DatabaseError, ValueError), closing(_connect(file)) as db:
            [record] = _records(file, "documents WHERE name = 'run'")
            if db.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]:
                runs.append(OldRun(Run(**record), file, workspace.cache.root))
    with workspace.registry.read() as db:
        published = {old_current(workspace), *(run_id for (run_id,) in db.execute("SELECT id FROM runs"))}
    return [old for old in runs if old.run.id in published]


def old_current(workspace: Workspace) -> str:
    return workspace.format_1_pointer.read_text(errors="replace")


def remove_old_format(workspace: Workspace) -> None:
    workspace.format_1_pointer.unlink()
    shutil.rmtree(workspace.derived / "snapshots", ignore_errors=True)


def _kind(source: str, checksum: str) -> dict[str, Any]:
    """Format 1 told an upload by its path, and a partitioned folder by the length of its checksum."""
    return {"origin": UPLOADS if source.startswith("/uploads/") else LAKE, "is_folder": len(checksum) == 32}


def _connect(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.as_uri()}?immutable=1&mode=ro", uri=True)


def _records(file: Path, table: str) -> Iterator[dict[str, Any]]:
    with closing(_connect(file)) as db:
        yield from (json.loads(record) for (record,) in db.execute(f"SELECT record FROM {table}"))
