"""A lake and an embedder that cost a flow run next to nothing."""

import os
import sqlite3
import time
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parent.parent.parent


class WordCounts:
    name = "word-counts"

    def embed(self, texts):
        if any("zzzz" in text.lower() for text in texts):  # gives a test the time to stop the run
            Path(os.environ.get("STALL_NOTE", "stalled")).write_text(str(os.getpid()))
            time.sleep(300)
        vectors = np.zeros((len(texts), 64))
        for vector, text in zip(vectors, texts, strict=True):
            for word in text.lower().split():
                vector[zlib.crc32(word.encode()) % 64] += 1
        return vectors


def make_lake(folder, name="lake", settings=""):
    """Write a lake and a dlorg.toml into the folder, and return the lake."""
    lake = folder / name
    lake.mkdir(parents=True)
    (lake / "fruit.csv").write_text("fruit,colour\napple,green\nplum,purple\n")
    (lake / "boats.csv").write_text("boat,harbour\nketch,east quay\nyawl,west quay\n")
    (folder / "dlorg.toml").write_text(f"embedder = 'tests.flows.tiny:WordCounts'\nwatch.settle_s = 0.2\n{settings}")
    return lake


def environment(**variables):
    return os.environ | {"PYTHONPATH": str(ROOT)} | {name: str(value) for name, value in variables.items()}


def proxied_to(address):
    """Keep a server on this machine. When a work pool is made, Prefect's asks GitHub for the kinds of workers."""
    return {"HTTPS_PROXY": address, "https_proxy": address, "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}


def recorded(query, prefect_home=None):
    """Ask the database of dlorg's own server."""
    file = Path(prefect_home or os.environ["PREFECT_HOME"], "dlorg", "prefect.db")
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as db:
        return db.execute(query).fetchall()
