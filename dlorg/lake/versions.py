"""The versions of a dataset whose rows one reader may have, and which of their columns are personal."""

from functools import cached_property
from typing import TYPE_CHECKING

from dlorg.records.datasets import Dataset
from dlorg.records.expectations import VALIDATIONS, Validation
from dlorg.store.curated import read_versions
from dlorg.store.kept_versions import kept_versions

if TYPE_CHECKING:
    from dlorg.lake.views import Scope


class Versions:
    def __init__(self, scope: "Scope", dataset_id: str) -> None:
        self._view, self._loaded, self._curation = scope
        self.dataset = self._view.dataset(dataset_id)  # as the catalog shows it

    @cached_property
    def visible(self) -> list[Dataset]:
        """Oldest first, with nothing masked."""
        teams, rules = self._view.clearance.teams, self._curation.restrictions
        return [v for v in self._all if teams is None or rules.allows_version(v.id, v.checksum, teams)]

    @property
    def is_last_hidden(self) -> bool:
        return self.visible[-1:] != self._all[-1:]

    @property
    def was_ever_hidden(self) -> bool:
        """Whether the reader may not see some earlier version, kept or not."""
        teams, key = self._view.clearance.teams, self.dataset.id
        if teams is None or not (rules := self._curation.restrictions).limits(teams):
            return False
        versions = read_versions(self._loaded.workspace.registry, key)
        return not all(rules.allows_version(key, version.checksum, teams) for version in versions)

    @cached_property
    def newest_checksum(self) -> str:
        reading = self._loaded.snapshot.readings.get(self.dataset.source)
        return reading.checksum if reading else ""

    @property
    def newest(self) -> Dataset | None:
        """The version that the checks judged, even if they set it aside. None if that has no rows."""
        return self.visible[-1] if self.visible and self.visible[-1].checksum == self.newest_checksum else None

    @cached_property
    def personal_columns(self) -> frozenset[str]:
        """The names that are personal in any version. Old profiles know neither later corrections nor later names."""
        dataset, settings = self.dataset, self._loaded.snapshot.settings.read
        corrected = settings.correction(dataset.source, dataset.table.part).personal
        # A member that is held out has no earlier version, and its siblings tell what its columns were called.
        known = [*self._all, *(() if dataset.usable else self.personal_siblings)]
        personal = {name for version in (dataset, *known) for name in version.personal_columns}
        personal = {name for name in (*personal, *corrected) if corrected.get(name, True)}
        layouts = [{column.name for column in version.columns} for version in known]
        renamed = {
            name for own in layouts for other in layouts if not personal.isdisjoint(other - own) for name in own - other
        }
        if personal and dataset.table.partition_columns:  # a partition's new name for a column stands beside the old
            renamed |= set().union(*layouts).difference(column.name for column in dataset.columns)
        return frozenset(personal | {name for name in renamed if corrected.get(name, True)})

    @cached_property
    def personal_siblings(self) -> list[Dataset]:
        """The tables with personal columns among those that it was judged by, hidden ones too."""
        snapshot = self._loaded.snapshot
        stored = snapshot.records(VALIDATIONS, Validation).get(self.dataset.id) or Validation()
        ids = [key for key, one in snapshot.summaries.stream(stored.learnt_from) if one.has_personal_columns]
        return list(snapshot.datasets.many(ids).values())

    @property
    def masked_columns(self) -> frozenset[str]:
        return frozenset() if self._view.clearance.personal else self.personal_columns

    @cached_property
    def _all(self) -> list[Dataset]:
        if self.dataset.members or self.dataset.id in self._view.pending:
            return []
        kept = kept_versions(self._loaded.snapshot, self.dataset.id) or [self._loaded.dataset(self.dataset.id)]
        return [version for version in kept if version.parquet and version.profile]
