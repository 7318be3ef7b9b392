"""Decide whether tables that share a template are a series. The same header alone is never enough."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

from dlorg.discovery.collections.naming import shared_ends
from dlorg.discovery.collections.templates import DATE, EXTENSION, FIGURE, Kind, Template, templates_of
from dlorg.embed.generic import is_generic
from dlorg.embed.words import plain, word_set
from dlorg.records.base import Record, digest
from dlorg.records.collections import simplified
from dlorg.records.datasets import Dataset
from dlorg.records.tables import DATABASE_FORMATS

SAME_SHAPE, SAME_SHAPE_BY_NAME = 0.7, 0.85  # the share of the columns that two tables have in common
COMPARED = 200  # tables of one template; among more, only those with the very same header are compared
# The kind of the records of shapes, and the lookups from a template to its tables and to its collections.
SHAPES, TABLES, TAKERS = "shapes", "tables by template", "collections by template"
MANY = 5  # tables with one telling header, which are no coincidence in any folder
PLACEHOLDER = re.compile(r"(column|unnamed|field|col)?\d*")
FILE_WORDS = ("dataset", "download", "export", "file", "query", "result", "sheet")
# Folders that hold the same table at another stage.
STAGES = word_set("""
    archive backup bronze cache clean cleaned copy current dev draft export final gold input interim latest new old
    original output processed prod raw silver staging temp test tmp train validation
""")


class Shape(Record):
    """What is needed of a table to tell its series."""

    id: str
    path: str
    source: str
    header: tuple[str, ...]  # its column names in lower case and without separators, sorted
    own_names: int  # of those, the ones that not just any table might have
    content: str
    in_database: bool

    @cached_property
    def templates(self) -> dict[str, Template]:
        return {template.key: template for template in templates_of(self.path, self.source)}

    def differing(self, key: str) -> tuple[str, ...]:
        """Return what a template leaves out of the path."""
        return tuple(self.path[start:end] for start, end in self.templates[key].spans)


def shape_of(dataset: Dataset) -> Shape:
    names = [column.name for column in dataset.columns]
    return Shape(
        id=dataset.id,
        path=dataset.path,
        source=dataset.source,
        header=tuple(sorted(set(map(simplified, names)))),
        own_names=sum(not PLACEHOLDER.fullmatch(simplified(name)) and not is_generic(plain(name)) for name in names),
        content=f"{dataset.checksum} {dataset.table.part}",
        in_database=dataset.table.format in DATABASE_FORMATS,
    )


def header_key(template: str, shape: Shape) -> str:
    """Return the key under which the tables of one template that have one header are looked up."""
    return f"{template} {digest(shape.header)[:8]}"


def fits(header: Collection[str], other: Collection[str], kind: Kind) -> bool:
    """Return whether two headers differ only a little. A mere name is weak evidence, so it allows less."""
    shared, widest = len(set(header).intersection(other)), max(len(header), len(other))
    if kind in ("name", "folder"):
        return shared >= SAME_SHAPE_BY_NAME * widest
    return shared >= SAME_SHAPE * widest or 2 <= shared == widest - 1


def find_series(key: str, kind: Kind, shapes: Sequence[Shape], tables: int) -> list[list[Shape]]:
    """Return the series among some of the `tables` that have the template `key`."""
    groups: dict[tuple[str, ...], list[Shape]] = {}
    by_header = defaultdict(list)
    for shape in sorted(shapes, key=lambda shape: shape.path):
        by_header[shape.header].append(shape)
    for header, alike in sorted(by_header.items(), key=lambda item: -len(item[1])):
        groups.setdefault(next((first for first in groups if fits(header, first, kind)), header), []).extend(alike)
    return [group for group in groups.values() if _is_series(key, kind, group, tables)]


def usual_header(shapes: Sequence[Shape]) -> tuple[str, ...]:
    return Counter(shape.header for shape in shapes).most_common(1)[0][0]


def _is_series(key: str, kind: Kind, group: Sequence[Shape], tables: int) -> bool:
    if len({shape.content for shape in group}) < 2:  # copies of one file
        return False
    first = group[0]
    slots = (set(values) for values in zip(*(shape.differing(key) for shape in group), strict=True))
    varying = [values for values in slots if len(values) > 1]
    is_telling = first.own_names >= 3 or (first.own_names >= 2 and len(first.header) >= 4)
    is_usual = 2 * len(group) >= tables  # in a folder of unrelated tables, some share a header by chance
    if kind == "place":
        has_places = any(not all(map(FIGURE.fullmatch, values)) for values in varying)
        return has_places and (is_telling or is_usual or len(group) >= 3)
    if kind == "date" and all(all(map(DATE.search, values)) for values in varying):
        return is_telling or is_usual or len(group) >= 3
    if len(group) < 3:
        return False
    if kind in ("date", "number"):
        stem = EXTENSION.sub("", first.path).rpartition("/")[2]
        return sum([is_usual, is_telling, _names_a_subject(stem)]) >= 2 and (is_usual or len(group) >= MANY)
    names = [shape.differing(key)[0] for shape in group]
    has_common_word = _names_a_subject(" ".join(shared_ends(names)))
    is_stages = not has_common_word and any(STAGES.intersection(plain(name).split()) for name in names)
    is_numbered = len({FIGURE.sub("", name) for name in names}) == 1  # which the template of numbers has judged
    if first.in_database or is_stages or is_numbered:
        return False
    if kind == "folder":
        return is_telling and (has_common_word or len(group) >= MANY)
    return first.own_names >= 1 if has_common_word else is_telling and (is_usual or len(group) >= MANY)


def _names_a_subject(text: str) -> bool:
    """Return whether a text has a word that says more than `data` or `table` does."""
    return any(not is_generic(word) and word not in FILE_WORDS for word in re.findall(r"[^\W\d_]{2,}", plain(text)))
