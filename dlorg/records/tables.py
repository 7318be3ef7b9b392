"""What scanning a lake and reading its files give."""

from pathlib import Path
from typing import Literal, NamedTuple

from dlorg.records.base import Record

PART_SEPARATOR = " - "  # between the names of a member, a sheet and a table in one part's name

ColumnType = Literal["text", "integer", "decimal", "boolean", "date", "timestamp"]
NUMBERS = ("integer", "decimal")
SERVER_FORMATS = ("postgresql", "mysql")
DATABASE_FORMATS = ("sqlite", "duckdb", *SERVER_FORMATS)
DEFINITION = "Definition"  # the label of a view's query among a table's facts
PUBLIC_TEXT, PRIVATE_TEXT = "text.txt", "personal.txt"  # a document's paragraphs, without personal data and with
LARGE_SUFFIX = ".large.json"  # of the file beside a sample, which says where all the table's rows lie


def is_sample(parquet: Path | str) -> bool:
    """Tell whether a Parquet file in the cache holds only a sample of its table."""
    return Path(parquet).with_suffix(LARGE_SUFFIX).exists()


class File(NamedTuple):
    path: str  # inside the lake, with "/"
    size: int
    modified: float  # seconds since the epoch
    stamp: str  # changes whenever the content may have


class FileSet(NamedTuple):
    """What is read as a whole: one file, a database with its log, or a partitioned folder."""

    path: str
    files: tuple[File, ...]
    problem: str = ""  # why it will not be read, such as a link that leads out of the lake
    format: str = ""  # "delta" or "iceberg" where these are the files of such a table
    is_root: bool = False  # that table is the listed folder itself, whose name is `path`


class Column(Record):
    name: str
    type: ColumnType
    note: str = ""  # why an ambiguous column stayed text
    personal: bool | None = None  # what a correction says; the profile has the verdict
    description: str = ""  # what the file itself says of it, as a comment or a label
    unit: str = ""  # as the file states it, or as the values bore it, such as "%" or "$"
    field_id: str = ""  # in a Delta or Iceberg table: what stays the same when the column is renamed


class ForeignKey(Record):
    """A reference that a database declares from one of its tables to another."""

    columns: tuple[str, ...]
    part: str  # the other table's `Table.part`, in the same source
    other_columns: tuple[str, ...]
    path: str = ""  # where the other table is an item of its own, as on a server: its path inside the source


class Partition(Record):
    values: tuple[str | None, ...]  # of the table's `partition_columns`; they may be personal
    rows: int


class Table(Record):
    """One table of a source, or the source itself where it holds none. Nothing here depends on the source's path."""

    part: str = ""  # the sheet or table name where the source holds several; the path is then `source#part`
    format: str
    status: Literal["ok", "quarantined", "skipped"] = "ok"
    reason: str = ""
    rows: int = 0  # of the whole table, also where `parquet` holds a sample
    columns: tuple[Column, ...] = ()
    parquet: str = ""  # file name in the folder that reading wrote; empty for a PDF, an image or an unreadable file
    notes: tuple[str, ...] = ()  # how it was read; they name lines, never values
    caption: str = ""  # title rows and footnotes found around the table
    set_aside: int = 0  # lines that should have been rows, but are malformed
    review: str = ""  # file name, in the same folder, of the lines kept for review
    description: str = ""  # what the file itself says of the table
    primary_key: tuple[str, ...] = ()  # as a database declares it
    foreign_keys: tuple[ForeignKey, ...] = ()
    document: str = ""  # file name, in the same folder, of what it says about other tables
    has_text: bool = False  # `PUBLIC_TEXT` and `PRIVATE_TEXT` are in that folder
    sample_rows: int | None = None  # where set, the table is large, and `parquet` holds a sample of that size
    is_count_estimated: bool = False  # `rows` is the source's estimate
    facts: dict[str, str] = {}  # what its source says besides, by label: its version, or a view's definition
    partition_columns: tuple[str, ...] = ()  # a column's name, or a function of one, such as `month(sold)`
    partitions: tuple[Partition, ...] = ()
    conventions: tuple[str, ...] = ()  # the decimal marks and the orders of day and month that its own values prove
    unsettled: tuple[str, ...] = ()  # those between which a column cannot decide, and so stays text

    @property
    def is_sampled(self) -> bool:
        return self.sample_rows is not None

    @property
    def stored_rows(self) -> int:
        """The number of rows in `parquet`."""
        return self.rows if self.sample_rows is None else self.sample_rows
