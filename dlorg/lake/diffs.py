"""What changed between the versions of a dataset, as one reader may see it."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from dlorg.errors import DlorgError, NotFoundError
from dlorg.feeds import wording
from dlorg.lake.attention import Attention
from dlorg.lake.downstream import downstream
from dlorg.lake.versions import Versions
from dlorg.quality.diff.comparing import Comparison, compare_versions
from dlorg.records.datasets import Dataset
from dlorg.records.diffs import ChangedRow, Diff, KeptVersion, MemberChange, RowChanges
from dlorg.records.duplicates import MASK
from dlorg.report.advice import is_worth_accepting
from dlorg.store.curated import read_versions
from dlorg.store.identity import accepted_versions

if TYPE_CHECKING:
    from dlorg.lake.views import Scope

MEMBERS_LISTED, MEMBERS_COMPARED = 50, 10


class Differ:
    def __init__(self, scope: "Scope") -> None:
        self._scope = scope
        self._view, self._loaded, self._curation = scope

    def diff(self, dataset_id: str, old: int | None = None, new: int | None = None) -> Diff:
        """Compare two versions by their numbers: by default the newest, and the one before the later of the two."""
        versions = Versions(self._scope, dataset_id)
        dataset = versions.dataset
        found = Diff(id=dataset_id, path=dataset.path, downstream=tuple(downstream(self._scope, dataset_id)))
        if dataset.members:
            if old is not None or new is not None:
                raise DlorgError(f"{dataset.path} is a collection, which has no versions; name one of its tables")
            return self._of_collection(found)
        if not versions.visible:
            return found.replace(notes=(f"It was set aside: {dataset.reason}" if dataset.reason else "It has no rows",))
        return self._of_table(found, versions, old, new)

    def _of_table(self, found: Diff, versions: Versions, old: int | None, new: int | None) -> Diff:
        dataset, kept = versions.dataset, self._numbered(versions)
        listed = {number: self._entry(number, version, versions) for number, version in kept.items()}
        for number in (old, new):
            if number is not None and number not in kept:
                raise NotFoundError(f"{dataset.path} has no version {number}; choose from {', '.join(map(str, kept))}")
        new = max(kept) if new is None else new
        old = _predecessor(listed, new) if old is None else old
        found = found.replace(versions=tuple(reversed(listed.values())), new=listed[new])
        notes = [] if versions.newest or not dataset.reason else [f"The newest file was set aside: {dataset.reason}"]
        if kept[new] is versions.newest:
            failures = tuple(check.message for check in dataset.checks if not check.passed)
            accepted = accepted_versions(self._loaded.workspace.registry).get(dataset.id) == kept[new].checksum
            is_acceptable = is_worth_accepting(dataset) and not accepted
            found = found.replace(failures=failures, is_accepted=accepted, is_acceptable=is_acceptable)
            notes += _feed_notes(dataset)
        if dataset.held_partitions and listed[new].is_published:
            held = wording.listed(dataset.held_partitions)
            notes.append(f"Version {new} is shown whole, but published without {held}")
        if old is None:
            return found.replace(notes=(*notes, "No earlier version is kept"))
        columns, rows, note = self._compare(kept[old], kept[new], dataset)
        masked = versions.masked_columns
        if shown := sorted(masked.intersection(c.name for number in (old, new) for c in kept[number].columns)):
            notes.append(f"Masked: {', '.join(shown)}")
        rows = rows and _masked(rows, masked)
        return found.replace(old=listed[old], columns=columns, rows=rows, notes=tuple(filter(None, (*notes, note))))

    def _compare(self, old: Dataset, new: Dataset, dataset: Dataset) -> Comparison:
        keys = (dataset.declared.primary_key, new.table.primary_key, *dataset.declared.unique)
        for version in (old, new):
            self._loaded.workspace.check_entry(version.folder, dataset.path)
        return self._loaded.comparisons.get((old.parquet, new.parquet, keys), lambda: compare_versions(old, new, keys))

    def _numbered(self, versions: Versions) -> dict[int, Dataset]:
        """Number them as the registry's list of all versions does."""
        seen = reversed(read_versions(self._loaded.workspace.registry, versions.dataset.id))
        numbers = {version.checksum: number for number, version in enumerate(seen, 1)}
        numbered, last = {}, 0
        for version in versions.visible:
            last = max(last + 1, numbers.get(version.checksum, 0))
            numbered[last] = version
        return numbered

    def _entry(self, number: int, version: Dataset, versions: Versions) -> KeptVersion:
        dataset = versions.dataset
        return KeptVersion(
            number=number,
            checksum=version.checksum if self._view.clearance.personal else "",  # guesses could be checked against it
            modified=datetime.fromtimestamp(version.modified, UTC),
            rows=version.rows,
            is_published=dataset.usable and version.checksum == dataset.checksum,
            is_quarantined=dataset.status != "ok" and version is versions.newest,
        )

    def _of_collection(self, found: Diff) -> Diff:
        snapshot, collection = self._loaded.snapshot, self._view.collection(found.id)
        assert collection
        present = snapshot.summaries.many(
            dict.fromkeys([*collection.paths, *Attention(self._scope).held_out(found.id)])
        )
        latest = sorted(present.values(), key=lambda one: (one.set_aside, one.modified, one.path), reverse=True)
        members = [self._member(one.id, at < MEMBERS_COMPARED) for at, one in enumerate(latest[:MEMBERS_LISTED])]
        gone = [MemberChange(id=key, path=path, change="removed") for key, path in self._former_members(found.id)]
        more = len(latest) - len(members)
        notes = (f"{more:,} tables that changed earlier are not listed",) * (more > 0)
        return found.replace(members=(*members, *gone[:MEMBERS_LISTED]), notes=notes)

    def _former_members(self, collection_id: str) -> Iterator[tuple[str, str]]:
        """Yield the ids and paths of the tables that have left the lake, and whose paths fit the collection."""
        from dlorg.discovery.collections.naming import differences

        view, collection = self._view, self._loaded.snapshot.collections[collection_id]
        for key, path in self._curation.paths.items():
            if (
                differences(collection, path)
                and key not in view.paths
                and path not in view.ids
                and view.known_path(key)
            ):
                yield key, path

    def _member(self, dataset_id: str, is_compared: bool) -> MemberChange:
        versions = Versions(self._scope, dataset_id)
        dataset, kept = versions.dataset, self._numbered(versions)
        found = MemberChange(id=dataset_id, path=dataset.path, change="added")
        if kept:
            listed = {number: self._entry(number, version, versions) for number, version in kept.items()}
            new, old = max(kept), _predecessor(listed, max(kept))
            found = found.replace(modified=listed[new].modified, rows=listed[new].rows)
            if old is not None:
                found = found.replace(change="changed", rows_before=listed[old].rows)
            if old is not None and is_compared and dataset.status == "ok":
                columns, rows, _ = self._compare(kept[old], kept[new], dataset)
                found = found.replace(summary="; ".join(change.text for change in (*columns, rows) if change))
        if dataset.status != "ok":
            return found.replace(change="quarantined", summary=dataset.reason)
        told = (check.message for check in dataset.checks if check.message)
        return found.replace(summary="; ".join(filter(None, (found.summary, *told))))


def _feed_notes(dataset: Dataset) -> list[str]:
    return [f"Changed, but no fault: {check.message}" for check in dataset.checks if check.is_note]


def _predecessor(listed: dict[int, KeptVersion], number: int) -> int | None:
    """A version that was set aside is compared with the one that it would replace."""
    earlier = [one for one in listed.values() if one.number < number]
    published = [one for one in earlier if one.is_published and listed[number].is_quarantined]
    return (published or earlier)[-1].number if earlier else None


def _masked(rows: RowChanges, masked: Collection[str]) -> RowChanges:
    def hide(row: dict[str, Any]) -> dict[str, Any]:
        return {name: MASK if name in masked else value for name, value in row.items()}

    return rows.replace(
        added_examples=tuple(map(hide, rows.added_examples)),
        removed_examples=tuple(map(hide, rows.removed_examples)),
        changed_examples=tuple(
            ChangedRow(key=hide(row.key), before=hide(row.before), after=hide(row.after))
            for row in rows.changed_examples
        ),
    )
