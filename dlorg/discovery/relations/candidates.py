"""Propose a few partners for each column of a table, so that pairs of columns are never all compared."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from dlorg.discovery.index.arrays import Ids, Scores
from dlorg.discovery.index.terms import hash_terms
from dlorg.discovery.relations.columns import JoinColumns

ENTRIES_READ, TABLE_ENTRIES = 20_000, 40_000  # for one column, its rarest values first, and for all together
LOOKUPS, FEWEST_PROBES = 40_000_000, 32  # a lake's tables times the probes of a table that are looked up in it
CANDIDATES, TABLE_CANDIDATES = 20, 90  # from each source: for one column, and for all together
SAME_SYSTEM = 1.5  # the weight of a partner in the column's own database or folder


def propose_joins(known: JoinColumns, table: int, k: int, *, in_system: bool = False) -> tuple[Ids, Ids]:
    """Return pairs of the table's columns and others, from shared values, shared names and the table's own system.

    With `in_system`, only the last is searched.
    """
    contents, scope = known.contents, known.scope
    columns = contents.columns_of(table)
    columns = columns[known.may_join[columns]].tolist()
    limit = min(max(CANDIDATES, k), max(3, max(TABLE_CANDIDATES, k) // max(len(columns), 1)))
    nearby = contents.columns_of(scope.system_of(table))
    nearby = nearby[known.may_join[nearby] & ~known.is_measure[nearby]]
    sources = {column: [_nearby_keys(known, column, nearby)] for column in columns}
    if not in_system:
        for column, source in chain(_sharing_names(known, columns), _sharing_values(known, columns)):
            sources[column].append(source)
    partners = []
    for column in columns:
        others = np.unique(np.concatenate([_best(known, column, *source, limit) for source in sources[column]]))
        partners.append(others[np.argsort(contents.tie_breaks[contents.table_of[others]], kind="stable")])
    sizes = np.array([len(others) for others in partners], np.int64)
    return np.repeat(np.array(columns, np.int64), sizes), np.concatenate([np.empty(0, np.int64), *partners])


def _best(known: JoinColumns, column: int, others: Ids, weights: Scores, limit: int) -> Ids:
    """Return those of the greatest weight among the columns that could be partners at all."""
    tables, table = known.contents.table_of[others], known.contents.table_of[column]
    is_near = known.same_system(np.array([column]), others)
    is_stranger = known.scope.family[tables] != known.scope.family[table]
    eligible = (
        known.may_join[others] & (is_stranger | (tables == table) & known.is_own_key[others]) & (others != column)
    )
    if known.is_surrogate[column]:
        # Across systems, one side must be a key, and the other an id for which its own system has none.
        distant = np.flatnonzero(eligible & ~is_near & known.is_surrogate[others])
        refers = known.is_own_key[others[distant]] & ~known.is_local(np.array([column]))
        is_referred = known.is_own_key[column] & ~known.is_local(others[distant])
        eligible[distant] = refers | is_referred
    either_unique = np.maximum(known.uniqueness[others], 0.5 * known.uniqueness[column])
    weights = weights * (0.5 + either_unique) * np.where(is_near, SAME_SYSTEM, 1) + known.contents.tie_breaks[tables]
    others, weights = others[eligible], weights[eligible]
    if len(others) > limit:
        kept = weights >= np.partition(weights, -limit)[-limit]
        others, weights = others[kept], weights[kept]
    return others[np.argsort(-weights, kind="stable")[:limit]]


def _nearby_keys(known: JoinColumns, column: int, nearby: Ids) -> tuple[Ids, Scores]:
    """Return the keys in the column's system or, for a key, the columns there that could refer to it."""
    stats = known.contents.columns
    others = nearby if known.is_own_key[column] else nearby[known.is_unique[nearby]]
    others = others[
        (known.is_number[others] == known.is_number[column]) | known.is_empty[others] | known.is_empty[column]
    ]
    size = "span" if known.is_number[column] else "length"
    misfit = np.abs(np.log((stats[size][others] + 1) / (stats[size][column] + 1)))
    same_noun = stats["noun"][others] == stats["noun"][column]
    return others, (1 + 4 * same_noun + known.is_own_key[others] * ~known.is_own_key[column]) / (1 + 0.2 * misfit)


def _sharing_values(known: JoinColumns, columns: list[int]) -> Iterator[tuple[int, tuple[Ids, Scores]]]:
    """Yield each column with those that have its rarer values, and roughly how much of the smaller side is shared."""
    contents, stats = known.contents, known.contents.columns
    # Thousands of unrelated counters and measures hold the same numbers.
    columns = [at for at in columns if not (known.is_surrogate[at] or known.is_measure[at] or known.is_empty[at])]
    most = max(FEWEST_PROBES, LOOKUPS // (known.scope.size * max(len(columns), 1)))
    probes = [contents.probes_of(column)["entry"][:most] for column in columns]
    for column, (others, hits, read) in zip(
        columns, contents.find_rarest("values", probes, _entries(columns)), strict=True
    ):
        own, theirs = stats["distinct"][column], stats["distinct"][others]
        shared = hits / stats["share"][others] * own / read
        fewer, more = np.minimum(own, theirs), np.maximum(own, theirs)
        # The last factor breaks ties among the many columns that hold all of this one's values.
        yield column, (others, np.minimum(shared / fewer, 1) * (1 - 0.7**hits) * (fewer / more) ** 0.02)


def _sharing_names(known: JoinColumns, columns: list[int]) -> Iterator[tuple[int, tuple[Ids, Scores]]]:
    contents, keys = known.contents, known.contents.columns["keys"]
    terms = [hash_terms(contents.subject(column).split()) for column in columns]
    for column, (others, hits, _) in zip(
        columns, contents.find_rarest("subjects", terms, _entries(columns)), strict=True
    ):
        # Among many columns of one name, those of a similar size are the likelier partners.
        misfit = np.abs(np.log((keys[others] + 1) / (keys[column] + 1)))
        yield column, (others, (known.is_number[others] == known.is_number[column]) * hits / (1 + 0.1 * misfit))


def _entries(columns: list[int]) -> int:
    return min(ENTRIES_READ, TABLE_ENTRIES // max(len(columns), 1))
