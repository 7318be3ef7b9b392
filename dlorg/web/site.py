"""What a serving process keeps between requests, and the work that it does beside them."""

import logging
import math
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from weakref import WeakSet

from dlorg.errors import DlorgError
from dlorg.lake import EVERYTHING, Views
from dlorg.lake.loaded import LoadedSnapshot
from dlorg.lake.view import View
from dlorg.records.base import digest
from dlorg.records.people import Clearance, User
from dlorg.settings.web import WebSettings
from dlorg.store.accounts import Accounts
from dlorg.store.workspace import Workspace
from dlorg.web.graph import relate, unfold_catalog
from dlorg.web.guards import Throttle
from dlorg.web.sandbox import Sandbox

logger = logging.getLogger(__name__)

POLL_S = 0.5
GUEST = User(name="guest")


class Site:
    """`reorganize` runs the pipeline, and returns whether that succeeded."""

    def __init__(self, workspace: Workspace, settings: WebSettings, reorganize: Callable[[], bool]) -> None:
        self.workspace, self.settings = workspace, settings
        self.accounts = Accounts(workspace.registry)
        self.throttle = Throttle()
        self.sandbox = Sandbox(settings)
        self.setup_token = secrets.token_urlsafe(24)
        self.cookie = f"dlorg_{digest(workspace.root)[:8]}"  # ports of one host share their cookies
        self.run_failed = False
        self._reorganize = reorganize
        self._warm: WeakSet[View] = WeakSet()
        self._views = Views(LoadedSnapshot(workspace, workspace.published()))
        view = self.view(EVERYTHING)
        uploads = view.curation.uploads
        # The uploads and the edits that a run was last asked to publish.
        self._uploads = uploads if all(map(view.loaded.has_published, uploads)) else None
        self._edits = self._latest_edits = view.curation.digest
        self._edited_at = -math.inf

    def clearance(self, user: User) -> Clearance:
        if user.may("administrator"):
            return EVERYTHING
        return Clearance(frozenset(user.teams), personal=user.may("editor") or not self.settings.mask_personal)

    def view(self, clearance: Clearance) -> View:
        return self._views.get(clearance)

    def warm_up(self) -> None:
        """Take up new runs, edits and users before a visitor has to wait for that.

        Requests are answered from the old run until the new one is loaded.
        """
        views = self._views
        if self.workspace.current_id() != views.loaded.snapshot.id:
            views = Views(LoadedSnapshot(self.workspace, self.workspace.published(), views.loaded))
        visitors = [*self.accounts.users(), *[GUEST] * self.settings.guests]
        try:
            for view in {*map(views.get, {EVERYTHING, *map(self.clearance, visitors)})}.difference(self._warm):
                self._warm.add(view)
                _ = view.groups, view.search("table", 1), relate(view, unfold_catalog(view, (), set()))
        finally:
            self._views = views

    def reorganize_if_due(self) -> None:
        """An upload starts a run at once. Edits show without one, so they wait for a quiet moment and share it."""
        curation = self.view(EVERYTHING).curation
        if curation.digest != self._latest_edits:
            self._latest_edits, self._edited_at = curation.digest, time.monotonic()
        is_quiet = time.monotonic() - self._edited_at >= self.settings.reorganize_after_s
        if curation.uploads != self._uploads or (curation.digest != self._edits and is_quiet):
            self._uploads, self._edits = curation.uploads, curation.digest
            self.run_failed = not self._reorganize()

    @contextmanager
    def working(self) -> Iterator[None]:
        stop = Event()
        for job in (self.warm_up, self.reorganize_if_due):
            Thread(target=_repeat, args=(job, stop), daemon=True).start()
        try:
            yield
        finally:
            stop.set()
            self.sandbox.close()


def _repeat(job: Callable[[], None], stop: Event) -> None:
    last_problem = ""
    while not stop.wait(POLL_S):
        try:
            job()
            last_problem = ""
        except Exception as error:  # the thread must outlive a full disk or a deleted snapshot
            if str(error) != last_problem:
                logger.warning("%s", error, exc_info=not isinstance(error, DlorgError))
            last_problem = str(error)
