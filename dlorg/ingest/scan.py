"""List a lake: its files and partitioned folders, without opening any."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from fnmatch import translate
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from dlorg.errors import DlorgError
from dlorg.ingest.limits import Unreadable
from dlorg.ingest.remote import walk_remote
from dlorg.ingest.sources import (
    LOG_FOLDERS,
    LOG_PART,
    Found,
    enclosing_table,
    gather,
    logged_tables,
    partitioned_folder,
    whole_table,
)
from dlorg.records.tables import File, FileSet
from dlorg.settings.read import ReadSettings, matches

if TYPE_CHECKING:  # `dlorg read` needs no fsspec
    from fsspec import AbstractFileSystem

SIDE_FILES = ("-wal", "-journal", ".wal")
ANY_NAME = "\0"  # no file has it, so only a pattern for all names matches it


def scan(fs: "AbstractFileSystem", root: str | Path, settings: ReadSettings) -> list[FileSet]:
    """Return the sources in order of path. A folder that cannot be listed is an error, never an absence."""
    from fsspec.implementations.local import LocalFileSystem

    base = fs._strip_protocol(str(root)).rstrip("/") or "/"
    ignored = ignore_rule(settings)

    def skipped(path: str) -> bool:
        """A table's log is ignored only with all that its folder holds, and so not by `_*` or `*.json`."""
        if not ignored(path) or path.endswith(SIDE_FILES):
            return False
        return not (part := LOG_PART.fullmatch(path)) or ignored(part["table"] + ANY_NAME)

    try:
        local = isinstance(fs, LocalFileSystem)
        found = list(_walk_local(Path(base), skipped) if local else walk_remote(fs, base, skipped))
        # A web server is asked for nothing outside the lake's address.
        above = "" if "http" in fs.protocol else os.path.realpath(base) if local else base
        enclosed = enclosing_table(above, partial(fs.ls, detail=False))
    except Exception as error:  # each remote filesystem has errors of its own
        where, why = getattr(error, "filename", None) or root, getattr(error, "strerror", None) or error
        raise DlorgError(
            f"{where}: cannot list the folder ({why}); check the path, the mount and the permissions"
        ) from None
    sides = {file.path: file for file, _ in found if file.path.endswith(SIDE_FILES) and ignored(file.path)}
    found = sorted(item for item in found if item[0].path not in sides)
    logged = logged_tables(file.path for file, _ in found)
    if enclosed:
        raise DlorgError(f"{root} {enclosed}")
    if "" in logged:
        return [_as_one_table(found, base.rpartition("/")[2] or "table", logged[""])]
    gathered = sorted(gather(found, logged))
    return [_with_side_files(one, sides) for one in gathered] if sides else gathered


def _with_side_files(found: FileSet, sides: dict[str, File]) -> FileSet:
    """Add a database's logs, which hold some of its commits. An empty one is left by a mere reader."""
    logs = [file for suffix in SIDE_FILES if (file := sides.get(found.path + suffix)) and file.size]
    return found._replace(files=(*found.files, *logs)) if logs else found


def logged_folder(folder: Path) -> FileSet | None:
    """Return the files of a local folder, under its name, if it is a Delta or Iceberg table."""
    if not any((folder / name).exists() for name, _ in LOG_FOLDERS.values()):
        return None
    found = list(_walk_local(folder, lambda _: False))
    kind = logged_tables(file.path for file, _ in found).get("")
    return _as_one_table(found, folder.name, kind) if kind else None


def _as_one_table(found: list[Found], name: str, kind: str) -> FileSet:
    """Return the table whose own folder was listed. It goes by that folder's name."""
    named = [(file._replace(path=f"{name}/{file.path}"), problem) for file, problem in found]
    return next(gather(named, {name: kind}))._replace(is_root=True)


def partition_files(folder: Path, name: str, settings: ReadSettings) -> list[str]:
    """Return the paths, inside a local folder, of the files that `scan` gathered under the source `name`."""
    ignored = ignore_rule(settings)
    found = list(_walk_local(folder, lambda path: ignored(f"{name}/{path}")))
    if kind := logged_tables(f"{name}/{file.path}" for file, _ in found).get(name):
        raise Unreadable(whole_table(kind, "its files may hold deleted rows, so it is read only through its log"))
    return sorted(
        file.path for file, problem in found if not problem and partitioned_folder(f"{name}/{file.path}") == name
    )


def ignore_rule(settings: ReadSettings) -> Callable[[str], bool]:
    """Return a test for the path of a file or folder. Names take one regular expression, since `watch` asks often."""
    patterns = [pattern.rstrip("/") for pattern in (*settings.ignore, *settings.also_ignore)]
    paths = [pattern for pattern in patterns if "/" in pattern]
    names = (f"{translate(pattern)}|{re.escape(pattern)}$" for pattern in patterns if "/" not in pattern)
    by_name = re.compile("|".join(names) or "(?!)", re.IGNORECASE)
    if not paths:
        return lambda path: bool(by_name.match(path, path.rfind("/") + 1))
    return lambda path: bool(by_name.match(path, path.rfind("/") + 1)) or any(matches(glob, path) for glob in paths)


def _walk_local(root: Path, ignored: Callable[[str], bool]) -> Iterator[Found]:
    inside = root.resolve()
    folders = [""]
    while folders:
        folder = folders.pop()
        with os.scandir(root / folder) as entries:
            for entry in entries:
                path = folder + entry.name
                if ignored(path):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append(f"{path}/")
                elif found := _describe_local(entry, path, inside):
                    yield found


def _describe_local(entry: os.DirEntry[str], path: str, inside: Path) -> Found | None:
    try:
        status = entry.stat(follow_symlinks=False)
    except FileNotFoundError:  # deleted since the folder was listed
        return None
    problem = ""
    if entry.is_symlink():
        target = Path(os.path.realpath(entry.path))
        if not target.is_relative_to(inside):
            problem = "is a link that leads out of the lake; copy the data in instead"
        elif target.is_dir():
            return None  # its files are listed where they really are
        elif target.exists():
            status = target.stat()
        else:
            problem = "is a broken link; mend or remove it"
    if not problem and not stat.S_ISREG(status.st_mode):
        problem = "is a pipe, socket or device, not a file"
    if not path.isascii() and (printable := os.fsencode(path).decode(errors="backslashreplace")) != path:
        path, problem = printable, "has a name that is not UTF-8; rename it"
    return File(path, status.st_size, status.st_mtime, local_stamp(status)), problem


def local_stamp(status: os.stat_result) -> str:
    """Return a text that changes with a file. Copying tools restore its time of modification, but not of change."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
