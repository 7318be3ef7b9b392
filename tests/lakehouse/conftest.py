import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dlorg.ingest.large_tables import LargeRows
from dlorg.ingest.read import read_source
from dlorg.pipeline.item_reader import Job, Reader
from dlorg.settings.read import ReadSettings
from dlorg.sources.folder import Folder
from dlorg.store.cache import Cache
from tests.flows.test_object_storage import s3  # noqa: F401
from tests.pipeline.conftest import empty_site  # noqa: F401


class Readings:
    """Reads single items of a source as a run does, each after its last reading."""

    def __init__(self, folder, **settings):
        self.lake, self.settings, self.known = folder / "lake", ReadSettings(**settings), {}
        self.cache = Cache(folder / "cache", folder / "scratch")
        for one in (self.lake, self.cache.root, self.cache.scratch):
            one.mkdir()
        self.source = Folder(str(self.lake), self.settings)

    def item(self, path):
        return {item.path: item for item in self.source.list()}[path]

    @property
    def reader(self):
        return Reader({"lake": self.source}, self.cache, self.settings, 4000)

    def table(self, path):
        self.known[path] = self.reader(Job(path, "lake", self.item(path), self.known.get(path)))
        (table,) = self.known[path].tables
        return table

    def stored(self, path):
        return self.cache.root / self.known[path].entry / self.known[path].tables[0].parquet

    def rows(self, path, order="id"):
        """Return all rows, from the copy or from where they lie."""
        table = self.table(path)
        assert table.status == "ok", table.reason
        if table.is_sampled:
            large = LargeRows(path, self.stored(path))
            found = pa.Table.from_batches(large.batches(large.schema.names), large.schema)
        else:
            found = pq.ParquetFile(self.stored(path)).read()
        assert len(found) == table.rows
        return sorted(found.to_pylist(), key=lambda row: row[order])

    def ids(self, path):
        return [row["id"] for row in self.rows(path)]

    def reason(self, path):
        table = self.table(path)
        assert table.status == "quarantined"
        return table.reason


@pytest.fixture(params=[5_000_000, 1], ids=["copied", "in place"])
def both(request, tmp_path):
    return Readings(tmp_path, copy_max_rows=request.param)


@pytest.fixture
def copied(tmp_path):
    return Readings(tmp_path)


@pytest.fixture
def large(tmp_path):
    return Readings(tmp_path, copy_max_rows=1000)


@pytest.fixture
def copied_parquet(tmp_path):
    """Return the rows that a table gives as a plain Parquet file."""

    def read(table):
        pq.write_table(table, file := tmp_path / "plain.parquet")
        (found,) = read_source(file, file.name, tmp_path / "plain", ReadSettings())
        return pq.read_table(tmp_path / "plain" / found.parquet).to_pylist()

    return read
