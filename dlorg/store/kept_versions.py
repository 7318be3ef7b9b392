"""The last few versions of each dataset that has changed. They outlast the runs that published them."""

from collections.abc import Iterable, Sequence

from dlorg.records.datasets import Dataset
from dlorg.store.snapshot import ENTRIES, Draft, Snapshot

CHECKSUMS, VERSIONS = "kept checksums", "kept versions"  # by dataset id, oldest first; by "id checksum"
KEPT_FIELDS = ("id", "path", "source", "origin", "size", "modified", "checksum", "table", "folder", "profile")


def kept_versions(snapshot: Snapshot, dataset_id: str) -> list[Dataset]:
    """Return them oldest first, each with its rows and its profile. A dataset that never changed has none."""
    checksums = snapshot.records(CHECKSUMS, list[str]).get(dataset_id, [])
    return list(snapshot.dataset_records(VERSIONS).many(f"{dataset_id} {one}" for one in checksums).values())


def keep_versions(draft: Draft, dataset_id: str, versions: Sequence[Dataset]) -> None:
    """Keep exactly these, and their rows in the cache."""
    checksums, records = draft.records(CHECKSUMS, list[str]), draft.dataset_records(VERSIONS)
    kept = {f"{dataset_id} {v.checksum}": Dataset(**{f: getattr(v, f) for f in KEPT_FIELDS}) for v in versions}
    with draft.transaction():
        records.delete(key for one in checksums.get(dataset_id, []) if (key := f"{dataset_id} {one}") not in kept)
        records.write(kept)
        if versions:
            checksums[dataset_id] = [version.checksum for version in versions]
        else:
            checksums.delete([dataset_id])
        draft.lookup(ENTRIES).put(f"versions of {dataset_id}", [version.folder.name for version in versions])


def with_kept_versions(snapshot: Snapshot, ids: Iterable[str]) -> list[str]:
    """Return those of some datasets that have any."""
    return list(snapshot.records(CHECKSUMS, list[str]).many(ids))
