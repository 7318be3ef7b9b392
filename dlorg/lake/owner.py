"""The access of whoever can open the workspace's files anyway: commands and `dlorg.Lake`. No website may use it."""

import getpass
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dlorg.errors import DlorgError
from dlorg.lake.access import Access
from dlorg.lake.views import Views
from dlorg.records.people import Clearance, User
from dlorg.store.workspace import Workspace

if TYPE_CHECKING:
    import pyarrow as pa

    from dlorg.settings.web import WebSettings

ROWS_PER_BATCH = 2048
DATA_DOCS_PAGES = 200  # those of tables that failed a check come first, then those with people's own expectations


class OwnerResult(NamedTuple):
    table: "pa.Table"
    inputs: list[str]  # dataset ids
    notes: list[str]


class OwnerAccess(Access):
    """Sees everything unmasked. Edits are logged under the system's user name; reading is not logged."""

    def __init__(self, views: Views) -> None:
        super().__init__(views, User(name=_system_user(), role="administrator"), mask_personal=False, sandbox=None)

    @classmethod
    def of(cls, folder: Path) -> "OwnerAccess":
        workspace = Workspace(folder)
        if not workspace.registry.file.exists():
            workspace.published()  # it names the remedy
        return cls(Views(workspace))

    def objections(self, *, with_warnings: bool) -> list[str]:
        """Count what stands against the published run, for a CI job."""
        from dlorg.alerts.gate import objections

        return objections(self._scope.loaded.snapshot, with_warnings=with_warnings)

    def read(self, dataset_id: str) -> OwnerResult:
        import pyarrow as pa
        import pyarrow.parquet as pq

        dataset = self.view.readable(dataset_id)
        if dataset.members or dataset.table.is_sampled:
            table = pa.Table.from_batches(self._batches(dataset))
        else:
            with pq.ParquetFile(dataset.parquet) as file:
                table = file.read()
        return OwnerResult(table, [dataset_id], self._notes([dataset], masks=False))

    def unconfined_sql(self, text: str) -> OwnerResult:
        """Run any statements, which can reach whatever this process can."""
        from dlorg.lake.queries import attach_files, explained_errors, with_table_list
        from dlorg.sql import connect

        query, datasets = self._query(text)
        with connect() as db, explained_errors():
            attach_files(db, query.tables)
            if (result := db.sql(with_table_list(db, query))) is None:
                raise DlorgError("the SQL gives no rows; end it with a SELECT")
            return OwnerResult(result.to_arrow_table(), [d.id for d in datasets], self._notes(datasets, masks=False))

    def stream_sql(self, text: str) -> tuple[Iterator[Sequence[str | None]], list[str]]:
        """Run one SELECT under the sandbox's rules, without its limits. Return a header and all rows, and notes."""
        from dlorg.lake.queries import attach_files, explained_errors, lock_down, select, with_table_list
        from dlorg.sql import connect

        query, datasets = self._query(text)

        def lines() -> Iterator[Sequence[str | None]]:
            # DuckDB would otherwise spill into the working folder, which may be the lake.
            with connect(temp_directory="") as db, explained_errors():
                attach_files(db, query.tables)
                lock_down(db, [table.parquet for table in query.tables if table.parquet])
                result = select(db, with_table_list(db, query))
                texts = result.project(", ".join(f"#{n}::VARCHAR" for n in range(1, len(result.columns) + 1)))
                batches = iter(texts.to_arrow_reader(ROWS_PER_BATCH))
                first = list(islice(batches, 1))  # before the header, so that a failed query prints nothing
                yield result.columns
                for batch in chain(first, batches):
                    yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

        return lines(), self._notes(datasets, masks=False)

    def export_suite(self, dataset_id: str, folder: Path) -> list[str]:
        """Write suite.json and data.parquet, and return notes on what they lack."""
        from dlorg.quality.expectations.gx_json import is_as_exported

        files = [self.download_suite(dataset_id, "json"), self.download_suite(dataset_id, "parquet")]
        notes, earlier = list(files[0].notes), folder / files[0].name
        folder.mkdir(parents=True, exist_ok=True)
        if earlier.exists() and not is_as_exported(earlier.read_bytes()):
            spare = next(name for n in count(1) if not (name := folder / f"suite.edited-{n}.json").exists())
            notes.append(f"The edited suite.json that was there is now {earlier.rename(spare).name}")
        for file in files:
            with (folder / file.name).open("wb") as out:
                out.writelines(file.content)
        return notes

    def write_data_docs(self, folder: Path) -> int:
        """Write a page for each table that every viewer may see, and return how many were too many."""
        from dlorg.quality.expectations.data_docs import write_data_docs

        public = self._cleared(Clearance(teams=frozenset(), personal=False))
        ranked = sorted(
            (not failures, not any(c.rule.startswith("expect_") for c in d.checks), d.path, d.id, failures)
            for d in public.view.datasets(brief=True)
            if d.parquet and d.profile_folder
            for failures in [[check.message for check in d.checks if not check.passed]]
        )
        write_data_docs(((public.suite(key), failures) for *_, key, failures in ranked[:DATA_DOCS_PAGES]), folder)
        return max(0, len(ranked) - DATA_DOCS_PAGES)


class OwnerGateway:
    """The way into a lake for an assistant that the owner starts. Its SQL runs in the sandbox, like a visitor's."""

    def __init__(self, folder: Path, settings: "WebSettings", user_name: str | None) -> None:
        from dlorg.lake.sandbox import Sandbox

        self._views = Views(Workspace(folder)).newest()
        self._settings, self._user_name, self._sandbox = settings, user_name, Sandbox(settings)

    def admit(self) -> Access:
        """Return the access of the named user's assistant, or of the owner's, to the newest run."""
        self._views = views = self._views.newest()
        access = Access(views, self._user(), mask_personal=self._settings.mask_personal, sandbox=self._sandbox)
        return access.for_assistant(mask_personal=self._settings.mask_personal_in_mcp)

    def close(self) -> None:
        self._sandbox.close()

    def _user(self) -> User:
        from dlorg.store.accounts import Accounts

        if self._user_name is None:
            return User(name=_system_user(), role="administrator")
        for user in Accounts(self._views.workspace.registry).users():
            if user.name.casefold() == self._user_name.casefold():
                if user.disabled:
                    raise DlorgError(f"{user.name} is disabled; `dlorg users enable` lets them in again")
                return user
        raise DlorgError(f"there is no user {self._user_name!r}; `dlorg users list` names them")


def _system_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "owner"
