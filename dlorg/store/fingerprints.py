"""The hashed rows of restricted datasets. They lie in the registry, so they outlast the files and `derived/`."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dlorg.store.registry import atomic
from dlorg.store.row_samples import Block, hash_rows, read_blocks

FULLY_INDEXED_BLOCKS = 4  # the later blocks of a table are found through their most varied columns
INDEXED_COLUMNS = 3
BLOCKS_PER_VALUE = 16
CONTEXT_ROWS = 200  # stay beside the rows that a new version dropped, to tell which values are rare
TELLING_WEIGHT = 16  # that of four characters which only one block has


class Candidate(NamedTuple):
    key: int
    dataset: str
    is_telling: bool  # it has a value in common that is long or rare


def remember_rows(db: sqlite3.Connection, dataset_id: str, checksum: str, parquet: Path | None) -> None:
    """Add a version's rows to those that the dataset has held. Of older blocks, keep what this version lacks."""
    if has_version(db, dataset_id, checksum):
        return
    query = "SELECT id FROM fingerprints WHERE dataset = ? AND NOT released"
    older = [key for (key,) in db.execute(query, (dataset_id,))]
    hashes = [np.empty(0, np.uint64)]
    for number, block in enumerate(read_blocks(parquet) if parquet else ()):
        add_block(db, dataset_id, block, index_all=number < FULLY_INDEXED_BLOCKS)
        hashes.append(hash_rows(block.cells))
    current = np.unique(np.concatenate(hashes))
    for key in older if len(current) else ():
        _trim(db, dataset_id, key, current)
    db.execute("INSERT OR IGNORE INTO fingerprinted_versions VALUES (?, ?)", (dataset_id, checksum))


def has_version(db: sqlite3.Connection, dataset_id: str, checksum: str) -> bool:
    query = "SELECT 1 FROM fingerprinted_versions WHERE (dataset, checksum) = (?, ?)"
    return bool(db.execute(query, (dataset_id, checksum)).fetchone())


def _trim(db: sqlite3.Connection, dataset_id: str, key: int, current: np.ndarray) -> None:
    if (block := read_block(db, key)) is None:
        return
    hashes = hash_rows(block.cells)
    is_kept = current[np.searchsorted(current, hashes).clip(max=len(current) - 1)] == hashes
    if not is_kept.all() and is_kept.sum() <= CONTEXT_ROWS:
        return
    with atomic(db):
        db.execute("DELETE FROM fingerprints WHERE id = ?", (key,))
        db.execute(
            "DELETE FROM fingerprint_values WHERE value IN (SELECT value FROM json_each(?)) AND fingerprint = ?",
            (_as_json(block.cells), key),
        )
        if not is_kept.all():
            rows = ~is_kept | (is_kept.cumsum() <= CONTEXT_ROWS)
            add_block(db, dataset_id, Block(block.names, block.cells[rows]), index_all=True)


def add_block(db: sqlite3.Connection, dataset_id: str, block: Block, *, index_all: bool) -> None:
    indexed = block.cells
    if not index_all:
        indexed = indexed[:, np.argsort([len(np.unique(column)) for column in indexed.T])[-INDEXED_COLUMNS:]]
    with atomic(db):
        key = _insert(db, dataset_id, block, released=False)
        db.execute("INSERT INTO fingerprint_values SELECT value, ? FROM json_each(?)", (key, _as_json(indexed)))


def remember_released_rows(db: sqlite3.Connection, dataset_id: str, parquet: Path) -> None:
    for block in read_blocks(parquet):
        _insert(db, dataset_id, block, released=True)


def released_rows(db: sqlite3.Connection, dataset_id: str) -> list[np.ndarray]:
    rows = db.execute("SELECT names, cells FROM fingerprints WHERE dataset = ? AND released", (dataset_id,))
    return [as_block(*row).cells for row in rows]


def read_block(db: sqlite3.Connection, key: int) -> Block | None:
    row = db.execute("SELECT names, cells FROM fingerprints WHERE id = ?", (key,)).fetchone()
    return as_block(*row) if row else None


def as_block(names: bytes, cells: bytes) -> Block:
    return Block(np.frombuffer(names, "<u4"), np.frombuffer(cells, "<u4").reshape(-1, len(names) // 4))


def candidate_blocks(db: sqlite3.Connection, block: Block) -> Iterator[Candidate]:
    """Yield each stored block that has values of this one, the likeliest first.

    A value says more the longer it is, and the fewer blocks have it. Blocks with much in common alternate with
    those that have one telling value, since a single restricted row may hide in a large table.
    """
    found = db.execute(
        """SELECT wanted.value, (SELECT group_concat(fingerprint) FROM (
               SELECT fingerprint FROM fingerprint_values WHERE value = wanted.value ORDER BY fingerprint DESC LIMIT ?
           )) FROM json_each(?) wanted""",
        (BLOCKS_PER_VALUE, _as_json(block.cells)),
    )
    total: dict[str, float] = defaultdict(float)
    best: dict[str, float] = defaultdict(float)
    for value, listed in found:
        keys = listed.split(",") if listed else []
        for key in keys:
            weight = min(len(block.texts[value]), 16) ** 2 / len(keys)
            total[key] += weight
            best[key] = max(best[key], weight)
    rankings = (sorted(scores, key=scores.__getitem__, reverse=True) for scores in (total, best))
    ranked = list(dict.fromkeys(key for pair in zip(*rankings, strict=True) for key in pair))
    query = "SELECT f.id, f.dataset FROM json_each(?) j CROSS JOIN fingerprints f ON f.id = j.value ORDER BY j.key"
    for key, dataset_id in db.execute(query, (f"[{','.join(ranked)}]",)).fetchall():
        yield Candidate(key, dataset_id, best[str(key)] >= TELLING_WEIGHT)


def _insert(db: sqlite3.Connection, dataset_id: str, block: Block, *, released: bool) -> int | None:
    row = (dataset_id, released, block.names.astype("<u4").tobytes(), block.cells.astype("<u4").tobytes())
    return db.execute("INSERT INTO fingerprints VALUES (NULL, ?, ?, ?, ?)", row).lastrowid


def _as_json(cells: np.ndarray) -> str:
    return json.dumps(np.unique(cells[cells != 0]).tolist())
