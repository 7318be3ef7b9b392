"""What a source gives in place of a file: a table whose columns have types, whole or as a sample."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from dlorg.errors import DlorgError
from dlorg.ingest.kept_files import KeptFiles
from dlorg.records.base import Record
from dlorg.records.tables import ForeignKey, Partition
from dlorg.settings.read import ReadSettings

if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.compute as pc

SAMPLE_ROWS = 100_000
SAMPLE_CELLS = 2_000_000
SAMPLE_BYTES = 20_000_000
MIN_SAMPLE_ROWS = 200


class Locator(Record):
    """Where a large table's rows lie. It is stored in the workspace, so it holds no credentials."""

    opener: str  # `module:function`, which takes `arguments` as keywords and returns a `RowSource`
    arguments: dict[str, Any] = {}  # JSON values
    takes_folder: bool = False  # the opener also takes `folder`, which has the files of `LoadRequest.kept`


class RowSource(Protocol):
    """The rows of a large table. It is opened in the process that asks for them, which may be the SQL sandbox's."""

    def check(self) -> None:
        """Raise `DlorgError` if it is known already that the rows cannot be had. A download asks before it begins."""

    def batches(self, columns: Sequence[str], hint: "pc.Expression | None") -> "Iterator[pa.RecordBatch]":
        """Yield all rows with these columns, in the types of the `TypedTable`. With none, only their number counts.

        Rows that fail `hint` may be left out, and need not be. Raise `DlorgError` if the version that was read has
        gone, with a message that is fit for every reader.
        """


class ColumnBounds(NamedTuple):
    """What a source's metadata says of a column over the whole table. None stands for what it does not say."""

    nulls: int | None = None
    minimum: Any = None
    maximum: Any = None


@dataclass
class TypedTable:
    """With a `locator`, the table is large: `batches` are a sample from all over it, and `rows` is its size."""

    schema: "pa.Schema"  # the metadata of a field may give its `comment` and its `unit`
    batches: "Iterable[pa.RecordBatch]"
    locator: Locator | None = None
    rows: int = 0
    is_count_estimated: bool = False
    description: str = ""
    primary_key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    facts: dict[str, str] = field(default_factory=dict)  # by label; shown to all who may see the dataset
    notes: tuple[str, ...] = ()  # how it was read
    partition_columns: tuple[str, ...] = ()
    partitions: tuple[Partition, ...] = ()
    bounds: Mapping[str, ColumnBounds] = field(default_factory=dict)  # by column
    field_ids: Mapping[str, str] = field(default_factory=dict)  # by column; an id outlasts a rename


class LoadRequest(NamedTuple):
    settings: ReadSettings  # `is_large` says whether to give a sample
    scratch: Path
    kept: KeptFiles  # what is written there stays with this version of the table


class MustCopy(Exception):
    """Raised in loading large files that turn out to be no single typed table. They are read like any others."""


class TableScan(NamedTuple):
    """The way to load a typed table. The result is cached by the item's version, and the data is not checksummed.

    `load` is pickled, and called in a worker process. It raises `Unreadable` to set the table aside, and
    `TransientError` to have the next run try again. Either message is shown to people.
    """

    format: str
    load: Callable[[LoadRequest], TypedTable]


def sample_size(columns: int, row_bytes: float = 1) -> int:
    """Return how many rows a large table's sample should have."""
    fitting = min(SAMPLE_ROWS, SAMPLE_CELLS // max(columns, 1), int(SAMPLE_BYTES / max(row_bytes, 1)))
    return max(MIN_SAMPLE_ROWS, fitting)


def misfit(column: str) -> DlorgError:
    """Return the refusal of a large table's value that the type of its sample cannot hold."""
    return DlorgError(
        f"a value of {column} outside the sample does not fit the column's type; "
        'leave the column out, or set its type to "text" in dlorg.toml'
    )
