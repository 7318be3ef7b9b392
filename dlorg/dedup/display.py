"""List groups in the order in which people should see them, and lay them out side by side."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from dlorg.dedup.cells import as_arrow, as_numpy, mix, open_parquet, read_rows
from dlorg.dedup.rows import Duplicates
from dlorg.records.duplicates import Group, GroupRow

ROWS_SHOWN = 20
COLUMNS_SHOWN = 100


def list_groups(found: Duplicates, hashes: np.ndarray) -> pa.Table:
    """List the rows of all groups: the most similar groups first, and in each the kept row first.

    `hashes` has one for each row of the table, and gives each group its key.
    """
    rows = np.flatnonzero(found.repeated)
    kept, index = np.unique(found.group[rows], return_inverse=True)
    weakest = np.ones(len(kept), np.float32)
    np.minimum.at(weakest, index, found.similarity[rows])
    keys = np.zeros(len(kept), np.uint64)
    np.add.at(keys, index, mix(hashes[rows]))
    order = np.lexsort((-found.similarity[rows], rows != found.group[rows], index, -weakest[index]))
    rows, index = rows[order], index[order]
    numbers = np.cumsum(np.diff(index, prepend=-1) != 0) - 1
    columns = {"group": numbers, "row": rows, "similarity": found.similarity[rows], "key": keys[index]}
    arrays = [*map(as_arrow, columns.values()), found.why.take(as_arrow(rows))]
    return pa.Table.from_arrays(arrays, [*columns, "why"])


def lay_out(listing: pa.Table, parquet: Path, limit: int, offset: int = 0) -> list[Group]:
    """Return some groups of a listing, with their cells from the table's Parquet file."""
    numbers = as_numpy(listing["group"].combine_chunks())
    last = min(offset + limit, numbers[-1] + 1 if len(numbers) else 0)
    bounds = np.searchsorted(numbers, np.arange(offset, last + 1)).tolist()
    spans = [(listing[start:end][:ROWS_SHOWN].to_pylist(), end - start) for start, end in pairwise(bounds)]
    if not spans:
        return []
    file = open_parquet(parquet)
    names = file.schema_arrow.names[:COLUMNS_SHOWN]
    cells = read_rows(file, names, np.array([entry["row"] for entries, _ in spans for entry in entries]))
    groups = []
    for entries, size in spans:
        kept = entries[0]
        rows = tuple(
            GroupRow(
                number=entry["row"] + 1,
                similarity=round(entry["similarity"], 3),
                cells=tuple(cells[entry["row"]]),
                differs=tuple(map(str.__ne__, cells[entry["row"]], cells[kept["row"]])),
            )
            for entry in entries
        )
        groups.append(Group(key=f"{kept['key']:016x}", size=size, why=kept["why"], columns=tuple(names), rows=rows))
    return groups


def render_page(title: str, summary: str, groups: Sequence[Group], masked: Collection[str]) -> str:
    """Return a self-contained HTML page of groups."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dlorg.dedup"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    page = environment.get_template("duplicates_page.html")
    return page.render(title=title, summary=summary, groups=groups, masked=masked)
