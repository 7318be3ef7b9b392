"""Short lines of text, and pages of them. All that a model reads costs its user time and money."""

import csv
import io
from collections.abc import Iterable, Sequence

from dlorg.sql import literal

PAGE_CHARS = 12_000
VALUE_CHARS = 40
CELL_CHARS = 500


def line(text: str, most: int = 200) -> str:
    """Return the start of a text as one line, so that what the lake says cannot pass for another part of a reply."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most - 1]}…"


def value(text: str) -> str:
    """Return a cell as an SQL string, with its spaces, which a filter must match."""
    shown = "".join(letter if letter.isprintable() else "…" for letter in text[:VALUE_CHARS])
    return literal(shown + "…" * (len(text) > VALUE_CHARS))


def listing(items: Sequence[str], most: int) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def csv_line(cells: Iterable[object]) -> str:
    texts = ("" if cell is None else str(cell) for cell in cells)
    out = io.StringIO()
    csv.writer(out).writerow(text if len(text) <= CELL_CHARS else f"{text[:CELL_CHARS]}…" for text in texts)
    return out.getvalue().removesuffix("\r\n")


def fitting(entries: Iterable[str]) -> list[str]:
    """Return the first entries that fit one reply, and at least one."""
    page: list[str] = []
    room = PAGE_CHARS
    for entry in entries:
        room -= len(entry) + 1
        if room < 0 and page:
            break
        page.append(entry)
    return page


def paged(page: Sequence[str], offset: int, total: int, noun: str) -> list[str]:
    """Return a page of entries, and after it a line that says how to get the next, if there is one."""
    end = offset + len(page)
    if end < total:
        return [*page, f"({noun} {offset + 1:,} to {end:,} of {total:,}; for more, repeat with offset={end})"]
    return [*page] if page or not offset else [f"(there are only {total:,} {noun})"]
