"""Duplicate rows inside a table, and families of duplicate tables."""

from collections.abc import Collection

from dlorg.records.base import Record

MASK = "•••"


class RowDuplicates(Record):
    identical_rows: int = 0  # rows that repeat an earlier one exactly
    identical_groups: int = 0  # sets of identical rows that can be shown, whether or not they are duplicates
    groups: int = 0  # groups of two or more rows, identical or alike
    rows: int = 0  # rows in those groups
    note: str = ""  # how rows were compared, or why only identical ones were looked for


class GroupRow(Record):
    number: int  # in the table, from 1, the header not counted
    similarity: float  # to the kept row, from 0 to 1
    cells: tuple[str, ...]  # "" where missing
    differs: tuple[bool, ...]  # for each cell, from the kept row


class Group(Record):
    """Rows that seem to describe one thing. The first is the one that a cleaned copy keeps."""

    key: str  # depends only on the rows' values, so it survives reruns and reordering
    size: int  # can exceed len(rows): a large group shows only its first rows
    why: str  # names columns, never values
    columns: tuple[str, ...]
    rows: tuple[GroupRow, ...]

    def mask(self, columns: Collection[str]) -> "Group":
        """Return the group without the values of the given columns."""
        hidden = [name in columns for name in self.columns]
        rows = tuple(
            row.replace(cells=tuple(MASK if hide else cell for cell, hide in zip(row.cells, hidden, strict=True)))
            for row in self.rows
        )
        return self.replace(rows=rows)


class Member(Record):
    id: str = ""  # of the dataset
    path: str
    difference: str  # from the family's lead, in words


class Family(Record):
    """Copies and versions of one table. The lead stands for the rest in search and in the organization."""

    lead: str  # the path of a member, as are the next two
    newest: str  # "" unless the members' own dates show it
    fullest: str
    members: tuple[Member, ...]  # the lead too

    @property
    def lead_id(self) -> str:
        return next(member.id for member in self.members if member.path == self.lead)

    @property
    def outline(self) -> "Family":
        """The family as far as it stays the same while other members come and go."""
        return Family(
            lead=self.lead, newest="", fullest="", members=(Member(id=self.lead_id, path=self.lead, difference=""),)
        )
