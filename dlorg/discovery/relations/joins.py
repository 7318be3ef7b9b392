"""Find the joins of a table.

Declared keys come first. For the rest, the indexes propose a few partners for each column, a small sample of values
ranks them, and the best are measured with all probes. A join that would multiply rows is widened to a composite key.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from dlorg.discovery.index.arrays import Ids
from dlorg.discovery.index.scope import Scope
from dlorg.discovery.relations.candidates import propose_joins
from dlorg.discovery.relations.columns import JoinColumns
from dlorg.discovery.relations.scorer import JoinEvidence, RelationScorer
from dlorg.discovery.relations.sql import join_sql
from dlorg.discovery.relations.table_pairs import Pairs, complete_key, declared_joins
from dlorg.records.discovery import Joinable

REPEAT_DISCOUNT = 0.6  # in choosing the k best, so that one column's partners do not crowd out another's
SAME_TABLES_DISCOUNT = 0.5  # likewise for further ways to join the same two tables
BEST_GUESS = 0.99  # the most that a join scores unless it is declared
NEARLY_ALL = 0.98
WIDENED = 30  # so many of the best joins that multiply rows are tried as composite keys, or k if that is more
LINK_SCORE = 0.5  # the least for a join that makes two tables neighbours


class Guess(NamedTuple):
    score: float
    pairs: Pairs
    evidence: JoinEvidence  # of the first pair


class Joins:
    def __init__(self, scope: Scope, scorer: RelationScorer) -> None:
        self._scope, self._contents, self.scorer, self._known = scope, scope.contents, scorer, JoinColumns(scope)
        self.neighbours = lru_cache(maxsize=10_000)(self._neighbours)

    def find(self, table: int, k: int) -> tuple[Joinable, ...]:
        """Return the k best joins of a table with others in the scope, or with itself."""
        declared = declared_joins(self._known, table)
        joins = [self._describe(pairs, None) for pairs in declared[: max(k, 0)]]
        guesses = self._widen(self._guess(*propose_joins(self._known, table, k)), max(k, WIDENED))
        measured = (self._describe(g.pairs, g.evidence) for g in self._spread(guesses, declared))
        joins += islice((join for join in measured if join.score > 0), max(k - len(joins), 0))
        return tuple(sorted(joins, key=lambda join: -join.score))

    def _neighbours(self, table: int) -> frozenset[int]:
        """Return the tables that a table is declared to join, or else those of its system that it joins by a key."""
        pairs = declared_joins(self._known, table)
        if not pairs:
            guesses = self._guess(*propose_joins(self._known, table, 0, in_system=True))
            pairs = [guess.pairs for guess in guesses if guess.score >= LINK_SCORE]
        return frozenset(int(self._contents.table_of[found[0][1]]) for found in pairs) - {table}

    def _guess(self, columns: Ids, others: Ids) -> list[Guess]:
        """Score the pairs on a few probes, and keep a column's best in each family of tables. The best come first."""
        forward, backward = self._known.contained(columns, others), self._known.contained(others, columns)
        shared = np.flatnonzero(forward + backward + self._known.is_empty[columns] + self._known.is_empty[others])
        columns, others, tables = columns[shared], others[shared], self._contents.table_of[others[shared]]
        found = self._known.evidence(columns, others, forward[shared], backward[shared])
        best: dict[tuple[int, int, str], Guess] = {}
        for column, other, table, evidence in zip(columns.tolist(), others.tolist(), tables, found, strict=True):
            score = self.scorer.score_join(evidence) * (0.99 if self._scope.is_copy[table] else 1)  # the lead wins
            key = (column, self._scope.family[table], evidence.right.column)
            if score > (best[key].score if key in best else 0):
                best[key] = Guess(score, ((column, other),), evidence)
        return sorted(best.values(), key=lambda guess: -guess.score)

    def _widen(self, guesses: list[Guess], tries: int) -> list[Guess]:
        """Where a composite key joins two tables, put it in place of their joins that would multiply rows."""
        table_of = self._contents.table_of
        multiplying = [g for g in guesses if max(g.evidence.left.uniqueness, g.evidence.right.uniqueness) <= NEARLY_ALL]
        widened: dict[int, Guess] = {}
        for _, ((column, other),), evidence in multiplying[:tries]:
            if table_of[other] not in widened and (found := complete_key(self._known, column, other)):
                pairs, is_theirs = found
                if is_theirs:
                    evidence = replace(evidence, right=replace(evidence.right, uniqueness=1.0))
                else:
                    evidence = replace(evidence, left=replace(evidence.left, uniqueness=1.0))
                widened[table_of[other]] = Guess(self.scorer.score_join(evidence), pairs, evidence)
        dropped = {guess.pairs for guess in multiplying if table_of[guess.pairs[0][1]] in widened}
        kept = [guess for guess in guesses if guess.pairs not in dropped]
        return sorted([*kept, *widened.values()], key=lambda guess: -guess.score)

    def _spread(self, guesses: list[Guess], declared: list[Pairs]) -> Iterator[Guess]:
        """Yield the best first, with a column's further partners and further joins of the same tables discounted.

        A guess is left out if it repeats a declared join, or gives a declared reference another target in its system.
        """
        table_of, stated = self._contents.table_of, {pair for pairs in declared for pair in pairs}
        referring = {
            column for column, other in stated if self._known.is_unique[other] >= self._known.is_unique[column]
        }
        columns = Counter(pairs[0][0] for pairs in declared)
        tables = Counter(table_of[pairs[0][1]] for pairs in declared)
        discounted = []
        for guess in guesses:
            column, other = guess.pairs[0]
            if stated.issuperset(guess.pairs) or (column in referring and guess.evidence.same_system):
                continue
            discount = REPEAT_DISCOUNT ** columns[column] * SAME_TABLES_DISCOUNT ** tables[table_of[other]]
            discounted.append(guess._replace(score=guess.score * discount))
            columns[column] += 1
            tables[table_of[other]] += 1
        yield from sorted(discounted, key=lambda guess: -guess.score)

    def _describe(self, pairs: Pairs, evidence: JoinEvidence | None) -> Joinable:
        """Measure a join on all probes. One without evidence is declared, and is compared as its database would."""
        contents, (column, other) = self._contents, pairs[0]
        overlaps = [self._known.overlap(*pair) for pair in pairs]
        score, (first, *rest) = 1.0, overlaps
        if evidence:
            left, right = (
                replace(evidence.left, contained=first.forward),
                replace(evidence.right, contained=first.backward),
            )
            score = min(self.scorer.score_join(replace(evidence, left=left, right=right)), BEST_GUESS)
            score *= math.prod(max(part.forward, part.backward) ** 0.5 for part in rest)
        compared = [(*pair, part.by_key and evidence is not None) for pair, part in zip(pairs, overlaps, strict=True)]
        return Joinable(
            column=contents.name(column),
            id=contents.id(contents.table_of[other]),
            path=contents.path(contents.table_of[other]),
            other_column=contents.name(other),
            on=tuple((contents.name(a), contents.name(b)) for a, b in pairs),
            declared=evidence is None,
            score=round(score, 4),
            match_rate=math.prod(part.match_rate for part in overlaps),
            fan_out=self._composite_fan_out(pairs) if rest else first.fan_out,
            sql=join_sql(contents, compared),
        )

    def _composite_fan_out(self, pairs: Pairs) -> float:
        """Return 1 if the other table's columns are its key, and otherwise estimate its rows for each combination."""
        contents = self._contents
        table, other = contents.table_of[list(pairs[0])]
        positions = {column - contents.first_column[other] for _, column in pairs}
        if any(positions.issuperset(key) for key in contents.keys(other).composite):
            return 1.0
        combinations = min(
            math.prod(contents.columns["keys"][column] for _, column in pairs), contents.tables["rows"][table]
        )
        return max(1.0, contents.tables["rows"][other] / max(combinations, 1))
