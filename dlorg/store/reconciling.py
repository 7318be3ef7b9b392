"""Fit a restored registry to the workspace that it is about to enter.

Rules, releases and people's work come from the backup. What the workspace has learned since of where restricted
rows went is kept, because its runs still show those datasets.
"""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from dlorg.errors import DamagedError
from dlorg.records.datasets import Dataset
from dlorg.store import fingerprints
from dlorg.store.identity import known_sightings, store_sightings
from dlorg.store.registry import Registry
from dlorg.store.restrictions import read_rules
from dlorg.store.screening import UNREADABLE, Screening
from dlorg.store.sightings import Sighting, match
from dlorg.store.snapshot import Snapshot
from dlorg.store.workspace import Workspace


def reconcile(restored: Registry, workspace: Workspace) -> None:
    snapshots: list[Snapshot] = []
    with suppress(DamagedError):  # then no run can be shown either
        snapshots = [workspace.snapshot(run_id) for run_id in workspace.run_ids()]
    with workspace.registry.read() as live:
        local = {old.id: old for old in _all_sightings(live)}
        local_rules = read_rules(live)
    for dataset in _each_version(snapshots):  # in case the registry is what was lost
        if dataset.id not in local:
            local[dataset.id] = Sighting.of(dataset, b"")._replace(present=dataset.id in snapshots[-1].paths)
    if not local:
        return
    with restored.read() as db:
        db.execute("ATTACH ? AS live", (str(workspace.registry.file),))
        with db:
            db.execute("BEGIN")
            _adopt_ids(db, list(local.values()))
            vouched_for = {tuple(row) for row in db.execute("SELECT dataset, checksum FROM main.versions")}
            has_news = read_rules(db).keys() - local_rules.keys() or _has_other_fingerprints(db)
            _keep_datasets(db, local)
            _keep_holds(db)
            _keep_fingerprints(db)
            _hide_later_uploads(db)
            if has_news:
                _screen_published(db, snapshots, vouched_for)


def _all_sightings(db: sqlite3.Connection) -> list[Sighting]:
    return known_sightings(db, [key for (key,) in db.execute("SELECT id FROM main.datasets")])


def _each_version(snapshots: Sequence[Snapshot]) -> Iterator[Dataset]:
    """Yield each version of a dataset that a kept run shows, the newest run's first."""
    done = set()
    for snapshot in reversed(snapshots):
        for dataset in snapshot.datasets.values():
            if (version := (dataset.id, dataset.checksum)) not in done:
                done.add(version)
                yield dataset


def _uploaded_paths(db: sqlite3.Connection) -> set[str]:
    return {path for (path,) in db.execute("SELECT path FROM main.uploads WHERE NOT retired")}


def _adopt_ids(db: sqlite3.Connection, local: Sequence[Sighting]) -> None:
    """Move people's work over to the ids under which a workspace that was built anew knows the same datasets."""
    restored = {old.id: old for old in _all_sightings(db)}
    strangers = [new for new in local if new.present and new.id not in restored]
    local_ids, elsewhere = {new.id for new in local}, _uploaded_paths(db) - {new.source for new in strangers}
    candidates = [old for old in restored.values() if old.id not in local_ids and old.source not in elsewhere]
    pairs = [(old.id, strangers[position].id) for position, old in match(strangers, candidates).items()]
    db.execute("PRAGMA defer_foreign_keys = ON")
    db.execute("CREATE TEMP TABLE renamed (old TEXT PRIMARY KEY, new TEXT)")
    db.executemany("INSERT INTO renamed VALUES (?, ?)", pairs)
    references = db.execute(
        """SELECT t.name, k."from" FROM main.sqlite_schema t, pragma_foreign_key_list(t.name) k
           WHERE t.type = 'table' AND k."table" = 'datasets'"""
    ).fetchall()
    for table, column in [*references, ("datasets", "id")]:
        db.execute(f'UPDATE main."{table}" SET "{column}" = new FROM renamed WHERE "{column}" = old')


def _keep_datasets(db: sqlite3.Connection, local: Mapping[str, Sighting]) -> None:
    """Record the datasets as the workspace last saw them, as if one run had brought all changes since the backup."""
    db.execute("CREATE TEMP TABLE backed_up AS SELECT rowid AS number, dataset, checksum FROM main.versions")
    db.execute("CREATE INDEX temp.backed_up_versions ON backed_up (dataset, checksum)")
    uploaded = _uploaded_paths(db)
    seen = [new for new in local.values() if new.present]
    known = [old for old in _all_sightings(db) if old.id in local or old.source not in uploaded]
    store_sightings(db, seen, known)
    db.executemany(
        """INSERT OR IGNORE INTO main.datasets (id, path, source, part, checksum, layout, present, screened)
           VALUES (?, ?, ?, ?, ?, ?, false, false)""",
        [old[:6] for old in local.values()],
    )
    # The workspace's own record of a version has its size and time, which a sighting from a registry lacks.
    db.execute(
        """DELETE FROM main.versions WHERE rowid NOT IN (SELECT number FROM backed_up)
           AND (dataset, checksum) IN (SELECT dataset, checksum FROM live.versions)"""
    )
    db.execute(
        """INSERT INTO main.versions SELECT * FROM live.versions v
           WHERE NOT EXISTS (SELECT 1 FROM backed_up WHERE dataset = v.dataset AND checksum = v.checksum)"""
    )
    db.execute(
        "UPDATE main.datasets SET screened = false WHERE id IN (SELECT id FROM live.datasets WHERE NOT screened)"
    )


def _keep_holds(db: sqlite3.Connection) -> None:
    """Keep the workspace's holds. One counts as released only if the backup has that release too."""
    db.execute(
        """REPLACE INTO main.holds SELECT dataset, why, source, path, theirs.released AND coalesce(ours.released, false)
           FROM live.holds theirs LEFT JOIN main.holds ours USING (dataset, why, source, path)
           WHERE ours.released IS NOT false"""
    )
    for table in ("withheld_versions", "renamed_places"):
        db.execute(f"INSERT OR IGNORE INTO main.{table} SELECT * FROM live.{table}")


def _has_other_fingerprints(db: sqlite3.Connection) -> bool:
    query = "SELECT * FROM main.fingerprinted_versions EXCEPT SELECT * FROM live.fingerprinted_versions"
    return bool(db.execute(query).fetchone())


def _keep_fingerprints(db: sqlite3.Connection) -> None:
    query = """SELECT dataset, names, cells FROM live.fingerprints f WHERE NOT released AND NOT EXISTS (
                   SELECT 1 FROM main.fingerprints WHERE dataset = f.dataset AND cells = f.cells AND NOT released)"""
    for key, names, cells in db.execute(query):
        fingerprints.add_block(db, key, fingerprints.as_block(names, cells), index_all=True)
    db.execute("INSERT OR IGNORE INTO main.fingerprinted_versions SELECT * FROM live.fingerprinted_versions")


def _hide_later_uploads(db: sqlite3.Connection) -> None:
    """Hide the uploads that the backup lacks, which runs may still show, and keep their rules for copies of them."""
    db.execute(
        """INSERT OR IGNORE INTO main.unrestored_versions
           SELECT * FROM (SELECT d.id, u.checksum FROM live.uploads u JOIN live.datasets d ON d.source = u.path
                          UNION SELECT * FROM live.unrestored_versions) later
           WHERE NOT EXISTS (SELECT 1 FROM main.uploads u JOIN main.datasets d ON d.source = u.path
                             WHERE d.id = later.id AND u.checksum = later.checksum)"""
    )
    db.execute(
        """INSERT OR IGNORE INTO main.restrictions SELECT * FROM live.restrictions WHERE path IN (
               WITH later AS (SELECT * FROM main.datasets WHERE id IN (SELECT dataset FROM main.unrestored_versions)
                                                          AND source NOT IN (SELECT path FROM main.uploads))
               SELECT path FROM later UNION SELECT source FROM later)"""
    )


def _screen_published(db: sqlite3.Connection, snapshots: Sequence[Snapshot], vouched_for: set[tuple]) -> None:
    """Screen what runs published without the backup's rules. Only versions that the backup knew count as open."""
    known: dict[str, Dataset] = {}
    unknown = []
    for dataset in _each_version(snapshots):
        if (dataset.id, dataset.checksum) in vouched_for:
            known.setdefault(dataset.id, dataset)
        else:
            unknown.append(Sighting.of(dataset, b""))
    screening = Screening(db, {}, known, (key for key, dataset in known.items() if dataset.table.is_sampled))
    for snapshot in snapshots:
        screening.remember_published(snapshot)
    for new in unknown:
        with suppress(*UNREADABLE):  # the run that rebuilds a damaged table screens it
            screening.hold_copies([new])
