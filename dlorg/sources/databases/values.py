"""Parse the texts that a server sends. A column whose type would change one of its values stays text."""

from collections.abc import Callable, Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from dlorg.ingest.arrow import MAX_DECIMAL_DIGITS
from dlorg.sources.databases.relations import Field

TYPES = {
    "integer": pa.int64(),
    "float32": pa.float32(),
    "float64": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "instant": pa.timestamp("us", "UTC"),
    "text": pa.string(),
}
SPARE_DECIMALS = 4
ODD_DATES = "some are no dates of the years 1 to 9999, such as infinity or 0000-00-00"
WHY_TEXT = {
    **dict.fromkeys(("float32", "float64"), "some values are infinite"),
    **dict.fromkeys(("date", "timestamp"), ODD_DATES),
    "instant": f"{ODD_DATES}; times are in UTC",
    "numeric": f"some values are NaN or infinite, or have more than {MAX_DECIMAL_DIGITS} digits",
}


def parse(texts: pa.Array, kind: pa.DataType) -> pa.Array:
    """Return the values, or raise `ValueError` if the type cannot hold one."""
    if pa.types.is_temporal(kind) and pc.any(pc.starts_with(texts, "0000")).as_py():
        raise ValueError("there was no year 0")
    values = (texts.cast(pa.timestamp("us")) if kind == TYPES["instant"] else texts).cast(kind)
    if pa.types.is_floating(kind) and pc.any(pc.is_inf(values)).as_py():
        raise ValueError("infinity would be read as missing")
    return values


def choose_types(
    fields: Sequence[Field], batches: Callable[[], Iterable[pa.RecordBatch]], is_sample: bool
) -> list[pa.DataType]:
    """Return the type of each column, which holds all its values in the batches."""
    types = [
        _decimal(field, (batch[at] for batch in batches()), is_sample) if field.kind == "numeric" else TYPES[field.kind]
        for at, field in enumerate(fields)
    ]
    doubtful = [at for at, field in enumerate(fields) if field.kind in WHY_TEXT]
    for batch in batches() if doubtful else ():
        for at in doubtful:
            try:
                parse(batch[at], types[at])
            except ValueError:
                types[at] = pa.string()
    return types


def _decimal(field: Field, columns: Iterable[pa.Array], is_sample: bool) -> pa.DataType:
    """Return the declared type, or else one that is wide enough. A sample's leaves room for more decimals."""
    if field.digits and field.digits[0] <= MAX_DECIMAL_DIGITS:
        return pa.decimal128(*field.digits)
    whole = scale = 0
    for texts in columns:
        parts = pc.extract_regex(texts, r"^-?0*(?P<whole>\d*)\.?(?P<fraction>\d*?)0*$")
        lengths = [pc.max(pc.utf8_length(part)).as_py() or 0 for part in parts.flatten()]
        whole, scale = max(whole, lengths[0]), max(scale, lengths[1])
    if whole + scale > MAX_DECIMAL_DIGITS:
        return pa.string()
    room = min(SPARE_DECIMALS, (MAX_DECIMAL_DIGITS - whole - scale) // 2) if is_sample and scale else 0
    return pa.decimal128(MAX_DECIMAL_DIGITS, scale + room)
