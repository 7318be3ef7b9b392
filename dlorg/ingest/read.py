"""Read one source into Parquet: a file of any format, or a partitioned folder."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import duckdb

from dlorg.ingest.cells import Cells, Part, Remarks, whole_characters
from dlorg.ingest.convert import convert
from dlorg.ingest.delimited import Delimited
from dlorg.ingest.faults import FAULTS, explain
from dlorg.ingest.formats import FORMATS, LOGGED_FORMATS, TEXT_FORMATS, format_of
from dlorg.ingest.json_records import read_lines, read_records
from dlorg.ingest.json_tables import find_tables
from dlorg.ingest.limits import Skipped, Unreadable
from dlorg.ingest.partition_files import FileReader
from dlorg.ingest.partitions import partition_parts
from dlorg.ingest.scan import partition_files
from dlorg.ingest.sources import enclosing_table
from dlorg.ingest.text import detect_encoding, read_start, refuse_impostor, unpack
from dlorg.records.tables import Table
from dlorg.settings.read import Correction, ReadSettings

VERSION = 4


def recipe(name: str, settings: ReadSettings) -> str:
    """Return all that decides the result of `read_source`, besides the bytes."""
    corrections = [
        [part, correction.model_dump(exclude={"path"})] for part, correction in settings.corrections_for(name)
    ]
    return json.dumps([VERSION, format_of(name), corrections], sort_keys=True)


def read_source(local: Path, name: str, out: Path, settings: ReadSettings) -> list[Table]:
    """Write the source's tables into `out`. A bad file gives a quarantined table.

    A fault that is not the file's, and so may pass, is raised: as OSError, or as TransientError for a busy database.
    """
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix="scratch-") as scratch:
        reader = SourceReader(local, name, out, Path(scratch), settings)
        try:
            tables = reader.read()
        except FAULTS as error:
            tables = [reader.refusal(error)]
    if len(tables) == 1:
        return [tables[0].replace(part="", foreign_keys=tuple(key.replace(part="") for key in tables[0].foreign_keys))]
    return _with_distinct_parts(tables)


def _with_distinct_parts(tables: list[Table]) -> list[Table]:
    taken: set[str] = set()
    for place, table in enumerate(tables):
        part = stem = whole_characters(table.part) or f"table{place + 1}"
        for number in range(2, len(tables) + 2):
            if part not in taken:
                break
            part = f"{stem}_{number}"
        taken.add(part)
        tables[place] = table.replace(part=part)
    return tables


class SourceReader:
    def __init__(self, local: Path, name: str, out: Path, scratch: Path, settings: ReadSettings) -> None:
        self.path, self.name, self.out, self.scratch, self.settings = local, name, out, scratch, settings
        self.correction = settings.correction(name)
        self.format: str = self.correction.format or format_of(name)
        self.written = 0

    def read(self) -> list[Table]:
        is_folder = self.path.is_dir()
        may_be_logged = is_folder or self.format in LOGGED_FORMATS
        if may_be_logged and (reason := enclosing_table(self.path.resolve().as_posix(), os.listdir)):
            raise Unreadable(reason)
        if is_folder:
            return self._read_parts(self._partitions())
        if self.format == "db":
            start = read_start(self.path)
            self.format = (
                "sqlite" if start.startswith(b"SQLite format 3") else "duckdb" if start[8:12] == b"DUCK" else "file"
            )
        if self.format not in FORMATS.values():
            return [Table(format=self.format)]
        path = self._unwrap(self.path, self.format)
        if self.format in ("csv", "tsv"):
            return self._read_delimited(path)
        return self._read_parts(self._parts(path, self.format))

    def _read_parts(self, parts: Iterator[Part]) -> list[Table]:
        tables = []
        for part, get_cells in parts:
            try:
                tables += [self._convert(cells, part) for cells in get_cells()]
            except FAULTS as error:
                tables.append(self.refusal(error, part))
        if not tables:
            raise Unreadable("holds no tables")
        return tables

    def _read_delimited(self, path: Path) -> list[Table]:
        file = Delimited(path, self.correction, self.scratch)
        if cells := file.direct_cells():
            with suppress(duckdb.Error):  # some line is odd, and the careful reader will say which
                return [self._convert(cells, "")]
        return [self._convert(file.cells(), "")]

    def _unwrap(self, path: Path, kind: str) -> Path:
        path = unpack(path, self.scratch)
        refuse_impostor(path, text=kind in TEXT_FORMATS)
        return path

    def _correction(self, part: str) -> Correction:
        return self.settings.correction(self.name, part)

    def _convert(self, cells: Cells, part: str) -> Table:
        table = convert(cells, self._correction(part), self.out / f"{self.written}.parquet")
        self.written += 1
        return table.replace(part=part, format=self.format)

    def _parts(self, path: Path, kind: str) -> Iterator[Part]:
        """Yield the parts of a file. The libraries that only some formats need are imported here."""
        scratch = self.scratch
        if kind in ("csv", "tsv"):
            yield "", lambda: [Delimited(path, self.correction, scratch).cells()]
        elif kind in ("json", "jsonl"):
            yield from self._json_parts(path, kind)
        elif kind == "parquet":
            from dlorg.ingest.arrow import read_parquet

            yield "", lambda: [read_parquet(path, Remarks(scratch))]
        elif kind == "sqlite":
            from dlorg.ingest.database_tables import sqlite_parts

            yield from sqlite_parts(path, self.correction.encoding or "utf-8", scratch)
        elif kind == "duckdb":
            from dlorg.ingest.database_tables import duckdb_parts

            yield from duckdb_parts(path, scratch)
        else:
            from dlorg.ingest.workbooks import workbook_parts

            yield from workbook_parts(path, self._correction, scratch)

    def _json_parts(self, path: Path, kind: str) -> Iterator[Part]:
        remarks = Remarks(self.scratch)
        with path.open(encoding=self.correction.encoding or detect_encoding(path)) as file:
            tables = {"": read_lines(file, remarks)} if kind == "jsonl" else find_tables(file, remarks)
            for name, records in tables.items():
                yield name, partial(read_records, records, self._correction(name), remarks)
                remarks = Remarks(self.scratch)

    def _partitions(self) -> Iterator[Part]:
        paths = partition_files(self.path, self.name, self.settings)
        if not paths:
            raise Unreadable("is a folder, but not one partitioned table; name one of its files")
        self.format = format_of(paths[0])
        return partition_parts(paths, FileReader(self.path, self.correction, self.scratch, self._all_cells))

    def _all_cells(self, path: Path, kind: str) -> list[Cells]:
        return [cells for _, get_cells in self._parts(self._unwrap(path, kind), kind) for cells in get_cells()]

    def refusal(self, error: BaseException, part: str = "") -> Table:
        status = "skipped" if isinstance(error, Skipped) else "quarantined"
        return Table(part=part, format=self.format, status=status, reason=explain(error, self.format))
