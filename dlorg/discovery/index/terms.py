"""Turn text into the terms by which it is found."""

import hashlib
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from dlorg.embed.words import (
    ENGLISH,
    FUNCTION_WORDS,
    is_unspaced,
    is_word,
    stem,
    tokens,
    without_accents,
    word_set,
    words,
)
from dlorg.records.datasets import Dataset, Notes

Place = Literal["file", "notes", "caption", "text", "personal text", "header", "values"]

# In the order of their details in the index. The last two are a document's paragraphs.
TEXT_PLACES: tuple[Place, ...] = ("file", "notes", "caption", "text", "personal text")
STOP_WORDS = FUNCTION_WORDS | word_set("data dataset datasets find i s show t table tables")
FRAGMENT = 5
_LIKE_C = str.maketrans("kz", "cc")
# Written like a code or a name in a program, not like a word or a year.
CODE = re.compile(r"\d{5}|[^\W\d]\W?\d{3}|\d{3}\W?[^\W\d]|[^\W\d]\d+[^\W\d]|\w[_@]\w|\w\.[a-z]{3,7}$")


@lru_cache(maxsize=200_000)
def hash_term(term: str) -> int:
    return int.from_bytes(hashlib.blake2b(term.encode(errors="replace"), digest_size=8).digest())


def hash_terms(terms: Iterable[str]) -> NDArray[np.uint64]:
    return np.array([hash_term(term) for term in terms], np.uint64)


def terms_of(word: str, language: str = ENGLISH) -> list[str]:
    """Return the terms that a word must have to match: its stem or, in unspaced text, its pairs of characters.

    The stems of each language are kept apart, since German's stem of `Butter` is not the English `butt`.
    """
    if word in STOP_WORDS:
        return []
    if is_unspaced(word):
        return [first + second for first, second in pairwise(word)] or [word]
    return [stem(word) if language == ENGLISH or word.isdigit() else f"{language}:{stem(word, language)}"]


def indexed_terms(found: Iterable[str], language: str) -> list[str]:
    """Return the terms by which words are found. In unspaced text one character may be a word too."""
    return [term for word in found for term in (*terms_of(word, language), *(word if is_unspaced(word) else ()))]


def name_terms(name: str, language: str) -> set[str]:
    """Return the terms of a name as it is written, and of the words that it glues together or abbreviates."""
    return set(indexed_terms([*tokens(name), *words(name, language)], language))


def fragment_terms(name: str) -> set[str]:
    """Return the terms by which a name's words are found in another inflection or language, or inside a compound."""
    long = [word for word in tokens(name) if len(word) >= FRAGMENT and not word.isdigit() and not is_unspaced(word)]
    return {term for word in long for term in fragments_of(word)[: 1 if is_word(word) else None]}


def fragments_of(word: str) -> list[str]:
    """Return each run of a few letters in a word. C, k and z count as one, so `concert` and `Konzert` begin alike."""
    letters = without_accents(word).translate(_LIKE_C)
    return [f"~{letters[at : at + FRAGMENT]}" for at in range(len(letters) - FRAGMENT + 1)]


@lru_cache(maxsize=100_000)
def header_terms(name: str, language: str) -> frozenset[str]:
    return frozenset({whole_name(name), *name_terms(name, language), *fragment_terms(name)})


def text_terms(dataset: Dataset, language: str) -> dict[Place, set[str]]:
    """Return the terms of a dataset's path, notes, caption and text."""
    path = bare_path(dataset)
    return {
        "file": {*map(whole_name, file_names(dataset)), *name_terms(path, language), *fragment_terms(path)},
        "notes": notes_terms(dataset.notes, language),
        "caption": set(indexed_terms(tokens(dataset.table.caption), language)),
        "text": (public := set(indexed_terms(tokens(dataset.read_text(personal=False)), language))),
        "personal text": set(indexed_terms(tokens(dataset.read_text(personal=True)), language)) - public,
    }


def whole_name(name: str) -> str:
    """Return the term for a name as a whole: `School ID` and `school_id` have the same."""
    return "=" + "".join(tokens(name))


def bare_path(dataset: Dataset) -> str:
    """Return the path without the file's extension."""
    return f"{dataset.source.removesuffix(PurePosixPath(dataset.source).suffix)} {dataset.table.part}"


def file_names(dataset: Dataset) -> set[str]:
    """Return the ways to name a table: by path or file, with or without extension and sheet."""
    file, part = PurePosixPath(dataset.source), dataset.table.part
    return {dataset.path, dataset.source, part, file.name, file.name + part, file.stem, file.name.partition(".")[0]}


def notes_text(notes: Notes) -> str:
    parts = [notes.title, notes.category, *notes.tags, notes.description, *notes.columns.values(), *notes.processes]
    return ". ".join(filter(None, parts))


def notes_terms(notes: Notes, language: str) -> set[str]:
    return {*indexed_terms(tokens(f"{notes_text(notes)} {notes.owner}"), language), whole_name(notes.title)} - {"="}
