"""Files that pass from one version of a table to the next, so that a new partition costs only itself."""

import os
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

SOURCE_FOLDER = "source"  # in a reading's folder


class KeptFiles(NamedTuple):
    """A file's name is a digest of all that decides its content. One that nobody asks for again is not passed on."""

    folder: Path
    earlier: Path | None = None  # that folder of the version that was read before

    @classmethod
    def inside(cls, out: Path, earlier: Path | None) -> "KeptFiles":
        """Return those of a reading's folder, given the folder of the reading before."""
        (out / SOURCE_FOLDER).mkdir(parents=True, exist_ok=True)
        return cls(out / SOURCE_FOLDER, earlier and earlier / SOURCE_FOLDER)

    def find_earlier(self, name: str) -> Path | None:
        return file if self.earlier and (file := self.earlier / name).exists() else None

    def find(self, name: str) -> Path | None:
        """Return the file if this version or the one before has it, and keep it with this one."""
        target = self.folder / name
        if not target.exists() and (earlier := self.find_earlier(name)):
            link_or_copy(earlier, target)
        return target if target.exists() else None

    def get(self, name: str, write: Callable[[Path], object]) -> Path:
        """Return the file, which `write` makes if it is new."""
        if found := self.find(name):
            return found
        draft = self.folder / uuid.uuid4().hex
        try:
            write(draft)
            return draft.replace(self.folder / name)
        finally:
            draft.unlink(missing_ok=True)


def link_or_copy(file: Path, target: Path) -> None:
    try:
        os.link(file, target)
    except FileExistsError:  # another thread has brought it
        pass
    except OSError:  # some file systems have no links
        shutil.copyfile(file, target)
