"""The steps that go through one table's values. Each is cached by the table's content, whatever its path."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from dlorg.dedup import table as dedup
from dlorg.discovery.index import segment, sketch
from dlorg.parallel import Parallel, batched, map_in_batches
from dlorg.pipeline.arrivals import Arrivals
from dlorg.pipeline.checking import fall_back, last_good
from dlorg.pipeline.planning import RETRY
from dlorg.pipeline.workers import Fault, in_worker
from dlorg.quality import profile as profiling
from dlorg.records.datasets import Dataset
from dlorg.records.duplicates import RowDuplicates
from dlorg.records.profiles import TableProfile
from dlorg.settings.dedup import DedupSettings
from dlorg.store.cache import Cache
from dlorg.store.versioned import CHUNK


@dataclass(frozen=True)
class Study:
    """A step that fills a dataset's field `<name>_folder`, and `<name>` too if it has a kind of record."""

    name: str
    kind: type | None
    recipe: Callable[[Dataset], object]  # what decides the result, besides the table's content
    make: Callable[[Dataset, Path], Any]  # runs in a worker process, and writes into the given folder
    applies: Callable[[Dataset], bool] = lambda _: True

    def run(self, arrivals: Arrivals, parallel: Parallel, memory_mb: int) -> Arrivals:
        """Study the datasets that lack an intact result. One on which that fails is set aside."""
        draft = arrivals.draft
        work = partial(_fill, draft.cache, self.kind, self.make, memory_mb)
        for done in batched(map_in_batches(parallel, work, self._due(arrivals), lambda job: job[0].size), CHUNK):
            studied = []
            for (dataset, entry), fault in done:
                if fault and fault.is_passing:
                    draft.records(RETRY, str)[dataset.source] = ""
                if fault:
                    failed = dataset.replace(status="quarantined", reason=fault.reason, stale=False)
                    studied.append(fall_back(failed, last_good(draft, dataset), draft.cache))
                else:
                    record: dict[str, Any] = {self.name: draft.cache.record(entry, self.kind)} if self.kind else {}
                    studied.append(dataset.replace(**record, **{f"{self.name}_folder": entry}))
            arrivals.store(studied)
        return arrivals.next()

    def _due(self, arrivals: Arrivals) -> Iterator[tuple[Dataset, Path]]:
        cache = arrivals.draft.cache
        for batch in arrivals.batches():
            for dataset in batch:
                if dataset.usable and dataset.parquet and self.applies(dataset):
                    personal = [column.personal for column in dataset.columns]
                    content = dataset.folder.name, dataset.table.part, personal, profiling.VERSION
                    entry = cache.entry(self.name, *content, self.recipe(dataset))
                    if getattr(dataset, f"{self.name}_folder") != entry or not cache.is_intact(entry):
                        yield dataset, entry


def _fill(cache: Cache, kind: type | None, make: Any, memory_mb: int, job: tuple[Dataset, Path]) -> Fault | None:
    """Make a dataset's entry if it is not there yet. The record is left in the cache."""
    dataset, entry = job
    if cache.is_intact(entry):
        return None
    return in_worker(partial(_make_entry, cache, entry, kind, partial(make, dataset)), memory_mb)


def _make_entry(cache: Cache, entry: Path, kind: type | None, make: Callable[[Path], Any]) -> None:
    cache.fill(entry, kind, make)


def _profile(dataset: Dataset, _out: Path) -> TableProfile:
    assert dataset.parquet
    if dataset.table.is_sampled:
        from dlorg.quality.sample_profile import profile_sample

        return profile_sample(dataset.parquet, dataset.table)
    return profiling.profile_table(dataset.parquet, dataset.table)


PROFILE = Study("profile", TableProfile, lambda _: None, _profile)
SKETCH = Study("sketch", None, lambda _: segment.VERSION, sketch.write_sketch, sketch.keeps_sketch)


def duplicate_rows(settings: DedupSettings) -> Study:
    scan = partial(dedup.scan_table, settings=settings)
    return Study("duplicates", RowDuplicates, lambda dataset: dedup.recipe(dataset.path, settings), scan)
