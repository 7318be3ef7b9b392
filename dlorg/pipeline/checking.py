"""Judge each new version against the last good one, which stays in the catalog if the new one fails."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from dlorg.pipeline.arrivals import Arrivals
from dlorg.quality.checks import VERSION, check_datasets
from dlorg.records.base import digest
from dlorg.records.datasets import Dataset
from dlorg.records.profiles import with_personal
from dlorg.settings.quality import QualitySettings
from dlorg.settings.read import ReadSettings
from dlorg.store.cache import Cache
from dlorg.store.curated import restricted_ids
from dlorg.store.snapshot import Draft, Snapshot
from dlorg.store.workspace import Workspace

LAST_GOOD = "last good"  # the kind of the records that keep the last good version of a dataset that is not in use


def validate(
    arrivals: Arrivals, settings: QualitySettings, corrections: ReadSettings, accepted: Mapping[str, str]
) -> Arrivals:
    """`accepted` has the checksums of the versions that people declared the new normal, by dataset id."""
    draft, rules, stale = arrivals.draft, digest(settings, VERSION), []
    for batch in arrivals.batches():
        published = draft.datasets.many(dataset.id for dataset in batch)
        goods = {d.id: _corrected(good, d, corrections) for d in batch if (good := last_good(draft, d))}
        approved = {dataset.id for dataset in batch if accepted.get(dataset.id) == dataset.checksum}
        judged, pairs = {}, []
        for dataset in batch:
            if dataset.profile and dataset.profile_folder:
                checked = digest(dataset.profile_folder.name, dataset.path, rules, dataset.id in approved)
                dataset = dataset.replace(checked=checked)
                if (old := published.get(dataset.id)) and old.checked == checked:
                    dataset = dataset.replace(checks=old.checks)
                else:
                    good = goods.get(dataset.id)
                    pairs.append((dataset, good if good and good.profile and dataset.id not in approved else None))
            judged[dataset.id] = dataset
        for (dataset, _), checks in zip(pairs, check_datasets(pairs, settings), strict=True):
            judged[dataset.id] = dataset.replace(checks=checks)
        verdicts = (d if d.id in approved else _verdict(d) for d in judged.values())
        arrivals.store(kept := [fall_back(d, goods.get(d.id), draft.cache) for d in verdicts])
        stale += [dataset.id for dataset in kept if dataset.stale]
    return replace(arrivals, stale=tuple(stale))


def last_good(draft: Draft, dataset: Dataset) -> Dataset | None:
    """Return the dataset's last good version, also after an absence.

    The same bytes are no earlier version, even if a corrected setting now reads them differently.
    """
    old = draft.datasets.get(dataset.id)
    old = old if old and old.usable else draft.dataset_records(LAST_GOOD).get(dataset.id)
    return old if old and (old.checksum != dataset.checksum or not dataset.parquet) else None


def fall_back(dataset: Dataset, good: Dataset | None, cache: Cache) -> Dataset:
    """Put the last good version in the place of one that is set aside, if the cache still has it."""
    if dataset.status == "ok" or good is None or not cache.is_intact(good.folder):
        return dataset
    newest = {"path", "source", "origin", "status", "reason", "checks", "checked"}
    return good.replace(stale=True, **{field: getattr(dataset, field) for field in newest})


def _verdict(dataset: Dataset) -> Dataset:
    failures = [check.message for check in dataset.checks if not check.passed and check.action == "quarantine"]
    return dataset.replace(status="quarantined", reason="; ".join(failures)) if failures else dataset


def _corrected(good: Dataset, newest: Dataset, settings: ReadSettings) -> Dataset:
    """Apply today's corrections of what is personal to a version that was read before them."""
    personal = settings.correction(newest.source, newest.table.part or good.table.part).personal
    columns = tuple(column.replace(personal=personal.get(column.name)) for column in good.columns)
    profile = good.profile and with_personal(good.profile, personal)
    return good.replace(table=good.table.replace(columns=columns), profile=profile)


def write_data_docs(workspace: Workspace, snapshot: Snapshot, folder: Path) -> None:
    """Check a run's tables against those of the run before. Like the report, the pages leave out restricted ones."""
    before = workspace.run_before(snapshot.id)
    earlier = {d.id: d for d in before.datasets.values() if d.usable and d.profile} if before else {}
    hidden = restricted_ids(workspace.registry, snapshot)
    pairs = [(d, earlier.get(d.id)) for d in snapshot.datasets.values() if d.id not in hidden]
    check_datasets(sorted(pairs, key=lambda pair: pair[0].path), snapshot.settings.quality, folder)
