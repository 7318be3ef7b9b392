"""Unpack a file, find its encoding, and tell when it is not what its name says."""

import gzip
import re
import zlib
from pathlib import Path

import chardet

from dlorg.ingest.cells import scratch_file
from dlorg.ingest.limits import Empty, Unreadable, check_expansion

BLOCK_BYTES = 1 << 20
DETECTED_BYTES = 32 << 20
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
WINDOWS = ("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257")
EAST_ASIAN = ("cp932", "cp949", "gb18030", "big5hkscs")
ENCODINGS = UNICODE + WINDOWS + EAST_ASIAN
OLD_OFFICE = b"\xd0\xcf\x11\xe0"

IMPOSTORS = {
    rb"version https://git-lfs": "is a Git LFS pointer, not the data; run git lfs pull",
    rb"(/annex/objects/|(\.\./)*\.git/annex/)": "is a git-annex pointer, not the data; run git annex get",
    rb"(?is:(<!--.*?-->\s*)?<(!doctype html|html|head|body|table)[\s>])": (
        "is an HTML page, not a table; download or export it again"
    ),
    rb"<\?xml|<Error>": "is an XML document, not a table; download or export it again",
    rb"%PDF-": "is a PDF document; rename it",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "is an image; rename it",
    rb"(?i:40[0-4]|50[0-4]):? [A-Za-z ]{5,25}\s*\Z": "is a web server's error message; download it again",
}
BINARY = {
    rb"PK\x03\x04": "is a workbook or zip archive; rename it, unpack it, or set its format",
    rb"\xd0\xcf\x11\xe0": 'is an old Excel workbook; rename it, or set format = "xls"',
    rb"PAR1[\x00-\x1f]": 'is a Parquet file; rename it, or set format = "parquet"',
}


def read_start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(2048)


def refuse_impostor(path: Path, *, text: bool) -> None:
    """Say what a file is, where that is plainly not what its name says."""
    start = read_start(path).removeprefix(b"\xef\xbb\xbf").lstrip()
    if not start and path.stat().st_size <= 2048:
        raise Empty("is empty; export it again, or remove it")
    for signature, reason in (IMPOSTORS | BINARY if text else IMPOSTORS).items():
        if re.match(signature, start):
            raise Unreadable(reason)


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
        start = file.read(min(DETECTED_BYTES, path.stat().st_size))
    found = chardet.detect(start, max_bytes=DETECTED_BYTES, include_encodings=ENCODINGS, compat_names=False)
    return (found["encoding"] or "utf-8").replace("ascii", "utf-8")
