"""The documents of a run, and the questions about the lake that matching asks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from dlorg.documentation.names import NAMED_SOURCES, folders_above, stem_key
from dlorg.documentation.placing import NEAR, Address, Placed
from dlorg.records.datasets import Dataset
from dlorg.store.snapshot import Snapshot

DOCUMENTS = "documents"  # the records of documents, and the lookup from `Placed.lookup_keys` to their ids
DOCUMENTED = "documented"  # what they say of each table, and the lookup from what that depends on to the tables
FEW_FILES = 80  # in a folder whose README may describe them all without naming any
MOST_DOCUMENTS = 200  # that are tried for one key
PAGE = 5_000


class Registered:
    """It keeps its answers, so make a new one after the documents or the tables have changed."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.document = lru_cache(maxsize=2 * MOST_DOCUMENTS)(snapshot.records(DOCUMENTS, Placed).__getitem__)
        self.few_tables = lru_cache(maxsize=100)(self._few_tables)
        self._ids = lru_cache(maxsize=10_000)(lambda key: snapshot.lookup(DOCUMENTS).ids(key, MOST_DOCUMENTS))
        self._by_name = lru_cache(maxsize=8)(self._paths_by_name)

    def documents(self, keys: Iterable[str]) -> list[Placed]:
        """Return the documents that have any of these keys, in order of path."""
        ids = {found for key in keys for found in self._ids(key)}
        return sorted(map(self.document, ids), key=lambda placed: (len(placed.path), placed.path))

    def has_documents(self, keys: Iterable[str]) -> bool:
        return any(map(self._ids, keys))

    def is_table(self, dataset: Dataset) -> bool:
        """Return whether a dataset has rows, and they are not those of a codebook."""
        return dataset.has_rows and not (dataset.table.document and self._is_codebook(dataset.id))

    def paths_meant_by(self, placed: Placed) -> Iterator[str]:
        """Yield the paths of the tables that a document names, or may know by their columns."""
        for key in set(placed.lookup_keys()):
            kind, _, place = key.partition(" ")
            if kind == "file":
                yield from self.snapshot.paths.many(self.snapshot.ids_in([place])).values()
            elif kind == "name":
                folder, _, name = place.rpartition("|")
                yield from self._by_name(folder).get(name, ())
            elif kind in ("readme", "near") and (placed.lists or placed.patterns):
                paths = self.paths_under(place)
                yield from (path for path in paths if place in folders_above(Address.of(path).source)[:NEAR])

    def paths_under(self, folder: str, page: int = PAGE) -> Iterator[str]:
        """Yield the paths of the datasets in a folder or below it, without loading any."""
        start = first = f"path {folder.removesuffix(NAMED_SOURCES)}/" if folder else "path "
        skipped = 0
        while keys := self.snapshot.lookup("datasets").keys_from(first, page)[skipped:]:
            for key in keys:
                if not key.startswith(start):
                    return
                if folder or not key.startswith("path /"):  # uploads and plug-ins are not in the lake
                    yield key.removeprefix("path ")
            first, skipped = keys[-1], 1

    def tables_named(self, folder: str, name: str) -> list[Dataset]:
        """Return the tables of a name, in a folder or below it."""
        return self._tables(self._by_name(folder).get(stem_key(name), [])[:MOST_DOCUMENTS])

    def _few_tables(self, folder: str) -> list[Dataset] | None:
        """Return the tables in a folder or below it, or None if it has many files."""
        paths = [path for path, _ in zip(self.paths_under(folder, FEW_FILES + 2), range(FEW_FILES + 1), strict=False)]
        return self._tables(paths) if len(paths) <= FEW_FILES else None

    def _tables(self, paths: list[str]) -> list[Dataset]:
        ids = self.snapshot.lookup("datasets").find(f"path {path}" for path in paths).values()
        found = (dataset for _, dataset in self.snapshot.brief_datasets.stream(key for [key] in ids))
        return sorted(filter(self.is_table, found), key=lambda dataset: dataset.path)

    def _is_codebook(self, dataset_id: str) -> bool:
        return self.document(dataset_id).document.is_descriptor == "yes"

    def _paths_by_name(self, folder: str) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.paths_under(folder):
            for name in Address.of(path).names:
                found[name].append(path)
        return found
