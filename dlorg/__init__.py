"""dlorg turns a folder of messy tables into a catalog. `dlorg.Lake` reads what a run published."""

import importlib
from typing import TYPE_CHECKING, Any

from dlorg import environment

if TYPE_CHECKING:
    from dlorg.dedup.rows import find_duplicates
    from dlorg.lake import Lake
    from dlorg.settings.dedup import DedupRule

__all__ = ["DedupRule", "Lake", "find_duplicates"]
_HOMES = {"DedupRule": "dlorg.settings.dedup", "Lake": "dlorg.lake", "find_duplicates": "dlorg.dedup.rows"}

environment.prepare()


def __getattr__(name: str) -> Any:
    """Load each name on first use, which keeps `dlorg --help` quick."""
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'dlorg' has no attribute {name!r}")
