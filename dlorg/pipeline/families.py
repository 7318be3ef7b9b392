"""Group the copies and versions of tables."""

from collections.abc import Collection

from dlorg.dedup.families import update_families
from dlorg.records.runs import ChangeSet
from dlorg.store.snapshot import Draft

NOT_COPIES = "not copies"


def group_families(draft: Draft, changes: ChangeSet, not_copies: Collection[str]) -> ChangeSet:
    """Return the changes, with the datasets added whose family has changed."""
    judged = set(not_copies) ^ set(draft.value(NOT_COPIES, list[str]) or ())
    changed = changes.plus(id_ for id_ in sorted(judged) if id_ in draft.datasets).changed
    with draft.transaction():
        draft.set_value(NOT_COPIES, sorted(not_copies), list[str])
        lookup = draft.lookup("families")
        families = update_families(changed, changes.removed, draft.brief_datasets, lookup, not_copies)
        updated = (dataset.replace(family=families[id_]) for id_, dataset in draft.datasets.stream(families))
        return changes.plus(draft.put_datasets(updated))
