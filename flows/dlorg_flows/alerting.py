"""Note how a run or a check went, and tell of what is new. Nothing here can fail a run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from uuid import UUID

from filelock import Timeout
from prefect import runtime
from prefect.client.orchestration import get_client
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed

from dlorg.alerts import runs
from dlorg.alerts.digest import Digest
from dlorg.alerts.notices import Notice
from dlorg.alerts.outbox import Outbox
from dlorg.alerts.sending import PATIENCE_S
from dlorg.alerts.survey import SURVEYED
from dlorg.pipeline.turns import is_busy
from dlorg.store.history import last_request
from dlorg_flows.names import lake_name, lake_resource
from dlorg_flows.server.connect import flow_run_page
from dlorg_tasks.notify import emit_events, notify, warn


@contextmanager
def alerting(outbox: Outbox, *, by_check: bool = False) -> Iterator[None]:
    """Note whether the block fails, and then tell of all that is new."""
    try:
        yield
    except Exception as error:
        if outbox.workspace.root.exists():
            with _harmless():
                outbox.record_failure(error, flow_run_page(runtime.flow_run.id), by_check=by_check)
            tell(outbox, is_patient=by_check)
        raise
    tell(outbox, is_patient=by_check)


@contextmanager
def under_way(outbox: Outbox, location: str) -> Iterator[None]:
    """Mark a run as under way, for as long as it can tell how it ends. The caller holds the workspace's lock."""
    if _record_kill(outbox):
        tell(outbox, is_patient=True)  # now, since this run may be killed in the same way
    with _harmless(), outbox.ledger() as ledger:
        ledger.set_fact(runs.LOCATION, location)
        ledger.set_fact(runs.UNDER_WAY, str(runtime.flow_run.id))
    try:
        yield
    except (Exception, KeyboardInterrupt):  # after SIGTERM the mark stays, and Prefect knows whether it was cancelled
        with _harmless(), outbox.ledger() as ledger:
            ledger.set_fact(runs.UNDER_WAY, "")
        raise
    with _harmless(), outbox.ledger() as ledger:
        ledger.set_fact(runs.UNDER_WAY, "")
        runs.record_success(ledger)
        if outbox.workspace.current_id() != ledger.fact(SURVEYED):
            ledger.set_fact(runs.RUN_PAGE, flow_run_page(runtime.flow_run.id))


def note_check(outbox: Outbox, location: str, has_listed: bool) -> None:
    """Note that a check has passed, and whether a run has been killed since the last one."""
    notice_kill(outbox)
    with _harmless(), outbox.ledger() as ledger:
        ledger.set_fact(runs.LOCATION, location)
        if has_listed:
            runs.record_success(ledger, by_check=True)


def notice_kill(outbox: Outbox) -> None:
    with _harmless(), outbox.ledger() as ledger:
        if not ledger.fact(runs.UNDER_WAY):
            return
    with suppress(Timeout), outbox.workspace.lock().acquire(blocking=False):
        _record_kill(outbox)


def tell(outbox: Outbox, *, is_patient: bool = False, with_events: bool = True) -> None:
    """Emit the events and send the digests that are due. With `is_patient`, nothing is waited for or tried twice."""
    with _harmless():
        if not is_patient or not is_busy(outbox.workspace):  # a run tells of its own results, with a link to its page
            outbox.refresh()
    with _harmless(), suppress(Timeout), outbox.workspace.lock("alerts").acquire(0 if is_patient else 2 * PATIENCE_S):
        with outbox.ledger() as ledger:
            location, page = ledger.fact(runs.LOCATION), ledger.fact(runs.RUN_PAGE)
        if not location:  # no run has begun since the ledger was made
            location = last.location if (last := last_request(outbox.workspace)) else str(outbox.workspace.root)
        if with_events:
            with _harmless():
                emit_events(outbox, lake_resource(location), location)

        def compose(notices: Sequence[Notice]) -> Digest:
            is_published = any(notice.problem != "failed" for notice in notices)
            links = [("Run", page), ("Report", str(outbox.workspace.report))] if is_published else []
            footer = [*links, ("Workspace", str(outbox.workspace.root))]
            return Digest(lake_name(location), notices, [(label, place) for label, place in footer if place])

        if outbox.deliveries(is_patient=is_patient):
            notify(outbox, compose, is_patient)


def _record_kill(outbox: Outbox) -> bool:
    """Record a run that left its mark and was not cancelled. The caller holds the workspace's lock."""
    with _harmless(), outbox.ledger() as ledger:
        if flow_run := ledger.fact(runs.UNDER_WAY):
            ledger.set_fact(runs.UNDER_WAY, "")
            if not _was_cancelled(UUID(flow_run)):
                runs.record_kill(ledger, flow_run_page(flow_run))
                return True
    return False


def _was_cancelled(flow_run: UUID) -> bool:
    """Ask Prefect. A flow run that it still takes for running is marked as crashed."""
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):
        state = client.read_flow_run(flow_run).state
        if state and state.is_running():
            client.set_flow_run_state(flow_run, Crashed(message="Its process has ended without a word."), force=True)
        return state is not None and (state.is_cancelled() or state.is_cancelling())
    return False


@contextmanager
def _harmless() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        warn(f"Events and notifications are held up by {type(error).__name__}; the next run or check tries again")
