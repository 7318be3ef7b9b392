"""Datasets with exactly the given values, NaN and all."""

import uuid

import pyarrow as pa
import pyarrow.parquet as pq

from dlorg.quality.profile import profile_table
from dlorg.records.datasets import Dataset
from dlorg.records.tables import Column, Table

ARROW = {
    "text": pa.string(),
    "integer": pa.int64(),
    "decimal": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
}


def make_dataset(folder, columns, *, profiled=True):
    """`columns` has each column's type and values, by its name."""
    name = f"{uuid.uuid4().hex}.parquet"
    rows = pa.table({column: pa.array(values, ARROW[kind]) for column, (kind, values) in columns.items()})
    pq.write_table(rows, folder / name)
    typed = tuple(Column(name=column, type=kind) for column, (kind, _) in columns.items())
    table = Table(format="parquet", rows=rows.num_rows, columns=typed, parquet=name)
    profile = profile_table(folder / name, table) if profiled else None
    return Dataset(
        id=name, path=name, source=name, size=0, modified=0, checksum=name, table=table, folder=folder, profile=profile
    )
