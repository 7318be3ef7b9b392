"""The duplicates of one dataset of the lake: find them once, read them back for display."""

import threading
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from dlorg.dedup.cells import open_parquet
from dlorg.dedup.display import lay_out, list_groups
from dlorg.dedup.rows import Duplicates, find_duplicates, group_identical
from dlorg.dedup.sketch import ROWS_IN_MEMORY, SKETCH_FILE, sketch_table
from dlorg.dedup.threads import LARGE
from dlorg.errors import DlorgError
from dlorg.records.datasets import Dataset
from dlorg.records.duplicates import Group, RowDuplicates
from dlorg.settings.dedup import DedupRule, DedupSettings

VERSION = 6
GROUPS_FILE = "groups.parquet"
IDENTICAL_FILE = "identical.parquet"
BYTES_PER_CELL = 50  # a table of long texts counts as having more cells
ONE_LARGE_TABLE = threading.Lock()  # at a time: it takes much memory, and uses several cores itself


def recipe(path: str, settings: DedupSettings) -> str:
    """Return all that decides the result of `scan_table` besides the table itself."""
    return f"{VERSION} {settings.max_cells} {settings.rule_for(path).model_dump_json()}"


def scan_table(dataset: Dataset, out: Path, settings: DedupSettings) -> RowDuplicates:
    """Write the dataset's groups of duplicate rows, and its sketch for `update_families`, into `out`."""
    out.mkdir(parents=True, exist_ok=True)
    if dataset.parquet is None or not dataset.rows or not dataset.columns:
        return RowDuplicates()
    if dataset.table.is_sampled:
        return RowDuplicates(note="Duplicates are not looked for, since the table is too large to copy.")
    sketch, hashes = sketch_table(dataset.parquet, [column.name for column in dataset.columns], out)
    (out / SKETCH_FILE).write_bytes(sketch.to_bytes())
    identical = dataset.rows - sketch.distinct_rows
    if hashes is None:
        note = f"Identical rows were counted but not listed: the table has more than {ROWS_IN_MEMORY:,} rows."
        return RowDuplicates(identical_rows=identical, note=note)

    rule = settings.rule_for(dataset.path)
    found = _find_rows(dataset.parquet, hashes, rule, settings.max_cells)
    counts = RowDuplicates(identical_rows=identical, identical_groups=sketch.repeated_rows, note=found.note)
    if identical:
        pq.write_table(list_groups(group_identical(hashes, ""), hashes), out / IDENTICAL_FILE)
    if rule.method == "auto" and found.natural_repeats:
        return counts.replace(note=f"{found.note} They are only counted, since no column identifies a row.")
    if found.leads.all():
        return counts
    listing = list_groups(found, hashes)
    pq.write_table(listing, out / GROUPS_FILE)
    return counts.replace(groups=listing["group"][-1].as_py() + 1, rows=listing.num_rows)


def read_groups(dataset: Dataset, out: Path, limit: int, offset: int = 0, *, identical: bool = False) -> list[Group]:
    """Return a page of the groups that `scan_table` wrote into `out`, the most similar first.

    With `identical`, return the sets of identical rows instead, whether or not they count as duplicates.
    """
    listing = out / (IDENTICAL_FILE if identical else GROUPS_FILE)
    if dataset.parquet is None or not listing.exists():
        return []
    return lay_out(open_parquet(listing).read(use_threads=False), dataset.parquet, limit, offset)


def _find_rows(parquet: Path, hashes: np.ndarray, rule: DedupRule, max_cells: int) -> Duplicates:
    file = open_parquet(parquet)
    size = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
    if max(len(hashes) * file.metadata.num_columns, size / BYTES_PER_CELL) > max_cells:
        return group_identical(hashes, f"the table is larger than dedup.max_cells ({max_cells:,})")
    try:
        with ONE_LARGE_TABLE if len(hashes) >= LARGE else nullcontext():
            return find_duplicates(file.read(use_threads=False), rule, wary=True)
    except DlorgError as error:  # one table that lacks a column must not stop the run
        return group_identical(hashes, f"its rule in dedup.tables does not apply ({error})")
