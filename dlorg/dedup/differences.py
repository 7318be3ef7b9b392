"""Find the differences that tell two things apart, however much else their rows share.

Twins share a surname, a home and a birthday; a father and a son share a name and a home. The model adds up what two
rows share, so it takes both for duplicates. Here a value that is *another* value, and no slip of the same one, counts
against the pair, unless the table shows that its duplicates differ in that way by accident.
"""

import re
from collections.abc import Container, Sequence

import numpy as np
from rapidfuzz.distance import OSA, Indel

from dlorg.dedup.fields import ESTABLISHED, Field
from dlorg.dedup.levels import EQUAL, MISSING, MOVED, NEAR, SLIP, Pairs
from dlorg.dedup.roles import mark_slips

NONE, MINOR, TELLING = range(3)  # a minor difference is one that time brings, such as a new telephone number
GENERATION = 10  # years
LONG_CODE = 7  # characters
PAIRS_SAMPLED = 1500
FIELDS_OF_A_CARELESS_TABLE = 4  # relatives and namesakes explain up to three: a first name, a birth and a place
DATE = re.compile(r"(?:\d\d? \d\d? )?(1\d{3}|20\d\d)(?:[ -]?[01]\d[ -]?[0-3]\d(?: .*)?)?")
ROMAN = re.compile(r"[ivx]+")
DIGITS = re.compile(r"\d+")


def grade_differences(field: Field, left: np.ndarray, right: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Return NONE, MINOR or TELLING for each pair of rows, given its level of agreement in the field."""
    grades = np.zeros(len(levels), np.uint8)
    unequal = np.flatnonzero(~np.isin(levels, (MISSING, EQUAL, MOVED)))
    if not unequal.size:
        return grades
    codes = field.codes[left[unequal]].astype(np.int64) * len(field.values) + field.codes[right[unequal]]
    codes, first, index = np.unique(codes, return_index=True, return_inverse=True)
    ones, others = (field.values.take(side).to_pylist() for side in np.divmod(codes, len(field.values)))
    grade = _grade_texts if field.textual else _grade_numbers
    found = [grade(field, *pair) for pair in zip(ones, others, levels[unequal[first]].tolist(), strict=True)]
    # "Director" and "film director" are two categories if each has rows of its own.
    categories = np.minimum(*(field.counts[side] for side in np.divmod(codes, len(field.values)))) >= ESTABLISHED
    grades[unequal] = np.maximum(found, MINOR * (categories & (levels[unequal[first]] < NEAR)))[index]
    return grades


def find_told_apart(fields: Sequence[Field], matches: Pairs) -> np.ndarray:
    """Mark the matches of a table full of duplicates that have a difference which accidents do not explain.

    An accident strikes a row whether or not it has a typing error elsewhere. Relatives are each entered with care, so
    their one difference comes alone.
    """
    sample = matches[:: 1 + len(matches) // PAIRS_SAMPLED]
    grades = np.column_stack(
        [grade_differences(field, sample.left, sample.right, sample.levels[:, at]) for at, field in enumerate(fields)]
    )
    slips = mark_slips(fields, sample)
    elsewhere = slips.sum(axis=1, keepdims=True) > slips
    differs, filled = grades > NONE, sample.levels != MISSING
    slip_rate = ((elsewhere & ~differs).sum(axis=0) + 0.5) / ((~differs).sum(axis=0) + 1)
    accidents = ((elsewhere & differs).sum(axis=0) + 0.5) / (slip_rate * differs.sum(axis=0) + 1)  # as a share
    careless = ((elsewhere & differs).any(axis=0) & (accidents >= 0.5)).sum()
    careless = careless >= min(FIELDS_OF_A_CARELESS_TABLE, max(len(fields) - 1, 2))
    unsteady = (elsewhere & differs).sum(axis=0) >= np.maximum((elsewhere & filled).sum(axis=0) / 2, 3)

    apart = np.zeros(len(matches), bool)
    for at, field in enumerate(fields):
        systematic = accidents[at] < (0.3 if careless else 0.5) and slip_rate[at] * differs[:, at].sum() >= 1.5
        if systematic or not (careless or unsteady[at]):
            found = grade_differences(field, matches.left, matches.right, matches.levels[:, at])
            apart |= found >= (MINOR if systematic else TELLING)
    return apart


def _grade_numbers(field: Field, one: str, other: str, level: int) -> int:
    first, second = DATE.fullmatch(one), DATE.fullmatch(other)
    if first and second:
        return TELLING if abs(int(first[1]) - int(second[1])) >= GENERATION else NONE if level == NEAR else MINOR
    if level == NEAR:
        return NONE
    if len(one) >= 5 and OSA.distance(one, other) == 1:
        return MINOR
    return MINOR if min(len(one), len(other)) >= LONG_CODE or field.all_distinct else TELLING


def _grade_texts(field: Field, one: str, other: str, level: int) -> int:
    if not replaces_word(one.split(), other.split(), field.established_words):
        return NONE
    if field.long:
        return MINOR if level not in (NEAR, SLIP) else NONE
    return TELLING


def replaces_word(one: list[str], other: list[str], established: Container[str]) -> bool:
    """Whether each text has a word of its own. Words that are added, moved, shortened or mistyped do not count."""
    fewer, more = sorted(([word for word in a if word not in b] for a, b in ((one, other), (other, one))), key=len)
    if len(fewer) != len(more) and OSA.distance("".join(fewer), "".join(more)) <= 1:  # a space was moved
        return False
    return not all(any(_is_same_word(word, partner, established) for partner in more) for word in fewer)


def _is_same_word(one: str, other: str, established: Container[str]) -> bool:
    short, full = sorted((one, other), key=len)
    if ROMAN.fullmatch(one + other):
        return False
    if (numbers := DIGITS.findall(one)) and DIGITS.search(other):
        return numbers == DIGITS.findall(other)
    if shortens(short, full):
        return True
    # Maria and Mario are one letter apart, but other rows of the table bear each of them.
    tolerated = 2 if len(full) >= 8 else 1 if len(full) >= 4 else 0
    return OSA.distance(one, other) <= tolerated and not (one in established and other in established)


def shortens(short: str, full: str) -> bool:
    """Whether a word is the start of another, or its abbreviation, as "Ltd" is of "Limited"."""
    dropped = len(full) - len(short)
    abbreviates = len(short) <= 4 and short[0] == full[0] and Indel.distance(short, full) == dropped
    return dropped > 1 and (abbreviates or full.startswith(short))
