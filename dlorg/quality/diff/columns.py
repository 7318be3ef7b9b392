"""Match the columns of two versions: by name, and else by the values that they hold in the same rows."""

from collections.abc import Iterator, Mapping, Sequence

import duckdb

from dlorg.ingest.engine import parquet_source
from dlorg.records.collections import simplified
from dlorg.records.datasets import Dataset
from dlorg.records.diffs import ColumnChange
from dlorg.records.tables import NUMBERS, Column

ROWS_COMPARED = 2_000
MOST_CANDIDATES = 200  # columns of each version
MIN_AGREEMENT = 0.9

Pairs = Mapping[int, int]  # the place of each old column that lives on, with its place in the new version


def numbered(dataset: Dataset, alias: str) -> str:
    """Return a version's rows in SQL, with columns named c0, c1... so that none hides `file_row_number`."""
    assert dataset.parquet
    return f"{parquet_source(dataset.parquet)} {alias}({', '.join(f'c{at}' for at in range(len(dataset.columns)))})"


def comparable(place: int, column: Column, other: Column) -> str:
    """Return SQL for a column's cells that is equal to its counterpart's wherever only the type has changed."""
    cell, kinds = f"c{place}", {column.type, other.type}
    if len(kinds) == 1:
        return cell
    if kinds == {*NUMBERS}:
        return f"{cell}::double"
    if kinds == {"date", "timestamp"}:
        return f"{cell}::timestamp"
    if column.type == "text" and other.type in ("decimal", "timestamp"):  # 1.50 was read as 1.5
        return f"coalesce(try_cast({cell} as {'double' if other.type == 'decimal' else 'timestamp'})::varchar, {cell})"
    return f"{cell}::varchar"


def pair_columns(cursor: duckdb.DuckDBPyConnection, old: Dataset, new: Dataset) -> Pairs:
    pairs: dict[int, int] = {}
    for spelled in (str, simplified):
        free = {spelled(c.name): at for at, c in enumerate(new.columns) if at not in pairs.values()}
        for at, column in enumerate(old.columns):
            if at not in pairs and spelled(column.name) in free:
                pairs[at] = free.pop(spelled(column.name))
    taken = set(pairs.values())
    gone = [at for at in range(len(old.columns)) if at not in pairs][:MOST_CANDIDATES]
    come = [at for at in range(len(new.columns)) if at not in taken][:MOST_CANDIDATES]
    if gone and come:
        pairs |= _renames(cursor, old, new, pairs, gone, come)
    return dict(sorted(pairs.items(), key=lambda pair: pair[1]))


def _renames(
    cursor: duckdb.DuckDBPyConnection, old: Dataset, new: Dataset, pairs: Pairs, gone: list[int], come: list[int]
) -> dict[int, int]:
    """Pair columns that agree in the rows which the other columns show to be the same."""
    keys = old.profile.keys if old.profile else ()
    anchors = [at for at in pairs if (old.columns[at].name,) in keys][:1] or list(pairs)
    sides = [(at, old.columns[at], pairs[at], new.columns[pairs[at]]) for at in anchors]
    before = _sample(cursor, old, [comparable(at, own, other) for at, own, _, other in sides], gone)
    after = _sample(cursor, new, [comparable(at, own, other) for _, other, at, own in sides], come)
    shared = {row[0] for row in before} & {row[0] for row in after}

    def cells(rows: list[tuple[int, ...]], places: list[int]) -> dict[int, set[tuple[int, int]]]:
        return {
            at: {(r[0], r[n]) for r in rows if r[0] in shared and r[n] is not None} for n, at in enumerate(places, 1)
        }

    old_cells, new_cells = cells(before, gone), cells(after, come)
    scored = sorted(
        (-len(one & other) / min(len(one), len(other)), abs(at - other_at), at, other_at)
        for at, one in old_cells.items()
        for other_at, other in new_cells.items()
        if not one.isdisjoint(other)
    )
    renames: dict[int, int] = {}
    for score, _, at, other_at in scored:
        if -score >= MIN_AGREEMENT and at not in renames and other_at not in renames.values():
            renames[at] = other_at
    return renames


def _sample(
    cursor: duckdb.DuckDBPyConnection, dataset: Dataset, anchors: Sequence[str], places: Sequence[int]
) -> list[tuple[int, ...]]:
    """Return hashes of the rows whose anchors hash lowest, which are the same rows in both versions."""
    texts = [f"c{at}{'::double' * (dataset.columns[at].type in NUMBERS)}::varchar" for at in places]
    hashes = ", ".join(f"if({text} is null, null, hash({text}))" for text in texts)
    anchor = f"hash({', '.join(anchors) or 0})"
    query = f"select {anchor}, {hashes} from {numbered(dataset, 't')} order by 1, file_row_number limit {ROWS_COMPARED}"
    return cursor.execute(query).fetchall()


def column_changes(old: Dataset, new: Dataset, pairs: Pairs) -> Iterator[ColumnChange]:
    for at, new_at in pairs.items():
        before, after = old.columns[at], new.columns[new_at]
        if before.name != after.name:
            yield ColumnChange(change="renamed", name=after.name, type=after.type, old_name=before.name)
        if before.type != after.type and _has_values(old, at) and _has_values(new, new_at):
            yield ColumnChange(change="retyped", name=after.name, type=after.type, old_type=before.type)
    for change, dataset, kept in (("removed", old, set(pairs)), ("added", new, set(pairs.values()))):
        for at, column in enumerate(dataset.columns):
            if at not in kept:
                yield ColumnChange(change=change, name=column.name, type=column.type)


def _has_values(dataset: Dataset, place: int) -> bool:
    """An empty column's type says nothing."""
    return not dataset.profile or dataset.profile.columns[place].nulls < dataset.rows
