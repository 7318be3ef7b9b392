"""What reading Delta's log and Iceberg's have in common."""

import re
from datetime import UTC, datetime

from dlorg.ingest.limits import Unreadable

EXPORT = "export its current rows as Parquet"


def unsupported_in(format_name: str, feature: str, remedy: str = EXPORT) -> Unreadable:
    return Unreadable(f"uses a feature of {format_name} that dlorg cannot read ({feature[:200]}); {remedy}")


def plain_location(location: str) -> str:
    """Return a location without the spellings in which engines differ."""
    return re.sub(r"^file:(//)?", "", re.sub(r"^s3[an]:", "s3:", location))


def commit_time(milliseconds: int) -> str:
    return f"{datetime.fromtimestamp(milliseconds / 1000, UTC):%Y-%m-%d %H:%M} UTC"
