"""What a serving process keeps between requests, and the work that it does beside them."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from dlorg.errors import DlorgError
from dlorg.lake.access import Access
from dlorg.lake.gateway import Gateway
from dlorg.web.graph import relate, unfold_catalog

logger = logging.getLogger(__name__)

POLL_S = 0.5


class Site:
    """`reorganize` runs the pipeline, and returns whether that succeeded."""

    def __init__(self, gateway: Gateway, reorganize: Callable[[], bool]) -> None:
        self.gateway, self.settings = gateway, gateway.settings
        self.cookie = f"dlorg_{gateway.key}"  # ports of one host share their cookies
        self.logged_out_cookie = f"{self.cookie}_out"
        self.run_failed = False
        self._reorganize = reorganize
        backlog = gateway.backlog()
        # The uploads and the edits that a run was last asked to publish.
        self._uploads = backlog.uploads if backlog.uploads_published else None
        self._edits = self._latest_edits = backlog.edits
        self._edited_at = -math.inf

    def warm_up(self) -> None:
        """Take up new runs, edits and users before a visitor has to wait for that."""
        self.gateway.warm_up(_prepare)

    def reorganize_if_due(self) -> None:
        """An upload starts a run at once. Edits show without one, so they wait for a quiet moment and share it."""
        uploads, edits, _ = self.gateway.backlog()
        if edits != self._latest_edits:
            self._latest_edits, self._edited_at = edits, time.monotonic()
        is_quiet = time.monotonic() - self._edited_at >= self.settings.reorganize_after_s
        if uploads != self._uploads or (edits != self._edits and is_quiet):
            self._uploads, self._edits = uploads, edits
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
            self.gateway.close()


def _prepare(access: Access) -> None:
    view = access.view
    _ = access.attention.ids
    _ = view.groups, view.rows, view.search("table", 1), relate(view, unfold_catalog(view, (), set()))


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
