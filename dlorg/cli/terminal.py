"""Output for people. Names and labels come from the lake, so they are never read as markup or as terminal codes."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dlorg.records.catalog import Catalog

ROWS_MEASURED = 1_000  # for the widths of a table's columns


def plain(text: object) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", str(text))


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(plain(line).rstrip())


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows as they come. Nothing is cut or wrapped, so that paths can be copied and lines can be searched."""
    lines = ([plain(cell) for cell in row] for row in chain([header], rows))
    first = list(islice(lines, ROWS_MEASURED))
    widths = [min(max(map(len, column)), 60) for column in zip(*first, strict=True)]
    for line in chain(first, lines):
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def print_tree(catalog: "Catalog", title_of: Callable[[str], str], depth: int | None = None) -> None:
    """Print the pages, and each table's path with the title that `title_of` gives for it."""
    drawn: set[str] = set()

    def below(page_id: str, indent: str, level: int) -> Iterator[str]:
        page = catalog.pages[page_id]
        entries = [(child, catalog.pages[child].label) for child in page.children] + [
            ("", f"{path}  {title_of(path)}" + " (also relevant)" * (path in page.cross_listed)) for path in page.tables
        ]
        for number, (child, text) in enumerate(entries, 1):
            branch, stem = ("└─ ", "   ") if number == len(entries) else ("├─ ", "│  ")
            yield indent + branch + text + (" (as above)" if child in drawn else "")
            if child and child not in drawn and level != depth:
                drawn.add(child)
                yield from below(child, indent + stem, level + 1)

    print_lines([catalog.pages[catalog.root].label, *below(catalog.root, "", 1)])
