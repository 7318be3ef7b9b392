"""Read the published version of a large table from its Parquet files, whatever has been committed since."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import reduce
from operator import and_
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
from pyarrow.fs import LocalFileSystem

from dlorg.errors import DlorgError
from dlorg.ingest.data_files import DataFile, Storage, decode_schema, live_batches, open_parquet
from dlorg.ingest.file_tables import FILE_LIST, FileList
from dlorg.ingest.projection import named_in
from dlorg.ingest.sampling import MAX_BATCH_ROWS, REQUESTS_AT_ONCE, batch_rows

GONE = "the version in the catalog is no longer where it was read; its rows are back after the next run that accepts it"
BATCH_BYTES = 16_000_000
BUFFER_BYTES = 32 << 20  # for all the columns that are read


class FileRows:
    """A `RowSource`."""

    def __init__(self, storage: Storage, folder: Path) -> None:
        self._storage, self._folder = storage, folder
        self._listed = FileList.model_validate_json((folder / FILE_LIST).read_bytes())
        self._files = [file for file in self._listed.files if file.rows]
        self._schema = decode_schema(self._listed.table_schema)

    def check(self) -> None:
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            list(pool.map(self._check_file, self._files))

    def batches(self, columns: Sequence[str], hint: pc.Expression | None) -> Iterator[pa.RecordBatch]:
        wanted, size = pa.schema(map(self._schema.field, columns)), batch_rows(self._files, BATCH_BYTES)
        buffer_size = max(1 << 16, min(1 << 23, BUFFER_BYTES // max(1, len(columns))))
        for file in self._files if hint is None else self._matching(hint):
            if not columns:
                yield from _empty_rows(file.rows)
                continue
            self._check_file(file)
            with self._storage.open(file.path) as opened:
                parquet = open_parquet(opened, buffer_size)
                yield from live_batches(file, parquet, wanted, self._folder, range(parquet.num_row_groups), size)
            if file.listed_stamp:  # it may have been overwritten meanwhile
                self._check_file(file)

    def _check_file(self, file: DataFile) -> None:
        assert file.footer
        with suppress(FileNotFoundError):
            stamp = self._storage.stamp(file.path)
            if stamp == file.footer.stamp or not file.listed_stamp:
                return
        raise DlorgError(GONE)

    def _matching(self, hint: pc.Expression) -> list[DataFile]:
        """Return the files whose partition values and footers leave room for a matching row. None is opened."""
        named = list(map(self._schema.field, named_in(hint, self._schema)))
        ranges = [reduce(and_, (self._range(file, field) for field in named), ds.scalar(True)) for file in self._files]
        numbers = [str(number) for number in range(len(ranges))]
        dataset = ds.FileSystemDataset.from_paths(
            numbers, self._schema, ds.ParquetFileFormat(), LocalFileSystem(), ranges
        )
        return [self._files[n] for n in sorted(int(fragment.path) for fragment in dataset.get_fragments(hint))]

    def _range(self, file: DataFile, field: pa.Field) -> pc.Expression:
        """Return a condition that all rows of a file meet."""
        nulls, low, high = self._listed.bounds(file, field)
        with suppress(pa.ArrowException):
            if nulls == 0 and low is not None:
                column, (first, last) = ds.field(field.name), pa.array([low, high]).cast(field.type)
                return column == first if low == high else (column >= first) & (column <= last)
        return ds.scalar(True)


def _empty_rows(rows: int) -> Iterator[pa.RecordBatch]:
    full = pa.record_batch({"_": pa.nulls(8 * MAX_BATCH_ROWS)}).select([])
    return (full.slice(0, min(len(full), rows - start)) for start in range(0, rows, len(full)))
