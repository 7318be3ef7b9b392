"""The Python entrance: read what a run published, describe it, and add results."""

import warnings
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dlorg.errors import DlorgError, StaleDataWarning
from dlorg.lake.curator import Curator
from dlorg.lake.exports import ExportKind, export
from dlorg.lake.exports.access import ExportAccess, Exported
from dlorg.lake.groups import Groups
from dlorg.lake.owner import OwnerAccess, OwnerResult
from dlorg.lake.results import running_script, write_frame
from dlorg.lake.view import View
from dlorg.lake.views import Views
from dlorg.records.catalog import Catalog
from dlorg.records.datasets import Dataset
from dlorg.records.discovery import Hit, JoinPlan, Related
from dlorg.records.duplicates import Group
from dlorg.records.filters import SearchFilter
from dlorg.records.people import Process
from dlorg.records.profiles import Check
from dlorg.store.snapshot import Snapshot
from dlorg.store.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

    from dlorg.records.diffs import Diff
    from dlorg.records.expectations import Suite


class Lake:
    """The catalog of a workspace. Each call answers from the newest run and edits, also while a run is under way.

    Whoever can open the workspace can read its files, so nothing is restricted or masked here.
    """

    def __init__(self, workspace: Path | str = ".dlorg") -> None:
        self.workspace = Workspace(workspace)
        self._views = Views(self.workspace).newest()
        self._read_ids: dict[str, None] = {}  # of the datasets read so far

    @property
    def snapshot(self) -> Snapshot:
        """The published run as it is stored, without people's edits."""
        self._views = self._views.newest()
        return self._views.loaded.snapshot

    @property
    def view(self) -> View:
        return self._access().view

    @property
    def edit(self) -> Curator:
        """Edits, logged under the system's user name: `lake.edit.describe("q1.csv", title="Sales")`."""
        return self._access().edit

    def tables(self) -> list[Dataset]:
        """Return every published dataset by path, those that were set aside too."""
        return list(self.view.all_datasets)

    def table(self, path: str) -> Dataset:
        return self.view.table(path)

    def catalog(self) -> Catalog:
        return self.view.catalog

    def groups(self) -> Groups:
        """Return paths by grouping and group: `lake.groups()["Zone"]["raw"] & lake.groups()["Format"]["csv"]`."""
        return self.view.groups

    def search(self, query: str, k: int = 10, within: Collection[str] | None = None, **filters: Any) -> list[Hit]:
        """Find the best `k` datasets for a question, a name or a cell's value, among all or some paths.

        `filters` are the fields of `SearchFilter`: `lake.search("rain", period="2019..2021", place="Ohio")`.
        """
        return self.view.search(query, k, within, SearchFilter(**filters))

    def arrange(self, hits: Sequence[Hit]) -> Catalog:
        """Arrange search hits as a small labelled hierarchy."""
        return self.view.arrange(hits)

    def related(self, path: str, k: int = 10) -> Related:
        """Find the best `k` joins and the best `k` unions for a table."""
        view = self.view
        return view.related(view.id_of(path), k)

    def join(self, *paths: str) -> JoinPlan:
        """Find the best way to join some tables, through any that lie between them."""
        from dlorg.lake.joining import plan_join

        return plan_join(self.view, paths)

    def duplicates(self, path: str, limit: int = 100, offset: int = 0) -> list[Group]:
        """Return a page of a table's groups of duplicate rows, less those that people rejected."""
        view = self.view
        return [group for group, verdict in view.duplicates(view.id_of(path), limit, offset) if verdict is not False]

    def diff(self, path: str, old: int | None = None, new: int | None = None) -> "Diff":
        """Return what changed between two versions, by default the newest and the one before, and what that affects."""
        access = self._access()
        return access.diff(access.view.id_of(path), old, new)

    def failed_checks(self) -> list[tuple[str, Check]]:
        """Return what `dlorg quality` lists: each failed check, late feed and unreadable file, with its path."""
        return self.view.failed_checks()

    def suite(self, path: str) -> "Suite":
        """Return what is expected of a table, in plain words, with the verdicts on its newest version."""
        access = self._access()
        return access.suite(access.view.id_of(path))

    def export_suite(self, path: str, folder: Path | str) -> list[str]:
        """Write a table's suite.json and data.parquet for Great Expectations, and return notes on what they lack."""
        access = self._access()
        return access.export_suite(access.view.id_of(path), Path(folder))

    def processes(self) -> list[Process]:
        return list(self.view.processes.values())

    def read(self, path: str) -> "pd.DataFrame":
        """Return a table's rows, with a `StaleDataWarning` if they are those of its last good version."""
        access = self._access()
        return self._frame(access.read(access.view.id_of(path)))

    def sql(self, query: str) -> "pd.DataFrame":
        """Run DuckDB SQL in which tables are named by their quoted paths: `SELECT * FROM "sales/2024.csv"`."""
        return self._frame(self._access().unconfined_sql(query))

    def save(
        self,
        result: "pd.DataFrame | Path | str",
        name: str,
        description: str,
        *,
        inputs: Sequence[str] | None = None,
        script: str | None = None,
    ) -> Dataset:
        """Add a DataFrame or a file to the lake, and record the process that made it. The next run publishes it.

        By default the inputs are the datasets that this object has read, and the script is the one that is running.
        The result is restricted like its inputs. Saving under the same name again adds a version.
        """
        if not description.strip():
            raise DlorgError(f"say how {name} was made; the description is empty")
        view, curator = self.view, self.edit
        if inputs is None:
            inputs = [view.paths[key] for key in self._read_ids if key in view.paths]
        with curator.draft() as draft:
            if isinstance(result, Path | str):
                draft = Path(result)
            else:
                write_frame(result, name, draft)
            outputs = curator.upload(draft, name, new_version=True, derived_from=inputs)
        self.edit.record_process(description, inputs, outputs, running_script() if script is None else script)
        return self.table(outputs[0])

    def export(
        self,
        kind: ExportKind,
        out: Path | str,
        *,
        show_personal: bool = False,
        show_restricted: bool = False,
        url: str = "",
        publisher: str = "",
    ) -> Exported:
        """Write a DuckDB file, a Data Package or DCAT. By default it has only what every viewer may see.

        `url`, the address of the web catalog, and `publisher` are for DCAT.
        """
        self._views = self._views.newest()
        access = ExportAccess(self._views, show_personal=show_personal, show_restricted=show_restricted)
        return export(access, kind, Path(out), url=url, publisher=publisher)

    def _access(self) -> OwnerAccess:
        self._views = self._views.newest()
        return OwnerAccess(self._views)

    def _frame(self, result: OwnerResult) -> "pd.DataFrame":
        """Convert with Arrow types, which keep whole numbers whole beside a null."""
        import pandas as pd

        self._read_ids |= dict.fromkeys(result.inputs)
        for note in result.notes:
            warnings.warn(note, StaleDataWarning, stacklevel=3)
        return result.table.to_pandas(types_mapper=pd.ArrowDtype)
