"""Tell a fault of the file from a fault of the machine. Only the first may set a table aside."""

import errno
import sqlite3
import zipfile
import zlib
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import duckdb

from dlorg.errors import TransientError
from dlorg.ingest.engine import is_disk_fault
from dlorg.ingest.limits import TOO_DEEP, Unreadable, oversized

# What the libraries raise for a file that they cannot read. Arrow's errors derive from these too.
FAULTS = (
    Unreadable,
    duckdb.Error,
    sqlite3.Error,
    zipfile.BadZipFile,
    zlib.error,
    ExpatError,
    ParseError,
    ArithmeticError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    ValueError,
)
SQLITE_DISK = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_NOMEM)
SQLITE_LOCKS = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


def explain(error: BaseException, kind: str) -> str:
    """Return why a file of the format `kind` is set aside, or raise OSError or TransientError if it is not to blame.

    The libraries' own messages quote cells and local paths, so none is passed on.
    """
    _raise_if_passing(error)
    if isinstance(error, Unreadable):
        return str(error)
    if isinstance(error, UnicodeDecodeError):
        return str(undecodable(error.encoding))
    if isinstance(error, RecursionError):
        return TOO_DEEP
    if isinstance(error, duckdb.OutOfMemoryException):
        return "needs more memory than reading may take; split it, or save it with smaller row groups"
    if isinstance(error, sqlite3.DataError) or str(oversized("it")) in str(error):
        return str(oversized("it"))
    return f"is damaged, unfinished, encrypted or not {kind}; write it again, or set its format"


def _raise_if_passing(error: BaseException) -> None:
    # Arrow reports bad bytes as an OSError without a number, and a bad offset in an archive makes an invalid seek.
    if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
        raise error
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in SQLITE_DISK or (isinstance(error, duckdb.Error) and is_disk_fault(error)):
        raise OSError(errno.EIO, str(error)) from None
    if code in SQLITE_LOCKS:
        raise TransientError("a database is locked by another program; try again once that has committed") from None


def undecodable(encoding: str) -> Unreadable:
    return Unreadable(f"is not {encoding} text throughout; set its encoding, or save it as UTF-8")
