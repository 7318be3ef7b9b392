"""A suite as files for someone's own Great Expectations: its JSON, and the rows that it was judged on."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from dlorg.lake.suites import VisibleSuite
from dlorg.quality.expectations.arguments import with_times
from dlorg.quality.expectations.gx_json import suite_json
from dlorg.quality.expectations.references import with_value_set
from dlorg.records.expectations import Expectation

if TYPE_CHECKING:
    import pyarrow as pa


def exportable(visible: VisibleSuite, expectation: Expectation) -> Expectation | None:
    """Return an expectation as Great Expectations needs it, or None if it could not give the same verdict."""
    judged = visible.judged
    if not visible.versions.masked_columns.isdisjoint(expectation.columns):
        return None
    if judged.table.is_sampled and expectation.type.startswith("expect_table_row_count"):
        return None
    if expectation.values_from:
        other = visible.referred(expectation) if visible.personal_columns.isdisjoint(expectation.columns) else None
        return with_value_set(expectation, judged, other) if other else None
    return with_times(expectation, {column.name: column.type for column in judged.columns})


def suite_file(visible: VisibleSuite) -> tuple[bytes, list[str]]:
    """Return the JSON, and notes on what it lacks."""
    suite = visible.suite
    pairs = [(entry, exportable(visible, entry.expectation)) for entry in suite.entries]
    notes = [*suite.notes, *(f"Not exported: {entry.text}" for entry, exported in pairs if not exported)]
    document = suite_json(suite.replace(notes=tuple(notes)), [exported for _, exported in pairs if exported])
    return json.dumps(document, indent=2, ensure_ascii=False).encode(), notes


def rows_file(visible: VisibleSuite) -> Iterator[bytes]:
    """Yield a Parquet file from which a plain `pandas.read_parquet` makes the very frame that the suite is for."""
    from dlorg.lake.rows import as_parquet, read_batches
    from dlorg.quality.expectations.frames import pandas_schema

    assert visible.judged.parquet
    batches = read_batches(visible.judged.parquet, visible.versions.masked_columns)
    first = next(batches)
    schema: pa.Schema = pandas_schema(first.schema)
    return as_parquet(batch.cast(schema) for batch in chain([first], batches))
