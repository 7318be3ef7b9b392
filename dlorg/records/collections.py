"""Collections: tables of one shape whose paths differ by a date, a number, a place or a name."""

import re
from typing import Literal

from dlorg.records.base import Record

ALONE = ""  # an editor's choice that a table belongs to no collection

SlotKind = Literal["date", "year", "month", "number", "place", "name"]


def simplified(name: str) -> str:
    """Return a column's name in lower case and without separators, under which members' columns are matched."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name


class Membership(Record):
    """A dataset's part in a collection."""

    id: str  # of the collection
    path: str = ""  # the collection's, in the one member that holds its place in the catalog

    @property
    def is_lead(self) -> bool:
        return bool(self.path)


class Collection(Record):
    """It holds nothing of its members' rows, so what a reader sees of it comes from the members that they may see."""

    id: str
    path: str  # its name in SQL: the members' paths, with * for what differs
    parts: tuple[str, ...]  # the text that the members' paths share, around what differs
    slots: tuple[SlotKind, ...]  # what differs, between each two parts
    lead: str  # a dataset id
    header: tuple[str, ...]  # the simplified column names by which a newcomer is judged
    choice: str = ""  # the editor's choice that made it, if one did
