"""Rule out near duplicates in a small table, for a fraction of what looking for them costs.

Most tables of a lake are small and have none. The automatic method would find nothing in them unless some rows give
the same names, so that is checked first, on neighbours in sorted order, with neither Numba nor SciPy loaded.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from dlorg.dedup.differences import replaces_word
from dlorg.dedup.fields import Field, number_rows
from dlorg.dedup.roles import FEWEST_REWORDED, identifies_rows, naming_fields

MOST_ROWS = 5_000
FIELDS_SORTED, WINDOW = 3, 2  # each row is paired with so many that follow it
PAIRS_READ = 25  # word by word, the most alike first
LEAST_RATIO = 60  # of 100; texts that differ in a slip or an added word score more
LEAST_RATIO_OF_NUMBERS = 80
GAP_RATIO = 70  # a missing value neither rules a pair out nor speaks for it


def may_have_duplicates(fields: Sequence[Field]) -> bool:
    """Whether two rows agree in every field but for slips, or several pairs write the same names differently."""
    first, index = number_rows(fields)
    if len(first) > MOST_ROWS:
        return True
    repeats = np.flatnonzero(first[index] != np.arange(len(index)))
    if repeats.size and identifies_rows(fields):
        return True
    names = sorted(compress(fields, naming_fields(fields)), key=lambda field: -field.bits)
    left, right = _find_neighbours(fields, first)
    for field in names:
        close = _measure(field, left, right) >= LEAST_RATIO
        left, right = left[close], right[close]
    left, right = np.append(left, repeats), np.append(right, first[index[repeats]])
    if not left.size:
        return False

    ratios = np.array([_measure(field, left, right) for field in fields])
    order = np.argsort(-np.array([field.bits for field in fields]) @ ratios, kind="stable")
    least = np.array([[LEAST_RATIO if field.textual else LEAST_RATIO_OF_NUMBERS] for field in fields])
    alike = (ratios >= least).all(axis=0) & (index[left] != index[right])
    texts = [field for field in fields if field.textual]
    if any(_agree(texts, left[at], right[at]) for at in order[alike[order]][:PAIRS_READ]):
        return True
    varied = np.zeros(len(left), bool)
    for field, ratio in zip(fields, ratios, strict=True):
        varied |= field.textual & (field.spellings[left] != field.spellings[right]) & (ratio > GAP_RATIO)
    same = [at for at in order[varied[order]][:PAIRS_READ] if _agree(names, left[at], right[at])]
    return len(same) >= FEWEST_REWORDED or sum(_has_slip(texts, left[at], right[at]) for at in same) >= 2


def _find_neighbours(fields: Sequence[Field], rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs of rows that are close when sorted by a leading field, read forwards or backwards."""
    leading = sorted(fields, key=lambda field: -field.bits * (1 + field.textual))[:FIELDS_SORTED]
    forwards = [_rank(field.texts)[field.codes[rows]] for field in leading]
    backwards = _rank([text[::-1] for text in leading[0].texts])[leading[0].codes[rows]]
    keys = [*(forwards[at:] + forwards[:at] for at in range(len(leading))), [backwards, *forwards[1:]]]
    orders = np.array([rows[np.lexsort(key[::-1])] for key in keys])
    one = np.concatenate([orders[:, :-step].ravel() for step in range(1, WINDOW + 1)])
    other = np.concatenate([orders[:, step:].ravel() for step in range(1, WINDOW + 1)])
    size = len(fields[0].codes)
    return np.divmod(np.unique(np.minimum(one, other) * size + np.maximum(one, other)), size)


def _rank(texts: list[str]) -> np.ndarray:
    return np.argsort(sorted(range(len(texts)), key=texts.__getitem__))


def _measure(field: Field, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return how alike the values of each pair of rows are, up to 100, or 0 if below LEAST_RATIO."""
    one, other = field.codes[left], field.codes[right]
    filled = (one > 0) & (other > 0)
    ratios = np.where(filled, 100.0, GAP_RATIO if field.textual else LEAST_RATIO_OF_NUMBERS)
    if (unequal := np.flatnonzero(filled & (one != other))).size:
        texts = np.array(field.texts, object)
        ones, others = texts[one[unequal]], texts[other[unequal]]
        ratios[unequal] = process.cpdist(ones, others, scorer=fuzz.ratio, score_cutoff=LEAST_RATIO)
    return ratios


def _texts(field: Field, one: int, other: int) -> tuple[str, str]:
    return field.texts[field.codes[one]], field.texts[field.codes[other]]


def _agree(fields: Sequence[Field], one: int, other: int) -> bool:
    pairs = (_texts(field, one, other) for field in fields)
    return not any(replaces_word(mine.split(), theirs.split(), ()) for mine, theirs in pairs)


def _has_slip(fields: Sequence[Field], one: int, other: int) -> bool:
    for field in fields:
        mine, theirs = _texts(field, one, other)
        if mine and theirs and field.spellings[one] != field.spellings[other]:
            aligned = mine.count(" ") == theirs.count(" ") or OSA.distance(mine, theirs) <= 1
            if aligned and _agree([field], one, other):
                return True
    return False
