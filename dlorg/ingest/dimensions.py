"""Split a first column that packs several dimensions, as `freq,unit,geo\\TIME_PERIOD` does in Eurostat's files."""

import re

from dlorg.ingest.cells import Cells
from dlorg.ingest.limits import check_width

PACKED_NAME = re.compile(r"(\w+(?:,\w+)+)\\(\w+)")


def unpack_dimensions(cells: Cells) -> None:
    """Give each dimension a column, if the first rows all have a code for each. The last takes any surplus."""
    if len(cells.names) < 2 or not (found := PACKED_NAME.fullmatch(cells.names[0])):
        return
    names = found[1].split(",")
    count, width = len(names), len(cells.names)
    codes = [(row[0] or "").split(",") for row in cells.sample]
    if any(len(own) != count for own in codes):
        return
    check_width(count + width - 1)
    parts = [f"nullif(codes[{place + 1}], '')" for place in range(count - 1)]
    parts.append(f"nullif(if(len(codes) > {count}, array_to_string(codes[{count}:], ','), codes[{count}]), '')")
    parts += [f"packed.c{place}" for place in range(1, width)]
    columns = ", ".join(f"{part} as c{place}" for place, part in enumerate(parts))
    cells.source = f"(select {columns} from (select *, string_split(c0, ',') as codes from {cells.source}) packed)"
    cells.sample = [[*own, *row[1:]] for own, row in zip(codes, cells.sample, strict=True)]
    cells.names = [*names, *cells.names[1:]]
    cells.remarks.note(f"the first column is split into its {count} dimensions; the others are named by {found[2]}")
