"""Read a data dictionary or codebook: a table, in a file or a sheet of its own, with a row for each column."""

from pathlib import Path

from dlorg.documentation import vocabulary as words
from dlorg.documentation.field_lists import field_in, guess_layout, layout_of
from dlorg.documentation.names import name_key
from dlorg.documentation.passages import Document, Field, Passage
from dlorg.records.tables import Table
from dlorg.sql import connect

MOST_ROWS = 20_000
MOST_COLUMNS = 30
WORKBOOKS = ("xlsx", "xls", "ods")


def read_codebook(table: Table, folder: Path, stem: str) -> Document | None:
    """Return what a table says if it may be a codebook. `stem` is its file's name."""
    if (
        not table.parquet
        or table.is_sampled
        or not 2 <= len(table.columns) <= MOST_COLUMNS
        or not 0 < table.rows <= MOST_ROWS
    ):
        return None
    header = [column.name for column in table.columns]
    is_named_so = words.is_named_as_documentation(stem) or words.is_named_as_documentation(table.part)
    layout = layout_of(header)
    is_hinted = words.has_word(f"{stem} {table.part}", words.CODEBOOK_HINTS)
    if not is_named_so and not (layout and (layout.is_of_columns or is_hinted)):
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
    is_own_sheet = table.format in WORKBOOKS and name_key(table.part) in words.CODEBOOK_SHEETS
    return Document(
        kind="codebook",
        passages=tuple(
            Passage(names=(name,) if name else (), fields=tuple(fields.values())) for name, fields in lists.items()
        ),
        is_descriptor="yes" if is_own_sheet or (is_named_so and layout.is_of_columns) else "if it matches",
    )
