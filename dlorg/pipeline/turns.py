"""One writer for a workspace at a time, and at most one like it waiting."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from filelock import BaseFileLock, Timeout

from dlorg.pipeline.context import RunContext
from dlorg.records.base import digest
from dlorg.records.runs import Request
from dlorg.store.workspace import Workspace


@contextmanager
def take_turn(request: Request, may_yield: bool, say: Callable[[str], None]) -> Iterator[RunContext | None]:
    """Wait for the workspace. With `may_yield`, give None if the same request already waits: it will do the work."""
    workspace = Workspace(request.workspace)
    workspace.create()
    writer, queue = workspace.lock(), workspace.lock(f"queue-{digest(request)}")
    if not _try(writer):
        if not _try(queue) and may_yield:
            say("The same run is already waiting, and will pick up these changes")
            yield None
            return
        say(f"Waiting for the run that is writing {workspace.root}")
        try:
            writer.acquire()
        finally:
            queue.release()
    try:
        yield RunContext.open(request)
    finally:
        writer.release()


def is_busy(workspace: Workspace, lock_name: str = "writer") -> bool:
    lock = workspace.lock(lock_name)
    free = _try(lock)
    lock.release()
    return not free


def _try(lock: BaseFileLock) -> bool:
    with suppress(Timeout):
        lock.acquire(blocking=False)
    return lock.is_locked
