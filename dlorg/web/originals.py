"""A dataset's file as it was saved, for those who may see all that is in it."""

import hashlib
from collections.abc import Iterator
from typing import BinaryIO

from dlorg.errors import DlorgError
from dlorg.lake.view import View
from dlorg.records.datasets import Dataset
from dlorg.sources.folder import Folder
from dlorg.store.uploads import FOLDER, table_path

CHUNK_BYTES = 1 << 20
SHA256_CHARS = 64


def refusal(view: View, dataset: Dataset, checksum: str) -> str:
    """Why the reader cannot have this version of the dataset's file; empty if they can."""
    if not view.sees_whole(dataset.source):
        return "another part of this file is restricted"
    reading = view.loaded.snapshot.readings.get(dataset.source)
    if len(checksum) != SHA256_CHARS:  # a partitioned folder has a shorter digest of its files
        return "it is a folder" if checksum else "it could not be read"
    if dataset.stale and not dataset.source.startswith(f"{FOLDER}/"):
        return "a version that was set aside has replaced it"
    if view.clearance.personal:
        return "" if _newest_is_enough(view, dataset, checksum) else "an older version may hold restricted sheets"
    if not reading or reading.checksum != checksum or any(table.status != "ok" for table in reading.tables):
        return "not all of it has been checked for personal data"
    if any(view.masked_columns(table_path(dataset.source, table)) for table in reading.tables):
        return "it holds personal columns"
    return ""


def _newest_is_enough(view: View, dataset: Dataset, checksum: str) -> bool:
    restricted = view.curation.restrictions.teams
    sheets = [path for path in restricted if path.startswith(f"{dataset.source}#")]
    return checksum == dataset.checksum or all(map(view.allows, sheets))


def read_original(view: View, dataset: Dataset, checksum: str) -> Iterator[bytes]:
    if dataset.source.startswith(f"{FOLDER}/"):
        return _chunks((view.loaded.workspace.files / checksum).open("rb"))
    snapshot = view.loaded.snapshot
    # Only the bytes that a run read are served, wherever a link may lead by now.
    if file := Folder(snapshot.run.request.lake, snapshot.settings.read).open(dataset.source):
        if hashlib.file_digest(file, "sha256").hexdigest() == checksum:  # type: ignore[arg-type]
            file.seek(0)
            return _chunks(file)
        file.close()
    raise DlorgError(f"{dataset.source} has changed or gone since the last run; download the table as CSV or Parquet")


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk
