"""Note how runs end. One that is killed cannot say so itself, so each leaves a mark while it is under way."""

from dlorg.alerts.ledger import Ledger, Problem
from dlorg.errors import DlorgError

UNDER_WAY, RUN_PAGE, LOCATION = "flow run under way", "page of the last run", "location"  # facts in the ledger
BEFORE_A_RUN = "failed before a run"  # a fact: the standing failure is a check's, and the next good check ends it
KILLED = "it was killed, or its machine stopped; a lack of memory is the usual cause"


def record_failure(ledger: Ledger, error: Exception, page: str = "", *, by_check: bool = False) -> None:
    """A check's failure adds nothing to a run's. Only dlorg's own errors are quoted, since others may quote a cell."""
    if by_check and ledger.find("failed", "") and not ledger.fact(BEFORE_A_RUN):
        return
    name = type(error).__name__
    if isinstance(error, DlorgError):
        why = str(error)
    elif isinstance(error, OSError) and error.strerror:
        why = error.strerror
    else:
        why = f"an unexpected {name}, which the run's log shows"
    ledger.record(Problem("failed", "", frozenset({name}), detail=why, link=page))
    ledger.set_fact(BEFORE_A_RUN, "yes" if by_check else "")


def record_kill(ledger: Ledger, page: str) -> None:
    ledger.record(Problem("failed", "", frozenset({"killed"}), detail=KILLED, link=page))
    ledger.set_fact(BEFORE_A_RUN, "")


def record_success(ledger: Ledger, *, by_check: bool = False) -> None:
    if not by_check or ledger.fact(BEFORE_A_RUN):
        ledger.end("failed", "")
