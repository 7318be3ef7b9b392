"""The catalog as a graph: pages that open on a click, and the relations among whatever shows."""

import heapq
import itertools
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Literal
from weakref import WeakKeyDictionary

from dlorg.lake.view import View
from dlorg.records.base import Record

PROBES = 2  # tables of a closed page whose joins and unions are looked up
SAMPLE = 12  # tables that stand for a closed page's meaning
EDGES_PER_NODE = 2
MIN_STRENGTH = {"join": 0.5, "union": 0.5, "similar": 0.3}

_samples: WeakKeyDictionary[frozenset[str], list[str]] = WeakKeyDictionary()  # for as long as a view has the page


class Node(Record):
    id: str
    label: str
    kind: Literal["page", "table", "process"]
    url: str  # empty for a dataset that has left the lake
    detail: str = ""
    path: str = ""  # of a table
    parent: str = ""
    is_open: bool = False
    hits: int = 0
    level: int = 0  # steps from the top of the catalog; in a lineage, from the dataset, negative towards its sources


class Edge(Record):
    source: str
    target: str
    kind: Literal["join", "union", "similar", "flow"]
    strength: float = 1
    datasets: tuple[str, str] | None = None  # the ids of the two tables that account for it
    why: str = ""


class Graph(Record):
    nodes: list[Node]
    edges: list[Edge]


def unfold_catalog(view: View, opened: Collection[str], hits: set[str]) -> list[Node]:
    return list(_nodes(view, view.catalog.root, "", 0, {view.catalog.root, *opened}, hits))


def relate(view: View, nodes: list[Node]) -> list[Edge]:
    ends = {
        node.id: view.under[node.id] if node.kind == "page" else frozenset([view.path_of(node.id)])
        for node in nodes
        if not node.is_open
    }
    samples = {key: [view.id_of(path) for path in _sample(paths)] for key, paths in ends.items()}
    return _strongest([*_relations(view, samples, ends), *_similarities(view, samples)])


def _sample(paths: frozenset[str]) -> list[str]:
    """Pick a few paths fairly, and the same ones each time."""
    if (sample := _samples.get(paths)) is None:
        sample = _samples[paths] = heapq.nsmallest(SAMPLE, paths, key=lambda path: zlib.crc32(path.encode()))
    return sample


def explain_relation(view: View, first_id: str, second_id: str) -> str:
    ends = view.dataset(first_id), view.dataset(second_id)
    found = (why for one, other in (ends, ends[::-1]) for _, to, _, why in _links(view, one.id) if to == other.path)
    first, second = (f"{d.title} ({', '.join(c.name for c in d.columns)})" for d in ends)
    return view.word_relation(first, second, next(found, "No strong join or union between them is known."))


def _nodes(view: View, page_id: str, parent: str, level: int, opened: set[str], hits: set[str]) -> Iterator[Node]:
    page, under = view.catalog.pages[page_id], view.under[page_id]
    yield Node(
        id=page_id,
        label=page.label,
        kind="page",
        url=f"/pages/{page_id}",
        detail=f"{len(under):,} table{'s' * (len(under) != 1)}",
        parent=parent,
        is_open=page_id in opened,
        hits=len(hits & under),
        level=level,
    )
    if page_id in opened:
        for child in page.children:
            yield from _nodes(view, child, page_id, level + 1, opened, hits)
        for path in page.own_tables:
            yield table_node(view, view.ids[path], level + 1).replace(parent=page_id, hits=int(path in hits))


def table_node(view: View, dataset_id: str, level: int) -> Node:
    if dataset_id not in view.paths:
        path = view.known_path(dataset_id) or ""
        return Node(id=dataset_id, label=path, kind="table", url="", detail="removed", level=level)
    dataset = view.dataset(dataset_id)
    detail = ", ".join(column.name for column in dataset.columns[:6])
    url = f"/datasets/{dataset_id}"
    return Node(
        id=dataset_id, label=dataset.title, kind="table", url=url, detail=detail, path=dataset.path, level=level
    )


def _links(view: View, dataset_id: str) -> Iterator[tuple[Literal["join", "union"], str, float, str]]:
    """Yield the kind, the other table's path, the strength and a sentence."""
    related, title = view.related(dataset_id), view.dataset(dataset_id).title
    for join in (join for join in related.joinable if join.score >= MIN_STRENGTH["join"]):
        other = view.table(join.path).title
        sample = " in a sample" * join.is_sampled
        why = f"{title} joins {other} on {join.condition}; {join.match_rate:.0%} match{sample}."
        yield "join", join.path, join.score, why
    for union in (union for union in related.unionable if union.score >= MIN_STRENGTH["union"]):
        other = view.table(union.path).title
        yield "union", union.path, union.score, f"{title} stacks with {other} in {len(union.alignment)} columns."


def _relations(view: View, samples: Mapping[str, list[str]], ends: Mapping[str, frozenset[str]]) -> Iterator[Edge]:
    for source, ids in samples.items():
        for dataset_id in ids[:PROBES]:
            for kind, path, strength, why in _links(view, dataset_id):
                other = view.listed_path(path)
                if (target := next((key for key, paths in ends.items() if other in paths), source)) != source:
                    pair = (dataset_id, view.id_of(other))
                    yield Edge(source=source, target=target, kind=kind, strength=strength, datasets=pair, why=why)


def _similarities(view: View, samples: Mapping[str, list[str]]) -> Iterator[Edge]:
    """For each node, the cosine between the mean of its tables and the nearest other such mean."""
    import numpy as np

    keys = [key for key, ids in samples.items() if ids]
    if len(keys) < 2:
        return
    cosines = view.similarity([dataset_id for key in keys for dataset_id in samples[key]])
    starts = [0, *itertools.accumulate(len(samples[key]) for key in keys[:-1])]
    sums = np.add.reduceat(np.add.reduceat(cosines, starts, axis=0), starts, axis=1)
    lengths = np.sqrt(sums.diagonal()).clip(1e-9)
    between = sums / np.outer(lengths, lengths) - 2 * np.eye(len(keys))
    for key, row in zip(keys, between, strict=True):
        why = f"Alike in meaning (cosine {row.max():.2f})."
        yield Edge(source=key, target=keys[row.argmax()], kind="similar", strength=row.max(), why=why)


def _strongest(edges: list[Edge]) -> list[Edge]:
    """One edge for a pair, a join or union before mere likeness, and only as many as can be read."""
    kept: dict[frozenset[str], Edge] = {}
    drawn: Counter[str] = Counter()
    for edge in sorted(edges, key=lambda edge: (edge.kind == "similar", -edge.strength)):
        pair = frozenset((edge.source, edge.target))
        counts = sorted(drawn[key] for key in pair)
        has_room = counts[0] < EDGES_PER_NODE and counts[1] < 2 * EDGES_PER_NODE
        if edge.strength >= MIN_STRENGTH[edge.kind] and pair not in kept and has_room:
            kept[pair] = edge
            drawn.update(pair)
    return list(kept.values())


def draw_lineage(view: View, dataset_id: str) -> Graph:
    """All that a dataset was made from, and all that was made from it."""
    nodes = {dataset_id: table_node(view, dataset_id, 0).replace(hits=1)}
    edges: dict[tuple[str, ...], None] = {}
    for step in (-1, 1):
        queue = [dataset_id]
        for reached in queue:
            for process in view.processes.values():
                near, far = (process.inputs, process.outputs)[::step]
                if reached not in near:
                    continue
                key, level = f"process-{process.id}", nodes[reached].level + step
                url = f"/processes/{process.id}"
                nodes.setdefault(key, Node(id=key, label=process.description, kind="process", url=url, level=level))
                for other in far:
                    if other not in nodes:
                        nodes[other] = table_node(view, other, level + step)
                        queue.append(other)
                edges |= dict.fromkeys(pair[::step] for pair in [(reached, key), *((key, other) for other in far)])
    return Graph(nodes=list(nodes.values()), edges=[Edge(source=a, target=b, kind="flow") for a, b in edges])
