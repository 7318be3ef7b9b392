"""What depends on a dataset, among all that one reader may see."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from dlorg.documentation.names import stem_key
from dlorg.documentation.registered import DOCUMENTED
from dlorg.feeds.references import Link
from dlorg.lake.attention import Attention
from dlorg.pipeline.linking import LINKS, LINKS_BY_END
from dlorg.records.diffs import Affected

if TYPE_CHECKING:
    from dlorg.lake.views import Scope

MOST_LISTED = 100
JOINS_TRIED = 20
MIN_SCORE = 0.5  # of a join that nobody declared or confirmed


def downstream(scope: "Scope", dataset_id: str) -> list[Affected]:
    """List each dataset once, under the first way in which it depends on this one."""
    found: dict[str, Affected] = {}
    for way in (_collection, _made_by_processes, _made_by_dbt, _declared_referrers, _past_referrers, _found_referrers):
        for affected in way(scope, dataset_id):
            if affected.id != dataset_id:
                found.setdefault(affected.name, affected)
    return list(found.values())[:MOST_LISTED]


def _collection(scope: "Scope", dataset_id: str) -> Iterator[Affected]:
    if collection := scope.view.collection_of(dataset_id):
        yield Affected(how="collection", name=collection.path, id=collection.id, reason="the table is part of it")
    elif key := Attention(scope).collection_of(dataset_id):
        reason = "it lacks the table's rows while that is set aside"
        yield Affected(how="collection", name=scope.view.path_of(key), id=key, reason=reason)


def _made_by_processes(scope: "Scope", dataset_id: str) -> Iterator[Affected]:
    view = scope.view
    reached = view.table_ids(dataset_id)
    seen = set(reached)
    for key in reached:
        for process in (process for process in view.processes.values() if key in process.inputs):
            for output in (output for output in process.outputs if output not in seen):
                seen.add(output)
                reached.append(output)
                if path := view.paths.get(output):
                    reason = f"made from {view.known_path(key)}: {process.description}"
                    yield Affected(how="process", name=path, id=output, reason=reason)


def _made_by_dbt(scope: "Scope", dataset_id: str) -> Iterator[Affected]:
    view = scope.view
    for model in view.dependencies(view.lead_id(dataset_id)):
        if not model.is_upstream:
            path = view.paths.get(model.id) if model.id else None
            reason = "a dbt model made from it" + f" in {model.steps} steps" * (model.steps > 1)
            yield Affected(how="dbt", name=path or model.name, id=model.id if path else "", reason=reason)


def _declared_referrers(scope: "Scope", dataset_id: str) -> Iterator[Affected]:
    view = scope.view
    ids = set(view.table_ids(dataset_id))
    naming = scope.loaded.snapshot.lookup(DOCUMENTED).find({f"table {stem_key(view.path_of(key))}" for key in ids})
    for key in sorted({key for keys in naming.values() for key in keys if key in view.paths}, key=view.path_of):
        for reference in view.dataset(key).declared.references:
            if reference.id in ids:
                key_of_ours = f"{' + '.join(reference.other_columns)} in {view.path_of(dataset_id)}"
                reason = f"its {' + '.join(reference.columns)} is declared to refer to {key_of_ours}"
                yield Affected(how="key", name=view.path_of(key), id=key, reason=reason)


def _past_referrers(scope: "Scope", dataset_id: str) -> Iterator[Affected]:
    """Yield the tables whose joins to this one held for an earlier version, since the newest may have broken them."""
    view, snapshot = scope.view, scope.loaded.snapshot
    for link in snapshot.records(LINKS, Link).many(snapshot.lookup(LINKS_BY_END).ids(dataset_id)).values():
        own, theirs = link.reference.other_columns, link.reference.columns
        if link.reference.id != dataset_id or link.id not in view.paths:
            continue
        if not {*theirs} & {*view.masked_columns(link.id)} and not {*own} & {*view.masked_columns(dataset_id)}:
            yield _referrer(scope, link.id, theirs, dataset_id, own)


def _referrer(scope: "Scope", dataset_id: str, columns: Sequence[str], owner_id: str, key: Sequence[str]) -> Affected:
    path = scope.view.listed_path(scope.view.path_of(dataset_id))
    reason = f"its {' + '.join(columns)} refers to {' + '.join(key)} in {scope.view.path_of(owner_id)}"
    return Affected(how="key", name=path, id=scope.view.id_of(path), reason=reason)


def _found_referrers(scope: "Scope", dataset_id: str) -> Iterator[Affected]:
    """Yield the tables that join on one of this table's keys, and do not have it as a key of their own."""
    view = scope.view
    dataset = view.dataset(dataset_id)
    if not dataset.is_searched or not dataset.profile or not dataset.profile.keys:
        return
    keys = set(map(frozenset, dataset.profile.keys))
    for join in view.joins(dataset_id, JOINS_TRIED):
        own, theirs = zip(*join.on, strict=True)
        if frozenset(own) not in keys or not (join.score >= MIN_SCORE or view.join_verdict(dataset_id, join)):
            continue
        other = view.dataset(view.lead_id(join.id)).profile
        if other and frozenset(theirs) not in map(frozenset, other.keys):
            yield _referrer(scope, join.id, theirs, dataset_id, own)
