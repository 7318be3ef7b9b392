"""What dlorg asks of a source of tables."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from dlorg.ingest.typed_tables import TableScan
from dlorg.records.datasets import LAKE, Notes
from dlorg.records.tables import File


class Item(NamedTuple):
    """Something that is read as a whole, and gives one dataset or several."""

    path: str  # inside its source, with "/"
    version: str  # changes whenever the content may have
    size: int = 0
    modified: float = 0.0  # seconds since the epoch
    problem: str = ""  # why it will not be read
    files: tuple[File, ...] = ()  # those of a folder's item
    format: str = ""  # "delta" or "iceberg" where these files are such a table
    is_root: bool = False  # that table is its source's own folder, whose name is `path`

    @property
    def is_partitioned(self) -> bool:
        """Whether it is a folder whose files are the parts of one table, without a log."""
        return bool(self.files) and not self.format and self.files[0].path.startswith(f"{self.path}/")


@runtime_checkable
class Source(Protocol):
    def list(self) -> Iterable[Item]:
        """Return every item, cheaply. Raise if that fails, since whatever is left out counts as deleted."""

    def version(self, item: Item) -> str:
        """Return the item's version now. One that differs from the listed version is still being written."""

    def scan(self, item: Item, scratch: Path) -> Path | TableScan:
        """Return a local file or partitioned folder with the item's data, or the way to load it as a typed table.

        Files may be written into `scratch`, which lasts until the item is read.
        """

    def documentation(self, item: Item) -> Notes | None:
        """Return what the source says about the item."""


def prefix(origin: str) -> str:
    """Return what stands before the paths of a source's items. No path inside the lake starts with a slash."""
    return "" if origin == LAKE else f"/{origin}/"
