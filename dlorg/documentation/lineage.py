"""Follow a dbt project's dependencies from one of its tables."""

from collections.abc import Iterator

from dlorg.documentation.names import folders_above, stem_key
from dlorg.documentation.placing import Placed
from dlorg.documentation.registered import DOCUMENTED, Registered
from dlorg.documentation.withholding import Hidden
from dlorg.records.datasets import Dataset
from dlorg.records.documentation import Dependency
from dlorg.store.snapshot import Snapshot

MOST_DEPENDENCIES = 200  # in each direction


def model_key(project: str, name: str) -> str:
    """Return the key by which the table of a dbt model is found."""
    return f"model {project}|{stem_key(name)}"


def dependencies(snapshot: Snapshot, dataset: Dataset, hidden: Hidden) -> list[Dependency]:
    """List what a table is made from and what is made from it, nearest first. A hidden table ends the path."""
    if not dataset.declared.model:
        return []
    registered, (project, start), found = Registered(snapshot), dataset.declared.model, []
    root = folders_above(f"{project}/model" if project else "model")[-1]
    for is_upstream in (True, False):
        seen, pending = {stem_key(start)}, [(start, 1)]
        for name, steps in pending:
            documents = [d for d in registered.documents([f"name {root}|{stem_key(name)}"]) if d.scope == project]
            for other, placed in _neighbours(documents, name, is_upstream):
                ids = snapshot.lookup(DOCUMENTED).ids(model_key(project, other))
                is_hidden = not hidden.ids.isdisjoint([placed.id, *ids]) or hidden.is_named_in(other, project)
                if stem_key(other) not in seen and not is_hidden and len(seen) <= MOST_DEPENDENCIES:
                    seen.add(stem_key(other))
                    pending.append((other, steps + 1))
                    table = min(ids, default="")
                    found.append(Dependency(name=other, steps=steps, is_upstream=is_upstream, id=table))
    return found


def _neighbours(documents: list[Placed], name: str, is_upstream: bool) -> Iterator[tuple[str, Placed]]:
    key = stem_key(name)
    for placed in documents:
        if is_upstream:
            yield from ((other, placed) for passage in placed.by_name.get(key, ()) for other in passage.upstream)
        else:
            yield from ((p.names[0], placed) for p in placed.document.passages if key in map(stem_key, p.upstream))
