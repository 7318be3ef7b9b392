"""Keep readers' views of one run, for as long as nobody edits."""

from functools import cached_property
from threading import Lock
from typing import NamedTuple

from dlorg.lake.loaded import LoadedSnapshot
from dlorg.lake.view import View
from dlorg.records.people import Clearance
from dlorg.store.audit import revision
from dlorg.store.curated import Curation
from dlorg.store.workspace import Workspace


class Scope(NamedTuple):
    """A view, and the unfiltered state behind it. Only the view ever leaves this package."""

    view: View
    loaded: LoadedSnapshot
    curation: Curation


class Views:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._scopes: dict[Clearance, Scope] = {}
        self._curation: Curation | None = None
        self._lock = Lock()

    @cached_property
    def loaded(self) -> LoadedSnapshot:
        """The run that is published at first use. Managing users needs none."""
        return LoadedSnapshot(self.workspace, self.workspace.published())

    def newest(self) -> "Views":
        """Return these views or, if another run has been published since, that run's."""
        if self.workspace.current_id() == self.loaded.snapshot.id:
            return self
        views = Views(self.workspace)
        views.loaded = LoadedSnapshot(self.workspace, self.workspace.published(), self.loaded)
        return views

    def scope(self, clearance: Clearance) -> Scope:
        loaded = self.loaded
        with self.workspace.registry.read() as db:
            latest = revision(db)
        with self._lock:
            if self._curation is None or latest != self._curation.revision:
                self._curation, self._scopes = Curation(self.workspace.registry, self._curation), {}
            if clearance not in self._scopes:
                self._scopes[clearance] = Scope(View(loaded, self._curation, clearance), loaded, self._curation)
            return self._scopes[clearance]
