"""Keep many NumPy arrays in one file, which is opened with one memory map and read only where it is used."""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from numpy.typing import NDArray

Array = NDArray[Any]
Ids = NDArray[np.int64]
Mask = NDArray[np.bool_]
Scores = NDArray[np.floating]

ALIGNMENT = 64
NO_IDS: Ids = np.empty(0, np.int64)


class Ragged(NamedTuple):
    """Rows of different lengths: row n is `data[bounds[n] : bounds[n + 1]]`."""

    data: Array
    bounds: Ids

    @classmethod
    def of_sizes(cls, data: Array, sizes: Sequence[int] | Array) -> Self:
        return cls(data, bounds_of(sizes))

    @classmethod
    def of_texts(cls, texts: Iterable[str]) -> Self:
        encoded = [text.encode(errors="surrogatepass") for text in texts]
        return cls.of_sizes(np.frombuffer(b"".join(encoded), np.uint8), [len(text) for text in encoded])

    def row(self, number: int) -> Array:
        return self.data[self.bounds[number] : self.bounds[number + 1]]

    def text(self, number: int) -> str:
        return self.row(number).tobytes().decode(errors="surrogatepass")

    def texts(self) -> list[str]:
        data, bounds = self.data.tobytes(), self.bounds.tolist()
        return [data[start:end].decode(errors="surrogatepass") for start, end in pairwise(bounds)]


def bounds_of(sizes: Sequence[int] | Array) -> Ids:
    """Return where each of some adjacent ranges starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def spans(starts: Ids, ends: Ids) -> Ids:
    """Concatenate the ranges from each start to its end."""
    sizes = ends - starts
    offsets = (ends - sizes.cumsum()).repeat(sizes)
    return offsets + np.arange(len(offsets))


def write_arrays(file: Path, arrays: Iterable[tuple[str, Array]]) -> None:
    """Write named arrays as they come, then their table of contents, then its position."""
    contents = {}
    with file.open("wb") as out:
        for name, array in arrays:
            out.write(bytes(-out.tell() % ALIGNMENT))
            contents[name] = (dtype_to_descr(array.dtype), array.shape, out.tell())
            array.tofile(out)
        out.write(json.dumps(contents).encode() + out.tell().to_bytes(8))


def map_arrays(file: Path) -> Mapping[str, Array]:
    """Return the arrays of a file. They stay readable if it is deleted."""
    data = np.asarray(np.memmap(file, np.uint8, "r"))
    contents = json.loads(data[int.from_bytes(data[-8:].tobytes()) : -8].tobytes())
    return {name: np.ndarray(shape, descr_to_dtype(kind), data, at) for name, (kind, shape, at) in contents.items()}
