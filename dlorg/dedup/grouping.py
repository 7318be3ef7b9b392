"""What each method of finding duplicates returns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Grouping:
    labels: np.ndarray  # one for each row, below the number of rows; duplicates share theirs
    note: str  # how rows were compared
    names: tuple[str, ...]  # what was compared
    weights: np.ndarray  # of each name
    compare: Callable[[np.ndarray, np.ndarray], np.ndarray]  # rows, rows -> similarity [pairs, names], NaN if missing
    probable: np.ndarray | None = None  # rows whose match is beyond doubt; None where the user's own rule decides


def average_similarity(similarity: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return each pair's weighted mean over the fields that both rows fill, or 0 if there is none."""
    return np.nan_to_num(similarity) @ weights / np.maximum(~np.isnan(similarity) @ weights, 1e-12)
