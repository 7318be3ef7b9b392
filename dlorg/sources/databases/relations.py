"""A database's tables and views, as its catalog describes them."""

import re
from typing import Literal, NamedTuple

from dlorg.records.base import Record
from dlorg.records.tables import ForeignKey

# What a column's values are parsed as. An instant is a timestamp with a time zone, and arrives in UTC.
Kind = Literal["integer", "numeric", "float32", "float64", "boolean", "date", "timestamp", "instant", "text"]


class Field(NamedTuple):
    name: str
    kind: Kind
    sql: str  # gives the value in a form whose text loses nothing
    comment: str = ""
    digits: tuple[int, int] | None = None  # the precision and scale of a numeric, if they are declared


class Relation(Record):
    """A table or a view. A partitioned table is one, and its partitions are none."""

    schema_name: str
    name: str
    is_view: bool = False
    has_definition: bool = False  # it is a view, or a materialized one
    fields: tuple[Field, ...] = ()  # those that may be read
    description: str = ""
    primary_key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    notes: tuple[str, ...] = ()
    problem: str = ""  # why it cannot be read
    identity: str = ""  # what else decides its values, such as the labels of its enums or a view's query
    has_row_versions: bool = False  # the server tells which transaction wrote each row
    number: int = 0  # the server's own id for it, if it has one
    rows: int = 0  # an estimate, like `size`
    size: int = 0

    @property
    def path(self) -> str:
        return path_of(self.schema_name, self.name)


def path_of(schema: str, table: str) -> str:
    """Return `schema/table`. Characters that mean something in a path are escaped as in a URL."""
    return "/".join(re.sub(r"[/#%\x00-\x1f]", lambda found: f"%{ord(found[0]):02X}", name) for name in (schema, table))


def with_privileges(relation: Relation, readable: list[Field], others: int) -> Relation:
    """Give a relation the columns that may be read, and say so if there are others."""
    if others and not readable:
        return relation.replace(problem=NO_PRIVILEGE)
    notes = [f"columns that the source's user may not read are left out: {others}"] if others else []
    return relation.replace(fields=tuple(readable), notes=(*relation.notes, *notes))


NO_PRIVILEGE = "the source's user may not read it; grant SELECT on it, or exclude it in dlorg.toml"
