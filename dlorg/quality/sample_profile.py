"""Profile a large table from its sample, and from what its files' footers say of all its rows."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dlorg.ingest.large_tables import ColumnRecipe, LargeTable
from dlorg.quality.profile import MIN_SCALED_COUNT, profile_table
from dlorg.records.profiles import ColumnProfile, TableProfile, with_personal
from dlorg.records.tables import Table

ESTIMATES = ("distinct", "top_values", "mean", "deviation", "quantiles", "histogram", "lengths", "patterns")


def profile_sample(parquet: Path, table: Table) -> TableProfile:
    """Return a profile whose counts are those of the whole table. It names no keys, which a sample cannot prove."""
    found = with_personal(profile_table(parquet, table.replace(rows=table.stored_rows)), {})
    recipes = LargeTable.beside(parquet).columns
    with pq.ParquetFile(parquet) as file:
        columns = [
            _scaled(column, file.reader.read_column(at), recipe, table.rows)
            for at, (column, recipe) in enumerate(zip(found.columns, recipes, strict=True))
        ]
    whole = found.replace(
        rows=table.rows, columns=tuple(columns), keys=(), sample_rows=found.sample_rows or table.stored_rows
    )
    return with_personal(whole, {c.name: c.personal for c in table.columns if c.personal is not None})


def _scaled(column: ColumnProfile, values: pa.ChunkedArray, recipe: ColumnRecipe, rows: int) -> ColumnProfile:
    seen, estimates = len(values) - values.null_count, list(ESTIMATES)
    nulls = round(rows * values.null_count / len(values)) if len(values) else 0
    is_text = pa.types.is_string(values.type)
    # A footer counts neither blank texts nor NaN as missing.
    if recipe.nulls is not None and (recipe.is_unchanged or nulls <= 1.1 * recipe.nulls):
        nulls = recipe.nulls
    if recipe.nulls is None or not recipe.is_unchanged:
        estimates.append("nulls")
    scale = max(rows - nulls, seen) / max(seen, 1)

    def scaled(pairs: tuple[tuple[str, int], ...]) -> tuple[tuple[str, int], ...]:
        return tuple((text, round(n * scale) if n >= MIN_SCALED_COUNT else n) for text, n in pairs)

    histogram = column.histogram
    if recipe.minimum is None or recipe.maximum is None:
        estimates += ["minimum", "maximum"]
    else:
        column = column.replace(minimum=recipe.minimum, maximum=recipe.maximum)
        histogram = histogram and _histogram(values, recipe, len(histogram))
    return column.replace(
        nulls=nulls,
        distinct=_distinct(values, rows - nulls),
        top_values=scaled(column.top_values),
        patterns=scaled(column.patterns),
        histogram=tuple(round(count * scale) for count in histogram),
        # Nobody has seen the values of such a column, so it is masked until somebody has.
        personal=column.personal or (is_text and not seen and recipe.nulls != rows),
        sampled=tuple(estimates),
    )


def _distinct(values: pa.ChunkedArray, present: int) -> int:
    """Estimate the table's distinct values, by Haas and Stokes's unsmoothed first-order jackknife."""
    counts = pc.value_counts(values.drop_null()).field("counts").to_numpy()
    seen, singles = int(counts.sum()), int(np.count_nonzero(counts == 1))
    return round(len(counts) * seen / (seen - singles + singles * seen / max(present, seen))) if seen else 0


def _histogram(values: pa.ChunkedArray, recipe: ColumnRecipe, bins: int) -> tuple[int, ...]:
    """Count the sample in equal bins between the whole table's ends."""
    low, high = (
        pa.array([recipe.minimum, recipe.maximum]).cast(values.type).to_numpy(zero_copy_only=False).astype(float)
    )
    places = (values.drop_null().to_numpy().astype(float) / 2 - low / 2) / (high / 2 - low / 2 or 1)
    return tuple(np.bincount(np.clip(places * bins, 0, bins - 1).astype(int), minlength=bins).tolist())
