"""The keys by which a table finds its copies, and the fuller tables that may hold its rows.

A lead stores few tokens, and a table seeks all that its sketch has, since reading a lookup is cheaper than writing it.
Rows find the tables with the same columns; values find those with a column more or less.
"""

import numpy as np

from dlorg.dedup.cells import hash_names
from dlorg.dedup.overlap import Sketched
from dlorg.dedup.sketch import NONE, VALUE_SAMPLE
from dlorg.records.base import digest

FEWEST_ROW_TOKENS, ROWS_PER_ROW_TOKEN = 16, 8  # a long table stores more, so that a short extract finds it
FEWEST_VALUE_TOKENS, ROWS_PER_VALUE_TOKEN = 4, 50  # for each column
COLUMNS_WITH_TOKENS = 4


def count_cells(table: Sketched) -> int:
    dataset = table.dataset
    is_sketched = dataset.rows and dataset.parquet and not dataset.table.is_sampled
    return table.sketch.distinct_rows * len(dataset.columns) if is_sketched else 0


def name_version(table: Sketched) -> str:
    """Return a key that copies share. A table too plain to be recognized by its cells needs the same name, too."""
    dataset = table.dataset
    if not count_cells(table):
        return digest(dataset.checksum, dataset.table.part, table.stem if dataset.columns or not dataset.size else "")
    sketch = table.sketch
    varied = int((sketch.distinct_values > 1).sum())
    if varied >= 2 and sketch.distinct_values.sum() - len(sketch.digests) >= 6:
        return f"{sketch.content:016x}"
    return digest(sketch.content, sorted(table.columns), table.stem)


def stored_tokens(table: Sketched) -> list[int]:
    """Return a lead's smallest hashes of rows, and of the values in its most varied columns."""
    if not count_cells(table):
        return []
    sketch = table.sketch
    rows = sketch.rows[: max(FEWEST_ROW_TOKENS, sketch.distinct_rows // ROWS_PER_ROW_TOKEN)]
    columns = np.argsort(-sketch.distinct_values, kind="stable")[:COLUMNS_WITH_TOKENS]
    values = max(FEWEST_VALUE_TOKENS, sketch.distinct_rows // ROWS_PER_VALUE_TOKEN)
    return _as_keys(rows) + _value_tokens(table, columns, values)


def sought_tokens(table: Sketched) -> tuple[set[int], list[int]]:
    """Return the tokens of all sampled rows, and those of all sampled values."""
    if not count_cells(table):
        return set(), []
    return set(_as_keys(table.sketch.rows)), _value_tokens(table, np.arange(len(table.columns)), VALUE_SAMPLE)


def _value_tokens(table: Sketched, columns: np.ndarray, count: int) -> list[int]:
    values = table.sketch.values[columns, :count]
    return _as_keys((values ^ hash_names(list(table.columns))[columns, None])[values != NONE])


def _as_keys(hashes: np.ndarray) -> list[int]:
    return (hashes >> np.uint64(1)).tolist()
