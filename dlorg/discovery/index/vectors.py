"""Embed the tables. No text that is embedded holds a value of a personal column."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path, PurePosixPath

import numpy as np

from dlorg.discovery.index.sketch import COMMON_WORDS, read_common_words
from dlorg.discovery.index.terms import STOP_WORDS, notes_text
from dlorg.embed.base import Embedder, Vectors, unit
from dlorg.embed.folders import telling_folders
from dlorg.embed.words import phrase, plain
from dlorg.records.datasets import Dataset

HEADER_WORDS = 20
NAME_WEIGHT = 0.5  # beside the summary
# Many queries have such words, which would otherwise draw in tables that hold little but a year.
VAGUE_TEXT = "annual statistics: total number and percent by year"
_HASH = re.compile(r"(?<![a-z])[a-z]?(?=[a-f]*\d)[\da-f]{4,}(?![a-z\d])", re.IGNORECASE)  # as in t3fe09ac1.csv
_PLACEHOLDER = re.compile(r"(column|unnamed|field|col)?[\W\d_]*", re.IGNORECASE)


def write_vectors(items: Sequence[tuple[Dataset, Path]], embedder: Embedder, out: Path) -> None:
    datasets = [dataset for dataset, _ in items]
    texts = [text for dataset, sketch in items for text in _table_texts(dataset, sketch)]
    vectors = _embed(embedder, texts)
    names, tables, notes = (vectors[view::3] for view in range(3))

    headers: dict[str, int] = {}
    columns = (column for dataset in datasets for column in dataset.columns)
    header_ids = np.array([headers.setdefault(_header_text(column.name), len(headers)) for column in columns], np.int64)
    header_vectors = _embed(embedder, list(headers))
    ends = np.cumsum([len(dataset.columns) for dataset in datasets], dtype=np.int64)
    schemas = np.array([header_vectors[ids].sum(axis=0) for ids in np.split(header_ids, ends)])[:-1]

    schemas = unit(unit(schemas) + tables)
    whitening = _whitening(tables)
    tables, names, notes = (unit(found @ whitening) for found in (tables, names, notes))
    arrays = {
        "whitening": whitening,
        "table_vectors": tables + NAME_WEIGHT * names,
        "note_vectors": notes,
        "specificity": 1 - tables @ unit(_embed(embedder, [VAGUE_TEXT])[0] @ whitening),
        "schema_vectors": unit(schemas @ _whitening(schemas)),
        "header_vectors": header_vectors,
        "header_ids": header_ids,
    }
    for name, array in arrays.items():
        np.save(out / f"{name}.npy", array)


def _whitening(vectors: Vectors) -> Vectors:
    """Return a matrix that damps the directions that many tables share, as IDF does for common words."""
    variances, directions = np.linalg.eigh(vectors.T @ vectors)
    return (directions / (variances + 1 + variances.mean()) ** 0.25).astype(np.float32)


def _embed(embedder: Embedder, texts: list[str]) -> Vectors:
    """An empty text gets a zero vector."""
    given = [at for at, text in enumerate(texts) if text]
    found = unit(np.asarray(embedder.embed([texts[at] for at in given] or ["table"])))
    vectors = np.zeros((len(texts), found.shape[1]), np.float32)
    vectors[given] = found[: len(given)]
    return vectors


def _table_texts(dataset: Dataset, sketch: Path) -> tuple[str, str, str]:
    """Return the table's name, a summary and its notes."""
    caption = dataset.public_caption
    place = " ".join(
        [*reversed(telling_folders(dataset.source)), PurePosixPath(dataset.source).stem, dataset.table.part]
    )
    name = _first_words(plain(f"{_HASH.sub(' ', place)} {caption}").split(), HEADER_WORDS)
    headers = _first_words(_header_words(dataset), HEADER_WORDS)
    values = _first_words(_value_words(dataset, sketch), COMMON_WORDS)
    return name, f"{name} {headers} {values}".strip(), notes_text(dataset.notes)


def _header_words(dataset: Dataset) -> Iterator[str]:
    found = (word for column in dataset.columns for word in _header_text(column.name).split())
    return (word for word in found if word.isalpha() and word not in STOP_WORDS)


def _value_words(dataset: Dataset, sketch: Path) -> list[str]:
    """The commonest first. They say as much as sample rows do, in half the tokens."""
    profiles = dataset.profile.columns if dataset.profile else ()
    weights: dict[str, float] = defaultdict(float)
    for profile, shares in zip(profiles, read_common_words(sketch), strict=True):
        if not profile.personal:
            for word, share in shares.items():
                weights[word] += share**0.5
    return sorted(weights, key=lambda word: -weights[word])


def _first_words(words: Iterable[str], count: int) -> str:
    return " ".join(islice(dict.fromkeys(words), count))


@lru_cache(maxsize=100_000)
def _header_text(name: str) -> str:
    return "" if _PLACEHOLDER.fullmatch(name) and not name.isdigit() else phrase(name)
