"""Find the tables whose rows could be added to a table's."""

import numpy as np

from dlorg.discovery.index.arrays import Ids, Scores, spans
from dlorg.discovery.index.contents import Contents
from dlorg.discovery.index.postings import DETAIL_BITS
from dlorg.discovery.index.scope import Scope
from dlorg.discovery.relations.scorer import RelationScorer, UnionEvidence
from dlorg.discovery.relations.sql import union_sql
from dlorg.embed.base import unit
from dlorg.records.discovery import Unionable
from dlorg.records.tables import NUMBERS

CANDIDATES = 50
COLUMN_PAIRS = 500_000  # wide tables get fewer candidates
NEIGHBOURHOOD = 6  # the rank at which a neighbour's weight has fallen to a third
WALK_ON = 0.8  # the chance of another step
NAMES_SHARE = 1 / 3
MIN_SIMILARITY = 0.4  # of two columns, to count towards the score
SURE_SIMILARITY = 0.6  # and to be stacked: below it lie pairs such as `player_id` and `team_id`
VALUE_PROBES = 32


def find_unions(scope: Scope, scorer: RelationScorer, table: int, k: int) -> tuple[Unionable, ...]:
    """Return the k best unions of a table with others in the scope."""
    contents = scope.contents
    columns, found = contents.columns_of(table), []
    topics = contents.compare_all("schemas", contents.schema_vectors(np.array([table]))[0])
    others = _nearest_tables(scope, table, topics, k)
    if not len(others) or not len(columns):
        return ()
    closeness = _closeness(scope, np.append(table, others))
    similarities = _compare_columns(scope, columns, contents.columns_of(others))
    blocks = np.split(similarities, np.cumsum(contents.widths[others])[:-1], axis=1)
    path, names = contents.path(table), [contents.name(column) for column in columns.tolist()]
    for other, close, similarity in zip(others.tolist(), closeness.tolist(), blocks, strict=True):
        first, pairs = int(contents.first_column[other]), {pair: float(similarity[pair]) for pair in align(similarity)}
        sure = [(int(columns[a]), first + b) for (a, b), value in pairs.items() if value >= SURE_SIMILARITY]
        if not sure:
            continue
        evidence = UnionEvidence(
            path=path,
            other_path=contents.path(other),
            width=len(columns),
            other_width=similarity.shape[1],
            topic=float(topics[other]),
            closeness=close,
            alignment=tuple((names[a], contents.name(first + b), value) for (a, b), value in pairs.items()),
        )
        if (score := round(scorer.score_union(evidence), 4)) > 0:
            found.append((-score, evidence.other_path, other, sure))
    return tuple(
        Unionable(
            id=contents.id(other),
            path=other_path,
            score=-score,
            alignment=tuple((contents.name(a), contents.name(b)) for a, b in aligned),
            sql=union_sql(contents, aligned),
        )
        for score, other_path, other, aligned in sorted(found)[: max(k, 0)]
    )


def _nearest_tables(scope: Scope, table: int, topics: Scores, k: int) -> Ids:
    """Return the candidates. Other versions may hold other rows, so only copies with the same values are left out."""
    widths = scope.contents.widths
    tables = np.flatnonzero(scope.tables & (widths > 0) & (scope.twin != scope.twin[table]))
    nearest = scope.top(scope.best_of(scope.twin, tables, topics), topics, max(CANDIDATES, k))
    affordable = np.searchsorted(np.cumsum(widths[nearest]) * widths[table], COLUMN_PAIRS)
    return nearest[: max(affordable, k)]


def align(similarity: Scores) -> list[tuple[int, int]]:
    """Pair rows with columns of the matrix, the most similar first, each at most once."""
    rows, columns = np.nonzero(similarity >= MIN_SIMILARITY)
    order = np.argsort(-similarity[rows, columns].round(5), kind="stable")
    pairs: dict[int, int] = {}
    taken = set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in pairs and column not in taken:
            pairs[row] = column
            taken.add(column)
    return sorted(pairs.items())


def _closeness(scope: Scope, tables: Ids) -> Scores:
    """Tell how near each other table is to the first, by a random walk among mutual neighbours.

    Tables of one kind are near each other as well as near the first; a table that merely shares its subject is not.
    The walk is personalized PageRank, with links divided by the degrees at both ends.
    """
    alike = _compare_tables(scope, tables)
    ranks = np.argsort(np.argsort(-alike.round(5), axis=1, kind="stable"), axis=1) / NEIGHBOURHOOD
    links = alike**2 * np.exp(-(ranks**2 + ranks.T**2) / 2)
    np.fill_diagonal(links, 0)
    degrees = np.sqrt(links.sum(axis=1)) + 1e-9
    stay = np.eye(len(tables))
    visits = np.linalg.solve(stay - WALK_ON * links / np.outer(degrees, degrees), stay[0])[1:].clip(0)
    return np.sqrt(visits / max(visits.max(), 1e-12) * alike[0, 1:].max())


def _compare_tables(scope: Scope, tables: Ids) -> Scores:
    """Tell how alike every pair is, by meaning and by the rare column names that both have."""
    contents = scope.contents
    names, which = np.unique(contents.columns["header"][contents.columns_of(tables)], return_inverse=True)
    rarities = np.log1p(scope.size / scope.count_headers(names))
    headers = np.zeros((len(tables), len(names)), np.float32)
    headers[np.repeat(np.arange(len(tables)), contents.widths[tables]), which] = rarities[which]
    vectors, headers = contents.schema_vectors(tables), unit(headers)
    return ((1 - NAMES_SHARE) * vectors @ vectors.T + NAMES_SHARE * headers @ headers.T).clip(0, 1).astype(np.float64)


def _compare_columns(scope: Scope, columns: Ids, others: Ids) -> Scores:
    """Tell how alike columns are, by the meaning of their names or by shared values, and less if their types differ."""
    contents, readable = scope.contents, scope.readable
    names = (contents.header_vectors(columns) @ contents.header_vectors(others).T).clip(0, 1)
    spelled_alike = np.equal.outer(*(contents.columns["spelling"][side] for side in (columns, others)))
    names = np.maximum(names, SURE_SIMILARITY * spelled_alike)  # `column3` has no meaning to compare
    values = _shared_values(contents, columns, others) * np.outer(readable[columns], readable[others])
    alike = names + (1 - names) * 0.8 * values
    same_kind = np.equal.outer(*(contents.has_type(side, *NUMBERS) for side in (columns, others)))
    return alike * np.where(same_kind, 1, 0.75) * np.where(spelled_alike, 1, 0.999)


def _shared_values(contents: Contents, columns: Ids, others: Ids) -> Scores:
    """Estimate overlap from each text column's lowest hashes, which two columns with the same values share."""
    samples = []
    for side in (columns, others):
        sizes = np.minimum(contents.columns["probes"][side], VALUE_PROBES) * contents.has_type(side, "text")
        keys = contents.first_probes(side, sizes) >> DETAIL_BITS
        samples.append((keys, np.repeat(np.arange(len(side)), sizes), sizes))
    (keys, owners, sizes), (other_keys, other_owners, other_sizes) = samples
    order = np.argsort(keys)
    starts, ends = (keys[order].searchsorted(other_keys, side) for side in ("left", "right"))
    shared = np.zeros((len(columns), len(others)))
    np.add.at(shared, (owners[order[spans(starts, ends)]], np.repeat(other_owners, ends - starts)), 1)
    # The added constant keeps two columns of yes and no from looking the same.
    return np.minimum(shared / (np.sqrt(np.outer(sizes, other_sizes)) + 3), 1)
