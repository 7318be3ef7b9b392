"""Score tables by a query's words and exact phrases."""

import math
import re
from collections.abc import Mapping

import numpy as np

from dlorg.discovery.index.arrays import Ids, Scores
from dlorg.discovery.index.keys import hash_values
from dlorg.discovery.index.postings import DETAIL
from dlorg.discovery.index.scope import Scope
from dlorg.discovery.index.sketch import word_strengths
from dlorg.discovery.index.terms import CODE, Place, hash_term, terms_of, whole_name
from dlorg.discovery.search.matches import Match, Matcher
from dlorg.embed.words import tokens
from dlorg.records.datasets import Notes

SATURATION = 2.0  # BM25's k1
TEXT_WEIGHTS: dict[Place, float] = {"file": 3.0, "notes": 3.0, "caption": 1.0}
HEADER_WEIGHT, VALUE_WEIGHT, ROW_WEIGHT = 1.0, 0.25, 0.5
BONUS: dict[Place, float] = {"file": 4.0, "notes": 2.0, "header": 1.5, "values": 1.5}
RESPELLED = 0.75  # of the bonus, where case or punctuation differ
MAX_PHRASES = 8
_QUOTED = re.compile(r'["“]([^"“”]+)["”]')
_NUMBER = re.compile(r"(?![12]\d{3}$)[\W\d]+")  # or a date, but not a year


class Keywords:
    def __init__(self, scope: Scope, edited: Mapping[int, Notes]) -> None:
        self._scope, self._matcher = scope, Matcher(scope, edited)
        self._header_lengths = self._lengths("header_words", b=0.8)
        self._value_lengths, self._row_lengths = (
            self._lengths("value_words", b=0.8),
            self._lengths("value_words", b=0.3),
        )

    def match_words(self, query: str) -> tuple[Scores, list[Match]]:
        """Score by BM25F, with a word's rarity counted in saturated frequencies: passing mentions count for little."""
        scores, matches, possible = np.zeros(len(self._scope.tables)), [], 0.0
        words = {term: word for word in tokens(query) for term in terms_of(word)}
        for term, word in words.items():
            found = self._find(term, word)
            tables, frequency = self._frequencies(found)
            if len(tables):
                strength = frequency / (frequency + SATURATION)
                rarity = math.log((self._scope.size + 1) / (strength.sum() + 0.5))
                scores[tables] += rarity * strength
                possible += rarity
                matches += found
        return scores / math.sqrt(possible or 1), matches

    def match_exactly(self, query: str) -> tuple[Scores, list[Match]]:
        """Give a bonus to tables in which the query, or a quoted phrase or code in it, is a whole name or cell."""
        query = query.strip('"“”') if _QUOTED.fullmatch(query) else query
        codes = list(filter(CODE.search, (word.strip(".,;:?!()'\"“”") for word in query.split())))
        phrases = list(dict.fromkeys([query, *_QUOTED.findall(query), *codes]))[:MAX_PHRASES]
        bonus, matches, matcher = np.zeros(len(self._scope.tables)), [], self._matcher
        for phrase, (key, spelling) in zip(phrases, hash_values(phrases), strict=True):
            if key is None:
                continue
            name, weight = whole_name(phrase), 1.0 if phrase == query else 0.5
            texts = [match for match in matcher.in_texts(name, phrase, exact=True) if len(match.tables)]
            for match in texts:
                np.maximum.at(bonus, match.tables, weight * BONUS[match.place])
            headers, cells = matcher.in_headers(name, phrase, exact=True), matcher.in_cells(key, phrase, exact=True)
            inside = matcher.in_words(name, phrase, exact=False)  # a code within a longer text
            if len(headers.tables) + len(cells.tables) + len(inside.tables):
                weight *= 1.0 if phrase == query and _is_code(phrase) else self._literalness(phrase)
                spellings = self._scope.contents.columns["spelling"][headers.columns]
                for match, as_written in (
                    (headers, spellings == np.uint64(hash_term(phrase))),
                    (cells, cells.details == spelling & int(DETAIL)),
                ):
                    np.maximum.at(bonus, match.tables, weight * BONUS[match.place] * np.where(as_written, 1, RESPELLED))
                np.maximum.at(bonus, inside.tables, weight * BONUS["values"] * RESPELLED**2)
            matches += [*texts, headers, cells, inside]
        return bonus, matches

    def _find(self, term: str, word: str) -> list[Match]:
        return [
            *self._matcher.in_texts(term, word, exact=False),
            self._matcher.in_headers(term, word, exact=False),
            self._matcher.in_words(term, word, exact=False),
        ]

    def _frequencies(self, matches: list[Match]) -> tuple[Ids, Scores]:
        """Return the tables that have a term, and how often each has it, weighted by place and by length."""
        frequency = np.zeros(len(self._scope.tables), np.float32)
        for match in (match for match in matches if len(match.tables)):
            starts = np.flatnonzero(np.diff(match.tables, prepend=-1))
            tables = match.tables[starts]
            if match.place == "header":
                columns = np.diff(starts, append=len(match.tables))
                frequency[tables] += HEADER_WEIGHT * np.sqrt(columns) / self._header_lengths[tables]
            elif match.place == "values":
                values, rows = (np.sqrt(np.add.reduceat(found, starts)) for found in word_strengths(match.details))
                frequency[tables] += VALUE_WEIGHT * values / self._value_lengths[tables]
                frequency[tables] += ROW_WEIGHT * rows.clip(max=1) / self._row_lengths[tables]
            else:
                frequency[tables] += TEXT_WEIGHTS[match.place]
        tables = np.flatnonzero(frequency > 0)
        return tables, frequency[tables].astype(np.float64)

    def _literalness(self, phrase: str) -> float:
        """Return how far a phrase is meant as a name or a cell, and not as a subject that many tables mention."""
        having = self._scope.tables.copy()
        terms = {term for word in tokens(phrase) for term in terms_of(word)}
        for term in terms:
            tables = np.concatenate([match.tables for match in self._find(term, phrase)])
            having &= np.bincount(tables, minlength=len(having)) > 0
        # The more words, the less likely that they are a whole name or cell by chance.
        return max(int(having.sum()), 1) ** (-0.5 / max(len(terms), 1))

    def _lengths(self, field: str, b: float) -> Scores:
        """Return BM25's length normalization of each table."""
        words = self._scope.contents.tables[field].astype(np.float64)
        return 1 - b + b * words / max(words[self._scope.tables].sum() / max(self._scope.size, 1), 1)


def _is_code(phrase: str) -> bool:
    return " " not in phrase and bool(CODE.search(phrase) or _NUMBER.fullmatch(phrase))
