"""Which dataset a table is: ids that survive new versions, moves and renames, and the holds that these bring."""

import json
import sqlite3
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate

from dlorg.records.datasets import Dataset
from dlorg.records.tables import PART_SEPARATOR
from dlorg.store import holds
from dlorg.store.registry import Registry
from dlorg.store.restrictions import Place, read_rules, rows_under
from dlorg.store.row_samples import sample_rows
from dlorg.store.screening import Screening
from dlorg.store.sightings import Sighting, match

_KNOWN = """SELECT id, path, source, part, checksum, layout, coalesce(cells, x''), present
            FROM datasets LEFT JOIN samples ON dataset = id"""


def identify(
    registry: Registry,
    found: Iterable[tuple[Dataset, bytes]],
    is_unchanged: Callable[[str], bool],
    published: Mapping[str, Dataset],
    large: Iterable[str] = (),
) -> list[str]:
    """Return the ids of the datasets that a run has read, each given with its `sample_rows`.

    `is_unchanged` tells whether a source is still there but was not read; all others that were not found have gone.
    `large` are the ids of the published tables of which only a sample is kept.
    On return the restrictions hold for what was found. After a kill, calling it again finishes the work.
    """
    seen = [Sighting.of(dataset, sample) for dataset, sample in found]
    with registry.write() as db:
        # An upload may have come since the run listed its sources.
        unlisted = {path for (path,) in db.execute("SELECT path FROM uploads WHERE NOT retired")}
        unlisted -= {new.source for new in seen}
        present = db.execute("SELECT id, source FROM datasets WHERE present")
        ids = [key for key, source in present if not is_unchanged(source) and source not in unlisted]
        known = known_sightings(db, ids, seen)
        seen = with_ids(seen, known, published)
        store_sightings(db, seen, known)
    with registry.read() as db:
        db.execute("PRAGMA synchronous = NORMAL")  # many small transactions follow; the last one flushes them all
        if read_rules(db):
            unscreened = {key for (key,) in db.execute("SELECT id FROM datasets WHERE NOT screened")}
            screening = Screening(db, {new.id: new for new in seen}, published, large)
            screening.remember_restricted()
            screening.hold_copies(new for new in seen if new.id in unscreened)
    with registry.write() as db:
        done = [(new.id, new.checksum) for new in seen]
        db.executemany("UPDATE datasets SET screened = true WHERE id = ? AND checksum = ? AND NOT screened", done)
    return [new.id for new in seen]


def known_sightings(db: sqlite3.Connection, ids: Sequence[str], seen: Sequence[Sighting] = ()) -> list[Sighting]:
    """Return the datasets with these ids, and the absent ones that may be back as one of `seen`; the oldest first."""
    rows = db.execute(
        f"""{_KNOWN} WHERE datasets.rowid IN (
                SELECT d.rowid FROM json_each(?) j JOIN datasets d ON d.id = j.value
                UNION SELECT d.rowid FROM json_each(?) j JOIN datasets d ON d.source = j.value WHERE NOT present
                UNION SELECT d.rowid FROM json_each(?) j JOIN datasets d ON d.checksum = j.value WHERE NOT present)
            ORDER BY present, datasets.rowid""",
        [json.dumps(list(some)) for some in (ids, {s.source for s in seen}, {s.checksum for s in seen} - {""})],
    )
    return [Sighting(*row) for row in rows]


def with_ids(seen: Sequence[Sighting], known: Sequence[Sighting], published: Mapping[str, Dataset]) -> list[Sighting]:
    """Give each sighting the id of the known dataset that it is, or a new one."""
    paths = {new.path for new in seen}
    matched = match(seen, [old if old.path in paths else _with_sample(old, published) for old in known])
    return [new._replace(id=matched[n].id if n in matched else uuid.uuid4().hex[:12]) for n, new in enumerate(seen)]


def store_sightings(db: sqlite3.Connection, seen: Sequence[Sighting], known: Sequence[Sighting]) -> None:
    """Record where datasets are now, and the holds that follow. The known datasets that were not seen have gone."""
    before = {old.id: old for old in known}
    moves = [(before[new.id], new) for new in seen if new.id in before and before[new.id].place != new.place]
    ids = {new.id for new in seen}
    gone = [old for old in known if old.present and old.id not in ids]
    rules = read_rules(db)
    renamed = _renamed_folders(db, moves, set(rules)) if rules else []

    db.executemany("UPDATE datasets SET present = false WHERE id = ?", [(old.id,) for old in gone])
    for new in seen:
        _store(db, new, before.get(new.id))
    for old, new in moves:
        holds.hold(db, new.id, "moved", [old.place])
    for folder, new_name, places in renamed:
        if not any(present and key in before for key, present in rows_under(db, "datasets", "id, present", folder)):
            holds.add_renamed_place(db, new_name, places)
    # A sheet that was renamed or split has gone too, as far as the other new sheets of its file go.
    _hold_arrivals(db, seen, before, [*gone, *(old for old, new in moves if old.source == new.source)], set(rules))


def _with_sample(old: Sighting, published: Mapping[str, Dataset]) -> Sighting:
    """Sample a dataset that was last seen before samples were kept, if its rows are still at hand."""
    if old.sample or not old.present or not (dataset := published.get(old.id)):
        return old
    try:
        return old._replace(sample=sample_rows(dataset.parquet))
    except (OSError, ValueError):
        return old


def _store(db: sqlite3.Connection, new: Sighting, old: Sighting | None) -> None:
    is_new_version = old is None or old.checksum != new.checksum
    # The same bytes give other rows once a setting has corrected how they are read.
    has_new_rows = old is None or is_new_version or old.layout != new.layout or old.sample not in (b"", new.sample)
    if old is None or has_new_rows or not old.present or old.place != new.place:
        db.execute(
            """INSERT INTO datasets (id, path, source, part, checksum, layout, present, screened)
               VALUES (?1, ?2, ?3, ?4, ?5, ?6, true, false)
               ON CONFLICT (id) DO UPDATE SET path = ?2, source = ?3, part = ?4, checksum = ?5, layout = ?6,
                   screened = screened AND present AND NOT ?7, present = true""",
            (*new[:6], has_new_rows),
        )
    if new.sample and (old is None or old.sample != new.sample):
        db.execute("REPLACE INTO samples VALUES (?, ?)", (new.id, new.sample))
    if is_new_version and new.checksum:
        db.execute(
            "INSERT INTO versions VALUES (?, ?, ?, ?, ?)", (new.id, new.checksum, new.size, new.rows, new.modified)
        )
    elif has_new_rows and new.sample:
        db.execute("DELETE FROM fingerprinted_versions WHERE (dataset, checksum) = (?, ?)", (new.id, new.checksum))


def _renamed_folders(
    db: sqlite3.Connection, moves: Sequence[tuple[Sighting, Sighting]], rules: set[str]
) -> list[tuple[str, str, set[Place]]]:
    """Return each restricted folder whose files moved to a folder that did not exist, with it and what restricts it."""
    pairs = {
        (folder, new.source.removesuffix(rest))
        for old, new in moves
        for folder in Place(old.source, old.source).enclosing[:-1]
        if new.source.endswith(rest := old.source.removeprefix(folder))
    }
    earlier = holds.read_renamed_places(db) if pairs else {}
    found = []
    for folder, new_name in sorted(pairs):
        place = Place(folder, folder)
        places = {place}.union(*(earlier.get(path, ()) for path in place.enclosing))
        is_restricted = any(rules.intersection(place.enclosing) for place in places)
        if is_restricted and not any(present for (present,) in rows_under(db, "datasets", "present", new_name)):
            found.append((folder, new_name, places))
    return found


def _hold_arrivals(
    db: sqlite3.Connection,
    seen: Sequence[Sighting],
    before: Mapping[str, Sighting],
    gone: Sequence[Sighting],
    rules: set[str],
) -> None:
    """Hold what arrives in a renamed folder, a held file or a restricted sheet, or in place of a restricted table."""
    renamed = holds.read_renamed_places(db)
    # One place for each rule, by what a new table may have in common with the one that has gone.
    replaced: dict[tuple[str, str], dict[str, Place]] = defaultdict(dict)
    for old in gone if rules else ():
        places = {rule: place for place in holds.places_of(db, old.id) for rule in rules.intersection(place.enclosing)}
        replaced["source", old.source] |= places
        if old.has_columns:
            replaced["layout", old.layout] |= places
    known_sources = {new.source for new in seen if new.id in before} | {old.source for old in before.values()}
    for new in seen:
        earlier = before.get(new.id)
        if renamed:
            stayed = earlier.place.enclosing if earlier else ()
            for path in set(new.place.enclosing).difference(stayed):
                holds.hold(db, new.id, "folder", renamed.get(path, ()))
        if earlier and earlier.present:
            continue
        if new.source in known_sources:
            holds.inherit_in_file(db, new.id, new.source)
        sheets = accumulate(new.path.split(PART_SEPARATOR)[:-1], lambda start, more: start + PART_SEPARATOR + more)
        restricted = [sheet for sheet in sheets if sheet in rules and len(sheet) > len(new.source)]
        holds.hold(db, new.id, "replaced", [Place(new.source, sheet) for sheet in restricted])
        if replaced:
            places = replaced["layout", new.layout] | replaced["source", new.source]
            holds.hold(db, new.id, "replaced", [places[rule] for rule in places.keys() - set(new.place.enclosing)])


def accept_version(db: sqlite3.Connection, dataset_id: str, checksum: str) -> None:
    db.execute("UPDATE datasets SET accepted = ? WHERE id = ?", (checksum, dataset_id))


def accepted_versions(registry: Registry) -> dict[str, str]:
    """The checksums of the versions that people declared the new normal, by dataset id."""
    with registry.read() as db:
        return dict(db.execute("SELECT id, accepted FROM datasets WHERE accepted IS NOT NULL ORDER BY id"))
