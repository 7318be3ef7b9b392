"""Where tables come from: the lake's folder, people's uploads, and plug-ins."""

from dlorg.sources.base import Item, Source

__all__ = ["Item", "Source"]
