"""How jobs run side by side, whoever schedules them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from itertools import chain, islice, pairwise
from typing import Any, TypeVar

from dlorg.cores import cores

T = TypeVar("T")
R = TypeVar("R")

# parallel(function, jobs) returns [function(job) for job in jobs]. All three can be pickled.
Parallel = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]

BATCH = 250  # items for a job, since a task costs Prefect more than a small table costs us
HELD = 4_000  # items that are in memory at a time
LITTLE_WORK = 2_000_000  # bytes, for which a second job would cost more than it saves


def in_threads(function: Callable[[Any], Any], jobs: Sequence[Any]) -> list[Any]:
    """Run the jobs in threads. That uses every core if they release the GIL, or wait for other processes."""
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(function, jobs))


def two_at_a_time(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Yield the results in order. One item's work in Python fills the time in which the other's waits for a library."""
    remaining = iter(items)
    if len(first := list(islice(remaining, 2))) < 2:
        yield from map(function, first)
        return
    with ThreadPoolExecutor(2) as pool:
        started = (pool.submit(copy_context().run, function, item) for item in chain(first, remaining))
        for future, _ in pairwise(chain(started, [None])):
            assert future
            yield future.result()


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def map_in_batches(
    parallel: Parallel, function: Callable[[T], R], items: Iterable[T], size: Callable[[T], int]
) -> Iterator[tuple[T, R]]:
    """Yield each item with its result, in no fixed order. `size` gives the bytes that an item stands for."""
    for held in batched(items, HELD):
        is_little = len(held) < BATCH / 10 and sum(map(size, held)) < LITTLE_WORK
        count = 1 if is_little else min(len(held), max(2 * cores(), len(held) // BATCH))
        jobs = [held[first::count] for first in range(count)]  # strides share out a folder of large files
        yield from zip(chain(*jobs), chain(*parallel(partial(_each, function), jobs)), strict=True)


def _each(function: Callable[[T], R], batch: Sequence[T]) -> list[R]:
    return [function(item) for item in batch]
