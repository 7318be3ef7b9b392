"""Hand digests to their receivers, within a fixed time, whatever these do."""

import threading
import time
from collections.abc import Callable, Sequence
from contextvars import copy_context
from functools import partial

from dlorg.alerts.notices import Notice
from dlorg.alerts.outbox import Delivery, Outbox
from dlorg.alerts.receivers import Receiver

PATIENCE_S = 10  # for all receivers and tries together
PAUSES_S = (0.5, 1.5)  # between a run's tries
AT_ONCE = 8
NO_ANSWER = "it did not answer in time"


class SendError(Exception):
    """A message did not arrive. The text holds no part of a URL, and nothing that the receiver wrote."""

    def __init__(self, why: str, *, may_pass: bool = True) -> None:
        super().__init__(why)
        self.may_pass = may_pass


Send = Callable[[Receiver, Sequence[Notice]], None]


def send_due(outbox: Outbox, send: Send, *, is_patient: bool = False) -> dict[Receiver, str]:
    """Send each receiver its digest, and return for each that was tried why it failed, or an empty text.

    Each try is worded anew, so a restriction that was set meanwhile holds. With `is_patient` there is only one.
    """
    deadline = time.monotonic() + PATIENCE_S
    pauses = list(() if is_patient else PAUSES_S)
    outcomes: dict[Receiver, SendError | None] = {}
    tried: set[Receiver] = set()  # in this round
    while time.monotonic() < deadline:
        due = sorted(outbox.deliveries(is_patient=is_patient), key=lambda delivery: delivery.progress.failures)
        if batch := [delivery for delivery in due if delivery.receiver not in tried][:AT_ONCE]:
            for delivery, error in zip(batch, _send_batch(batch, send, deadline), strict=True):
                outbox.settle(delivery, str(error or ""))
                outcomes[delivery.receiver] = error
                tried.add(delivery.receiver)
            continue
        again = {receiver for receiver, error in outcomes.items() if error and error.may_pass}
        if not pauses or not any(delivery.receiver in again for delivery in due):
            break
        time.sleep(pauses.pop(0))
        tried -= again
    return {receiver: str(error or "") for receiver, error in outcomes.items()}


def _send_batch(batch: Sequence[Delivery], send: Send, deadline: float) -> list[SendError | None]:
    return try_all([partial(send, delivery.receiver, delivery.notices) for delivery in batch], deadline)


def try_all(calls: Sequence[Callable[[], None]], deadline: float) -> list[SendError | None]:
    """Make the calls side by side, and return how each failed. One that hangs is left behind in its daemon thread."""
    errors: list[SendError | None] = [SendError(NO_ANSWER, may_pass=False)] * len(calls)

    def attempt(place: int) -> None:
        try:
            calls[place]()
            errors[place] = None
        except SendError as error:
            errors[place] = error
        except Exception as error:  # its text may quote the URL
            errors[place] = SendError(f"sending raised {type(error).__name__}")

    threads = [threading.Thread(target=copy_context().run, args=(attempt, n), daemon=True) for n in range(len(calls))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    return list(errors)
