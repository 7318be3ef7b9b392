"""The datasets of the items that a run has read, while they are studied and before they enter the draft."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

from dlorg.errors import DlorgError
from dlorg.parallel import batched
from dlorg.pipeline.planning import RETRY
from dlorg.pipeline.reading import ReadItems
from dlorg.records.datasets import Dataset
from dlorg.records.runs import Reading
from dlorg.store.database import Database
from dlorg.store.families import Families
from dlorg.store.identity import identify
from dlorg.store.registry import Registry
from dlorg.store.row_samples import load_sample
from dlorg.store.snapshot import UNREAD, Draft, DraftDatasets
from dlorg.store.uploads import table_path
from dlorg.store.versioned import CHUNK

# What an earlier version's studies leave in a dataset. Each step checks whether its part still holds.
STUDIED = ("profile", "profile_folder", "duplicates", "duplicates_folder", "sketch_folder")


@dataclass(frozen=True)
class Arrivals:
    """`datasets` lie in a scratch file, by id, so that a first run need not hold them in memory."""

    draft: Draft
    datasets: DraftDatasets
    ids: tuple[str, ...]  # in order of their files' paths
    removed: tuple[str, ...]
    stale: tuple[str, ...] = ()

    def batches(self) -> Iterator[list[Dataset]]:
        return (list(self.datasets.many(ids).values()) for ids in batched(self.ids, CHUNK))

    def store(self, datasets: list[Dataset]) -> None:
        self.datasets.write({dataset.id: dataset for dataset in datasets})

    def only_stale(self) -> "Arrivals":
        """Return those for which a last good version stands in."""
        return replace(self, ids=self.stale)

    def next(self) -> "Arrivals":
        """Return a step's result. It is a new object, by which Prefect tells which task it came from."""
        return replace(self)


def open_arrivals(draft: Draft, ids: tuple[str, ...], removed: tuple[str, ...]) -> Arrivals:
    scratch = Database(draft.cache.scratch / "arrivals.sqlite")
    scratch.create()
    return Arrivals(draft, DraftDatasets(scratch, 1, "datasets", draft.cache, Families(scratch, 1)), ids, removed)


def identify_datasets(draft: Draft, items: ReadItems, registry: Registry) -> Arrivals:
    """Make a dataset of each table that was read, with its lasting id."""
    passed = {*items.read, *items.gone}
    earlier = draft.ids_in(passed)
    parts = defaultdict(list)
    for _, summary in draft.summaries.stream(earlier):
        parts[summary.source].append(summary.part)
    if not draft.paths:
        _check_some_readable(draft)

    def found() -> Iterator[Dataset]:
        taken, leaving = set[str](), {"", *earlier}
        for _, reading in draft.readings.stream(items.read):
            for dataset in _datasets(draft, reading, parts.get(reading.path, [])):
                path = next(
                    path
                    for path in _names(dataset.path)
                    if path not in taken and ("#" not in path or (draft.id_of(path) or "") in leaving)
                )
                taken.add(path)
                yield dataset.replace(path=path)

    sampled = ((dataset, load_sample(dataset.parquet)) for dataset in found())
    # When every item is gone through, the registry may also know files that the run before did not.
    ids = identify(
        registry,
        sampled,
        lambda source: not items.is_whole and source not in passed,
        draft.datasets,
        draft.flagged("is_sampled"),
    )
    arrivals = open_arrivals(draft, tuple(ids), tuple(sorted(set(earlier).difference(ids))))
    for batch in batched(zip(ids, found(), strict=True), CHUNK):
        published = draft.datasets.many(key for key, _ in batch)
        arrivals.store([_with_studies(dataset.replace(id=key), published.get(key)) for key, dataset in batch])
    retry = draft.records(RETRY, str)
    retry.delete(passed.intersection(retry))
    retry.write({path: "" for path, reading in draft.readings.stream(items.read) if reading.is_passing})
    return arrivals


def _check_some_readable(draft: Draft) -> None:
    if not any(table.status == "ok" for reading in draft.readings.values() for table in reading.tables):
        examples = (f" ({r.path}: {t.reason})" for r in draft.readings.values() for t in r.tables)
        raise DlorgError(
            f"no file in the lake can be read{next(examples, ' yet: all are being written')}; nothing was published"
        )


def _names(path: str) -> Iterator[str]:
    """Yield a path, then others to fall back on: a file may be named like a sheet of another, as `two.json#a`."""
    yield path
    yield from (f"{path} ({number})" for number in count(2))


def _datasets(draft: Draft, reading: Reading, earlier_parts: list[str]) -> Iterator[Dataset]:
    tables = [table for table in reading.tables if table.status != "skipped"]
    skipped = tuple(f"{t.part} was skipped: {t.reason}" for t in reading.tables if t.status == "skipped")
    if not tables:
        tables = [reading.tables[0].replace(part="", status="quarantined")]
    if len(tables) == 1 and tables[0].status == "quarantined" and not tables[0].part and earlier_parts:
        tables = [tables[0].replace(part=part) for part in earlier_parts]  # a broken workbook: its sheets are not gone
    for table in tables:
        yield Dataset(
            id="",
            path=table_path(reading.path, table),
            source=reading.path,
            origin=reading.origin,
            is_folder=reading.is_folder,
            size=reading.size,
            modified=reading.modified,
            checksum=reading.checksum,
            status="ok" if table.status == "ok" else "quarantined",
            reason=table.reason,
            table=table.replace(notes=table.notes + skipped),
            folder=draft.cache.root / (reading.entry or UNREAD),
        )


def _with_studies(dataset: Dataset, published: Dataset | None) -> Dataset:
    if not published or not dataset.usable or published.folder != dataset.folder:
        return dataset
    return dataset.replace(**{field: getattr(published, field) for field in STUDIED})
