"""Open the sources of a catalog."""

from collections.abc import Iterator, Mapping
from itertools import permutations
from pathlib import Path

from dlorg.errors import DlorgError
from dlorg.ingest.formats import missing_extra
from dlorg.plugins import load_plugin
from dlorg.records.datasets import LAKE, UPLOADS, source_label
from dlorg.settings import Settings
from dlorg.sources.base import Source
from dlorg.sources.folder import Folder
from dlorg.sources.uploads import Uploads
from dlorg.store.workspace import Workspace


class Sources(Mapping[str, Source]):
    """The lake, the uploads and the named sources, by name.

    Each is opened when it is first asked for, so that one which is out of reach keeps no other from being used.
    With `is_check`, databases are listed as cheaply as a look every few seconds requires.
    """

    def __init__(self, lake: str, workspace: Workspace, settings: Settings, *, is_check: bool = False) -> None:
        self._is_check = is_check
        self._folders, self._workspace, self._settings = settings.folders(lake), workspace, settings
        self._names = [*([LAKE] if lake else []), UPLOADS, *settings.sources]
        # A plug-in that cannot be loaded is a mistake in the settings, not an outage.
        self._opened = {name: _plugin(source.plugin) for name, source in settings.sources.items() if source.plugin}

    def __getitem__(self, name: str) -> Source:
        if name not in self._opened:
            self._opened[name] = self._open(name)
        return self._opened[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def _open(self, name: str) -> Source:
        if name == UPLOADS:
            return Uploads(self._workspace)
        if name in self._settings.sources and (named := self._settings.sources[name]).is_database:
            from dlorg.sources.databases.source import Database

            return Database(name, named, self._settings.read, self._workspace, is_check=self._is_check)
        if name in self._settings.sources and (source := self._settings.sources[name]).iceberg is not None:
            if missing_extra("iceberg"):
                raise DlorgError("install dlorg[iceberg] to read an Iceberg catalog")
            from dlorg.sources.iceberg_catalog import IcebergCatalog

            return IcebergCatalog(name, source)
        return Folder(self._folders[name], self._settings.read)


def _plugin(spec: str) -> Source:
    if not isinstance(source := load_plugin(spec), Source):
        raise DlorgError(
            f"the source {spec!r} needs the methods list, version, scan and documentation; see docs/plugins.md"
        )
    return source


def check_places(lake: str, workspace: Path, settings: Settings) -> None:
    """Refuse a catalog without sources, a workspace inside one of its folders, and folders that overlap."""
    if not lake and not settings.sources:
        raise DlorgError("there is nothing to organize; run `dlorg run LAKE`, or name sources in dlorg.toml")
    folders = settings.folders(lake)
    for name, folder in folders.items():
        if workspace.is_relative_to(folder):
            raise DlorgError(
                f"the workspace {workspace} is inside {source_label(name)}, to which dlorg never writes; "
                "give --workspace DIR"
            )
    # A file would have two paths, and a restriction on one would leave the other open.
    for (inner, path), (outer, folder) in permutations(folders.items(), 2):
        if f"{path}/".startswith(f"{folder.rstrip('/')}/"):
            raise DlorgError(f"{source_label(inner)} lies inside {source_label(outer)}; name each folder only once")
