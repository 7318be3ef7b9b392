"""What one file says about tables. None of it depends on where the file lies, so it is cached by content."""

from collections.abc import Iterator
from typing import Any, Literal

from dlorg.records.base import Record

# "package" is Frictionless or CSVW, and "text" is Markdown, plain text, Word or PDF.
Kind = Literal["package", "schema", "dbt", "codebook", "text"]


class Field(Record):
    name: str
    description: str = ""
    unit: str = ""
    required: bool = False


class Link(Record):
    """A foreign key as it is written."""

    columns: tuple[str, ...]
    target: str  # a path or a table's name; empty for the table itself
    other_columns: tuple[str, ...]


class Passage(Record):
    """What a file says about one table, or about several alike."""

    names: tuple[str, ...] = ()  # paths, file names, patterns or tables' names, as they are written
    sheet: str = ""
    title: str = ""
    heading: str = ""  # a title only if it has a word of the table's name, since it may as well be "Contents"
    description: str = ""
    tags: tuple[str, ...] = ()
    licence: str = ""
    publisher: str = ""
    owner: str = ""
    fields: tuple[Field, ...] = ()
    is_announced: bool = True  # that its fields are columns; `Date: Monday` in some minutes is no such field
    primary_key: tuple[str, ...] = ()
    unique: tuple[tuple[str, ...], ...] = ()
    links: tuple[Link, ...] = ()
    schema_path: str = ""  # of the file that has its fields
    upstream: tuple[str, ...] = ()  # the names of the dbt models that it is made from


class Document(Record):
    kind: Kind
    passages: tuple[Passage, ...] = ()
    general: Passage = Passage()  # what it says of all its tables
    mentions: tuple[str, ...] = ()  # every file that it names
    blocks: dict[str, str] = {}  # the texts that dbt's `doc()` quotes, by name
    resources: dict[str, str] = {}  # the paths of a package's tables, by the names that foreign keys use
    is_about_software: bool = False
    # Whether it only describes others. Many a table of real data has the columns "name" and "description".
    is_descriptor: Literal["yes", "if it matches", "if it is a sidecar", "no"] = "yes"


def text_of(value: Any) -> str:
    """Return the text of a value in a descriptor, which may be of any type, or be given in several languages."""
    if isinstance(value, list):
        return next(filter(None, map(text_of, value)), "")
    if isinstance(value, dict):
        keys = ("@value", "title", "name", "schema:name", "foaf:name", "en", "@id", "path")
        translations = [text for language, text in value.items() if len(str(language)) == 2]
        return text_of([*(value.get(key) for key in keys), *translations])
    return "" if value is None or isinstance(value, bool) else str(value).strip()


def texts_of(value: Any) -> tuple[str, ...]:
    """Return the texts of a list, or of a single value that stands for one."""
    return tuple(filter(None, map(text_of, value if isinstance(value, list) else [value])))


def objects_of(value: Any) -> Iterator[dict[str, Any]]:
    """Yield the objects of a list, or a single object that stands for one."""
    return (one for one in (value if isinstance(value, list) else [value]) if isinstance(one, dict))


def object_of(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
