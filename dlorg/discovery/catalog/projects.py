"""Keep together what its owners keep together: a database, a workbook, or a folder that is not plainly a dump."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from dlorg.discovery.catalog.describing import is_telling
from dlorg.discovery.catalog.items import Group, Items
from dlorg.discovery.catalog.terms import NAME, NAME_WORD, depth_of, is_code, literal
from dlorg.embed.base import unit
from dlorg.embed.folders import is_layout, is_working
from dlorg.embed.words import plain
from dlorg.records.datasets import folders_of

LEAST_DUMP = 5  # items; fewer cannot be plainly unrelated
# A folder is no dump if any of these holds: one field has this share of its items' chances (more in a large folder),
# this share of them has a key in common with another, or their mean cosine is this high.
ONE_FIELD, ONE_FIELD_IN_LARGE, LINKED, ALIKE = 0.45, 0.6, 0.6, 0.55
SAMPLE = 400  # items that speak for a large folder
GROUP_TERMS = 40


class Holder(NamedTuple):
    """Something that a table lies in."""

    kind: Literal["named page", "folder", "working", "file"]
    key: str  # the path of a folder or file
    name: str


def holders_of(path: str, source: str) -> list[Holder]:
    """Return the folders around a table, the outermost first, and its file if that holds several.

    Folders such as `csv` count as the one around them, and all working folders of one project count as one.
    """
    found: list[Holder] = []
    for folder in folders_of(source):
        name = folder.rpartition("/")[2]
        if is_working(name) and not any(holder.kind == "working" for holder in found):
            found.append(Holder("working", f"{found[-1].key if found else ''}/", ""))
        elif not is_layout(name):
            found.append(Holder("folder", folder, name))
    if path != source:
        found.append(Holder("file", source, source.rpartition("/")[2].partition(".")[0]))
    return found


@dataclass
class _Contents:
    tables: list[int] = field(default_factory=list)
    inner: defaultdict[Holder, "_Contents"] = field(default_factory=lambda: defaultdict(_Contents))


def group_projects(
    items: Items, named_pages: Sequence[Collection[str]] = (), is_open: Callable[[str], bool] = lambda _: True
) -> Items:
    """Add the groups to `items`, and return it.

    `named_pages` holds the dataset ids of each page that people named, which is kept as they knew it. A folder counts
    only if `is_open` is true of its path, so that an update need not judge a folder twice.
    """
    pages_of = defaultdict(list)
    for number, ids in enumerate(sorted(named_pages, key=len, reverse=True)):
        for dataset_id in ids:
            pages_of[dataset_id].append(Holder("named page", str(number), ""))
    lake = _Contents()
    for table, (dataset_id, path, source) in enumerate(zip(items.ids, items.paths, items.sources, strict=True)):
        contents = lake
        for holder in (*pages_of.get(dataset_id, ()), *(h for h in holders_of(path, source) if is_open(h.key))):
            contents = contents.inner[holder]
        contents.tables.append(table)
    items.top = _parts(items, lake)
    return items


def _parts(items: Items, contents: _Contents) -> list[int]:
    """Return the items directly inside a holder, with those of a dump in the dump's place."""
    parts = list(contents.tables)
    for holder, inner in contents.inner.items():
        found = _parts(items, inner)
        only = items.groups.get(found[0]) if len(found) == 1 else None
        is_alone = not contents.tables and len(contents.inner) == 1
        if (holder.kind == "working" and is_alone) or (holder.kind == "folder" and _is_dump(items, found)):
            items.dissolved.append(holder.key)
            parts += found
        elif only and only.size > 1 and holder.kind == "named page":
            parts += found
        elif only and holder.kind in ("folder", "file") and only.kind == "project":
            # A folder names the one file in it better than the file does, and an inner folder better than an outer.
            name = literal(holder.name) if next(iter(inner.inner)).kind == "file" else only.name
            items.groups[found[0]] = replace(only, name=name, folders=(*only.folders, holder.key))
            parts += found
        else:
            parts.append(_add_group(items, holder, found))
    return parts


def _is_dump(items: Items, parts: list[int]) -> bool:
    parts = _in_use(items, parts)
    if len(parts) < LEAST_DUMP:
        return False
    least_share = np.interp(math.log(len(parts)), (math.log(8), math.log(80)), (ONE_FIELD, ONE_FIELD_IN_LARGE))
    parts = parts[:: math.ceil(len(parts) / SAMPLE)]
    means = items.commonest(parts, np.ones(len(parts), np.float32), 10 * GROUP_TERMS)
    fields = [mean for term, mean in means.items() if depth_of(term) == 1]
    if sum(fields) * len(parts) < 2 or max(fields) >= least_share * sum(fields):
        return False
    links = [set(items.links[part]) for part in parts if part not in items.groups]
    uses = Counter(link for found in links for link in found)
    linked = sum(any(uses[link] > 1 for link in found) for found in links) / len(parts)
    total = items.directions(parts).sum(axis=0)
    likeness = (total @ total - len(parts)) / (len(parts) * (len(parts) - 1))
    # Among many tables, most share some key by chance.
    return (linked < LINKED or len(parts) > 60) and likeness < ALIKE


def _in_use(items: Items, parts: list[int]) -> list[int]:
    return [part for part in parts if part not in items.groups or items.groups[part].kind != "working"] or parts


def _add_group(items: Items, holder: Holder, parts: list[int]) -> int:
    speaking = _in_use(items, parts)
    speaking = speaking[:: math.ceil(len(speaking) / SAMPLE)]
    weights, directions = items.weights(speaking), items.directions(speaking)
    direction = unit(weights @ directions)
    terms = {}
    if holder.kind != "working":
        terms = _pool(items.commonest(speaking, weights, GROUP_TERMS), len(speaking))
        terms |= {word: NAME_WORD for word in plain(holder.name).split() if is_telling(word)}
    name = literal(holder.name) if holder.name else ""
    group = Group(
        kind="working" if holder.kind == "working" else "project" if name else "subject",
        name=name,
        folders=(holder.key,) if holder.kind != "named page" else (),
        parts=tuple(parts),
        size=sum(map(items.size, parts)),
        typical=items.typical(speaking[int((directions @ direction).argmax())]),
    )
    return items.add_group(group, terms | ({name: NAME} if name and not is_code(name) else {}), direction)


def _pool(means: dict[str, float], count: int) -> dict[str, float]:
    """Return a group's terms. Tables that lean one way are surer than one table, and the majority counts most."""
    fields = {term: mean for term, mean in means.items() if depth_of(term) == 1}
    if count == 1 or not fields:
        return {term: mean for term, mean in means.items() if not term.startswith("=")}
    total = min(1.0, sum(fields.values()))
    sure = total / (total + (1 - total) / math.sqrt(min(count, 6)))
    squares = sum(mean**2 for mean in fields.values())
    scales = {term: sure * mean / squares for term, mean in fields.items()}
    return {
        term: min(1.0, mean * scales.get("/" + term.split("/")[1], 0.0)) if depth_of(term) else mean
        for term, mean in means.items()
        if not term.startswith("=")
    }
