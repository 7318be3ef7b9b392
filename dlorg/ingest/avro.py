"""Read Avro files, whose records are flattened like those of JSON."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import fastavro

from dlorg.ingest.cells import Cells, Label, Remarks
from dlorg.ingest.json_records import read_objects
from dlorg.ingest.limits import check_expansion


def read_avro(path: Path, remarks: Remarks) -> Cells:
    with path.open("rb") as file:
        blocks = fastavro.block_reader(file)

        def records() -> Iterator[Any]:
            unpacked = 0
            for block in blocks:
                unpacked += block.bytes_.getbuffer().nbytes + block.num_records  # type: ignore[attr-defined]
                check_expansion(path.stat().st_size, unpacked)
                yield from map(_as_json, block)

        cells = read_objects(records(), remarks)
    if isinstance(schema := blocks.writer_schema, dict):
        cells.description = str(schema.get("doc") or "")
        cells.labels = {field["name"]: Label(str(field.get("doc") or "")) for field in schema.get("fields", ())}
    return cells


def _as_json(value: Any) -> Any:
    """Return a value as our JSON decoder would: a fraction as the bytes that spell it, and a date as text."""
    if isinstance(value, dict):
        return {key: _as_json(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_as_json, value))
    if isinstance(value, Decimal):
        return format(value, "f").encode()
    if isinstance(value, bytes):
        return value.hex().upper()
    return value if value is None or isinstance(value, int | float | str) else str(value)
