"""Judge each new version against the last good one, which stays in the catalog if the new one fails."""

from collections.abc import Sequence
from pathlib import Path

from dlorg.pipeline.build import Build
from dlorg.quality.checks import VERSION, check_datasets
from dlorg.records.base import digest
from dlorg.records.datasets import Dataset
from dlorg.store.curated import restricted_ids
from dlorg.store.snapshot import Snapshot
from dlorg.store.workspace import Workspace


def validate(build: Build, datasets: Sequence[Dataset]) -> list[Dataset]:
    accepted = build.accepted
    rules = digest(build.settings.quality, VERSION)
    judged, pairs = {}, []
    for dataset in datasets:
        if dataset.profile and dataset.profile_folder:
            is_accepted = accepted.get(dataset.id) == dataset.checksum
            dataset = dataset.replace(checked=digest(dataset.profile_folder.name, dataset.path, rules, is_accepted))
            if (old := build.earlier.get(dataset.id)) and old.checked == dataset.checked:
                dataset = dataset.replace(checks=old.checks)
            else:
                good = _last_good(build, dataset)
                pairs.append((dataset, good if good and good.profile and not is_accepted else None))
        judged[dataset.id] = dataset
    for (dataset, _), checks in zip(pairs, check_datasets(pairs, build.settings.quality), strict=True):
        judged[dataset.id] = dataset.replace(checks=checks)
    return [_verdict(d, _last_good(build, d), accepted.get(d.id) == d.checksum) for d in judged.values()]


def write_data_docs(workspace: Workspace, snapshot: Snapshot, folder: Path) -> None:
    """Check a run's tables against those of the run before. Like the report, the pages leave out restricted ones."""
    before = workspace.run_before(snapshot.id)
    earlier = {d.id: d for d in before.datasets if d.usable and d.profile} if before else {}
    hidden = restricted_ids(workspace.registry, snapshot.datasets)
    pairs = [(d, earlier.get(d.id)) for d in snapshot.datasets if d.id not in hidden]
    check_datasets(pairs, snapshot.settings.quality, folder)


def _last_good(build: Build, dataset: Dataset) -> Dataset | None:
    """The same bytes are no earlier version, even if a corrected setting now reads them differently."""
    old = build.earlier.get(dataset.id)
    return old if old and old.usable and old.checksum != dataset.checksum else None


def _verdict(dataset: Dataset, good: Dataset | None, is_accepted: bool) -> Dataset:
    failures = [check.message for check in dataset.checks if not check.passed and check.action == "quarantine"]
    if failures and not is_accepted:
        dataset = dataset.replace(status="quarantined", reason="; ".join(failures))
    if dataset.status == "ok" or good is None:
        return dataset
    newest = {"path", "source", "status", "reason", "checks", "checked", "notes"}
    return good.replace(stale=True, **{field: getattr(dataset, field) for field in newest})
