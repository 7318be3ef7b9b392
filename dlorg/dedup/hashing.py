"""The compiled hash of texts, in a module of its own so that small tables need no Numba."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def hash_bytes(offsets: np.ndarray, data: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(offsets) - 1, np.uint64)
    for index in range(len(hashes)):
        state = np.uint64(offsets[index + 1] - offsets[index]) << np.uint64(8)
        for position in range(offsets[index], offsets[index + 1]):
            state = (state ^ np.uint64(data[position])) * np.uint64(0x9E3779B97F4A7C15)
            state ^= state >> np.uint64(29)
        hashes[index] = state
    return hashes
