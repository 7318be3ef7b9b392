"""Read a table's cells as text, in bounded memory, and hash them.

Everything here compares text, so that one table gives the same hashes from CSV, a spreadsheet and Parquet.
"""

import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

FEW_TEXTS, SHORT_TEXT = 50_000, 2_000  # up to which hashing does without the kernel; the second is in bytes
CELLS_PER_BLOCK = 500_000
BYTES_PER_BLOCK = 32 << 20
COLUMNS_PER_BLOCK = 64  # the Parquet reader holds a page and a dictionary for each open column


def open_parquet(path: Path) -> pq.ParquetFile:
    return pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 16)


def text_array(texts: Sequence[str]) -> pa.Array:
    """Return texts as a large-string array. This and the next two do what Arrow would load pandas for."""
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return pa.Array.from_buffers(
        pa.large_string(), len(texts), [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    )


def as_numpy(integers: pa.Array) -> np.ndarray:
    """Return signed integers, none of them missing, without a copy."""
    width = integers.type.bit_width // 8
    return np.frombuffer(integers.buffers()[1] or b"", f"i{width}", len(integers), integers.offset * width)


def as_arrow(numbers: np.ndarray) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(numbers))
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, buffer])


def as_text(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return the cells as text, with "" where missing, and no zeros at the end of a fraction."""
    text = column.cast(pa.large_string())
    if pa.types.is_decimal(column.type) or pa.types.is_timestamp(column.type):
        text = pc.replace_substring_regex(text, r"(\.\d*[1-9])0+(Z?)$|\.0+(Z?)$", r"\1\2\3")
    if text.null_count:
        text = pc.coalesce(text, text_array([""])[0])
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def read_blocks(file: pq.ParquetFile, group: int, names: Sequence[str]) -> Iterator[tuple[int, int, pa.RecordBatch]]:
    """Yield one row group in blocks, each after its first row in the group and its first position in `names`."""
    about = file.metadata.row_group(group)
    for position in range(0, len(names), COLUMNS_PER_BLOCK):
        some = list(names[position : position + COLUMNS_PER_BLOCK])
        rows = min(CELLS_PER_BLOCK // len(some), 1 + BYTES_PER_BLOCK * about.num_rows // (1 + about.total_byte_size))
        start = 0
        for block in file.iter_batches(max(rows, 64), [group], some, use_threads=False):
            yield start, position, block.select(some)
            start += block.num_rows


def read_rows(file: pq.ParquetFile, names: Sequence[str], rows: np.ndarray) -> dict[int, list[str]]:
    """Return the text of the given rows in the named columns."""
    found: dict[int, list[str]] = {row: [] for row in rows.tolist()}
    first = 0
    for group in range(file.num_row_groups):
        size = file.metadata.row_group(group).num_rows
        if (inside := rows[(rows >= first) & (rows < first + size)] - first).size:
            for start, _, block in read_blocks(file, group, names):
                wanted = inside[(inside >= start) & (inside < start + block.num_rows)]
                for column in block.take(wanted - start).columns:
                    for row, cell in zip((wanted + first).tolist(), as_text(column).to_pylist(), strict=True):
                        found[row].append(cell)
        first += size
    return found


def hash_cells(block: pa.RecordBatch | pa.Table) -> np.ndarray:
    """Return the hash of every cell (uint64 [columns, rows])."""
    texts = [as_text(column) for column in block.columns]
    if block.num_rows * block.num_columns <= FEW_TEXTS:
        return hash_text(pa.concat_arrays(texts)).reshape(block.num_columns, block.num_rows)
    return np.stack([hash_text(text) for text in texts])


def hash_rows(cells: np.ndarray, salts: np.ndarray) -> np.ndarray:
    """Combine the hashes of cells, given one salt for each column. The order of the columns does not matter."""
    return mix(cells + salts[:, None]).sum(axis=0)


def hash_table(table: pa.Table) -> np.ndarray:
    """Return a hash of each row."""
    salts = hash_names(table.column_names)
    parts = (hash_rows(hash_cells(table.select([at])), salts[at : at + 1]) for at in range(table.num_columns))
    return sum(parts, np.zeros(table.num_rows, np.uint64))


def hash_names(names: Sequence[str]) -> np.ndarray:
    return _hash_names(tuple(names))


@lru_cache(maxsize=64)
def _hash_names(names: tuple[str, ...]) -> np.ndarray:
    return mix(hash_text(text_array(names)))


def text_buffers(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return the offsets (int64 [n + 1]) and the UTF-8 bytes of a large-string array, without a copy."""
    _, offsets, data = text.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(text) + 1, text.offset * 8)
    letters = np.frombuffer(data or b"", np.uint8)
    bounds.flags.writeable = letters.flags.writeable = False  # Numba would compile once for each kind
    return bounds, letters


def hash_text(text: pa.Array) -> np.ndarray:
    """Return a 64-bit hash of each text. An empty text gives 0. Stored verdicts on groups depend on these hashes."""
    offsets, data = text_buffers(text)
    lengths = np.diff(offsets)
    if "numba" not in sys.modules and len(lengths) <= FEW_TEXTS and lengths.max(initial=0) <= SHORT_TEXT:
        return _hash_by_position(offsets[:-1], lengths, data)  # loading Numba would cost more than many small tables
    from dlorg.dedup.hashing import hash_bytes

    return hash_bytes(offsets, data)


def mix(hashes: np.ndarray) -> np.ndarray:
    """Scramble 64-bit values (the finalizer of SplitMix64), so that sums of them do not cancel."""
    hashes = (hashes ^ (hashes >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    hashes = (hashes ^ (hashes >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return hashes ^ (hashes >> np.uint64(31))


def _hash_by_position(starts: np.ndarray, lengths: np.ndarray, data: np.ndarray) -> np.ndarray:
    """Do what `hash_bytes` does, one byte of all texts at a time."""
    order = np.argsort(-lengths)
    starts, states = starts[order], lengths[order].astype(np.uint64) << np.uint64(8)
    longer = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]  # how many texts reach past each position
    factor, shift = np.uint64(0x9E3779B97F4A7C15), np.uint64(29)
    for position, count in enumerate(longer.tolist()):
        state = states[:count]
        state ^= data[position:][starts[:count]]
        state *= factor
        state ^= state >> shift
    hashes = np.empty_like(states)
    hashes[order] = states
    return hashes
