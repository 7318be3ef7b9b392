"""Tell apart the tables of one folder whose generated titles are equal."""

from collections.abc import Collection

from dlorg.records.datasets import Dataset
from dlorg.store.snapshot import Snapshot, title_key


def told_apart(dataset: Dataset, snapshot: Snapshot, hidden: Collection[str]) -> Dataset:
    """Add the file's name to a generated title that another table has too, unless the reader cannot see that one."""
    if dataset.notes.title:
        return dataset
    ids = snapshot.lookup("datasets").ids(title_key(dataset), len(hidden) + 2 if hidden else 2)
    if all(key == dataset.id or key in hidden for key in ids):
        return dataset
    name = dataset.path[dataset.source.rfind("/") + 1 :]
    return dataset.replace(generated_title=f"{dataset.generated_title} ({name})")
