"""How two runs differ."""

from collections import defaultdict
from collections.abc import Collection

from dlorg.records.catalog import Catalog
from dlorg.records.datasets import Summary
from dlorg.records.runs import Changes
from dlorg.store.snapshot import Snapshot


def compare(
    old: Collection[Summary], old_catalog: Catalog | None, new: Collection[Summary], catalog: Catalog
) -> Changes:
    before, now = {dataset.id: dataset for dataset in old}, {dataset.id for dataset in new}
    both = [(before[dataset.id], dataset) for dataset in new if dataset.id in before]
    old_places, places = _places(old_catalog), _places(catalog)
    return Changes(
        added=tuple(d.path for d in new if d.id not in before),
        changed=tuple(b.path for a, b in both if a.content != b.content),
        moved=tuple((a.path, b.path) for a, b in both if a.path != b.path),
        removed=tuple(d.path for d in old if d.id not in now),
        set_aside=tuple(b.path for a, b in both if b.set_aside and not a.set_aside),
        relisted=tuple(
            b.path
            for a, b in both
            if a.content == b.content and old_places[a.path] and not old_places[a.path] & places[b.path]
        ),
    )


def compare_runs(old: Snapshot, new: Snapshot) -> Changes:
    return compare(old.summaries.values(), old.catalog, new.summaries.values(), new.catalog)


def _places(catalog: Catalog | None) -> defaultdict[str, set[tuple[str, str]]]:
    places = defaultdict(set)
    for page_id, page in catalog.pages.items() if catalog else ():
        for path in page.own_tables:
            places[path].add((page_id, page.label))
    return places
