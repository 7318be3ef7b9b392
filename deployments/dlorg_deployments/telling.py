"""Events and notifications for a `dlorg run` that starts no flow. Prefect is loaded only if there is news."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from dlorg.alerts import runs
from dlorg.alerts.outbox import Outbox
from dlorg.errors import DlorgError
from dlorg.records.runs import Request
from dlorg.sources.folder import locate
from dlorg_deployments.foreground import in_foreground, show_progress

OWN_FAULTS = (DlorgError, OSError, sqlite3.Error)  # of the workspace, which the next run meets and reports


@contextmanager
def telling_of_failure(outbox: Outbox, lake: str, last: Request | None) -> Iterator[None]:
    """Tell of a failure before the flow, such as an unmounted share. A lake that was never published may be a typo."""
    try:
        yield
    except Exception as error:
        with suppress(*OWN_FAULTS):
            if last and last.lake == locate(lake):
                outbox.record_failure(error, by_check=True)
                _tell(outbox, has_mark=False)
        raise


def tell_without_a_run(outbox: Outbox) -> None:
    """Tell of a late feed, a killed run or a lake that is back, and send what could not be sent before."""
    with suppress(*OWN_FAULTS):
        with outbox.ledger() as ledger:
            if not (has_mark := bool(ledger.fact(runs.UNDER_WAY))):
                runs.record_success(ledger)
        _tell(outbox, has_mark)


def _tell(outbox: Outbox, has_mark: bool) -> None:
    outbox.refresh()
    deliveries = outbox.deliveries()
    needs_server = has_mark or outbox.has_events() or any(one.receiver.is_saved_block for one in deliveries)
    if not needs_server and not deliveries:
        return
    with ExitStack() as stack:
        has_server = False
        with suppress(DlorgError):  # a URL is reached without it, and the events wait
            if needs_server:
                stack.enter_context(in_foreground())
                has_server = True
        show_progress()
        from dlorg_flows.alerting import notice_kill, tell

        if has_server:
            notice_kill(outbox)
        tell(outbox, with_events=has_server)
