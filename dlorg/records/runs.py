"""What a run was asked to do, and what it did."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field

from dlorg.records.base import Record
from dlorg.records.datasets import LAKE, Notes, source_label
from dlorg.records.tables import Table


class Effort(Record):
    """How to search. With neither limit, the effort is chosen from the lake's size."""

    method: str | None = None
    time_limit_s: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    moves: int | None = Field(default=None, gt=0)
    seed: int | None = Field(default=None, ge=0)


class Request(Record):
    lake: str  # an absolute path or a URL; empty where the settings name all sources
    workspace: Path
    config: Path | None = None
    metadata: Path | None = None
    embedder: str | None = None
    effort: Effort = Effort()
    # update: keep the published catalog; deep: replace it for a clear gain; fresh: replace it
    mode: Literal["update", "deep", "fresh"] = "update"

    @property
    def location(self) -> str:
        """What tells this catalog from others in names and events: its lake, or else its workspace."""
        return self.lake or str(self.workspace)


class FileState(NamedTuple):
    """What is known of one file of a partitioned folder while it keeps its stamp."""

    stamp: str
    checksum: str = ""
    rows: int | None = None


class Reading(Record):
    """What came of reading one file, or one partitioned folder."""

    path: str
    origin: str = LAKE
    stamp: str  # its version as listed, which spares an unchanged one from being opened
    size: int
    modified: float
    checksum: str = ""  # empty where the bytes could not be had
    entry: str = ""  # in the cache
    is_folder: bool = False
    is_passing: bool = False  # it failed through a fault of the environment, so the next run tries again
    tables: tuple[Table, ...] = ()
    notes: Notes = Notes()  # what its source says about it
    files: dict[str, FileState] = {}  # by path; they spare a folder's old files from being opened
    location: str = ""  # of its source, where the entry names that
    borrowed: tuple[str, ...] = ()  # the conventions that it was read by because other deliveries prove them


@dataclass(frozen=True)
class ChangeSet:
    """The ids of the datasets that a run added or changed in any way, and of those that it removed."""

    changed: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    rebuild: bool = False  # `changed` is every dataset, and files that are shared between datasets are made anew

    def plus(self, ids: Iterable[str]) -> "ChangeSet":
        return ChangeSet(tuple(dict.fromkeys([*self.changed, *ids])), self.removed, self.rebuild)


class Plot(Record):
    title: str
    url: str  # holds the picture itself


class CatalogResult(Record):
    """What organizing did, for the run's record and its report."""

    kind: Literal["fresh", "update"]
    effectiveness: float
    start_effectiveness: float
    pages: int
    tables_at_last_rebuild: int
    restarts: tuple[dict[str, float | int], ...] = ()  # a row of the report for each
    plots: dict[str, Plot] = {}

    @property
    def figures(self) -> dict[str, Any]:
        """The fields that a `Run` has too."""
        return {name: value for name, value in self if name in Run.model_fields}


class Changes(Record):
    """How one run's datasets differ from another's, by path."""

    added: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    moved: tuple[tuple[str, str], ...] = ()
    removed: tuple[str, ...] = ()
    set_aside: tuple[str, ...] = ()
    repaired: tuple[str, ...] = ()  # set aside before, and sound now
    relisted: tuple[str, ...] = ()  # unchanged, but no longer on a page with the same id and label

    def __str__(self) -> str:
        counts = [f"{len(paths):,} {kind.replace('_', ' ')}" for kind, paths in self if paths]
        return ", ".join(counts) or "no dataset changed"

    def rows(self, most: int | None = None) -> list[dict[str, str]]:
        """Return a row for each change, and at most `most` of each kind."""
        return [
            {"change": kind.replace("_", " "), "path": entry if isinstance(entry, str) else " -> ".join(entry)}
            for kind, entries in self
            for entry in entries[:most]
        ]


class Outage(Record):
    """A source that was out of reach. Its datasets stay as they were."""

    source: str
    reason: str  # for operators, since it may name a host or a user
    since: datetime | None = None  # when its datasets were last refreshed; None if it has none
    noticed: str = ""  # the id of the first run that met it

    def __str__(self) -> str:
        kept = f"Its datasets have not been refreshed since {self.since:%Y-%m-%d %H:%M} UTC" if self.since else ""
        return f"{source_label(self.source)} is out of reach: {self.reason}. {kept or 'It has not been read yet'}"


class Run(Record):
    id: str
    published: datetime
    request: Request
    recipe: str  # a digest of all that decides the result, besides the lake's files and the effort
    embedder: str  # identifies the weights
    kind: Literal["fresh", "update"]  # whether the catalog was made anew or carried on
    tables_at_last_rebuild: int = 0
    datasets: int
    rows: int
    set_aside: int  # datasets, whole or some partitions of them
    waiting: int  # files that were still being written
    changes: str
    effectiveness: float
    start_effectiveness: float  # of the UPGMA tree, when one was last built
    pages: int
    runtime_s: float
    warnings: tuple[str, ...] = ()  # about the settings and the embedder
    outages: tuple[Outage, ...] = ()


class RunResult(Record):
    """What the flow `reorganize` returns."""

    workspace: Path
    run: Run | None  # the one that is published now; None only where a deployment left the first to a waiting run
    is_new: bool = False  # this flow run published it
    changes: Changes = Changes()  # empty unless it is new
