"""What reading Delta's log and Iceberg's have in common."""

import re
from datetime import UTC, datetime

import pyarrow as pa

from dlorg.ingest.arrow import flat_fields
from dlorg.ingest.limits import Unreadable
from dlorg.records.base import digest

EXPORT = "export its current rows as Parquet"


def unsupported_in(format_name: str, feature: str, remedy: str = EXPORT) -> Unreadable:
    return Unreadable(f"uses a feature of {format_name} that dlorg cannot read ({feature[:200]}); {remedy}")


def plain_location(location: str) -> str:
    """Return a location without the spellings in which engines differ."""
    return re.sub(r"^file:(//)?", "", re.sub(r"^s3[an]:", "s3:", location))


def field_ids(schema: pa.Schema, mark: bytes, table_id: object) -> dict[str, str]:
    """Return the ids that the fields have under a key of their metadata. A table that is made anew reuses them."""
    marked = ((name, (field.metadata or {}).get(mark)) for name, field in flat_fields(schema, ""))
    return {name: digest(str(table_id), number.decode())[:12] for name, number in marked if number}


def commit_time(milliseconds: int) -> str:
    return f"{datetime.fromtimestamp(milliseconds / 1000, UTC):%Y-%m-%d %H:%M} UTC"
