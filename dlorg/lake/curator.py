"""Every edit that a person can make, from the web catalog or from Python."""

import shutil
import sqlite3
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dlorg.errors import DlorgError, NotFoundError
from dlorg.lake.groups import BUILT_IN_GROUPINGS
from dlorg.lake.loaded import LoadedSnapshot
from dlorg.lake.view import View
from dlorg.records.collections import ALONE
from dlorg.records.datasets import Notes
from dlorg.records.people import Claim, User
from dlorg.settings import describe
from dlorg.store import collections, groupings, holds, notes, page_names, processes, restrictions, uploads
from dlorg.store.accounts import Accounts
from dlorg.store.audit import editing
from dlorg.store.curated import Curation

GENERATED = "its generated label"
NOTE_FIELDS = [field for field in Notes.model_fields if field != "processes"]


class Curator:
    """Edits in one person's name. Datasets are given by path, and must be in that person's view."""

    def __init__(self, view: View, user: User, loaded: LoadedSnapshot, curation: Curation) -> None:
        user.require("editor")
        self._view, self._person, self._user = view, user, user.name
        self._workspace, self._snapshot, self._curation = loaded.workspace, loaded.snapshot, curation

    def describe(self, path: str, **fields: Any) -> None:
        """Set any of `title`, `description`, `category`, `tags`, `owner` and `columns` (name -> description)."""
        dataset = self._view.table(path)
        if unknown := fields.keys() - NOTE_FIELDS:
            raise DlorgError(f"{min(unknown)!r} is not a note; choose from {', '.join(NOTE_FIELDS)}")
        try:
            edited = Notes(**fields)
        except ValidationError as error:
            raise DlorgError(f"cannot describe {path}: {describe(error)}") from None
        self._check_columns(path, edited.columns)
        with self._annotating("describe", path) as db:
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
        _check_lists(groups)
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
        _check_lists(*groups.values())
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

    def upload(
        self,
        file: Path | str,
        name: str | None = None,
        *,
        new_version: bool = False,
        teams: Collection[str] = (),
        derived_from: Sequence[str] = (),
    ) -> list[str]:
        """Add a file, and return the paths of its datasets.

        A name that is taken gets a number, unless the file is a `new_version`; older versions are kept either way.
        The file is restricted to `teams`, if given, and like every dataset that it is `derived_from`.
        """
        from dlorg.lake.uploading import NewVersion, read_file

        path = uploads.upload_path(name or Path(file).name)
        _check_lists(teams)
        if not self._person.may("administrator") and not set(teams) <= set(self._person.teams):
            raise DlorgError("an upload can be restricted only to teams that you are in")
        inputs = self._ids(derived_from)
        if not Path(file).is_file():
            raise DlorgError(f"{file} is no file; give the path of one")
        if new_version and teams:
            raise DlorgError(f"a new version of {path} keeps its restrictions; leave out the teams")
        workspace = self._workspace
        with self.draft() as draft, workspace.lock("uploads"), workspace.registry.read() as reader:
            path = path if new_version else uploads.unused_path(reader, path)
            self._check_whole_file(path)
            shutil.copyfile(file, draft)
            with read_file(workspace, self._snapshot, draft, path) as found:
                uploads.check_new_version(reader, path, found.tables)
                kept = uploads.keep_file(workspace.files, draft)
                version = NewVersion(reader, self._snapshot, found.sightings(path, kept.name))
                with self._editing("upload", _upload_subject(path, teams, derived_from)) as db:
                    if teams:
                        restrictions.restrict(db, path, teams)
                    version.store(db, inputs)
                    uploads.add_upload(db, path, kept, found.tables, self._user)
                version.remember(reader)
        return [new.path for new in version.seen]

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """Yield a place for a file on its way in."""
        with uploads.draft_folder(self._workspace.files) as folder:
            yield folder / "file"

    def retire(self, path: str) -> None:
        """Take an upload out of the catalog with the next run. Its files and notes are kept."""
        source = self._view.table(path).source
        if source not in {upload.path for upload in self._curation.uploads}:
            raise DlorgError(f"{path} is no current upload; a file of the lake leaves the catalog when it is deleted")
        self._check_whole_file(source)
        with self._editing("retire upload", source) as db:
            uploads.retire_upload(db, source)

    def restrict(self, path: str, teams: Collection[str], *, ahead: bool = False) -> list[str]:
        """Show a folder, file or sheet only to these teams and to administrators, and return what deserves a word.

        A mistyped path would leave the data open, so one that covers nothing is refused, unless `ahead` of its data.
        """
        from dlorg.lake.uploading import apply_new_rule

        self._person.require("administrator")
        _check_lists(teams)
        path = path.removeprefix("./").rstrip("/")
        if path in self._view.ids and self._view.table(path).members:
            raise DlorgError(f"{path} is a collection; restrict its folder, or its tables one by one")
        if not path or not (ahead or self._has_datasets(path)):
            raise DlorgError(f"no dataset lies at or under {path!r}; give a path inside the lake, as search shows it")
        with self._editing("restrict", f"{path} to {_audience(teams)}") as db:
            earlier = restrictions.read_rules(db).get(path)
            restrictions.restrict(db, path, teams)
        apply_new_rule(self._workspace, self._snapshot)
        staffed = {team for user in Accounts(self._workspace.registry).users() for team in user.teams}
        remarks = [f"Nobody is in the team {team!r} yet." for team in sorted(set(teams) - staffed)]
        if earlier is not None and earlier != set(teams):
            remarks.append(f"This replaces the restriction of {path} to {_audience(earlier)}.")
        return remarks

    def lift(self, path: str) -> None:
        self._person.require("administrator")
        if path not in self._curation.restrictions.teams:
            raise NotFoundError(f"there is no restriction on {path!r}")
        with self._editing("lift restriction", path) as db:
            restrictions.lift(db, path)

    def release(self, path: str) -> None:
        """Free one dataset, with the rows that it has now, from the restrictions of other places than its own.

        For the new name of a restricted folder, stop holding the files that arrive in it.
        """
        from dlorg.lake.uploading import read_unpublished

        self._person.require("administrator")
        if path not in self._view.ids:
            with self._editing("release folder", path) as db:
                if not holds.release_folder(db, path.rstrip("/")):
                    raise NotFoundError(f"{path!r} is no dataset and no held folder; the Restrictions page lists both")
            return
        dataset = self._view.table(path)
        if dataset.members:
            raise DlorgError(f"{path} is a collection; release its tables one by one")
        waiting = [upload for upload in self._curation.uploads if upload.path == dataset.source]
        with read_unpublished(self._workspace, self._snapshot, waiting) as unpublished:
            versions = {dataset.checksum: dataset.parquet}
            versions |= {new.checksum: new.parquet for new in unpublished if new.id == dataset.id}
            with self._editing("release", path) as db:
                holds.release(db, dataset.id, versions)

    def _editing(self, action: str, subject: str) -> AbstractContextManager[sqlite3.Connection]:
        return editing(self._workspace.registry, self._user, action, subject)

    def _annotating(self, action: str, subject: str) -> AbstractContextManager[sqlite3.Connection]:
        """Start an edit that has no bearing on who sees what."""
        return editing(self._workspace.registry, self._user, action, subject, keeps_visibility=True)

    def _ids(self, paths: Iterable[str]) -> list[str]:
        """Return the datasets' ids, with those of its members in the place of a collection."""
        _check_lists(paths)
        return [key for path in paths for key in self._view.table_ids(self._view.id_of(path))]

    def _id(self, path: str) -> str:
        """Return the id under which a verdict is kept. For a collection, that is its lead's."""
        return self._view.lead_id(self._view.id_of(path))

    def _judge(self, claims: list[Claim], confirmed: bool | None, subject: str) -> None:
        verb = {True: "confirm", False: "reject", None: "reopen"}[confirmed]
        with self._annotating(f"{verb} {claims[0].kind}", subject) as db:
            notes.write_verdict(db, claims, confirmed)

    def _check_columns(self, path: str, names: Iterable[str]) -> None:
        if unknown := set(names) - {column.name for column in self._view.table(path).columns}:
            raise DlorgError(f"{path} has no column {min(unknown)!r}")

    def _check_whole_file(self, source: str) -> None:
        """Refuse to change an upload of which this person could not see all, before or after."""
        if (teams := self._view.clearance.teams) is None:
            return
        if not self._curation.restrictions.allows_place(source, teams):
            raise DlorgError(f"{source} is restricted to teams that you are not in; ask an administrator")
        with self._workspace.registry.read() as db:
            versions = [upload for upload in uploads.read_uploads(db, source) if not upload.unreadable]
        if versions and not self._view.sees_whole(source, versions[-1].checksum):
            raise DlorgError(f"part of {source} is restricted; ask an administrator")

    def _has_datasets(self, path: str) -> bool:
        with self._workspace.registry.read() as db:
            ids = restrictions.rows_under(db, "datasets", "id", path)
            if path in self._view.ids or any(key in self._view.paths for (key,) in ids):
                return True
        # After a rollback, the catalog shows folders that the lake no longer has.
        return bool(self._snapshot.ids_in([path])) or any(known.startswith(f"{path}/") for known in self._view.ids)


def _audience(teams: Collection[str]) -> str:
    return ", ".join(sorted(teams)) or "administrators"


def _upload_subject(path: str, teams: Collection[str], derived_from: Sequence[str]) -> str:
    limits = [f"restricted to {_audience(teams)}"] if teams else []
    limits += [f"restricted like {', '.join(derived_from)}"] if derived_from else []
    return ", ".join([path, *limits])


def _check_lists(*lists: Iterable[str]) -> None:
    """Refuse a text where a list belongs, since it would be taken for a list of its letters."""
    for names in lists:
        if isinstance(names, str):
            raise DlorgError(f"{names!r} stands where a list belongs; write [{names!r}]")


def _check_grouping(name: str) -> None:
    if not name.strip() or "=" in name or name.title() in BUILT_IN_GROUPINGS:
        raise DlorgError(f"{name!r} cannot name a grouping; avoid = and the built-in {', '.join(BUILT_IN_GROUPINGS)}")
