"""Decide whether a table holds rows of a restricted one, or only shares its vocabulary.

The rows that agree in corresponding columns count if they are too detailed to agree by accident, or if they agree
far more often than shuffled columns would.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dlorg.store.aligning import Alignment, propose_alignments
from dlorg.store.row_samples import Block, among, hash_rows, scramble

INSPECTED_ROWS = 48  # whose texts are looked at
MOSTLY = 0.8
MAX_CHANCE = 0.001
FOUR_DIGITS, SEVEN_DIGITS, IDENTIFIER_BITS = 13, 23, 48.0  # in bits
SPARE_BITS = 14  # beyond those that it takes to pick one pair of rows

_DATE = re.compile(r"\d{4}-\d\d(-\d\d.*)?|\d\d?[:/.]\d\d?[:/.]\d+.{0,12}|\d\d?:\d\d|\d{4}\W?[qwh]\d\d?|\d{4}[-/]\d{4}")
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")
_YEAR = re.compile(r"(1[89]|20)\d\d")
_DIGIT = re.compile(r"\d")


class Match(NamedTuple):
    columns: tuple[int, ...]  # of the table
    rows: np.ndarray  # the distinct values in those columns that the restricted table has too
    is_copy: bool = False  # both have the same rows, equally often


def find_matches(table: Block, restricted: Block) -> Iterator[Match]:
    """Yield what the table holds of the restricted rows. `table.texts` must be filled."""
    shared = among(table.cells, restricted.cells) & (table.cells != 0)
    if not shared.any():
        return
    if match := _same_rows(table, restricted):
        yield match
    for alignment in dict.fromkeys(propose_alignments(table, restricted, shared)):
        if alignment.ours and (match := _Comparison(table, restricted).judge(alignment)):
            yield match


def without_known(rows: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Return the rows that are no part of a known row, in whichever columns it has them."""
    found = [[among(values, column).sum() for column in known.T] for values in rows.T]
    columns = [int(np.argmax(counts)) for counts in found]
    return rows[~among(_keys(rows), _keys(known[:, columns]))]


def _same_rows(table: Block, restricted: Block) -> Match | None:
    """Find a table that consists of rows of the other, however plain these are."""
    our_rows, their_rows = hash_rows(table.cells), hash_rows(restricted.cells)
    if not (is_shared := among(our_rows, their_rows)).any():
        return None
    ours, theirs = Counter(our_rows.tolist()), Counter(their_rows.tolist())
    if not (ours <= theirs or theirs <= ours):
        return None
    rows = _distinct(table.cells[is_shared])
    values = [table.texts[value] for value in np.unique(rows[:INSPECTED_ROWS]).tolist() if value]
    # Rows of a few small numbers, or single words, lie among those of a long table by chance.
    is_telling = np.count_nonzero(rows, axis=1).max() > 1 and not all(map(_NUMBER.fullmatch, values))
    return Match(tuple(range(rows.shape[1])), rows, ours == theirs) if is_telling or ours == theirs else None


class _Comparison:
    def __init__(self, table: Block, restricted: Block) -> None:
        self.ours, self.theirs, self.texts = table.cells, restricted.cells, table.texts

    def judge(self, alignment: Alignment) -> Match | None:
        if len(alignment.ours) == 1 and not (np.count_nonzero(self.ours, axis=1) == 1).any():
            return None
        our_rows, their_rows = self._agreeing(alignment)
        if not len(our_rows):
            return None
        if len(alignment.ours) == 1:
            is_sure = self._is_list_of_names(alignment, our_rows)
        else:
            is_sure = self._is_detailed(alignment, our_rows, their_rows) or self._has_whole_columns(alignment)
        if not is_sure:
            alignment = self._dependent_columns(alignment)
            if len(alignment.ours) < 2:
                return None
            our_rows, their_rows = self._agreeing(alignment)
            if not len(our_rows) or self._is_vocabulary(alignment, our_rows, their_rows):
                return None
            if not self._follows_identifier(alignment, our_rows) and self._may_be_chance(alignment, our_rows):
                return None
        return Match(alignment.ours, _distinct(self.ours[our_rows][:, alignment.ours]))

    def _agreeing(self, alignment: Alignment) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows of each table that agree with one of the other in these columns, in more than gaps."""
        ours, theirs = self.ours[:, alignment.ours], self.theirs[:, alignment.theirs]
        our_keys, their_keys = _keys(ours), _keys(theirs)
        our_rows = np.flatnonzero(
            among(our_keys, their_keys) & (np.count_nonzero(ours, axis=1) >= min(2, ours.shape[1]))
        )
        return our_rows, np.flatnonzero(among(their_keys, our_keys[our_rows]))

    def _column_texts(self, rows: np.ndarray, column: int) -> list[str]:
        values = self.ours[rows, column]
        return [self.texts[value] for value in values[values != 0][:INSPECTED_ROWS].tolist()]

    def _is_list_of_names(self, alignment: Alignment, our_rows: np.ndarray) -> bool:
        """Whether these rows hold nothing but a column of identifiers or full names."""
        texts = self._column_texts(_whole(self.ours, our_rows, alignment.ours), alignment.ours[0])
        telling = [_bits(text) >= SEVEN_DIGITS or (" " in text and not _DATE.fullmatch(text)) for text in texts]
        return bool(texts) and sum(telling) >= MOSTLY * len(texts)

    def _is_detailed(self, alignment: Alignment, our_rows: np.ndarray, their_rows: np.ndarray) -> bool:
        """Whether a whole row of one table lies in a row of the other, with too much detail for an accident."""
        needed = math.log2(len(self.ours) * len(self.theirs)) + SPARE_BITS
        whole = _whole(self.ours, our_rows, alignment.ours)
        # The wider a table, the likelier that some of its columns spell out a short row.
        discount = 0 if len(whole) else math.log2(self.ours.shape[1] / len(alignment.ours)) + 1
        for row in _whole(self.theirs, their_rows, alignment.theirs)[:INSPECTED_ROWS]:
            values = set(self.theirs[row, alignment.theirs].tolist()) - {0}
            if sum(_bits(self.texts[value]) - discount for value in values) >= needed:
                return True
        return any(_bits(t) >= IDENTIFIER_BITS for column in alignment.ours for t in self._column_texts(whole, column))

    def _has_whole_columns(self, alignment: Alignment) -> bool:
        """Whether one table is the other with columns dropped, row for row. Two columns may be a lookup table."""
        ours, theirs = self.ours[:, alignment.ours], self.theirs[:, alignment.theirs]
        if not np.array_equal(np.sort(_keys(ours)), np.sort(_keys(theirs))):
            return False
        is_extract = ours.shape == self.ours.shape and (len(alignment.ours) > 2 or not _is_key(ours))
        return is_extract or theirs.shape == self.theirs.shape

    def _dependent_columns(self, alignment: Alignment) -> Alignment:
        """Drop the columns that agree about as often as shuffled ones would, such as the year of two panels."""
        while len(alignment.ours) > 1:
            ours, theirs = _salted(self.ours[:, alignment.ours]), _salted(self.theirs[:, alignment.theirs])
            our_keys, their_keys = ours.sum(axis=1), theirs.sum(axis=1)
            agreeing = _equal_pairs(our_keys, their_keys)
            kept = []
            for our, their in zip(ours.T, theirs.T, strict=True):
                otherwise_agreeing = _equal_pairs(our_keys - our, their_keys - their)
                expected = otherwise_agreeing * _equal_pairs(our, their) / (len(our) * len(their))
                kept.append(agreeing > expected and agreeing >= min(MOSTLY * otherwise_agreeing, 5 * expected))
            if all(kept):
                break
            alignment = alignment.only(kept)
        return alignment

    def _is_vocabulary(self, alignment: Alignment, our_rows: np.ndarray, their_rows: np.ndarray) -> bool:
        """Whether the columns only name things, as a state with its code and region or a date with its weekday do."""
        texts = [self._column_texts(our_rows, column) for column in alignment.ours]
        if any(sum(_bits(text) >= FOUR_DIGITS for text in column) > len(column) / 2 for column in texts):
            return False
        is_extract = len(_whole(self.ours, our_rows, alignment.ours)) >= MOSTLY * len(our_rows)
        if not _is_key(self.theirs[:, alignment.theirs]):
            # A lookup table lists each entry once, whereas dropping columns keeps the repeats.
            return not (is_extract and len(our_rows) == len(their_rows) > 1)
        details = [
            column
            for column, their in zip(texts, alignment.theirs, strict=True)
            if column
            and not (all(len(text) <= 3 and text.isalpha() for text in column) and _is_key(self.theirs[:, [their]]))
        ]
        if any(
            len(set(column)) > 12 and not (_NUMBER.fullmatch(column[0]) or _DATE.fullmatch(column[0]))
            for column in details
        ):
            return len(details) < 2  # it has more names than there are months, and something is said of them
        facts = [column for column in details if not _YEAR.fullmatch(column[0])]
        if is_extract or len(alignment.theirs) == self.theirs.shape[1]:
            return len(facts) < 2
        large = sum(max(map(_bits, column)) > 9 for column in facts)  # no month, weekday or day of the month
        if any(_DATE.fullmatch(column[0]) for column in facts):
            return large < 2 and len(facts) < 5
        return len(facts) < (2 if large else 3)

    def _follows_identifier(self, alignment: Alignment, our_rows: np.ndarray) -> bool:
        """Whether the rows that share an identifier mostly share the other columns too, as a foreign key's do not."""
        return any(
            among(self.ours[:, our], self.theirs[:, their]).sum() * MOSTLY <= len(our_rows)
            for our, their in zip(*alignment, strict=True)
            if min(map(_bits, self._column_texts(our_rows, our)), default=0) >= IDENTIFIER_BITS
        )

    def _may_be_chance(self, alignment: Alignment, our_rows: np.ndarray) -> bool:
        """Bound the Poisson tail of the agreeing rows, over all the ways in which columns could have been paired."""
        ours, theirs = _distinct(self.ours[:, alignment.ours]), _distinct(self.theirs[:, alignment.theirs])
        log_pairs = math.log(len(ours) * len(theirs))
        log_expected, log_ways = log_pairs, 0.0
        for our, their in zip(ours.T, theirs.T, strict=True):
            log_expected += math.log(_equal_pairs(our, their)) - log_pairs
            our_rivals = among(self.ours, their[their != 0]).any(axis=0).sum()
            log_ways += math.log(max(our_rivals * among(self.theirs, our[our != 0]).any(axis=0).sum(), 1))
        found = len(_distinct(self.ours[our_rows][:, alignment.ours]))
        log_ways = max(log_ways - math.lgamma(len(alignment.ours) + 1), 0)
        if log_expected >= math.log(found):
            return True
        log_tail = found * log_expected - math.exp(log_expected) - math.lgamma(found + 1)
        return log_ways + log_tail > math.log(MAX_CHANCE)


def _bits(text: str) -> float:
    """Estimate how hard a value is to guess. Any word may be one of a short list, such as the countries."""
    if _NUMBER.fullmatch(text):
        return 4.0 if _YEAR.fullmatch(text) else 3.3 * max(len(text.lstrip("-0.").replace(".", "")), 1)
    if _DATE.fullmatch(text):
        return 10.0
    if "@" in text or len(text) > 60 or (len(text) > 5 and _DIGIT.search(text) and not text[0].isdigit()):
        return IDENTIFIER_BITS
    if (digits := len(_DIGIT.findall(text))) > 6 or (digits and len(text) > 12):
        return IDENTIFIER_BITS
    return 4.0 if len(text) <= 3 else 12.0 if " " in text else 8.0


def _whole(cells: np.ndarray, rows: np.ndarray, columns: tuple[int, ...]) -> np.ndarray:
    """Return those of the rows that have no value outside the columns."""
    return rows[~np.delete(cells[rows], columns, axis=1).any(axis=1)]


def _is_key(cells: np.ndarray) -> bool:
    """Whether the columns tell most rows apart, among those that have a value in them."""
    filled = cells[cells.any(axis=1)]
    return len(np.unique(_keys(filled))) >= MOSTLY * len(filled)


def _distinct(cells: np.ndarray) -> np.ndarray:
    return cells[np.unique(_keys(cells), return_index=True)[1]]


def _salted(cells: np.ndarray) -> np.ndarray:
    return scramble(cells + (np.arange(1, cells.shape[1] + 1, dtype=np.uint64) << np.uint64(32)))


def _keys(cells: np.ndarray) -> np.ndarray:
    """Return one hash for each row, in which the order of the columns counts."""
    return _salted(cells).sum(axis=1)


def _equal_pairs(ours: np.ndarray, theirs: np.ndarray) -> int:
    theirs = np.sort(theirs)
    return int((np.searchsorted(theirs, ours, "right") - np.searchsorted(theirs, ours)).sum())
