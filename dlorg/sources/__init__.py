"""Where tables come from: the lake's folder, people's uploads, and plug-ins."""

from dlorg.ingest.typed_tables import Locator, TableScan, TypedTable
from dlorg.sources.base import Item, Source

__all__ = ["Item", "Locator", "Source", "TableScan", "TypedTable"]
