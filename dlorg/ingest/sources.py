"""Tell from their paths which files form one table."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from dlorg.ingest.formats import PARTITION_FORMATS, format_of, missing_extra
from dlorg.records.datasets import folders_of
from dlorg.records.tables import File, FileSet

KEY_FOLDER = re.compile(r"(?:^|/)[^=/]+=[^/]*/")
SPARK_PART = re.compile(r"part-\d{5}\b")
ICEBERG_LOG = r"(snap-\d+-[\w-]+\.avro|\d{5,}-[\da-f-]{36}(\.gz)?\.metadata\.json)"
# The formats of tables whose files also hold rows that a log has deleted or replaced.
CALLED = {"delta": "a Delta table", "iceberg": "an Iceberg table", "hudi": "a Hudi table"}
LOGS = {"iceberg": re.compile(rf"/metadata/{ICEBERG_LOG}$"), "delta": re.compile(r"/_delta_log(/|$)")}
# Inside a table's folder: where its log is, and the name of some file there.
LOG_FOLDERS = {
    "delta": ("_delta_log", r"\d+\..*"),
    "iceberg": ("metadata", ICEBERG_LOG),
    "hudi": (".hoodie", r"hoodie\.properties"),
}
# What says which rows are current. Without one of these, an older version would pass for the table.
LOG_PART = re.compile(
    r"(?P<table>(?:.*/)?)(?:_delta_log(?:/\d{20}\.[\w.-]*(?:json|parquet)|/_sidecars(?:/\w[^/]*\.parquet)?)?"
    rf"|metadata/(?:{ICEBERG_LOG}|v\d+(?:\.gz)?\.metadata\.json(?:\.gz)?|version-hint\.text)"
    r"|deletion_vector_[\da-f-]{36}\.bin)"
)
HUDI = "is from a Hudi table; export its current rows as Parquet"
VARYING = re.compile(r"[a-z]*\d[a-z\d]*|\b[a-f]{4,}\b|\b[a-z]\b|[\W_]")  # numbers and hashes in a file's name
# Hudi's log is a hidden folder, so it is known by its files' names: file id, write token, time of the commit.
HUDI_FILE = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}(-\d+)?_\d+-\d+-\d+_\d{14,17}\.parquet$")

Found = tuple[File, str]  # with the reason why it will not be read, if any


def logged_tables(paths: Iterable[str]) -> dict[str, str]:
    """Return the format of each Delta, Iceberg and Hudi table, by its folder.

    Delta can keep Iceberg metadata for other engines. That lags behind, so the Delta log counts.
    """
    kinds: dict[str, str] = {}
    for path in paths:
        for kind, log in LOGS.items():
            if (mark := log.search(f"/{path}")) and kinds.get(folder := mark.string[1 : mark.start()]) != "delta":
                kinds[folder] = kind
        if path.endswith(".parquet") and HUDI_FILE.search(path):
            kinds[partitioned_folder(path) or path] = "hudi"
    return kinds


def whole_table(kind: str, remedy: str) -> str:
    """Return the reason to refuse a table with a log in a place where it cannot be read."""
    return HUDI if kind == "hudi" else f"is {CALLED[kind]}; {remedy}"


def enclosing_table(path: str, list_names: Callable[[str], Iterable[str]]) -> str:
    """Return the reason to refuse a file or folder that lies inside one of the `logged_tables`, or else "".

    `path` is absolute. `list_names` gives the names or paths in a folder; one that it may not list holds no log.
    """
    while (above := path.rstrip("/").rpartition("/")[0]) != path and above:
        path = above
        for kind, (folder, name) in LOG_FOLDERS.items():
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                if any(re.fullmatch(name, found.rpartition("/")[2]) for found in list_names(f"{path}/{folder}")):
                    remedy = "export its current rows as Parquet" if kind == "hudi" else "name the table's own folder"
                    return f"is part of {CALLED[kind]}, and may hold deleted rows; {remedy}"
    return ""


def gather(found: list[Found], logged: dict[str, str]) -> Iterator[FileSet]:
    """Make one source of each partitioned folder, and of each of the `logged_tables`."""
    folders: dict[str, list[File]] = defaultdict(list)
    problems: dict[str, str] = {}
    for file, problem in found:
        places = (*folders_of(file.path), file.path) if logged else ()
        if folder := next(filter(logged.get, places), "") or (not problem and partitioned_folder(file.path)):
            folders[folder].append(file)
            if problem:
                problems.setdefault(folder, f"holds {file.path.removeprefix(f'{folder}/')}, which {problem}")
        else:
            yield FileSet(path=file.path, files=(file,), problem=problem)
    for folder, files in folders.items():
        if kind := logged.get(folder):
            yield FileSet(folder, tuple(files), _problem(kind) or problems.get(folder, ""), kind)
        elif _is_one_table(files):
            yield FileSet(path=folder, files=tuple(files))
        else:
            yield from (FileSet(path=file.path, files=(file,)) for file in files)


def _problem(kind: str) -> str:
    extra = missing_extra(kind)
    return whole_table(kind, f"install dlorg[{extra}] to read it") if extra or kind == "hudi" else ""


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
