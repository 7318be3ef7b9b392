"""An inverted index in one sorted array of 64-bit integers.

From the top, an entry holds a hash, the slot (a column or a table) that has it, and a byte of detail.
Building is one sort, and opening is one memory map.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dlorg.discovery.index.arrays import NO_IDS, Ids, Mask, spans

Entries = NDArray[np.uint64]

DETAIL_BITS = 8
DETAIL = np.uint64(2**DETAIL_BITS - 1)


def with_detail(hashes: ArrayLike, details: ArrayLike) -> Entries:
    return np.asarray(hashes, np.uint64) & ~DETAIL | np.asarray(details).astype(np.uint64) & DETAIL


class Postings:
    def __init__(self, entries: Entries, slot_bits: int) -> None:
        self.entries, self.slot_bits = entries, slot_bits
        self._low = np.uint64(2 ** (slot_bits + DETAIL_BITS) - 1)
        self._slot_mask = self._low & ~DETAIL

    @classmethod
    def build(cls, hashes: Entries, slots: Ids, slot_bits: int) -> Self:
        """Index hashes, each with its detail and its slot."""
        postings = cls(hashes, slot_bits)
        postings.entries = postings._place(hashes, slots)
        postings.entries.sort()
        return postings

    @classmethod
    def merge(cls, parts: Sequence[tuple[Self, Ids]], slot_bits: int) -> Self:
        """Join several indexes, each given with the new number of each of its slots, or -1 to drop the slot.

        `slot_bits` may not be less than any part's, because the hash bits that a slot has covered are lost.
        """
        merged, entries = cls(np.empty(0, np.uint64), slot_bits), []
        for part, numbers in parts:
            slots = numbers[part._slots_of(part.entries)]
            entries.append(merged._place(part.entries, slots)[slots >= 0])
        merged.entries = np.concatenate(entries)
        merged.entries.sort()
        return merged

    def ranges(self, hashes: Entries) -> tuple[Ids, Ids]:
        """Return where each hash's entries start and end."""
        return self.entries.searchsorted(hashes & ~self._low), self.entries.searchsorted(hashes | self._low, "right")

    def slots(self, starts: Ids, ends: Ids) -> Ids:
        return self._slots_of(self.entries[spans(starts, ends)])

    def find(self, hashed: np.uint64) -> tuple[Ids, Ids]:
        """Return the slots that have this hash, in order, and their details."""
        start, last = self.entries.searchsorted(hashed & ~self._low), hashed | self._low
        if start == len(self.entries) or self.entries[start] > last:
            return NO_IDS, NO_IDS
        entries = self.entries[start : self.entries.searchsorted(last, "right")]
        return self._slots_of(entries), (entries & DETAIL).view(np.int64)

    def holds(self, hashes: Entries, slots: Ids, *, same_detail: bool = False) -> Mask:
        """Tell for each hash whether its slot has it."""
        if not len(self.entries):
            return np.zeros(len(hashes), bool)
        kept = ~np.uint64(0) if same_detail else ~DETAIL
        wanted = self._place(hashes, slots) & kept
        return self.entries.take(self.entries.searchsorted(wanted), mode="clip") & kept == wanted

    def _slots_of(self, entries: Entries) -> Ids:
        return ((entries & self._slot_mask) >> DETAIL_BITS).view(np.int64)

    def _place(self, hashes: Entries, slots: Ids) -> Entries:
        return hashes & ~self._slot_mask | slots.astype(np.uint64) << np.uint64(DETAIL_BITS)
