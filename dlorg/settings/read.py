"""The `[read]` section."""

import io
import re
from fnmatch import fnmatchcase
from typing import Literal

from pydantic import Field, field_validator

from dlorg.records.tables import ColumnType
from dlorg.settings.base import Amendment, Section

Format = Literal[
    "csv", "tsv", "json", "jsonl", "xlsx", "xls", "ods", "html", "zip", "parquet", "arrow", "orc", "avro",
    "sqlite", "duckdb", "stata", "spss", "sas", "xport", "file",
]  # fmt: skip

HIDDEN = (".*", "__MACOSX", "__pycache__", "$RECYCLE.BIN", "System Volume Information", "lost+found")
LITTER = ("Thumbs.db", "desktop.ini", "dlorg.toml", "*~", "*.swp", "*.crc", "_SUCCESS", "_metadata", "_common_metadata")
LOCKS = ("~$*", "*.lock", "*.lck", "*-journal", "*-wal", "*-shm", "*.wal")
UNFINISHED = ("*.part", "*.partial", "*.filepart", "*.crdownload", "*.download", "*.tmp", "_temporary")


def matches(pattern: str, path: str) -> bool:
    """Whether a path or glob of the settings names this path. One without "/" names a file in any folder."""
    subject = path if "/" in pattern else path.rpartition("/")[2]
    root = "/" if pattern.startswith("/") and path.startswith("/") else ""  # both name a source
    pattern = root + pattern.removeprefix("./").strip("/")
    return subject == pattern or any(fnmatchcase(subject, glob) for glob in {pattern, pattern.replace("**/", "")})


class Correction(Amendment):
    """How to read the files that `path` matches. What is left out is detected."""

    path: str = "*"  # may end in "#Sheet"
    format: Format | None = None
    encoding: str | None = None
    delimiter: str | None = Field(None, pattern=r'^[^"\r\n]$')
    skip_rows: int | None = Field(None, ge=0)
    header_rows: int | None = Field(None, ge=0, le=10)
    footer_rows: int | None = Field(None, ge=0, le=1000)
    names: tuple[str, ...] = ()
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None
    missing: tuple[str, ...] = ()
    types: dict[str, ColumnType] = {}
    personal: dict[str, bool] = {}

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            io.TextIOWrapper(io.BytesIO(), name)
        except LookupError:
            raise ValueError(f"{name!r} is no text encoding; try cp1250, cp1251 or mac-roman") from None
        return name

    @field_validator("date_format")
    @classmethod
    def _known_codes(cls, text: str | None) -> str | None:
        if text is not None and not re.fullmatch(r"([^%]*%[dmyYbBHIMSfp])+[^%]*", text):
            raise ValueError("write it with %d %m %y %Y %b %B %H %I %M %S %f %p, as in %d/%m/%y")
        return text


NO_CORRECTION = Correction()


class ReadSettings(Section):
    """Which files are ignored, which tables are too large to copy, and corrections for files that were misread."""

    ignore: tuple[str, ...] = (*HIDDEN, *LITTER, *LOCKS, *UNFINISHED)
    also_ignore: tuple[str, ...] = ()
    copy_max_rows: int = Field(5_000_000, ge=1)
    copy_max_mb: int = Field(500, ge=1)
    corrections: tuple[Correction, ...] = ()

    def is_large(self, rows: int, size: int = 0) -> bool:
        """Return whether a typed table of so many rows and stored bytes stays where it lies, and is only sampled."""
        return rows > self.copy_max_rows or size > self.copy_max_mb * 1_000_000

    def corrections_for(self, path: str) -> list[tuple[str, Correction]]:
        """Return the corrections that match a file, each with the glob for its sheets or tables."""
        found = []
        for correction in self.corrections:
            file, _, part = correction.path.rpartition("#")
            if matches(correction.path, path):
                found.append(("*", correction))
            elif file and matches(file, path):
                found.append((part, correction))
        return found

    def correction(self, path: str, *parts: str) -> Correction:
        """Merge the corrections for one table, given its name and those of what holds it. Later ones win."""
        merged = NO_CORRECTION
        for glob, correction in self.corrections_for(path):
            if any(glob == part or fnmatchcase(part, glob) for part in parts or [""]):
                given = {name: getattr(correction, name) for name in correction.model_fields_set}
                given["types"] = merged.types | correction.types
                given["personal"] = merged.personal | correction.personal
                merged = merged.model_copy(update=given)
        return merged
