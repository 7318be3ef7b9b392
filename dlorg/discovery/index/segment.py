"""A segment is the index of some datasets. It never changes, and depends on no other dataset of the lake.

Its file holds arrays under these names:

- `table/FIELD` and `column/FIELD` have a row for each table and column. `NAME/bounds` beside one makes it `Ragged`.
- `postings/NAME` is an inverted index, whose slots are tables or columns.
- `header/hash` lists the distinct headers in order, and `header/vector` their vectors.
- `slot_bits` is the width of a slot in the inverted indexes, and `vague_vector` embeds a text with no subject.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

import numpy as np

from dlorg.discovery.index.arrays import Array, Ids, Mask, Ragged, bounds_of, map_arrays, spans, write_arrays
from dlorg.discovery.index.postings import Postings
from dlorg.records.discovery import IndexPart
from dlorg.records.tables import ColumnType

VERSION = 14
FILE = "arrays"
TYPES: tuple[ColumnType, ...] = get_args(ColumnType)  # `column/type` is a position in this
# The slots of each inverted index.
POSTINGS = {
    "texts": "table",
    "references": "table",
    "headers": "column",
    "subjects": "column",
    "values": "column",
    "words": "column",
}


class Segment:
    def __init__(self, folder: Path) -> None:
        self.arrays = map_arrays(folder / FILE)
        self.sizes = {"table": len(self.arrays["table/width"]), "column": len(self.arrays["column/type"])}
        self.slot_bits = int(self.arrays["slot_bits"][0])
        self.postings = {name: Postings(self.arrays[f"postings/{name}"], self.slot_bits) for name in POSTINGS}
        self._ragged = {
            name: Ragged(array, self.arrays[f"{name}/bounds"])
            for name, array in self.arrays.items()
            if f"{name}/bounds" in self.arrays
        }

    def ragged(self, name: str) -> Ragged:
        return self._ragged[name]

    def header_vectors(self, columns: Ids) -> Array:
        rows = self.arrays["header/hash"].searchsorted(self.arrays["column/header"][columns])
        return self.arrays["header/vector"][rows].astype(np.float32)


def live_tables(part: IndexPart) -> Mask:
    live = np.ones(part.tables, bool)
    live[list(part.deleted)] = False
    return live


def slot_bits_for(tables: int, columns: int) -> int:
    return max(tables, columns).bit_length()


def merge_segments(parts: Sequence[tuple[Segment, Mask]], out: Path) -> None:
    """Write one segment of the marked tables of several, an array at a time."""
    write_arrays(out / FILE, _merged_arrays(parts))


def _merged_arrays(parts: Sequence[tuple[Segment, Mask]]) -> Iterator[tuple[str, Array]]:
    segments = [segment for segment, _ in parts]
    kept = {
        "table": [tables for _, tables in parts],
        "column": [np.repeat(tables, segment.arrays["table/width"]) for segment, tables in parts],
    }
    for name in segments[0].arrays:
        level = name.partition("/")[0]
        if level in kept and not name.endswith("/bounds"):
            yield from _merged_rows(name, segments, kept[level])

    needed = slot_bits_for(*(sum(int(mask.sum()) for mask in masks) for masks in kept.values()))
    slot_bits = max(needed, *(segment.slot_bits for segment in segments))
    yield "slot_bits", np.array([slot_bits])
    for name, level in POSTINGS.items():
        renumbered = zip((segment.postings[name] for segment in segments), _new_numbers(kept[level]), strict=True)
        yield f"postings/{name}", Postings.merge(list(renumbered), slot_bits).entries

    used = np.concatenate([s.arrays["column/header"][mask] for s, mask in zip(segments, kept["column"], strict=True)])
    hashes, firsts = np.unique(np.concatenate([s.arrays["header/hash"] for s in segments]), return_index=True)
    is_used = np.isin(hashes, used)
    yield "vague_vector", segments[0].arrays["vague_vector"]
    yield "header/hash", hashes[is_used]
    yield "header/vector", np.concatenate([s.arrays["header/vector"] for s in segments])[firsts[is_used]]


def _merged_rows(name: str, segments: Sequence[Segment], masks: Sequence[Mask]) -> Iterator[tuple[str, Array]]:
    if f"{name}/bounds" not in segments[0].arrays:
        yield name, np.concatenate([segment.arrays[name][mask] for segment, mask in zip(segments, masks, strict=True)])
        return
    data, sizes = [], []
    for segment, mask in zip(segments, masks, strict=True):
        rows = segment.ragged(name)
        starts, ends = rows.bounds[:-1][mask], rows.bounds[1:][mask]
        data.append(rows.data if mask.all() else rows.data[spans(starts, ends)])
        sizes.append(ends - starts)
    yield name, np.concatenate(data)
    yield f"{name}/bounds", bounds_of(np.concatenate(sizes))


def _new_numbers(masks: Sequence[Mask]) -> list[Ids]:
    """Number the marked rows of all masks in a row, and give the others -1."""
    firsts = bounds_of([int(mask.sum()) for mask in masks])
    return [np.where(mask, first + np.cumsum(mask) - 1, -1) for mask, first in zip(masks, firsts, strict=False)]
