"""`dlorg read`: show one file as dlorg understands it."""

import csv
import os
import sys
import tempfile
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dlorg.cli.options import ConfigOption, JsonOption, print_json
from dlorg.errors import DlorgError

if TYPE_CHECKING:
    from dlorg.records.tables import Table
    from dlorg.settings.read import ReadSettings

commands = typer.Typer()


@commands.command()
def read(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A file, FILE#SHEET, or the folder of one table.")],
    review: Annotated[bool, typer.Option("--review", help="Print the lines that were kept out of the table.")] = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a file as dlorg understands it: UTF-8 CSV, one header line, ISO dates, plain numbers.

    Notes on how it was read go to standard error; --json gives them, with the types, instead of the rows.

    Example: dlorg read "budget.xlsx#2025" > budget.csv
    """
    from dlorg.settings import load_settings
    from dlorg.sources.named_path import read_path

    settings = load_settings(config).read
    path, part = locate(file)
    with tempfile.TemporaryDirectory(prefix="dlorg-") as folder:
        tables = read_path(path, lake_path(path, settings), Path(folder), settings)
        if as_json:
            print_json(
                [table.model_dump(exclude={"parquet", "review"}) for table in tables if part in ("", table.part)]
            )
            return
        table = choose_table(tables, path, part)
        others = [f"#{other.part} {other.reason or 'is not shown'}" for other in tables if other is not table]
        for note in (*table.notes, *([] if part else others)):
            print(f"{path.name}: {note}", file=sys.stderr)
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
        if not review:
            _print_rows(Path(folder, table.parquet), table)
        elif table.review:
            with Path(folder, table.review).open(encoding="utf-8") as lines:
                sys.stdout.writelines(lines)


def locate(file: str) -> tuple[Path, str]:
    """Split FILE#SHEET, though either name may hold a "#" too."""
    for end in (len(file), *(at for at, character in enumerate(file) if character == "#")):
        if (path := Path(file[:end])).is_file() or (end and path.is_dir()):
            return path, file[end + 1 :]
    raise DlorgError(f"{file}: no such file; check the path")


def lake_path(path: Path, settings: "ReadSettings") -> str:
    """No lake is named here, so take the ending of the path that most corrections match."""
    parts = Path(os.path.normpath(path.absolute())).parts[1:]
    endings = ["/".join(parts[start:]) for start in reversed(range(len(parts)))]
    return max(endings, key=lambda ending: len(settings.corrections_for(ending)), default="")


def choose_table(tables: list["Table"], path: Path, part: str) -> "Table":
    named = [table for table in tables if part in ("", table.part)]
    if not named:
        parts = ", ".join(table.part for table in tables) or "a single table, so leave out the #"
        raise DlorgError(f"{path} has no sheet or table {part!r}; it holds {parts}")
    table = min(named, key=lambda table: ("ok", "quarantined", "skipped").index(table.status))
    if table.status != "ok":
        raise DlorgError(f"{path}{'#' if table.part else ''}{table.part}: {table.reason}")
    if table.notes and not table.parquet:
        raise DlorgError(f"{path}: {table.notes[0]}")
    if not table.parquet:
        raise DlorgError(f"{path} is not in a format that holds tables; if it is one, set its format in dlorg.toml")
    return table


def _print_rows(parquet: Path, table: "Table") -> None:
    from dlorg.ingest.engine import open_cursor, parquet_source

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(column.name for column in table.columns)
    with open_cursor() as cursor:
        cursor.execute(f"from {parquet_source(parquet)}")
        while rows := cursor.fetchmany(100):
            writer.writerows(map(_spell, row) for row in rows)


def _spell(value: object) -> object:
    if isinstance(value, float):
        return format(Decimal(repr(value + 0.0)).normalize(), "f")
    if isinstance(value, bool):
        return str(value).lower()
    return value.isoformat() if isinstance(value, date) else value
