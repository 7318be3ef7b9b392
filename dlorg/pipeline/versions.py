"""Keep the version that a new one replaces, and the new one itself, in case it is set aside."""

from dlorg.pipeline.arrivals import Arrivals
from dlorg.pipeline.checking import LAST_GOOD
from dlorg.records.datasets import Dataset
from dlorg.records.expectations import VALIDATIONS, Validation
from dlorg.store.kept_versions import keep_versions, kept_versions, with_kept_versions
from dlorg.store.snapshot import Draft


def remember_versions(arrivals: Arrivals, most: int) -> None:
    """`most` counts the versions before the newest. It runs before the checks put last good versions in place."""
    draft = arrivals.draft
    for key in with_kept_versions(draft, arrivals.removed):
        keep_versions(draft, key, [])
    draft.records(VALIDATIONS, Validation).delete(arrivals.removed)
    gone = draft.dataset_records(LAST_GOOD)
    if not draft.paths and not gone:
        return
    for batch in arrivals.batches():
        ids = [dataset.id for dataset in batch]
        published, has_history = gone.many(ids) | draft.datasets.many(ids), set(with_kept_versions(draft, ids))
        for new in batch:
            old = published.get(new.id)
            if new.parquet and new.profile and (new.id in has_history or (old and old.checksum != new.checksum)):
                _remember(draft, old, new, most)


def _remember(draft: Draft, published: Dataset | None, new: Dataset, most: int) -> None:
    earlier = {version.checksum: version for version in kept_versions(draft, new.id)}
    if published and published.parquet and published.profile:
        earlier.setdefault(published.checksum, published)
    earlier.pop(new.checksum, None)
    intact = [version for version in earlier.values() if draft.cache.is_intact(version.folder)]
    # The published one stays however many are set aside after it, since it is what they are compared with.
    spare = [version.checksum for version in intact if not published or version.checksum != published.checksum]
    dropped = spare[: max(0, len(intact) - most)]
    keep_versions(draft, new.id, [*(version for version in intact if version.checksum not in dropped), new])
