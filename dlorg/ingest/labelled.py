"""Read Stata, SPSS and SAS files, with the labels of their variables and of their values."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from dlorg.ingest.cells import Cells, Label, Remarks
from dlorg.ingest.limits import Unreadable, check_width, within_expansion
from dlorg.ingest.staging import stage_values
from dlorg.ingest.stored_times import time_speller

CELLS_AT_ONCE = 4_000_000
READERS: dict[str, Callable[..., Any]] = {
    "stata": pyreadstat.read_dta,
    "spss": pyreadstat.read_sav,
    "sas": pyreadstat.read_sas7bdat,
    "xport": pyreadstat.read_xport,
}


def read_labelled(path: Path, kind: str, encoding: str | None, remarks: Remarks) -> Cells:
    """Read the file. A variable whose values have labels keeps its codes, and is followed by a column of the labels."""

    def read(**options: Any) -> Any:
        if kind != "xport":
            options["user_missing"] = True  # or else "refused" and "not asked" would both become null
        try:
            return READERS[kind](str(path), encoding=encoding, output_format="dict", **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError):
            raise Unreadable(f"is damaged, unfinished or no {kind} file; write it again, or set its encoding") from None

    _, about = read(metadataonly=True)
    check_width(len(about.column_names))
    codes = about.variable_value_labels
    step = CELLS_AT_ONCE // max(1, len(about.column_names))

    def rows() -> Iterator[tuple[Any, ...]]:
        offset, count = 0, step
        while count == step:
            columns: list[list[Any]] = []
            chunk, about_chunk = read(row_offset=offset, row_limit=step)  # Stata's missing codes show only in the rows
            for name, values in chunk.items():
                columns.append(_as_shown(_without_missing(list(values), name, about_chunk, remarks), name, kind, about))
                if name in codes:
                    columns.append([codes[name].get(value) for value in values])
            yield from zip(*columns, strict=True)
            count = len(columns[0]) if columns else 0
            offset += count

    names = [own for name in about.column_names for own in [name, f"{name} label"][: 1 + (name in codes)]]
    cells = stage_values(within_expansion(rows(), path.stat().st_size), names, remarks)
    cells.description = about.file_label or ""
    cells.labels = {name: Label(text or "") for name, text in about.column_names_to_labels.items()}
    return cells


def _as_shown(values: list[Any], name: str, kind: str, about: Any) -> list[Any]:
    """Turn counts of days or months into what they stand for, and a 32-bit float into its shortest digits."""
    if spell := time_speller(kind, about.original_variable_types.get(name) or ""):
        return [spell(value) if isinstance(value, int | float) else value for value in values]
    if about.readstat_variable_types.get(name) == "float":
        return [value if value is None or value % 1 == 0 else float(str(np.float32(value))) for value in values]
    return values


def _without_missing(values: list[Any], name: str, about: Any, remarks: Remarks) -> list[Any]:
    """Put null for NaN, and for the codes that the file declares to stand for a missing value."""
    letters, ranges = about.missing_user_values.get(name, ()), about.missing_ranges.get(name, ())

    def is_declared(value: Any) -> bool:
        return value in letters or any(value is not None and span["lo"] <= value <= span["hi"] for span in ranges)

    if (letters or ranges) and any(map(is_declared, values)):
        remarks.note(f"{name}: the codes that the file declares as missing are read as missing")
        values = [None if is_declared(value) else value for value in values]
    return [None if value != value else value for value in values]
