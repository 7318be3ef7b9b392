"""Every edit that a person can make, from the web catalog or from Python."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from dlorg.errors import DlorgError, NotFoundError
from dlorg.lake.authorship import attributed
from dlorg.lake.editing import check_lists
from dlorg.lake.groups import BUILT_IN_GROUPINGS
from dlorg.lake.quality_edits import QualityEdits
from dlorg.lake.restricting import RestrictionEdits
from dlorg.lake.upload_edits import UploadEdits
from dlorg.records.collections import ALONE
from dlorg.records.datasets import Notes
from dlorg.records.documentation import Origin
from dlorg.records.people import Claim
from dlorg.settings import describe
from dlorg.store import collections, groupings, notes, page_names, processes

GENERATED = "its generated label"
NOTE_FIELDS = [field for field in Notes.model_fields if field not in ("processes", "origins")]


class Curator(UploadEdits, RestrictionEdits, QualityEdits):
    """Notes, page names, collections, verdicts, groupings and processes, beside the edits of its base classes."""

    def describe(self, path: str, **fields: Any) -> None:
        """Set any of `title`, `description`, `category`, `tags`, `owner` and `columns` (name -> description)."""
        self._describe(path, fields, Origin(kind="person"))

    def describe_as_model(self, path: str, **fields: Any) -> None:
        """Do the same for this person's assistant. The texts are marked as a model's, and replace no person's."""
        self._describe(path, fields, Origin(kind="model"))

    def _describe(self, path: str, fields: dict[str, Any], origin: Origin) -> None:
        dataset = self._view.table(path)
        if unknown := fields.keys() - NOTE_FIELDS:
            raise DlorgError(f"{min(unknown)!r} is not a note; choose from {', '.join(NOTE_FIELDS)}")
        try:
            edited = Notes(**fields)
        except ValidationError as error:
            raise DlorgError(f"cannot describe {path}: {describe(error)}") from None
        self._check_columns(path, edited.columns)
        edited = attributed(edited, origin, dataset)
        with self._annotating("describe" if origin.kind == "person" else "describe by a model", path) as db:
            if collection := self._view.collection(dataset.id):
                old = collections.notes_of(self._curation.collection_notes, path, collection.paths)
                new = collections.CollectionNotes(path, collection.lead, edited)
                collections.write_collection_notes(db, old.path if old else "", new)
            else:
                notes.write_notes(db, dataset.id, edited)

    def split_collection(self, paths: Sequence[str]) -> None:
        """Take tables out of their collection with the next run. Several become a collection of their own.

        For a collection's own path, all its tables stand alone.
        """
        ids = self._ids(paths)
        is_series = len(ids) == len(paths) > 1
        self._choose_collection("split collection", paths, ids, uuid.uuid4().hex if is_series else ALONE)

    def join_collections(self, paths: Sequence[str]) -> None:
        """Make one collection of these tables and collections with the next run."""
        ids = list(dict.fromkeys(self._ids(paths)))
        if len(ids) < 2 or not all(self._view.table(path).columns for path in paths):
            raise DlorgError("a collection needs at least two tables; give their paths, or those of collections")
        self._choose_collection("join collections", paths, ids, uuid.uuid4().hex)

    def reset_collection(self, paths: Sequence[str]) -> None:
        """Take back the splitting and joining of these tables and collections."""
        self._choose_collection("reset collection", paths, self._ids(paths), None)

    def _choose_collection(self, action: str, paths: Sequence[str], ids: list[str], choice: str | None) -> None:
        if not ids:
            raise DlorgError("no table is chosen; give the paths of some")
        with self._editing(action, ", ".join(paths)) as db:
            collections.write_choice(db, ids, choice)

    def rename_page(self, page_id: str, name: str) -> None:
        """An empty name brings back the generated label."""
        catalog, snapshot = self._view.catalog, self._snapshot
        if page_id not in catalog.pages or page_id == catalog.root:
            raise NotFoundError(f"no page {page_id!r} below the top of the catalog; `dlorg export catalog` lists ids")
        if catalog.pages[page_id].of_copies:
            raise DlorgError("a page of copies keeps its name; rename the page above it")
        under = page_names.tables_under(snapshot.catalog)[page_id]
        ids = [key for key, path in snapshot.paths.items() if path in under]
        with self._annotating("rename page", f"{catalog.pages[page_id].label} to {name.strip() or GENERATED}") as db:
            for placed_on, old in self._view.page_names:
                if placed_on == page_id:
                    page_names.remove_page_name(db, old)
            if name := name.strip():
                page_names.add_page_name(db, page_id, name, ids, self._view.paths)

    def judge_join(self, path: str, column: str, other_path: str, other_column: str, confirmed: bool | None) -> None:
        """Confirm or reject a join, in both directions. None takes a verdict back, here and below."""
        one, other = (self._id(path), column), (self._id(other_path), other_column)
        if confirmed is not None:
            self._check_columns(path, [column])
            self._check_columns(other_path, [other_column])
        subject = f"{path} ({column}) with {other_path} ({other_column})"
        self._judge([Claim("join", *one, *other), Claim("join", *other, *one)], confirmed, subject)

    def judge_rows(self, path: str, key: str, confirmed: bool | None) -> None:
        """Confirm or reject the group of duplicate rows that has this key."""
        dataset_id = self._id(path)
        self._judge([Claim("rows", dataset_id, key, dataset_id)], confirmed, path)

    def judge_copy(self, path: str, confirmed: bool | None) -> None:
        """Confirm that a table is a copy of its family's lead, or give it a place of its own."""
        dataset_id = self._id(path)
        self._judge([Claim("copy", dataset_id, "", dataset_id)], confirmed, path)

    def add_grouping(self, name: str, groups: Sequence[str] = (), description: str = "") -> None:
        """Create a grouping, or add groups to one."""
        _check_grouping(name)
        check_lists(groups)
        with self._annotating("add grouping", name) as db:
            groupings.add_groups(db, name, groups, description)

    def remove_grouping(self, name: str, group: str | None = None) -> None:
        """Remove a grouping, or only one of its groups."""
        grouping = self._curation.groupings.get(name)
        if not grouping or (group is not None and group not in self._view.groups[name]):
            raise NotFoundError(f"no such grouping or group: {name} {group or ''}".strip())
        removed = grouping.groups.values() if group is None else [grouping.groups[group]]
        if not all(self._view.known_path(key) for members in removed for key in members):
            raise DlorgError(f"{group or name} also classifies restricted datasets; ask an administrator")
        with self._annotating("remove group" if group else "remove grouping", f"{name}: {group or 'all'}") as db:
            groupings.remove_groups(db, name, group)

    def group(self, paths: Sequence[str], grouping: str, group: str) -> None:
        """Add datasets to a group, which is created if it is new."""
        _check_grouping(grouping)
        with self._annotating("group", f"{grouping}: {group}, {len(paths):,} datasets") as db:
            groupings.join_group(db, grouping, group, self._ids(paths))

    def set_groups(self, path: str, groups: Mapping[str, Sequence[str]]) -> None:
        """In each of the given groupings, put a dataset in exactly the given groups."""
        ids = self._ids([path])
        check_lists(*groups.values())
        with self._annotating("group", path) as db:
            for grouping, names in groups.items():
                _check_grouping(grouping)
                for dataset_id in ids:
                    groupings.leave_grouping(db, grouping, dataset_id)
                for name in names:
                    groupings.join_group(db, grouping, name, ids)

    def record_process(self, description: str, inputs: Sequence[str], outputs: Sequence[str], script: str = "") -> int:
        """Record that the outputs were made from the inputs, and return the process's id."""
        if not description.strip() or not outputs:
            raise DlorgError("a process needs a description and at least one output")
        with self._annotating("record process", ", ".join(outputs)) as db:
            return processes.add_process(db, description, script, self._user, self._ids(inputs), self._ids(outputs))

    def remove_process(self, process_id: int) -> None:
        if process_id not in self._view.processes:
            raise NotFoundError(f"no process {process_id}")
        process = self._view.processes[process_id]
        outputs = ", ".join(filter(None, map(self._view.known_path, process.outputs)))
        with self._annotating("remove process", f"{process.description} ({outputs})") as db:
            processes.remove_process(db, process_id)

    def _judge(self, claims: list[Claim], confirmed: bool | None, subject: str) -> None:
        verb = {True: "confirm", False: "reject", None: "reopen"}[confirmed]
        with self._annotating(f"{verb} {claims[0].kind}", subject) as db:
            notes.write_verdict(db, claims, confirmed)

    def _check_columns(self, path: str, names: Iterable[str]) -> None:
        if unknown := set(names) - {column.name for column in self._view.table(path).columns}:
            raise DlorgError(f"{path} has no column {min(unknown)!r}")


def _check_grouping(name: str) -> None:
    if not name.strip() or "=" in name or name.title() in BUILT_IN_GROUPINGS:
        raise DlorgError(f"{name!r} cannot name a grouping; avoid = and the built-in {', '.join(BUILT_IN_GROUPINGS)}")
