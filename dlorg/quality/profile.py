"""Profile a table: exactly if it is small, and from one full pass and a sample if it is large."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from dlorg.ingest.engine import parquet_source, prepared_cursor
from dlorg.quality import dependencies
from dlorg.quality.cells import LONG_CHARACTERS, Cells, fetch_cells, read_small_file
from dlorg.quality.free_text import caption_holds_personal_data, holds_personal_data
from dlorg.quality.meaning import ColumnSample, Verdict, interpret
from dlorg.quality.names import mostly_name_people, name_words, repeat_names
from dlorg.quality.passages import column_holds_personal_data
from dlorg.quality.statistics import Facts, measure_all_rows, measure_cells
from dlorg.records.profiles import ColumnProfile, TableProfile, with_personal
from dlorg.records.tables import NUMBERS, Column, Table
from dlorg.sql import quote

VERSION = 3
SMALL_CELLS = 50_000  # up to here, one thread is quickest
SMALL_BYTES = 1_000_000
SAMPLE_ROWS = 40_000
SAMPLE_CELLS = 2_000_000
MIN_SAMPLE_ROWS = 10_000
MIN_SCALED_COUNT = 5
CELLS_AT_ONCE = 250_000
COLUMNS_PER_PASS = 40  # each holds a hash table of its distinct values
SEARCHED_IN_MEMORY = 10_000  # distinct values of a column; DuckDB is quicker at searching more


def profile_table(parquet: Path, table: Table, whole: TableProfile | None = None) -> TableProfile:
    """Describe a table's columns and what holds between them, and say which are personal.

    If the rows are a part of a table with the profile `whole`, that says what the columns mean.
    """
    personal_caption = whole.personal_caption if whole else caption_holds_personal_data(table.caption)
    if not table.columns:
        return TableProfile(rows=table.rows, columns=(), personal_caption=personal_caption)
    wanted = max(MIN_SAMPLE_ROWS, min(SAMPLE_ROWS, SAMPLE_CELLS // len(table.columns)))
    source, stride = parquet_source(parquet), max(1, math.ceil(table.rows / wanted))
    related = table.columns[: dependencies.MAX_COLUMNS]
    facts: list[Facts] = []
    hashed, numeric = [], {}
    for cells in _fetch_columns(parquet, table, stride):
        if len(facts) < len(related):
            hashed.append(cells.hashes())
            if cells.column.type in NUMBERS and cells.numbers is not None:
                numeric[cells.column.name] = cells.numbers
        facts.append(measure_cells(cells))
        if stride > 1 or not _can_search_in_memory(facts[-1]):
            del facts[-1]["values"]
    if stride > 1:
        _measure_whole(source, table, facts, stride)
    hashes, profiles = np.stack(hashed), _like(whole, table, facts) if whole else _describe(source, table, facts)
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
        personal_caption=personal_caption,
    )
    return with_personal(profile, {c.name: c.personal for c in table.columns if c.personal is not None})


def _fetch_columns(parquet: Path, table: Table, stride: int) -> Iterator[Cells]:
    """Yield the cells of each column, from one row in `stride`. Only a few columns are in memory at once."""
    small = table.rows * len(table.columns) <= SMALL_CELLS and parquet.stat().st_size <= SMALL_BYTES
    if small and stride == 1 and (whole := read_small_file(parquet, table.columns)):
        yield from whole
        return
    at_once = max(1, CELLS_AT_ONCE * stride // max(1, table.rows))
    for start in range(0, len(table.columns), at_once):
        part = slice(start, start + at_once)
        with prepared_cursor(small=small) as cursor:
            fetched = fetch_cells(cursor, _sampled(parquet_source(parquet), table, part, stride), table.columns[part])
        yield from fetched


def _can_search_in_memory(found: Facts) -> bool:
    """Whether a column's fetched values are whole, and few."""
    return len(found["values"]) <= SEARCHED_IN_MEMORY and found.get("longest", 0) <= LONG_CHARACTERS


def _sampled(source: str, table: Table, part: slice, stride: int) -> str:
    """Select one row in `stride`: the same rows every time, and out of step with any period in the data."""
    if stride == 1:
        return source
    aliases = [f"c{place}" for place in range(len(table.columns))]  # so that no column hides file_row_number
    named = [f"{alias} as {quote(column.name)}" for alias, column in zip(aliases, table.columns, strict=True)]
    return (
        f"(select {', '.join(named[part])} from {source} file({', '.join(aliases)}) "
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


def _like(whole: TableProfile, table: Table, facts: list[Facts]) -> list[ColumnProfile]:
    known = {column.name: column.model_dump(include={"name", "meaning", "personal"}) for column in whole.columns}
    pairs = zip(table.columns, facts, strict=True)
    return [ColumnProfile(**known[column.name], **_figures(column, found, table.rows)) for column, found in pairs]


def _describe(source: str, table: Table, facts: list[Facts]) -> list[ColumnProfile]:
    samples = [
        ColumnSample(column, found.get("examples", []), found.get("low"), found.get("high"))
        for column, found in zip(table.columns, facts, strict=True)
    ]
    verdicts = interpret(samples)
    of_people = (s for s, verdict in zip(samples, verdicts, strict=True) if verdict[:2] == ("name", True))
    names = name_words(name for sample in of_people for name in sample.examples)
    return [
        ColumnProfile(
            name=column.name,
            meaning=verdict.meaning,
            personal=verdict.personal or _has_personal_cell(source, column, found, verdict, names),
            **_figures(column, found, table.rows),
        )
        for column, found, verdict in zip(table.columns, facts, verdicts, strict=True)
    ]


def _has_personal_cell(source: str, column: Column, found: Facts, verdict: Verdict, names: frozenset[str]) -> bool:
    if column.type != "text":
        return False
    if mostly_name_people(examples := found.get("examples", [])) or (names and repeat_names(examples, names)):
        return True
    if "values" in found:
        return holds_personal_data(found["values"], of_codes=verdict.of_codes)
    return column_holds_personal_data(source, column.name, of_codes=verdict.of_codes)


def _figures(column: Column, found: Facts, rows: int) -> Facts:
    """Return the fields of a column's profile that count and measure its values."""
    if not found.get("present"):
        return {"nulls": rows, "distinct": 0}
    scale = found.get("scale", 1)

    def scaled(pairs: list[tuple[str, int]]) -> list[tuple[str, int]]:
        # Among many rare values, some meet in a sample by chance; scaling those up would overstate them.
        return pairs if scale == 1 else [(v, round(n * scale) if n >= MIN_SCALED_COUNT else n) for v, n in pairs]

    fields: Facts = {"top_values": scaled(found.get("top", []))}
    if column.type == "text":
        fields["patterns"] = scaled(found.get("patterns", []))
    if "histogram" in found:
        fields["histogram"] = [round(count * scale) for count in found["histogram"]]
    if column.type in NUMBERS:
        fields["quantiles"] = tuple(found.get("quantiles", ()))
    sampled = [*fields, *["distinct"] * (found["step"] > 1)] if "step" in found else []
    if column.type in NUMBERS:
        # Threads add up in no fixed order, which shows in the last digits.
        fields |= {name: float(f"{found[name]:.11g}") for name in ("mean", "deviation") if found.get(name) is not None}
    if column.type == "text":
        fields["lengths"] = found["shortest"], found["mean_length"], found["longest"]
    return fields | {
        "nulls": rows - found["present"],
        "distinct": found["different"],
        "minimum": found["minimum"],
        "maximum": found["maximum"],
        "sampled": sampled,
    }
