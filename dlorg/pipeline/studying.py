"""The steps that go through one table's values. Each is cached by the table's content, whatever its path."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dlorg.dedup import table as dedup
from dlorg.dedup.families import find_families
from dlorg.discovery import search
from dlorg.pipeline.build import Build
from dlorg.quality import profile as profiling
from dlorg.records.datasets import Dataset
from dlorg.records.duplicates import RowDuplicates
from dlorg.records.profiles import TableProfile


@dataclass(frozen=True)
class Study:
    """Fills a dataset's field `<name>_folder`, and `<name>` too if there is a kind of record."""

    name: str
    kind: type | None
    recipe: Callable[[Build, Dataset], object]  # what decides the result, besides the table's content
    make: Callable[[Build, Dataset, Path], Any]
    tables_only: bool = True

    def __call__(self, build: Build, dataset: Dataset) -> Dataset:
        if not (entry := self._entry(build, dataset)):
            return dataset
        record = build.workspace.cache.fill(entry, self.kind, lambda out: self.make(build, dataset, out))
        return self._attach(dataset, entry, record)

    def reuse(self, build: Build, dataset: Dataset) -> Dataset | None:
        """The result, if the published run has it."""
        if not (entry := self._entry(build, dataset)):
            return dataset
        old = build.earlier.get(dataset.id)
        if old and getattr(old, f"{self.name}_folder") == entry:
            return self._attach(dataset, entry, getattr(old, self.name, None))
        return None

    def _entry(self, build: Build, dataset: Dataset) -> Path | None:
        if not dataset.usable or (self.tables_only and not dataset.parquet):
            return None
        content = dataset.folder.name, dataset.table.part, profiling.VERSION
        return build.workspace.cache.entry(self.name, *content, self.recipe(build, dataset))

    def _attach(self, dataset: Dataset, entry: Path, record: Any) -> Dataset:
        return dataset.replace(**{f"{self.name}_folder": entry} | ({self.name: record} if self.kind else {}))


def _profile(_build: Build, dataset: Dataset, _out: Path) -> TableProfile:
    assert dataset.parquet
    return profiling.profile_table(dataset.parquet, dataset.table)


profile = Study("profile", TableProfile, lambda *_: None, _profile)
find_duplicate_rows = Study(
    "duplicates",
    RowDuplicates,
    lambda build, dataset: dedup.recipe(dataset.path, build.settings.dedup),
    lambda build, dataset, out: dedup.scan_table(dataset, out, build.settings.dedup),
)
sketch = Study(
    "sketch",
    None,
    lambda *_: search.VERSION,
    lambda _, dataset, out: search.sketch_table(dataset, out),
    tables_only=False,
)


def group_families(build: Build, datasets: Sequence[Dataset]) -> list[Dataset]:
    candidates = [d for d in datasets if d.usable and d.id not in build.curation.not_copies]
    families = find_families([(d, d.duplicates_folder) for d in candidates if d.duplicates_folder])
    family_of = {member.path: family for family in families for member in family.members}
    return [dataset.replace(family=family_of.get(dataset.path)) for dataset in datasets]
