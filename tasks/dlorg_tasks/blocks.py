"""Send a digest through one of Prefect's notification blocks.

Left alone, the blocks that use Apprise swallow a failure, and they and their HTTP clients log the URL, which is a
secret. So they are made to raise, what they log while sending is dropped, and no error of theirs is quoted.
"""

import logging
import re
from contextvars import ContextVar

import httpx
from prefect.blocks.abstract import NotificationBlock, NotificationError
from prefect.blocks.core import Block
from prefect.blocks.notifications import AppriseNotificationBlock, CustomWebhookNotificationBlock, SlackWebhook
from prefect.settings import get_current_settings

from dlorg.alerts.digest import Digest, Markup
from dlorg.alerts.receivers import Receiver
from dlorg.alerts.sending import SendError

SLACK = re.compile(r"https://hooks\.slack(-gov)?\.com/", re.IGNORECASE)
TALKATIVE = ("apprise", "httpx", "httpcore.connection", "httpcore.http11", "urllib3.connectionpool")

_dropped: ContextVar[list[str] | None] = ContextVar("dropped", default=None)


def send(receiver: Receiver, digest: Digest) -> None:
    """Send the digest once, or raise `SendError`."""
    for name in TALKATIVE:
        logging.getLogger(name).addFilter(_drop_while_sending)
    logged: list[str] = []
    token = _dropped.set(logged)
    try:
        block = _load(receiver.destination) if receiver.is_saved_block else _make(receiver.destination, digest)
        with block.raise_on_failure():
            block.notify(digest.body(_markup_of(block)), digest.subject)  # type: ignore[unused-coroutine]
    except httpx.HTTPStatusError as error:
        raise _refusal(error.response.status_code) from None
    except httpx.TransportError as error:
        raise SendError(f"there is no connection to it ({type(error).__name__})") from None
    except (NotificationError, ValueError) as error:
        if "is not a valid URL" in str(getattr(error, "log", error)):
            raise SendError("its block allows only public web addresses", may_pass=False) from None
        if status := re.search(r"error=(\d{3})\b", " ".join(logged)):
            raise _refusal(int(status[1])) from None
        raise SendError("there is no connection to it, or it refused the login or the message") from None
    finally:
        _dropped.reset(token)


def _drop_while_sending(record: logging.LogRecord) -> bool:
    if (dropped := _dropped.get()) is not None:
        dropped.append(record.getMessage())
    return dropped is None


def _refusal(status: int) -> SendError:
    return SendError(f"it answered with status {status}", may_pass=status >= 500 or status in (408, 429))


def _load(name: str) -> NotificationBlock:
    if not get_current_settings().api.url:  # Prefect would start a server of its own
        raise SendError("there is no Prefect server to load the block from", may_pass=False)
    try:
        block = Block.load(name)
    except ValueError:
        raise SendError("the Prefect server has no usable block of that name", may_pass=False) from None
    if not isinstance(block, NotificationBlock):
        raise SendError("that is not a notification block; save a Custom Webhook, for one", may_pass=False)
    return block


def _make(url: str, digest: Digest) -> NotificationBlock:
    if not url:
        raise SendError("the variable is not set", may_pass=False)
    if SLACK.match(url):
        return SlackWebhook(url=url)
    if not url.lower().startswith(("http://", "https://")):
        return AppriseNotificationBlock(url=url)
    # The block fills in `{{ $VARIABLE }}` anywhere in its templates, so what the lake wrote is passed as a value.
    values = {"url": url, "events": digest.events(), "text": f"{digest.subject}\n\n{digest.body('chat')}"}
    template = {name: f"{{{{{name}}}}}" for name in ("subject", "text", "events")}
    return CustomWebhookNotificationBlock(name="dlorg", url="{{url}}", json_data=template, secrets=values)


def _markup_of(block: NotificationBlock) -> Markup:
    """Ask the block's service how it reads a body. A block passes that on as it is, to HTML mail too."""
    if (client := getattr(block, "_apprise_client", None)) is None:
        return "chat"
    if not len(client):
        raise SendError("its URL is not understood; docs/notifications.md has examples", may_pass=False)
    if client[0].resolve_format() == "html":
        return "html"
    return "text" if client[0].protocol == "mailto" else "chat"
