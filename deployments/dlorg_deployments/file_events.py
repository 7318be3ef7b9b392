"""Start a run as soon as files in a local lake or a named folder have changed and settled.

The scheduled check still finds what the system does not report, such as another machine's writes to a share, and it
alone looks at URLs and databases.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from pathlib import Path
from uuid import UUID

import watchfiles

from dlorg.errors import DlorgError
from dlorg.pipeline.context import RunContext, make_request
from dlorg.pipeline.turns import is_busy
from dlorg.pipeline.watching import FILE_EVENTS, PATIENCE_S, look
from dlorg.records.runs import Request
from dlorg.settings import load_settings
from dlorg.store.workspace import Workspace
from dlorg_deployments.standby import Standby

TICK_MS = 50
HEAD_START = 1 / 3  # of `settle_s`; the run gets under way meanwhile, and itself waits for the rest

log = logging.getLogger("prefect.dlorg")


@contextmanager
def following_file_events(request: Request, settle_s: float, deployment: UUID) -> Iterator[None]:
    """Bring the catalog up to date now, and after each change, by flow runs of the deployment."""
    follower = Follower(request, settle_s, deployment)
    thread = threading.Thread(target=copy_context().run, args=[follower.follow])  # Prefect's settings are in there
    thread.start()
    try:
        yield
    finally:
        follower.stopping.set()
        thread.join()


class Follower:
    def __init__(self, request: Request, settle_s: float, deployment: UUID) -> None:
        self.stopping = threading.Event()
        self._request, self._deployment = request, deployment
        self._quiet_s = settle_s * (1 - HEAD_START)
        self._workspace = Workspace(request.workspace)
        self._workspace.create()
        folders = load_settings(request.config).folders(request.lake).values()
        self._folders = [folder for folder in folders if "://" not in folder and Path(folder).is_dir()]
        self._standby = Standby(request)
        self._is_pending = True  # the lake is to be looked at, once it has settled

    def follow(self) -> None:
        # The check leaves a change to us while we hold this; its own run would start seconds later.
        claim = self._workspace.lock(FILE_EVENTS)
        first_event = last_event = float("-inf")  # the first look is due at once
        is_first = True
        try:
            for has_changed in self._ticks():
                now = time.monotonic()
                if has_changed:
                    first_event = first_event if self._is_pending else now
                    last_event, self._is_pending = now, True
                if self._is_pending and not claim.is_locked:
                    claim.acquire()
                is_quiet = now > min(last_event, first_event + PATIENCE_S) + self._quiet_s
                if self._is_pending and is_quiet and not is_busy(self._workspace):
                    self._run_if_due(insist=is_first)
                    self._is_pending = is_first = False
                    claim.release()
        finally:
            claim.release()
            self._standby.stop()

    def _ticks(self) -> Iterator[bool]:
        """Yield, many times a second, whether files have changed. Events that come in between are kept."""
        folders = self._folders

        def is_visible(_: object, path: str) -> bool:
            inside = (Path(path).relative_to(folder) for folder in folders if Path(path).is_relative_to(folder))
            return not any(part.startswith(".") for relative in inside for part in relative.parts)

        if folders:
            try:
                # With no filter here, a busy hidden file cannot hold back the ticks.
                for changes in watchfiles.watch(
                    *folders,
                    watch_filter=None,
                    debounce=TICK_MS,
                    step=TICK_MS,
                    rust_timeout=TICK_MS,
                    yield_on_timeout=True,
                    stop_event=self.stopping,
                    ignore_permission_denied=True,
                ):
                    yield any(is_visible(*change) for change in changes)
            except (OSError, RuntimeError) as error:  # such as the system's limit on watched folders
                log.error("No file events for %s (%s); the scheduled check goes on", ", ".join(folders), error)
        while self._is_pending and not self.stopping.wait(TICK_MS / 1000):
            yield False

    def _run_if_due(self, insist: bool) -> None:
        asked = self._request
        try:
            request = make_request(
                asked.lake, asked.workspace, asked.config, asked.metadata, asked.embedder, inherit=True
            )
            if not look(RunContext.open(request), insist, wait=False).due:
                return
        except (DlorgError, OSError):
            return  # the next check fails in the same way, where the UI shows it
        try:
            self._standby.execute(self._deployment, self.stopping)
        except Exception:
            log.exception("A run could not be started; the scheduled check goes on")
        self._standby.stop()
        if not self.stopping.is_set():
            self._standby = Standby(asked)
