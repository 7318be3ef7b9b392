"""Reduce a table's values to what the index needs. A sketch depends on the table's content alone."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dlorg.discovery.index.arrays import NO_IDS, Array, Ids, Scores
from dlorg.discovery.index.counts import ValueCounts, count_values
from dlorg.discovery.index.postings import DETAIL_BITS, Entries, with_detail
from dlorg.discovery.index.terms import CODE, hash_term, indexed_terms, whole_name
from dlorg.embed.lake_language import language_of
from dlorg.embed.words import ENGLISH, tokens, word_set
from dlorg.records.datasets import Dataset
from dlorg.records.tables import ColumnType

FILE = "sketch"
LARGE_CHARS = 500_000
PROBES, KEY_PROBES = 512, 4096
WORD_VALUES, WORD_CHARS = 10_000, 200_000  # the most frequent values of a column give its words
COMMON_WORDS = 25
FIRST_YEAR, LAST_YEAR = 1800, 2100
LEVELS = 15  # of each half of a word's detail
FLAG_VALUES = word_set("""
    yes no y n true false t f on off maybe unknown none null na other male female m low medium high active inactive
""")

PROBE = np.dtype([("entry", "u8"), ("rows", "f4")])  # a value, and how many rows it stands for
STATS = np.dtype(
    [
        ("values", "i4"),  # how many of each the column has in the sketch
        ("probes", "i4"),
        ("words", "i4"),
        ("share", "f4"),  # of its distinct values that are indexed
        ("filled", "f8"),  # rows with a value
        ("distinct", "f8"),
        ("keys", "f8"),  # distinct, once differences of writing are gone
        ("length", "f4"),  # of the mean key
        ("flag", "?"),  # most of its values are yes, no or the like
        ("median", "f8"),  # NaN unless nearly all keys are whole numbers
        ("span", "f8"),  # from the least of them to the greatest
        ("density", "f4"),  # the share of those numbers whose successor is there too
    ]
)
ARRAYS = {"stats": STATS, "values": np.dtype("u8"), "probes": PROBE, "words": np.dtype("u8")}
_NO_ENTRIES = np.empty(0, np.uint64)


class Sketch(NamedTuple):
    """The sketch of some columns. Each array holds the first column's part, then the second's, and so on."""

    stats: Array
    values: Entries  # the detail is a hash of the value as written
    probes: Array
    words: Entries  # `word_strengths` reads the detail
    common_words: list[dict[str, float]]  # as written, with the share of rows that have them

    def to_bytes(self) -> bytes:
        """Return the arrays one after another, then their lengths and the common words, then the size of those."""
        arrays = [getattr(self, name) for name in ARRAYS]
        ending = json.dumps([list(map(len, arrays)), self.common_words]).encode()
        return b"".join([*(array.view(np.uint8) for array in arrays), ending, len(ending).to_bytes(8)])

    @classmethod
    def from_bytes(cls, data: bytes) -> "Sketch":
        lengths, common_words = json.loads(data[-8 - int.from_bytes(data[-8:]) : -8])
        kinds: Iterable[np.dtype[Any]] = ARRAYS.values()
        starts = accumulate((length * kind.itemsize for length, kind in zip(lengths, kinds, strict=True)), initial=0)
        stats, values, probes, words = (
            np.frombuffer(data, *place) for place in zip(kinds, lengths, starts, strict=False)
        )
        return cls(stats, values, probes, words, common_words)


Sketcher = Callable[[Sequence[Dataset]], list[Sketch]]


def keeps_sketch(dataset: Dataset) -> bool:
    """Tell whether a table is so large that its sketch gets a cache entry, which outlasts a new title or path."""
    profiles = dataset.profile.columns if dataset.profile else ()
    return (
        dataset.table.stored_rows * sum(column.lengths[1] if column.lengths else 10 for column in profiles)
        > LARGE_CHARS
    )


def load_sketches(datasets: Sequence[Dataset], sketch: Sketcher) -> list[Sketch]:
    """Return the sketch of each dataset, from its cache entry if it has one."""
    folders = [dataset.sketch_folder if keeps_sketch(dataset) else None for dataset in datasets]
    fresh = iter(sketch([dataset for dataset, folder in zip(datasets, folders, strict=True) if not folder]))
    return [read_sketch(folder) if folder else next(fresh) for folder in folders]


def sketch_tables(datasets: Sequence[Dataset]) -> list[Sketch]:
    counts = count_values(datasets)
    return [
        join_sketches([_sketch_column(next(counts), c.type, language) for c in dataset.columns if dataset.profile])
        for dataset, language in zip(datasets, map(language_of, datasets), strict=True)
    ]


def blank_sketch(dataset: Dataset) -> Sketch:
    """Return the sketch of a table as if it had no values."""
    nothing = ValueCounts(1, np.empty(0, object), NO_IDS, _NO_ENTRIES, _NO_ENTRIES, NO_IDS, np.empty(0))
    return join_sketches([_sketch_column(nothing, column.type, ENGLISH) for column in dataset.columns])


def join_sketches(parts: Sequence[Sketch]) -> Sketch:
    # Joining bytes spares NumPy's slow comparison of structured types.
    stats, values, probes, words = (
        np.frombuffer(b"".join(getattr(part, name).view(np.uint8) for part in parts), kind)
        for name, kind in ARRAYS.items()
    )
    return Sketch(stats, values, probes, words, [found for part in parts for found in part.common_words])


def write_sketch(dataset: Dataset, out: Path) -> None:
    (sketch,) = sketch_tables([dataset])
    (out / FILE).write_bytes(sketch.to_bytes())


def read_sketch(folder: Path) -> Sketch:
    return Sketch.from_bytes((folder / FILE).read_bytes())


def word_strengths(details: Ids) -> tuple[Scores, Scores]:
    """Return roughly the number of values, and the share of rows, that have a word."""
    return _VALUE_COUNTS[details], _ROW_SHARES[details]


_VALUE_COUNTS = (np.arange(2**DETAIL_BITS) // (LEVELS + 1)) ** 2.0
_ROW_SHARES = (np.arange(2**DETAIL_BITS) % (LEVELS + 1) / LEVELS) ** 2


def _sketch_column(counts: ValueCounts, kind: ColumnType, language: str) -> Sketch:
    step, filled, keyed = counts.step, int(counts.rows.sum()), np.count_nonzero(counts.length)
    written, frequencies, numbers = counts.value[:keyed], counts.rows[:keyed], counts.number[:keyed]
    values = with_detail(counts.hash[:keyed], counts.spelling[:keyed])
    texts = written[:WORD_VALUES].tolist() if kind == "text" else []
    probes = _choose_probes(values, frequencies * step)
    shares = frequencies / max(filled, 1)
    has_years = kind in ("date", "timestamp") or (kind == "integer" and _are_years(numbers))
    worded, word_shares = _count_years(written, shares) if has_years else (texts, shares)
    words, common_words = _count_words(worded, word_shares, language)
    keys = len(_distinct(counts.hash[:keyed]))
    length = counts.length.sum() / max(keyed, 1)
    stats = (keyed, len(probes), len(words), 1 / step, filled * step, keyed * step, keys * step, length)
    spread = _describe_numbers(numbers, step)
    return Sketch(np.array([(*stats, _is_flag(texts), *spread)], STATS), values, probes, words, [common_words])


def _choose_probes(values: Entries, frequencies: Ids) -> Array:
    """Keep the frequent values, and a random sample that stands for the rest. Any prefix of the result is a sample."""
    size = KEY_PROBES if len(values) and frequencies[0] == frequencies[-1] else PROBES
    rows = frequencies.astype(np.float64)
    if len(values) > size:
        top = size // 4
        rest = top + np.argpartition(values[top:], size - top)[: size - top]
        rows[rest] *= rows[top:].sum() / rows[rest].sum()
        chosen = np.concatenate([np.arange(top), rest])
        values, rows = values[chosen], rows[chosen]
    probes, order = np.empty(len(values), PROBE), values.argsort()
    probes["entry"], probes["rows"] = values[order], rows[order]
    return probes


def _count_words(texts: list[str], row_shares: Scores, language: str) -> tuple[Entries, dict[str, float]]:
    """Return the entries of all terms, and the commonest words as written."""
    if not texts:
        return _NO_ENTRIES, {}
    counts: dict[int, int] = {}
    shares: dict[int, float] = {}
    written: dict[int, str] = {}
    room = WORD_CHARS
    for text, share in zip(texts, row_shares[: len(texts)].tolist(), strict=True):
        if (room := room - len(text)) <= 0:
            break
        for term, word in _cell_terms(text, language).items():
            if term in counts:
                counts[term] += 1
                shares[term] += share
            else:
                counts[term], shares[term], written[term] = 1, share, word
    count_levels = np.minimum(np.sqrt(list(counts.values())).round(), LEVELS)
    share_levels = (np.sqrt(list(shares.values())) * LEVELS).round()
    entries = with_detail(list(counts), count_levels * (LEVELS + 1) + share_levels)
    commonest = filter(written.get, sorted(shares, key=shares.__getitem__, reverse=True))
    return entries, {written[term]: round(shares[term], 4) for term in islice(commonest, COMMON_WORDS)}


def _cell_terms(text: str, language: str) -> dict[int, str]:
    """Return the hashes of a cell's terms, each with its word if that may tell the table's subject."""
    chunks = text.split()
    if len(chunks) == 1:  # a code that is the whole cell is found as a value
        return _chunk_terms(text, False, language)
    terms: dict[int, str] = {}
    for chunk in chunks:
        terms |= _chunk_terms(chunk, True, language)
    return terms


@lru_cache(maxsize=100_000)
def _chunk_terms(chunk: str, with_code: bool, language: str) -> dict[int, str]:
    terms = {
        hash_term(term): word if 2 < len(word) < 25 and not word.isdigit() else ""
        for word in tokens(chunk)
        for term in indexed_terms([word], language)
    }
    if with_code and not chunk.isalpha() and CODE.search(chunk):
        terms[hash_term(whole_name(chunk))] = ""
    return terms


def _are_years(numbers: Scores) -> bool:
    return len(numbers) > 0 and numbers.min() >= FIRST_YEAR and numbers.max() <= LAST_YEAR


def _count_years(dates: Array, row_shares: Scores) -> tuple[list[str], Array]:
    """Return the years that a column covers, and their shares of its rows. They are its words, as in "sales 2024"."""
    years, which = np.unique(dates.astype("U4"), return_inverse=True)
    return years.tolist(), np.bincount(which, row_shares)


def _is_flag(texts: list[str]) -> bool:
    return len(texts) < 10 and 2 * sum("".join(tokens(text)) in FLAG_VALUES for text in texts) > len(texts)


def _describe_numbers(numbers: Scores, step: int) -> tuple[float, float, float]:
    """Return the median, span and density of a column's distinct whole numbers."""
    whole = numbers[~np.isnan(numbers)]
    if len(whole) <= 0.7 * len(numbers):
        return math.nan, 0.0, 0.0
    whole = _distinct(whole)
    gaps = np.minimum(whole[1:] - whole[:-1], 2**62).astype(np.int64)
    # 10, 20, 30 is as much a counter as 1, 2, 3.
    density = min(1.0, step * np.count_nonzero(gaps == np.gcd.reduce(gaps)) / len(gaps)) if len(gaps) else 1.0
    return float(whole[len(whole) // 2] + whole[(len(whole) - 1) // 2]) / 2, float(whole[-1] - whole[0]), density


def _distinct(values: Array) -> Array:
    """Return what `np.unique` does, which takes several times as long for a short array."""
    ordered = np.sort(values)
    is_new = np.ones(len(ordered), bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_new]
