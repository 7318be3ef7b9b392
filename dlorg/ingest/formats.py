"""Tell from a file's name which reader it goes to."""

from functools import cache
from importlib.util import find_spec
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
    "arrow": ("arrow", "arrows", "feather", "ipc"),
    "orc": ("orc",),
    "avro": ("avro",),
    "sqlite": ("sqlite", "sqlite3", "db3"),
    "duckdb": ("duckdb", "ddb"),
    "stata": ("dta",),
    "spss": ("sav", "zsav"),
    "sas": ("sas7bdat",),
    "xport": ("xpt",),
    "db": ("db",),
    "txt": ("txt",),
    "dat": ("dat",),
    "html": ("html", "htm"),
    "xml": ("xml",),
    "zip": ("zip",),
}
FORMATS = {extension: name for name, extensions in ALIASES.items() for extension in extensions}
# Such a file is often no table, and that is no fault. Saved models and games end in .sav too.
UNCERTAIN_FORMATS = ("db", "txt", "dat", "html", "xml", "zip", "spss")
TEXT_FORMATS = ("csv", "tsv", "json", "jsonl")
WORKBOOK_FORMATS = ("xlsx", "xls", "ods")
LABELLED_FORMATS = ("stata", "spss", "sas", "xport")
LOGGED_FORMATS = ("parquet", "orc", "avro")  # those in which Delta, Iceberg and Hudi keep rows
PARTITION_FORMATS = (*TEXT_FORMATS, "parquet", "orc")
# The extra that a format needs, and the library in it.
EXTRAS = {"avro": ("avro", "fastavro"), **dict.fromkeys(LABELLED_FORMATS, ("statistics", "pyreadstat"))}
TABLE_EXTRAS = {"delta": ("delta", "deltalake"), "iceberg": ("iceberg", "pyiceberg")}


def format_of(name: str) -> str:
    """Return a format that may hold tables, or else the file's extension, or "file"."""
    path = PurePosixPath(name.lower())
    inner = PurePosixPath(path.stem).suffix[1:]
    if path.suffix == ".gz" and inner in FORMATS:
        return FORMATS[inner]
    return FORMATS.get(path.suffix[1:], path.suffix[1:] or "file")


@cache
def missing_extra(kind: str) -> str:
    """Return the name of the extra that a format needs, if that is not installed."""
    extra, library = (EXTRAS | TABLE_EXTRAS).get(kind, ("", ""))
    return extra if extra and not find_spec(library) else ""
