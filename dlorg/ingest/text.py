"""Look into a file, unpack it, and find its encoding."""

import gzip
import zipfile
import zlib
from pathlib import Path

import chardet

from dlorg.ingest.cells import scratch_file
from dlorg.ingest.limits import Unreadable, check_expansion

START_BYTES = 2048
BLOCK_BYTES = 1 << 20
DETECTED_BYTES = 32 << 20
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
WINDOWS = ("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874")
EAST_ASIAN = ("cp932", "cp949", "gb18030", "big5hkscs", "euc_jis_2004")
OLDER = ("cp866", "iso8859-2", "koi8-r")  # not DOS 850 or Mac Roman, which would be chosen for short texts in cp1250
ENCODINGS = UNICODE + WINDOWS + EAST_ASIAN + OLDER
OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def read_start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(START_BYTES)


def zip_members(path: Path) -> list[str]:
    """Return the names in a zip archive, or none for any other file."""
    if read_start(path).startswith(OLD_OFFICE) or not zipfile.is_zipfile(path):  # the old format may embed an archive
        return []
    with zipfile.ZipFile(path) as archive:
        return archive.namelist()


def unpack(path: Path, scratch: Path) -> Path:
    """Return the file itself, or its content if it is gzipped."""
    if not read_start(path).startswith(b"\x1f\x8b"):
        return path
    target = scratch_file(scratch)
    try:
        with path.open("rb") as packed, gzip.open(packed) as content, target.open("wb") as file:
            while block := content.read(BLOCK_BYTES):
                file.write(block)
                check_expansion(packed.tell(), file.tell())
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Unreadable("is a damaged or unfinished gzip file; copy it again") from None
    return target


def detect_encoding(path: Path) -> str:
    with path.open("rb") as file:
        return encoding_of(file.read(min(DETECTED_BYTES, path.stat().st_size)))


def encoding_of(start: bytes) -> str:
    found = chardet.detect(start, max_bytes=DETECTED_BYTES, include_encodings=ENCODINGS, compat_names=False)
    return (found["encoding"] or "utf-8").replace("ascii", "utf-8")
