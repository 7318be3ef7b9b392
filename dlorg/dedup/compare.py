"""Grade how well two rows agree in each field."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc
from numba import njit
from rapidfuzz import process
from rapidfuzz.distance import OSA, Indel

from dlorg.dedup.cells import hash_text, mix, text_buffers
from dlorg.dedup.fields import NUMBER, Field
from dlorg.dedup.levels import EQUAL, FAINT, MISSING, MOVED, PAIRS_PER_BATCH, PARTLY, SLIP, VARIANT
from dlorg.dedup.threads import map_threads

LEVEL_STARTS = np.array([0, 0.25, 0.45, 0.65, 0.82], np.float32)  # of DIFFERENT to NEAR, in similarity
MOST_EDITS = 3
LONGEST_ABBREVIATION = 4  # letters
GRAM_SLOTS = 1 << 16
MOST_CELLS_KEPT = 10_000_000


class Grader:
    """Grades pairs of rows. What it prepares for each field is kept for the next call, unless the table is large."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self.fields = fields
        self.spellers: dict[int, Speller] = {}

    def grade(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return the level of agreement of each pair of rows in each field (uint8 [pairs, fields])."""
        fields, rows = self.fields, len(self.fields[0].codes)
        levels = np.empty((len(left), len(fields)), np.uint8)

        def grade_field(position: int) -> None:
            codes, speller = fields[position].codes, self.spellers.get(position) or Speller(fields[position])
            if rows * len(fields) <= MOST_CELLS_KEPT:
                self.spellers[position] = speller
            for start in range(0, len(left), PAIRS_PER_BATCH):
                batch = slice(start, start + PAIRS_PER_BATCH)
                levels[batch, position] = speller.grade(codes[left[batch]], codes[right[batch]])

        map_threads(grade_field, range(len(fields)), rows)
        textual = [position for position, field in enumerate(fields) if field.textual]
        if len(textual) > 1:
            hashes = np.column_stack([fields[position].hashes[fields[position].codes] for position in textual])
            _mark_moved(levels, np.array(textual), hashes, left, right)
        return levels


class Speller:
    """Compares the values of one field by two measures, and believes the kinder.

    Edit distance sees typing errors in short values. Shared trigrams, the rare ones counting most, see reordered,
    added and dropped words in long ones, and give little for a word such as "street" that many values hold.
    """

    def __init__(self, field: Field) -> None:
        self.textual = field.textual
        self.offsets, self.data = text_buffers(field.values)
        self.weights, self.norms = _weigh_grams(self.offsets, self.data)
        joined = pc.replace_substring(field.values, " ", "")
        self.joined = joined.to_numpy(zero_copy_only=False)
        self.lengths = pc.utf8_length(joined).to_numpy().astype(np.int32)
        self.starts, self.words = field.words
        self.sizes = np.diff(self.starts)
        self.frequent = field.counts >= _often(field)
        if field.textual:
            self.common = _mark_common_words(field)
            self.templates, self.fillings = _split_templates(field, self.common)
        else:
            self.templates = np.where(self.frequent, np.uint64(0), field.hashes)
            self.fillings = field.hashes

    def grade(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return the level of each pair of value codes."""
        filled = (left > 0) & (right > 0)
        levels = np.where(filled, EQUAL, MISSING).astype(np.uint8)
        unequal = np.flatnonzero(filled & (left != right))
        left, right = left[unequal], right[unequal]
        similarity = _share_grams(self.offsets, self.data, self.weights, self.norms, left, right)
        templated = self.templates[left] == self.templates[right]
        aligned, filled_alike = self.sizes[left] == self.sizes[right], self.fillings[left] == self.fillings[right]
        variant = templated & aligned & ~filled_alike
        gaps = np.abs(self.lengths[left] - self.lengths[right])
        categories = self.frequent[left] & self.frequent[right]  # such as "with transport" and "without transport"
        abbreviated = np.flatnonzero(aligned & filled_alike & (gaps > 1) & (self.sizes[left] > 1) & ~categories)
        if abbreviated.size:
            abbreviated = abbreviated[self._abbreviates(left[abbreviated], right[abbreviated])]
        close = np.flatnonzero(gaps <= MOST_EDITS)
        left, right = left[close], right[close]
        edits = process.cpdist(self.joined[left], self.joined[right], scorer=OSA.distance, score_cutoff=MOST_EDITS)
        # Past eight characters, length earns no more tolerance: what is shared may be boilerplate.
        longer = np.maximum(self.lengths[left], self.lengths[right])
        spelling = 1 - edits / np.minimum(longer, 8)
        similarity[close] = np.maximum(similarity[close], np.where(edits > MOST_EDITS, 0, spelling))
        graded = np.searchsorted(LEVEL_STARTS, similarity, side="right")
        if self.textual:
            graded[close[(edits == 1) & (longer >= 5) & ~templated[close]]] = graded[abbreviated] = SLIP
        else:  # any two dates or codes share half their characters
            graded[graded == PARTLY] = FAINT
        levels[unequal] = np.where(variant & (graded > FAINT), VARIANT, graded)
        levels[unequal[close[edits == 0]]] = EQUAL
        return levels

    def _abbreviates(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Mark the pairs that differ only in short forms, given values of as many words with the same initials.

        "Ltd" is one of "Limited" because its letters stand there in order, and because one of the two is common in
        the column. That keeps "Oak Road" from standing for "Oakland Road".
        """
        sizes = self.sizes[left]
        firsts = np.cumsum(sizes) - sizes
        places = np.arange(sizes.sum()) - np.repeat(firsts, sizes)
        one, other = (np.repeat(self.starts[side], sizes) + places for side in (left, right))
        words = [self.words.take(side) for side in (one, other)]
        short, full = np.sort([pc.utf8_length(side).to_numpy() for side in words], axis=0)
        edits = process.cpdist(*(side.to_numpy(zero_copy_only=False) for side in words), scorer=Indel.distance)
        shortened = (edits == full - short) & (edits > 1) & (short > 1) & (short <= LONGEST_ABBREVIATION)
        return np.logical_and.reduceat((edits == 0) | shortened & (self.common[one] | self.common[other]), firsts)


def _often(field: Field) -> float:
    """Return how many rows must hold a word or a value to make it common."""
    return max(3, len(field.codes) / 100)


def _mark_common_words(field: Field) -> np.ndarray:
    starts, words = field.words
    numbers = words.dictionary_encode().indices.to_numpy()
    common = np.bincount(numbers, np.repeat(field.counts, np.diff(starts)))[numbers] >= _often(field)
    return common | (pc.utf8_length(words).to_numpy() <= 2)


def _split_templates(field: Field, common: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hash each value's rare words (its template) apart from its numbers and common words (the filling).

    Only the initial of a common word is hashed, so that "St" and "Street" fill a template alike.
    """
    starts, words = field.words
    numeric = pc.match_substring_regex(words, NUMBER).to_numpy(zero_copy_only=False)
    hashes, initials = mix(hash_text(words)), mix(hash_text(pc.utf8_slice_codeunits(words, 0, 1)))
    templates = np.where(common | numeric, np.uint64(0), hashes)
    fillings = np.where(numeric, hashes, initials)
    return np.add.reduceat(templates, starts[:-1]), np.add.reduceat(fillings, starts[:-1])


@njit(cache=True, nogil=True, inline="always")
def _gram(data: np.ndarray, start: int, end: int, middle: int) -> int:
    """Hash the three bytes around `middle`, with spaces beyond the value's ends."""
    before = data[middle - 1] if middle > start else 32
    after = data[middle + 1] if middle + 1 < end else 32
    letters = int(np.int64(before) << 16 | np.int64(data[middle]) << 8 | np.int64(after))
    return (letters * 2654435761 >> 16) % GRAM_SLOTS


@njit(cache=True, nogil=True)
def _weigh_grams(offsets: np.ndarray, data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each trigram's weight (its inverse frequency among the values), and each value's total."""
    values = len(offsets) - 1
    holders = np.zeros(GRAM_SLOTS, np.float32)
    weights = np.zeros(GRAM_SLOTS, np.float32)
    norms = np.zeros(values, np.float32)
    seen = np.full(GRAM_SLOTS, -1, np.int32)
    for visit in range(2 * values):
        value = visit % values
        for middle in range(offsets[value], offsets[value + 1]):
            gram = _gram(data, offsets[value], offsets[value + 1], middle)
            if data[middle] != 32 and seen[gram] != visit:
                seen[gram] = visit
                if visit < values:
                    holders[gram] += 1
                    continue
                if weights[gram] == 0:
                    weights[gram] = np.log(1 + values / holders[gram])
                norms[value] += weights[gram]
    return weights, norms


@njit(cache=True, nogil=True)
def _share_grams(
    offsets: np.ndarray, data: np.ndarray, weights: np.ndarray, norms: np.ndarray, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """Return the weight of the trigrams that each pair shares, as the mean of its share in the two values."""
    shares = np.empty(len(left), np.float32)
    seen = np.full(GRAM_SLOTS, -1, np.int32)
    for pair in range(len(left)):
        one, other = left[pair], right[pair]
        for middle in range(offsets[one], offsets[one + 1]):
            if data[middle] != 32:
                seen[_gram(data, offsets[one], offsets[one + 1], middle)] = pair
        shared = np.float32(0)
        for middle in range(offsets[other], offsets[other + 1]):
            gram = _gram(data, offsets[other], offsets[other + 1], middle)
            if seen[gram] == pair:
                seen[gram] = -1
                shared += weights[gram]
        shares[pair] = shared / 2 * (1 / max(norms[one], 1e-6) + 1 / max(norms[other], 1e-6))
    return shares


@njit(cache=True, nogil=True)
def _mark_moved(
    levels: np.ndarray, positions: np.ndarray, hashes: np.ndarray, left: np.ndarray, right: np.ndarray
) -> None:
    """Set MOVED where two fields both disagree, and a value of one stands in the other, as swapped names do."""
    for pair in range(len(left)):
        one, other = hashes[left[pair]], hashes[right[pair]]
        for i, first in enumerate(positions):
            if one[i] == 0 or levels[pair, first] > FAINT:
                continue
            for j, second in enumerate(positions):
                if one[i] == other[j] and levels[pair, second] <= FAINT:
                    levels[pair, first] = levels[pair, second] = MOVED
