"""The files of one table in a folder or under a URL. Nothing outside that folder is opened."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import fsspec
import pyarrow as pa

from dlorg.errors import TransientError
from dlorg.ingest.file_rows import FileRows
from dlorg.ingest.file_tables import local_copy
from dlorg.ingest.kept_files import KeptFiles
from dlorg.ingest.limits import Unreadable
from dlorg.ingest.remote import lookup_stamp, remote_name
from dlorg.ingest.scan import local_stamp
from dlorg.ingest.typed_tables import Locator

OUTSIDE = "names files outside its own folder, as a shallow clone does; make a deep copy of it"


class FolderStorage:
    """A `Storage`. `folder` is the table's path inside the lake, and paths are relative to it."""

    def __init__(self, lake: str, folder: str) -> None:
        self.is_local = "://" not in lake
        self._lake, self._prefix = lake, f"{folder}/" if folder else ""
        self.location = f"{lake}/{folder}".rstrip("/")
        self.locator = Locator(
            opener=f"{__name__}:open_rows", arguments={"lake": lake, "table": folder}, takes_folder=True
        )
        if not self.is_local:
            self._fs, self._root = fsspec.url_to_fs(lake, use_listings_cache=False, skip_instance_cache="::" in lake)

    def open(self, path: str) -> Any:
        if self.is_local:
            return pa.OSFile(self._name(path))
        name = self._name(path)
        with network_faults():
            return RemoteFile(self._fs.open(name, cache_type="none"))

    def stamp(self, path: str) -> str:
        name = self._name(path)
        if self.is_local:
            return local_stamp(Path(name).stat())
        with network_faults():
            return lookup_stamp(self._fs.info(name))

    def local_file(self, path: str, stamp: object, kept: KeptFiles) -> Path:
        """Return the file itself, or a copy that is kept for the table's next version."""
        return Path(self._name(path)) if self.is_local else local_copy(self, path, stamp, kept)

    def _name(self, path: str) -> str:
        if path.startswith("/") or ".." in path.split("/") or "::" in path:
            raise Unreadable(OUTSIDE)
        if not self.is_local:
            return remote_name(self._fs, self._root, self._prefix + path)
        name = os.path.realpath(f"{self._lake}/{self._prefix}{path}")
        if not Path(name).is_relative_to(os.path.realpath(self._lake)):
            raise Unreadable("has a link that leads out of the lake; copy the data in instead")
        return name


def open_rows(lake: str, table: str, folder: Path) -> FileRows:
    return FileRows(FolderStorage(lake, table), folder)


class RemoteFile(io.RawIOBase):
    """A file whose failed reads are faults of the network. Arrow's own errors would pass for those of a bad file."""

    def __init__(self, file: Any) -> None:
        self._file = file

    def read(self, size: int = -1) -> bytes:
        with network_faults():
            return self._file.read(size)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()

    def readable(self) -> bool:
        return True

    def close(self) -> None:
        self._file.close()
        super().close()


@contextmanager
def network_faults() -> Iterator[None]:
    """Pass on no message of a client, since servers echo credentials in theirs."""
    try:
        yield
    except FileNotFoundError:
        raise
    except Exception as error:  # each file system has errors of its own
        cause = "permission was denied" if isinstance(error, PermissionError) else type(error).__name__
        raise TransientError(f"could not be fetched ({cause}); try again later") from None
