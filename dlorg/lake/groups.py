"""The groupings that come for free, and the other facts that take a pass over a whole run."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from dlorg.records.coverage import Coverage
from dlorg.records.datasets import Summary, folders_of

Groups = dict[str, dict[str, frozenset[str]]]  # grouping -> group -> paths


def _statuses(dataset: Summary) -> list[str]:
    facts = {
        "set aside": dataset.set_aside,
        "quality warnings": dataset.has_warnings,
        "duplicate rows": dataset.has_duplicate_rows,
        "has copies": dataset.family,
        "personal columns": dataset.has_personal_columns,
        "documentation": dataset.is_descriptor,
    }
    return [status for status, holds in facts.items() if holds]


BUILT_IN_GROUPINGS: dict[str, Callable[[Summary], Iterable[str]]] = {
    "Folder": lambda dataset: folders_of(dataset.source),
    "Format": lambda dataset: [dataset.format or "other"],
    "Tag": lambda dataset: dataset.notes.tags,
    "Status": _statuses,
}


class Census(NamedTuple):
    groups: Groups
    rows: dict[str, int]  # by id, of the datasets that search offers
    covered: dict[Coverage, list[str]]  # paths
    owners: dict[str, str]  # by path


def take_census(datasets: Iterable[Summary]) -> Census:
    """Read each summary once, and keep none."""
    found: dict[str, dict[str, list[str]]] = {grouping: defaultdict(list) for grouping in BUILT_IN_GROUPINGS}
    rows, covered, owners = {}, defaultdict(list), {}
    for dataset in datasets:
        for grouping, groups_of in BUILT_IN_GROUPINGS.items():
            for name in groups_of(dataset):
                found[grouping][name].append(dataset.path)
        covered[dataset.coverage].append(dataset.path)
        if dataset.notes.owner:
            owners[dataset.path] = dataset.notes.owner
        if dataset.usable:
            rows[dataset.id] = dataset.rows
    groups = {grouping: {name: frozenset(held[name]) for name in sorted(held)} for grouping, held in found.items()}
    return Census(groups, rows, dict(covered), owners)


def regroup(groups: Groups, changed: Collection[Summary], dropped: Iterable[str] = ()) -> Groups:
    """Classify some datasets anew, and take the `dropped` paths out. Groups that stay as they are cost no copy."""
    leaving = frozenset(dropped).union(dataset.path for dataset in changed)
    if not leaving:
        return groups
    result = {}
    for grouping, joining in take_census(changed).groups.items():
        kept = {name: held if held.isdisjoint(leaving) else held - leaving for name, held in groups[grouping].items()}
        kept |= {name: kept.get(name, frozenset()) | paths for name, paths in joining.items()}
        result[grouping] = {name: kept[name] for name in sorted(kept) if kept[name]}
    return result
