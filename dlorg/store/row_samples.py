"""Hash a table's cells, and keep a few of its rows by which it can be recognized later.

The registry stores these hashes for good, so the way a cell is hashed must never change.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

import numpy as np

from dlorg.parallel import batched

if TYPE_CHECKING:
    import pyarrow as pa

BLOCK_CELLS = 250_000
BATCH_ROWS = 500
LINE_CELLS = 500
TEXT_CHARS = 100  # enough to tell what kind of value a text is
SAMPLED_FROM_CELLS = 20_000
SAMPLE_ROWS = 12
SAMPLE_COLUMNS = 24
MIN_LIKENESS = 0.6
COMMON_VALUE = 20  # a value in more samples than this does not point to one of them

# What differs between formats: zeros that end a fraction, and the midnight of a date.
_PADDED = re.compile(r"(\d{4}-\d\d-\d\d)[ t]00:00:00(?:\.0+)?z?|([-\d: ]*\d)(?:\.0+|(\.\d*[1-9])0+)z?")


class Block(NamedTuple):
    """Consecutive rows of a table, as 32-bit hashes. A missing cell is 0."""

    names: np.ndarray  # [columns]
    cells: np.ndarray  # [rows, columns]
    texts: Mapping[int, str] = {}  # by hash; empty for a block from the registry


def read_blocks(parquet: Path, block_cells: int = BLOCK_CELLS) -> Iterator[Block]:
    import pyarrow.parquet as pq

    with pq.ParquetFile(parquet) as file:
        names = file.schema_arrow.names
        block_rows = max(block_cells // max(len(names), 1), 50)
        texts: dict[int, str] = {}
        parts: list[np.ndarray] = []
        # Only a few rows are held as text at a time, since a value may be very long.
        for batch in file.iter_batches(min(block_rows, BATCH_ROWS), use_threads=False) if names else ():
            parts.append(hash_batch(batch, texts))
            if sum(map(len, parts)) >= block_rows:
                yield Block(_hash_all(names, {}), np.concatenate(parts), texts)
                texts, parts = {}, []
        if sum(map(len, parts)):
            yield Block(_hash_all(names, {}), np.concatenate(parts), texts)


def hash_batch(batch: "pa.RecordBatch | pa.Table", texts: dict[int, str]) -> np.ndarray:
    """Return the hashes of some rows' cells, and add their plain texts to `texts`."""
    return np.column_stack([_hash_all(column.cast("large_string").to_pylist(), texts) for column in batch.columns])


def read_other_lines(parquet: Path, review: Path | None) -> Iterator[Block]:
    """Yield the header and the lines that reading kept out of a table, which its file still shows."""
    import pyarrow.parquet as pq

    with review.open(encoding="utf-8") if review else nullcontext(()) as kept_out:
        lines = chain([pq.read_schema(parquet).names], (json.loads(line)["cells"][:LINE_CELLS] for line in kept_out))
        for batch in batched(lines, BATCH_ROWS):
            texts, width = {0: ""}, max(map(len, batch))
            cells = np.stack([_hash_all([*line, *[""] * (width - len(line))], texts) for line in batch])
            yield Block(np.zeros(width, np.uint32), cells, texts)


def _hash_all(values: Sequence[str | None], texts: dict[int, str]) -> np.ndarray:
    """Return the values' hashes, and add their plain texts to `texts`."""
    distinct = list(set(values))
    plain = [value.strip().casefold() if value else "" for value in distinct]
    plain = [_unpadded(text) if ("." in text or ":" in text) and text[-1] in "0z" else text for text in plain]
    hashes = [crc32(text.encode("utf-8", "replace")) for text in plain]
    texts.update(zip(hashes, [text[:TEXT_CHARS] for text in plain], strict=True))
    return np.fromiter(map(dict(zip(distinct, hashes, strict=True)).__getitem__, values), np.uint32, len(values))


def _unpadded(text: str) -> str:
    padded = _PADDED.fullmatch(text)
    return (padded[1] or padded[2] + (padded[3] or "")) if padded else text


def scramble(values: np.ndarray) -> np.ndarray:
    """Spread hashes over 64 bits, so that sums of them do not cancel. Zero stays zero."""
    wide = values.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    wide = (wide ^ (wide >> np.uint64(31))) * np.uint64(0xD6E8FEB86659FD93)
    return wide ^ (wide >> np.uint64(32))


def hash_rows(cells: np.ndarray) -> np.ndarray:
    """Return one hash for each row, whatever the order of the columns."""
    return scramble(cells).sum(axis=1)


def among(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Mark the values that are among the others. For a small table, `np.isin` takes several times as long."""
    if not others.size:
        return np.zeros(values.shape, bool)
    others = np.sort(others, axis=None)
    return others.take(others.searchsorted(values), mode="clip") == values


def sample_rows(parquet: Path | None) -> bytes:
    """Return the rows that hold the smallest hashes of their columns, which an edit elsewhere leaves the same."""
    block = next(read_blocks(parquet, SAMPLED_FROM_CELLS), None) if parquet else None
    if block is None:
        return b""
    cells = block.cells[:, :SAMPLE_COLUMNS]
    ranks = scramble(cells) - np.uint64(1)  # a missing cell wraps around, and comes last
    order = np.lexsort((np.broadcast_to(hash_rows(cells)[:, None], cells.shape), ranks), axis=0)
    rows = list(dict.fromkeys(order[:SAMPLE_ROWS].ravel().tolist()))[:SAMPLE_ROWS]
    return bytes([cells.shape[1]]) + cells[rows].astype("<u4").tobytes()


def save_sample(parquet: Path) -> None:
    """Put a table's sample beside it, so that the process that read the table does this work too."""
    parquet.with_suffix(".sample").write_bytes(sample_rows(parquet))


def load_sample(parquet: Path | None) -> bytes:
    """Return the saved sample, or take one of a table that was read without."""
    if parquet and (saved := parquet.with_suffix(".sample")).exists():
        return saved.read_bytes()
    return sample_rows(parquet)


def sampled_cells(sample: bytes) -> np.ndarray:
    return np.frombuffer(sample, "<u4", offset=1).reshape(-1, sample[0])


def likeness(one: bytes, other: bytes) -> float:
    """Return the share of one sample's cells that the other has in the same rows, in the better direction."""
    if not one or not other or not 0.5 <= one[0] / other[0] <= 2:
        return 0.0
    rows, other_rows = ([set(row) - {0} for row in sampled_cells(sample).tolist()] for sample in (one, other))
    return max(_share_found(rows, other_rows), _share_found(other_rows, rows))


def _share_found(rows: list[set[int]], others: list[set[int]]) -> float:
    shares = [max(len(row & other) for other in others) / len(row) for row in rows if row]
    # Half of a row is what any two tables with the same keys or categories have in common.
    return sum(share for share in shares if share > 0.5) / max(len(shares), 1)


def alike_pairs(old: Mapping[str, bytes], new: Mapping[int, bytes]) -> list[tuple[float, str, int]]:
    """Return the likeness and the keys of each old and new sample that seem to come from one table."""
    holders = defaultdict(list)
    for key, sample in old.items():
        for value in _values(sample):
            holders[value].append(key)
    pairs = []
    for position, sample in new.items() if holders else ():
        votes: dict[str, float] = defaultdict(float)
        for value in _values(sample):
            if len(keys := holders.get(value, [])) <= COMMON_VALUE:
                for key in keys:
                    votes[key] += 1 / len(keys)
        for key in sorted(votes, key=votes.__getitem__)[-3:]:
            if (alike := likeness(old[key], sample)) >= MIN_LIKENESS:
                pairs.append((alike, key, position))
    return pairs


def _values(sample: bytes) -> set[int]:
    return set(sampled_cells(sample).ravel().tolist()) - {0} if sample else set()
