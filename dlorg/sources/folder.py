"""The lake as a source: a folder, or a URL that fsspec can open."""

import os
import re
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

import fsspec

from dlorg.errors import DlorgError, TransientError
from dlorg.ingest.remote import remote_name
from dlorg.ingest.scan import local_stamp, scan
from dlorg.records.base import digest
from dlorg.records.tables import FileSet
from dlorg.settings.read import ReadSettings
from dlorg.sources.base import Item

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
        self._is_local = "://" not in lake
        try:
            # A file system that is shared would keep an archive's directory from an earlier look.
            fresh = {"use_listings_cache": False, "skip_instance_cache": "::" in lake}
            self._fs, root = (fsspec.filesystem("file"), lake) if self._is_local else fsspec.url_to_fs(lake, **fresh)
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
            if self._is_local:
                raise
            raise self._out_of_reach(error, error.__context__) from None

    def version(self, item: Item) -> str:
        """A remote file's times differ in precision between a listing and a lookup, so there the size decides."""
        if self._is_local:
            return _version([local_stamp(Path(self._root, file.path).stat()) for file in item.files], item)
        sizes = [self._fs.size(remote_name(self._fs, self._root, file.path)) for file in item.files]
        is_same = all(size in (None, file.size) for size, file in zip(sizes, item.files, strict=True))
        return item.version if is_same else digest(sizes)

    def scan(self, item: Item, scratch: Path) -> Path:
        if self._is_local:
            return Path(self._root, item.path)
        for file in item.files:
            target = (scratch / file.path).resolve()
            if not target.is_relative_to(scratch):
                raise PermissionError("its key leads out of the lake")
            target.parent.mkdir(parents=True, exist_ok=True)
            self._fs.get_file(remote_name(self._fs, self._root, file.path), str(target))
        return scratch / item.path

    def documentation(self, item: Item) -> None:
        return None

    def open(self, path: str) -> BinaryIO | None:
        """Open one of the lake's files, if it is still there."""
        name = remote_name(self._fs, self._root, path)
        return self._fs.open(name) if self._fs.isfile(name) else None

    def _out_of_reach(self, error: Exception, cause: BaseException | None) -> DlorgError:
        kind = DlorgError if isinstance(cause, FileNotFoundError | PermissionError) else TransientError
        return kind(without_secrets(f"{self._lake} is out of reach: {error}"))


def _item(found: FileSet) -> Item:
    path, files, problem = found
    if len(files) == 1 and not problem and (file := files[0]).path == path:  # nearly all are, so this is kept quick
        return Item(path, file.stamp, file.size, file.modified, "", files)
    size = sum(file.size for file in files if not file.path.startswith((f"{path}-", f"{path}.")))  # less side files
    item = Item(path, "", size, max((file.modified for file in files), default=0.0), problem, files)
    return item._replace(version=_version([file.stamp for file in files], item))


def _version(stamps: list[str], item: Item) -> str:
    paths = [file.path for file in item.files]
    return stamps[0] if paths == [item.path] and not item.problem else digest(paths, stamps, item.problem)
