"""Read JSON records as rows. Nested objects become columns such as `address.city`; lists stay JSON text."""

import json
import secrets
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TextIO

from dlorg.ingest.cells import Cells, Remarks
from dlorg.ingest.grid import read_grid
from dlorg.ingest.json_stream import DECODER, LongList, check_size, count_items
from dlorg.ingest.limits import (
    MAX_JSON_ITEMS,
    MAX_JSON_VALUE_CHARACTERS,
    MAX_NESTING,
    TOO_DEEP,
    Empty,
    Unreadable,
    check_width,
    oversized,
)
from dlorg.ingest.rows import Row
from dlorg.ingest.staging import is_string, stage
from dlorg.settings.read import Correction

# `json.dumps` cannot write given digits as a number. They pass as a text between these marks, which no file holds.
DIGITS_MARK = secrets.token_hex(8)


def read_lines(file: TextIO, remarks: Remarks) -> Iterator[Any]:
    """Yield the records of JSON Lines; a line that is not JSON is set aside."""
    good = 0
    for number, line in enumerate(iter(lambda: file.readline(MAX_JSON_VALUE_CHARACTERS), ""), 1):
        if len(line) > MAX_JSON_ITEMS:
            check_size(len(line), count_items(line))
        if not (line := line.lstrip("\ufeff").strip()):
            continue
        try:
            record = DECODER.decode(line)
        except ValueError:
            if number > 10 + 2 * good:
                raise Unreadable('most of its lines are not JSON; if it is one document, set format = "json"') from None
            remarks.set_aside(number, "not valid JSON", [line])
        else:
            good += 1
            yield record


def spell(value: Any) -> str:
    """Return a JSON value as the text of a cell, with every digit as it was written."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, list | dict | LongList):
        _check_nesting(value)
        text = json.dumps(value, ensure_ascii=False, default=_marked_digits)
        return text.replace(f'"{DIGITS_MARK}', "").replace(f'{DIGITS_MARK}"', "")
    return "" if value is None else str(value).lower()


def _marked_digits(value: bytes | LongList) -> str:
    if isinstance(value, LongList):
        raise oversized("it")
    return f"{DIGITS_MARK}{value.decode()}{DIGITS_MARK}"


def _check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(MAX_NESTING):
        members = chain.from_iterable(item.values() if isinstance(item, dict) else item for item in level)
        if not (level := [member for member in members if isinstance(member, list | dict)]):
            return
    raise Unreadable(TOO_DEEP)


def read_records(records: Iterable[Any], correction: Correction, remarks: Remarks) -> list[Cells]:
    """Read objects, lists that are rows, or pages of objects."""
    rest = iter(records)
    if not (head := list(islice(rest, 1))):
        raise Empty("holds no records")
    items = chain(head, rest)
    if not isinstance(head[0], list):
        return [read_objects(items, remarks)]
    lists = (item if isinstance(item, list) else [item] for item in items)
    if head[0] and all(isinstance(item, dict) for item in head[0]):
        return [read_objects(chain.from_iterable(lists), remarks)]
    return [_read_lists(lists, correction, remarks)]


def _read_lists(lists: Iterable[list[Any]], correction: Correction, remarks: Remarks) -> Cells:
    last_string: dict[int, int] = {}  # for each column, the last row in which it holds one

    def rows() -> Iterator[Row]:
        for number, row in enumerate(lists, 1):
            last_string.update((place, number) for place, value in enumerate(row) if is_string(value))
            yield number, list(map(spell, row))

    cells = read_grid(rows(), correction, remarks)
    cells.strings = {place for place, number in last_string.items() if number > cells.header_end}
    return cells


def read_objects(records: Iterable[Any], remarks: Remarks) -> Cells:
    """Read objects as rows, with a column for each path to a value in any of them."""
    names: list[str] = []
    places: dict[tuple[str, ...], int] = {}
    parents: set[tuple[str, ...]] = set()
    valued: set[int] = set()
    strings: set[int] = set()

    def flatten(record: dict[str, Any], path: tuple[str, ...], row: list[str]) -> list[str]:
        if len(path) >= MAX_NESTING:
            raise Unreadable(TOO_DEEP)
        for key, value in record.items():
            inner = (*path, key)
            if isinstance(value, dict) and value:
                parents.add(inner)
                flatten(value, inner, row)
                continue
            if (place := places.get(inner)) is None:
                place = places[inner] = len(names)
                names.append(".".join(inner) or f"column{place + 1}")
                row.append("")
                check_width(len(names))
            if value is not None and value != {}:
                row[place] = spell(value)
                valued.add(place)
                if place not in strings and is_string(value):
                    strings.add(place)
        return row

    objects = (record if isinstance(record, dict) else {"value": record} for record in records)
    cells = stage((flatten(record, (), [""] * len(names)) for record in objects), names, remarks)
    for path in parents & places.keys():
        if places[path] not in valued:  # null where other records have an object: no column of its own
            names[places[path]] = ""
    if not names:
        raise Empty("holds no values")
    cells.strings = strings
    return cells
