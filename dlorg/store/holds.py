"""Holds: the restrictions that a dataset has from another place, until an administrator releases it."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from dlorg.records.people import Hold, Why
from dlorg.store.restrictions import Place, read_rules, rows_under
from dlorg.store.snapshot import Snapshot

# Such a dataset has some restricted rows, but its other rows are not restricted for that.
COPIED = ("rows", "bytes", "columns")


def hold(db: sqlite3.Connection, dataset_id: str, why: Why, places: Iterable[Place]) -> None:
    """Make the restrictions of the places, present and future, hold for the dataset."""
    db.executemany("REPLACE INTO holds VALUES (?, ?, ?, ?, false)", [(dataset_id, why, *place) for place in places])


def places_of(db: sqlite3.Connection, dataset_id: str, snapshot: Snapshot | None = None) -> set[Place]:
    """Return where a dataset lies, and the places whose restrictions hold for it, now or as a run shows it."""
    shown = snapshot.datasets.get(dataset_id) if snapshot else None
    query = """SELECT source, path FROM datasets WHERE id = ?1
               UNION SELECT source, path FROM holds WHERE dataset = ?1 AND NOT released
               UNION SELECT w.source, w.path FROM withheld_versions w JOIN datasets d ON d.id = w.dataset
                     WHERE d.id = ?1 AND w.checksum = coalesce(?2, d.checksum)"""
    places = {Place(*row) for row in db.execute(query, (dataset_id, shown and shown.checksum))}
    return places | {Place(shown.source, shown.path)} if shown else places


def inherit_in_file(db: sqlite3.Connection, dataset_id: str, source: str) -> None:
    """Give a new sheet the holds that its file has as a whole."""
    query = """SELECT DISTINCT h.why, h.source, h.path FROM datasets d JOIN holds h ON h.dataset = d.id
               WHERE d.source = ? AND NOT h.released"""
    for why, origin, path in db.execute(query, (source,)).fetchall():
        if why in ("computed", "inherited"):
            hold(db, dataset_id, why, [Place(origin, path)])
        elif why not in COPIED and origin != source:
            hold(db, dataset_id, why, [Place(origin, origin)])


def read_renamed_places(db: sqlite3.Connection) -> dict[str, set[Place]]:
    """Return, for the new name of each restricted folder, the places whose restrictions hold in it."""
    renamed = defaultdict(set)
    for place, source, path in db.execute("SELECT * FROM renamed_places"):
        renamed[place].add(Place(source, path))
    return dict(renamed)


def add_renamed_place(db: sqlite3.Connection, folder: str, earlier: Iterable[Place]) -> None:
    db.executemany("INSERT OR IGNORE INTO renamed_places VALUES (?, ?, ?)", [(folder, *place) for place in earlier])


def release_folder(db: sqlite3.Connection, folder: str) -> bool:
    """Stop holding what arrives in a renamed folder, and return whether it was one. What it has now stays held."""
    return bool(db.execute("DELETE FROM renamed_places WHERE place = ?", (folder,)).rowcount)


def release(db: sqlite3.Connection, dataset_id: str, versions: Mapping[str, Path | None]) -> None:
    """End a dataset's holds for the given versions, which are checksums with their Parquet files, and for their rows.

    The other versions that it has had stay restricted, and a later one is held again if it has other restricted rows.
    """
    from dlorg.store.fingerprints import remember_released_rows

    db.execute(
        """INSERT OR IGNORE INTO withheld_versions
           SELECT h.dataset, v.checksum, h.source, h.path FROM holds h JOIN versions v USING (dataset)
           WHERE h.dataset = ? AND NOT h.released""",
        (dataset_id,),
    )
    db.execute("UPDATE holds SET released = true WHERE dataset = ?", (dataset_id,))
    for checksum, parquet in versions.items():
        version = (dataset_id, checksum)
        db.execute("DELETE FROM withheld_versions WHERE (dataset, checksum) = (?, ?)", version)
        if db.execute("INSERT OR IGNORE INTO released_versions VALUES (?, ?)", version).rowcount and parquet:
            remember_released_rows(db, dataset_id, parquet)


def list_holds(db: sqlite3.Connection, snapshot: Snapshot, unpublished: Collection[str] = ()) -> list[Hold]:
    """Return what each rule hides away from its own path, among the published datasets and the given ids."""
    found: dict[tuple[str, str], Hold] = {}
    for rule in read_rules(db):
        inside = {key for (key,) in rows_under(db, "datasets", "id", rule)}
        held = [
            (key, why, origin)
            for key, why, origin, released in rows_under(db, "holds", "dataset, why, path, released", rule)
            if not released
        ]
        for key, checksum, origin in rows_under(db, "withheld_versions", "dataset, checksum, path", rule):
            if (shown := snapshot.datasets.get(key)) and shown.checksum == checksum:
                held.append((key, "version", origin))
        for key, why, origin in held:
            if key not in inside and (key in snapshot.paths or key in unpublished):
                (path,) = db.execute("SELECT path FROM datasets WHERE id = ?", (key,)).fetchone()
                entry = Hold(rule=rule, dataset=key, path=snapshot.paths.get(key, path), why=why, origin=origin)
                found.setdefault((rule, entry.path), entry)
        for folder, origin in rows_under(db, "renamed_places", "place, path", rule).fetchall():
            has_files = any(present and source != folder for present, source in _datasets_under(db, folder))
            if has_files and rule not in Place(folder, folder).enclosing:
                found[rule, f"{folder}/"] = Hold(rule=rule, dataset="", path=folder, why="folder", origin=origin)
    return [found[key] for key in sorted(found)]


def _datasets_under(db: sqlite3.Connection, folder: str) -> Iterable[sqlite3.Row]:
    return rows_under(db, "datasets", "present, source", folder)
