"""Tell whether a table may have been taken from a large one, by pairing its columns with those of the large one."""

import re
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

INSPECTED_ROWS = 200
MOSTLY = 0.8
RANGE_MARGIN = 0.25  # of the sample's range, by which the other rows may lie outside it


class Pairing(NamedTuple):
    columns: dict[str, str]  # the table's names, by the large table's
    is_by_name: bool


class Sample:
    """A large table's sample. Its rows are read only once a table's names or types leave room for a pairing."""

    def __init__(self, parquet: Path, table_rows: int) -> None:
        self.parquet, self.table_rows = parquet, table_rows
        self.schema = pq.read_schema(parquet)
        self._by_name = {_plain(name): name for name in self.schema.names}
        self._texts: dict[str, tuple[pa.Array, set[str]]] = {}

    @cached_property
    def rows(self) -> pa.Table:
        return pq.read_table(self.parquet, partitioning=None)

    def pair(self, parquet: Path) -> Pairing | None:
        """Pair columns by name, or else by their values. One column in common is only a key to join on."""
        schema = pq.read_schema(parquet)
        named = {self._by_name[_plain(name)]: name for name in schema.names if _plain(name) in self._by_name}
        if len(named) >= min(len(schema), 2) and (
            len(named) > 2 or 2 * len(named) >= min(len(schema), len(self.schema))
        ):
            return Pairing(named, is_by_name=True) if named else None
        if not self._has_types_of(schema):
            return None
        with pq.ParquetFile(parquet) as file:
            first = next(file.iter_batches(INSPECTED_ROWS), None)
        paired = self._pair_by_values(first, named) if first else None
        return Pairing(paired, is_by_name=False) if paired else None

    def _has_types_of(self, schema: pa.Schema) -> bool:
        """Two columns, or a few of numbers alone, would fit almost any table."""
        if not Counter(schema.types) <= Counter(self.schema.types):
            return False
        has_text = pa.string() in schema.types
        return len(schema) == len(self.schema) or (has_text and len(schema) != 2)

    def _pair_by_values(self, first: pa.RecordBatch, named: dict[str, str]) -> dict[str, str] | None:
        """Give each column the closest one whose values are like its own; None if one is left without."""
        fitting = {
            name: sorted(
                (distance, field.name)
                for field in self.schema
                if field.type == column.type and (distance := self._distance(column, field.name)) is not None
            )
            for name in first.schema.names
            if name not in named.values() and len(column := first[name].drop_null())
        }
        paired = dict(named)
        for name in sorted(fitting, key=lambda name: len(fitting[name])):
            if (other := next((other for _, other in fitting[name] if other not in paired), None)) is None:
                return None
            paired[other] = name
        return paired

    def _distance(self, values: pa.Array, name: str) -> float | None:
        """Return how loosely a column of the sample fits these values, or None if it does not."""
        if pa.types.is_string(values.type):
            known, shapes = self._known_texts(name)
            if pc.mean(pc.is_in(values, known)).as_py() >= MOSTLY:
                return 0
            return 1 if sum(shape in shapes for shape in _shapes(values)) >= MOSTLY * len(values) else None
        (low, high), (first, last) = _range(self.rows[name]), _range(values)
        if low is None or high is None or first is None or last is None:
            return None
        margin = RANGE_MARGIN * (high - low)
        return high - low if low - margin <= first and last <= high + margin else None

    def _known_texts(self, name: str) -> tuple[pa.Array, set[str]]:
        if name not in self._texts:
            known = self.rows[name].drop_null().unique()
            is_varied = 2 * len(known) > len(self.rows)  # so most of its values lie outside the sample
            shapes = {shape for shape in _shapes(known) if is_varied or "9" in shape or "@" in shape}
            self._texts[name] = known, shapes
        return self._texts[name]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold()) or name


def _shapes(texts: pa.Array) -> list[str]:
    return pc.replace_substring_regex(pc.replace_substring_regex(texts, r"\pL+", "a"), r"\d+", "9").to_pylist()


def _range(values: pa.Array | pa.ChunkedArray) -> tuple[float | None, float | None]:
    if pa.types.is_temporal(values.type):
        values = values.cast(pa.int32() if values.type.bit_width == 32 else pa.int64())
    ends = pc.min_max(values.cast(pa.float64(), safe=False)).as_py()
    return ends["min"], ends["max"]
