"""What an export may hold. It leaves the workspace, so by default that is what every viewer may see."""

from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from dlorg.lake.owner import OwnerAccess
from dlorg.lake.views import Views
from dlorg.records.base import Record
from dlorg.records.datasets import Dataset
from dlorg.records.people import Clearance
from dlorg.records.tables import Column
from dlorg.store.history import refuse_inside_sources

if TYPE_CHECKING:
    import pyarrow as pa


class Exported(Record):
    """The numbers of datasets that an export has, and of those that it lacks in whole or in part."""

    datasets: int
    restricted: int
    without_personal_columns: int = 0


class ExportAccess(OwnerAccess):
    def __init__(self, views: Views, *, show_personal: bool, show_restricted: bool) -> None:
        super().__init__(views)
        self._whole = self._cleared(self._clearance)
        self._clearance = Clearance(teams=None if show_restricted else frozenset(), personal=show_personal)
        self.is_confidential = show_personal or show_restricted

    @property
    def lake_name(self) -> str:
        return PurePosixPath(self._scope.loaded.snapshot.run.request.lake).name or "lake"

    def check_target(self, out: Path) -> None:
        refuse_inside_sources(self._views.workspace, out)

    @property
    def web_url(self) -> str:
        """The address of the web catalog, as far as the published run's settings tell."""
        web = self._scope.loaded.snapshot.settings.web
        return f"http://{web.names[0] if web.names else 'localhost'}:{web.port}{web.base_path}"

    def tables(self) -> list[Dataset]:
        """List the tables and collections that have rows to read, by path."""
        return [dataset for dataset in self.view.datasets(brief=True) if dataset.has_rows]

    def columns(self, dataset: Dataset) -> list[Column]:
        """Masked columns are left out, since another tool would count and join their masks as values."""
        masked = () if self._clearance.personal else dataset.personal_columns
        return [column for column in dataset.columns if column.name not in masked]

    def rows(self, dataset: Dataset) -> "Iterator[pa.RecordBatch]":
        """Yield at least one batch, with the table's `columns`."""
        names = [column.name for column in self.columns(dataset)]
        return (batch.select(names) for batch in self._batches(self.view.readable(dataset.id)))

    def remarks(self, dataset: Dataset) -> list[str]:
        """Say where the exported rows are not those of the lake's files."""
        remarks = [f"{note}." for note in self._notes([dataset], masks=False)]
        if not self._clearance.personal and dataset.personal_columns:
            remarks.append(f"Personal columns are left out: {', '.join(dataset.personal_columns)}.")
        return remarks

    def count(self, tables: Sequence[Dataset], *, with_rows: bool) -> Exported:
        """Count what an export of these tables has. One `with_rows` lacks a table whose columns are all left out."""
        return Exported(
            datasets=sum(not with_rows or bool(self.columns(table)) for table in tables),
            restricted=len(self._whole.view.paths) - len(self.view.paths),
            without_personal_columns=sum(with_rows and len(self.columns(t)) < len(t.columns) for t in tables),
        )
