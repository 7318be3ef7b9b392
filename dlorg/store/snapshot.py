"""The result of one run, which never changes once it is published, and the draft from which it is made."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, TypeVar

from dlorg.parallel import batched
from dlorg.records.catalog import ROOT, Catalog, Description, StoredPage
from dlorg.records.collections import Collection
from dlorg.records.datasets import Dataset, Summary
from dlorg.records.discovery import IndexManifest
from dlorg.records.profiles import Check
from dlorg.records.runs import CatalogResult, Reading, Run
from dlorg.settings import Settings
from dlorg.store.cache import Cache
from dlorg.store.database import Database
from dlorg.store.families import DraftMemberRecords, Families, MemberRecords
from dlorg.store.versioned import CHUNK, DraftLookup, DraftRecords, Lookup, Records

T = TypeVar("T")

ENTRIES = "cache entries"  # the lookup from an entry's name to what needs it
MEMBERS, COLLECTION_PATHS = "members by collection", "collections by path"  # lookups
UNREAD = "unread"  # stands for the entry of a file that could not be read at all
FOLDERS = ("folder", "profile_folder", "duplicates_folder", "sketch_folder")
FLAGS = ("set_aside", "has_warnings", "has_duplicate_rows", "is_sampled")


def run_number(run_id: str) -> int:
    return int(run_id.partition("-")[0] or 0)


class Datasets(MemberRecords[Dataset]):
    """Datasets by id."""

    def __init__(self, database: Database, number: int, kind: str, cache: Cache, families: Families) -> None:
        super().__init__(database, number, kind, Dataset, families)
        self._context = cache.root


class BriefDatasets(Datasets):
    """Gives datasets without their profiles, which take most of the time, unless one marks a column personal."""

    SELECTED = """iif(instr(value, '"personal":true'), value, json_remove(value, '$.profile'))"""


class Checks(Records[list[Check]]):
    """Gives only the checks of each dataset."""

    SELECTED = "coalesce(json_extract(value, '$.checks'), '[]')"


class DraftDatasets(Datasets, DraftMemberRecords[Dataset]):
    pass


class Snapshot:
    def __init__(self, run_id: str, database: Database, cache: Cache) -> None:
        self.id, self.number, self.cache = run_id, run_number(run_id), cache
        self._database, self._families = database, Families(database, self.number)
        self.datasets = Datasets(database, self.number, "datasets", cache, self._families)
        self.brief_datasets = BriefDatasets(database, self.number, "datasets", cache, self._families)
        self.checks = Checks(database, self.number, "datasets", list[Check])
        self.summaries: Records[Summary] = MemberRecords(database, self.number, "summaries", Summary, self._families)
        self.paths: Records[str] = self.records("paths", str)  # by dataset id
        self.collections: Records[Collection] = self.records("collections", Collection)
        self.readings: Records[Reading] = self.records("readings", Reading)  # by the path of the file or folder
        self.stamps: Records[str] = self.records("stamps", str)  # likewise: the version that was read
        self.pages: Records[StoredPage] = self.records("pages", StoredPage)
        self.descriptions: Records[Description] = self.records("descriptions", Description)  # by dataset id

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel to another process as a path, without what has been loaded."""
        return type(self), (self.id, self._database, self.cache)

    def records(self, kind: str, type_: type[T]) -> Records[T]:
        return Records(self._database, self.number, kind, type_)

    def dataset_records(self, kind: str) -> Datasets:
        """Return a mapping for datasets that are not in the catalog."""
        return Datasets(self._database, self.number, kind, self.cache, self._families)

    def lookup(self, name: str) -> Lookup:
        return Lookup(self._database, self.number, name)

    def value(self, name: str, type_: type[T]) -> T | None:
        """Return a record of which a run has only one."""
        return self.records("values", type_).get(name)

    @cached_property
    def run(self) -> Run:
        return self._required("run", Run)

    @cached_property
    def settings(self) -> Settings:
        return self._required("settings", Settings)

    @cached_property
    def catalog(self) -> Catalog:
        """The whole catalog, for someone who may see everything. It loads every page and path."""
        paths = self.paths.load()
        return Catalog(root=ROOT, pages={key: page.shown(paths) for key, page in self.pages.items()})

    @property
    def index(self) -> IndexManifest:
        return self._required("index", IndexManifest)

    def id_of(self, path: str) -> str | None:
        return next(iter(self.lookup("datasets").ids(f"path {path}")), None)

    def dataset(self, path: str) -> Dataset | None:
        return self.datasets[found] if (found := self.id_of(path)) else None

    def ids_in(self, sources: Iterable[str]) -> list[str]:
        """Return the ids of the datasets that were read from these files or folders."""
        found = self.lookup("datasets").find(f"source {source}" for source in sources)
        return [id_ for ids in found.values() for id_ in ids]

    def members_of(self, collection_id: str) -> list[str]:
        return self.lookup(MEMBERS).ids(collection_id)

    def collection_id_of(self, path: str) -> str | None:
        return next(iter(self.lookup(COLLECTION_PATHS).ids(path)), None)

    def flagged(self, flag: str, limit: int = -1) -> list[str]:
        """Return the ids of the datasets whose summaries have one of `FLAGS` set."""
        return self.lookup("datasets").ids(flag, limit)

    def family_members(self) -> list[Summary]:
        """Return the summaries of the datasets that are in a family."""
        return [summary for summary in self.summaries.containing('"family":{') if summary.family]

    def shared_titles(self) -> frozenset[str]:
        """Return each `title_key` that several datasets have."""
        return frozenset(self.lookup("datasets").shared_keys("title "))

    def retained(self, owner: str) -> list[str]:
        """Return the names of the cache entries that `Draft.retain` was last given for an owner."""
        return self.records("retained", list[str]).get(owner, [])

    def shared_entries(self) -> list[str]:
        """Return the names of all the entries that were retained. Each look at the lake checks them for damage."""
        return [name for names in self.records("retained", list[str]).values() for name in names]

    def _required(self, name: str, type_: type[T]) -> T:
        if (found := self.value(name, type_)) is None:
            raise self._database.missing(self.id)
        return found


class Draft(Snapshot):
    """The snapshot that a run is making. It starts as the published one, and readers see none of it meanwhile."""

    paths: DraftRecords[str]
    collections: DraftRecords[Collection]
    readings: DraftRecords[Reading]
    stamps: DraftRecords[str]

    @property
    def _draft_summaries(self) -> DraftRecords[Summary]:
        return DraftMemberRecords(self._database, self.number, "summaries", Summary, self._families)

    def records(self, kind: str, type_: type[T]) -> DraftRecords[T]:
        return DraftRecords(self._database, self.number, kind, type_)

    def lookup(self, name: str) -> DraftLookup:
        return DraftLookup(self._database, self.number, name)

    def dataset_records(self, kind: str) -> DraftDatasets:
        return DraftDatasets(self._database, self.number, kind, self.cache, self._families)

    def set_value(self, name: str, value: object, type_: Any = None) -> None:
        self.records("values", type_ or type(value))[name] = value

    def finish(
        self, run: Run, settings: Settings, settings_digest: str, catalog: CatalogResult, base: Snapshot | None
    ) -> None:
        """Write the records that every run has."""
        values = {"run": run, "settings": settings, "settings digest": settings_digest, "catalog result": catalog}
        for name, value in (values | {"base": base.id if base else ""}).items():
            self.set_value(name, value)

    def transaction(self) -> AbstractContextManager[object]:
        """Return a context in which many small writes cost one commit."""
        return self._database.transaction()

    def retain(self, owner: str, names: Iterable[str]) -> None:
        """Keep a few cache entries that datasets share, in place of the owner's last, while a kept run has them."""
        self.records("retained", list[str])[owner] = names = list(names)
        self.lookup(ENTRIES).put(owner, names)

    def put_datasets(self, datasets: Iterable[Dataset]) -> list[str]:
        """Add or replace datasets, and return the ids of those that differ from what was there."""
        changed: list[str] = []
        for batch in batched(datasets, CHUNK):
            by_id = {dataset.id: dataset for dataset in batch}
            with self.transaction():
                new = {key: by_id[key] for key in self.dataset_records("datasets").write(by_id)}
                summaries = {key: dataset.summary for key, dataset in new.items()}
                self._draft_summaries.write(summaries)
                self._families.led_by.cache_clear()
                self.paths.write({key: dataset.path for key, dataset in new.items()})
                self._link({key: _keys(s) for key, s in summaries.items()}, {k: _names(d) for k, d in new.items()})
            changed += new
        return changed

    def remove_datasets(self, ids: Sequence[str]) -> None:
        with self.transaction():
            for records in (self.dataset_records("datasets"), self._draft_summaries, self.paths):
                records.delete(ids)
            self._families.led_by.cache_clear()
            self._link(dict.fromkeys(ids, ()), dict.fromkeys(ids, ()))

    def _link(self, keys: Mapping[str, Sequence[str]], entries: Mapping[str, Sequence[str]]) -> None:
        self.lookup("datasets").put_many(keys)
        self.lookup(ENTRIES).put_many(entries)


def _keys(summary: Summary) -> list[str]:
    flags = (flag for flag in FLAGS if getattr(summary, flag))
    titles = () if summary.notes.title else (title_key(summary),)
    return [f"path {summary.path}", f"source {summary.source}", *flags, *titles]


def title_key(dataset: Dataset | Summary) -> str:
    """Return the key under which the datasets of one folder with one generated title are looked up."""
    return f"title {dataset.source.rpartition('/')[0]}/{dataset.generated_title}"


def _names(dataset: Dataset) -> list[str]:
    return [folder.name for field in FOLDERS if (folder := getattr(dataset, field)) and folder.name != UNREAD]
