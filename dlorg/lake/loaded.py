"""One published run, with the model and index that belong to it."""

from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache
from threading import Lock
from typing import TYPE_CHECKING

from dlorg.records.catalog import Catalog
from dlorg.records.datasets import Dataset, Summary
from dlorg.records.discovery import Related
from dlorg.records.people import Upload
from dlorg.store.snapshot import Snapshot
from dlorg.store.workspace import Workspace

if TYPE_CHECKING:
    from dlorg.discovery.search import Index
    from dlorg.embed.base import Embedder
    from dlorg.llm import Llm


class LoadedSnapshot:
    """Loads each part on first use, and keeps it across people's edits."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot, previous: "LoadedSnapshot | None" = None) -> None:
        self.workspace = workspace
        self.snapshot = snapshot
        self.related = lru_cache(maxsize=20_000)(self._related)
        self._datasets: dict[str, Dataset] = {}
        self._catalogs: dict[Hashable, Catalog] = {}
        self._restricting = Lock()
        if previous and "embedder" in vars(previous) and previous.snapshot.run.embedder == snapshot.run.embedder:
            self.embedder = previous.embedder

    @cached_property
    def embedder(self) -> "Embedder":
        from dlorg.embed.load import load_embedder

        return load_embedder(self.snapshot.settings.embedder, self.workspace.models)

    @cached_property
    def describer(self) -> "Embedder":
        """For labels, which are made of texts that the run has embedded already. Queries are not kept on disk."""
        from dlorg.embed.cache import CachedEmbedder

        return CachedEmbedder(self.embedder, self.workspace.vectors)

    @cached_property
    def index(self) -> "Index":
        from dlorg.discovery.search import Index

        return Index(self.snapshot.index, self.embedder, self.snapshot.settings.search)

    @cached_property
    def paths(self) -> dict[str, str]:
        return dict(sorted(self.snapshot.paths.load().items(), key=lambda item: item[1]))

    @cached_property
    def summaries(self) -> dict[str, Summary]:
        return {summary.path: summary for summary in self.snapshot.summaries.values()}

    @cached_property
    def llm(self) -> "Llm | None":
        from dlorg.llm import connect_llm

        return connect_llm(self.snapshot.settings.llm, self.workspace.models)

    def dataset(self, path: str) -> Dataset | None:
        if path not in self._datasets and (found := self.snapshot.dataset(path)):
            self._datasets[path] = found
        return self._datasets.get(path)

    def load_datasets(self) -> None:
        """Read all of them in one go."""
        if len(self._datasets) < len(self.snapshot.paths):
            self._datasets |= {dataset.path: dataset for dataset in self.snapshot.datasets.values()}

    def has_published(self, upload: Upload) -> bool:
        reading = self.snapshot.readings.get(upload.path)
        return reading is not None and reading.checksum == upload.checksum

    def catalog_for(self, readers: Hashable, make: Callable[[], Catalog]) -> Catalog:
        """Labelling a restricted catalog is slow, so it is done once for all who see the same datasets."""
        if readers not in self._catalogs:
            with self._restricting:
                if readers not in self._catalogs:
                    self._catalogs[readers] = make()
        return self._catalogs[readers]

    def _related(self, path: str, k: int, visible: frozenset[str] | None, personal: bool) -> Related:
        return self.index.related(path, k, visible=visible, personal=personal)
