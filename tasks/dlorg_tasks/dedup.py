"""Find duplicate rows and duplicate tables."""

from collections.abc import Collection

from dlorg.pipeline import families, studying
from dlorg.pipeline.arrivals import Arrivals
from dlorg.records.runs import ChangeSet
from dlorg.settings.dedup import DedupSettings
from dlorg.store.snapshot import Draft
from dlorg_tasks.base import side_by_side, step


@step("Find duplicate rows")
def find_duplicate_rows(arrivals: Arrivals, settings: DedupSettings, memory_mb: int) -> Arrivals:
    return studying.duplicate_rows(settings).run(arrivals, side_by_side("Duplicates batch"), memory_mb)


@step("Find duplicate tables")
def find_duplicate_tables(draft: Draft, changes: ChangeSet, not_copies: Collection[str]) -> ChangeSet:
    return families.group_families(draft, changes, not_copies)
