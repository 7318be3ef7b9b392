"""The datasets that one reader may see, each under people's edits and without what is masked."""

import gc
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import cached_property
from heapq import merge, nsmallest

from dlorg.documentation.lineage import dependencies
from dlorg.documentation.screen import cited_files, described_tables
from dlorg.errors import DlorgError, NotFoundError, RemovedError
from dlorg.feeds.lateness import late_feeds
from dlorg.lake.collections import Member, VisibleCollection
from dlorg.lake.definitions import with_open_definition
from dlorg.lake.edits import (
    names_any_file,
    pending_uploads,
    with_collection_notes,
    with_column_notes,
    with_typed_notes,
)
from dlorg.lake.lazy import LazyMapping
from dlorg.lake.loaded import LoadedSnapshot
from dlorg.lake.masking import masked
from dlorg.lake.visible import visible_run
from dlorg.records.datasets import Dataset
from dlorg.records.documentation import Dependency
from dlorg.records.duplicates import Group
from dlorg.records.people import Claim, Clearance, Process
from dlorg.records.profiles import Check
from dlorg.records.tables import DEFINITION
from dlorg.report.advice import is_unreadable
from dlorg.store.curated import Curation
from dlorg.store.namesakes import told_apart
from dlorg.store.snapshot import MEMBERS, title_key


class DatasetView:
    """`paths` and `ids` map ids and paths to each other, in order of path and with unpublished uploads last."""

    def __init__(self, loaded: LoadedSnapshot, curation: Curation, clearance: Clearance) -> None:
        self.clearance = clearance
        self._loaded, self._snapshot, self._curation = loaded, loaded.snapshot, curation
        self._run = visible_run(loaded, curation, clearance.teams)
        self._uploads = pending_uploads(loaded, curation)
        self._pending = {key: dataset for key, dataset in self._uploads.items() if key not in self._run.hidden}
        self._pending_ids = {dataset.path: key for key, dataset in self._pending.items()}
        self.faults = self._run.faults  # what `Attention` found, kept for all who see the same datasets
        self.paths = LazyMapping(self._find_path, lambda: self._all_paths)
        self.ids = LazyMapping(self._find_id, lambda: self._all_paths.values())

    @property
    def published(self) -> datetime:
        return self._snapshot.run.published

    @property
    def pending(self) -> Collection[str]:
        """The ids of uploads that no run has seen yet."""
        return self._pending.keys()

    @property
    def rows(self) -> int:
        return self._run.rows + sum(dataset.rows for dataset in self._pending.values() if dataset.usable)

    @property
    def readable_paths(self) -> list[str]:
        return self._run.readable_paths

    def id_of(self, path: str) -> str:
        if key := self._find_id(path):
            return key
        known = (*self._all_paths.values(), *(collection.path for collection in self._run.collections))
        part = path.casefold().removeprefix("./")
        fitting = nsmallest(3, (one for one in known if part and part in one.casefold()), key=len)
        remedy = f"did you mean {' or '.join(fitting)}?" if fitting else "`dlorg tables` lists the paths"
        raise NotFoundError(f"no table {path!r} in the catalog; {remedy}")

    def path_of(self, dataset_id: str) -> str:
        if path := self._find_path(dataset_id):
            return path
        if path := self.known_path(dataset_id):
            raise RemovedError(f"{path} was removed from the lake; its notes are kept in case it comes back")
        raise NotFoundError("there is no such dataset, or it is restricted to a team that you are not in")

    def known_path(self, dataset_id: str) -> str | None:
        """Return the path of a dataset that the reader may see, also if it has left the lake."""
        if dataset_id in self._run.hidden:
            return None
        return self._find_path(dataset_id) or self._curation.paths.get(dataset_id)

    def dataset(self, dataset_id: str) -> Dataset:
        self.path_of(dataset_id)
        if collection := self.collection(dataset_id):
            return with_column_notes(with_collection_notes(collection, self._curation))
        return self._shown(self._pending.get(dataset_id) or self._loaded.dataset(dataset_id))

    def table(self, path: str) -> Dataset:
        return self.dataset(self.id_of(path))

    def datasets(self, *, brief: bool = False) -> Iterator[Dataset]:
        """Stream every dataset and collection, by path. If `brief`, only those with personal columns have a profile."""
        records = self._snapshot.brief_datasets if brief else self._snapshot.datasets
        shared_titles = self._snapshot.shared_titles()
        tables = (
            self._shown(dataset, may_have_namesake=title_key(dataset) in shared_titles)
            for _, dataset in records.stream(self._run.paths)
        )
        collections = sorted(self._run.collections, key=lambda collection: collection.path)
        return merge(tables, (self.dataset(one.id) for one in collections), key=lambda dataset: dataset.path)

    @cached_property
    def all_datasets(self) -> tuple[Dataset, ...]:
        """What `datasets` streams, kept for as long as this view is."""
        is_collecting = gc.isenabled()
        gc.disable()  # it would walk the growing list again and again, which doubles the time
        try:
            return tuple(self.datasets())
        finally:
            if is_collecting:
                gc.enable()

    def collection(self, dataset_id: str) -> VisibleCollection | None:
        """Return the collection that has this id, if it is one's."""
        return self._run.collection(dataset_id)

    def collection_of(self, dataset_id: str) -> VisibleCollection | None:
        """Return the collection of which a table is a member."""
        ids = self._snapshot.lookup(MEMBERS).keys_of(dataset_id) if dataset_id in self.paths else []
        return self.collection(ids[0]) if ids else None

    def listed_path(self, path: str) -> str:
        """Return the path under which the catalog lists a dataset, which for a member is its collection's."""
        return collection.path if (collection := self.collection_of(self.ids.get(path, ""))) else path

    def members(self, dataset_id: str) -> list[Member]:
        self.path_of(dataset_id)
        members = collection.members if (collection := self.collection(dataset_id)) else []
        # A warning may be about a hidden table alone.
        warned = {m.id for m in members if m.has_warnings and self.dataset(m.id).summary.has_warnings}
        return [member.replace(has_warnings=member.id in warned) for member in members]

    def table_ids(self, dataset_id: str) -> list[str]:
        """Return the ids of a collection's members, or that of any other dataset itself."""
        return list(collection.paths) if (collection := self.collection(dataset_id)) else [dataset_id]

    def lead_id(self, dataset_id: str) -> str:
        """Return the id of the member that stands for a collection, or that of any other dataset itself."""
        return collection.lead if (collection := self.collection(dataset_id)) else dataset_id

    def with_warnings(self) -> list[Dataset]:
        """List the datasets that failed a check, by path. A late feed is a failed check of its newest dataset."""
        hidden, late = self._run.hidden, late_feeds(self._snapshot)
        found = (self.dataset(key) for key in {*self._snapshot.flagged("has_warnings"), *late} if key not in hidden)
        found = (d.replace(checks=(*d.checks, late[d.id])) if d.id in late else d for d in found)
        shown = (dataset.without_checks_on(hidden) for dataset in found)
        failing = (d for d in shown if not all(check.passed for check in d.checks))
        return sorted(failing, key=lambda dataset: dataset.path)

    def failed_checks(self) -> list[tuple[str, Check]]:
        """List the failed checks, each with its dataset's path. A dataset that cannot be read fails `unreadable`."""
        set_aside = (self.dataset(key) for key in self._snapshot.flagged("set_aside") if key not in self._run.hidden)
        failed = [
            (dataset.path, Check(rule="unreadable", passed=False, action="quarantine", message=dataset.reason))
            for dataset in filter(is_unreadable, set_aside)
        ]
        failed += [(d.path, check) for d in self.with_warnings() for check in d.checks if not check.passed]
        return sorted(failed, key=lambda found: found[0])

    def may_tell(self, check: Check) -> bool:
        """Tell whether a check's message is about no dataset that is hidden."""
        return self._run.hidden.isdisjoint(check.others)

    def shown_checks(self, dataset_id: str, checks: list[Check]) -> list[Check]:
        """Return those of a dataset's checks that `dataset` would show, without loading it where that can be spared."""
        if dataset_id in self._run.screen.altered or not all(map(self.may_tell, checks)):
            return list(self.dataset(dataset_id).checks)
        return checks

    def described_by(self, dataset_id: str) -> list[str]:
        """List the paths of the tables that a file describes."""
        self.path_of(dataset_id)
        return sorted(filter(None, map(self._find_path, described_tables(self._snapshot, dataset_id))))

    def documentation(self, dataset_id: str) -> list[str]:
        """List the ids of the files that describe a table."""
        self.path_of(dataset_id)
        return sorted(filter(self._find_path, cited_files(self._snapshot, self.lead_id(dataset_id))), key=self.path_of)

    def dependencies(self, dataset_id: str) -> list[Dependency]:
        """List what a dbt project makes a table from, and what it makes from the table."""
        return dependencies(self._snapshot, self.dataset(dataset_id), self._run.screen.hidden)

    def readable(self, dataset_id: str) -> Dataset:
        """Return the dataset, if it has rows to read."""
        dataset = self._usable(dataset_id)
        if dataset_id in self._pending:
            raise DlorgError(f"{dataset.path} can be read once a run has published it; `dlorg run` starts one")
        if not dataset.has_rows:
            raise DlorgError(f"{dataset.path} is not a table")
        collection = self.collection(dataset_id)
        for folder in {file.parent for file, _ in collection.files} if collection else [dataset.folder]:
            self._loaded.workspace.check_entry(folder, dataset.path)
        return dataset

    def masked_columns(self, dataset_id: str) -> tuple[str, ...]:
        return () if self.clearance.personal else self.dataset(dataset_id).personal_columns

    def sees_whole(self, source: str, checksum: str) -> bool:
        """Tell whether neither a file nor any sheet of this version of it is hidden."""
        teams = self.clearance.teams
        if not self._run.screen.descriptors.isdisjoint(self._snapshot.ids_in([source])):
            return False
        return teams is None or self._curation.restrictions.allows_file(source, checksum, teams)

    def unrefreshed_since(self, dataset: Dataset) -> datetime | None:
        """Return when a dataset was last refreshed, if its source has been out of reach since."""
        return next((outage.since for outage in self._snapshot.run.outages if outage.source == dataset.origin), None)

    def teams(self, dataset_id: str) -> list[list[str]]:
        """List the teams of each restriction that covers a dataset."""
        self.path_of(dataset_id)
        rules = self._curation.restrictions
        return [sorted(rules.teams[place]) for place in sorted(rules.covering(dataset_id))]

    def upload_is_published(self, dataset_id: str) -> bool | None:
        """Tell whether a run has read the newest version of an upload. None means that the dataset is no upload."""
        source = self.dataset(dataset_id).source
        return next((self._loaded.has_published(u) for u in self._curation.uploads if u.path == source), None)

    def copy_verdict(self, dataset_id: str) -> bool | None:
        self.path_of(dataset_id)
        return self._curation.verdicts.get(Claim("copy", dataset_id, "", dataset_id))

    def duplicates(
        self, dataset_id: str, limit: int, offset: int = 0, *, identical: bool = False
    ) -> list[tuple[Group, bool | None]]:
        """Return a page of the groups of duplicate rows, or of `identical` ones, each with any verdict."""
        from dlorg.dedup.table import read_groups

        dataset, hidden = self.dataset(dataset_id), self.masked_columns(dataset_id)
        if folder := dataset.duplicates_folder:
            self._loaded.workspace.check_entry(folder, dataset.path)
        groups = read_groups(dataset, folder, limit, offset, identical=identical) if folder else []
        return [
            # A key is a hash of the values, against which guesses could be checked.
            (
                group.mask(hidden).replace(key="") if hidden else group,
                self._curation.verdicts.get(Claim("rows", dataset_id, group.key, dataset_id)),
            )
            for group in groups
        ]

    @cached_property
    def processes(self) -> dict[int, Process]:
        """Those whose datasets the reader may all see. A script that could tell of more is left empty."""
        shown = [p for p in self._curation.processes if all(map(self.known_path, p.inputs + p.outputs))]
        hidden = [*self._run.hidden_paths, *(d.path for key, d in self._uploads.items() if key in self._run.hidden)]
        return {
            p.id: p.replace(script="") if self._may_quote_masked(p) or names_any_file(p.script, hidden) else p
            for p in shown
        }

    def _may_quote_masked(self, process: Process) -> bool:
        ends = process.inputs + process.outputs
        return not self.clearance.personal and any(key not in self.paths or self.masked_columns(key) for key in ends)

    def _find_path(self, dataset_id: str) -> str | None:
        if dataset := self._pending.get(dataset_id):
            return dataset.path
        if path := self._loaded.path_of(dataset_id):
            return None if dataset_id in self._run.hidden else path
        return collection.path if (collection := self.collection(dataset_id)) else None

    def _find_id(self, path: str) -> str | None:
        key = self._pending_ids.get(path) or self._loaded.id_of(path)
        if key is None and (key := self._snapshot.collection_id_of(path)):
            return key if self.collection(key) else None
        return None if key in self._run.hidden else key

    @cached_property
    def _all_paths(self) -> dict[str, str]:
        pending = {key: dataset.path for key, dataset in self._pending.items()}
        return self._run.paths | pending if pending else self._run.paths

    def _usable(self, dataset_id: str) -> Dataset:
        dataset = self.dataset(dataset_id)
        if not dataset.usable:
            raise DlorgError(f"{dataset.path} was set aside: {dataset.reason}")
        return dataset

    def _shown(self, dataset: Dataset, *, may_have_namesake: bool = True) -> Dataset:
        dataset = self._run.screen.dataset(dataset)
        if dataset.family or dataset.id in self._curation.notes:
            dataset = dataset.replace(notes=with_typed_notes(dataset, self._curation), family=self._run.family(dataset))
        dataset = with_column_notes(dataset)
        if may_have_namesake:
            dataset = told_apart(dataset, self._snapshot, self._run.hidden)
        if DEFINITION in dataset.table.facts:
            dataset = with_open_definition(dataset, self._run.hidden_paths, self.clearance.personal)
        return dataset if self.clearance.personal else masked(dataset)
