"""Cut a part of a table's rows out as a small dataset of its own: a partition, or the rows of some days."""

import uuid
from collections.abc import Collection, Sequence
from pathlib import Path

from dlorg.feeds.deliveries import SMALL_ROWS
from dlorg.ingest.cells import Remarks
from dlorg.ingest.columnar import read_relation
from dlorg.ingest.convert import convert
from dlorg.ingest.engine import open_cursor, parquet_source, prepared_cursor
from dlorg.quality.profile import profile_table
from dlorg.records.datasets import Dataset
from dlorg.records.tables import Table
from dlorg.settings.read import Correction
from dlorg.sql import literal, quote


def write_rows(dataset: Dataset, condition: str, names: Sequence[str], target: Path, retyped: Collection[str]) -> Table:
    """Write some columns of the rows that meet a condition. The texts in `retyped` get their type anew."""
    assert dataset.parquet
    known = {column.name: column for column in dataset.columns}
    query = f"(select {', '.join(map(quote, names))} from {parquet_source(dataset.parquet)} where {condition})"
    if untyped := frozenset(name for name in retyped if name in names and known[name].type == "text"):
        table = convert(read_relation(query, Remarks(target.parent), untyped=untyped), Correction(), target)
        rows, columns = (
            table.rows,
            [known.get(new.name, new).replace(type=new.type, note=new.note) for new in table.columns],
        )
        columns = [new if new.name in untyped else known.get(new.name, new) for new in columns]
    else:
        with prepared_cursor(small=True) if dataset.rows <= SMALL_ROWS else open_cursor() as cursor:
            [(rows,)] = cursor.execute(f"copy {query} to {literal(target)} (format parquet)").fetchall()
        columns = [known[name] for name in names]
    return dataset.table.replace(rows=rows, columns=tuple(columns), parquet=target.name)


def cut(
    dataset: Dataset, condition: str, scratch: Path, without: Collection[str] = (), retyped: Collection[str] = ()
) -> Dataset:
    """Return the rows that meet a condition, with a profile. They lie in `scratch`, which the run's end clears."""
    target, names = scratch / f"{uuid.uuid4().hex}.parquet", [c.name for c in dataset.columns if c.name not in without]
    table = write_rows(dataset, condition, names, target, retyped)
    return dataset.replace(table=table, folder=scratch, profile=profile_table(target, table, dataset.profile))
