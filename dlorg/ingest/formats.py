"""Which reader a file goes to."""

from pathlib import PurePosixPath

ALIASES = {
    "csv": ("csv", "psv"),
    "tsv": ("tsv", "tab"),
    "json": ("json", "geojson"),
    "jsonl": ("jsonl", "ndjson"),
    "xlsx": ("xlsx", "xlsm", "xlsb"),
    "xls": ("xls",),
    "ods": ("ods",),
    "parquet": ("parquet", "pq", "parq"),
    "sqlite": ("sqlite", "sqlite3", "db3"),
    "duckdb": ("duckdb", "ddb"),
    "db": ("db",),  # either database, or none: the content tells
}
FORMATS = {extension: name for name, extensions in ALIASES.items() for extension in extensions}
TEXT_FORMATS = ("csv", "tsv", "json", "jsonl")
LOGGED_FORMATS = ("parquet", "orc", "avro")  # those in which Delta, Iceberg and Hudi keep rows
PARTITION_FORMATS = (*TEXT_FORMATS, "parquet")


def format_of(name: str) -> str:
    """Return a format that holds tables, or else the file's extension, or "file"."""
    path = PurePosixPath(name.lower())
    inner = PurePosixPath(path.stem).suffix[1:]
    if path.suffix == ".gz" and inner in FORMATS:
        return FORMATS[inner]
    return FORMATS.get(path.suffix[1:], path.suffix[1:] or "file")
