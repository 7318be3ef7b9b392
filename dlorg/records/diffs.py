"""What changed between two versions of a dataset, and what that may affect."""

from datetime import datetime
from typing import Any, Literal

from dlorg.records.base import Record
from dlorg.records.tables import ColumnType


class KeptVersion(Record):
    """A version whose rows are still in the workspace."""

    number: int  # 1 for the first that dlorg saw
    checksum: str  # empty for a reader from whom values are masked
    modified: datetime
    rows: int
    is_published: bool  # the catalog shows it
    is_quarantined: bool  # it is the newest, and was set aside


class ColumnChange(Record):
    change: Literal["added", "removed", "renamed", "retyped"]
    name: str  # in the later version, unless it was removed
    type: ColumnType
    old_name: str = ""
    old_type: ColumnType | None = None

    @property
    def text(self) -> str:
        if self.change == "renamed":
            return f"{self.old_name} was renamed to {self.name}"
        if self.change == "retyped":
            return f"{self.name} changed from {self.old_type} to {self.type}"
        return f"{self.name} was {self.change}"


class ChangedRow(Record):
    key: dict[str, Any]
    before: dict[str, Any]  # only the cells that differ, by their columns' later names
    after: dict[str, Any]


class RowChanges(Record):
    """Rows are compared in the columns that both versions have."""

    key: tuple[str, ...] = ()  # by which rows were matched; without one, a changed row is a removed and an added one
    added: int
    removed: int
    changed: int = 0
    unchanged: int
    repeated: int = 0  # those of the added rows that are further copies of a row which was there
    changed_by_column: dict[str, int] = {}  # the most first
    added_examples: tuple[dict[str, Any], ...] = ()
    removed_examples: tuple[dict[str, Any], ...] = ()
    changed_examples: tuple[ChangedRow, ...] = ()

    @property
    def text(self) -> str:
        counts = {"added": self.added, "removed": self.removed, "changed": self.changed}
        said = [f"{count:,} {'row' if count == 1 else 'rows'} {what}" for what, count in counts.items() if count]
        return ", ".join(said) or "no row differs"


class Affected(Record):
    """A dataset, or a dbt model, that depends on the one that changed."""

    how: Literal["collection", "process", "dbt", "key"]
    name: str  # its path, or the model's name if the lake lacks its table
    id: str = ""
    reason: str


class MemberChange(Record):
    """The last thing that happened to one table of a collection."""

    id: str
    path: str
    change: Literal["added", "changed", "quarantined", "removed"]
    modified: datetime | None = None
    rows: int | None = None
    rows_before: int | None = None
    summary: str = ""


class Diff(Record):
    id: str
    path: str
    versions: tuple[KeptVersion, ...] = ()  # the newest first
    old: KeptVersion | None = None  # none if there is no earlier one
    new: KeptVersion | None = None
    columns: tuple[ColumnChange, ...] = ()
    rows: RowChanges | None = None  # none if they were not compared, for a reason in `notes`
    members: tuple[MemberChange, ...] = ()  # of a collection, the latest first
    downstream: tuple[Affected, ...] = ()
    failures: tuple[str, ...] = ()  # what the checks say of `new`, if that is the newest
    is_acceptable: bool = False  # `new` is the newest, failed a check, and has not been accepted
    is_accepted: bool = False
    notes: tuple[str, ...] = ()
