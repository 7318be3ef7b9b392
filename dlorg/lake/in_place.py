"""Hand DuckDB a large table where it lies. DuckDB gets batches from Python, and learns no path and no credential."""

from collections.abc import Collection, Generator, Iterator, Sequence
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from dlorg.errors import DlorgError
from dlorg.ingest.large_tables import LargeRows
from dlorg.ingest.projection import named_in
from dlorg.lake.queries import as_refusal
from dlorg.quality.streamed_text import shows_personal_data
from dlorg.records.duplicates import MASK

# To count rows, DuckDB reads the first column. This one costs nothing, and no table has one of its name.
NOTHING = pa.field("\x1fnothing", pa.null())


class LargeDataset(ds.Dataset):
    """DuckDB takes it for an Arrow dataset, and so tells `scanner` which columns and rows a query needs."""

    def __init__(self, rows: LargeRows, masked: Collection[str]) -> None:
        self._rows, self.columns = rows, rows.schema.names  # the masked ones too
        self._schema = pa.schema([NOTHING, *(field for field in rows.schema if field.name not in masked)])

    @property
    def schema(self) -> pa.Schema:
        return self._schema

    def scanner(
        self, columns: Sequence[str] | None = None, filter: pc.Expression | None = None, **_: object
    ) -> SimpleNamespace:
        wanted = pa.schema(map(self._schema.field, columns or self._schema.names))
        reader = partial(pa.RecordBatchReader.from_batches, wanted, self._batches(wanted, filter))
        return SimpleNamespace(to_reader=reader, projected_schema=wanted)

    def _batches(self, wanted: pa.Schema, condition: pc.Expression | None) -> Iterator[pa.RecordBatch]:
        filtered = [] if condition is None else named_in(condition, self._schema)
        names = [name for name in dict.fromkeys([*wanted.names, *filtered]) if name != NOTHING.name]
        try:
            for batch in self._rows.batches(names, condition):
                table = pa.table([pa.nulls(len(batch)), *batch.columns], [NOTHING.name, *names])
                yield from (table if condition is None else table.filter(condition)).select(wanted.names).to_batches()
        except DlorgError as error:
            raise DlorgError(as_refusal(error)) from None


class ScreenedRows(LargeRows):
    """The rows for a reader to whom personal data is masked. A column that the sample did not give away is refused."""

    def batches(
        self, columns: Sequence[str], condition: pc.Expression | None = None
    ) -> Generator[pa.RecordBatch, None, None]:
        unchecked = [name for name in columns if not self._recipes[name].is_cleared]
        for batch in super().batches(columns, condition):
            if name := next((name for name in unchecked if shows_personal_data(batch[name])), ""):
                raise DlorgError(
                    f"{self.name}: {name} seems to hold personal data outside its sample; "
                    "leave the column out, or have an administrator set `personal` for it in dlorg.toml"
                )
            yield batch


def open_rows(name: str, sample: Path | str, *, is_screened: bool) -> LargeRows:
    """Return all rows of the table whose sample is given."""
    return (ScreenedRows if is_screened else LargeRows)(name, Path(sample))


def read_large(rows: LargeRows, masked: Collection[str]) -> Generator[pa.RecordBatch, None, None]:
    """Yield all rows, in at least one batch. A masked column is not even read."""
    names, is_empty = rows.schema.names, True
    for batch in rows.batches([name for name in names if name not in masked]):
        yield pa.record_batch([pa.repeat(MASK, len(batch)) if name in masked else batch[name] for name in names], names)
        is_empty = False
    if is_empty:
        yield pa.RecordBatch.from_pylist([], rows.schema)
