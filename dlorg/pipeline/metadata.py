"""The `--metadata` file: titles, descriptions, categories and tags, by path, and descriptions of columns."""

import tempfile
from pathlib import Path, PureWindowsPath

from dlorg.errors import DlorgError
from dlorg.ingest.read import read_source
from dlorg.records.datasets import Notes
from dlorg.settings.read import ReadSettings
from dlorg.sql import connect

FIELDS = ("title", "description", "category", "tags", "owner", "publisher", "licence")


def read_metadata(file: Path) -> dict[str, Notes]:
    """Read it like any table of the lake, so it may be saved in the same ways. A row with a `column` is about that."""
    with tempfile.TemporaryDirectory() as folder, connect() as db:
        tables = read_source(file, file.name, Path(folder), ReadSettings())
        table = next((table for table in tables if table.status == "ok" and table.parquet), None)
        if table is None:
            raise DlorgError(f"--metadata {file}: {tables[0].reason or 'not a table'}; give a CSV with a `path` column")
        sql = "SELECT coalesce(trim(COLUMNS(*)::VARCHAR), '') FROM read_parquet(?)"
        rows = db.execute(sql, [str(Path(folder, table.parquet))]).fetchall()
    names = [column.name.strip().lower() for column in table.columns]
    if "path" not in names or not set(FIELDS) & set(names):
        raise DlorgError(f"--metadata {file}: it needs a `path` column and any of {', '.join(FIELDS)}")
    notes: dict[str, Notes] = {}
    for row in rows:
        cells = dict(zip(names, row, strict=True))
        path = PureWindowsPath(cells["path"]).as_posix()
        tags = tuple(tag.strip() for tag in cells.get("tags", "").split(";") if tag.strip())
        if column := cells.get("column"):
            said = Notes(columns={column: cells.get("description", "")}, units={column: cells.get("unit", "")})
        else:
            said = Notes(**{field: cells.get(field, "") for field in FIELDS} | {"tags": tags})
        notes[path] = said.over(notes.get(path, Notes()))
    return notes
