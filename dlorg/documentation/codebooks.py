"""Read a data dictionary or codebook: a table, in a file or a sheet of its own, with a row for each column."""

from pathlib import Path

from dlorg.documentation import vocabulary as words
from dlorg.documentation.field_lists import field_in, guess_layout, layout_of
from dlorg.documentation.passages import Document, Field, Passage
from dlorg.records.tables import Table
from dlorg.sql import connect

MOST_ROWS = 20_000
MOST_COLUMNS = 30
MOST_ROWS_UNANNOUNCED = 300  # where neither its name nor its header speaks of columns


def read_codebook(table: Table, folder: Path, is_named_so: bool) -> Document | None:
    """Return what a table says if it may be a codebook. `is_named_so` tells whether its file's name says that."""
    if not table.parquet or not 2 <= len(table.columns) <= MOST_COLUMNS or not 0 < table.rows <= MOST_ROWS:
        return None
    header = [column.name for column in table.columns]
    is_named_so = is_named_so or words.is_named_as_documentation(table.part)
    layout = layout_of(header)
    if not is_named_so and not (layout and (layout.is_of_columns or table.rows <= MOST_ROWS_UNANNOUNCED)):
        return None
    with connect() as db:
        sql = "SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM read_parquet(?)"
        rows = db.execute(sql, [str(folder / table.parquet)]).fetchall()
    if not (layout := guess_layout(header, rows)):
        return None
    lists: dict[str, dict[str, Field]] = {}
    name = ""
    for row in rows:
        name = (row[layout.table].strip() or name) if layout.table is not None else ""
        if field := field_in(row, layout):
            lists.setdefault(name, {}).setdefault(field.name, field)  # further rows list the column's values
    evidence = is_named_so + layout.is_of_columns
    return Document(
        kind="codebook",
        passages=tuple(
            Passage(names=(name,) if name else (), fields=tuple(fields.values())) for name, fields in lists.items()
        ),
        is_descriptor="yes" if evidence == 2 else "if it matches" if evidence else "no",
    )
