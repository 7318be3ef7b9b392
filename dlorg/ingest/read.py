"""Read one source into Parquet: a file of any format, or a partitioned folder."""

import json
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import duckdb

from dlorg.ingest import databases, documents
from dlorg.ingest.cells import Cells, Remarks
from dlorg.ingest.columnar import read_relation
from dlorg.ingest.convert import convert
from dlorg.ingest.delimited import Delimited
from dlorg.ingest.engine import is_disk_fault, parquet_source
from dlorg.ingest.formats import FORMATS, TEXT_FORMATS, format_of
from dlorg.ingest.limits import Skipped, Unreadable, oversized
from dlorg.ingest.partitions import read_partitions
from dlorg.ingest.scan import partition_files
from dlorg.ingest.text import detect_encoding, read_start, refuse_impostor, undecodable, unpack
from dlorg.ingest.workbooks import Workbook
from dlorg.records.tables import Table
from dlorg.settings.read import ReadSettings

VERSION = 3
FAULTS = (Unreadable, duckdb.Error, sqlite3.Error, RecursionError, ValueError)

Part = tuple[str, Callable[[], Cells | None]]  # a sheet or table, and how to get its cells


def recipe(name: str, settings: ReadSettings) -> str:
    """Return all that decides the result of `read_source`, besides the bytes."""
    corrections = [
        [part, correction.model_dump(exclude={"path"})] for part, correction in settings.corrections_for(name)
    ]
    return json.dumps([VERSION, format_of(name), corrections], sort_keys=True)


def read_source(local: Path, name: str, out: Path, settings: ReadSettings) -> list[Table]:
    """Write the source's tables into `out`. A bad file gives a quarantined table; only an OSError is raised."""
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix="scratch-") as scratch:
        reader = SourceReader(local, name, out, Path(scratch), settings)
        try:
            tables = reader.read()
        except FAULTS as error:
            tables = [reader.refusal(error)]
    if len(tables) == 1:
        return [tables[0].replace(part="")]
    return tables


class SourceReader:
    def __init__(self, local: Path, name: str, out: Path, scratch: Path, settings: ReadSettings) -> None:
        self.path, self.name, self.out, self.scratch, self.settings = local, name, out, scratch, settings
        self.correction = settings.correction(name)
        self.format: str = self.correction.format or format_of(name)

    def read(self) -> list[Table]:
        if self.path.is_dir():
            return [self._convert(self._partitions(), "", 0)]
        if self.format == "db":
            start = read_start(self.path)
            self.format = (
                "sqlite" if start.startswith(b"SQLite format 3") else "duckdb" if start[8:12] == b"DUCK" else "file"
            )
        if self.format not in FORMATS.values():
            return [Table(format=self.format)]
        self.path = self._unwrap(self.path, self.format)
        if self.format in ("csv", "tsv"):
            return [self._delimited()]
        tables = []
        for place, (part, get_cells) in enumerate(self._parts()):
            try:
                if cells := get_cells():
                    tables.append(self._convert(cells, part, place))
            except FAULTS as error:
                tables.append(self.refusal(error, part))
        if not tables:
            raise Unreadable("holds no tables")
        return tables

    def _unwrap(self, path: Path, kind: str) -> Path:
        path = unpack(path, self.scratch)
        refuse_impostor(path, text=kind in TEXT_FORMATS)
        return path

    def _convert(self, cells: Cells, part: str, place: int) -> Table:
        table = convert(cells, self.settings.correction(self.name, part), self.out / f"{place}.parquet")
        return table.replace(part=part, format=self.format)

    def _delimited(self) -> Table:
        file = Delimited(self.path, self.correction, self.scratch)
        if cells := file.direct_cells():
            with suppress(duckdb.Error):  # some line is odd, and the careful reader will say which
                return self._convert(cells, "", 0)
        return self._convert(file.cells(), "", 0)

    def _parts(self) -> Iterator[Part]:
        path, scratch = self.path, self.scratch
        if self.format == "parquet":
            yield "", lambda: read_relation(parquet_source(path), Remarks(scratch))
        elif self.format == "sqlite":
            with databases.open_sqlite(path, self.correction.encoding or "utf-8", scratch) as sqlite:
                for name in databases.sqlite_tables(sqlite):
                    yield name, partial(databases.sqlite_cells, sqlite, name, scratch)
        elif self.format == "duckdb":
            with databases.open_duckdb(path, scratch) as database:
                for name, table in databases.duckdb_tables(database).items():
                    yield name, partial(databases.duckdb_cells, database, table, scratch)
        elif self.format in ("json", "jsonl"):
            yield from self._json_parts(path, self.format)
        else:
            book = Workbook(path, scratch)
            for name in book.sheets:
                yield name, partial(book.cells, name, self.settings.correction(self.name, name))

    def _json_parts(self, path: Path, kind: str) -> Iterator[Part]:
        remarks = Remarks(self.scratch)
        with path.open(encoding=self.correction.encoding or detect_encoding(path)) as file:
            tables = (
                {"": documents.read_lines(file, remarks)} if kind == "jsonl" else documents.find_tables(file, remarks)
            )
            for name, records in tables.items():
                yield name, partial(documents.read_records, records, self.settings.correction(self.name, name), remarks)
                remarks = Remarks(self.scratch)

    def _partitions(self) -> Cells:
        paths = partition_files(self.path, self.name, self.settings)
        if not paths:
            raise Unreadable("is a folder, but not one partitioned table; name one of its files")
        self.format = format_of(paths[0])
        return read_partitions(self.path, paths, self._partition_cells, self.scratch)

    def _partition_cells(self, name: str) -> Cells:
        kind = format_of(name)
        path = self._unwrap(self.path / name, kind)
        if kind in ("csv", "tsv"):
            return Delimited(path, self.correction, self.scratch).cells()
        found = [cells for _, get_cells in self._json_parts(path, kind) if (cells := get_cells())]
        if len(found) > 1:
            raise Unreadable("holds several tables; keep one table in each partitioned folder")
        return found[0]

    def refusal(self, error: Exception, part: str = "") -> Table:
        status = "skipped" if isinstance(error, Skipped) else "quarantined"
        return Table(part=part, format=self.format, status=status, reason=self._explain(error))

    def _explain(self, error: Exception) -> str:
        """The libraries' own messages quote cells and local paths, so none is passed on."""
        if isinstance(error, Unreadable):
            return str(error)
        if isinstance(error, duckdb.Error) and is_disk_fault(error):
            raise OSError(str(error)) from None
        if isinstance(error, UnicodeDecodeError):
            return str(undecodable(error.encoding))
        if isinstance(error, RecursionError):
            return documents.TOO_DEEP
        if isinstance(error, duckdb.OutOfMemoryException):
            return "needs more memory than reading may take; split it, or save it with smaller row groups"
        if isinstance(error, sqlite3.DataError) or str(oversized("it")) in str(error):
            return str(oversized("it"))
        if "lock on file" in str(error):
            return "is open for writing in another program; close it there, or put a copy in the lake"
        return f"is damaged, unfinished, encrypted or not {self.format}; write it again, or set its format"
