"""A collection's path, and what differs between its members as columns."""

import re
from collections.abc import Collection as Container
from collections.abc import Sequence
from functools import lru_cache

from dlorg.discovery.collections.templates import DATE, FIGURE, MONTH, Span, around
from dlorg.discovery.places import place_key, places
from dlorg.records.collections import Collection, SlotKind


def shared_ends(names: Sequence[str]) -> tuple[str, str]:
    """Return the whole words with which all the names begin, and those with which they end."""
    start = re.sub(r"[^\W_]*$", "", _common_start(names))
    end = _common_start([name[len(start) :][::-1] for name in names])
    return start, re.sub(r"[^\W_]*$", "", end)[::-1]


def _common_start(texts: Sequence[str]) -> str:
    first, last = min(texts), max(texts)
    return first[: next((at for at, char in enumerate(first) if char != last[at]), len(first))]


def pattern_of(paths: Sequence[str], spans: Sequence[tuple[Span, ...]]) -> tuple[tuple[str, ...], tuple[SlotKind, ...]]:
    """Return the text that the paths share, and the kinds of what lies between. `spans` may differ in each path."""
    texts = [[path[start:end] for start, end in own] for path, own in zip(paths, spans, strict=True)]
    fixed = around(paths[0], spans[0])
    parts, slots = [fixed[0]], []
    for values, after in zip(zip(*texts, strict=True), fixed[1:], strict=True):
        if len(set(values)) == 1:
            parts[-1] += values[0] + after
            continue
        # A date is left out whole, so that the path stays the same when a new year begins.
        start, end = ("", "") if all(map(FIGURE.fullmatch, values)) else shared_ends(values)
        parts[-1] += start
        parts.append(end + after)
        slots.append(_kind([value[len(start) : len(value) - len(end)] for value in values]))
    return tuple(parts), tuple(slots)


def differences(collection: Collection, path: str) -> tuple[str, ...] | None:
    """Return what a path has in each of the collection's slots, or None if it does not fit them."""
    found = _matcher(collection.parts, collection.slots).fullmatch(path)
    return found.groups() if found else None


def slot_columns(collection: Collection, taken: Container[str]) -> list[str]:
    """Return a name for each slot's column, such as `file_year`, that differs from the `taken` lower-case ones."""
    names: list[str] = []
    for kind in collection.slots:
        tries = (f"file_{kind}" + f"_{number}" * (number > 1) for number in range(1, len(taken) + len(names) + 2))
        names.append(next(name for name in tries if name not in taken and name not in names))
    return names


@lru_cache(maxsize=10_000)
def _matcher(parts: tuple[str, ...], slots: tuple[SlotKind, ...]) -> re.Pattern[str]:
    gaps = ("(.*?)" if kind in ("place", "name") else f"((?i:{FIGURE.pattern}))" for kind in slots)
    return re.compile("".join(re.escape(part) + next(gaps, "") for part in parts), re.DOTALL)


def _kind(values: Sequence[str]) -> SlotKind:
    if not all(map(FIGURE.fullmatch, values)):
        return "place" if 2 * sum(place_key(value) in places() for value in values) > len(values) else "name"
    if all(re.fullmatch(r"(19|20)\d\d", value) for value in values):
        return "year"
    if all(re.fullmatch(MONTH, value, re.IGNORECASE) for value in values):
        return "month"
    return "date" if all(map(DATE.search, values)) else "number"
