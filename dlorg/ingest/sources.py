"""Tell from their paths which files form one table."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from dlorg.ingest.formats import PARTITION_FORMATS, format_of
from dlorg.records.datasets import folders_of
from dlorg.records.tables import File, FileSet

KEY_FOLDER = re.compile(r"(?:^|/)[^=/]+=[^/]*/")
SPARK_PART = re.compile(r"part-\d{5}\b")
ICEBERG_SNAPSHOT = r"snap-\d+-\d+-[\w-]+\.avro"
LOGS = {
    "a Delta table": re.compile(r"/_delta_log/"),
    "an Iceberg table": re.compile(rf"/metadata/{ICEBERG_SNAPSHOT}$"),
}
# Inside a table's folder: where its log is, and the name of some file there.
LOG_FOLDERS = {
    "a Delta table": ("_delta_log", r"\d+\..*"),
    "an Iceberg table": ("metadata", ICEBERG_SNAPSHOT),
    "a Hudi table": (".hoodie", r"hoodie\.properties"),
}
VARYING = re.compile(r"[a-z]*\d[a-z\d]*|\b[a-f]{4,}\b|\b[a-z]\b|[\W_]")  # numbers and hashes in a file's name
# Hudi's log is a hidden folder, so it is known by its files' names: file id, write token, time of the commit.
HUDI_FILE = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}(-\d+)?_\d+-\d+-\d+_\d{14,17}\.parquet$")

Found = tuple[File, str]  # with the reason why it will not be read, if any


def logged_tables(paths: Iterable[str]) -> dict[str, str]:
    """The tables whose files also hold rows that a log has deleted or replaced, each with the reason to refuse it."""
    kinds = {}
    for path in paths:
        for kind, log in LOGS.items():
            if mark := log.search(f"/{path}"):
                kinds[mark.string[1 : mark.start()]] = kind
        if path.endswith(".parquet") and HUDI_FILE.search(path):
            kinds[partitioned_folder(path) or path] = "from a Hudi table"
    return {place: f"is {kind}; export its current rows as Parquet" for place, kind in kinds.items()}


def enclosing_table(path: str, list_names: Callable[[str], Iterable[str]]) -> str:
    """Return the reason to refuse a file or folder that lies inside one of the `logged_tables`, or else "".

    `path` is absolute. `list_names` gives the names or paths in a folder; one that it may not list holds no log.
    """
    while (above := path.rstrip("/").rpartition("/")[0]) != path and above:
        path = above
        for kind, (folder, name) in LOG_FOLDERS.items():
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                if any(re.fullmatch(name, found.rpartition("/")[2]) for found in list_names(f"{path}/{folder}")):
                    return f"is part of {kind}, and may hold deleted rows; export the table's current rows as Parquet"
    return ""


def gather(found: list[Found], logged: dict[str, str]) -> Iterator[FileSet]:
    """Make one source of each partitioned folder, and of each of the `logged_tables`."""
    folders: dict[str, list[File]] = defaultdict(list)
    for file, problem in found:
        places = (*folders_of(file.path), file.path) if logged else ()
        if folder := next(filter(logged.get, places), "") or (not problem and partitioned_folder(file.path)):
            folders[folder].append(file)
        else:
            yield FileSet(path=file.path, files=(file,), problem=problem)
    for folder, files in folders.items():
        if folder in logged or _is_one_table(files):
            yield FileSet(path=folder, files=tuple(files), problem=logged.get(folder, ""))
        else:
            yield from (FileSet(path=file.path, files=(file,)) for file in files)


def partitioned_folder(path: str) -> str:
    """Return the folder above the first key=value, or the one in which Spark left numbered parts."""
    if format_of(path) not in PARTITION_FORMATS:
        return ""
    if key := KEY_FOLDER.search(path):
        return path[: key.start()] or path.partition("/")[0]
    folder, _, name = path.rpartition("/")
    return folder if SPARK_PART.match(name) else ""


def _is_one_table(files: list[File]) -> bool:
    """Parts differ by numbers and hashes; `orders.csv` beside `customers.csv` are two tables."""
    stems = defaultdict(set)
    for file in files:
        stems[file.path.rpartition("/")[0]].add(plain_stem(file.path))
    return all(len(found) == 1 for found in stems.values())


def plain_stem(path: str) -> str:
    """Return a file's name without its extension, numbers, hashes and punctuation."""
    return VARYING.sub("", path.rpartition("/")[2].lower().partition(".")[0])
