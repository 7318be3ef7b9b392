"""One run in the making: its request, settings and workspace, and the run that it builds on."""

import hashlib
import time
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from dlorg.errors import DlorgError
from dlorg.pipeline.location import Location, locate
from dlorg.records.base import digest
from dlorg.records.datasets import Dataset
from dlorg.records.runs import Effort, Request
from dlorg.records.tables import Source
from dlorg.settings import DEFAULT_FILE, describe, load_settings
from dlorg.store.curated import Curation
from dlorg.store.history import recover
from dlorg.store.identity import accepted_versions
from dlorg.store.snapshot import Snapshot
from dlorg.store.workspace import Workspace

if TYPE_CHECKING:
    from dlorg.embed.cache import CachedEmbedder
    from dlorg.llm import Llm
    from dlorg.optimizer.solution import Parallel


def make_effort(method: str | None, time_limit_s: float | None, moves: int | None, seed: int | None) -> Effort:
    try:
        return Effort(method=method, time_limit_s=time_limit_s, moves=moves, seed=seed)
    except ValidationError as error:
        raise DlorgError(describe(error)) from None


def make_request(
    lake: str,
    workspace: Path,
    config: Path | None = None,
    metadata: Path | None = None,
    embedder: str | None = None,
    effort: Effort = Effort(),  # noqa: B008
) -> Request:
    """Return a request that means the same from any current folder."""
    lake, root = locate(lake), Workspace(workspace).root
    if root.is_relative_to(lake):
        raise DlorgError(f"the workspace {root} is inside the lake, to which dlorg never writes; give --workspace DIR")
    if metadata and not metadata.is_file():
        raise DlorgError(f"--metadata {metadata}: no such file")
    if config is None and DEFAULT_FILE.exists():
        config = DEFAULT_FILE
    return Request(
        lake=lake,
        workspace=root,
        config=config.resolve() if config else None,
        metadata=metadata.resolve() if metadata else None,
        embedder=_anchored(embedder, Path.cwd()) if embedder else None,
        effort=effort,
    )


def _anchored(embedder: str, folder: Path) -> str:
    kind, _, path = embedder.partition(":")
    return f"{kind}:{folder / Path(path).expanduser()}" if path and kind in ("minilm", "fasttext") else embedder


class Build:
    """Cheap to make, so that a lake can be checked for changes before anything heavy is loaded."""

    def __init__(self, request: Request) -> None:
        self.started = time.time()
        self.request = request
        self.workspace = Workspace(request.workspace)
        self.location = Location(request.lake)
        settings = load_settings(request.config)
        embedder = request.embedder or _anchored(settings.embedder, (request.config or DEFAULT_FILE).resolve().parent)
        self.settings = settings.model_copy(update={"embedder": embedder})
        self.previous = self.workspace.current()
        self.embedder: CachedEmbedder | None = None
        self.spread: Parallel | None = None  # to a cluster's workers

    def __getstate__(self) -> dict[str, object]:
        """What a worker's tasks need: they read and study files."""
        return {name: getattr(self, name) for name in ("request", "workspace", "location", "settings", "previous")}

    def begin(self, sources: list[Source]) -> None:
        """Prepare to write. The caller holds the workspace's lock."""
        # The number makes ids sort by age, also when the clock is set back.
        run_id = f"{recover(self.workspace):06d}-{datetime.now(UTC):%Y%m%d-%H%M%S}"
        self.draft = Snapshot(self.workspace.scratch / run_id, self.workspace.cache)
        self.draft.folder.mkdir()
        if self.previous and self.previous.run.request.lake != self.request.lake:
            shared = self.previous.stamps.keys() & {source.path for source in sources}
            if 2 * len(shared) < len(self.previous.stamps):
                self.previous = None  # another lake, not the old one in a new place

    @cached_property
    def effort(self) -> Effort:
        """The request's effort; one that says nothing goes on as the published run did."""
        asked = self.request.effort
        if self.previous and asked == Effort():
            return self.previous.run.request.effort
        return asked.replace(method=asked.method or "anneal", seed=asked.seed or 0)

    @cached_property
    def curation(self) -> Curation:
        """People's work as it was when the run began."""
        return Curation(self.workspace.registry)

    @cached_property
    def accepted(self) -> dict[str, str]:
        return accepted_versions(self.workspace.registry)

    @cached_property
    def recipe(self) -> str:
        settings = self.settings.model_dump(mode="json", exclude={"watch", "web", "keep_runs", "cluster"})
        metadata = hashlib.sha256(self.request.metadata.read_bytes()).hexdigest() if self.request.metadata else ""
        return digest(version("dlorg"), self.request.lake, settings, metadata, self.curation.digest, self.accepted)

    @cached_property
    def earlier(self) -> dict[str, Dataset]:
        """The published datasets, by id."""
        return {dataset.id: dataset for dataset in self.previous.datasets} if self.previous else {}

    @property
    def llm(self) -> "Llm | None":
        from dlorg.llm import connect_llm

        return connect_llm(self.settings.llm, self.workspace.models)

    def wants_search(self) -> bool:
        """Whether a whole search was asked for, beyond fitting changes into the published organization."""
        return self.request.mode != "update" or not self.previous or self.effort != self.previous.run.request.effort
