"""Find the tables in a JSON document, however its writer arranged them."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TextIO

from dlorg.ingest.cells import Remarks
from dlorg.ingest.json_cubes import take_cubes
from dlorg.ingest.json_records import spell
from dlorg.ingest.json_stream import JsonStream, LongList, keep_repeats
from dlorg.ingest.limits import Empty, Unreadable
from dlorg.ingest.rows import is_period

SEARCH_DEPTH = 4  # how far below the top of a document tables are looked for
NAME_KEYS = (
    "columns",
    "fields",
    "headers",
    "header",
    "column_names",
    "cols",
    "columnNames",
    "columnHeaders",
    "colnames",
)
ROW_KEYS = ("data", "rows", "values", "records")
LISTS = (list, LongList)

Records = Iterable[Any]


def find_tables(file: TextIO, file_bytes: int, remarks: Remarks) -> dict[str, Records]:
    """Return the tables of a document, by their place in it. Whatever else it holds is kept for review."""
    stream = JsonStream(file, remarks.scratch)
    if stream.accept("["):
        return {"": _without_paging(_top_list(stream), remarks)}
    document = stream.document(SEARCH_DEPTH)
    if stream.peek():
        return {"": chain([document], stream.records())}
    if not isinstance(document, dict):
        raise Unreadable("holds a single value, not a table")
    if not document:
        raise Empty("holds no values")
    if cubes := take_cubes(document, file_bytes):
        if len(cubes) == 1 and cubes[0].title:
            remarks.add_caption([cubes[0].title])
        _keep_for_review(document, remarks)
        return {cube.name: cube.records for cube in cubes}
    if (records := _by_index_or_key(document)) is not None:
        return {"": records}
    tables = list(_take_tables(document, "", SEARCH_DEPTH)) or list(_take_keyed(document, "", SEARCH_DEPTH))
    if not tables:
        return {"": [document]}
    _keep_for_review(document, remarks)
    return keep_repeats(tables)


def _keep_for_review(members: dict[str, Any], remarks: Remarks) -> None:
    if members:
        remarks.note("the members beside the list of records are kept for review")
        remarks.keep(1, "outside the table", [spell(members)])


def _top_list(stream: JsonStream) -> Iterator[Any]:
    yield from stream.items()
    if stream.peek():
        raise stream.fault('more follows the list; if each line is a record, set format = "jsonl"', stream.at)


def _without_paging(items: Iterator[Any], remarks: Remarks) -> Iterator[Any]:
    """Yield the records of a list, where it may hold one object about the page and then a list of records."""
    head = list(islice(items, 3))
    if len(head) == 2 and isinstance(head[0], dict) and isinstance(head[1], list) and _all_are(head[1], dict):
        _keep_for_review(head[0], remarks)
        head = head[1]
    yield from chain(head, items)


def _all_are(items: Records, *kinds: type) -> bool:
    """Tell whether the first items of a list, nulls aside, are of these kinds."""
    first = [item for item in islice(items, 100) if item is not None]
    return bool(first) and all(isinstance(item, kinds) for item in first)


def _is_column(value: Any) -> bool:
    return isinstance(value, LISTS) and not any(isinstance(item, dict | list) for item in islice(value, 100))


def _take_tables(document: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Records]]:
    """Yield the tables in an object and in those below it, and remove them from it."""
    yield from _take_named_rows(document, prefix)
    yield from _take_columns(document, prefix)
    for key, value in list(document.items()):
        if isinstance(value, LongList) or (isinstance(value, list) and _all_are(value, dict, list)):
            yield prefix + key, document.pop(key)
        elif isinstance(value, dict) and value and depth > 1:
            yield from _take_tables(value, f"{prefix}{key}.", depth - 1)
            if not value:
                del document[key]


def _take_named_rows(document: dict[str, Any], prefix: str) -> Iterator[tuple[str, Records]]:
    """Take a list of names beside a list of rows, with the labels of the rows if pandas saved any."""
    rows_key = next((key for key in ROW_KEYS if isinstance(document.get(key), LISTS)), "")
    if not rows_key or not (found := next(_name_lists(document, 3), None)):
        return
    holder, names_key = found
    fields, rows = holder[names_key], document[rows_key]
    if not all(isinstance(row, list) and len(row) == len(fields) for row in rows):
        return
    names = [spell(field.get("name") or field.get("id") if isinstance(field, dict) else field) for field in fields]
    del document[rows_key]
    if _all_are(fields, dict):  # objects say more than the names, so they are kept for review
        holder[names_key] = spell(fields)
    else:
        del holder[names_key]
    if isinstance(index := document.get("index"), LISTS) and len(index) == len(rows):
        del document["index"]
        if not _counts_rows(index):
            names, rows = ["index", *names], ([label, *row] for label, row in zip(index, rows, strict=True))
    yield prefix + rows_key, (keep_repeats(list(zip(names, row, strict=True))) for row in rows)


def _name_lists(document: dict[str, Any], depth: int) -> Iterator[tuple[dict[str, Any], str]]:
    """Yield each object that has a list of the columns' names, with that list's key. The nearest come first."""
    yield from ((document, key) for key in NAME_KEYS if isinstance(document.get(key), list))
    for value in document.values() if depth > 1 else ():
        if isinstance(value, dict) and not any(key in value for key in ROW_KEYS):
            yield from _name_lists(value, depth - 1)


def _counts_rows(labels: Records) -> bool:
    return all(str(label) == str(place) for place, label in enumerate(labels))


def _take_columns(document: dict[str, Any], prefix: str) -> Iterator[tuple[str, Records]]:
    """Take lists of one length, each of which is a column. Two short lists among other members are not."""
    columns = {key: value for key, value in document.items() if _is_column(value)}
    lengths = set(map(len, columns.values()))
    if len(columns) < 2 or len(lengths) > 1 or not (length := lengths.pop()):
        return
    is_series = length > 4 or (length > 2 and any(_all_are(column, str) for column in columns.values()))
    if (len(columns) == len(document) and (length > 1 or not prefix)) or (is_series and not prefix):
        for key in columns:
            del document[key]
        rows = zip(*columns.values(), strict=True)
        yield prefix.removesuffix(".") or "columns", (dict(zip(columns, row, strict=True)) for row in rows)


def _by_index_or_key(document: dict[str, Any]) -> Records | None:
    """Recognize an object for each column, whose keys number the rows, and records or figures under their keys."""
    members = list(document.values())
    if _is_by_period(document) and not any(isinstance(member, (dict, *LISTS)) for member in members):
        return ({"key": key, "value": member} for key, member in document.items())
    if len(members) < 2 or not all(isinstance(member, dict) and member for member in members):
        return None
    if any(isinstance(value, LongList) for member in members for value in member.values()):
        return None
    index = members[0].keys()
    if all(member.keys() == index for member in members) and all(key.isdecimal() for key in index):
        labelled = not _counts_rows(index)
        return (
            keep_repeats(
                [("index", key.encode())] * labelled + [(name, column[key]) for name, column in document.items()]
            )
            for key in index
        )
    if all(len(member.keys() & index) > len(index) / 2 for member in members) and not _has_lists_only(members):
        return (keep_repeats([("key", key), *member.items()]) for key, member in document.items())
    return None


def _is_by_period(members: dict[str, Any]) -> bool:
    return len(members) > 1 and all(map(is_period, members))


def _has_rows(members: dict[str, Any]) -> bool:
    return len(members) > 2 or _is_by_period(members)


def _has_lists_only(members: list[dict[str, Any]]) -> bool:
    """Tell whether one member holds columns, as where a second member with the same keys gives their units."""
    return len(members) == 2 and any(len(member) > 1 and all(map(_is_column, member.values())) for member in members)


def _take_keyed(document: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Records]]:
    """Take the members that hold records under their ids or dates."""
    for key, value in list(document.items()):
        if isinstance(value, dict) and _has_rows(value) and (records := _by_index_or_key(value)) is not None:
            del document[key]
            yield prefix + key, records
        elif isinstance(value, dict) and len(value) == 1 and depth > 1:
            yield from _take_keyed(value, f"{prefix}{key}.", depth - 1)
