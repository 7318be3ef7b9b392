"""A dataset's file as it was saved, for those who may see all that is in it."""

import hashlib
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, BinaryIO

from dlorg.errors import DlorgError, ForbiddenError, NotFoundError
from dlorg.records.base import Record
from dlorg.records.datasets import UPLOADS, Dataset
from dlorg.records.people import Upload
from dlorg.store.curated import read_versions
from dlorg.store.uploads import read_uploads, table_path

if TYPE_CHECKING:
    from dlorg.lake.views import Scope

CHUNK_BYTES = 1 << 20
TEXT_SUFFIXES = (".md", ".markdown", ".rst", ".txt", ".json", ".yml", ".yaml", ".toml", ".sql", ".py", ".r")
CHARS_SHOWN = 50_000


class VersionEntry(Record):
    size: int
    rows: int
    modified: datetime
    uploaded_by: str = ""
    download: int | None = None  # of an upload: the `version` to ask for


class Originals:
    def __init__(self, scope: "Scope") -> None:
        self._view, self._loaded, self._curation = scope

    def versions(self, dataset: Dataset) -> list[VersionEntry]:
        """List a dataset's versions, newest first. Only those of uploads are kept."""
        return [
            VersionEntry(
                size=upload.size,
                rows=sum(table.rows for table in upload.tables if table.part == dataset.table.part),
                modified=upload.at,
                uploaded_by=upload.user,
                download=None if self.refusal(dataset, upload.checksum) else upload.id,
            )
            for upload in reversed(self._uploads(dataset))
        ] or [VersionEntry(**dict(version)) for version in read_versions(self._loaded.workspace.registry, dataset.id)]

    def refusal(self, dataset: Dataset, checksum: str) -> str:
        """Say why the reader cannot have this version of the dataset's file; empty if they can."""
        if not self._view.sees_whole(dataset.source, checksum):
            return "another part of this file is restricted"
        if dataset.is_folder or dataset.origin not in (*self._folders, UPLOADS):
            return "it is a folder" if dataset.is_folder else "its source has no files"
        if dataset.table.is_sampled:
            return "it is too large to have been checked whole"
        if not checksum:
            return "it could not be read"
        if dataset.stale and dataset.origin != UPLOADS:
            return "a version that was set aside has replaced it"
        if not self._view.clearance.personal:
            return self._masking_refusal(dataset.source, checksum)
        return ""

    def read(self, dataset: Dataset, version: int | None) -> Iterator[bytes]:
        checksum = dataset.checksum
        if version is not None:
            checksum = {upload.id: upload.checksum for upload in self._uploads(dataset)}.get(version, "")
            if not checksum:
                raise NotFoundError(f"{dataset.source} has no version {version}")
        if reason := self.refusal(dataset, checksum):
            raise ForbiddenError(f"the file itself cannot be downloaded: {reason}")
        if dataset.origin == UPLOADS:
            return _chunks((self._loaded.workspace.files / checksum).open("rb"))
        return _chunks(self._open_in_lake(dataset))

    def text(self, dataset: Dataset) -> str:
        """Return the start of a small file of plain text; empty for any other, or where the reader cannot have it."""
        from dlorg.ingest.text import encoding_of

        is_text = dataset.is_descriptor or dataset.source.lower().endswith(TEXT_SUFFIXES)
        if dataset.columns or dataset.size > CHUNK_BYTES or not is_text:
            return ""
        try:
            content = b"".join(self.read(dataset, None))
        except (DlorgError, OSError):  # a download says why
            return ""
        text = content.decode(encoding_of(content), errors="replace").removeprefix("\ufeff")
        if "\0" in text or text.startswith("%PDF"):
            return ""
        return text if len(text) <= CHARS_SHOWN else f"{text[:CHARS_SHOWN]}…"

    @property
    def _folders(self) -> dict[str, str]:
        snapshot = self._loaded.snapshot
        return snapshot.settings.folders(snapshot.run.request.lake)

    def _masking_refusal(self, source: str, checksum: str) -> str:
        """A file cannot be masked, so all of it must have become rows in which no column is personal."""
        reading = self._loaded.snapshot.readings.get(source)
        if not reading or reading.checksum != checksum or any(t.status != "ok" or t.set_aside for t in reading.tables):
            return "not all of it has been checked for personal data"
        if not all(table.parquet for table in reading.tables):
            return "a document may hold personal data, and cannot be masked; ask an editor"
        if any(self._view.masked_columns(self._view.id_of(table_path(source, table))) for table in reading.tables):
            return "it holds personal columns"
        return ""

    def _uploads(self, dataset: Dataset) -> list[Upload]:
        with self._loaded.workspace.registry.read() as db:
            return read_uploads(db, dataset.source)

    def _open_in_lake(self, dataset: Dataset) -> BinaryIO:
        """Only the bytes that a run read are served, wherever a link may lead by now."""
        from dlorg.sources.base import prefix
        from dlorg.sources.folder import Folder

        folder = Folder(self._folders[dataset.origin], self._loaded.snapshot.settings.read)
        if file := folder.open(dataset.source.removeprefix(prefix(dataset.origin))):
            if hashlib.file_digest(file, "sha256").hexdigest() == dataset.checksum:  # type: ignore[call-overload]
                file.seek(0)
                return file
            file.close()
        raise DlorgError(f"{dataset.source} has changed or gone since the last run; download it as CSV or Parquet")


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk
