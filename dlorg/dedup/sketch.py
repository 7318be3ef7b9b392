"""One pass over a table, in bounded memory: its identical rows, and a sketch by which its copies are recognized."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

import numpy as np

from dlorg.dedup.cells import hash_cells, hash_names, hash_rows, mix, open_parquet, read_blocks

SKETCH_FILE = "sketch"
ROW_SAMPLE = 1024
VALUE_SAMPLE = 16
ROWS_IN_MEMORY = 4_000_000
NONE = np.iinfo(np.uint64).max


@dataclass(frozen=True)
class Sketch:
    """Samples hold the smallest distinct hashes, so two tables sample the same rows and values."""

    content: int  # equal for the same cells, whatever the order of rows and columns and the columns' names
    order: int  # equal for the same rows in the same order
    distinct_rows: int
    repeated_rows: int  # distinct rows that occur more than once
    digests: np.ndarray  # for each column, of its values in any order
    values: np.ndarray  # [columns, VALUE_SAMPLE], padded with NONE
    rows: np.ndarray  # at most ROW_SAMPLE, sorted

    @cached_property
    def distinct_values(self) -> np.ndarray:
        """For each column: exact below VALUE_SAMPLE, estimated above."""
        found = (self.values != NONE).sum(axis=1)
        estimate = (VALUE_SAMPLE - 1) * float(NONE) / np.maximum(self.values[:, -1], 1)
        return np.where(found < VALUE_SAMPLE, found, np.maximum(estimate, VALUE_SAMPLE))

    def to_bytes(self) -> bytes:
        head = np.array([self.content, self.order, self.distinct_rows, self.repeated_rows, len(self.digests)], "u8")
        return b"".join(part.tobytes() for part in (head, self.digests, self.values, self.rows))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Sketch":
        words = np.frombuffer(data, np.uint64)
        content, order, distinct, repeated, columns = words[:5].tolist()
        end = 5 + columns * (1 + VALUE_SAMPLE)
        values = words[5 + columns : end].reshape(columns, VALUE_SAMPLE)
        if len(words) - end != min(distinct, ROW_SAMPLE):
            raise ValueError("the sketch is cut short")
        return cls(content, order, distinct, repeated, words[5 : 5 + columns], values, words[end:])


def plain_names(names: Sequence[str]) -> tuple[str, ...]:
    """Drop case and separators from column names, unless that makes two of them equal."""
    plain = tuple(re.sub(r"[\s_.-]+", "", name.casefold()) for name in names)
    return plain if len(set(plain)) == len(plain) else tuple(names)


def sketch_table(parquet: Path, names: Sequence[str], scratch: Path) -> tuple[Sketch, np.ndarray | None]:
    """Sketch the named columns. Also return each row's hash, unless there are more than ROWS_IN_MEMORY."""
    file = open_parquet(parquet)
    salts = hash_names(plain_names(names))
    digests = np.zeros(len(names), np.uint64)
    values = np.full((len(names), VALUE_SAMPLE), NONE)
    content, order, done = 0, 0, 0
    with tempfile.SpooledTemporaryFile(8 * ROWS_IN_MEMORY, dir=str(scratch)) as spool:
        for group in range(file.num_row_groups):
            named, nameless = np.zeros((2, file.metadata.row_group(group).num_rows), np.uint64)
            for start, position, block in read_blocks(file, group, names):
                rows, columns = slice(start, start + block.num_rows), slice(position, position + block.num_columns)
                cells = hash_cells(block)
                named[rows] += hash_rows(cells, salts[columns])
                cells = mix(cells + np.uint64(1))
                nameless[rows] += cells.sum(axis=0)
                digests[columns] += cells.sum(axis=1)
                for sample, found in zip(values[columns], cells, strict=True):
                    smallest = _smallest(sample, found[found < sample[-1]], VALUE_SAMPLE)
                    sample[: len(smallest)] = smallest
            content += int(mix(nameless).sum())
            order += int(mix(nameless + np.arange(done, done + len(named), dtype=np.uint64)).sum())
            done += len(named)
            spool.write(named.tobytes())
        distinct, repeated, sample = _count_rows(spool, done)
        hashes = next(_read_spool(spool), None) if done <= ROWS_IN_MEMORY else None
    content += int(mix(digests).sum())
    return Sketch(content % 2**64, order % 2**64, distinct, repeated, digests, values, sample), hashes


def _smallest(sample: np.ndarray, more: np.ndarray, size: int) -> np.ndarray:
    both = np.sort(np.concatenate([sample, more]))
    return both[np.concatenate([[True], both[1:] != both[:-1]])[: len(both)]][:size]


def _count_rows(spool: IO[bytes], rows: int) -> tuple[int, int, np.ndarray]:
    """Count the distinct and the repeated hashes, and sample them, holding one share of them at a time."""
    shares = np.uint64(-(-rows // ROWS_IN_MEMORY))
    distinct, repeated, sample = 0, 0, np.empty(0, np.uint64)
    for share in range(shares):
        parts = [np.unique(chunk[chunk % shares == share], return_counts=True) for chunk in _read_spool(spool)]
        # Two of each are enough to tell a repeated row, and keep a very common one from filling the memory.
        hashes, counts = np.unique(np.concatenate([np.repeat(h, n.clip(max=2)) for h, n in parts]), return_counts=True)
        distinct += len(hashes)
        repeated += int((counts > 1).sum())
        sample = _smallest(sample, hashes[:ROW_SAMPLE], ROW_SAMPLE)
    return distinct, repeated, sample


def _read_spool(spool: IO[bytes]) -> Iterator[np.ndarray]:
    spool.seek(0)
    while chunk := spool.read(8 * ROWS_IN_MEMORY):
        yield np.frombuffer(chunk, np.uint64)
