"""Passwords that Prefect keeps. The library cannot reach Prefect, so `dlorg_flows` tells it how to load them."""

from collections.abc import Callable

from dlorg.errors import DlorgError

_loaders: list[Callable[[str], str]] = []
_loaded: dict[str, str] = {}


def load_with(loader: Callable[[str], str]) -> None:
    _loaders[:] = [loader]


def secret_in(block: str) -> str:
    """Return a block's value. It is kept in memory, since loading it may have to start a server."""
    if block not in _loaded:
        if not _loaders:
            raise DlorgError(f"its password is in the Prefect block {block}; `import dlorg_flows` lets Python load it")
        _loaded[block] = _loaders[0](block)
    return _loaded[block]


def forget(block: str) -> None:
    """Have a block loaded again when it is next needed, since the password may have been changed."""
    _loaded.pop(block, None)
