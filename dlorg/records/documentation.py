"""Where a dataset's notes come from, and what documentation declares about its rows."""

from typing import Literal

from dlorg.records.base import Record

# In order of precedence. "file" is the table's own file, and "source" the plug-in that lists it.
OriginKind = Literal["person", "metadata", "source", "file", "documentation", "model", "generated"]
DECLARED_RULES = ("declared_key", "declared_required", "declared_reference")


class Origin(Record):
    """Who or what wrote a text."""

    kind: OriginKind
    path: str = ""  # of the file that documents the dataset
    files: tuple[str, ...] = ()  # the ids of that file and of any that it quotes


class Reference(Record):
    """A foreign key, with the dataset that it leads to."""

    columns: tuple[str, ...]
    id: str
    path: str
    other_columns: tuple[str, ...]


class Declared(Record):
    """The constraints that documentation, or a database's own schema, states for a table."""

    primary_key: tuple[str, ...] = ()
    unique: tuple[tuple[str, ...], ...] = ()  # further keys
    required: tuple[str, ...] = ()
    references: tuple[Reference, ...] = ()
    model: tuple[str, str] | None = None  # the folder of a dbt project, and the table's name there
    files: tuple[str, ...] = ()  # the ids of the files that declare all this


class Dependency(Record):
    """A dbt model, seed or source that a table is made from, or that is made from it."""

    name: str
    steps: int  # 1 for a direct one
    is_upstream: bool
    id: str = ""  # of its dataset, if the lake has one
