"""Group the copies and versions of tables."""

from collections.abc import Collection

from dlorg.dedup.families import find_families
from dlorg.records.runs import ChangeSet
from dlorg.store.snapshot import Draft


def group_families(draft: Draft, changes: ChangeSet, not_copies: Collection[str]) -> ChangeSet:
    """Return the changes, with the datasets added whose family has changed."""
    datasets = list(draft.datasets.values())
    candidates = [d for d in datasets if d.usable and not d.collection and d.id not in not_copies]
    families = find_families([(d, d.duplicates_folder) for d in candidates if d.duplicates_folder])
    family_of = {member.path: family for family in families for member in family.members}
    return changes.plus(draft.put_datasets(d.replace(family=family_of.get(d.path)) for d in datasets))
