"""One published run, with the model and index that belong to it."""

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from dlorg.lake.groups import Census, take_census
from dlorg.lake.lazy import Memo
from dlorg.records.people import Upload
from dlorg.store.snapshot import Snapshot
from dlorg.store.workspace import Workspace

if TYPE_CHECKING:
    from dlorg.discovery.search import Index
    from dlorg.embed.base import Embedder
    from dlorg.llm import Llm

DATASETS_KEPT = 2_000


class LoadedSnapshot:
    """Loads each part on first use, and keeps it across people's edits. Nothing here is filtered for a reader."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot, previous: "LoadedSnapshot | None" = None) -> None:
        self.workspace = workspace
        self.snapshot = snapshot
        self.dataset = lru_cache(maxsize=DATASETS_KEPT)(snapshot.datasets.__getitem__)
        self.open_run, self.restricted_runs, self.placed_names = Memo(2), Memo(2), Memo(2)
        self.comparisons, self.verdicts = Memo(64), Memo(64)  # of versions, and of suites that no run judged
        self.flagged, self.late_feeds, self.recent_changes = Memo(1), Memo(1), Memo(1)
        if previous and "embedder" in vars(previous) and previous.snapshot.run.embedder == snapshot.run.embedder:
            self.embedder = previous.embedder

    @cached_property
    def embedder(self) -> "Embedder":
        from dlorg.embed.load import load_embedder

        return load_embedder(self.snapshot.settings.embedder, self.workspace.models)

    @cached_property
    def describer(self) -> "Embedder":
        """Embeds for labels, whose texts the run has embedded already. Queries are not kept on disk."""
        from dlorg.embed.cache import CachedEmbedder

        return CachedEmbedder(self.embedder, self.workspace.vectors)

    @cached_property
    def index(self) -> "Index":
        from dlorg.discovery.search import Index

        return Index(self.snapshot.index, self.workspace.cache.root, self.embedder, self.snapshot.settings.search)

    @cached_property
    def llm(self) -> "Llm | None":
        from dlorg.llm import connect_llm

        return connect_llm(self.snapshot.settings.llm, self.workspace.models)

    @cached_property
    def paths(self) -> dict[str, str]:
        """Every dataset's path by its id, in the order of the paths."""
        return dict(sorted(self.snapshot.paths.load().items(), key=lambda entry: entry[1]))

    @cached_property
    def ids(self) -> dict[str, str]:
        return {path: key for key, path in self.paths.items()}

    def path_of(self, dataset_id: str) -> str | None:
        """Look one path up, without loading all for it."""
        return (self.paths if "paths" in vars(self) else self.snapshot.paths).get(dataset_id)

    def id_of(self, path: str) -> str | None:
        return self.ids.get(path) if "paths" in vars(self) else self.snapshot.id_of(path)

    @cached_property
    def census(self) -> Census:
        return take_census(self.snapshot.summaries.values())

    @cached_property
    def families(self) -> dict[str, list[str]]:
        """The ids of each family's members, by its lead's path."""
        families: dict[str, list[str]] = {}
        for member in self.snapshot.family_members():
            assert member.family
            families.setdefault(member.family.lead, []).append(member.id)
        return families

    def has_published(self, upload: Upload) -> bool:
        reading = self.snapshot.readings.get(upload.path)
        return reading is not None and reading.checksum == upload.checksum
