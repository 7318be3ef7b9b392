"""Damp the directions that many tables' vectors share, as IDF does for common words.

The whitening is the one part of the index that is learnt from the whole lake. Segments hold vectors as the model gave
them, and each has a file of whitened ones beside it, so a new whitening needs no new embedding.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from dlorg.discovery.index.arrays import Array, Mask, map_arrays, write_arrays
from dlorg.discovery.index.segment import FILE, Segment
from dlorg.embed.base import Vectors, unit

NAME_WEIGHT = 0.5  # beside the summary


def learn_whitening(parts: Iterable[tuple[Segment, Mask]], out: Path) -> None:
    """Write the whitening of summaries and that of schemas, from the marked tables of the segments."""
    products: dict[str, Array] = {}
    for segment, tables in parts:
        for view in ("summary", "schema"):
            vectors = segment.arrays[f"table/{view}_vector"][tables].astype(np.float32)
            products[view] = products.get(view, 0) + (vectors.T @ vectors).astype(np.float64)
    write_arrays(out / FILE, ((view, _whitening(product)) for view, product in products.items()))


def whiten_segment(segment: Segment, whitening_folder: Path, out: Path) -> None:
    """Write the vectors that searches compare."""
    whitening = map_arrays(whitening_folder / FILE)

    def whitened(name: str, view: str = "summary") -> Vectors:
        return unit(segment.arrays[name].astype(np.float32) @ whitening[view])

    summaries = whitened("table/summary_vector")
    arrays = {
        "tables": summaries + NAME_WEIGHT * whitened("table/name_vector"),
        "notes": whitened("table/notes_vector"),
        "schemas": whitened("table/schema_vector", "schema"),
        "specificity": 1 - summaries @ whitened("vague_vector"),
    }
    write_arrays(out / FILE, arrays.items())


def _whitening(products: Array) -> Vectors:
    variances, directions = np.linalg.eigh(products)
    return (directions / (variances + 1 + variances.mean()) ** 0.25).astype(np.float32)
