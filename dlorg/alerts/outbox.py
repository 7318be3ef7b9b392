"""What is yet to be emitted as events, and to be sent to each receiver."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from dlorg.alerts.ledger import Ledger, Problem, Progress, open_ledger
from dlorg.alerts.notices import Notice, Wording, without_repeats
from dlorg.alerts.receivers import Receiver, Routes
from dlorg.alerts.runs import record_failure
from dlorg.alerts.survey import survey
from dlorg.errors import DamagedError, DlorgError
from dlorg.settings import load_settings
from dlorg.settings.notify import NotifySettings
from dlorg.store.snapshot import Snapshot
from dlorg.store.workspace import Workspace

EVENTS = "events"  # the key of Prefect's server, as a receiver
FIRST_PAUSE_S, LONGEST_PAUSE_S = 10, 600  # before a check tries a receiver again; it doubles with each failure


class Delivery(NamedTuple):
    receiver: Receiver
    notices: list[Notice]
    progress: Progress
    up_to: int  # the ledger's last number


class Outbox:
    def __init__(self, workspace: Workspace, config: Path | None) -> None:
        self.workspace, self._config = workspace, config

    @cached_property
    def settings(self) -> NotifySettings:
        """With a file that cannot be read nobody is told for now, and the run reports the mistake."""
        with suppress(DlorgError):
            return load_settings(self._config, only="notify").notify
        return NotifySettings()

    @cached_property
    def routes(self) -> Routes:
        return Routes(self.settings)

    def ledger(self) -> AbstractContextManager[Ledger]:
        return open_ledger(self.workspace.root / "alerts.sqlite")

    def refresh(self) -> None:
        """Enter the problems of the published run, and the feeds that are late by now."""
        with self.ledger() as ledger:
            self._join(ledger)
            if snapshot := self._published():
                survey(ledger, snapshot)

    def record_failure(self, error: Exception, page: str = "", *, by_check: bool = False) -> None:
        with self.ledger() as ledger:
            self._join(ledger)
            record_failure(ledger, error, page, by_check=by_check)

    def has_events(self) -> bool:
        with self.ledger() as ledger:
            return ledger.progress(EVENTS, joined=0).told < ledger.last_number()

    def emit_events(self, emit: Callable[[Notice], None]) -> None:
        with self.ledger() as ledger:
            progress = ledger.progress(EVENTS, joined=0)
            if problems := ledger.after(progress.told):
                for notice in without_repeats(self._wording().notices(problems).values()):
                    emit(notice)
                ledger.save(progress._replace(told=problems[-1].number))

    def deliveries(self, *, is_patient: bool = False) -> list[Delivery]:
        """Return what each receiver is due. With `is_patient`, one that failed a short while ago is left out."""
        with self.ledger() as ledger:
            last = ledger.last_number()
            cursors = [(receiver, ledger.progress(receiver.key)) for receiver in self.routes.for_everything]
            owners = ledger.progress(self.routes.owners_key) if self.routes.owners_key else None
            oldest = min([last, *(progress.told for _, progress in cursors), *([owners.told] if owners else [])])
            if oldest == last:
                return []
            problems, wording = ledger.after(oldest), self._wording()
            due = [(receiver, progress, list(filter(progress.is_due, problems))) for receiver, progress in cursors]
            found = [
                Delivery(receiver, without_repeats(wording.notices(own).values()), progress, last)
                for receiver, progress, own in due
            ]
            if owners:
                found += self._for_owners(ledger, owners, problems, wording)
            for delivery in found:
                if not delivery.notices and delivery.progress.told < last:
                    ledger.save(delivery.progress._replace(told=last))
        return [one for one in found if one.notices and not (is_patient and _is_resting(one.progress))]

    def settle(self, delivery: Delivery, error: str) -> None:
        """Note that a delivery has arrived, or why it has not."""
        failures = delivery.progress.failures + 1 if error else 0
        told = delivery.progress.told if error else delivery.up_to
        with self.ledger() as ledger:
            ledger.save(delivery.progress._replace(told=told, failures=failures, last_try=time.time(), error=error))

    def _join(self, ledger: Ledger) -> None:
        """Have new receivers join before the news, so that they hear even of a problem that ends at once."""
        for key in filter(None, (self.routes.owners_key, *(one.key for one in self.routes.for_everything))):
            ledger.progress(key)

    def _for_owners(
        self, ledger: Ledger, owners: Progress, problems: list[Problem], wording: Wording
    ) -> Iterator[Delivery]:
        """`owners` is how far every owner has been told. It moves on when none is due anything."""
        due = {problem.number: problem for problem in problems if owners.is_due(problem)}
        notices: dict[str, list[Notice]] = defaultdict(list)
        receivers: dict[str, Receiver] = {}
        for number, notice in wording.notices(list(due.values())).items():
            for receiver in self.routes.of_owner(notice):
                if ledger.progress(receiver.key, owners.joined).is_due(due[number]):
                    notices[receiver.key].append(notice)
                    receivers[receiver.key] = receiver
        if not receivers and owners.told < ledger.last_number():
            ledger.save(owners._replace(told=ledger.last_number()))
        for key, receiver in receivers.items():
            yield Delivery(receiver, without_repeats(notices[key]), ledger.progress(key), ledger.last_number())

    def _wording(self) -> Wording:
        return Wording(self.workspace, self._published(), self.settings.catalog_url)

    def _published(self) -> Snapshot | None:
        with suppress(DamagedError):  # the next run rebuilds it
            return self.workspace.current()
        return None


def _is_resting(progress: Progress) -> bool:
    pause_s = min(FIRST_PAUSE_S * 2 ** min(progress.failures - 1, 10), LONGEST_PAUSE_S)
    return progress.failures > 0 and 0 <= time.time() - progress.last_try < pause_s
