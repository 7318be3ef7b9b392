"""Joins on one or more pairs of columns that follow from tables' keys: declared references and composite keys."""

from collections.abc import Iterator

import numpy as np

from dlorg.discovery.index.names import ROLES
from dlorg.discovery.index.table_keys import Reference
from dlorg.discovery.index.terms import hash_term
from dlorg.discovery.relations.columns import JoinColumns

Pairs = tuple[tuple[int, int], ...]  # of a table's columns and another's

LEAST_SHARED = 0.3  # of the smaller side's values, in each further part of a composite key


def declared_joins(known: JoinColumns, table: int) -> list[Pairs]:
    """Return the foreign keys that the lake declares from this table, and then those to it."""
    contents, path = known.contents, known.contents.path(table)
    found = list(_resolve(known, table, contents.keys(table).references))
    referring = contents.find("references", hash_term(path))[0]
    for other in sorted(referring[known.scope.tables[referring] & (referring != table)].tolist(), key=contents.path):
        references = [reference for reference in contents.keys(other).references if reference.path == path]
        found += [tuple((b, a) for a, b in pairs) for pairs in _resolve(known, other, references)]
    return [pairs for pairs in dict.fromkeys(found) if known.scope.readable[np.array(pairs)].all()]


def complete_key(known: JoinColumns, column: int, other: int) -> tuple[Pairs, bool] | None:
    """Return the pair with those that make it a whole composite key, and whether that key is the other table's."""
    if pairs := _complete(known, column, other):
        return pairs, True
    if pairs := _complete(known, other, column):
        return tuple((a, b) for b, a in pairs), False
    return None


def _resolve(known: JoinColumns, table: int, references: list[Reference]) -> Iterator[Pairs]:
    contents = known.contents
    for positions, path, names in references:
        at_path = contents.tables["path_hash"] == np.uint64(hash_term(path))
        for other in np.flatnonzero(at_path & known.scope.tables).tolist():
            columns = {contents.name(column).casefold(): column for column in contents.columns_of(other).tolist()}
            if all(name.casefold() in columns for name in names):
                first = int(contents.first_column[table])
                yield tuple((first + at, columns[name.casefold()]) for at, name in zip(positions, names, strict=True))


def _complete(known: JoinColumns, source: int, target: int) -> Pairs | None:
    """Find a composite key that has the target, and whose other parts all have a partner in the source's table."""
    contents = known.contents
    first = int(contents.first_column[contents.table_of[target]])
    for key in contents.keys(contents.table_of[target]).composite:
        if target - first in key:
            pairs = [(source, target)]
            for part in (first + at for at in key if first + at != target):
                if (partner := _partner(known, part, [own for own, _ in pairs])) is None:
                    break
                pairs.append((partner, part))
            else:
                return tuple(pairs)
    return None


def _partner(known: JoinColumns, part: int, taken: list[int]) -> int | None:
    """Return the column, beside those taken, that has the name of a key's part and shares its values."""
    contents, stats = known.contents, known.contents.columns
    columns = contents.columns_of(contents.table_of[taken[0]])
    columns = columns[known.may_join[columns] & (stats["noun"][columns] == stats["noun"][part])]
    if not known.may_join[part] or known.is_measure[part]:
        return None
    for column in sorted(set(columns.tolist()) - set(taken), key=lambda at: -known.compare_names(at, part)):
        pair = np.array([column, part])
        is_named = stats["header"][column] == stats["header"][part] or known.compare_names(column, part) > 0.5
        is_foreign_id = (
            known.is_surrogate[part] and stats["role"][part] == ROLES.index("key") and not known.same_system(*pair)
        )
        if is_named and not is_foreign_id and known.contained(pair, pair[::-1]).max() >= LEAST_SHARED:
            return column
    return None
