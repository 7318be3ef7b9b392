"""Tell the folders that name a subject from those that name a source, an owner or a stage, such as `exports`."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from dlorg.embed.base import Embedder, Vectors, unit
from dlorg.embed.facets import facets_of
from dlorg.embed.subjects import TOPIC, lineages
from dlorg.embed.words import plain, stems
from dlorg.records.datasets import Dataset

LEAST_TABLES, FOLDER_SAMPLE, LAKE_SAMPLE = 3, 16, 200
# Mean cosines, less the lake's mean vector: among a folder's tables, and between them and its name.
ALIKE, FITTING = 0.25, 0.08


def mark_mixed_folders(
    datasets: Sequence[Dataset], embedder: Embedder, earlier: Iterable[Dataset] = ()
) -> list[Dataset]:
    """A folder keeps its `earlier` verdict while its sample keeps its size, so that the catalog holds still."""
    samples, before = _samples(datasets), _samples(earlier)
    settled = {folder for folder, sample in samples.items() if len(before.get(folder, ())) == len(sample)}
    mixed = {folder for folder in settled if folder in before[folder][0].mixed_folders}
    large = (folder for folder, sample in samples.items() if folder and len(sample) >= LEAST_TABLES)
    if due := [folder for folder in large if folder not in settled and not _is_subject(folder)]:
        centre = _contents(samples[""], embedder).mean(axis=0)
        for folder in due:
            tables = unit(_contents(samples[folder], embedder) - centre)
            if _is_mixed(tables, unit(embedder.embed([_name(folder) or "folder"]))[0]):
                mixed.add(folder)
    return [d.replace(mixed_folders=tuple(folder for folder in d.folders if folder in mixed)) for d in datasets]


def _samples(datasets: Iterable[Dataset]) -> dict[str, list[Dataset]]:
    """By folder; the empty one stands for the lake."""
    samples: dict[str, list[Dataset]] = defaultdict(list)
    for dataset in sorted(datasets, key=lambda dataset: zlib.crc32(dataset.path.encode())):
        for folder in ("", *dataset.folders) if dataset.usable and dataset.columns else ():
            if len(samples[folder]) < (FOLDER_SAMPLE if folder else LAKE_SAMPLE):
                samples[folder].append(dataset)
    return samples


def _name(folder: str) -> str:
    return plain(folder.rpartition("/")[2])


def _is_subject(folder: str) -> bool:
    """Such a folder is trusted however little its tables show, since that is when it helps most."""
    words = stems(_name(folder))
    return any(stems(name) <= words if len(path) < TOPIC else stems(name) == words for name, path in lineages().items())


def _contents(datasets: Sequence[Dataset], embedder: Embedder) -> Vectors:
    """What the tables say without their folders. A series of files counts once."""
    outlines = dict.fromkeys(facets_of(dataset.replace(mixed_folders=dataset.folders)).outline for dataset in datasets)
    return unit(embedder.embed(list(outlines)))


def _is_mixed(tables: Vectors, name: Vectors) -> bool:
    if len(tables) < LEAST_TABLES:
        return False
    among = (tables @ tables.T)[np.triu_indices(len(tables), 1)].mean()
    return bool(among < ALIKE and (tables @ name).mean() < FITTING)
