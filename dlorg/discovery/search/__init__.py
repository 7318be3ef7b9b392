"""Search over tables and columns, by meaning, by keywords and by exact names and values."""

from dlorg.discovery.search.index import Index, IndexReader

__all__ = ["Index", "IndexReader"]
