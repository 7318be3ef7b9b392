"""The queries that describe single columns.

A table's cells are copied into rows of (place, value, number). The queries on those are the same for every table, so
they are planned once; planning is most of what a small table would cost.
"""

import math
from collections.abc import Sequence
from typing import Any

import duckdb
import numpy as np

from dlorg.ingest.engine import open_cursor
from dlorg.quality.meaning import CONTACT, CONTACT_MARKS
from dlorg.records.tables import NUMBERS, Column
from dlorg.sql import literal, quote

TOP_VALUES = 20
TOP_PATTERNS = 5
EXAMPLES = 100
BINS = 20
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
VALUE_CHARACTERS = 200
LONG_BYTES = 1_000
DISTINCT_KEPT = 100_000  # of a large table's column; more distinct values are estimated from this many

Facts = dict[str, Any]


LETTERS = r"regexp_replace(strip_accents(left(value, 40)), '[a-z\x{100}-\x{10ffff}]+', 'a', 'g')"
PATTERN = f"translate(regexp_replace({LETTERS}, '[A-Z]+', 'A', 'g'), '012345678', '999999999')"
# A long text gives way to its start, any contact in it, and its hash, which keeps different texts apart.
SHORTENED = (
    f"if(strlen(value) > {LONG_BYTES}, "
    f"concat_ws(' ', left(value, {VALUE_CHARACTERS}), regexp_extract(value, {literal(CONTACT)}), hash(value)), value)"
)
COUNT_VALUES = f"""
    with counts as (
        select place, is_text, value, size, count(*) as n, left(value, {VALUE_CHARACTERS}) as shown
        from cells where value is not null group by place, is_text, value, size
    ),
    shapes as (select place, {PATTERN} as pattern, sum(n)::bigint as n from counts where is_text group by all)
    select
        place, sum(n) as present, count(*) as different, count_if(n = 1) as singles,
        min(shown) as minimum, max(shown) as maximum,
        min(size) as shortest, sum(n * size) / sum(n) as mean_length, max(size) as longest,
        bool_or(if(is_text, regexp_matches(value, {literal(CONTACT)}), false)) as contact,
        min((-n, shown), {TOP_VALUES}) as top, min_by(shown, hash(value), {EXAMPLES}) as examples
    from counts group by place
    union all by name
    select place, min((-n, pattern), {TOP_PATTERNS}) as patterns from shapes group by place
"""
MEASURE_NUMBERS = f"""
    with spread as (
        select
            place, min(x) as low, max(x) as high, avg(x) as mean, stddev_samp(x) as deviation,
            quantile_cont(x, {list(QUANTILES)}) as quantiles, list(x) as xs,
            min((x, value))[2] as minimum, max((x, value))[2] as maximum
        from cells where x is not null group by place
    )
    select * exclude (xs), list_histogram(list_transform(
        xs, lambda x: if(high > low, least(floor((x - low) / (high - low) * {BINS}), {BINS - 1}), 0)::integer
    )) as bins
    from spread
"""
SETUP = f"""
    create temp table cells (place integer, is_text boolean, value varchar, size integer, x double);
    prepare count_values as {COUNT_VALUES};
    prepare measure_numbers as {MEASURE_NUMBERS};
    prepare fetch_cells as select hash(value) as code, coalesce(x, 'nan') as x from cells;
"""


def as_number(column: Column) -> str:
    """Return a column as SQL numbers, dates as seconds. Squares of anything larger would overflow."""
    cell = quote(column.name)
    if column.type == "decimal":
        return f"if(abs({cell}) < 1e150, {cell}, null)"
    return {"integer": f"{cell}::double", "date": f"epoch({cell})", "timestamp": f"epoch({cell})"}.get(column.type, "")


class Sample:
    """The cells of some columns, held on a connection that was prepared with SETUP."""

    def __init__(self, cursor: duckdb.DuckDBPyConnection, source: str, columns: Sequence[Column]) -> None:
        self.cursor, self.columns = cursor, columns
        lists = {
            "place": map(str, range(len(columns))),
            "is_text": (str(column.type == "text") for column in columns),
            "value": (f"{quote(column.name)}::varchar" for column in columns),
            "x": (as_number(column) or "null" for column in columns),
        }
        unnested = ", ".join(f"unnest([{', '.join(items)}]) as {name}" for name, items in lists.items())
        [(cells,)] = cursor.execute(
            f"insert into cells select place, is_text, {SHORTENED}, length(value), x "
            f"from (select {unnested} from {source})"
        ).fetchall()
        self.rows: int = cells // len(columns)

    def measure(self) -> list[Facts]:
        """Count each column's values and patterns, and describe the distribution of numbers and dates."""
        facts: list[Facts] = [{} for _ in self.columns]
        for statement in ("count_values", *["measure_numbers"] * any(map(as_number, self.columns))):
            rows = self.cursor.execute(f"execute {statement}").fetchall()
            names = [column[0] for column in self.cursor.description[1:]]
            for place, *found in rows:
                facts[place] |= {name: fact for name, fact in zip(names, found, strict=True) if fact is not None}
        return facts

    def fetch(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each cell's hash, and its number or NaN. Both arrays have one row for each column."""
        hashes, numbers = (
            np.ascontiguousarray(np.reshape(cells, (self.rows, len(self.columns))).T)
            for cells in self.cursor.execute("execute fetch_cells").fetchnumpy().values()
        )
        return hashes, numbers


def measure_all_rows(source: str, columns: Sequence[Column], most_distinct: Sequence[float]) -> list[Facts]:
    """Take what one streaming pass can tell about a large table.

    Distinct values are counted among those whose hash is in the lowest 1/step of its range. The step is 1
    unless the column is very varied.
    """
    steps = [max(1, math.ceil(most / DISTINCT_KEPT)) for most in most_distinct]
    structs = []
    for column, step in zip(columns, steps, strict=True):
        cell = quote(column.name)
        kept = f"hash({cell}) <= {(2**64 - 1) // step}::ubigint"
        facts = {
            "step": str(step),
            "present": f"count({cell})",
            "different": f"{step} * count(distinct if({cell} is not null and {kept}, hash({cell}), null))",
            "minimum": f"left(min({cell})::varchar, {VALUE_CHARACTERS})",
            "maximum": f"left(max({cell})::varchar, {VALUE_CHARACTERS})",
        }
        if column.type in NUMBERS:
            facts |= {"mean": f"avg({as_number(column)})", "deviation": f"stddev_samp({as_number(column)})"}
        if column.type == "text":
            marked = " or ".join(f"contains({cell}, '{mark}')" for mark in CONTACT_MARKS)
            facts |= {
                "shortest": f"min(length({cell}))",
                "mean_length": f"avg(length({cell}))",
                "longest": f"max(length({cell}))",
                "contact": f"bool_or(if({marked}, regexp_matches({cell}, {literal(CONTACT)}), false))",
            }
        structs.append(f"{{{', '.join(f'{name}: {value}' for name, value in facts.items())}}}")
    with open_cursor() as cursor:
        return list(cursor.execute(f"select {', '.join(structs)} from {source}").fetchall()[0])
