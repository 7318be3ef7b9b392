"""How two runs differ. It costs the difference, not the lake."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from dlorg.parallel import batched
from dlorg.records.catalog import StoredPage
from dlorg.records.datasets import Summary
from dlorg.records.runs import Changes
from dlorg.store.snapshot import Snapshot
from dlorg.store.versioned import CHUNK


def differences(old: Snapshot | None, new: Snapshot) -> Iterator[tuple[str, Summary | None, Summary | None]]:
    """Yield the id of each dataset that may differ, with its summary in each run."""
    for ids in batched(sorted(new.summaries.changed_since(old.number)) if old else new.summaries, CHUNK):
        before, after = old.summaries.many(ids) if old else {}, new.summaries.many(ids)
        yield from ((key, before.get(key), after.get(key)) for key in ids)


def compare_runs(old: Snapshot | None, new: Snapshot, hidden: Collection[str] = ()) -> Changes:
    """`hidden` are the ids of the datasets to leave out."""
    found: dict[str, list] = defaultdict(list)
    edited = set()
    for key, before, after in differences(old, new):
        if key in hidden:
            continue
        if before and after and before.path != after.path:
            found["moved"].append((before.path, after.path))
        if (kind := kind_of_change(before, after)) and (summary := after or before):
            found[kind].append(summary.path)
            edited.add(key)
    if old:
        found["relisted"] = [new.paths[key] for key in _relisted(old, new) if key not in edited and key not in hidden]
    return Changes(**{kind: tuple(sorted(paths)) for kind, paths in found.items()})


def kind_of_change(before: Summary | None, after: Summary | None) -> str:
    """Return the field of `Changes` under which a dataset belongs, apart from a move; empty if none."""
    if after is None:
        return "removed"
    if after.set_aside != bool(before and before.set_aside):
        return "set_aside" if after.set_aside else "repaired"
    return "added" if before is None else "changed" if before.content != after.content else ""


def _relisted(old: Snapshot, new: Snapshot) -> list[str]:
    """Return the ids of the datasets that are no longer on a page with the same id and label."""
    changed = new.pages.changed_since(old.number)
    before, after = _places(old.pages.many(changed)), _places(new.pages.many(changed))
    return [key for key, place in before.items() if after.get(key) != place and key in new.paths]


def _places(pages: Mapping[str, StoredPage]) -> dict[str, tuple[str, str]]:
    return {key: (page_id, page.label) for page_id, page in pages.items() for key in page.tables}
