"""Describe single columns: from their cells in memory, or from one streaming pass over a large table."""

import heapq
import math
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from dlorg.ingest.engine import open_cursor
from dlorg.quality.cells import LONG_CHARACTERS, Cells, as_number
from dlorg.records.tables import NUMBERS, Column
from dlorg.sql import quote

TOP_VALUES = 20
TOP_PATTERNS = 5
PATTERN_CHARACTERS = 40
EXAMPLES = 100
BINS = 20
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
VALUE_CHARACTERS = 200
DISTINCT_KEPT = 100_000  # of a large table's column; more distinct values are estimated from this many

Facts = dict[str, Any]

_CLASSES = bytes.maketrans(
    (string.ascii_lowercase + string.ascii_uppercase + string.digits).encode(), b"a" * 26 + b"A" * 26 + b"9" * 10
)
_SMALL_LETTERS, _CAPITALS = re.compile("[a-z\u0100-\U0010ffff]+"), re.compile("[A-Z]{2,}")


def measure_cells(cells: Cells) -> Facts:
    """Count a column's values and patterns, and describe the distribution of its numbers or dates."""
    counts: Counter = Counter(cells.texts)
    present = len(cells.texts) - counts.pop(None, 0)
    if not present:
        return {"unique": False, "values": []}
    values, repeats = list(counts), list(counts.values())
    shown = values
    facts: Facts = {"present": present, "different": len(values), "singles": repeats.count(1), "values": values}
    if cells.column.type == "text":
        lengths = list(map(len, values))
        if max(lengths) > VALUE_CHARACTERS:
            shown = [value[:VALUE_CHARACTERS] for value in values]
            lengths = [int(v.rpartition(" ")[2]) if len(v) > LONG_CHARACTERS else len(v) for v in values]
        facts |= {
            "shortest": min(lengths),
            "mean_length": sum(map(int.__mul__, lengths, repeats)) / present,
            "longest": max(lengths),
            "patterns": _count_patterns(values, repeats),
        }
    facts |= {
        "unique": len(values) == len(cells.texts),
        "minimum": min(shown),
        "maximum": max(shown),
        "top": _most_frequent(shown, repeats, TOP_VALUES),
        "examples": shown[:: math.ceil(len(shown) / EXAMPLES)],
    }
    return facts if cells.numbers is None else facts | _measure_numbers(cells.numbers, cells.texts)


def _most_frequent(values: Sequence[str], repeats: Sequence[int], most: int) -> list[tuple[str, int]]:
    """Return the most frequent values with their counts. Ties are in the order of the values."""
    ranked = list(zip(map(int.__neg__, repeats), values, strict=True))
    best = sorted(ranked)[:most] if len(ranked) < 20 * most else heapq.nsmallest(most, ranked)
    return [(value, -count) for count, value in best]


def _count_patterns(values: Sequence[str], repeats: Sequence[int]) -> list[tuple[str, int]]:
    patterns: dict[str, int] = {}
    for value, count in zip(values, repeats, strict=True):
        start = value[:PATTERN_CHARACTERS]
        pattern = _pattern((start if start.isascii() else _without_accents(start)).encode().translate(_CLASSES))
        patterns[pattern] = patterns.get(pattern, 0) + count
    return _most_frequent(list(patterns), list(patterns.values()), TOP_PATTERNS)


def _without_accents(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text) if c < "\u0300" or unicodedata.category(c)[0] != "M")


@lru_cache(maxsize=20_000)
def _pattern(classes: bytes) -> str:
    """Shorten each run of letters to one: "Aaaaa 99" gives "Aa 99"."""
    return _CAPITALS.sub("A", _SMALL_LETTERS.sub("a", classes.decode()))


def _measure_numbers(numbers: np.ndarray, texts: Sequence[Any]) -> Facts:
    ordered = np.sort(numbers[~np.isnan(numbers)])
    if not (count := len(ordered)):
        return {}
    low, high = float(ordered[0]), float(ordered[-1])
    mean = math.fsum(ordered.tolist()) / count
    places = np.array(QUANTILES) * (count - 1)
    below, above, part = ordered[places.astype(int)], ordered[np.ceil(places).astype(int)], places % 1
    bins = np.minimum(((ordered - low) / (high - low) * BINS).astype(int), BINS - 1) if high > low else [0] * count
    return {
        "low": low,
        "high": high,
        # Long integers that differ can be the same as floats.
        "minimum": min(texts[row] for row in np.flatnonzero(numbers == low).tolist()),
        "maximum": max(texts[row] for row in np.flatnonzero(numbers == high).tolist()),
        "mean": mean,
        "deviation": math.sqrt(np.square(ordered - mean).sum() / (count - 1)) * (high > low) if count > 1 else None,
        "quantiles": (below + (above - below) * part).tolist(),
        "histogram": np.bincount(bins).tolist(),
    }


def measure_all_rows(source: str, columns: Sequence[Column], most_distinct: Sequence[float]) -> list[Facts]:
    """Take what one streaming pass can tell about a large table.

    Distinct values are counted among those whose hash is in the lowest 1/step of its range. The step is 1
    unless the column is very varied.
    """
    steps = [max(1, math.ceil(most / DISTINCT_KEPT)) for most in most_distinct]
    structs = []
    for column, step in zip(columns, steps, strict=True):
        cell = quote(column.name)
        kept = f"hash({cell}) <= {(2**64 - 1) // step}::ubigint"
        facts = {
            "step": str(step),
            "present": f"count({cell})",
            "different": f"{step} * count(distinct if({cell} is not null and {kept}, hash({cell}), null))",
            "minimum": f"left(min({cell})::varchar, {VALUE_CHARACTERS})",
            "maximum": f"left(max({cell})::varchar, {VALUE_CHARACTERS})",
        }
        if column.type in NUMBERS:
            facts |= {"mean": f"avg({as_number(column)})", "deviation": f"stddev_samp({as_number(column)})"}
        if column.type == "text":
            facts |= {
                "shortest": f"min(length({cell}))",
                "mean_length": f"avg(length({cell}))",
                "longest": f"max(length({cell}))",
            }
        structs.append(f"{{{', '.join(f'{name}: {value}' for name, value in facts.items())}}}")
    with open_cursor() as cursor:
        return list(cursor.execute(f"select {', '.join(structs)} from {source}").fetchall()[0])
