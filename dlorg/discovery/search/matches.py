"""Look terms up in the inverted indexes, for one reader."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dlorg.discovery.index.arrays import NO_IDS, Ids, Mask
from dlorg.discovery.index.scope import Scope
from dlorg.discovery.index.terms import TEXT_PLACES, Place, hash_term, notes_terms
from dlorg.embed.lake_language import LANGUAGES
from dlorg.records.datasets import Notes


class Match(NamedTuple):
    """Where one word or phrase of the query occurs."""

    text: str
    exact: bool
    place: Place
    tables: Ids  # in order
    columns: Ids = NO_IDS  # beside each of `tables`, in a header or values
    details: Ids = NO_IDS  # likewise, in values
    partial: bool = False  # only some letters of the word are there

    def has(self, tables: Ids) -> Mask:
        return self.tables.searchsorted(tables, "right") > self.tables.searchsorted(tables)

    def without(self, tables: Mask) -> "Match":
        """Return this match in names without the marked tables."""
        kept = ~tables[self.tables]
        return self._replace(tables=self.tables[kept], columns=self.columns[kept] if len(self.columns) else NO_IDS)


class Matcher:
    """Every match is made here, so this is where hidden tables and personal values are left out."""

    def __init__(self, scope: Scope, edited: Mapping[int, Notes]) -> None:
        self._contents, self._scope = scope.contents, scope
        unedited = scope.tables.copy()
        unedited[list(edited)] = False
        captioned = scope.tables & (scope.personal | ~scope.contents.tables["private_caption"])
        self._searched = {"notes": unedited, "caption": captioned, "personal text": scope.tables & scope.personal}
        self._edited_terms: dict[str, list[int]] = defaultdict(list)
        languages = scope.contents.tables["language"]
        for table, notes in edited.items():
            for term in notes_terms(notes, LANGUAGES[languages[table]]) if scope.tables[table] else ():
                self._edited_terms[term].append(table)

    def in_texts(self, term: str, text: str, *, exact: bool) -> list[Match]:
        """Return the matches of a term in paths, notes and captions."""
        found, places = self._contents.find("texts", hash_term(term))
        matches = []
        for number, place in enumerate(TEXT_PLACES):
            tables = found[places == number]
            tables = tables[self._searched.get(place, self._scope.tables)[tables]]
            if place == "notes" and term in self._edited_terms:
                tables = np.union1d(tables, self._edited_terms[term])
            matches.append(Match(text, exact, place, tables))
        return matches

    def in_headers(self, term: str, text: str, *, exact: bool) -> Match:
        columns, _ = self._contents.find("headers", hash_term(term))
        columns = columns[self._scope.columns[columns]]
        return Match(text, exact, "header", self._contents.table_of[columns], columns)

    def in_words(self, term: str, text: str, *, exact: bool) -> Match:
        """Return the match of a term among the words of cells."""
        return self._in_columns("words", hash_term(term), text, exact)

    def in_cells(self, key: int, text: str, *, exact: bool) -> Match:
        """Return the match of a value's key among whole cells."""
        return self._in_columns("values", key, text, exact)

    def _in_columns(self, postings: str, hashed: int, text: str, exact: bool) -> Match:
        columns, details = self._contents.find(postings, hashed)
        kept = self._scope.readable[columns]
        return Match(text, exact, "values", self._contents.table_of[columns[kept]], columns[kept], details[kept])
