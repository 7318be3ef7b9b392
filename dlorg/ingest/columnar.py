"""Take the cells of an SQL relation whose columns have types already."""

from collections.abc import Iterator
from typing import cast

from duckdb.sqltypes import DuckDBPyType

from dlorg.ingest.cells import Cells, Remarks
from dlorg.ingest.engine import open_cursor
from dlorg.ingest.limits import MAX_CELL_CHARACTERS, MAX_NESTING, TOO_DEEP, Unreadable, check_width, oversized
from dlorg.records.tables import ColumnType
from dlorg.sql import literal

INTEGERS = ("bigint", "integer", "smallint", "tinyint", "uinteger", "usmallint", "utinyint")
# For each of DuckDB's types that we keep: ours, and the cast to it.
DECLARED: dict[str, tuple[ColumnType, str]] = {
    **dict.fromkeys(INTEGERS, ("integer", "bigint")),
    **dict.fromkeys(
        ("timestamp", "timestamp_s", "timestamp_ms", "timestamp with time zone"), ("timestamp", "timestamp")
    ),
    **dict.fromkeys(("timestamp_ns", "timestamptz_ns"), ("timestamp", "timestamp_ns")),
    "double": ("decimal", "double"),
    "float": ("decimal", "varchar::double"),  # by way of its shortest digits, so that 0.1 stays 0.1
    "boolean": ("boolean", "boolean"),
    "date": ("date", "date"),
}
ZONED = ("timestamp with time zone", "timestamptz_ns")
# As text, these keep every digit; then they are typed as in a CSV file.
SPELLED_OUT = ("decimal", "ubigint", "hugeint", "uhugeint", "bignum")
NESTED = ("list", "array", "map", "union", "variant", "struct")
SAMPLE_ROWS = 200


def read_relation(relation: str, remarks: Remarks, *, untyped: frozenset[str] = frozenset()) -> Cells:
    """Take the cells of an SQL relation. The fields of a struct become columns; those in `untyped` are inferred."""
    with open_cursor() as cursor:
        described = cursor.sql(f"from {relation}")
        check_width(len(described.columns))
        columns = [
            leaf
            for place, (name, sql_type) in enumerate(zip(described.columns, described.types, strict=True), 1)
            for leaf in leaves(name, f"#{place}", sql_type)
        ]
        check_width(len(columns))
        declared: dict[int, ColumnType] = {}
        selected, sampled = [], []
        for place, (name, cell, sql_type) in enumerate(columns):
            selected.append(f"{cell_sql(cell, sql_type)} as c{place}")
            if sql_type in DECLARED:
                declared[place] = DECLARED[sql_type][0]
            elif sql_type not in SPELLED_OUT and name not in untyped:
                declared[place] = "text"
            sampled.append("null" if place in declared else f"c{place}")
        source = f"(select {', '.join(selected)} from {relation})"
        query = f"select {', '.join(sampled)} from {source} limit {SAMPLE_ROWS}"
        sample = cursor.execute(query).fetchall() if len(declared) < len(columns) else []
    if any(sql_type in ZONED for _, _, sql_type in columns):
        remarks.note("times with a zone are given in UTC")
    return Cells(source, [name for name, _, _ in columns], list(sample), remarks, declared)


def cell_sql(cell: str, sql_type: str) -> str:
    """Return SQL for a value in one of our types, or else as text."""
    return f"{cell}::{DECLARED[sql_type][1]}" if sql_type in DECLARED else _limited(as_text(cell, sql_type), sql_type)


def leaves(name: str, cell: str, sql_type: DuckDBPyType, depth: int = 1) -> Iterator[tuple[str, str, str]]:
    """Yield the name, the SQL and the type of a column, or of each field in it if it is a struct."""
    if depth > MAX_NESTING:
        raise Unreadable(TOO_DEEP)
    if sql_type.id != "struct":
        yield name, cell, sql_type.id
        return
    for field, field_type in cast(list[tuple[str, DuckDBPyType]], sql_type.children):
        yield from leaves(f"{name}.{field}", f"struct_extract({cell}, {literal(field)})", field_type, depth + 1)


def as_text(cell: str, sql_type: str) -> str:
    """Return SQL that spells a value out: as JSON if it is nested, and in hexadecimal if it is bytes."""
    if sql_type in NESTED:
        return f"to_json({cell})::varchar"
    return f"hex({cell})" if sql_type == "blob" else f"{cell}::varchar"


def _limited(text: str, sql_type: str) -> str:
    too_long = f"strlen({text}) > {MAX_CELL_CHARACTERS} and length({text}) > {MAX_CELL_CHARACTERS}"
    return text if sql_type in SPELLED_OUT else f"if({too_long}, error({literal(oversized('it'))}), {text})"
