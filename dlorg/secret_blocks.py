"""Passwords that Prefect keeps. The library cannot reach Prefect, so `dlorg_flows` tells it how to load them."""

import time
from collections.abc import Callable

from dlorg.errors import DlorgError

KEEP_S = 300  # a password may be changed

_loaders: list[Callable[[str], str]] = []
_loaded: dict[str, tuple[str, float]] = {}  # each value, and until when it is used


def load_with(loader: Callable[[str], str]) -> None:
    _loaders[:] = [loader]


def secret_in(block: str) -> str:
    """Return a block's value. It is kept in memory, since loading it may have to start a server."""
    value, until = _loaded.get(block, ("", 0.0))
    if until <= time.time():
        if not _loaders:
            raise DlorgError(f"its password is in the Prefect block {block}; `import dlorg_flows` lets Python load it")
        value = _loaders[0](block)
        remember(block, value)
    return value


def remember(block: str, value: str) -> None:
    _loaded[block] = value, time.time() + KEEP_S


def forget(block: str) -> None:
    """Have a block loaded again when it is next needed, since the password may have been changed."""
    _loaded.pop(block, None)
