"""Rank tables for a query by meaning, keywords, exact matches and a prior, and make hits of the best."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping

import numpy as np

from dlorg.discovery.index.arrays import Ids, Mask, Scores
from dlorg.discovery.index.scope import Scope
from dlorg.discovery.index.terms import notes_text
from dlorg.discovery.search.keywords import Keywords
from dlorg.discovery.search.linking import SEEDS, Neighbours, lift_linked
from dlorg.discovery.search.matches import Match
from dlorg.discovery.search.query import exact_phrases, telling_words
from dlorg.discovery.search.reasons import explain
from dlorg.embed.base import Vectors, unit
from dlorg.embed.words import is_readable
from dlorg.records.datasets import Notes
from dlorg.records.discovery import Hit
from dlorg.settings.search import SearchSettings

SPECIFICITY_WEIGHT = 0.25
# Of two tables on a subject, the longer is likelier the data than its key or notes.
SIZE_WEIGHT, FULL_ROWS = 0.015, 1_000
NOTES_WEIGHT = 1.3  # what people wrote about a table is better evidence than its cells
QUESTION_WORDS = 2  # a query of fewer asks for one table
MOST_SINGLED_OUT = 3
MIN_MEANING = 0.17  # below this cosine, a table that has none of the words is no hit
MIN_UNKNOWN_MEANING = 0.55  # the same, if neither the lake nor the dictionary has any of them


class Ranking:
    def __init__(
        self,
        scope: Scope,
        neighbours: Neighbours,
        edited: Mapping[str, Notes],
        embed: Callable[[str], Vectors],
        settings: SearchSettings,
    ) -> None:
        self._scope, self._embed, self._settings = scope, embed, settings
        self._neighbours = neighbours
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

    def search(self, query: str, k: int, allowed: Mask, explained: int) -> list[Hit]:
        """Return the k best hits among the allowed tables, which must lie in the scope."""
        scope, contents, words = self._scope, self._contents, telling_words(query)
        word_scores, word_matches = self._keywords.match_words(query)
        whole, *_ = phrases = exact_phrases(query)
        bonus, exact_matches = self._keywords.match_exactly(phrases)
        vector, matches = self._embed_query(query, words), exact_matches + word_matches
        meaning = self._meaning(vector)
        scores = meaning + self._settings.keyword_weight * word_scores + bonus + self._prior
        found = word_scores + bonus > 0
        found |= meaning > _least_meaning(words, is_in_lake=bool(found.any()))
        links = {}
        if len(words) >= QUESTION_WORDS:
            best = scope.top(self._one_of_each(found & allowed, scores, meaning), scores, SEEDS)
            links = lift_linked(scope, self._neighbours, best, scores)
            found[list(links)] = True
        literal = np.zeros(len(scores), bool)
        for match in exact_matches:
            literal[match.tables] |= match.exact and match.text == whole
        hits: list[Hit] = []
        tables = scope.top(self._one_of_each(found & allowed, scores, meaning), scores, k).tolist()
        for score, path, table in sorted((-round(scores[table], 4), contents.path(table), table) for table in tables):
            is_shown = len(hits) < explained
            reasons, columns = explain(contents, table, matches, vector, links.get(table, ())) if is_shown else ((), ())
            group = np.flatnonzero(allowed & (scope.family == scope.family[table]))
            in_collection = bool(contents.tables["collection"][table])
            hit = Hit(
                id=contents.id(table),
                path=path,
                score=-score,
                reasons=reasons,
                columns=columns,
                copies=() if in_collection else tuple(sorted(map(contents.path, group[group != table].tolist()))),
                singled_out=in_collection and _is_singled_out(table, group, matches),
                is_literal=bool(literal[table]),
            )
            hits.append(hit)
        return hits

    def _one_of_each(self, tables: Mask, scores: Scores, meaning: Scores) -> Ids:
        """Return the best table of each family or collection. Members differ in meaning mostly by chance."""
        return self._scope.best_of(self._scope.family, np.flatnonzero(tables), scores - 0.75 * (meaning + self._prior))

    def _embed_query(self, query: str, words: list[str]) -> Vectors:
        """Embed the query together with its bare words, because the tables' texts are lists of words."""
        bare = " ".join(word for word in words if not word.isdigit())
        return unit(self._embed(query) + self._embed(bare or query))

    def _meaning(self, query: Vectors) -> Scores:
        vector = unit(query @ self._contents.whitening)
        noted = self._contents.compare_notes(vector)
        noted[self._edited] = self._edited_vectors @ vector
        return np.maximum(self._contents.compare_all("tables", vector), NOTES_WEIGHT * noted).astype(np.float64)


def _least_meaning(words: list[str], *, is_in_lake: bool) -> float:
    """Return the cosine above which a table is a hit although it has none of the query's words."""
    if all(map(str.isdigit, words)):  # a number has no subject
        return math.inf
    # A model gives nonsense a vector too, and some table is always near it.
    return MIN_MEANING if is_in_lake or any(map(is_readable, words)) else MIN_UNKNOWN_MEANING


def _is_singled_out(table: int, members: Ids, matches: list[Match]) -> bool:
    """Tell whether hardly any other member of a collection has all that the query finds in this one."""
    places = defaultdict(list)
    for match in matches:
        if not match.partial:
            places[match.text, match.exact, match.place == "file"].append(match)
    peers = members
    for same in places.values():
        having = peers[np.any([match.has(peers) for match in same], axis=0)]
        if table in having:
            peers = having
    return len(peers) < len(members) and len(peers) <= min(max(len(members) // 4, 1), MOST_SINGLED_OUT)
