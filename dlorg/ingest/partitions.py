"""Read a partitioned folder: each file as it reads alone, with a column for each key in its path."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from urllib.parse import unquote

from dlorg.ingest.cells import Cells, Part, Remarks, name_columns
from dlorg.ingest.columnar import read_relation
from dlorg.ingest.engine import file_literal, open_cursor
from dlorg.ingest.limits import Empty
from dlorg.ingest.partition_files import FileReader, PartitionFile, harmonize, timeless_folder
from dlorg.ingest.sources import plain_stem
from dlorg.records.tables import ColumnType, Partition
from dlorg.sql import literal, quote

KEY = re.compile(r"([^=/]+)=([^/]*)")
NO_VALUE = ("__HIVE_DEFAULT_PARTITION__", "NULL")
FILE_COLUMN = "\x1ffile"  # no column has this name, since `name_columns` removes control characters
COMMON_STEMS = ("", "part", "data")
MAX_RUNS = 50  # of files with one schema; past it, the files are sorted by schema, so that the query stays small


def keys_of(path: str) -> dict[str, str]:
    pairs = filter(None, map(KEY.fullmatch, path.split("/")[:-1]))
    return {unquote(pair[1]): "" if pair[2] in NO_VALUE else unquote(pair[2]) for pair in pairs}


def partition_parts(paths: Sequence[str], reader: FileReader) -> Iterator[Part]:
    """Yield one table, or several where the files' columns have little in common."""
    files, empty = [], []
    for path in paths:
        try:
            files.append(reader.read(path))
        except Empty:
            empty.append(path)
    if not files:
        raise Empty("is empty; export it again, or remove it")
    tables = _tables(files)
    for group, own_empty in zip(tables, _share_out(empty, tables), strict=True):
        remarks = Remarks(reader.scratch)
        if own_empty:
            remarks.note(f"{len(own_empty)} of its files are empty")
        stem, place = plain_stem(group[0].path), group[0].path.partition("/")[0]
        yield place if stem in COMMON_STEMS else stem, partial(_read_table, group, own_empty, reader, remarks)


def _share_out(empty: list[str], tables: list[list[PartitionFile]]) -> list[list[str]]:
    """Return each table's empty files. They have no columns, so they go by their names, and then by their folders."""
    if len(tables) == 1 or not empty:
        return [empty] * len(tables)
    stems = [{plain_stem(file.path) for file in files} for files in tables]
    places = [{timeless_folder(file.path) for file in files} for files in tables]
    shares: list[list[str]] = [[] for _ in tables]
    for path in empty:
        stem, place = plain_stem(path), timeless_folder(path)
        fits = [(stem in stems[at], place in places[at], len(files)) for at, files in enumerate(tables)]
        shares[fits.index(max(fits))].append(path)
    return shares


@dataclass(eq=False)
class FileGroup:
    """Files that form one table, with the columns and the stems of them all."""

    files: list[PartitionFile] = field(default_factory=list)
    columns: set[str] = field(default_factory=set)
    stems: set[str] = field(default_factory=set)

    def takes(self, columns: set[str], stem: str) -> bool:
        """Tell whether a file belongs here: by half of the columns if its name is the same, or else by all."""
        needed = min(len(columns), len(self.columns)) * (0.5 if stem in self.stems else 1)
        return len(columns & self.columns) >= needed

    def misses(self, other: "FileGroup") -> bool:
        """Tell whether a few other files are broken deliveries of this table: its file, in periods that it lacks.

        They stay in the table, so that it keeps its path, and the quality checks can hold their partitions out.
        """
        if len(self.files) < 2 * len(other.files) or not other.stems <= self.stems:
            return False
        own, folders = [keys_of(file.path) for file in self.files], {timeless_folder(file.path) for file in self.files}
        return all(keys_of(file.path) not in own and timeless_folder(file.path) in folders for file in other.files)


def _tables(files: list[PartitionFile]) -> list[list[PartitionFile]]:
    groups: list[FileGroup] = []
    for file in files:
        keys = {key.lower() for key in keys_of(file.path)}
        columns, stem = {name.lower() for name in file.names} - keys, plain_stem(file.path)
        if not (group := next((group for group in groups if group.takes(columns, stem)), None)):
            groups.append(group := FileGroup())
        group.files.append(file)
        group.columns |= columns
        group.stems.add(stem)
    main = max(groups, key=lambda group: len(group.files))
    others = [group for group in groups if group is not main and not main.misses(group)]
    apart = {file.path for group in others for file in group.files}
    main.files = [file for file in files if file.path not in apart]
    return [group.files for group in groups if group is main or group in others]


@dataclass
class FileRun:
    """Files with one schema, which DuckDB scans together."""

    files: list[PartitionFile]
    cells: Cells

    def __post_init__(self) -> None:
        self.places = {name.lower(): place for place, name in enumerate(name_columns(self.cells.names)[:-1])}

    def key(self, name: str) -> str:
        """Return SQL for the value of a key in the path of each row's file."""
        values = [{key.lower(): value for key, value in keys_of(file.path).items()}.get(name) for file in self.files]
        listed = ", ".join(literal(value) if value else "null" for value in values)
        return f"([{listed}]::varchar[])[c{len(self.cells.names) - 1}]"


def _read_table(files: list[PartitionFile], empty: list[str], reader: FileReader, remarks: Remarks) -> list[Cells]:
    files = harmonize(files, reader)
    for file in files:
        remarks.absorb(file.path, file.notes, file.rows_set_aside, file.review)
    runs = [_scan(run, remarks) for run in _runs(files)]
    names: dict[str, str] = {}
    for name in (name for run in runs for name in name_columns(run.cells.names)[:-1]):
        names.setdefault(name.lower(), name)
    keys = {key.lower(): key for file in files for key in keys_of(file.path)}
    columns = {name: _merge(runs, key, is_key=key in keys) for key, name in names.items()}
    for key, name in keys.items():
        keys[key] = names.get(key, name)
        if key in names and any(_disagrees(run, key) for run in runs):
            remarks.note(f"{name}: some files hold other values than their folders' names, which are in {name}_key")
            keys[key] = name = name_columns([*columns, f"{name}_key"])[-1]
        elif key in names:
            continue
        columns[name] = [run.key(key) for run in runs], None
    selects = (
        f"select {', '.join(f'{values[at]} as {quote(name)}' for name, (values, _) in columns.items())} "
        f"from {run.cells.source}"
        for at, run in enumerate(runs)
    )
    untyped = frozenset(name for name, (_, kind) in columns.items() if not kind)
    cells = read_relation(f"({' union all '.join(selects)})", remarks, untyped=untyped)
    for file in reversed(files):
        cells.description = file.description or cells.description
        cells.labels |= {name: label for name, label in file.labels.items() if any(label)}
    cells.corrected = any(file.types for file in files)
    cells.partition_columns, cells.partitions = tuple(keys.values()), _count_partitions(files, empty, list(keys))
    return [cells]


def _count_partitions(files: list[PartitionFile], empty: list[str], keys: list[str]) -> tuple[Partition, ...]:
    counts = Counter[tuple[str | None, ...]]()
    sizes = {file.path: file.rows for file in files} | dict.fromkeys(empty, 0)
    for path, rows in sizes.items() if keys else ():
        values = {key.lower(): value for key, value in keys_of(path).items()}
        counts[tuple(values.get(key) or None for key in keys)] += rows
    return tuple(Partition(values=values, rows=rows) for values, rows in counts.items())


def _runs(files: list[PartitionFile]) -> list[list[PartitionFile]]:
    runs = [list(run) for _, run in groupby(files, lambda file: file.schema)]
    if len(runs) <= MAX_RUNS:
        return runs
    by_schema = defaultdict(list)
    for file in files:
        by_schema[file.schema].append(file)
    return list(by_schema.values())


def _scan(files: list[PartitionFile], remarks: Remarks) -> FileRun:
    """Read the files' cells, and after them the place of each row's file, from 1."""
    listed = ", ".join(file_literal(file.parquet) for file in files)
    options = "hive_partitioning = false"
    if "file_index" in (name.lower() for name in files[0].names):  # which hides DuckDB's own column of that name
        paths = ", ".join(literal(file.parquet.absolute()) for file in files)
        options += f", filename = {literal(FILE_COLUMN)}"
        columns = f"* replace (list_position([{paths}], {quote(FILE_COLUMN)}) as {quote(FILE_COLUMN)})"
    else:
        columns = f"*, file_index::bigint + 1 as {quote(FILE_COLUMN)}"
    return FileRun(files, read_relation(f"(select {columns} from read_parquet([{listed}], {options}))", remarks))


def _merge(runs: list[FileRun], name: str, *, is_key: bool) -> tuple[list[str], ColumnType | None]:
    """Return SQL for a column in each run, and the type that holds all its values, or None to have it inferred."""
    places = [None if name in run.files[0].empty else run.places.get(name) for run in runs]
    kinds = {run.cells.declared.get(place) for run, place in zip(runs, places, strict=True) if place is not None}
    if is_key and None in places:
        kinds.add(None)
    kind: ColumnType | None
    if kinds == {"date", "timestamp"}:
        kind, cast = "timestamp", ""
    elif len(kinds) == 1 and None not in kinds:
        kind, cast = kinds.pop(), ""
    else:
        kind, cast = "text" if "text" in kinds or not kinds else None, "::varchar"
    absent = [run.key(name) if is_key else f"null{cast}" for run in runs]
    return [other if at is None else f"c{at}{cast}" for at, other in zip(places, absent, strict=True)], kind


def _disagrees(run: FileRun, key: str) -> bool:
    """Tell whether a column that has a key's name holds anything but that key's value."""
    if (place := run.places.get(key)) is None or key in run.files[0].empty:
        return False
    cell, value = f"c{place}", run.key(key)
    differs = f"{value} is not null and ({cell} is null or try(cast_to_type({value}, {cell})) is distinct from {cell})"
    with open_cursor() as cursor:
        return bool(cursor.execute(f"select 1 from {run.cells.source} where {differs} limit 1").fetchall())
