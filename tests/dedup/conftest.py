import hashlib
import itertools

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dlorg.dedup.table import scan_table
from dlorg.records.datasets import Dataset
from dlorg.records.tables import Column, Table
from dlorg.settings.dedup import DedupSettings


@pytest.fixture
def scan(tmp_path):
    """Store a table as reading would, scan it, and return the dataset with its folder. Later tables are newer."""
    clock = itertools.count()

    def scan(table: pa.Table, path="table.csv", row_group_size=None, **settings):
        modified = next(clock)
        folder = tmp_path / str(modified)
        out = tmp_path / f"{modified}-out"
        folder.mkdir()
        pq.write_table(table, folder / "0.parquet", row_group_size=row_group_size)
        columns = [Column(name=name, type="text") for name in table.column_names]
        kind = path.rsplit(".", 1)[1]
        dataset = Dataset(
            id=path,
            path=path,
            source=path,
            size=1,
            modified=modified,
            checksum=hashlib.sha256((folder / "0.parquet").read_bytes() + kind.encode()).hexdigest(),
            table=Table(format=kind, rows=table.num_rows, columns=columns, parquet="0.parquet"),
            folder=folder,
        )
        found = scan_table(dataset, out, DedupSettings(**settings))
        return dataset.replace(duplicates=found, duplicates_folder=out), out

    return scan
