"""People's uploads as a source."""

from pathlib import Path

from dlorg.records.datasets import UPLOADS
from dlorg.sources.base import Item, prefix
from dlorg.store.uploads import read_uploads
from dlorg.store.workspace import Workspace


class Uploads:
    """An upload's version is its checksum, which is also the name of its file."""

    def __init__(self, workspace: Workspace) -> None:
        self._registry, self._files = workspace.registry, workspace.files

    def list(self) -> list[Item]:
        if not self._registry.file.exists():
            return []
        with self._registry.read() as db:
            # With no time of modification, since an upload is complete and need not settle.
            return [Item(u.path.removeprefix(prefix(UPLOADS)), u.checksum, u.size) for u in read_uploads(db)]

    def version(self, item: Item) -> str:
        return item.version

    def scan(self, item: Item, scratch: Path) -> Path:
        return self._files / item.version

    def documentation(self, item: Item) -> None:
        return None
