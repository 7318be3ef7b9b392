"""List the files under an fsspec URL, each with a stamp that changes when it does."""

import hashlib
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from dlorg.ingest.sources import Found
from dlorg.records.tables import File

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

Info = dict[str, Any]

# What file systems call a file's checksum, and its time of modification.
CHECKSUMS = ("ETag", "etag", "md5Hash", "crc32c", "CRC", "Content-MD5", "Digest", "sha", "oid")
TIMES = ("LastModified", "last_modified", "Last-Modified", "mtime", "modify", "updated", "modificationTime", "created")


def remote_name(fs: "AbstractFileSystem", root: str, path: str) -> str:
    """Return what the file system calls a path inside the lake."""
    return f"{root}/{quote(path) if _is_http(fs) else path}" if root else path


def walk_remote(fs: "AbstractFileSystem", root: str, ignored: Callable[[str], bool]) -> Iterator[Found]:
    fs.invalidate_cache()
    root = root.strip("/") and root
    for name, info in _sweep(fs, root) if _lists_by_prefix(fs) else _walk(fs, root, root, ignored):
        parts = (path := _path(fs, root, name)).split("/")
        if info["type"] != "file" or not parts[-1] or any(ignored("/".join(parts[: n + 1])) for n in range(len(parts))):
            continue
        yield _describe(fs, name, path, info), 'has ".." in its path; rename it' if ".." in parts else ""


def _is_http(fs: "AbstractFileSystem") -> bool:
    return "http" in fs.protocol


def _path(fs: "AbstractFileSystem", root: str, name: str) -> str:
    path = name[len(root) :].strip("/")
    return unquote(path) if _is_http(fs) else path


def _lists_by_prefix(fs: "AbstractFileSystem") -> bool:
    """Return whether it is an object store with a `find` of its own. The inherited one skips a folder that fails."""
    return any("_find" in vars(base) and not base.__module__.startswith("fsspec.") for base in type(fs).__mro__)


def _sweep(fs: "AbstractFileSystem", root: str) -> Iterator[tuple[str, Info]]:
    listing = fs.find(root, detail=True)
    if not listing and not fs.isdir(root):
        raise FileNotFoundError("no such folder")
    return iter(listing.items())


def _walk(
    fs: "AbstractFileSystem", root: str, folder: str, ignored: Callable[[str], bool]
) -> Iterator[tuple[str, Info]]:
    listing = {info["name"]: info for info in fs.ls(f"{folder}/" if _is_http(fs) else folder, detail=True)}
    for name, info in listing.items():
        is_link_to_sort = _is_http(fs) and ("?" in name or "#" in name)
        if name.strip("/") == folder.strip("/") or is_link_to_sort or ignored(_path(fs, root, name)):
            continue
        if info["type"] == "directory":
            yield from _walk(fs, root, name.rstrip("/"), ignored)
        else:
            yield name, info


def _describe(fs: "AbstractFileSystem", name: str, path: str, info: Info) -> File:
    if info.get("size") is None:  # a web page lists only names
        info = fs.info(name)
    size = info.get("size")
    marks = [str(info[key]) for key in (*CHECKSUMS, *TIMES) if info.get(key)]
    if not marks or size is None:  # only the bytes can tell of an edit
        with fs.open(name, block_size=0 if _is_http(fs) else None) as file:
            checksum, size = hashlib.sha256(), 0
            while chunk := file.read(1 << 20):
                checksum.update(chunk)
                size += len(chunk)
        marks = [checksum.hexdigest()]
    return File(path, int(size), _modified(info), ":".join([str(size), *marks]))


def lookup_stamp(info: Info) -> str:
    """Return a stamp from a lookup of one file. It need not equal that of a listing."""
    return ":".join(str(info[key]) for key in ("size", *CHECKSUMS, *TIMES) if info.get(key))


def _modified(info: Info) -> float:
    when = next((info[key] for key in TIMES if info.get(key)), 0)
    return when.timestamp() if isinstance(when, datetime) else float(when) if isinstance(when, int | float) else 0.0
