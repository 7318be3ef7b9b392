"""Match the tables that a run found to the datasets that the registry knows."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from dlorg.records.base import digest
from dlorg.records.datasets import Dataset
from dlorg.store.restrictions import Place
from dlorg.store.row_samples import MIN_LIKENESS, alike_pairs, likeness


class Sighting(NamedTuple):
    """The little that is kept of a dataset while a whole lake is being identified."""

    id: str
    path: str
    source: str
    part: str
    checksum: str
    layout: str  # a digest of its column names
    sample: bytes
    present: bool = True
    size: int = 0
    rows: int = 0
    modified: float = 0.0
    parquet: Path | None = None
    review: Path | None = None
    is_sampled: bool = False  # `parquet` holds only a sample of its rows

    @classmethod
    def of(cls, dataset: Dataset, sample: bytes) -> "Sighting":
        table, layout = dataset.table, digest([column.name for column in dataset.columns])
        return cls(dataset.id, dataset.path, dataset.source, table.part, dataset.checksum, layout, sample)._replace(
            size=dataset.size,
            rows=dataset.rows,
            modified=dataset.modified,
            parquet=dataset.parquet,
            review=dataset.folder / table.review if table.review else None,
            is_sampled=table.is_sampled,
        )

    @property
    def name(self) -> str:
        return self.source.rpartition("/")[2]

    @property
    def place(self) -> Place:
        return Place(self.source, self.path)

    @property
    def has_columns(self) -> bool:
        return self.layout not in ("", _NO_COLUMNS)


_NO_COLUMNS = digest([])


def match(seen: Sequence[Sighting], known: Sequence[Sighting]) -> dict[int, Sighting]:
    """Return the known dataset that each sighting is, by its position. The strongest evidence is tried first."""
    matching = _Matching(seen, known)
    displaced = _displaced(seen, known)
    matching.by(lambda s: s.present and s.path not in displaced and (s.source, s.part))
    matching.by(lambda s: s.present and s.checksum and (s.checksum, s.part, s.name))  # moved; names tell twins apart
    matching.by(lambda s: s.present and s.checksum and (s.checksum, s.part))  # renamed
    matching.by(lambda s: s.present and (s.source, s.part))
    matching.by(lambda s: s.checksum and (s.checksum, s.part, s.name))  # back after an absence
    matching.by(lambda s: s.checksum and (s.checksum, s.part))
    matching.by_rows()  # renamed and edited at once; a sheet renamed, or joined by a second
    matching.by(lambda s: (s.source, s.part))
    matching.by(lambda s: s.present and (s.source, s.layout))
    matching.by(lambda s: s.present and (s.name, s.part, s.layout))  # moved, and its rows replaced
    matching.by_elimination()
    return matching.found


def _displaced(seen: Sequence[Sighting], known: Sequence[Sighting]) -> set[str]:
    """Return the paths whose file has moved on, and where another table, not a new version, has taken its place."""
    present = {old.path: old for old in known if old.present}
    changed = [(present[new.path], new) for new in seen if new.path in present]
    changed = [(old, new) for old, new in changed if old.checksum != new.checksum]
    arrived = {new.checksum for new in seen if new.path not in present} | {new.checksum for _, new in changed}
    left = {old.checksum for old, _ in changed}
    return {
        old.path
        for old, new in changed
        if old.checksum and old.checksum in arrived and new.checksum
        if new.checksum in left
        or (new.has_columns and old.layout != new.layout and likeness(old.sample, new.sample) < MIN_LIKENESS)
    }


class _Matching:
    def __init__(self, seen: Sequence[Sighting], known: Sequence[Sighting]) -> None:
        self.new = dict(enumerate(seen))
        self.old = {old.id: old for old in known}  # where several fit, the last is taken
        self.found: dict[int, Sighting] = {}

    def by(self, clue: Callable[[Sighting], object]) -> None:
        """Pair the sightings that give the same clue. A false clue is no evidence."""
        candidates = defaultdict(list)
        for old in self.old.values():
            if key := clue(old):
                candidates[key].append(old.id)
        for position, new in list(self.new.items()) if candidates else ():
            if ids := candidates.get(clue(new)):
                self._pair(ids.pop(), position)

    def by_rows(self) -> None:
        old_samples = {key: old.sample for key, old in self.old.items() if old.present}
        pairs = alike_pairs(old_samples, {position: new.sample for position, new in self.new.items()})

        def evidence(pair: tuple[float, str, int]) -> tuple[bool, float, bool]:
            old, new = self.old[pair[1]], self.new[pair[2]]
            return old.source == new.source, pair[0], old.name == new.name

        for _, key, position in sorted(pairs, key=evidence, reverse=True):
            if key in self.old and position in self.new:
                self._pair(key, position)

    def by_elimination(self) -> None:
        """Pair a file's only missing sheet with its only new one, or its sole table with its first sheet."""
        missing, added = defaultdict(list), defaultdict(list)
        for old in self.old.values():
            if old.present:
                missing[old.source].append(old)
        for position, new in self.new.items():
            if new.source in missing:
                added[new.source].append(position)
        for source, positions in added.items():
            if len(olds := missing[source]) == 1 and (len(positions) == 1 or not olds[0].part):
                self._pair(olds[0].id, positions[0])

    def _pair(self, dataset_id: str, position: int) -> None:
        self.found[position] = self.old.pop(dataset_id)
        del self.new[position]
