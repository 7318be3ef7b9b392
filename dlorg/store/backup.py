"""A ZIP file of what no run can rebuild: the registry and the uploaded files."""

import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from dlorg.errors import DlorgError
from dlorg.store.audit import editing, revision
from dlorg.store.reconciling import reconcile
from dlorg.store.registry import Registry
from dlorg.store.uploads import keep_file
from dlorg.store.workspace import Workspace

REGISTRY = "registry.sqlite"


def write_backup(workspace: Workspace, file: Path) -> None:
    """Safe while people edit and runs publish. The file appears whole, and only its owner can read it."""
    if not workspace.registry.file.exists():
        raise DlorgError(f"{workspace.root} is no workspace; give --workspace")
    if file.exists() or not file.parent.is_dir():
        raise DlorgError(f"cannot create {file}; give a new file name in a folder that exists")
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        copy, draft = Path(folder, REGISTRY), Path(folder, "backup.zip")
        with workspace.registry.read() as db, closing(sqlite3.connect(copy)) as target:
            db.backup(target)
            checksums = _uploaded(target)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.write(copy, REGISTRY)
            for checksum in checksums:
                archive.write(workspace.files / checksum, f"files/{checksum}")
        draft.chmod(0o600)
        draft.rename(file)


def restore_backup(workspace: Workspace, file: Path, user: str, *, replace: bool) -> Path | None:
    """Nothing changes unless the whole backup is sound. Returns the backup of what it replaced, if anything."""
    if not zipfile.is_zipfile(file):
        raise DlorgError(f"{file} is not a backup; give a file that `dlorg backup` wrote")
    workspace.create()
    with workspace.lock(), tempfile.TemporaryDirectory(dir=workspace.scratch) as folder:
        has_work = _has_work(workspace.registry)
        if has_work and not replace:
            raise DlorgError(f"{workspace.root} has users or edits of its own; add --replace to replace them")
        restored = Registry(Path(folder, REGISTRY))
        try:
            _unpack(file, restored, workspace.files)
        except (zipfile.BadZipFile, zlib.error, KeyError, sqlite3.DatabaseError) as error:
            raise DlorgError(f"{file} is damaged, or is not a backup ({error}); try another") from None
        reconcile(restored, workspace)
        with editing(restored, user, "restore", file.name) as db:
            db.execute("DELETE FROM tokens")  # some may have been revoked since
            with workspace.registry.read() as live:
                disabled = [tuple(row) for row in live.execute("SELECT name FROM users WHERE disabled")]
            db.executemany("UPDATE users SET disabled = true WHERE name = ?", disabled)
        replaced = workspace.root / f"before-restore-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.zip" if has_work else None
        if replaced:
            write_backup(workspace, replaced)
        with restored.read() as source, workspace.registry.read() as target:
            source.backup(target)
        workspace.request_recheck()
    return replaced


def _has_work(registry: Registry) -> bool:
    with registry.read() as db:
        return bool(revision(db) or db.execute("SELECT 1 FROM users").fetchone())


def _uploaded(db: sqlite3.Connection) -> list[str]:
    return [checksum for (checksum,) in db.execute("SELECT DISTINCT checksum FROM uploads")]


def _unpack(file: Path, registry: Registry, files: Path) -> None:
    """No name in the archive is used as a path: each file goes under the checksum of what it holds."""
    files.mkdir(exist_ok=True)
    draft = registry.file.with_name("upload")
    with zipfile.ZipFile(file) as archive:
        archive.extract(REGISTRY, registry.file.parent)
        with registry.read() as db:
            checksums = _uploaded(db)
        for checksum in checksums:
            with archive.open(f"files/{checksum}") as packed, draft.open("wb") as out:
                shutil.copyfileobj(packed, out)
            if keep_file(files, draft).name != checksum:
                raise zipfile.BadZipFile("an upload differs from its checksum")
