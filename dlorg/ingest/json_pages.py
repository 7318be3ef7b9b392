"""Take the records out of a list of pages, or of series, each of which wraps some of them."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from dlorg.ingest.cells import Remarks
from dlorg.ingest.json_records import spell
from dlorg.ingest.json_stream import keep_repeats
from dlorg.ingest.limits import within_expansion

PAGING = re.compile(
    r"(?i:[@_]?(odata\.)?(page(_?(number|size|info))?|paging|pagination|(per|total|current)_?pages?|has_?more"
    r"|next_?(page)?_?(token|link|url|cursor)?|cursor|offset))"
)
PAGE_KEYS = ("data", "results", "records", "rows", "items", "value", "values", "content", "entries", "hits")
SERIES_KEYS = (
    "data",
    "observations",
    "datapoints",
    "obs",
    "rates",
)  # not "items": an order with its items is a record itself
OWN_NAME = re.compile(r"(?i:_?id|(?!request|trace)\w+_id|name|title)")  # which a record has, and a page has not
MAX_SERIES_MEMBERS = 6


def unwrapped(records: Iterable[Any], file_bytes: int, remarks: Remarks) -> Iterator[Any]:
    """Yield the records inside the pages or series, if the first record is one, and else the records as they are."""
    rest = iter(records)
    head = list(islice(rest, 1))
    key, is_page = _wrapper(head[0] if head else None)
    whole = chain(head, rest)
    yield from within_expansion(_inner_records(whole, key, is_page, remarks), file_bytes) if key else whole


def _inner_records(records: Iterable[Any], key: str, is_page: bool, remarks: Remarks) -> Iterator[Any]:
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict) or not isinstance(inner := record.get(key), list):
            yield record
            continue
        others = {name: member for name, member in record.items() if name != key}
        if is_page:
            remarks.note(f"the records under {key} of all pages are one table; the other members are kept for review")
            remarks.keep(number, "outside the table", [spell(others)])
            yield from inner
            continue
        remarks.note(f"each record under {key} is a row, with the members of its series")
        for one in inner or [{}]:
            yield keep_repeats([*others.items(), *(one.items() if isinstance(one, dict) else [(key, one)])])


def _wrapper(record: Any) -> tuple[str, bool]:
    """Return the key of the records that this one wraps, or "", and whether it is a page."""
    if not isinstance(record, dict):
        return "", False
    keys = [key for key, value in record.items() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(keys) != 1:
        return "", False
    is_page = any(map(PAGING.fullmatch, record)) and not any(map(OWN_NAME.fullmatch, record))
    if is_page and keys[0].lower() in PAGE_KEYS:
        return keys[0], True
    return keys[0] if keys[0].lower() in SERIES_KEYS and len(record) <= MAX_SERIES_MEMBERS else "", False
