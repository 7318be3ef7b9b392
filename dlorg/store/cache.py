"""Folders of derived files, named after what they were made from."""

import json
import os
import shutil
import uuid
import zlib
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from dlorg.records.base import digest
from dlorg.store.versioned import adapter

T = TypeVar("T")

RECORD, MANIFEST = "record.json", "manifest.json"
CHECKED_BYTES = 65_536  # at each end of a file


@dataclass(frozen=True)
class Cache:
    root: Path
    scratch: Path

    def entry(self, step: str, *inputs: object) -> Path:
        return self.root / f"{step}-{digest(*inputs)}"

    def fill(self, entry: Path, kind: type[T] | Any, make: Callable[[Path], T]) -> T:
        """Return the entry's record. If it is new or damaged, `make` writes its files into a folder and returns it.

        An entry appears whole, by a rename, so a killed run leaves none half made.
        """
        if not self.is_intact(entry):
            draft = self.scratch / uuid.uuid4().hex
            draft.mkdir()
            try:
                (draft / RECORD).write_bytes(adapter(kind).dump_json(make(draft)))
                write_manifest(draft)
                if entry.exists() and not self.is_intact(entry):
                    self.discard(entry)
                draft.rename(entry)
            except Exception:
                shutil.rmtree(draft, ignore_errors=True)
                if not self.is_intact(entry):  # otherwise another task made it from an identical file
                    raise
        return self.record(entry, kind)

    def record(self, entry: Path, kind: type[T] | Any) -> T:
        return adapter(kind).validate_json((entry / RECORD).read_bytes())

    def is_intact(self, entry: Path) -> bool:
        """Return whether the entry exists, and its files have the sizes, beginnings and ends that they were given."""
        try:
            manifest = json.loads((entry / MANIFEST).read_bytes())
            return all(_fingerprint(f"{entry}/{name}") == expected for name, expected in manifest.items())
        except (OSError, ValueError, AttributeError):
            return False

    def keep_only(self, names: Collection[str]) -> None:
        for entry in self.root.iterdir():
            if entry.name not in names:
                self.discard(entry)

    def discard(self, entry: Path) -> None:
        """Delete an entry. It is moved away first, so that a kill leaves no half of it in place."""
        with suppress(FileNotFoundError):
            shutil.rmtree(entry.rename(self.scratch / uuid.uuid4().hex), ignore_errors=True)


def write_manifest(folder: Path) -> None:
    """List a folder's files with their fingerprints, by which damage is found later."""
    files = [f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in names if name != MANIFEST]
    manifest = {file.removeprefix(f"{folder}/"): _fingerprint(file) for file in files}
    (folder / MANIFEST).write_text(json.dumps(manifest))


def _fingerprint(file: str) -> str:
    descriptor = os.open(file, os.O_RDONLY)
    try:
        size = os.fstat(descriptor).st_size
        starts = sorted({0, max(0, size - CHECKED_BYTES)})
        return f"{size}:{zlib.crc32(b''.join(os.pread(descriptor, CHECKED_BYTES, start) for start in starts))}"
    finally:
        os.close(descriptor)
