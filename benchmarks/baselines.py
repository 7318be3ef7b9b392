"""The searches that a team could build from libraries instead of dlorg's, given the same text and embedding model.

They need the dependency group `baselines`.
"""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

import bm25s
import numpy as np
import pyarrow.parquet as pq
import Stemmer
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.comparing import Scores, Signals
from dlorg.discovery.index.sketch import WORD_CHARS, WORD_VALUES
from dlorg.embed.base import Embedder
from dlorg.embed.words import tokens, words
from dlorg.records.datasets import Dataset

Fields = dict[str, list[str]]  # for each field, a text for each table

BM25_PARAMETERS = [(k1, b) for k1 in (0.5, 1.2, 3) for b in (0.3, 0.75, 1)]
KEYWORD_FIELDS = ("path", "title", "notes", "header", "values", "rows")
EMBEDDED_FIELDS = (("title", "path", "header"), ("title", "header", "samples"), ("notes",))
FIRST_ROWS, SAMPLES = 100, 60
STOP_WORDS, STEMMER = frozenset(bm25s.stopwords.STOPWORDS_EN_PLUS), Stemmer.Stemmer("english")


def fields_of(datasets: Sequence[Dataset]) -> Fields:
    tables = [_texts(dataset) for dataset in datasets]
    return {field: [texts[field] for texts in tables] for field in tables[0]}


def _texts(dataset: Dataset) -> dict[str, str]:
    """Names are split and their abbreviations written out by dlorg's own code, and the title is dlorg's too."""
    notes, cells, values = dataset.notes, [], []
    if dataset.parquet:
        table = pq.read_table(dataset.parquet)
        cells = [cell for row in table.slice(0, FIRST_ROWS).to_pylist() for cell in row.values() if cell is not None]
        for column, data in zip(dataset.columns, table.columns, strict=True):
            if column.type == "text":
                counts = data.drop_null().value_counts().sort("descending", by="counts")
                values.append(counts.field("values")[:WORD_VALUES].to_pylist())
    written = [notes.title, notes.description, notes.category, *notes.tags, *notes.columns.values()]
    samples = [value for rank in zip_longest(*(column[:SAMPLES] for column in values)) for value in rank if value]
    return {
        "path": " ".join(words(dataset.path.removesuffix(".csv"))),
        "title": notes.title or dataset.generated_title,
        "notes": _joined([*written, dataset.table.caption, dataset.read_text(personal=False)]),
        "header": _joined(" ".join(words(column.name)) for column in dataset.columns),
        "values": _joined(_joined(column)[:WORD_CHARS] for column in values),
        "rows": _joined(map(str, cells)),
        "samples": _joined(samples[:SAMPLES]),
    }


def _joined(texts: Iterable[str]) -> str:
    return ", ".join(filter(None, texts))


def _terms(text: str) -> list[str]:
    return STEMMER.stemWords([token for token in tokens(text) if token not in STOP_WORDS])


def _field_terms(fields: Fields) -> dict[str, list[list[str]]]:
    """Return the terms of each field that the lake fills, and of all fields as one."""
    terms = {field: [_terms(text) for text in fields[field]] for field in KEYWORD_FIELDS}
    terms["all"] = [list(chain(*parts)) for parts in zip(*(terms[f] for f in terms if f != "rows"), strict=True)]
    return {field: tables for field, tables in terms.items() if any(tables)}


def bm25(fields: Fields, queries: Sequence[str]) -> Signals:
    """Return the scores of each field under each setting of BM25's parameters."""
    asked, signals = [_terms(query) for query in queries], {}
    known = {term: number for number, term in enumerate(sorted(set(chain(["?"], *asked))))}
    for field, tables in _field_terms(fields).items():
        # A term that no query has counts only towards a table's length, so one term stands for them all.
        numbered = [[known.get(term, known["?"]) for term in terms] for terms in tables]
        variants = []
        for k1, b in BM25_PARAMETERS:
            index = bm25s.BM25(k1=k1, b=b)
            index.index((numbered, dict(known)), show_progress=False)
            # The factor, which Lucene leaves out, keeps the variants on one scale.
            variants.append((k1 + 1) * np.array([index.get_scores_from_ids([known[t] for t in q]) for q in asked]))
        signals[f"BM25 of {field}"] = variants
    return signals


def tf_idf(fields: Fields, queries: Sequence[int]) -> Signals:
    """Return the cosines of some tables with all, in each field, by term counts and by their logarithms."""
    signals: dict[str, list[Scores]] = {}
    for field, tables in _field_terms(fields).items():
        matrices = [TfidfVectorizer(analyzer=list, sublinear_tf=log).fit_transform(tables) for log in (False, True)]
        signals[f"TF-IDF of {field}"] = [(matrix[queries] @ matrix.T).toarray() for matrix in matrices]
    return signals


def embed_tables(fields: Fields, embedder: Embedder, views: Iterable[Sequence[str]]) -> dict[str, Scores]:
    """Return the tables' vectors for each choice of fields. An empty text gets zeros."""
    vectors = {}
    for view in views:
        texts = [". ".join(filter(None, parts)) for parts in zip(*(fields[field] for field in view), strict=True)]
        if any(texts):
            vectors[f"vector of {', '.join(view)}"] = embedder.embed(texts) * np.array([[bool(t)] for t in texts])
    return vectors


def dense(fields: Fields, queries: Sequence[str], embedder: Embedder) -> Signals:
    asked = embedder.embed(queries)
    return {name: [asked @ vectors.T] for name, vectors in embed_tables(fields, embedder, EMBEDDED_FIELDS).items()}
