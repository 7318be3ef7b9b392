"""The folder in which dlorg keeps everything about one lake."""

import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from dlorg.errors import DamagedError, DlorgError
from dlorg.store.cache import Cache
from dlorg.store.database import Database
from dlorg.store.registry import Registry
from dlorg.store.snapshot import Snapshot


class Workspace:
    def __init__(self, root: Path | str) -> None:
        self.root = Path(root).expanduser().resolve()
        self.registry = Registry(self.root / "registry.sqlite")
        self.files = self.root / "files"
        self.report = self.root / "report.html"
        self.derived = self.root / "derived"
        self.database = Database(self.derived / "records.sqlite")
        self.models = self.derived / "models"
        self.vectors = self.derived / "vectors.sqlite"
        self.scratch = self.derived / "scratch"  # whatever is half made; each run empties it
        self.cache = Cache(self.derived / "cache", self.scratch)
        self.recheck_note = self.derived / "RECHECK"  # while it is there, a run goes through every dataset
        self.format_1_pointer = self.derived / "CURRENT"

    def create(self) -> None:
        if not self.root.exists():
            # It holds copies of the lake's tables, which must not be easier to read than the lake.
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.root / ".gitignore").write_text("*\n")
        for folder in (self.models, self.scratch, self.cache.root):
            folder.mkdir(parents=True, exist_ok=True)

    def clear_scratch(self) -> None:
        shutil.rmtree(self.scratch)
        self.scratch.mkdir()

    def lock(self, name: str = "writer") -> FileLock:
        """Return a lock that the system releases when its process ends, however it ends."""
        return FileLock(self.root / "locks" / f"{name}.lock")

    def request_recheck(self) -> None:
        """Have the next run compare every dataset with the registry and the cache, not only the changed ones."""
        with suppress(OSError):
            self.recheck_note.touch()

    def check_entry(self, entry: Path, path: str) -> None:
        """Raise `DamagedError` if a cache entry of the dataset at `path` is damaged, and have it rebuilt."""
        if not self.cache.is_intact(entry):
            self.request_recheck()
            raise DamagedError(f"the workspace's copy of {path} is damaged; `dlorg run` rebuilds it")

    def run_ids(self) -> list[str]:
        """Return the runs whose snapshots are kept, oldest first."""
        return self._run_ids("true")

    def current_id(self) -> str | None:
        return next(iter(self._run_ids("is_current")), None)

    def current(self) -> Snapshot | None:
        run_id = self.current_id()
        return Snapshot(run_id, self.database, self.cache) if run_id else None

    def published(self) -> Snapshot:
        if snapshot := self.current():
            return snapshot
        if self.format_1_pointer.exists():
            raise DlorgError(f"{self.root} was made by an earlier dlorg; run `dlorg run` once to upgrade it")
        raise DlorgError(f"nothing is published in {self.root}; run `dlorg run LAKE` first, or give --workspace")

    def snapshot(self, run: str) -> Snapshot:
        """Find a run by its id, or by the number with which that begins."""
        for run_id in self.run_ids():
            if run_id == run or run_id.startswith(f"{run:0>6}-"):
                return Snapshot(run_id, self.database, self.cache)
        raise DlorgError(f"run {run!r} is not kept in {self.root}; `dlorg history` lists those that are")

    def run_before(self, run_id: str) -> Snapshot | None:
        earlier = [other for other in self.run_ids() if other < run_id]
        return self.snapshot(earlier[-1]) if earlier else None

    def _run_ids(self, condition: str) -> list[str]:
        if not self.database.is_ready():
            return []
        return [run_id for (run_id,) in self.database.query(f"SELECT id FROM runs WHERE {condition} ORDER BY number")]
