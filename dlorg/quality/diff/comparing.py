"""Compare two versions of a table, with nothing masked."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import duckdb

from dlorg.ingest.engine import open_cursor
from dlorg.quality.diff.columns import column_changes, pair_columns
from dlorg.quality.diff.rows import RowComparison
from dlorg.records.datasets import Dataset
from dlorg.records.diffs import ColumnChange, RowChanges

_one_at_a_time = threading.Lock()  # they share one memory limit


class Comparison(NamedTuple):
    columns: tuple[ColumnChange, ...]
    rows: RowChanges | None
    note: str = ""  # why the rows were not compared


def compare_versions(old: Dataset, new: Dataset, declared_keys: Sequence[Sequence[str]] = ()) -> Comparison:
    with _one_at_a_time, open_cursor() as cursor:
        pairs = pair_columns(cursor, old, new)
        columns = tuple(column_changes(old, new, pairs))
        if old.table.is_sampled or new.table.is_sampled:
            return Comparison(columns, None, "Rows are not compared, since this large table is held as a sample")
        if not pairs:
            return Comparison(columns, None, "Rows are not compared, since the versions share no column")
        try:
            return Comparison(columns, RowComparison(cursor, old, new, pairs).compare(declared_keys))
        except duckdb.OutOfMemoryException:
            return Comparison(columns, None, "Rows are not compared, since they are too wide for the memory limit")
