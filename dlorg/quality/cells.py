"""Bring a table's cells into memory, each as the text that DuckDB writes for it, and as a number if it is one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from dlorg.records.tables import Column
from dlorg.sql import quote

LONG_CHARACTERS = 1_000  # a longer text is fetched as its start, its hash and its length
LARGEST_NUMBER = 1e150  # the square of a larger one would overflow
MAX_DIRECT_BYTES = 4_000_000  # uncompressed
EPOCH = date(1970, 1, 1)
# The types that Python writes just as DuckDB does, by their names in a table and in Arrow.
AS_TEXT: dict[tuple[str, str], Callable[[Any], str]] = {
    ("text", "string"): str,
    ("integer", "int64"): str,
    ("decimal", "double"): repr,
    ("boolean", "bool"): lambda value: "true" if value else "false",
    ("date", "date32[day]"): date.isoformat,
}


def as_number(column: Column) -> str:
    """Return a column as SQL numbers, dates as seconds."""
    cell = quote(column.name)
    if column.type == "decimal":
        return f"if(abs({cell}) < {LARGEST_NUMBER}, {cell}, null)"
    return {"integer": f"{cell}::double", "date": f"epoch({cell})", "timestamp": f"epoch({cell})"}.get(column.type, "")


@dataclass(frozen=True, slots=True)
class Cells:
    """A column's cells as text, and as numbers (NaN for none) if it holds numbers or dates."""

    column: Column
    texts: list[str | None]
    numbers: np.ndarray | None

    def hashes(self) -> np.ndarray:
        """Return a number for each cell, the same for equal cells."""
        return np.fromiter(map(hash, self.texts), np.int64, len(self.texts)).view(np.uint64)


def fetch_cells(cursor: duckdb.DuckDBPyConnection, source: str, columns: Sequence[Column]) -> list[Cells]:
    """Fetch some columns in one query."""
    selected = [f"{_as_text(column)} as t{place}" for place, column in enumerate(columns)]
    selected += [f"{number} as n{place}" for place, number in enumerate(map(as_number, columns)) if number]
    arrays = cursor.execute(f"select {', '.join(selected)} from {source}").fetchnumpy()
    return [
        Cells(
            column,
            arrays[f"t{place}"].tolist(),
            np.ma.filled(arrays[f"n{place}"], np.nan) if as_number(column) else None,
        )
        for place, column in enumerate(columns)
    ]


def _as_text(column: Column) -> str:
    cell = quote(column.name)
    if column.type != "text":
        return f"{cell}::varchar"
    shortened = f"concat(left({cell}, {LONG_CHARACTERS}), hash({cell}), ' ', length({cell}))"
    return f"if(length({cell}) > {LONG_CHARACTERS}, {shortened}, {cell})"


def read_small_file(parquet: Path, columns: Sequence[Column]) -> list[Cells] | None:
    """Return what `fetch_cells` would, in a tenth of the time that DuckDB needs to plan a query.

    Return None for a file with other types than the common ones, with long texts, or that unpacks to too much.
    """
    import pyarrow.parquet as pq

    # As dictionaries, texts take their memory once, however often they repeat.
    with pq.ParquetFile(parquet, read_dictionary=[c.name for c in columns if c.type == "text"]) as file:
        fields = [(field.name, str(getattr(field.type, "value_type", field.type))) for field in file.schema_arrow]
        size = sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups))
        if size > MAX_DIRECT_BYTES or [name for name, _ in fields] != [column.name for column in columns]:
            return None
        writers = [AS_TEXT.get((column.type, kind)) for column, (_, kind) in zip(columns, fields, strict=True)]
        if None in writers:
            return None
        arrays = file.read(use_threads=False).columns
    try:
        return [_from_arrow(*parts) for parts in zip(columns, arrays, writers, strict=True)]
    except OverflowError:  # a long text, or a date beyond Python's years
        return None


def _from_arrow(column: Column, array: Any, write: Any) -> Cells:
    if column.type == "text":
        texts: list[str | None] = []
        for chunk in array.chunks:
            distinct = chunk.dictionary.to_pylist()
            if max(map(len, distinct), default=0) > LONG_CHARACTERS:
                raise OverflowError
            texts += [None if at is None else distinct[at] for at in chunk.indices.to_pylist()]
        return Cells(column, texts, None)
    values = array.to_pylist()
    texts = [None if value is None else write(value) for value in values]
    if column.type == "boolean":
        return Cells(column, texts, None)
    if column.type == "date":
        values = [None if value is None else (value - EPOCH).total_seconds() for value in values]
    numbers = np.array(values, float)
    return Cells(column, texts, np.where(np.abs(numbers) < LARGEST_NUMBER, numbers, np.nan))
