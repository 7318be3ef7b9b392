"""Collections: tables of one shape whose paths differ by a date, a number, a place or a name."""

from typing import Literal

from dlorg.records.base import Record

SlotKind = Literal["date", "year", "month", "number", "place", "name"]


class Membership(Record):
    """A dataset's part in a collection."""

    id: str  # of the collection
    is_lead: bool = False  # it holds the collection's place in the catalog


class Collection(Record):
    """It holds nothing of its members' rows, so what a reader sees of it comes from the members that they may see."""

    id: str
    path: str  # its name in SQL: the members' paths, with * for what differs
    parts: tuple[str, ...]  # the text that the members' paths share, around what differs
    slots: tuple[SlotKind, ...]  # what differs, between each two parts
    lead: str  # a dataset id
    header: tuple[str, ...]  # the simplified column names by which a newcomer is judged
    choice: str = ""  # the editor's choice that made it, if one did
