"""Score tables by a query's words and exact phrases."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from dlorg.discovery.index.arrays import NO_IDS, Mask, Scores
from dlorg.discovery.index.keys import hash_values
from dlorg.discovery.index.postings import DETAIL
from dlorg.discovery.index.scope import Scope
from dlorg.discovery.index.sketch import word_strengths
from dlorg.discovery.index.terms import CODE, Place, fragments_of, hash_term, terms_of, whole_name
from dlorg.discovery.search.matches import Match, Matcher
from dlorg.discovery.search.query import (
    capitalized_words,
    is_sentence,
    is_title,
    possible_names,
    telling_words,
)
from dlorg.embed.lake_language import LANGUAGES
from dlorg.embed.words import is_unspaced, tokens
from dlorg.records.datasets import Notes

SATURATION = 2.0  # BM25's k1
TEXT_WEIGHTS: dict[Place, float] = {"file": 3.0, "notes": 3.0, "caption": 1.0, "text": 1.0, "personal text": 1.0}
HEADER_WEIGHT, VALUE_WEIGHT, ROW_WEIGHT = 1.0, 0.25, 0.7
FRAGMENT_WEIGHT = 0.35  # of a name that has only some letters of a word
COMPOUND_LETTERS = 10
PHRASE_WEIGHT, ONE_WORD_WEIGHT = 0.3, 0.25  # of a run of the query's words that is a whole cell or column name
# A title says what a table is about, but a question asks for some of its rows: there, one cell with a name counts.
SENTENCE_WEIGHT, SENTENCE_CELLS, NAME_CELLS = 1.7, 1.3, 5.0
NUMBER_WEIGHT = 0.5  # a year or other number in a question picks rows, so having it at all counts as well
COLUMN_WEIGHT = 0.1  # likewise for having a column named by a word, however wide the table is
BONUS: dict[Place, float] = {"file": 4.0, "notes": 2.0, "header": 1.5, "values": 1.5}
UNSPACED_BONUS = 1.0
RESPELLED = 0.75  # of the bonus, where case or punctuation differ
_NUMBER = re.compile(r"(?![12]\d{3}$)[\W\d]+")  # or a date, but not a year

Terms = frozenset[str]  # one term, as the languages of the lake each stem it


class Keywords:
    def __init__(self, scope: Scope, edited: Mapping[int, Notes]) -> None:
        self._scope, self._matcher = scope, Matcher(scope, edited)
        tables_by_language = np.bincount(scope.contents.tables["language"][scope.tables])
        self._languages = [LANGUAGES[at] for at in np.flatnonzero(tables_by_language)]
        self._header_lengths = self._lengths("header_words", b=0.8)
        self._value_lengths, self._row_lengths = (
            self._lengths("value_words", b=0.8),
            self._lengths("value_words", b=0.3),
        )

    def match_words(self, query: str) -> tuple[Scores, list[Match]]:
        """Score by BM25F over the query's words, and over the names in it that are whole cells or column names."""
        scores, matches, possible = np.zeros(len(self._scope.tables)), [], 0.0
        in_sentence, capitalized = is_sentence(query), capitalized_words(query)
        for terms, word in self._terms(telling_words(query)).items():
            found, fragments = self._find(terms, word), self._find_fragments(word)
            cells = (NAME_CELLS if word in capitalized else SENTENCE_CELLS) if in_sentence else 1
            frequency = self._frequency(found, cells)
            matches += found + [match.without(frequency > 0) for match in fragments]
            possible += self._add(scores, np.maximum(frequency, FRAGMENT_WEIGHT * self._frequency(fragments)))
            rarity = self._rarity(int(np.count_nonzero(frequency)))
            if not word.isdigit():
                named = np.concatenate([NO_IDS, *(match.tables for match in found if match.place == "header")])
                scores[named] += COLUMN_WEIGHT * rarity
            elif in_sentence:
                scores[frequency > 0] += NUMBER_WEIGHT * rarity
        for name, found in self._find_names(query):
            tables = np.concatenate([match.tables for match in found])
            count = np.count_nonzero(np.bincount(tables))
            scores[tables] += (PHRASE_WEIGHT if " " in name else ONE_WORD_WEIGHT) * self._rarity(int(count))
            matches += found
        return (SENTENCE_WEIGHT if in_sentence else 1) * scores / math.sqrt(possible or 1), matches

    def match_exactly(self, phrases: list[str]) -> tuple[Scores, list[Match]]:
        """Give a bonus to tables in which one of a query's `exact_phrases` is a whole name or cell."""
        query, bonus, matches, matcher = phrases[0], np.zeros(len(self._scope.tables)), [], self._matcher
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
        words = telling_words(query)
        for word in filter(is_unspaced, words):  # all of its pairs of characters together are hardly chance
            having = self._having_all(self._terms([word]))
            bonus += having * UNSPACED_BONUS / len(words)
        return bonus, matches

    def _terms(self, words: Iterable[str]) -> dict[Terms, str]:
        """Return the terms to look up, each with its word. A table is matched in its language, whatever the query's."""
        return {
            frozenset(same): word
            for word in words
            for same in zip(*(terms_of(word, language) for language in self._languages), strict=True)
        }

    def _find(self, terms: Terms, word: str) -> list[Match]:
        matches = []
        for term in sorted(terms):
            matches += self._matcher.in_texts(term, word, exact=False)
            matches.append(self._matcher.in_headers(term, word, exact=False))
            matches.append(self._matcher.in_words(term, word, exact=False))
        return matches

    def _find_names(self, query: str) -> Iterator[tuple[str, list[Match]]]:
        """Yield the runs of the query's words that are whole cells or column names, with their matches."""
        names = [] if is_title(query) else possible_names(query)
        for name, (key, _) in zip(names, hash_values(names), strict=True):
            found = [self._matcher.in_cells(key, name, exact=True)] if key else []
            if " " in name:
                found.append(self._matcher.in_headers(whole_name(name), name, exact=True))
            if found := [match for match in found if len(match.tables)]:
                yield name, found

    def _find_fragments(self, word: str) -> list[Match]:
        """Return the names that hold the beginning of a word or, if it may be a compound, its end."""
        fragments = [] if word.isdigit() or is_unspaced(word) else fragments_of(word)
        matches = []
        for term in fragments[:1] + (fragments[-2:-1] if len(word) >= COMPOUND_LETTERS else []):
            matches += [
                *self._matcher.in_texts(term, word, exact=False),
                self._matcher.in_headers(term, word, exact=False),
            ]
        return [match._replace(partial=True) for match in matches if len(match.tables)]

    def _add(self, scores: Scores, frequency: Scores) -> float:
        """Add a term's scores and return its rarity, in which passing mentions count for little."""
        tables = np.flatnonzero(frequency > 0)
        strength = frequency[tables].astype(np.float64) / (frequency[tables] + SATURATION)
        rarity = self._rarity(strength.sum()) if len(tables) else 0.0
        scores[tables] += rarity * strength
        return rarity

    def _rarity(self, tables: float) -> float:
        return math.log((self._scope.size + 1) / (tables + 0.5))

    def _frequency(self, matches: list[Match], cells: float = 1) -> Scores:
        """Return how often each table has a term, weighted by place and by length."""
        frequency = np.zeros(len(self._scope.tables), np.float32)
        for match in (match for match in matches if len(match.tables)):
            starts = np.flatnonzero(np.diff(match.tables, prepend=-1))
            tables = match.tables[starts]
            if match.place == "header":
                columns = np.diff(starts, append=len(match.tables))
                frequency[tables] += HEADER_WEIGHT * np.sqrt(columns) / self._header_lengths[tables]
            elif match.place == "values":
                values, rows = (np.sqrt(np.add.reduceat(found, starts)) for found in word_strengths(match.details))
                frequency[tables] += cells * VALUE_WEIGHT * values / self._value_lengths[tables]
                frequency[tables] += ROW_WEIGHT * rows.clip(max=1) / self._row_lengths[tables]
            else:
                frequency[tables] += TEXT_WEIGHTS[match.place]
        return frequency

    def _literalness(self, phrase: str) -> float:
        """Return how far a phrase is meant as a name or a cell, and not as a subject that many tables mention."""
        terms = self._terms(tokens(phrase))
        # The more words, the less likely that they are a whole name or cell by chance.
        return max(int(self._having_all(terms).sum()), 1) ** (-0.5 / max(len(terms), 1))

    def _having_all(self, terms: Mapping[Terms, str]) -> Mask:
        having = self._scope.tables.copy()
        for same, word in terms.items():
            tables = np.concatenate([NO_IDS, *(match.tables for match in self._find(same, word))])
            having &= np.bincount(tables, minlength=len(having)) > 0
        return having

    def _lengths(self, field: str, b: float) -> Scores:
        """Return BM25's length normalization of each table."""
        words = self._scope.contents.tables[field].astype(np.float64)
        return 1 - b + b * words / max(words[self._scope.tables].sum() / max(self._scope.size, 1), 1)


def _is_code(phrase: str) -> bool:
    return " " not in phrase and bool(CODE.search(phrase) or _NUMBER.fullmatch(phrase))
