"""Describe a family: how each member differs from the lead, and which is the newest."""

from collections.abc import Sequence

import pyarrow as pa

from dlorg.dedup.cells import open_parquet
from dlorg.dedup.overlap import Sketched, describe_overlap
from dlorg.records.duplicates import Family, Member


def make_family(versions: Sequence[Sequence[Sketched]]) -> Family | None:
    """Return the family of some versions, each given as its copies, or None for a lone table. The first one leads."""
    lead, members = versions[0][0], []
    for copies in versions:
        overlap = "" if copies[0] is lead else describe_overlap(copies[0], lead)
        for table in copies:
            difference = overlap or _describe_copy(table, copies[0])
            members.append(Member(id=table.dataset.id, path=table.dataset.path, difference=difference))
    if len(members) < 2:
        return None
    newest = _find_newest([copies[0] for copies in versions]) if len(versions) > 1 else ""
    return Family(lead=lead.dataset.path, newest=newest, fullest=lead.dataset.path, members=tuple(members))


def _describe_copy(table: Sketched, original: Sketched) -> str:
    if table is original:
        return ""
    if table.dataset.checksum == original.dataset.checksum and table.dataset.table.part == original.dataset.table.part:
        return "an identical file"
    parts = ["the same rows" + (" in another order" if table.sketch.order != original.sketch.order else "")]
    if table.columns.keys() != original.columns.keys():
        parts.append("columns renamed")
    elif table.columns != original.columns:
        parts.append("columns in another order")
    if table.dataset.table.format != original.dataset.table.format:
        parts.append(f"saved as {table.dataset.table.format}")
    return "; ".join(parts)


def _find_newest(tables: Sequence[Sketched]) -> str:
    """Return the path of the table whose dates reach further than those of every other, with no fewer rows, or "".

    The time of a file only says when it was copied or checked out.
    """
    dates = [_read_last_dates(table) for table in tables]
    shared = sorted(set.intersection(*map(set, dates)))
    last = [[found[column] for column in shared] for found in dates]
    newest = max(range(len(tables)), key=last.__getitem__)
    for at, table in enumerate(tables):
        later = last[newest] != last[at] and all(map(int.__ge__, last[newest], last[at]))
        if at != newest and not (later and tables[newest].dataset.rows >= table.dataset.rows):
            return ""
    return tables[newest].dataset.path


def _read_last_dates(table: Sketched) -> dict[tuple[str, str], int]:
    """Return the greatest value of each column of dates or times, by its name and type, from the file's statistics."""
    assert table.dataset.parquet
    file = open_parquet(table.dataset.parquet)
    found = {}
    for (name, at), kind in zip(table.columns.items(), file.schema_arrow.types, strict=True):
        if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
            groups = [file.metadata.row_group(group).column(at).statistics for group in range(file.num_row_groups)]
            if maxima := [group.max_raw for group in groups if group is not None and group.has_min_max]:
                found[name, str(kind)] = max(maxima)
    return found
