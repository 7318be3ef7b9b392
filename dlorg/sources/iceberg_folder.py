"""Load an Iceberg table that is found in the lake, where no catalog says which of its metadata files is current."""

import gzip
import json
import re
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from pyarrow.fs import LocalFileSystem
from pyiceberg.exceptions import ValidationError
from pyiceberg.io import FileIO, InputFile
from pyiceberg.io.pyarrow import PyArrowFile
from pyiceberg.table.metadata import TableMetadataUtil

from dlorg.ingest.kept_files import KeptFiles
from dlorg.ingest.limits import Unreadable, check_expansion
from dlorg.ingest.typed_tables import LoadRequest, TypedTable
from dlorg.records.tables import File
from dlorg.sources.iceberg import BAD_METADATA, NEWEST_FORMAT, load_iceberg, unsupported
from dlorg.sources.storage import FolderStorage
from dlorg.sources.table_logs import plain_location

METADATA_FILE = re.compile(r"metadata/(?P<hadoop>v)?(?P<number>\d+)(?:-[\w-]+)?(?:\.gz)?\.metadata\.json(?:\.gz)?")
VERSION_HINT = "metadata/version-hint.text"
ASK_CATALOG = "name its catalog as a source in dlorg.toml"


def load(lake: str, folder: str, files: Mapping[str, File], request: LoadRequest) -> TypedTable:
    """`files` are the listed files of the table, by their paths inside it."""
    storage = FolderStorage(lake, folder)

    def read(path: str) -> dict[str, Any]:
        return _parse(storage.local_file(path, files[path].stamp, request.kept).read_bytes(), path)

    try:
        name, is_certain = _current_file(storage, files)
        found = read(name)
        if found.get("format-version", 1) > NEWEST_FORMAT:
            raise unsupported(f"format version {int(found['format-version'])}")
        metadata = TableMetadataUtil.parse_raw(json.dumps(found))
        if not is_certain:
            _check_one_table(read, files, name, found)
    except (ValidationError, ValueError, TypeError, AttributeError):
        raise Unreadable(BAD_METADATA) from None
    io = FolderIO(storage, metadata.location, request.kept)
    table = load_iceberg(metadata, io, storage, io.inside, storage.locator, request)
    table.facts["Metadata file"] = name.rpartition("/")[2]
    if not is_certain:
        table.notes = ("read from its newest metadata file; only its catalog can confirm that this was committed",)
    return table


def _current_file(storage: FolderStorage, files: Mapping[str, File]) -> tuple[str, bool]:
    """Return the current metadata file, and whether the folder proves that it was committed."""
    found = list(filter(None, map(METADATA_FILE.fullmatch, files)))
    if not found:
        raise Unreadable(f"has no metadata file that dlorg knows; {ASK_CATALOG}")
    # A file named v7 gets its name by the commit, and the hint follows later. Any other is written before the commit.
    is_hadoop = all(one["hadoop"] for one in found)
    if not is_hadoop and VERSION_HINT in files:
        with storage.open(VERSION_HINT) as file:
            hint = f"metadata/{file.read(1000).decode().strip()}"
        if hinted := [one.string for one in found if hint in (one.string, one.string.removesuffix(".metadata.json"))]:
            return hinted[0], True
    last = max(int(one["number"]) for one in found)
    newest = [one.string for one in found if int(one["number"]) == last]
    if len(newest) > 1 or (not is_hadoop and any(one["hadoop"] for one in found)):
        raise Unreadable(f"has several newest metadata files, of which only one was committed; {ASK_CATALOG}")
    return newest[0], is_hadoop


def _check_one_table(
    read: Callable[[str], dict[str, Any]], files: Mapping[str, File], name: str, metadata: dict[str, Any]
) -> None:
    """Refuse a folder in which a table was dropped and made anew, since the old one may have the higher numbers."""
    known = {name, *(f"metadata/{one['metadata-file'].rpartition('/')[2]}" for one in metadata.get("metadata-log", ()))}
    others = [one for one in filter(None, map(METADATA_FILE.fullmatch, files)) if one.string not in known]
    firsts = [one.string for one in others if int(one["number"]) == 0]
    latest = sorted((one.string for one in others), key=lambda path: files[path].modified)[-1:]
    for path in {*firsts, *latest}:
        other = read(path)
        if other.get("table-uuid") != metadata.get("table-uuid") and (
            other.get("last-updated-ms", 0) >= metadata.get("last-updated-ms", 0)
        ):
            raise Unreadable(f"holds the metadata of several tables; {ASK_CATALOG}")


def _parse(content: bytes, path: str) -> dict[str, Any]:
    if ".gz" in path:
        check_expansion(len(content), int.from_bytes(content[-4:], "little"))
        content = gzip.decompress(content)
    return json.loads(content)


class FolderIO(FileIO):
    """Finds the table's files where the table lies now. Its metadata has absolute paths, which a copy leaves stale."""

    def __init__(self, storage: FolderStorage, location: str, kept: KeptFiles) -> None:
        super().__init__()
        self._storage, self._kept = storage, kept
        self._roots = [f"{plain_location(root).rstrip('/')}/" for root in (location, storage.location)]

    def inside(self, location: str) -> str:
        for root in self._roots:
            if plain_location(location).startswith(root):
                return plain_location(location).removeprefix(root)
        raise Unreadable(f"names files outside its own folder; {ASK_CATALOG}")

    def new_input(self, location: str) -> InputFile:
        file = self._storage.local_file(self.inside(location), "", self._kept)
        return PyArrowFile(location, str(file), LocalFileSystem())

    def new_output(self, location: str) -> NoReturn:
        raise PermissionError("dlorg never writes to a lake")

    def delete(self, location: object) -> NoReturn:
        raise PermissionError("dlorg never writes to a lake")
