"""A topic vector for each text column: the input of the thesis's problem."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dlorg import sql
from dlorg.embed.base import Embedder, Vectors, unit
from dlorg.embed.facets import facets_of, header_of
from dlorg.embed.generic import is_generic
from dlorg.embed.tags import number_tags
from dlorg.llm import Llm
from dlorg.optimizer.problem import Problem
from dlorg.records.datasets import Dataset

OWN_SHARE = 0.5  # of a column's own facets, beside 1 for those of its table
SUBJECT_PULL = 0.3  # more makes neater states, and leaves the optimizer less to gain
GENERIC_WEIGHT = 0.3
MIN_DIM, MAX_DIM = 32, 96
SUMMED_VALUES = 1_000


class Row(NamedTuple):
    table: int
    name: str
    header: str  # the name in plain words; empty where the row stands for the whole table
    is_text: bool


def build_problem(
    datasets: Sequence[Dataset], embedder: Embedder, llm: Llm | None = None, pulls: Vectors | None = None
) -> Problem:
    """Return the problem whose table i is dataset i. Row i of `pulls` draws its columns towards its subject."""
    rows = [row for table, dataset in enumerate(datasets) for row in _rows(table, dataset)]
    if embedder.name.startswith("fasttext-"):
        vectors = _sum_values(rows, datasets, embedder)
    else:
        tables, own = _embed_facets(rows, datasets, embedder, llm)
        if pulls is not None:
            tables = tables + SUBJECT_PULL * pulls[[row.table for row in rows]]
        weights, lengths = _weights(rows)
        blended = unit(tables + OWN_SHARE * weights * own)
        vectors = _project(blended, _main_directions(blended * lengths, len(datasets))) * lengths
    tags = number_tags([dataset.notes.tags for dataset in datasets])
    return Problem(vectors, np.array([row.table for row in rows]), tags)


def _rows(table: int, dataset: Dataset) -> list[Row]:
    """A table with no text column, or a file that is no table, has one row that stands for the whole."""
    rows = [Row(table, c.name, header_of(c.name), True) for c in dataset.columns if c.type == "text"]
    return rows or [Row(table, dataset.columns[0].name if dataset.columns else "", "", False)]


def _embed_groups(groups: Sequence[Sequence[str]], embedder: Embedder) -> Iterator[Vectors]:
    """Yield the sum of each group's unit vectors, from one call with the distinct texts."""
    row = {text: number for number, text in enumerate(dict.fromkeys(text for group in groups for text in group))}
    vectors = unit(embedder.embed(list(row)))
    return (vectors[[row[text] for text in group]].sum(axis=0) for group in groups)


def _embed_facets(
    rows: list[Row], datasets: Sequence[Dataset], embedder: Embedder, llm: Llm | None
) -> tuple[Vectors, Vectors]:
    """For each row, the vector of its table (source, path, siblings, processes) and its own (name, values, notes)."""
    facets = [facets_of(dataset) for dataset in datasets]
    table_phrases = [found.phrases for found in facets]
    views = np.array(list(_embed_groups([found.views for found in facets], embedder)))
    tables = unit(views + unit(np.array(list(_embed_groups(table_phrases, embedder)))))
    columns = {(number, column.name): column for number, found in enumerate(facets) for column in found.columns}
    texts = []
    for row in rows:
        phrases = columns[row.table, row.name].phrases if row.is_text else []
        # Beyond the first, only those that the table has had embedded already.
        shared = [text for text in phrases[1:] if text in table_phrases[row.table]]
        texts.append(phrases[:1] + shared or [facets[row.table].outline])
    own = unit(np.array(list(_embed_groups(texts, embedder))))
    if llm is not None:
        asked = (
            (number, llm.summarize_column(facets[row.table].outline, columns[row.table, row.name].text))
            for number, row in enumerate(rows)
            if row.header and not is_generic(row.header)
        )
        summaries = {number: summary for number, summary in asked if summary}
        own[list(summaries)] += unit(embedder.embed(list(summaries.values())))
    return tables[[row.table for row in rows]], unit(own)


def _weights(rows: list[Row]) -> tuple[np.ndarray, np.ndarray]:
    """How much each column's own facets count, and its vector's length, which is its weight in the states above it.

    Both are low for a generic column, and for one that many tables have. A table's squared lengths sum to one.
    """
    uses = Counter(row.header for row in rows if row.header)
    weights = np.array([1 / (1 + np.log(max(1, uses[row.header]))) for row in rows])
    weights = np.where([is_generic(row.header) for row in rows], np.minimum(weights, GENERIC_WEIGHT), weights)
    table_of = np.array([row.table for row in rows])
    return weights[:, None], np.sqrt(weights / np.bincount(table_of, weights)[table_of])[:, None]


def _main_directions(vectors: np.ndarray, tables: int) -> Vectors:
    """In hundreds of dimensions almost any split is easy to navigate, so the optimizer would not seek coherent ones."""
    _, directions = np.linalg.eigh(vectors.T @ vectors)
    return directions[:, ::-1][:, : int(np.clip(2 * np.sqrt(tables), MIN_DIM, MAX_DIM))].astype(np.float32)


def _project(vectors: Vectors, basis: Vectors) -> Vectors:
    projected = unit(vectors @ basis)
    projected[np.linalg.norm(projected, axis=1) < 0.5, -1] = 1  # a column may be orthogonal to the main directions
    return projected


def _sum_values(rows: list[Row], datasets: Sequence[Dataset], embedder: Embedder) -> Vectors:
    """The thesis's topic vector: the sum of the embeddings of a column's distinct values, or else of its name."""
    texts = []
    with sql.connect() as db:
        for row in rows:
            dataset, name = datasets[row.table], sql.quote(row.name)
            values = []
            if row.is_text and dataset.parquet:
                distinct = f"SELECT DISTINCT {name} AS value FROM read_parquet(?)"
                query = f"FROM ({distinct}) WHERE value IS NOT NULL ORDER BY hash(value) LIMIT ?"
                values = [value for (value,) in db.execute(query, [str(dataset.parquet), SUMMED_VALUES]).fetchall()]
            texts.append(" ".join(values) or row.header or facets_of(dataset).outline)
    return embedder.embed(texts)
