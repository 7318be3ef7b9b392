"""A dataset: everything known about one table, or one other file, of the lake."""

from collections.abc import Callable, Container, Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Literal

from pydantic import PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo

from dlorg.records.base import Record, digest
from dlorg.records.collections import Membership
from dlorg.records.coverage import Coverage
from dlorg.records.documentation import Declared, Origin
from dlorg.records.duplicates import Family, RowDuplicates
from dlorg.records.profiles import Check, TableProfile
from dlorg.records.tables import PRIVATE_TEXT, PUBLIC_TEXT, SERVER_FORMATS, Column, ForeignKey, Table

LAKE, UPLOADS = "lake", "uploads"  # the names of the two sources that need no settings
TEXTS, BY_COLUMN = ("title", "description", "category", "owner", "publisher", "licence"), ("columns", "units")
WITHHELD_REASON = "it is not as expected; an administrator can see how"


def reason_of(checks: Iterable[Check]) -> str:
    """Return why these checks set a whole dataset aside, or an empty text if they do not."""
    return "; ".join(c.message for c in checks if not c.passed and c.action == "quarantine" and not c.member)


def origin_of(path: str) -> str:
    """Return the name of the source that a path belongs to. Only the lake's do not begin with `/NAME/`."""
    return path[1:].partition("/")[0] if path.startswith("/") else LAKE


def source_label(name: str) -> str:
    return "the lake" if name == LAKE else f"the source {name}"


def _load_entry(stored: str | Path, info: ValidationInfo) -> Path:
    return info.context / stored if info.context else Path(stored)


def _dump_entry(folder: Path, info: SerializationInfo) -> str:
    return folder.name if info.context else str(folder)


# A folder of the cache. With the cache's root as pydantic's context it is stored by name, so a workspace can be moved.
CacheEntry = Annotated[Path, PlainValidator(_load_entry), PlainSerializer(_dump_entry, when_used="json")]


def folders_of(source: str) -> tuple[str, ...]:
    """The paths of the folders that hold a file, the outermost first."""
    return _folder_and_parents(source.rpartition("/")[0])


@lru_cache(maxsize=10_000)  # every edit has the whole lake grouped again, and files share their folders
def _folder_and_parents(folder: str) -> tuple[str, ...]:
    root = "/" if folder.startswith("/") else ""  # a named source is not the lake's folder of the same name
    return tuple(root + path for path in accumulate(filter(None, folder.split("/")), "{}/{}".format))


class Notes(Record):
    """What people, the `--metadata` file or the lake's documentation said about a dataset."""

    title: str = ""
    description: str = ""
    category: str = ""
    tags: tuple[str, ...] = ()
    owner: str = ""
    publisher: str = ""
    licence: str = ""
    columns: dict[str, str] = {}  # column name -> description
    units: dict[str, str] = {}  # column name -> unit
    processes: tuple[str, ...] = ()  # descriptions of the processes that read or wrote it
    origins: dict[str, Origin] = {}  # of each text, by its field's name, or by `columns/NAME` or `units/NAME`

    def over(self, other: "Notes") -> "Notes":
        """Return these notes, with `other` filling the fields and the columns that they leave empty."""
        given = {field: value for field, value in self if value}
        for field in (*BY_COLUMN, "origins"):
            given[field] = getattr(other, field) | {key: one for key, one in getattr(self, field).items() if one}
        return other.replace(**given)

    def by(self, origin: Origin) -> "Notes":
        """Return the notes with this as the origin of each text that has none."""
        return self.replace(origins={name: origin for name, _ in self._named_texts()} | self.origins)

    def is_by_model(self, field: str) -> bool:
        return field in self.origins and self.origins[field].kind == "model"

    def texts(self) -> Iterator[tuple[str, Origin]]:
        """Yield each text whose origin is known, with it."""
        return ((text, self.origins[name]) for name, text in self._named_texts() if name in self.origins)

    def rewritten(self, rewrite: Callable[[str, Origin], str]) -> "Notes":
        """Return the notes with each text of a known origin rewritten. One that becomes empty is left out."""

        def new(name: str, text: str) -> str:
            return rewrite(text, self.origins[name]) if text and name in self.origins else text

        fields: dict[str, object] = {field: new(field, getattr(self, field)) for field in TEXTS}
        fields["tags"] = tuple(filter(None, (new("tags", tag) for tag in self.tags)))
        for field in BY_COLUMN:
            texts = {column: new(f"{field}/{column}", text) for column, text in getattr(self, field).items()}
            fields[field] = {column: text for column, text in texts.items() if text}
        notes = self.replace(**fields)
        return notes.replace(origins={n: self.origins[n] for n, _ in notes._named_texts() if n in self.origins})

    def _named_texts(self) -> Iterator[tuple[str, str]]:
        yield from ((field, text) for field in TEXTS if (text := getattr(self, field)))
        yield from (("tags", tag) for tag in self.tags)
        for field in BY_COLUMN:
            yield from ((f"{field}/{column}", text) for column, text in getattr(self, field).items() if text)


class Summary(Record):
    """What counting and filtering need of a dataset. Those of a whole lake load in a moment; its datasets do not."""

    id: str
    path: str
    source: str
    part: str
    origin: str
    content: str  # changes with the file, and with how it is read
    format: str
    size: int
    modified: float
    generated_title: str = ""
    coverage: Coverage = Coverage()
    layout: str  # equal for tables whose columns have the same names and types, and are personal alike
    rows: int
    is_sampled: bool = False
    usable: bool
    set_aside: bool
    has_held_partitions: bool = False
    has_warnings: bool
    has_duplicate_rows: bool
    has_personal_columns: bool
    family: Family | None
    collection: Membership | None
    notes: Notes
    is_descriptor: bool = False
    has_documentation: bool = False  # its file says something about other tables, or about itself


class Dataset(Record):
    id: str  # survives moves, renames and new versions
    path: str
    source: str  # the path of its file or partitioned folder
    origin: str = LAKE  # the name of the source that it comes from
    is_folder: bool = False  # it is read from a partitioned folder, so there is no one original file
    size: int
    modified: float
    checksum: str  # SHA-256 of the source
    status: Literal["ok", "quarantined"] = "ok"
    reason: str = ""
    stale: bool = False  # the newest version is quarantined, so this is the last good one
    table: Table
    folder: CacheEntry  # holds the files that `table` names
    profile: TableProfile | None = None
    profile_folder: CacheEntry | None = None
    generated_title: str = ""  # from its caption, its names or its columns; `title` is the one to show
    coverage: Coverage = Coverage()
    checks: tuple[Check, ...] = ()
    checked: str = ""  # a digest of the version and the rules that `checks` judged
    duplicates: RowDuplicates | None = None
    duplicates_folder: CacheEntry | None = None
    sketch_folder: CacheEntry | None = None
    family: Family | None = None
    collection: Membership | None = None
    members: tuple[str, ...] = ()  # where this is a collection, as a view makes it: the paths of its tables
    notes: Notes = Notes()
    declared: Declared = Declared()
    is_descriptor: bool = False  # it only describes others, as a README, a data package or a codebook does

    @property
    def title(self) -> str:
        """The title in its notes, or else the generated one. A model's title of a member is that of its collection."""
        is_of_collection = self.collection is not None and self.notes.is_by_model("title")
        return ("" if is_of_collection else self.notes.title) or self.generated_title or self.path

    @property
    def description(self) -> str:
        return self.notes.description

    @property
    def rows(self) -> int:
        return self.table.rows

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.table.columns

    @property
    def folders(self) -> tuple[str, ...]:
        return folders_of(self.source)

    @property
    def personal_columns(self) -> tuple[str, ...]:
        """The profile has the verdict. A collection has no profile, and its columns say so themselves."""
        columns = self.columns if self.members else self.profile.columns if self.profile else ()
        return tuple(column.name for column in columns if column.personal)

    @property
    def has_personal_columns(self) -> bool:
        return bool(self.personal_columns)

    @property
    def public_caption(self) -> str:
        """The caption if every reader may see it, and otherwise an empty text.

        The title rows and footnotes of a table about people tend to name some. Without a profile, nobody has looked.
        """
        if self.profile is None or self.profile.personal_caption or self.has_personal_columns:
            return ""
        return self.table.caption

    @property
    def parquet(self) -> Path | None:
        return self.folder / self.table.parquet if self.table.parquet else None

    @property
    def usable(self) -> bool:
        """Whether it has a version that was read and is not set aside."""
        return self.status == "ok" or self.stale

    @property
    def is_searched(self) -> bool:
        """Whether search offers it, and families and collections may have it."""
        return self.usable and not self.is_descriptor

    def referred_path(self, key: ForeignKey) -> str:
        """Return the path of the table that one of its foreign keys leads to."""
        if key.path:
            return f"/{self.origin}/{key.path}"
        return f"{self.source}#{key.part}" if key.part and self.table.part else self.source

    def read_text(self, *, personal: bool) -> str:
        """Return a document's paragraphs that hold personal data, or the others."""
        file = self.folder / (PRIVATE_TEXT if personal else PUBLIC_TEXT)
        return file.read_text(encoding="utf-8") if self.table.has_text else ""

    @property
    def noun(self) -> str:
        """What an operator repairs when it is faulty."""
        return "table" if self.table.format in (*SERVER_FORMATS, "delta", "iceberg") else "file"

    @property
    def held_partitions(self) -> tuple[str, ...]:
        """The labels of the partitions that are set aside while the rest of this version is in use."""
        held = (c.member for c in self.checks if not c.passed and c.action == "quarantine" and c.member)
        return tuple(dict.fromkeys(held)) if self.status == "ok" else ()

    def without_checks_on(self, hidden: Container[str]) -> "Dataset":
        """Return the dataset as a reader sees it from whom these ids are hidden.

        A warning that tells of a hidden dataset is left out. A quarantine still needs a reason, and gets a blank one.
        """
        telling = [check for check in self.checks if any(key in hidden for key in check.others)]
        if not telling:
            return self
        checks, reason = [check for check in self.checks if check not in telling], self.reason
        if any(not check.passed and check.action == "quarantine" for check in telling):
            checks.append(Check(rule="unexpected", passed=False, action="quarantine", message=WITHHELD_REASON))
            reason = reason_of(checks)
        return self.replace(checks=tuple(checks), reason=reason)

    @property
    def has_rows(self) -> bool:
        """Whether it is a table that can be read, even an empty one."""
        return self.usable and bool(self.table.parquet or self.members)

    @property
    def is_copy(self) -> bool:
        return self.family is not None and self.family.lead != self.path

    @property
    def is_listed(self) -> bool:
        """Whether the catalog gives it a place of its own."""
        return self.is_searched and (self.collection.is_lead if self.collection else not self.is_copy)

    @property
    def as_listed(self) -> "Dataset":
        """The dataset under the path of the collection that it leads, if it leads one."""
        path = self.collection and self.collection.path
        return self.replace(path=path, source=path.removesuffix(f"#{self.table.part}")) if path else self

    @property
    def summary(self) -> Summary:
        table = self.table
        return Summary(
            id=self.id,
            path=self.path,
            source=self.source,
            part=self.table.part,
            origin=self.origin,
            content=self.folder.name,
            format=self.table.format,
            size=self.size,
            modified=self.modified,
            generated_title=self.generated_title,
            coverage=self.coverage,
            layout=digest([(column.name, column.type) for column in self.columns], self.personal_columns)[:12],
            rows=self.rows,
            is_sampled=table.is_sampled,
            usable=self.usable,
            set_aside=self.status != "ok",
            has_held_partitions=bool(self.held_partitions),
            has_warnings=not all(check.passed for check in self.checks),
            has_duplicate_rows=bool(self.duplicates and self.duplicates.groups),
            has_personal_columns=self.has_personal_columns,
            family=self.family,
            collection=self.collection,
            notes=self.notes,
            is_descriptor=self.is_descriptor,
            has_documentation=any((table.document, table.description, table.primary_key, table.foreign_keys))
            or any(column.description for column in table.columns),
        )
