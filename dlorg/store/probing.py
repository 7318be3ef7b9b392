"""Fetch the rows of a large table that other tables may have been taken from, where it lies.

Only a large table's sample has fingerprints, and a short extract has no row of that. So a table that has its columns
is looked up by the most varied of them. The rows that are found are then judged like any other block.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from functools import cached_property, reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dlorg.errors import DlorgError
from dlorg.ingest.large_tables import LargeRows
from dlorg.sql import connect, quote
from dlorg.store.pairing import Pairing, Sample
from dlorg.store.row_samples import Block, hash_batch
from dlorg.store.shared_rows import MAX_CHANCE

SOUGHT_ROWS = 100_000  # of one table; of a longer one they are spread evenly
MOST_FOUND = 5_000  # for one table
CONTEXT_ROWS = 2_000  # of the sample, which tell how common a value is
LISTED_KEYS = 200  # up to so many, the source is told the keys themselves, and not only their range
NOT_FETCHED = "\0"  # stands in the other columns, so that a row still counts as having values there


class Probe:
    """The rows of one table that are sought in a large one, and what has been found of them."""

    def __init__(self, sample: Sample, parquet: Path, pairing: Pairing, is_sought: np.ndarray | None) -> None:
        self._sample, self.columns, self.is_by_name = sample, list(pairing.columns), pairing.is_by_name
        self._rows = _comparable(_read_as(sample, parquet, pairing, is_sought))
        filled = [name for name in self.columns if self._rows[name].null_count < len(self._rows)]
        self.key = max(filled, key=self._selectivity, default="")
        self.values = self._rows[self.key].drop_null().unique() if self.key else pa.array([])
        self._with_key: list[pa.Table] = []
        self._alike: list[pa.Table] = []  # in all paired columns

    def _selectivity(self, name: str) -> tuple[int, bool, bool]:
        """Of columns that are about as varied, whole numbers and times let files be skipped, and floats are rounded."""
        column = self._sample.rows[name]
        variety = round(math.log2(1 + pc.count_distinct(column).as_py()))
        return variety, not pa.types.is_floating(column.type), not pa.types.is_string(column.type)

    def add(self, rows: pa.Table, comparable: pa.Table) -> None:
        """Keep those of the large table's rows that have a sought key."""
        has_key = pc.is_in(comparable[self.key], self.values)
        rows, comparable = rows.select(self.columns).filter(has_key), comparable.select(self.columns).filter(has_key)
        if not len(rows):
            return
        if (room := MOST_FOUND + 1 - sum(map(len, self._with_key))) > 0:
            self._with_key.append(rows.take(np.arange(min(room, len(rows)))))
        if sum(map(len, self._alike)) < MOST_FOUND:
            fits = reduce(pc.and_, (pc.is_in(comparable[name], self._rows[name]) for name in self.columns))
            if len(rows := rows.filter(fits)):
                self._alike.append(rows.filter(pc.is_in(_joined(comparable.filter(fits)), _joined(self._rows))))

    def block(self) -> Block | None:
        """Return what was found, among some rows of the sample."""
        if not self._with_key:
            return None
        found = pa.concat_tables(self._with_key)
        if len(found) > MOST_FOUND and self._are_alike_beyond_chance():
            found = pa.concat_tables([*self._alike, found]).slice(0, 2 * MOST_FOUND)
        names, blank = self._sample.schema.names, pa.repeat(NOT_FETCHED, len(found))
        texts: dict[int, str] = {}
        header = hash_batch(pa.table([names], ["name"]), {}).ravel()
        cells = hash_batch(pa.table([found[name] if name in self.columns else blank for name in names], names), texts)
        context = hash_batch(self._sample.rows.slice(0, CONTEXT_ROWS), texts)
        return Block(header, np.concatenate([cells, context]), texts)

    def _are_alike_beyond_chance(self) -> bool:
        """A table that is long enough has every combination of common values, so finding one proves nothing."""
        if not self._alike:
            return False
        chance = self._sample.table_rows * math.prod(_collision_rate(self._sample.rows[name]) for name in self.columns)
        sought = len(_joined(self._rows).unique())
        found = len(_joined(_comparable(pa.concat_tables(self._alike))).unique())
        log_ways = math.lgamma(sought + 1) - math.lgamma(found + 1) - math.lgamma(sought - found + 1)
        return log_ways + found * math.log(min(chance, 1)) < math.log(MAX_CHANCE)


class Search:
    """Looks tables up in the large one whose sample is given."""

    def __init__(self, sample: Path, rows: int) -> None:
        self._parquet, self._table_rows = sample, rows

    @cached_property
    def _sample(self) -> Sample:
        return Sample(self._parquet, self._table_rows)

    def probe(self, parquet: Path | None, mark_sought: Callable[[], np.ndarray | None] = lambda: None) -> Probe | None:
        """Return what to look for, if the table has the large one's columns and rows that are sought."""
        with suppress(OSError, ValueError):  # a damaged file under `derived/`, which the run rebuilds
            if parquet and (pairing := self._sample.pair(parquet)):
                probe = Probe(self._sample, parquet, pairing, mark_sought())
                return probe if probe.key else None
        return None

    def run(self, probes: Sequence[Probe]) -> bool:
        """Fill the probes, by one scan for all that have the same key. Return whether all rows could be read."""
        by_key = defaultdict(list)
        for probe in probes:
            by_key[probe.key].append(probe)
        try:
            large = LargeRows("a large table", self._sample.parquet)
            for key, group in by_key.items():
                _scan(large, key, group)
        except DlorgError:
            return False
        return True


def _scan(large: LargeRows, key: str, probes: Sequence[Probe]) -> None:
    values = pa.concat_arrays([probe.values for probe in probes]).unique()
    with closing(_rows_with(large, key, values, [key])) as first:  # most searches end here, after one column
        if next(first, None) is None:
            return
    for rows in _rows_with(large, key, values, list(dict.fromkeys(name for one in probes for name in one.columns))):
        comparable = _comparable(rows)
        for probe in probes:
            probe.add(rows, comparable)


def _rows_with(large: LargeRows, key: str, values: pa.Array, columns: list[str]) -> Generator[pa.Table, None, None]:
    hint, column = None, pc.field(key)
    if pa.types.is_integer(values.type) or pa.types.is_temporal(values.type):
        ends = pc.min_max(values)
        hint = (column >= ends["min"]) & (column <= ends["max"])
        hint = hint & column.isin(values) if len(values) <= LISTED_KEYS else hint
    with closing(large.batches(columns, hint)) as batches:
        for batch in batches:
            if len(rows := batch.filter(pc.is_in(_folded(batch[key]), values))):
                yield pa.table(rows)


def _read_as(sample: Sample, parquet: Path, pairing: Pairing, is_sought: np.ndarray | None) -> pa.Table:
    """Return a table's paired columns with the large table's names and types. A value that has no such type is null."""
    with pq.ParquetFile(parquet) as file:
        wanted = np.ones(file.metadata.num_rows, bool) if is_sought is None else is_sought
        places = np.flatnonzero(wanted)
        places, parts, start = places[:: max(1, math.ceil(len(places) / SOUGHT_ROWS))], [], 0
        names = list(pairing.columns.values())
        for batch in file.iter_batches(columns=names):
            first, last = places.searchsorted([start, start + len(batch)])
            parts.append(batch.take(places[first:last] - start))
            start += len(batch)
        rows = pa.Table.from_batches(parts) if parts else file.schema_arrow.empty_table()
    schema = pa.schema((name, sample.schema.field(name).type) for name in pairing.columns)
    with connect(threads=1) as db:
        db.execute("set TimeZone = 'UTC'")
        types = db.from_arrow(schema.empty_table()).types
        casts = (f"try_cast({quote(name)}::text as {kind})" for name, kind in zip(names, types, strict=True))
        return db.from_arrow(rows).project(", ".join(casts)).to_arrow_table().rename_columns(schema.names).cast(schema)


def _folded(column: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_trim_whitespace(column)) if pa.types.is_string(column.type) else column


def _comparable(rows: pa.Table) -> pa.Table:
    return pa.table(list(map(_folded, rows.columns)), rows.schema.names)


def _joined(rows: pa.Table) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(*(c.cast(pa.string()) for c in rows.columns), "\0", null_handling="replace")


def _collision_rate(column: pa.ChunkedArray) -> float:
    """Return how likely two rows are to have the same value."""
    counts = pc.value_counts(column).field("counts").to_numpy()
    return float(np.square(counts / max(len(column), 1)).sum()) or 1.0
