"""Write the copy that `dlorg dedup --cleaned` asks for: the input, less the rows that are sure to be duplicates."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dlorg.errors import DlorgError
from dlorg.ingest.read import read_source
from dlorg.lake.rows import as_csv, as_parquet, defused
from dlorg.records.tables import Table
from dlorg.settings.read import Correction, ReadSettings

ROWS_PER_BATCH = 100_000


def read_unparsed_lines(table: Table, folder: Path, target: Path) -> list[list[str]]:
    """Return the cells of the lines that reading kept out of the table, but for its title and footnotes."""
    if not table.review:
        return []
    with (folder / table.review).open(encoding="utf-8") as file:
        lines = [json.loads(line)["cells"] for line in file]
    lines = [cells for cells in lines if not _is_caption(cells, table)]
    if table.set_aside and not _is_csv(target):
        raise DlorgError(
            f"{target} cannot hold the input's malformed lines ({table.set_aside:,}); "
            "write a .csv copy, or repair them (see dlorg read --review)"
        )
    return lines


def read_as_written(
    source: Path, name: str, table: Table, settings: ReadSettings, target: Path, folder: Path
) -> pa.Table:
    """Return the table's rows with the spelling or the types that the source has, where the target can hold those.

    Otherwise a copy would turn 1.50 into 1.5 and 31/01/2020 into 2020-01-31.
    """
    if table.format == "parquet" and source.is_file() and not _is_csv(target):
        rows = pq.read_table(source, partitioning=None)
        if rows.num_rows == table.rows:
            return rows
    if table.format in ("csv", "tsv") and _is_csv(target) and any(column.type != "text" for column in table.columns):
        as_text = Correction(types={column.name: "text" for column in table.columns})
        settings = settings.model_copy(update={"corrections": (*settings.corrections, as_text)})
        (folder / "text").mkdir()
        for again in read_source(source, name, folder / "text", settings):
            if (again.part, again.rows) == (table.part, table.rows):
                return pq.read_table(folder / "text" / again.parquet)
    return pq.read_table(folder / table.parquet)


def write_cleaned(target: Path, rows: pa.Table, kept: np.ndarray, unparsed: list[list[str]]) -> dict[str, Any]:
    """Write the kept rows, then the unparsed lines if the target is CSV. Return where the input's rows went."""
    rows = rows.filter(kept)
    batches = iter(rows.to_batches(ROWS_PER_BATCH) or [pa.RecordBatch.from_pylist([], rows.schema)])
    with target.open("wb") as file:
        file.writelines(as_csv(batches) if _is_csv(target) else as_parquet(batches))
        file.writelines(_as_lines(unparsed) if _is_csv(target) else ())
    copied = len(unparsed) * _is_csv(target)
    return {
        "kept": rows.num_rows,
        "removed": len(kept) - rows.num_rows,
        "lines_copied": copied,
        "lines_left_out": len(unparsed) - copied,
    }


def _is_caption(cells: list[str], table: Table) -> bool:
    return len(filled := [cell.strip() for cell in cells if cell.strip()]) <= 2 and all(
        c in table.caption for c in filled
    )


def _is_csv(target: Path) -> bool:
    return target.suffix.lower() == ".csv"


def _as_lines(unparsed: list[list[str]]) -> Iterator[bytes]:
    for cells in unparsed:
        line = io.StringIO()
        csv.writer(line).writerow(defused(pa.array(cells, pa.string())).to_pylist())
        yield line.getvalue().removesuffix("\r\n").encode() + b"\n"
