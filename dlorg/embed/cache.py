"""Vectors kept by text, so that nothing is embedded twice."""

import hashlib
import logging
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from dlorg.embed.base import Embedder, Vectors

logger = logging.getLogger(__name__)

DAY_S = 86_400
CHUNK = 2_000  # texts to a transaction: an interrupted run keeps what it has embedded
SCHEMA = """
    CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, day INTEGER, vector BLOB);
    CREATE INDEX IF NOT EXISTS vectors_by_day ON vectors (day);
"""
# The last two mean that a table is not as we made it, and that another process has just discarded the file.
DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_READONLY_DBMOVED")


class CachedEmbedder:
    """An embedder that remembers its vectors in a file, which it starts anew if that is damaged.

    Threads may share it, and processes its file. That holds hashes of the texts, never the texts.
    """

    def __init__(self, embedder: Embedder, file: Path) -> None:
        self.embedder, self.name, self._file = embedder, embedder.name, file
        self._turn = threading.Lock()  # the embedder uses every core, and need not be safe to share

    def embed(self, texts: Sequence[str]) -> Vectors:
        if not texts:
            return self.embedder.embed(texts)
        distinct = list(dict.fromkeys(texts))
        found: dict[str, Vectors] = {}
        for start in range(0, len(distinct), CHUNK):
            with self._turn:
                found |= self._embed_distinct(distinct[start : start + CHUNK])
        return np.stack([found[text] for text in texts])

    def prune(self, unused_for_days: float) -> None:
        """Forget vectors that nobody has asked for; new ones reuse their space."""
        self._transact(lambda db: db.execute("DELETE FROM vectors WHERE day < ?", [_today() - unused_for_days]))

    def _embed_distinct(self, texts: list[str]) -> dict[str, Vectors]:
        keys = {hashlib.sha256(f"{self.name}\0{text}".encode(errors="surrogatepass")).digest(): text for text in texts}
        today, marks = _today(), ",".join("?" * len(keys))
        query = f"SELECT key, day IS {today}, CAST(vector AS BLOB) FROM vectors WHERE key IN ({marks})"
        rows = self._transact(lambda db: db.execute(query, list(keys)))
        intact = [(key, used_today, stored) for key, used_today, stored in rows if _is_intact(key, stored)]
        found = {keys[key]: np.frombuffer(stored[:-4], np.float32) for key, _, stored in intact}
        if touched := [(today, key) for key, used_today, _ in intact if not used_today]:
            self._transact(lambda db: db.executemany("UPDATE vectors SET day = ? WHERE key = ?", touched))
        if missing := {key: text for key, text in keys.items() if text not in found}:
            vectors = np.asarray(self.embedder.embed(list(missing.values())), np.float32)
            found |= zip(missing.values(), vectors, strict=True)
            new = [(key, today, _with_checksum(key, found[text].tobytes())) for key, text in missing.items()]
            self._transact(lambda db: db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", new))
        return found

    def _transact(self, statement: Callable[[sqlite3.Connection], sqlite3.Cursor]) -> list[tuple]:
        """Run a statement and return its rows. A damaged file is discarded, and the statement runs on a new one."""
        for _ in range(2):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            try:
                with closing(sqlite3.connect(self._file, timeout=60)) as db, db:
                    db.executescript(SCHEMA)
                    return statement(db).fetchall()
            except sqlite3.DatabaseError as error:
                if not getattr(error, "sqlite_errorname", "").startswith(DAMAGED):
                    raise
                logger.warning("%s is damaged (%s); its vectors will be computed again.", self._file.name, error)
                self._file.unlink(missing_ok=True)
        return []


def _with_checksum(key: bytes, vector: bytes) -> bytes:
    """Append four bytes that reveal damage inside a vector, which SQLite does not notice."""
    return vector + zlib.crc32(key + vector).to_bytes(4)


def _is_intact(key: bytes, stored: bytes | None) -> bool:
    return stored is not None and stored == _with_checksum(key, stored[:-4])


def _today() -> int:
    return int(time.time() // DAY_S)
