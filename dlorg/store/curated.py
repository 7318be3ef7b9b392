"""People's work as of one moment, and what a run takes from it."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from dlorg.records.base import digest
from dlorg.records.catalog import Catalog
from dlorg.records.datasets import Notes
from dlorg.records.people import Version
from dlorg.store.audit import revision, visibility_of
from dlorg.store.collections import read_choices, read_collection_notes
from dlorg.store.groupings import read_groupings
from dlorg.store.identity import accepted_versions
from dlorg.store.notes import read_typed_notes, read_verdicts
from dlorg.store.page_names import place_names, read_page_names, with_names
from dlorg.store.processes import read_processes
from dlorg.store.registry import Registry
from dlorg.store.restrictions import Restrictions
from dlorg.store.snapshot import Snapshot
from dlorg.store.suite_edits import read_suite_edits
from dlorg.store.uploads import read_uploads

# The paths that a run may not know: of datasets that have left the lake, are uploads, or figure in people's work.
MENTIONED_PATHS = """
SELECT id, path FROM datasets WHERE id IN (
    SELECT id FROM datasets WHERE NOT present
    UNION SELECT d.id FROM uploads u CROSS JOIN datasets d ON d.source = u.path
    UNION SELECT dataset FROM notes UNION SELECT dataset FROM members UNION SELECT dataset FROM page_tables
) ORDER BY present, rowid"""


class Curation:
    def __init__(self, registry: Registry, previous: "Curation | None" = None) -> None:
        """The restrictions of `previous` are taken over if no edit since can have changed them."""
        self._registry = registry
        with registry.read() as db, db:
            db.execute("BEGIN")  # one consistent state, whatever is being edited
            self.revision = revision(db)
            self.paths: dict[str, str] = dict(db.execute(MENTIONED_PATHS))
            is_same = previous is not None and visibility_of(previous.revision) == visibility_of(self.revision)
            if previous and is_same and "restrictions" in vars(previous):
                self.restrictions = previous.restrictions
            self.verdicts = read_verdicts(db)
            self.page_names = read_page_names(db)
            self.collection_notes = read_collection_notes(db)
            self.collection_choices = read_choices(db)
            self.suite_edits = read_suite_edits(db)
            self.groupings = read_groupings(db)
            self.processes = read_processes(db)
            self.uploads = read_uploads(db)
            self.notes = self._with_processes(db)
        self.not_copies = {claim.dataset for claim, ok in self.verdicts.items() if claim.kind == "copy" and not ok}

    @cached_property
    def restrictions(self) -> Restrictions:
        """Loaded on first use, since the owner's searches need none. They are never older than the rest."""
        with self._registry.read() as db, db:
            db.execute("BEGIN")
            return Restrictions(db)

    def paths_of(self, ids: Collection[str], snapshot: Snapshot) -> dict[str, str]:
        """Return the paths of some datasets, also of those that a run lacks."""
        return {key: self.paths.get(key, "") for key in ids} | snapshot.paths.many(ids)

    def _with_processes(self, db: sqlite3.Connection) -> dict[str, Notes]:
        """A process describes a dataset only if whoever sees that dataset sees the whole process."""
        descriptions: dict[str, dict[str, None]] = defaultdict(dict)
        for process in self.processes:
            rules = {key: self.restrictions.covering(key) for key in process.inputs + process.outputs}
            needed = set().union(*rules.values())
            for key, own in rules.items():
                if own == needed:
                    descriptions[key][process.description] = None
        return {key: notes.replace(processes=tuple(descriptions[key])) for key, notes in read_typed_notes(db).items()}

    @cached_property
    def digest(self) -> str:
        """Changes with every edit, uploads aside, that would change what a run publishes."""
        rules = {path: sorted(teams) for path, teams in self.restrictions.teams.items()}
        return digest(
            sorted(self.notes.items()),
            rules,
            [name.id for name in self.page_names],
            sorted(self.not_copies),
            self.collection_choices,
            self.suite_edits,
            accepted_versions(self._registry),
        )


def restricted_ids(registry: Registry, snapshot: Snapshot) -> frozenset[str]:
    """Return the ids of the datasets that somebody may not see."""
    with registry.read() as db, db:
        db.execute("BEGIN")
        return Restrictions(db).hidden(frozenset(), snapshot)


def with_page_names(registry: Registry, catalog: Catalog) -> Catalog:
    curation = Curation(registry)
    return with_names(catalog, place_names(curation.page_names, catalog, curation.paths))


def read_versions(registry: Registry, dataset_id: str) -> list[Version]:
    """Newest first."""
    with registry.read() as db:
        rows = db.execute("SELECT * FROM versions WHERE dataset = ? ORDER BY rowid DESC", (dataset_id,))
        return [Version(**row) for row in rows]
