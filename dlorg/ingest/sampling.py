"""Draw a sample from all over a table's Parquet files, reading little of them.

Row groups are chosen with a chance that follows their size, and give rows in proportion to that chance's inverse, so
each part of the table has its share. The choice rests on a hash of the group's name. So as a table grows, its old
groups only ever drop out or give fewer rows, and the last sample serves for them.
"""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dlorg.ingest.data_files import DataFile, Storage, encode_schema, live_batches, open_parquet
from dlorg.ingest.kept_files import KeptFiles
from dlorg.ingest.typed_tables import LoadRequest, sample_size
from dlorg.records.base import digest

GROUPS = 200  # that are read, on average
SCANNED_CELLS = 150_000_000  # in all. Parquet can be read only from a group's start, so a long group's end is left out
SCANNED_BYTES = 1_500_000_000
BATCH_BYTES = 4_000_000
MAX_BATCH_ROWS = 131_072
REQUESTS_AT_ONCE = 8
OPEN_COLUMNS = 100  # in all threads together, since each holds a page and a dictionary
ENOUGH = 0.75  # of the rows that are wanted of a group; with fewer in the last sample, it is read again
DRAWN = "drawn.arrows"


class Draw(NamedTuple):
    key: str  # changes with the group's rows
    file: DataFile
    group: int
    rows: int


def batch_rows(files: Sequence[DataFile], batch_bytes: int = BATCH_BYTES) -> int:
    return max(16, min(MAX_BATCH_ROWS, int(batch_bytes / _row_bytes(files))))


def _row_bytes(files: Sequence[DataFile]) -> float:
    footers = [file.footer for file in files if file.footer]
    return max(1, sum(one.unpacked_size for one in footers) / max(1, sum(sum(one.groups) for one in footers)))


def sample_files(
    files: Sequence[DataFile], schema: pa.Schema, storage: Storage, request: LoadRequest
) -> list[pa.RecordBatch]:
    """Return the sample in the table's order."""
    size = min(sample_size(len(schema), _row_bytes(files)), request.settings.copy_max_rows)
    draws = _choose(files, size, digest(encode_schema(schema)))
    scanned = int(min(SCANNED_CELLS / len(schema), SCANNED_BYTES / _row_bytes(files)) / len(draws))
    earlier = _load(request.kept)
    read = partial(_read, schema, storage, request.kept.folder, scanned, batch_rows(files))

    def take(draw: Draw) -> pa.RecordBatch:
        known = earlier.get(draw.key)
        return known if known is not None and len(known) >= ENOUGH * draw.rows else read(draw)

    threads = min(2 if storage.is_local else REQUESTS_AT_ONCE, max(1, OPEN_COLUMNS // len(schema)))
    with ThreadPoolExecutor(threads) as pool:
        batches = [_thinned(batch, draw) for draw, batch in zip(draws, pool.map(take, draws), strict=True)]
    keys = {"keys": json.dumps([draw.key for draw in draws])}
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(str(request.kept.folder / DRAWN), schema.with_metadata(keys), options=options) as stream:
        for batch in batches:
            stream.write_batch(batch)
    pa.default_memory_pool().release_unused()
    return batches


def _choose(files: Sequence[DataFile], size: int, schema_key: str) -> list[Draw]:
    total, wanted_groups = sum(file.rows for file in files), max(1, min(GROUPS, size // 5))
    draws, layouts = [], set()
    for file in files:
        footer = file.footer
        assert footer
        version = digest(schema_key, file.path, file.size, file.listed_stamp, file.deletions, file.constants)
        live_share = file.rows / sum(footer.groups)
        for group, rows in enumerate(footer.groups):
            share = rows * live_share / total
            chance = min(1, wanted_groups * share)
            # One group of each layout is read in any case, since it may have a column that the others lack.
            if rows and (int(digest(file.path, group), 16) / 16**32 < chance or footer.layout not in layouts):
                layouts.add(footer.layout)
                draws.append(Draw(f"{version} {group}", file, group, max(1, round(size * share / chance))))
    return draws


def _load(kept: KeptFiles) -> dict[str, pa.RecordBatch]:
    if not (file := kept.find_earlier(DRAWN)):
        return {}
    with pa.ipc.open_stream(pa.py_buffer(file.read_bytes())) as stream:
        return dict(zip(json.loads(stream.schema.metadata[b"keys"]), stream, strict=True))


def _read(schema: pa.Schema, storage: Storage, folder: Path, scanned: int, size: int, draw: Draw) -> pa.RecordBatch:
    """Take each of a group's first `scanned` rows with the same chance."""
    footer = draw.file.footer
    assert footer
    reach = min(footer.groups[draw.group], max(scanned, draw.rows))
    chance = 1.5 * (draw.rows + 10) / (reach * draw.file.rows / sum(footer.groups))  # with some to spare
    random, taken, seen = _random(draw), [pa.RecordBatch.from_pylist([], schema)], 0
    with storage.open(draw.file.path) as file:
        batches = live_batches(draw.file, open_parquet(file), schema, folder, [draw.group], min(size, reach))
        with closing(batches):
            for batch in batches:
                taken.append(batch.filter(random.random(len(batch)) < chance))
                if (seen := seen + len(batch)) >= reach:
                    break
    return pa.concat_batches(taken)


def _thinned(batch: pa.RecordBatch, draw: Draw) -> pa.RecordBatch:
    if len(batch) <= draw.rows:
        return batch
    return batch.take(np.sort(_random(draw).choice(len(batch), draw.rows, replace=False)))


def _random(draw: Draw) -> np.random.Generator:
    """A table's copy under another name gives the same sample, by which it is recognized."""
    return np.random.default_rng([draw.file.size, draw.group])
