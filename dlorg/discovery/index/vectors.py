"""Embed the tables. No text that is embedded holds a value of a personal column."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import PurePosixPath

import numpy as np

from dlorg.discovery.index.arrays import Array, bounds_of
from dlorg.discovery.index.sketch import COMMON_WORDS, Sketch
from dlorg.discovery.index.terms import STOP_WORDS, hash_terms, notes_text
from dlorg.embed.base import Embedder, Vectors, unit
from dlorg.embed.folders import telling_folders
from dlorg.embed.words import FUNCTION_WORDS, phrase, plain
from dlorg.records.datasets import Dataset

OPENING_WORDS = 90  # of a document
HEADER_WORDS = 20
COMMON_PART = 0.7  # so much of the mean of some plain words' vectors is taken off each word's
PLAIN_WORDS = (  # of unrelated meanings
    "area", "book", "colour", "engine", "fee", "group", "harbour", "illness", "judge", "length", "method", "owner",
    "plant", "river", "score", "source", "teacher", "vote", "week", "yield",
)  # fmt: skip
# Many queries have such words, which would otherwise draw in tables that hold little but a year.
VAGUE_TEXT = "annual statistics: total number and percent by year"
_HASH = re.compile(r"(?<![a-z])[a-z]?(?=[a-f]*\d)[\da-f]{4,}(?![a-z\d])", re.IGNORECASE)  # as in t3fe09ac1.csv
_PLACEHOLDER = re.compile(r"(column|unnamed|field|col)?[\W\d_]*", re.IGNORECASE)


def embed_tables(
    datasets: Sequence[Dataset], languages: Sequence[str], sketches: Sequence[Sketch], embedder: Embedder
) -> dict[str, Array]:
    """Return the arrays of a segment that hold vectors, in half precision."""
    texts = [text for item in zip(datasets, languages, sketches, strict=True) for text in _table_texts(*item)]
    headers = [
        _header_text(c.name, language) for d, language in zip(datasets, languages, strict=True) for c in d.columns
    ]
    header_hashes = hash_terms(headers)
    distinct, firsts, which = np.unique(header_hashes, return_index=True, return_inverse=True)
    vectors = _embed(embedder, [*texts, VAGUE_TEXT])
    names, summaries, notes = (vectors[view:-1:3] for view in range(3))
    header_vectors, has_notes = (
        embed_headers(embedder, [headers[first] for first in firsts]),
        np.array([bool(text) for text in texts[2::3]]),
    )
    own_headers = np.split(which, bounds_of([len(dataset.columns) for dataset in datasets])[1:-1])
    schemas = unit(np.array([header_vectors[rows].sum(axis=0) for rows in own_headers]))
    arrays = {
        "table/name_vector": names,
        "table/summary_vector": summaries,
        "table/schema_vector": unit(schemas + summaries),
        "table/notes_vector": notes[has_notes],
        "header/vector": header_vectors,
        "vague_vector": vectors[-1],
    }
    return {name: array.astype(np.float16) for name, array in arrays.items()} | {
        "table/notes_vector/bounds": bounds_of(has_notes),
        "header/hash": distinct,
        "column/header": header_hashes,
    }


def embed_headers(embedder: Embedder, headers: Sequence[str]) -> Vectors:
    """Embed each header as the sum of its words. A lake has far fewer words than headers, and a word is embedded once.

    What all words' vectors have in common is taken off first, or else any two long headers would look alike.
    """
    words = [[word for word in header.split() if word not in FUNCTION_WORDS] or header.split() for header in headers]
    rows = {word: row for row, word in enumerate(dict.fromkeys([*PLAIN_WORDS, *chain.from_iterable(words)]))}
    vectors = _embed(embedder, list(rows))
    vectors -= COMMON_PART * vectors[: len(PLAIN_WORDS)].mean(axis=0)
    sums = [vectors[[rows[word] for word in own]].sum(axis=0) for own in words]
    return unit(np.array(sums).reshape(len(headers), vectors.shape[1]))


def _embed(embedder: Embedder, texts: list[str]) -> Vectors:
    """Embed the texts. An empty one gets a zero vector."""
    given = [at for at, text in enumerate(texts) if text]
    found = unit(np.asarray(embedder.embed([texts[at] for at in given])))
    vectors = np.zeros((len(texts), found.shape[1]), np.float32)
    vectors[given] = found
    return vectors


def _table_texts(dataset: Dataset, language: str, sketch: Sketch) -> tuple[str, str, str]:
    """Return the table's name, a summary and its notes."""
    folders = reversed(telling_folders(dataset.source))
    place = " ".join([*folders, PurePosixPath(dataset.source).stem, dataset.table.part])
    name = _first_words(plain(f"{_HASH.sub(' ', place)} {dataset.public_caption}", language).split(), HEADER_WORDS)
    headers = _first_words(_header_words(dataset, language), HEADER_WORDS)
    values = _first_words(_value_words(dataset, sketch), COMMON_WORDS)
    values = values or " ".join(dataset.read_text(personal=False).split(maxsplit=OPENING_WORDS)[:OPENING_WORDS])
    return name, f"{name} {headers} {values}".strip(), notes_text(dataset.notes)


def _header_words(dataset: Dataset, language: str) -> Iterator[str]:
    found = (word for column in dataset.columns for word in _header_text(column.name, language).split())
    return (word for word in found if not word.isdigit() and word not in STOP_WORDS)


def _value_words(dataset: Dataset, sketch: Sketch) -> list[str]:
    """Return the words of the cells, the commonest first. They say as much as sample rows do, in half the tokens."""
    profiles = dataset.profile.columns if dataset.profile else ()
    weights: dict[str, float] = defaultdict(float)
    for profile, shares in zip(profiles, sketch.common_words, strict=True):
        if not profile.personal:
            for word, share in shares.items():
                weights[word] += share**0.5
    return sorted(weights, key=lambda word: -weights[word])


def _first_words(words: Iterable[str], count: int) -> str:
    return " ".join(islice(dict.fromkeys(words), count))


@lru_cache(maxsize=100_000)
def _header_text(name: str, language: str) -> str:
    return "" if _PLACEHOLDER.fullmatch(name) and not name.isdigit() else phrase(name, language)
