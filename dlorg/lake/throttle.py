"""Limit guesses at passwords."""

import ipaddress
import time
from collections import deque
from threading import Lock

from dlorg.errors import ThrottledError

WINDOW_S, TRIES_PER_ACCOUNT, TRIES_PER_ADDRESS = 300, 5, 30


class Throttle:
    """An attempt counts before it is checked, so parallel ones gain nothing."""

    def __init__(self) -> None:
        self._attempts: deque[tuple[float, str, str]] = deque()
        self._lock = Lock()

    def attempt(self, account: str, address: str) -> None:
        now = time.monotonic()
        with self._lock:
            while self._attempts and self._attempts[0][0] < now - WINDOW_S:
                self._attempts.popleft()
            for_account = sum(account == other for _, other, _ in self._attempts)
            from_address = 0 if _is_shared(address) else sum(address == other for _, _, other in self._attempts)
            if for_account >= TRIES_PER_ACCOUNT or from_address >= TRIES_PER_ADDRESS:
                raise ThrottledError(f"too many failed logins; try again in {WINDOW_S // 60} minutes")
            self._attempts.append((now, account, address))

    def forgive(self, account: str) -> None:
        with self._lock:
            self._attempts = deque(attempt for attempt in self._attempts if attempt[1] != account)


def _is_shared(address: str) -> bool:
    """Tell whether everybody may come from this address, as behind a proxy that does not name its clients."""
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return True
