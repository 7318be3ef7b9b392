"""The levels at which two rows can agree in a field."""

from dataclasses import dataclass

import numpy as np

# SLIP: a word is mistyped or abbreviated.
# VARIANT: spelt alike, but with another number or another common word ("ward 1" and "ward 2", "male" and "female").
# MOVED: the value stands in another field of the other row.
MISSING, DIFFERENT, FAINT, PARTLY, SIMILAR, NEAR, SLIP, VARIANT, MOVED, EQUAL = range(10)
LEVELS = 10
LOSS = np.array([0, 1, 0.8, 0.5, 0.25, 0.05, 0.05, 0.8, 0, 0])  # the share of a field's information, by level
CONFLICT = LOSS > 0.5
PAIRS_PER_BATCH = 100_000


@dataclass(frozen=True)
class Pairs:
    left: np.ndarray
    right: np.ndarray
    levels: np.ndarray  # uint8 [pairs, fields]

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, index: slice | np.ndarray) -> "Pairs":
        return Pairs(self.left[index], self.right[index], self.levels[index])
