"""Profile a table: exactly if it is small, and from one full pass and a sample if it is large."""

import math
from collections.abc import Sequence
from pathlib import Path

from dlorg.ingest.engine import parquet_source, prepared_cursor
from dlorg.quality import dependencies
from dlorg.quality.meaning import Seen, interpret
from dlorg.quality.statistics import BINS, NUMBERS, SETUP, Facts, Sample, measure_all_rows
from dlorg.records.profiles import ColumnProfile, TableProfile, with_personal
from dlorg.records.tables import Column, Table
from dlorg.sql import quote

VERSION = 2
SMALL_CELLS = 50_000  # up to here, one thread is quickest
SMALL_BYTES = 1_000_000
SAMPLE_ROWS = 40_000
SAMPLE_CELLS = 2_000_000
MIN_SAMPLE_ROWS = 10_000
MIN_SCALED_COUNT = 5
COLUMNS_AT_ONCE = 200  # no fewer than dependencies.MAX_COLUMNS
COLUMNS_PER_PASS = 40  # each holds a hash table of its distinct values


def profile_table(parquet: Path, table: Table) -> TableProfile:
    if not table.columns:
        return TableProfile(rows=table.rows, columns=())
    wanted = max(MIN_SAMPLE_ROWS, min(SAMPLE_ROWS, SAMPLE_CELLS // len(table.columns)))
    source, stride = parquet_source(parquet), math.ceil(table.rows / wanted)
    small = table.rows * len(table.columns) <= SMALL_CELLS and parquet.stat().st_size <= SMALL_BYTES
    related = table.columns[: dependencies.MAX_COLUMNS]
    facts: list[Facts] = []
    for start in range(0, len(table.columns), COLUMNS_AT_ONCE):
        with prepared_cursor(SETUP, small=small) as cursor:
            sample = Sample(cursor, _thinned(source, table, start, stride), table.columns[start:][:COLUMNS_AT_ONCE])
            facts += [found | {"unique": found.get("different") == sample.rows} for found in sample.measure()]
            if not start:
                hashes, numbers = (cells[: len(related)] for cells in sample.fetch())
    if stride > 1:
        _measure_whole(source, table, facts, stride)
    profiles = _describe(table, facts)
    numeric = {column.name: numbers[place] for place, column in enumerate(related) if column.type in NUMBERS}
    keys: list[tuple[str, ...]] = [
        (column.name,)
        for column, found in zip(table.columns, facts, strict=True)
        if table.rows > 1 and column.type != "decimal" and found.get("unique")
    ]
    nominal = [place for place, column in enumerate(related) if column.type != "decimal"]
    keys += dependencies.find_key_pairs(hashes[nominal], [profiles[place] for place in nominal], table.rows)
    profile = TableProfile(
        rows=table.rows,
        columns=tuple(profiles),
        keys=tuple(keys),
        correlations=tuple(dependencies.find_correlations(numeric)),
        dependencies=tuple(dependencies.find_dependencies(hashes, profiles[: len(related)], table.rows)),
        sample_rows=hashes.shape[1] if stride > 1 else None,
    )
    return with_personal(profile, {c.name: c.personal for c in table.columns if c.personal is not None})


def _thinned(source: str, table: Table, start: int, stride: int) -> str:
    """One row in `stride`: the same rows every time, and out of step with any period in the data."""
    if stride <= 1:
        return source
    aliases = [f"c{place}" for place in range(len(table.columns))]  # so that no column hides file_row_number
    named = [f"{alias} as {quote(column.name)}" for alias, column in zip(aliases, table.columns, strict=True)]
    return (
        f"(select {', '.join(named[start:][:COLUMNS_AT_ONCE])} from {source} file({', '.join(aliases)}) "
        f"where hash(file.file_row_number) % {stride} = 0)"
    )


def _measure_whole(source: str, table: Table, facts: Sequence[Facts], stride: int) -> None:
    for start in range(0, len(facts), COLUMNS_PER_PASS):
        part = facts[start : start + COLUMNS_PER_PASS]
        most = [min(table.rows, found.get("different", 0) + found.get("singles", 0) * stride) for found in part]
        exact = measure_all_rows(source, table.columns[start : start + COLUMNS_PER_PASS], most)
        for found, whole in zip(part, exact, strict=True):
            _complete(found, whole, table.rows)


def _complete(found: Facts, whole: Facts, rows: int) -> None:
    """Replace what the sample said by what the full pass says."""
    found["scale"] = whole["present"] / found["present"] if found.get("present") else 1
    found["unique"] = (
        found["unique"] and whole["present"] == rows and whole["different"] >= rows * (0.98 if whole["step"] > 1 else 1)
    )
    whole["different"] = (
        rows if found["unique"] else min(max(whole["different"], found.get("different", 0)), whole["present"])
    )
    found |= whole


def _describe(table: Table, facts: list[Facts]) -> list[ColumnProfile]:
    seen = [
        Seen(
            column,
            found.get("examples", []),
            bool(found.get("contact")),
            found.get("low"),
            found.get("high"),
        )
        for column, found in zip(table.columns, facts, strict=True)
    ]
    return [
        _describe_column(column, found, table.rows).replace(meaning=meaning, personal=personal)
        for column, found, (meaning, personal) in zip(table.columns, facts, interpret(seen), strict=True)
    ]


def _describe_column(column: Column, found: Facts, rows: int) -> ColumnProfile:
    if not found.get("present"):
        return ColumnProfile(name=column.name, nulls=rows, distinct=0)
    scale = found.get("scale", 1)

    def ranked(pairs: list[tuple[int, str]]) -> tuple[tuple[str, int], ...]:
        # Among many rare values, some meet in a sample by chance; scaling those up would overstate them.
        return tuple((value, round(-count * scale) if -count >= MIN_SCALED_COUNT else -count) for count, value in pairs)

    fields: Facts = {"top_values": ranked(found.get("top", []))}
    if column.type == "text":
        fields["patterns"] = ranked(found.get("patterns", []))
    if bins := found.get("bins"):
        fields["histogram"] = tuple(round(bins.get(at, 0) * scale) for at in range(BINS if len(bins) > 1 else 1))
    if column.type in NUMBERS:
        fields["quantiles"] = tuple(found.get("quantiles", ()))
    sampled = [*fields, *["distinct"] * (found["step"] > 1)] if "step" in found else []
    if column.type in NUMBERS:
        # Threads add up in no fixed order, which shows in the last digits.
        fields |= {name: float(f"{found[name]:.11g}") for name in ("mean", "deviation") if found.get(name) is not None}
    if column.type == "text":
        fields["lengths"] = found["shortest"], found["mean_length"], found["longest"]
    return ColumnProfile(
        name=column.name,
        nulls=rows - found["present"],
        distinct=found["different"],
        minimum=found["minimum"],
        maximum=found["maximum"],
        sampled=tuple(sampled),
        **fields,
    )
