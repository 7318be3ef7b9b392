"""The lake as a source: a folder, or a URL that fsspec can open."""

import os
import re
from collections.abc import Iterable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

import fsspec

from dlorg.errors import DlorgError, TransientError
from dlorg.ingest.remote import remote_name, walk_remote
from dlorg.ingest.scan import local_stamp, scan
from dlorg.ingest.sources import LOG_FOLDERS
from dlorg.ingest.typed_tables import LoadRequest, TableScan, TypedTable
from dlorg.records.base import digest
from dlorg.records.tables import File, FileSet
from dlorg.settings.read import ReadSettings
from dlorg.sources.base import Item

LOADERS = {"delta": "delta", "iceberg": "iceberg_folder", "parquet": "large_parquet"}  # modules of this package
SECRET_VARIABLE = re.compile("SECRET|TOKEN|PASSWORD|ACCESS_KEY|ACCOUNT_KEY|API_KEY|AUTH_STRING")


def locate(lake: str) -> str:
    """Return the lake's absolute path or URL, in a form that may be logged. "" stands for no lake."""
    if not lake:
        return ""
    if "://" not in lake or lake.startswith("file://"):
        return str(Path(lake.removeprefix("file://")).expanduser().resolve())
    if any("@" in (url := urlsplit(link)).netloc or url.query for link in lake.split("::")):
        raise DlorgError(
            "the lake's URL holds a user name, password or query, which would be logged; "
            "give credentials in the environment or in fsspec's configuration"
        )
    return lake.rstrip("/")


def without_secrets(text: object) -> str:
    """Return the text without the environment's credentials, which servers echo in their errors."""
    text = str(text)
    for name, value in os.environ.items():
        if len(value) >= 6 and SECRET_VARIABLE.search(name.upper()):
            text = text.replace(value, "***")
    return text


class Folder:
    def __init__(self, lake: str, settings: ReadSettings) -> None:
        self._lake, self._settings = lake, settings
        self.is_local = "://" not in lake
        try:
            # A file system that is shared would keep an archive's directory from an earlier look.
            fresh = {"use_listings_cache": False, "skip_instance_cache": "::" in lake}
            self._fs, root = (fsspec.filesystem("file"), lake) if self.is_local else fsspec.url_to_fs(lake, **fresh)
            self._root = str(root)
        except (ImportError, ValueError) as error:
            raise DlorgError(f"cannot open {lake}: {error}; s3:// and http:// need the extra of that name") from None
        except OSError as error:
            raise self._out_of_reach(error, error) from None

    @property
    def location(self) -> str:
        return self._lake

    def list(self) -> list[Item]:
        try:
            return [_item(found) for found in scan(self._fs, self._root, self._settings)]
        except DlorgError as error:
            if self.is_local:
                raise
            raise self._out_of_reach(error, error.__context__) from None

    def version(self, item: Item) -> str:
        """A remote file's times differ in precision between a listing and a lookup, so there the size decides."""
        if item.format:  # a commit is whole or absent, and the listed one is read
            return item.version
        if self.is_local:
            return _version([local_stamp(Path(self._root, file.path).stat()) for file in item.files], item)
        if item.is_partitioned:  # one listing, and not a request for each file
            found = walk_remote(self._fs, remote_name(self._fs, self._root, item.path), lambda _: False)
            stamps = {f"{item.path}/{file.path}": file.stamp for file, _ in found}
            return _version([stamps.get(file.path, "") for file in item.files], item)
        sizes = [self._fs.size(remote_name(self._fs, self._root, file.path)) for file in item.files]
        is_same = all(size in (None, file.size) for size, file in zip(sizes, item.files, strict=True))
        return item.version if is_same else digest(sizes)

    def scan(self, item: Item, scratch: Path) -> Path | TableScan:
        if item.format:
            return table_scan(item.format, self._lake, item.path, item.files, is_root=item.is_root)
        for file in () if self.is_local else item.files:
            self.fetch(file.path, scratch)
        return self.place(item.path, scratch)

    def scan_large(self, item: Item) -> TableScan:
        """Return the way to load a Parquet file or folder without copying it."""
        folder = item.path if item.is_partitioned else item.path.rpartition("/")[0]
        return table_scan("parquet", self._lake, folder, item.files)

    def place(self, path: str, scratch: Path) -> Path:
        """Return where one of the lake's files or folders lies on this machine, once it is fetched."""
        return Path(self._root if self.is_local else scratch, path)

    def fetch(self, path: str, scratch: Path, folder: str = "") -> Path:
        """Return a local file for a path inside the lake, or inside one of its folders."""
        target = self.place(path := f"{folder}/{path}" if folder else path, scratch)
        if not self.is_local and not target.exists():
            if not target.resolve().is_relative_to(scratch.resolve()):
                raise PermissionError("its key leads out of the lake")
            target.parent.mkdir(parents=True, exist_ok=True)
            self._fs.get_file(remote_name(self._fs, self._root, path), str(target))
        return target

    def documentation(self, item: Item) -> None:
        return None

    def open(self, path: str) -> BinaryIO | None:
        """Open one of the lake's files, if it is still there."""
        name = remote_name(self._fs, self._root, path)
        return self._fs.open(name) if self._fs.isfile(name) else None

    def _out_of_reach(self, error: Exception, cause: BaseException | None) -> DlorgError:
        kind = DlorgError if isinstance(cause, FileNotFoundError | PermissionError) else TransientError
        return kind(without_secrets(f"{self._lake} is out of reach: {error}"))


def table_scan(kind: str, lake: str, folder: str, files: Iterable[File], *, is_root: bool = False) -> TableScan:
    """Return the way to load a table from listed files of a folder. Only the worker imports the format's library."""
    inside = {file.path.removeprefix(f"{folder}/" if folder else ""): file for file in files}
    return TableScan(kind, partial(_load, LOADERS[kind], lake, "" if is_root else folder, inside))


def _load(loader: str, lake: str, folder: str, files: dict[str, File], request: LoadRequest) -> TypedTable:
    return import_module(f"dlorg.sources.{loader}").load(lake, folder, files, request)


def _item(found: FileSet) -> Item:
    path, files, problem, kind, is_root = found
    if kind:
        log = [file for file in files if file.path.startswith(f"{path}/{LOG_FOLDERS[kind][0]}/")]
        version = digest([(file.path, file.stamp) for file in log], problem)  # a file without a commit is no change
        modified = max(file.modified for file in log or files)
        return Item(path, version, sum(file.size for file in files), modified, problem, files, kind, is_root)
    if len(files) == 1 and not problem and (file := files[0]).path == path:  # nearly all are, so this is kept quick
        return Item(path, file.stamp, file.size, file.modified, "", files)
    size = sum(file.size for file in files if not file.path.startswith((f"{path}-", f"{path}.")))  # less side files
    item = Item(path, "", size, max((file.modified for file in files), default=0.0), problem, files)
    return item._replace(version=_version([file.stamp for file in files], item))


def _version(stamps: list[str], item: Item) -> str:
    paths = [file.path for file in item.files]
    return stamps[0] if paths == [item.path] and not item.problem else digest(paths, stamps, item.problem)
