"""What a run is asked to do, and the state of the workspace from which it starts."""

import hashlib
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from dlorg.errors import DamagedError, DlorgError
from dlorg.records.base import digest
from dlorg.records.runs import Effort, Request
from dlorg.settings import AUTOMATIC, DEFAULT_FILE, Settings, describe, load_settings
from dlorg.sources.folder import locate
from dlorg.sources.load import Sources, check_places
from dlorg.store.curated import Curation
from dlorg.store.history import last_request
from dlorg.store.identity import accepted_versions
from dlorg.store.snapshot import Snapshot
from dlorg.store.workspace import Workspace

# The settings that have no bearing on what a run publishes.
OPERATION = {"watch", "web", "keep_runs", "cluster"}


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
    *,
    inherit: bool = False,
) -> Request:
    """Return a request that means the same from any current folder.

    With `inherit`, a request that names no metadata file or embedder takes those of the published run.
    """
    lake, root = locate(lake), Workspace(workspace).root
    if inherit and (last := last_request(Workspace(root))) and last.lake == lake:
        metadata = metadata or (last.metadata if last.metadata and last.metadata.is_file() else None)
        embedder = embedder or last.embedder
    if metadata and not metadata.is_file():
        raise DlorgError(f"--metadata {metadata}: no such file")
    if config is None and DEFAULT_FILE.exists():
        config = DEFAULT_FILE
    check_places(lake, root, load_settings(config))
    return Request(
        lake=lake,
        workspace=root,
        config=config.resolve() if config else None,
        metadata=metadata.resolve() if metadata else None,
        embedder=_anchored(embedder, Path.cwd()) if embedder else None,
        effort=effort,
    )


def _anchored(embedder: str, folder: Path) -> str:
    """Make the path in an embedder's name absolute."""
    kind, _, path = embedder.partition(":")
    is_path = path and kind in ("minilm", "fasttext", "sentence-transformers")
    return f"{kind}:{folder / Path(path).expanduser()}" if is_path else embedder


@dataclass(frozen=True)
class RunContext:
    """It is cheap to make, so that a lake can be checked for changes before anything heavy is loaded."""

    request: Request
    workspace: Workspace
    settings: Settings
    previous: Snapshot | None  # the published run
    started: float

    @classmethod
    def open(cls, request: Request) -> Self:
        started, workspace, settings = time.time(), Workspace(request.workspace), load_settings(request.config)
        embedder = request.embedder or _anchored(settings.embedder, (request.config or DEFAULT_FILE).resolve().parent)
        settings = settings.model_copy(update={"embedder": embedder})
        with suppress(DamagedError):  # the run then starts from nothing
            if request.mode == "fresh":
                workspace.database.verify()
            if (previous := workspace.current()) and previous.run:
                return cls(request, workspace, settings, previous, started)
        return cls(request, workspace, settings, None, started)

    @cached_property
    def sources(self) -> Sources:
        return Sources(self.request.lake, self.workspace, self.settings)

    @cached_property
    def effort(self) -> Effort:
        """The request's effort. One that says nothing anneals with the limits and seed of the published run."""
        asked = self.request.effort
        if self.previous and asked == Effort() and self.previous.run.request.effort.method == "anneal":
            return self.previous.run.request.effort
        return asked.replace(method=asked.method or "anneal", seed=asked.seed or 0)

    @property
    def wants_search(self) -> bool:
        """Whether a whole search was asked for, beyond fitting changes into the published catalog."""
        return self.request.mode != "update" or not self.previous or self.effort != self.previous.run.request.effort

    @cached_property
    def curation(self) -> Curation:
        """People's work as it was when the run began."""
        return Curation(self.workspace.registry)

    @cached_property
    def accepted(self) -> dict[str, str]:
        return accepted_versions(self.workspace.registry)

    @cached_property
    def settings_digest(self) -> str:
        """A digest of what bears on every dataset."""
        return digest(version("dlorg"), self.request.lake, self.settings.model_dump(mode="json", exclude=OPERATION))

    @cached_property
    def metadata_digest(self) -> str:
        return hashlib.sha256(self.request.metadata.read_bytes()).hexdigest() if self.request.metadata else ""

    @cached_property
    def recipe(self) -> str:
        """A digest of all that decides the result, besides the sources' items and the effort."""
        # Installing the extra `models` is news for a lake that was waiting for it.
        has_models = self.settings.embedder == AUTOMATIC and find_spec("sentence_transformers") is not None
        return digest(self.settings_digest, self.metadata_digest, self.curation.digest, self.accepted, has_models)
