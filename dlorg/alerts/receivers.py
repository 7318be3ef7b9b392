"""Where digests go: to the destinations of the settings, and to the owners of datasets."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from pydantic import SecretStr

from dlorg.alerts.notices import Notice
from dlorg.records.base import digest
from dlorg.settings.notify import SAVED_BLOCK, VARIABLE, NotifySettings

# Without `%` and `!`, by which an address can ask a server to pass the mail on to another domain.
ADDRESS = re.compile(r"(?<![^\s<(,;:])[A-Za-z0-9][\w.+-]{0,63}@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}(?![\w@-])", re.ASCII)
MAIL_URL = re.compile(r"(?P<server>mailtos?://[^/?]*)(?P<path>[^?]*)\??(?P<query>.*)", re.IGNORECASE)
PASSWORD = re.compile(r":[^:/@]*(?=@[^@/?]*(?:[/?]|$))|(?<=[?&])pass(?:word)?=[^&]*")
MOST_ADDRESSES = 3  # of one dataset's owner


@dataclass(frozen=True)
class Receiver:
    label: str  # for logs: which setting names it
    key: str  # for the ledger; it outlasts a change of password
    destination: str = field(repr=False)  # a URL or a saved block; empty if its variable is not set

    @property
    def is_saved_block(self) -> bool:
        return bool(SAVED_BLOCK.fullmatch(self.destination))


class Routes:
    def __init__(self, settings: NotifySettings) -> None:
        self.for_everything = _receivers("notify.to", settings.to)
        self._by_owner = {
            name.strip().casefold(): _receivers(f"notify.owners.{name}", destinations)
            for name, destinations in settings.owners.items()
        }
        self._domains = sorted(domain.casefold().lstrip("@") for domain in settings.owner_domains)
        self._mail = next(filter(None, (MAIL_URL.fullmatch(one.destination) for one in self.for_everything)), None)

    @property
    def named(self) -> list[Receiver]:
        """All the receivers that the settings name."""
        owners = (receiver for receivers in self._by_owner.values() for receiver in receivers)
        return list({receiver.key: receiver for receiver in (*owners, *self.for_everything)}.values())

    @property
    def owners_key(self) -> str:
        """A key for all owners together, which changes with the ways to reach them. Empty if there is none."""
        ways = {name: [receiver.key for receiver in receivers] for name, receivers in self._by_owner.items()}
        return f"owners {digest(ways, self._domains, bool(self._mail))}" if ways or self._mail else ""

    def of_owner(self, notice: Notice) -> list[Receiver]:
        """Return the receivers of a dataset's owner, but for those that are told of everything anyway."""
        addresses = [address.lower() for address in ADDRESS.findall(notice.addressee)][:MOST_ADDRESSES]
        names = (notice.addressee.strip().casefold(), *addresses)
        found = [receiver for name in names for receiver in self._by_owner.get(name, ())] or [
            receiver
            for address in addresses
            if notice.owner_is_trusted or address.partition("@")[2] in self._domains
            if (receiver := self._mail_to(address))
        ]
        told_anyway = {receiver.key for receiver in self.for_everything}
        return list({receiver.key: receiver for receiver in found if receiver.key not in told_anyway}.values())

    def _mail_to(self, address: str) -> Receiver | None:
        """Return the first mail server of the settings, with this address as its only recipient."""
        if not self._mail:
            return None
        options = self._mail["query"].split("&")
        recipients = [option for option in options if option.partition("=")[0].lower() in ("to", "cc", "bcc")]
        if address in re.split(r"[\s/,;=<>]+", unquote(" ".join([self._mail["path"], *recipients])).lower()):
            return None
        query = "&".join([*(option for option in options if option and option not in recipients), "to="])
        return Receiver("an owner's mail", digest(address), f"{self._mail['server']}?{query}{quote(address)}")


def _receivers(setting: str, destinations: Sequence[SecretStr]) -> list[Receiver]:
    found = {}
    for number, secret in enumerate(destinations, 1):
        written = secret.get_secret_value()
        variable = VARIABLE.fullmatch(written)
        # Of a URL only the scheme is shown, since some services have a token in place of the host.
        shown = written.partition("://")[0]
        label = f"{setting}{f' number {number}' if len(destinations) > 1 else ''} ({shown})"
        key = digest(PASSWORD.sub("", written))
        found[key] = Receiver(label, key, os.environ.get(variable[1], "").strip() if variable else written)
    return list(found.values())
