"""Decide which rows of a group a cleaned copy may leave out.

A group is a suggestion that a person can reject; a removed row is gone. So a row is removed only if it says nothing
that the kept row does not, and the cells are compared whole and as they were written.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import OSA

from dlorg.dedup.cells import as_text, hash_table
from dlorg.dedup.differences import ROMAN, shortens
from dlorg.dedup.fields import LONGEST_VALUE

NUMBERS = re.compile(r"(?:(?<!\w)[-\u2212])?\d+(?:[.,]\d+)*")
WORDS = re.compile(r"(?:[^\W_]|[^\x00-\u036f\u2010-\u201f\s]|[+#<>=%$£¥])+|(?<=\w)-(?!\S)")
PHONE = re.compile(r"[+(\d][\d ()/-]*")
PHONE_DIGITS = 9


def find_sure(table: pa.Table, group: np.ndarray, probable: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Mark the `probable` rows that only respell the kept row of their group, in the named columns, or repeat a row."""
    others = np.flatnonzero(probable & (group != np.arange(len(group))))
    rows = others
    for name in names:
        text = as_text(table[name])
        mine, theirs = text.take(rows), text.take(group[rows])
        same = pc.equal(mine, theirs).to_numpy(zero_copy_only=False) | (pc.binary_length(mine).to_numpy() == 0)
        if pa.types.is_string(table[name].type) or pa.types.is_large_string(table[name].type):
            unequal = np.flatnonzero(~same)
            same[unequal] = list(map(respells, mine.take(unequal).to_pylist(), theirs.take(unequal).to_pylist()))
        rows = rows[same]
    sure = np.zeros(len(group), bool)
    sure[others] = True
    keys = hash_table(table.select(names).take(others)) + group[others].astype(np.uint64)
    sure[others[np.unique(keys, return_index=True)[1]]] = False
    sure[rows] = True
    return sure


def find_fully_compared(table: pa.Table, group: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Mark the rows that are not kept, but for those that differ from the kept row in a cell too long to measure."""
    sure = group != np.arange(len(group))
    for name in names:
        text = as_text(table[name])
        lengths = pc.utf8_length(text).to_numpy()
        long = np.flatnonzero(sure & (np.maximum(lengths, lengths[group]) > LONGEST_VALUE))
        sure[long] = pc.equal(text.take(long), text.take(group[long])).to_numpy(zero_copy_only=False)
    return sure


@lru_cache(maxsize=10_000)
def respells(one: str, other: str) -> bool:
    """Whether two texts have the same numbers and words, but for case, punctuation, short forms and one slip."""
    if NUMBERS.findall(one) != NUMBERS.findall(other):
        return _is_same_phone_number(one, other)
    mine, theirs = _split_words(one), _split_words(other)
    if "".join(mine) == "".join(theirs):
        return bool(mine)
    if len(mine) != len(theirs) or len(one) > LONGEST_VALUE:
        return False
    slips = 0
    for at, words in enumerate(zip(mine, theirs, strict=True)):
        short, full = sorted(words, key=len)
        # "St" after a street's name is "Street", but "Dan" at the start of a name need not be "Daniela".
        if short == full or (at > 0 and 1 < len(short) <= 4 and shortens(short, full) and not ROMAN.fullmatch(full)):
            continue
        if ROMAN.fullmatch(full) or not _is_mistyped(short, full):
            return False
        slips += 1
    return slips <= 1


def _is_same_phone_number(one: str, other: str) -> bool:
    if not (PHONE.fullmatch(one) and PHONE.fullmatch(other)):
        return False
    digits = re.sub(r"\D", "", one)
    return len(digits) >= PHONE_DIGITS and digits == re.sub(r"\D", "", other)


def _split_words(text: str) -> list[str]:
    return WORDS.findall(re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold())))


def _is_mistyped(short: str, full: str) -> bool:
    """Whether two words differ by one slip inside. At either end, a letter makes another name: Daniel and Daniela."""
    if OSA.distance(short, full) > 1 or short[0] != full[0] or short[-1] != full[-1] or not full.isalpha():
        return False
    if unicodedata.east_asian_width(full[0]) == "W":  # a character is a syllable or a word
        return False
    return len(full) >= (4 if len(short) < len(full) or sorted(short) == sorted(full) else 6)
