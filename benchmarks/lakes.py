"""Read and profile a lake for the benchmarks, without the flow around it."""

import hashlib
from pathlib import Path

import fsspec
from filelock import FileLock
from pydantic import TypeAdapter

from dlorg.ingest import read
from dlorg.ingest.scan import scan
from dlorg.quality import profile
from dlorg.records.datasets import Dataset
from dlorg.records.tables import FileSet
from dlorg.settings.read import ReadSettings

DATASETS = TypeAdapter(list[Dataset])


def load_datasets(lake: Path, cache_folder: Path) -> list[Dataset]:
    """Return the lake's usable datasets. The cache serves until the version of reading or profiling changes."""
    lake = lake.resolve()
    key = hashlib.sha256(f"{lake} {read.VERSION} {profile.VERSION}".encode()).hexdigest()[:12]
    folder = cache_folder.resolve() / key
    folder.mkdir(parents=True, exist_ok=True)
    listing = folder / "datasets.json"
    with FileLock(folder / "lock"):
        if not listing.exists():
            sources = scan(fsspec.filesystem("file"), str(lake), ReadSettings())
            datasets = [
                dataset
                for number, source in enumerate(sources)
                if not source.problem
                for dataset in read_datasets(lake, source, folder / str(number))
            ]
            listing.write_bytes(DATASETS.dump_json(datasets))
    return DATASETS.validate_json(listing.read_bytes())


def read_datasets(lake: Path, source: FileSet, out: Path) -> list[Dataset]:
    out.mkdir(exist_ok=True)
    checksum = hashlib.sha256(b"".join((lake / file.path).read_bytes() for file in source.files)).hexdigest()
    datasets = []
    for table in read.read_source(lake / source.path, source.path, out, ReadSettings()):
        path = f"{source.path}#{table.part}" if table.part else source.path
        if table.status == "ok":
            datasets.append(
                Dataset(
                    id=hashlib.sha256(path.encode()).hexdigest()[:16],
                    path=path,
                    source=source.path,
                    size=sum(file.size for file in source.files),
                    modified=max(file.modified for file in source.files),
                    checksum=checksum,
                    table=table,
                    folder=out,
                    profile=profile.profile_table(out / table.parquet, table) if table.parquet else None,
                )
            )
    return datasets
