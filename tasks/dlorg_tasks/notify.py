"""Tell Prefect's automations and people of problems and recoveries."""

import logging
from collections.abc import Callable, Sequence

from prefect.events import emit_event

from dlorg.alerts.digest import Digest
from dlorg.alerts.notices import TOPICS, Notice
from dlorg.alerts.outbox import Outbox
from dlorg.alerts.receivers import Receiver
from dlorg.alerts.sending import send_due
from dlorg_tasks.base import console, in_flow, log, step

MOST_CHECKS = 50  # in an event, whose size Prefect limits


def emit_events(outbox: Outbox, lake_resource: str, location: str) -> None:
    lake = {"prefect.resource.id": lake_resource, "prefect.resource.name": location, "dlorg.lake": location}

    def emit(notice: Notice) -> None:
        payload = notice.replace(checks=notice.checks[:MOST_CHECKS]).model_dump(mode="json")
        if notice.problem == "failed" or notice.problem == "restricted":
            emit_event(notice.event, lake, payload=payload)
            return
        resource = {
            "prefect.resource.id": f"dlorg.{TOPICS[notice.problem]}.{notice.id}",
            "prefect.resource.name": notice.path,
            "dlorg.lake": location,
            **({"dlorg.owner": notice.owner} if notice.owner else {}),
        }
        emit_event(notice.event, resource, related=[lake | {"prefect.resource.role": "lake"}], payload=payload)

    outbox.emit_events(emit)


@step("Notify")
def notify(outbox: Outbox, compose: Callable[[Sequence[Notice]], Digest], is_patient: bool) -> None:
    from dlorg_tasks import blocks

    def send(receiver: Receiver, notices: Sequence[Notice]) -> None:
        blocks.send(receiver, compose(notices))

    for receiver, error in send_due(outbox, send, is_patient=is_patient).items():
        if error:
            warn(f"Could not notify {receiver.label}: {error}. Later runs and checks try again")
        else:
            log().info("Notified %s", receiver.label)


def warn(message: str) -> None:
    """Warn in the terminal and in the Prefect UI."""
    console.info(message)
    if in_flow() or not console.isEnabledFor(logging.INFO):
        log().warning(message)
