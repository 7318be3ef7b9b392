"""Count the distinct values of columns in DuckDB. Small tables share a query, whose planning is most of their cost."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from dlorg.discovery.index.arrays import Array, Ids
from dlorg.discovery.index.keys import MAX_CHARS, database, hash_sql, stripped_sql
from dlorg.records.datasets import Dataset
from dlorg.sql import literal, quote

COLUMN_VALUES = 4_000_000  # distinct values indexed in a column; past that, a random share
COLUMN_CHARS = 100_000_000
MEASURE_VALUES = 100_000  # the same for decimals and timestamps, which are seldom looked up
TABLE_VALUES = 16_000_000
QUERY_VALUES, QUERY_TABLES = 1_000_000, 32  # columns are read together up to this many distinct values and tables


class ValueCounts(NamedTuple):
    """The distinct values of a column: the most frequent first, and those with no key last."""

    step: int  # one distinct value in so many was taken
    value: Array  # as written
    rows: Array
    hash: Array  # of the key
    spelling: Array  # the hash of the value as written
    length: Array  # of the key; 0 if there is none
    number: Array  # the key as a whole number, or NaN


class _Wanted(NamedTuple):
    dataset: Dataset
    position: int
    step: int


def count_values(datasets: Sequence[Dataset]) -> Iterator[ValueCounts]:
    """Yield the counts of every column of the datasets, in order."""
    wanted: list[_Wanted] = []
    values = tables = 0
    for dataset in datasets:
        distinct = [column.distinct for column in dataset.profile.columns] if dataset.profile else []
        tables += 1
        for position, step in enumerate(_sampling_steps(dataset, np.array(distinct)).tolist() if distinct else ()):
            if wanted and (values + distinct[position] // step > QUERY_VALUES or tables > QUERY_TABLES):
                yield from _count(wanted)
                wanted, values, tables = [], 0, 1
            wanted.append(_Wanted(dataset, position, step))
            values += distinct[position] // step
    if wanted:
        yield from _count(wanted)


def _sampling_steps(dataset: Dataset, distinct: Ids) -> Ids:
    """Return n for each column, of which one distinct value in n is indexed."""
    assert dataset.profile is not None
    lengths = [min(max(found.lengths[1], 1), MAX_CHARS) if found.lengths else 1 for found in dataset.profile.columns]
    measures = [column.type in ("decimal", "timestamp") for column in dataset.columns]
    limits = np.where(measures, MEASURE_VALUES, np.minimum(COLUMN_VALUES, COLUMN_CHARS / np.array(lengths)))
    while np.minimum(distinct, limits).sum() > TABLE_VALUES:
        limits = np.minimum(limits, 0.8 * limits.max())
    return np.ceil(np.maximum(distinct, 1) / limits).astype(np.int64)


def _count(wanted: Sequence[_Wanted]) -> Iterator[ValueCounts]:
    tables = [list(columns) for _, columns in groupby(enumerate(wanted), lambda item: id(item[1].dataset))]
    types = [dataset.columns[position].type for dataset, position, _ in wanted]
    kinds = literal("".join({"integer": "i", "decimal": "d"}.get(kind, "-") for kind in types))
    # An integer is its own key, and so is a plain fraction. That spares them the regular expressions.
    is_own_key = (
        "kind = 'i' OR kind = 'd' AND contains(value, '.') AND NOT (suffix(value, '0') OR contains(value, 'e'))"
    )
    query = f"""
        WITH cells AS (
            {" UNION ALL ".join(map(_cells_sql, tables))}
        ), counts AS (
            SELECT slot, value, count(*) AS n, {kinds}[slot + 1] AS kind
            FROM cells WHERE value IS NOT NULL GROUP BY slot, value
        ), keyed AS (
            SELECT *, if({is_own_key}, value, {stripped_sql("value")}) AS key FROM counts
        ), hashed AS (
            SELECT *, {hash_sql("key")} AS hash FROM keyed
        )
        SELECT slot, value, n, hash, if(key = value, hash, {hash_sql("value")}) AS spelling, length(key) AS length,
            coalesce(if(contains(key, '.'), NULL, try_cast(key AS BIGINT)), 'nan'::DOUBLE) AS number
        FROM hashed
        ORDER BY slot, length = 0, n DESC, hash, spelling
    """
    with database().cursor() as cursor:
        slots, *fields = cursor.execute(query).fetchnumpy().values()
    bounds = np.searchsorted(slots, np.arange(len(wanted) + 1)).tolist()
    for column, (start, end) in zip(wanted, pairwise(bounds), strict=True):
        yield ValueCounts(column.step, *(np.asarray(field[start:end]) for field in fields))


def _cells_sql(columns: Sequence[tuple[int, _Wanted]]) -> str:
    """Return SQL for the cells of some columns of one table, each beside its column's number in the query."""
    slots, cells = [slot for slot, _ in columns], ", ".join(_cell_sql(*column) for _, column in columns)
    file = f"read_parquet({literal(columns[0][1].dataset.parquet)}, hive_partitioning = false)"
    return f"SELECT unnest({slots}) AS slot, unnest([{cells}]) AS value FROM {file}"


def _cell_sql(dataset: Dataset, position: int, step: int) -> str:
    column = quote(dataset.columns[position].name)
    is_text = dataset.columns[position].type == "text"
    text = f"left({column}::VARCHAR, {MAX_CHARS})" if is_text else f"{column}::VARCHAR"
    if step == 1:
        return text
    # The salt makes the samples of two columns independent, so that their overlap can be scaled up.
    salt = zlib.crc32(f"{dataset.rows} {position} {dataset.columns}".encode())
    return f"if(hash(xor(hash({column}), {salt}::UBIGINT)) % {step} = 0, {text}, NULL)"
