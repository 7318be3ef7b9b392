"""Hand a file to the reader of its format. The libraries that only some formats need are imported on first use."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from dlorg.ingest.cells import Cells, Part, Remarks
from dlorg.ingest.delimited import Delimited
from dlorg.ingest.formats import LABELLED_FORMATS, WORKBOOK_FORMATS
from dlorg.ingest.json_pages import unwrapped
from dlorg.ingest.json_records import read_lines, read_records
from dlorg.ingest.json_tables import find_tables
from dlorg.ingest.text import detect_encoding
from dlorg.settings.read import Correction


def file_parts(path: Path, kind: str, correction: Callable[[str], Correction], scratch: Path) -> Iterator[Part]:
    """Yield the sheets, tables or lists of a file. `correction` gives the settings for one, or for "" the file's."""
    encoding = correction("").encoding
    if kind in ("csv", "tsv"):
        yield "", Delimited(path, correction(""), scratch).tables
    elif kind in ("json", "jsonl"):
        yield from _json_parts(path, kind, correction, scratch)
    elif kind in WORKBOOK_FORMATS:
        from dlorg.ingest.workbooks import workbook_parts

        yield from workbook_parts(path, correction, scratch)
    elif kind in ("sqlite", "duckdb"):
        from dlorg.ingest.database_tables import duckdb_parts, sqlite_parts

        yield from sqlite_parts(path, encoding or "utf-8", scratch) if kind == "sqlite" else duckdb_parts(path, scratch)
    elif kind == "html":
        from dlorg.ingest.markup import html_parts

        yield from html_parts(path, encoding, correction, scratch)
    elif kind == "xml":
        from dlorg.ingest.xml_workbooks import xml_workbook_parts

        yield from xml_workbook_parts(path, correction, scratch)
    else:
        yield "", lambda: [_only_table(path, kind, encoding, Remarks(scratch))]


def _only_table(path: Path, kind: str, encoding: str | None, remarks: Remarks) -> Cells:
    if kind == "avro":
        from dlorg.ingest.avro import read_avro

        return read_avro(path, remarks)
    if kind in LABELLED_FORMATS:
        from dlorg.ingest.labelled import read_labelled

        return read_labelled(path, kind, encoding, remarks)
    from dlorg.ingest.arrow import read_arrow

    return read_arrow(path, kind, remarks)


def _json_parts(path: Path, kind: str, correction: Callable[[str], Correction], scratch: Path) -> Iterator[Part]:
    remarks, size = Remarks(scratch), path.stat().st_size
    with path.open(encoding=correction("").encoding or detect_encoding(path)) as file:
        tables = {"": read_lines(file, remarks)} if kind == "jsonl" else find_tables(file, size, remarks)
        for name, records in tables.items():
            yield name, partial(read_records, unwrapped(records, size, remarks), correction(name), remarks)
            remarks = Remarks(scratch)
