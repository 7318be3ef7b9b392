"""Rank tables for a query by meaning, keywords, exact matches and a prior, and make hits of the best."""

from collections.abc import Callable, Mapping

import numpy as np

from dlorg.discovery.index.arrays import Ids, Mask, Scores
from dlorg.discovery.index.scope import Scope
from dlorg.discovery.index.terms import STOP_WORDS, notes_text
from dlorg.discovery.search.keywords import Keywords
from dlorg.discovery.search.reasons import explain
from dlorg.embed.base import Vectors, unit
from dlorg.embed.words import tokens
from dlorg.records.datasets import Notes
from dlorg.records.discovery import Hit
from dlorg.settings.search import SearchSettings

SPECIFICITY_WEIGHT = 0.25
# Of two tables on a subject, the longer is likelier the data than its key or notes.
SIZE_WEIGHT, FULL_ROWS = 0.015, 1_000
NOTES_WEIGHT = 1.3  # what people wrote about a table is better evidence than its cells
SERIES_SHOWN, CROWDING_PENALTY = 3, 0.3
MIN_MEANING = 0.17  # below this cosine, a table that has none of the words is no hit


class Ranking:
    def __init__(
        self, scope: Scope, edited: Mapping[str, Notes], embed: Callable[[str], Vectors], settings: SearchSettings
    ) -> None:
        self._scope, self._embed, self._settings = scope, embed, settings
        self._contents = contents = scope.contents
        notes = {table: edited[contents.id(table)] for table in np.flatnonzero(scope.mark(edited)).tolist()}
        self._keywords = Keywords(scope, notes)
        self._edited = np.array(list(notes), np.int64)
        self._edited_vectors = np.zeros((len(notes), len(contents.whitening)), np.float32)
        for row, text in enumerate(map(notes_text, notes.values())):
            if text:
                self._edited_vectors[row] = unit(embed(text) @ contents.whitening)
        size = np.log1p(np.minimum(contents.tables["rows"], FULL_ROWS))
        self._prior = SPECIFICITY_WEIGHT * contents.specificity + SIZE_WEIGHT * size

    def search(self, query: str, k: int, allowed: Mask) -> list[Hit]:
        """Return the k best hits among the allowed tables, which must lie in the scope."""
        scope, contents = self._scope, self._contents
        word_scores, word_matches = self._keywords.match_words(query)
        bonus, exact_matches = self._keywords.match_exactly(query)
        vector = self._embed_query(query)
        meaning = self._meaning(vector)
        scores = meaning + self._settings.keyword_weight * word_scores + bonus + self._prior
        is_close = (meaning > MIN_MEANING) & any(map(str.isalpha, query))  # a number has no subject
        tables = scope.best_of(scope.family, np.flatnonzero(allowed & ((word_scores + bonus > 0) | is_close)), scores)
        scores[self._crowding(tables[bonus[tables] == 0], scores)] -= CROWDING_PENALTY
        hits = []
        for table in scope.top(tables, scores, k).tolist():
            reasons, columns = explain(contents, table, exact_matches + word_matches, vector)
            hit = Hit(id=contents.id(table), path=contents.path(table), score=round(scores[table], 4))
            hits.append(hit.replace(reasons=reasons, columns=columns, copies=self._copies(table, allowed)))
        return sorted(hits, key=lambda hit: (-hit.score, hit.path))

    def _embed_query(self, query: str) -> Vectors:
        """Embed the query together with its bare words, because the tables' texts are lists of words."""
        bare = " ".join(word for word in tokens(query) if not word.isdigit() and word not in STOP_WORDS)
        return unit(self._embed(query) + self._embed(bare or query))

    def _meaning(self, query: Vectors) -> Scores:
        vector = unit(query @ self._contents.whitening)
        noted = self._contents.compare_notes(vector)
        noted[self._edited] = self._edited_vectors @ vector
        return np.maximum(self._contents.compare_all("tables", vector), NOTES_WEIGHT * noted).astype(np.float64)

    def _crowding(self, tables: Ids, scores: Scores) -> Ids:
        """Return those past the best few of each series, which would leave no room for other subjects."""
        series = self._scope.series
        tables = tables[np.bincount(series[tables])[series[tables]] > SERIES_SHOWN]
        for _ in range(SERIES_SHOWN):
            tables = np.setdiff1d(tables, self._scope.best_of(series, tables, scores), assume_unique=True)
        return tables

    def _copies(self, table: int, allowed: Mask) -> tuple[str, ...]:
        members = np.flatnonzero(allowed & (self._scope.family == self._scope.family[table])).tolist()
        return tuple(sorted(self._contents.path(member) for member in members if member != table))
