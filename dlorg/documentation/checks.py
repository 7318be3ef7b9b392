"""Check a table's rows against the constraints that are declared for it."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import duckdb

from dlorg.records.documentation import Declared, Reference
from dlorg.records.profiles import Check
from dlorg.sql import connect, literal, quote

VERSION = 1


def check_declared(parquet: Path, declared: Declared, others: Mapping[str, Path]) -> tuple[Check, ...]:
    """`others` has the rows of the tables that it refers to, by id. Messages give counts, never values."""
    with connect(threads=1) as db:
        failures = [*_count_failures(db, f"read_parquet({literal(parquet)})", declared, others)]
    checks = [
        Check(rule=rule, column=columns[0], passed=False, message=f"{count:,} row{'s' * (count != 1)} {message}")
        for rule, columns, count, message in failures
        if count
    ]
    passed = dict.fromkeys(rule for rule, *_ in failures if all(check.rule != rule for check in checks))
    return (*checks, *(Check(rule=rule, passed=True) for rule in passed))


def _count_failures(
    db: duckdb.DuckDBPyConnection, rows: str, declared: Declared, others: Mapping[str, Path]
) -> Iterator[tuple[str, tuple[str, ...], int, str]]:
    def count(sql: str) -> int:
        return db.execute(sql).fetchall()[0][0]

    for key in filter(None, (declared.primary_key, *declared.unique)):
        sql = f"SELECT count(*) - count(DISTINCT ({', '.join(map(quote, key))})) FROM {rows} WHERE {_filled(key)}"
        yield "declared_key", key, count(sql), f"with a repeated {' + '.join(key)}, which is declared a key"
    for name in dict.fromkeys((*declared.primary_key, *declared.required)):
        sql = f"SELECT count(*) - count({quote(name)}) FROM {rows}"
        yield "declared_required", (name,), count(sql), f"without {name}, which is declared required"
    for reference in declared.references:
        other = f"read_parquet({literal(others[reference.id])})"
        sql = f"SELECT count(*) FROM {rows} a ANTI JOIN {other} b ON {_equal(db, rows, other, reference)}"
        message = f"whose {' + '.join(reference.columns)} is not in {reference.path}, to which it is declared to refer"
        yield "declared_reference", reference.columns, count(f"{sql} WHERE {_filled(reference.columns)}"), message


def _filled(columns: tuple[str, ...]) -> str:
    return " AND ".join(f"{quote(name)} IS NOT NULL" for name in columns)


def _equal(db: duckdb.DuckDBPyConnection, rows: str, other: str, reference: Reference) -> str:
    """Compare as numbers where only one side was read as such, as happens to codes with leading zeros."""
    conditions = []
    for pair in zip(reference.columns, reference.other_columns, strict=True):
        sides = [f"{alias}.{quote(name)}" for alias, name in zip("ab", pair, strict=True)]
        types = {str(kind) for kind in db.sql(f"SELECT {', '.join(sides)} FROM {rows} a, {other} b").types}
        is_number = any(kind.startswith(("BIGINT", "DOUBLE", "DECIMAL")) for kind in types)
        common = "DECIMAL(38, 9)" if is_number else "VARCHAR"
        conditions.append(" = ".join(sides if len(types) == 1 else (f"TRY_CAST({s} AS {common})" for s in sides)))
    return " AND ".join(conditions)
