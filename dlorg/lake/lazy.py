"""Containers that work a value out only when it is asked for."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from functools import lru_cache
from threading import Lock
from typing import Any, TypeVar

T = TypeVar("T")


class Memo:
    """Keeps the results that were used last. Threads that want the same one wait for a single computation."""

    def __init__(self, size: int) -> None:
        self._cell = lru_cache(maxsize=size)(lambda _: (Lock(), list[Any]()))
        self._lock = Lock()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            lock, result = self._cell(key)
        with lock:
            if not result:
                result.append(compute())
            return result[0]


class LazyMapping(Mapping[str, str]):
    """Looks a key up by itself, and lists all keys only when it is iterated."""

    def __init__(self, find: Callable[[str], str | None], keys: Callable[[], Collection[str]]) -> None:
        self._find, self._keys = find, keys

    def __getitem__(self, key: str) -> str:
        if (value := self._find(key)) is None:
            raise KeyError(key)
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys())

    def __len__(self) -> int:
        return len(self._keys())
