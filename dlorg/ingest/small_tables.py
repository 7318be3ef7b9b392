"""Write a small table of plain values from memory, in a third of the time that DuckDB takes to plan and run a query.

The arrays are made from buffers, because `pyarrow.array` imports pandas.
"""

from array import array
from collections.abc import Sequence
from datetime import date
from itertools import accumulate
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dlorg.ingest.plan import ConversionPlan

EPOCH = date(1970, 1, 1).toordinal()
# For each type: Arrow's, the code of its `array`, and how to parse a value that is spelt plainly.
FIXED_WIDTH: dict[str, tuple[pa.DataType, str, Any]] = {
    "integer": (pa.int64(), "q", lambda text: int(text.partition(".")[0])),
    "decimal": (pa.float64(), "d", float),
    "date": (pa.date32(), "i", lambda text: date.fromisoformat(text).toordinal() - EPOCH),
}


def write_small(plan: ConversionPlan, target: Path) -> int:
    """Write a table whose rows are all in the sample and whose conversions are all plain. Return the number of rows.

    A day that does not exist raises ValueError.
    """
    arrays = []
    for place in plan.kept:
        evidence, kind = plan.evidence[place], plan.conversions[place].type
        values = evidence.sample or [None] * len(plan.cells.sample)
        if not evidence.tidy:
            values = [value and evidence.cleaned[value] for value in values]
        if kind != "text" and evidence.markers:
            values = [None if value in evidence.markers else value for value in values]
        arrays.append(_array(values, kind))
    table = pa.Table.from_arrays(arrays, [plan.names[place] for place in plan.kept])
    with pa.OSFile(str(target), "wb") as file:
        pq.write_table(table, file, store_schema=False, use_dictionary=False)
    return len(plan.cells.sample)


def _array(values: Sequence[str | None], kind: str) -> pa.Array:
    valid = None
    if not all(values):
        bits = int("".join(["1" if value else "0" for value in reversed(values)]), 2)
        valid = pa.py_buffer(bits.to_bytes(len(values) // 8 + 1, "little"))
    if kind == "text":
        encoded = [value.encode() if value else b"" for value in values]
        offsets = array("i", accumulate(map(len, encoded), initial=0))
        return pa.Array.from_buffers(
            pa.string(), len(values), [valid, *map(pa.py_buffer, (offsets, b"".join(encoded)))]
        )
    arrow_type, code, parse = FIXED_WIDTH[kind]
    numbers = array(code, [parse(value) if value else 0 for value in values])
    return pa.Array.from_buffers(arrow_type, len(values), [valid, pa.py_buffer(numbers)])
