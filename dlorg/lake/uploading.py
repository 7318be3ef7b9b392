"""Read an uploaded file at once, so that its datasets have their ids and their holds before anyone sees them."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from dlorg.records.datasets import Dataset
from dlorg.records.people import Upload
from dlorg.records.tables import Table
from dlorg.store import holds
from dlorg.store.audit import revise
from dlorg.store.identity import known_sightings, store_sightings, with_ids
from dlorg.store.row_samples import sample_rows
from dlorg.store.screening import Screening
from dlorg.store.sightings import Sighting
from dlorg.store.snapshot import Snapshot
from dlorg.store.uploads import draft_folder, read_uploads, table_path
from dlorg.store.workspace import Workspace


class ReadFile(NamedTuple):
    tables: list[Table]  # what a run will find in it
    folder: Path  # holds their Parquet files
    size: int

    def sightings(self, path: str, checksum: str) -> list[Sighting]:
        common = Dataset(
            id="", path=path, source=path, size=self.size, modified=time.time(), checksum=checksum,
            table=self.tables[0], folder=self.folder,
        )  # fmt: skip
        datasets = [common.replace(path=table_path(path, table), table=table) for table in self.tables]
        return [Sighting.of(dataset, sample_rows(dataset.parquet)) for dataset in datasets]


@contextmanager
def read_file(workspace: Workspace, snapshot: Snapshot, file: Path, path: str) -> Iterator[ReadFile]:
    from dlorg.ingest.read import read_source

    with draft_folder(workspace.files) as folder:
        found = read_source(file, path, folder, snapshot.settings.read)
        tables = [table for table in found if table.status != "skipped"] or [found[0].replace(part="")]
        yield ReadFile(tables, folder, file.stat().st_size)


class NewVersion:
    """An upload's datasets, screened before the transaction that adds them, since a large file takes long."""

    def __init__(self, db: sqlite3.Connection, snapshot: Snapshot, seen: Sequence[Sighting]) -> None:
        self._snapshot = snapshot
        self._earlier = [key for (key,) in db.execute("SELECT id FROM datasets WHERE source = ?", (seen[0].source,))]
        self.seen = with_ids(seen, known_sightings(db, self._earlier), snapshot.datasets)
        screening = Screening(db, {}, snapshot.datasets, snapshot.flagged("is_sampled"))
        screening.remember_restricted()
        self._copied = list(screening.find_copies(self.seen))

    def store(self, db: sqlite3.Connection, derived_from: Sequence[str]) -> None:
        """Record the datasets with their holds. `derived_from` are the ids of those that they were computed from."""
        inputs = {place for key in derived_from for place in holds.places_of(db, key, self._snapshot)}
        store_sightings(db, self.seen, known_sightings(db, self._earlier))
        for new in self.seen:
            holds.hold(db, new.id, "computed", inputs - {new.place})
        for key, why, places in self._copied:
            holds.hold(db, key, why, places)

    def remember(self, db: sqlite3.Connection) -> None:
        """Fingerprint those of them that are restricted."""
        Screening(db, {new.id: new for new in self.seen}, self._snapshot.datasets).remember_restricted()


@contextmanager
def read_unpublished(workspace: Workspace, snapshot: Snapshot, uploads: Sequence[Upload]) -> Iterator[list[Sighting]]:
    """Yield the datasets, with their rows, of those of the uploads that the run has not published."""
    found = []
    with ExitStack() as stack, workspace.registry.read() as db:
        for upload in uploads:
            if (reading := snapshot.readings.get(upload.path)) and reading.checksum == upload.checksum:
                continue
            ids = dict(db.execute("SELECT part, id FROM datasets WHERE source = ? ORDER BY present", (upload.path,)))
            file = stack.enter_context(read_file(workspace, snapshot, workspace.files / upload.checksum, upload.path))
            seen = file.sightings(upload.path, upload.checksum)
            found += [new._replace(id=ids[new.part]) for new in seen if new.part in ids]
        yield found


def apply_new_rule(workspace: Workspace, snapshot: Snapshot) -> None:
    """Fingerprint what has become restricted, in every kept version, and screen the uploads that await a run."""
    with workspace.registry.read() as db:
        db.execute("PRAGMA synchronous = NORMAL")  # one small transaction for each table; a run repeats a lost one
        screening = Screening(db, {}, snapshot.datasets)
        for run_id in workspace.run_ids():
            screening.remember_published(workspace.snapshot(run_id))
        with read_unpublished(workspace, snapshot, read_uploads(db)) as unpublished:
            screening = Screening(
                db, {new.id: new for new in unpublished}, snapshot.datasets, snapshot.flagged("is_sampled")
            )
            screening.remember_restricted()
            screening.hold_copies(unpublished)
        revise(db)
