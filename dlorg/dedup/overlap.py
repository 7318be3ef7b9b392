"""Decide whether one table is a subset or a version of a fuller one, and say how they differ."""

import re
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

import numpy as np

from dlorg.dedup.cells import hash_names
from dlorg.dedup.sketch import NONE, ROW_SAMPLE, SKETCH_FILE, Sketch, plain_names, sketch_table
from dlorg.records.datasets import Dataset

SHARE = 0.8  # of a member's rows that the lead must hold
SHARE_FOR_NAMESAKES = 0.5
FEWEST_ROWS = 5  # seen in both tables
VERSION_WORDS = r"(v|version ?|rev ?)\d+|final|copy( of)?|old|new|backup|bak|draft|latest|updated"
VERSION_MARKS = re.compile(rf"\(\d+\)|(?<![a-z])({VERSION_WORDS})(?![a-z])")


@dataclass(frozen=True)
class Sketched:
    """A dataset with the sketch that `scan_table` wrote for it."""

    dataset: Dataset

    @property
    def out(self) -> Path:
        assert self.dataset.duplicates_folder
        return self.dataset.duplicates_folder

    @cached_property
    def sketch(self) -> Sketch:
        return self._load(self.out / SKETCH_FILE, list(self.columns))

    @cached_property
    def columns(self) -> dict[str, int]:
        """The position of each column, by its plain name."""
        return {name: at for at, name in enumerate(plain_names([column.name for column in self.dataset.columns]))}

    @cached_property
    def stem(self) -> str:
        """The file's name without its extension and marks of a version: "sales" for "sales_final_v2 (1).xlsx"."""
        name = PurePosixPath(self.dataset.source).name.casefold().removesuffix(".gz").rsplit(".", 1)[0]
        return re.sub(r"[\W_]+", "", VERSION_MARKS.sub("", name) + self.dataset.table.part.casefold())

    def project(self, plain: Sequence[str]) -> Sketch:
        """Return the sketch of some columns only. It takes a pass over the table, so it is kept for the next run."""
        if len(plain) == len(self.columns):
            return self.sketch
        return self._load(self.out / f"{SKETCH_FILE}-{hash_names(plain).sum():016x}", plain)

    def _load(self, file: Path, plain: Sequence[str]) -> Sketch:
        """Read a sketch, or make it if its file is missing or damaged."""
        with suppress(FileNotFoundError, ValueError):
            return Sketch.from_bytes(file.read_bytes())
        assert self.dataset.parquet
        sketch, _ = sketch_table(self.dataset.parquet, self.names(plain), self.out)
        with suppress(OSError):
            draft = self.out / uuid.uuid4().hex
            draft.write_bytes(sketch.to_bytes())
            draft.replace(file)
        return sketch

    def names(self, plain: Sequence[str]) -> list[str]:
        return [self.dataset.columns[self.columns[name]].name for name in plain]


def describe_overlap(member: Sketched, lead: Sketched) -> str:
    """Return how `member` differs from `lead`, or "" if listing only the lead would hide a table of its own."""
    namesakes = member.stem == lead.stem != ""
    shared = sorted(member.columns.keys() & lead.columns.keys())
    own = [name for name in member.columns if name not in lead.columns]
    lacking = [name for name in lead.columns if name not in member.columns]
    if len(shared) < max(2, len(lead.columns) / 2, 2 * len(own)) or (own and not namesakes):
        return ""
    if (own or lacking) and not _values_fit(member, lead, shared):
        return ""
    mine, theirs = member.project(shared), lead.project(shared)
    if not (_tells_rows_apart(mine, member.dataset.rows) and _tells_rows_apart(theirs, lead.dataset.rows)):
        return ""
    # Every choice of rows from a full grid, such as all states in all years, is a subset of it.
    if np.log(theirs.distinct_values).sum() < np.log(4 * theirs.distinct_rows):
        return ""
    seen = mine.rows[mine.rows <= (theirs.rows[-1] if len(theirs.rows) == ROW_SAMPLE else NONE)]
    found = len(np.intersect1d(seen, theirs.rows, assume_unique=True))
    # Fewer columns and other rows as well: two reports on nearly the same schools, not one report and its extract.
    needed = SHARE_FOR_NAMESAKES if namesakes else 1 if len(shared) < SHARE * len(lead.columns) else SHARE
    if found < max(2 if namesakes else FEWEST_ROWS, needed * len(seen)):
        return ""

    parts = [_describe_rows(mine, theirs, found / len(seen), exact=len(seen) == mine.distinct_rows)]
    if mine.distinct_rows == theirs.distinct_rows and found < len(seen):
        changed = [
            n for n in shared if member.sketch.digests[member.columns[n]] != lead.sketch.digests[lead.columns[n]]
        ]
        parts += [f"values differ in {_list(lead.names(changed))}"] * bool(changed)
    parts += [f"lacks {_list(lead.names(lacking))}"] * bool(lacking) + [f"adds {_list(member.names(own))}"] * bool(own)
    return "; ".join(parts)


def _values_fit(member: Sketched, lead: Sketched, shared: Sequence[str]) -> bool:
    """Check on the sampled values that a pass over both tables may be worth its time."""
    mine = member.sketch.values[[member.columns[name] for name in shared]]
    theirs = lead.sketch.values[[lead.columns[name] for name in shared]]
    seen = (mine <= theirs[:, -1:]) & (mine != NONE)
    found = (mine[:, :, None] == theirs[:, None, :]).any(axis=2) & seen
    return bool((found.sum(axis=1) >= seen.sum(axis=1) // 3).all())


def _tells_rows_apart(sketch: Sketch, rows: int) -> bool:
    """Where rows repeat freely, two tables share them because they share a vocabulary, not an origin."""
    return sketch.distinct_rows >= 0.7 * rows


def _describe_rows(mine: Sketch, theirs: Sketch, share: float, *, exact: bool) -> str:
    common = round(share * mine.distinct_rows)
    about = "" if exact else "about "
    if common == theirs.distinct_rows == mine.distinct_rows:
        return "the same rows" if exact else "the same rows, as far as a sample shows"
    held = f"{about}{min(common, theirs.distinct_rows):,} of the {theirs.distinct_rows:,} rows"
    return held if share == 1 else f"{held}, and {about}{mine.distinct_rows - common:,} changed or added"


def _list(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
