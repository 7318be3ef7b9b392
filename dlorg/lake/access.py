"""One person's access to a lake. Front ends get all that they show from here, and change nothing in another way.

An `Access` comes from `Gateway`, for whoever proves who they are, or is an `OwnerAccess`. There is no default.
"""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Literal, NamedTuple

from dlorg.errors import DlorgError, ForbiddenError
from dlorg.lake.curator import Curator
from dlorg.lake.originals import Originals, VersionEntry
from dlorg.lake.view import View
from dlorg.lake.views import Scope, Views
from dlorg.records.datasets import Dataset
from dlorg.records.duplicates import MASK
from dlorg.records.people import Clearance, Role, User
from dlorg.secret_blocks import secret_in
from dlorg.store.audit import log

if TYPE_CHECKING:
    import pyarrow as pa

    from dlorg.lake.attention import Attention
    from dlorg.lake.people import Account, Administration
    from dlorg.lake.queries import Query
    from dlorg.lake.recent import Change
    from dlorg.lake.rows import Rows
    from dlorg.lake.sandbox import Answer, Sandbox
    from dlorg.lake.stacking import Stack
    from dlorg.records.diffs import Diff
    from dlorg.records.expectations import Suite

ANONYMOUS = User(name="anonymous", role="viewer")

Format = Literal["csv", "parquet", "original"]


class Download(NamedTuple):
    name: str
    content: Iterator[bytes]
    notes: list[str]  # what the reader must know to trust it


class Access:
    """Checks the role, hides, masks and writes the audit log. It answers from one state, so make one per request."""

    def __init__(self, views: Views, user: User, *, mask_personal: bool, sandbox: "Sandbox | None") -> None:
        self.user = user
        self._views, self._sandbox, self._registry = views, sandbox, views.workspace.registry
        self._clearance = Clearance(
            teams=None if user.may("administrator") else frozenset(user.teams),
            personal=user.may("editor") or not mask_personal,
        )

    @property
    def is_anonymous(self) -> bool:
        return self.user is ANONYMOUS

    def require(self, role: Role) -> None:
        """Refuse early, such as before a form is shown. Each action checks for itself as well."""
        self.user.require(role)

    @property
    def view(self) -> View:
        """The datasets, catalog, search and relations, less what is hidden from this person."""
        return self._scope.view

    def renewed(self) -> "Access":
        """Return an access that shows the edits made since this one was first used."""
        return self._cleared(self._clearance)

    def for_assistant(self, *, mask_personal: bool) -> "Access":
        """Return the access of this person's AI assistant. It sends on what it reads, so an editor's is masked too."""
        return self._cleared(self._clearance._replace(personal=self._clearance.personal and not mask_personal))

    @property
    def edit(self) -> Curator:
        """Edits in this person's name. It needs an editor, and those of restrictions an administrator."""
        view, loaded, curation = self._scope
        return Curator(view, self.user, loaded, curation)

    @property
    def account(self) -> "Account":
        from dlorg.lake.people import Account

        if self.is_anonymous:
            raise ForbiddenError("this needs an account; log in")
        return Account(self._registry, self.user)

    @property
    def administration(self) -> "Administration":
        from dlorg.lake.people import Administration

        return Administration(self._registry, self.user, lambda: self._scope)

    @cached_property
    def attention(self) -> "Attention":
        """The faults of the datasets that this person may see, and the state of their sources."""
        from dlorg.lake.attention import Attention

        return Attention(self._scope)

    def recent_changes(self) -> "list[Change]":
        from dlorg.lake.recent import recent_changes

        return recent_changes(self._scope)

    @property
    def workspace_folder(self) -> str:
        """Where Python finds the workspace on the server. Anonymous visitors are not told."""
        return "" if self.is_anonymous else str(self._views.workspace.root)

    def preview(self, dataset_id: str, limit: int) -> "Rows":
        """Return a table's first rows. Those of a large table are the first of its sample."""
        from dlorg.lake.rows import Rows

        dataset = self.view.readable(dataset_id)
        with closing(self._batches(dataset, limit)) as batches:
            batch = next(batches)
        notes = [f"These rows are from a sample of {dataset.path}, not its first ones"] * dataset.table.is_sampled
        return Rows.of(batch, dataset.rows > len(batch), notes + self._notes([dataset], masks=True))

    def download(self, dataset_id: str, kind: Format, version: int | None = None) -> Download:
        """Return the table as dlorg read it, or the file as it was saved. Only an upload has other versions."""
        from dlorg.lake.rows import as_csv, as_parquet

        dataset = self.view.dataset(dataset_id)
        source = PurePosixPath(dataset.source.replace("*", "all") if dataset.members else dataset.source)
        is_stale = dataset.stale and version is None
        stem = " ".join(
            filter(None, (source.stem, dataset.table.part * (kind != "original"), "(last good version)" * is_stale))
        )
        if kind == "original":
            content = self._originals.read(dataset, version)
            found = Download(stem + source.suffix, content, self._notes([dataset] * is_stale, masks=False))
        else:
            content = (as_csv if kind == "csv" else as_parquet)(self._batches(self.view.readable(dataset_id)))
            found = Download(f"{stem}.{kind}", content, self._notes([dataset], masks=True))
        self._log("download", f"{dataset.path} as {kind}")
        return found

    def text(self, dataset_id: str) -> str:
        """Return the start of a text file, such as a README, if this person could download it; otherwise nothing."""
        dataset = self.view.dataset(dataset_id)
        if text := self._originals.text(dataset):
            self._log("read", dataset.path)
        return text

    def original_refusal(self, dataset_id: str) -> str:
        """Say why this person cannot download the dataset's file itself; empty if they can."""
        dataset = self.view.dataset(dataset_id)
        return self._originals.refusal(dataset, dataset.checksum)

    def versions(self, dataset_id: str) -> list[VersionEntry]:
        return self._originals.versions(self.view.dataset(dataset_id))

    def diff(self, dataset_id: str, old: int | None = None, new: int | None = None) -> "Diff":
        """Compare two versions by their numbers, by default the newest with the one before."""
        from dlorg.lake.diffs import Differ

        return Differ(self._scope).diff(dataset_id, old, new)

    def suite(self, dataset_id: str) -> "Suite":
        """Return what is expected of a table, with the verdicts on its newest version."""
        from dlorg.lake.suites import VisibleSuite

        return VisibleSuite(self._scope, dataset_id).suite

    def download_suite(self, dataset_id: str, kind: Literal["json", "parquet"]) -> Download:
        """Return the suite as Great Expectations saves one, or the rows that its verdicts are about."""
        from dlorg.lake.suite_files import rows_file, suite_file
        from dlorg.lake.suites import VisibleSuite

        visible = VisibleSuite(self._scope, dataset_id)
        if kind == "json":
            content, notes = suite_file(visible)
            return Download("suite.json", iter([content]), notes)
        self._views.workspace.check_entry(visible.judged.folder, visible.dataset.path)
        self._log("download", f"{visible.dataset.path} for its suite")
        notes = [f"These rows are a sample of {visible.dataset.path}"] * visible.judged.table.is_sampled
        return Download("data.parquet", rows_file(visible), notes)

    def sql(self, text: str) -> "Rows":
        """Run one SELECT in the sandbox, over the tables that this person may see."""
        from dlorg.lake.rows import Rows

        answer, notes = self._ask_sandbox(text)
        return Rows.of(answer.table, answer.truncated, notes)

    def sql_csv(self, text: str) -> Download:
        """Do the same for a CSV file. A result that the row limit would cut short is refused."""
        from dlorg.lake.rows import as_csv, batches_of

        (table, truncated, _), notes = self._ask_sandbox(text)
        if truncated:
            raise DlorgError(f"the result has more than {len(table):,} rows; add a LIMIT, or download the tables")
        return Download("query.csv", as_csv(batches_of(table)), notes)

    def _cleared(self, clearance: Clearance) -> "Access":
        access = Access(self._views, self.user, mask_personal=True, sandbox=self._sandbox)
        access._clearance = clearance
        return access

    @cached_property
    def _scope(self) -> Scope:
        return self._views.scope(self._clearance)

    @property
    def _originals(self) -> Originals:
        return Originals(self._scope)

    def _ask_sandbox(self, text: str) -> "tuple[Answer, list[str]]":
        assert self._sandbox, "the owner's SQL runs in the owner's own process"
        query, datasets = self._query(text)
        # The log gets the tables and not the text, which may quote personal values.
        self._log("query", ", ".join(dataset.path for dataset in datasets))
        answer = self._sandbox.run(query._replace(passwords=self._passwords(datasets)))
        return answer, self._notes(datasets, masks=answer.read_masked)

    def _passwords(self, datasets: list[Dataset]) -> dict[str, str]:
        """Load the Prefect blocks that these tables need, if they are read in place. The sandbox reports a lack."""
        sources, found = self._scope.loaded.snapshot.settings.sources, {}
        for origin in {d.origin for d in datasets if d.table.is_sampled or d.members}.intersection(sources):
            with suppress(DlorgError):
                if block := sources[origin].password_block:
                    found[block] = secret_in(block)
        return found

    def _query(self, text: str) -> "tuple[Query, list[Dataset]]":
        """Find the tables that a query names."""
        from dlorg.lake.dotted_names import find_dotted
        from dlorg.lake.queries import Query, SqlTable, names_in, shows_tables

        view = self.view
        named = [(view.ids[name], quoted) for name, quoted in dict.fromkeys(names_in(text)) if name in view.ids]
        dotted = find_dotted(text, self._scope.loaded.snapshot.settings.sources, view.ids)
        named += [(view.ids[path], True) for path in dotted]
        # An unreadable dataset gets its explanation only where the query surely means it.
        keys = dict.fromkeys(key for key, quoted in named if quoted or view.dataset(key).has_rows)
        datasets = [view.readable(key) for key in keys]
        tables = [
            SqlTable(
                d.path,
                str(d.parquet or ""),
                view.masked_columns(d.id),
                self._stack(d),
                dotted.get(d.path, ()),
                not self._clearance.personal,
            )
            for d in datasets
        ]
        return Query(text, tables, view.readable_paths if shows_tables(text) else None), datasets

    def _batches(self, dataset: Dataset, size: int | None = None) -> "Generator[pa.RecordBatch, None, None]":
        """Return all rows, or refuse at once. Batches of a given `size` are for a preview, so a sample will do."""
        from dlorg.lake.rows import read_batches
        from dlorg.lake.stacking import check_stack, read_stack

        masked = self.view.masked_columns(dataset.id)
        if stack := self._stack(dataset):
            if not size:
                check_stack(stack)
            return read_stack(stack._replace(is_preview=bool(size)), masked, size)
        assert dataset.parquet
        if dataset.table.is_sampled and not size:
            from dlorg.lake.in_place import open_rows, read_large

            (rows := open_rows(dataset.path, dataset.parquet, is_screened=not self._clearance.personal)).check()
            return read_large(rows, masked)
        return read_batches(dataset.parquet, masked, size)

    def _stack(self, dataset: Dataset) -> "Stack | None":
        from dlorg.lake.stacking import Stack

        if not (collection := self.view.collection(dataset.id)):
            return None
        members = zip(collection.files, collection.members, strict=True)
        files = [(str(file), names, list(member.values.values())) for (file, names), member in members]
        columns, slot_types = [c.name for c in dataset.columns], [c.type for c in collection.slot_columns]
        return Stack(columns, slot_types, files, is_screened=not self._clearance.personal)

    def _notes(self, datasets: list[Dataset], *, masks: bool) -> list[str]:
        """Say where rows are not those of the lake's files."""
        members = [member for dataset in datasets for member in self.view.members(dataset.id)]
        notes = [
            f"{d.path} is the last good version, since the newest was set aside: {d.reason}"
            for d in (*datasets, *(self.view.dataset(member.id) for member in members if member.set_aside))
            if d.stale
        ]
        notes += filter(None, map(self.attention.omission, datasets))
        notes += [
            f"{d.path} has not been refreshed since {since:%Y-%m-%d %H:%M} UTC, as its source is out of reach"
            for d in datasets
            if (since := self.view.unrefreshed_since(d))
        ]
        return notes + [
            f"Masked in {d.path}: {', '.join(masked)}. Each value reads {MASK}, also to filters, joins and counts"
            for d in datasets
            if masks and (masked := self.view.masked_columns(d.id))
        ]

    def _log(self, action: str, subject: str) -> None:
        log(self._registry, self.user.name, action, subject)
