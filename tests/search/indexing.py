"""Small lakes, read and indexed by the real steps."""

import csv
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.indexes import open_index
from benchmarks.lakes import load_datasets
from dlorg.embed.cache import CachedEmbedder
from dlorg.embed.load import load_embedder
from dlorg.records.duplicates import Family, Member
from dlorg.settings.search import SearchSettings
from dlorg.sql import connect, literal, quote

VECTORS = TemporaryDirectory()


@cache
def embedder():
    return CachedEmbedder(load_embedder("minilm", Path()), Path(VECTORS.name) / "vectors.sqlite")


def read_lake(folder, files):
    """Write each file, given as its columns or as bytes, and return the datasets by path, which is their id too."""
    for path, content in files.items():
        file = folder / "lake" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            file.write_bytes(content)
            continue
        with file.open("w", newline="", encoding="utf-8") as out:
            csv.writer(out).writerows([list(content), *zip(*content.values(), strict=True)])
    datasets = {d.path: d.replace(id=d.path) for d in load_datasets(folder / "lake", folder / "cache")}
    assert datasets.keys() == files.keys()
    return datasets


def as_family(datasets, lead, *copies):
    members = tuple(Member(path=path, difference="") for path in (lead, *copies))
    family = Family(lead=lead, newest=lead, fullest=lead, members=members)
    return datasets | {path: datasets[path].replace(family=family) for path in (lead, *copies)}


def index_of(datasets, settings=None, edited=None, **reader):
    index = open_index(list(datasets.values()), embedder(), settings or SearchSettings())
    return index.reader(**{"visible": None, "personal": True} | reader).with_notes(edited or {})


def database_of(datasets):
    db = connect(threads=1)
    for dataset in datasets.values():
        if dataset.parquet:
            db.execute(f"CREATE VIEW {quote(dataset.path)} AS FROM read_parquet({literal(dataset.parquet)})")
    return db
