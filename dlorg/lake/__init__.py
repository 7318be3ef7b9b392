"""The Python entrance: read what a run published, describe it, and add results."""

import getpass
from collections.abc import Collection, Sequence
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from dlorg.errors import DlorgError
from dlorg.lake.curator import Curator
from dlorg.lake.groups import Groups
from dlorg.lake.loaded import LoadedSnapshot
from dlorg.lake.results import running_script, write_frame
from dlorg.lake.view import View
from dlorg.records.catalog import Catalog
from dlorg.records.datasets import Dataset
from dlorg.records.discovery import Hit, Related
from dlorg.records.duplicates import Group
from dlorg.records.people import Clearance, Process, User
from dlorg.store.audit import revision
from dlorg.store.curated import Curation
from dlorg.store.snapshot import Snapshot
from dlorg.store.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

EVERYTHING = Clearance()


class Views:
    """The views of one run, made anew after each edit."""

    def __init__(self, loaded: LoadedSnapshot) -> None:
        self.loaded = loaded
        self.made: dict[Clearance, View] = {}
        self._curation = Curation(loaded.workspace.registry)
        self._lock = Lock()

    def get(self, clearance: Clearance) -> View:
        registry = self.loaded.workspace.registry
        with registry.read() as db:
            latest = revision(db)
        with self._lock:
            if latest != self._curation.revision:
                self._curation, self.made = Curation(registry), {}
            if clearance not in self.made:
                self.made = self.made | {clearance: View(self.loaded, self._curation, clearance)}
            return self.made[clearance]


class Lake:
    """The catalog of a workspace. Each call answers from the newest run and edits, also while a run is under way.

    Whoever can open the workspace can read its files, so nothing is restricted or masked here.
    """

    def __init__(self, workspace: Path | str = ".dlorg") -> None:
        self.workspace = Workspace(workspace)
        self._views = Views(LoadedSnapshot(self.workspace, self.workspace.published()))
        self._read_ids: dict[str, None] = {}  # ids of the datasets read so far

    @property
    def loaded(self) -> LoadedSnapshot:
        if self.workspace.current_id() != self._views.loaded.snapshot.id:
            self._views = Views(LoadedSnapshot(self.workspace, self.workspace.published(), self._views.loaded))
        return self._views.loaded

    @property
    def snapshot(self) -> Snapshot:
        """The published run as it is stored, without people's edits."""
        return self.loaded.snapshot

    @property
    def view(self) -> View:
        _ = self.loaded
        return self._views.get(EVERYTHING)

    @property
    def edit(self) -> Curator:
        """Edits, logged under the system's user name: `lake.edit.describe("q1.csv", title="Sales")`."""
        view = self.view
        return Curator(view, User(name=getpass.getuser(), role="administrator"), view.loaded, view.curation)

    def tables(self) -> list[Dataset]:
        """Every published dataset by path, those that were set aside too."""
        view = self.view
        return [dataset for dataset in view.tables if dataset.path not in view.pending]

    def table(self, path: str) -> Dataset:
        return self.view.table(path)

    def catalog(self) -> Catalog:
        return self.view.catalog

    def groups(self) -> Groups:
        """Paths by grouping and group: `lake.groups()["Zone"]["raw"] & lake.groups()["Format"]["csv"]`."""
        return self.view.groups

    def search(self, query: str, k: int = 10, within: Collection[str] | None = None) -> list[Hit]:
        """The best `k` datasets for a question, a file or column name, or a cell's value, among all or some paths."""
        return self.view.search(query, k, within)

    def arrange(self, hits: Sequence[Hit]) -> Catalog:
        """Search hits as a small labelled hierarchy."""
        return self.view.arrange(hits)

    def related(self, path: str, k: int = 10) -> Related:
        """The best `k` joins and the best `k` unions for a table."""
        return self.view.related(path, k)

    def duplicates(self, path: str, limit: int = 100, offset: int = 0) -> list[Group]:
        """A page of a table's groups of duplicate rows, less those that people rejected."""
        return [group for group, confirmed in self.view.duplicates(path, limit, offset) if confirmed is not False]

    def processes(self) -> list[Process]:
        return list(self.view.processes.values())

    def read(self, path: str) -> "pd.DataFrame":
        import pyarrow.parquet as pq

        dataset = self.view.readable(path)
        self._read_ids[dataset.id] = None
        with pq.ParquetFile(dataset.parquet) as file:
            return _frame(file.read())

    def sql(self, query: str) -> "pd.DataFrame":
        """Run DuckDB SQL in which tables are named by their quoted paths: `SELECT * FROM "sales/2024.csv"`."""
        import duckdb

        from dlorg.sql import connect, literal, quote

        with connect() as db:
            for dataset in self.view.named_in(query):
                db.execute(f"CREATE VIEW {quote(dataset.path)} AS FROM read_parquet({literal(dataset.parquet)})")
                self._read_ids[dataset.id] = None
            try:
                if (result := db.sql(query)) is None:
                    raise DlorgError("the SQL gives no rows; end it with a SELECT")
                return _frame(result.to_arrow_table())
            except duckdb.Error as error:
                raise DlorgError(f"the SQL failed: {' '.join(str(error).partition('LINE ')[0].split())}") from None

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


def _frame(table: "pa.Table") -> "pd.DataFrame":
    """Arrow types keep whole numbers whole beside a null."""
    import pandas as pd

    return table.to_pandas(types_mapper=pd.ArrowDtype)
