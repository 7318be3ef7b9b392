"""The result of one run: a folder that never changes once it is published."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

from dlorg.records.catalog import Catalog
from dlorg.records.datasets import Dataset, Summary
from dlorg.records.runs import Reading, Run
from dlorg.settings import Settings
from dlorg.store.cache import Cache

# Kept as names of cache entries, so that a workspace can be moved.
FOLDERS = ("folder", "profile_folder", "duplicates_folder", "sketch_folder")

SCHEMA = """
CREATE TABLE datasets (id TEXT PRIMARY KEY, path TEXT UNIQUE, record TEXT);
CREATE TABLE summaries (path TEXT PRIMARY KEY, record TEXT);
CREATE TABLE readings (path TEXT PRIMARY KEY, stamp TEXT, record TEXT);
CREATE TABLE entries (name TEXT);
CREATE TABLE documents (name TEXT PRIMARY KEY, record TEXT);
"""


class Snapshot:
    def __init__(self, folder: Path, cache: Cache) -> None:
        self.id = folder.name
        self.folder = folder
        self.index = folder / "index"
        self.topics = folder / "topics.npz"
        self.organization = folder / "organization.json"
        self.report = folder / "report.html"
        self._database = folder / "snapshot.sqlite"
        self._cache = cache

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel as a path, without all that has been loaded."""
        return Snapshot, (self.folder, self._cache)

    @cached_property
    def run(self) -> Run:
        return Run.model_validate_json(self._document("run"))

    @cached_property
    def settings(self) -> Settings:
        return Settings.model_validate_json(self._document("settings"))

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog.model_validate_json(self._document("catalog"))

    @cached_property
    def datasets(self) -> list[Dataset]:
        return [self._dataset(record) for (record,) in self._query("SELECT record FROM datasets ORDER BY path")]

    @cached_property
    def paths(self) -> dict[str, str]:
        """Each dataset's path, by its id."""
        return dict(self._query("SELECT id, path FROM datasets ORDER BY path"))

    def dataset(self, path: str) -> Dataset | None:
        found = self._query("SELECT record FROM datasets WHERE path = ?", path)
        return self._dataset(found[0][0]) if found else None

    @cached_property
    def summaries(self) -> dict[str, Summary]:
        return {path: Summary.model_validate_json(record) for path, record in self._query("SELECT * FROM summaries")}

    def reading(self, source: str) -> Reading | None:
        found = self._query("SELECT record FROM readings WHERE path = ?", source)
        return Reading.model_validate_json(found[0][0]) if found else None

    @cached_property
    def readings(self) -> dict[str, Reading]:
        rows = self._query("SELECT path, record FROM readings")
        return {path: Reading.model_validate_json(record) for path, record in rows}

    @cached_property
    def stamps(self) -> dict[str, str]:
        return dict(self._query("SELECT path, stamp FROM readings"))

    def entries(self) -> set[str]:
        """The names of the cache entries that this snapshot needs."""
        return {name for (name,) in self._query("SELECT name FROM entries")}

    def write(
        self, run: Run, settings: Settings, catalog: Catalog, datasets: Sequence[Dataset], readings: Sequence[Reading]
    ) -> None:
        entries = {reading.entry for reading in readings}
        rows = []
        for dataset in datasets:
            names = {field: Path(folder.name) for field in FOLDERS if (folder := getattr(dataset, field))}
            entries.update(map(str, names.values()))
            rows.append((dataset.id, dataset.path, dataset.replace(**names).model_dump_json()))
        documents = {"run": run, "settings": settings, "catalog": catalog}
        with closing(sqlite3.connect(self._database)) as db, db:
            db.executescript(SCHEMA)
            db.executemany("INSERT INTO datasets VALUES (?, ?, ?)", rows)
            db.executemany(
                "INSERT INTO summaries VALUES (?, ?)", [(d.path, d.summary.model_dump_json()) for d in datasets]
            )
            db.executemany(
                "INSERT INTO readings VALUES (?, ?, ?)", [(r.path, r.stamp, r.model_dump_json()) for r in readings]
            )
            db.executemany("INSERT INTO entries VALUES (?)", [(name,) for name in entries])
            db.executemany(
                "INSERT INTO documents VALUES (?, ?)", [(name, d.model_dump_json()) for name, d in documents.items()]
            )

    def _dataset(self, record: str) -> Dataset:
        dataset = Dataset.model_validate_json(record)
        return dataset.replace(
            **{field: self._cache.root / name for field in FOLDERS if (name := getattr(dataset, field))}
        )

    def _document(self, name: str) -> str:
        return self._query("SELECT record FROM documents WHERE name = ?", name)[0][0]

    def _query(self, sql: str, *values: str) -> list[Any]:
        with closing(sqlite3.connect(f"{self._database.as_uri()}?immutable=1&mode=ro", uri=True)) as db:
            return db.execute(sql, values).fetchall()
