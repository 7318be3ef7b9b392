"""Read one source into Parquet: a file of any format, or a partitioned folder."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import duckdb

from dlorg.ingest.archives import archive_members
from dlorg.ingest.cells import Cells, Part, whole_characters
from dlorg.ingest.contents import true_format
from dlorg.ingest.convert import convert
from dlorg.ingest.delimited import Delimited
from dlorg.ingest.faults import FAULTS, explain
from dlorg.ingest.formats import EXTRAS, FORMATS, LOGGED_FORMATS, UNCERTAIN_FORMATS, format_of, missing_extra
from dlorg.ingest.kept_files import KeptFiles
from dlorg.ingest.limits import Skipped, Unreadable
from dlorg.ingest.partition_files import FileReader, ListedFolder
from dlorg.ingest.partitions import partition_parts
from dlorg.ingest.parts import file_parts
from dlorg.ingest.scan import ignore_rule, partition_files
from dlorg.ingest.sources import enclosing_table
from dlorg.ingest.text import unpack
from dlorg.records.tables import PART_SEPARATOR, Table
from dlorg.settings.read import Correction, ReadSettings

VERSION = 17


def recipe(name: str, settings: ReadSettings) -> str:
    """Return all that decides the result of `read_source`, besides the bytes."""
    corrections = [
        [part, correction.model_dump(exclude={"path"})] for part, correction in settings.corrections_for(name)
    ]
    kind = settings.correction(name).format or format_of(name)
    extras = [missing_extra(one) for one in (EXTRAS if kind == "zip" else [kind])]
    ignored = [settings.ignore, settings.also_ignore] if kind == "zip" else []
    is_always_copied = kind in FORMATS.values() and kind != "parquet"
    limits = [] if is_always_copied else [settings.copy_max_rows, settings.copy_max_mb]
    return json.dumps([VERSION, format_of(name), corrections, extras, ignored, limits], sort_keys=True)


def read_source(
    local: Path,
    name: str,
    out: Path,
    settings: ReadSettings,
    listed: ListedFolder | None = None,
    proofs: frozenset[str] = frozenset(),
) -> list[Table]:
    """Write the source's tables into `out`. A bad file gives a quarantined table. A folder's files may be `listed`.

    `proofs` are the conventions of the source's other deliveries, and count where its own values settle none.

    A fault that is not the file's, and so may pass, is raised: as OSError, or as TransientError for a busy database.
    """
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix="scratch-") as scratch:
        tables = SourceReader(name, out, Path(scratch), settings, count(), listed, proofs).read(local, format_of(name))
    return [_renamed(tables[0], "")] if len(tables) == 1 else _with_distinct_parts(tables)


def _renamed(table: Table, part: str) -> Table:
    """Rename a file's only table, to which all its foreign keys refer."""
    return table.replace(part=part, foreign_keys=tuple(key.replace(part=part) for key in table.foreign_keys))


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


@dataclass
class SourceReader:
    name: str
    out: Path
    scratch: Path
    settings: ReadSettings
    numbers: Iterator[int]  # for the files in `out`
    listed: ListedFolder | None
    proofs: frozenset[str]
    member: str = ""  # of the archive, while one is being read
    format: str = ""

    def read(self, path: Path, named: str) -> list[Table]:
        """Return the tables of a folder, or of a file whose name gives the format `named`."""
        stated = self._correction("").format
        self.format = named = stated or named
        try:
            is_folder = bool(self.listed) or path.is_dir()
            may_be_logged = (is_folder or named in LOGGED_FORMATS) and not self.member
            if may_be_logged and (reason := enclosing_table(path.resolve().as_posix(), os.listdir)):
                raise Unreadable(reason)
            tables = self._read_parts(self._partitions(path)) if is_folder else self._read_file(path, named)
            if not tables and named in FORMATS.values() and (stated or named not in UNCERTAIN_FORMATS):
                raise Unreadable("holds no tables")
        except FAULTS as error:
            return [self._refusal(error, "")]
        return tables or [Table(part=self.member, format={"db": "file", "spss": "sav"}.get(named, named))]

    def _read_file(self, path: Path, named: str) -> list[Table]:
        if named not in FORMATS.values():
            return []
        path = unpack(path, self.scratch)
        if not (kind := true_format(path, named, self.scratch)):
            return []
        self.format = kind
        if extra := missing_extra(kind):
            return [Table(part=self.member, format=kind, notes=(f"install dlorg[{extra}] to read its rows",))]
        if kind == "zip":
            return [] if self.member else self._read_archive(path)
        if kind in ("csv", "tsv"):
            return self._read_delimited(path)
        return self._read_parts(file_parts(path, kind, self._correction, self.scratch))

    def _read_parts(self, parts: Iterator[Part]) -> list[Table]:
        tables = []
        for part, get_cells in parts:
            try:
                tables += self._convert(get_cells(), part)
            except FAULTS as error:
                tables.append(self._refusal(error, part))
        return tables

    def _read_delimited(self, path: Path) -> list[Table]:
        file = Delimited(path, self._correction(""), self.scratch)
        if cells := file.direct_cells():
            with suppress(duckdb.Error):  # some line is odd, and the careful reader will say which
                return self._convert([cells], "")
        return self._convert(file.tables(), "")

    def _read_archive(self, path: Path) -> list[Table]:
        tables = []
        for member, unpack_member in archive_members(path, ignore_rule(self.settings), self.scratch):
            reader = replace(self, member=member, format=format_of(member))
            try:
                found = reader.read(unpack_member(), reader.format)
            except FAULTS as error:
                found = [reader._refusal(error, "")]
            if len(found) == 1:
                found = [_renamed(found[0], member)]
            tables += [table for table in found if table.parquet or table.reason or table.notes]
        return tables

    def _partitions(self, folder: Path) -> Iterator[Part]:
        paths = sorted(self.listed.checksums) if self.listed else partition_files(folder, self.name, self.settings)
        if not paths:
            raise Unreadable("is a folder, but not one partitioned table; name one of its files")
        self.format = format_of(paths[0])
        listed = self.listed or ListedFolder({}, folder.joinpath, is_local=True, earlier=None)
        kept = KeptFiles.inside(self.out, listed.earlier) if self.listed else None
        how = recipe(self.name, self.settings)
        return partition_parts(
            paths, FileReader(listed, kept, how, self._correction(""), self.scratch, self._all_cells)
        )

    def _all_cells(self, path: Path, named: str) -> list[Cells]:
        path = unpack(path, self.scratch)
        if (kind := true_format(path, named, self.scratch)) != named:
            raise Unreadable(f"is {kind}, not {named}; write it like the other files")
        return [cells for _, read in file_parts(path, kind, self._correction, self.scratch) for cells in read()]

    def _part(self, *names: str) -> str:
        return PART_SEPARATOR.join(filter(None, (self.member, *names)))

    def _correction(self, part: str, title: str = "") -> Correction:
        """Return the settings for a table, with those for its sheet and its member of an archive."""
        return self.settings.correction(self.name, self.member, self._part(part), self._part(part, title))

    def _convert(self, found: list[Cells], part: str) -> list[Table]:
        """Write the tables of one part. Where it holds several, their titles tell them apart."""
        tables = []
        for number, cells in enumerate(found, 1):
            title = (cells.title or f"table{number}") if len(found) > 1 else ""
            target = self.out / f"{next(self.numbers)}.parquet"
            table = convert(cells, self._correction(part, title), target, self.proofs)
            keys = tuple(key.replace(part=self._part(key.part)) for key in table.foreign_keys)
            tables.append(table.replace(part=self._part(part, title), format=self.format, foreign_keys=keys))
        return tables

    def _refusal(self, error: BaseException, part: str) -> Table:
        status = "skipped" if isinstance(error, Skipped) else "quarantined"
        return Table(part=self._part(part), format=self.format, status=status, reason=explain(error, self.format))
