"""Stream a large table's rows from where they lie, with the names and types that its sample was given."""

import pkgutil
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Self

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dlorg.errors import DlorgError
from dlorg.ingest.arrow import plain_column
from dlorg.ingest.data_files import decode_schema
from dlorg.ingest.kept_files import SOURCE_FOLDER
from dlorg.ingest.limits import MAX_CELL_CHARACTERS, Unreadable, oversized
from dlorg.ingest.typed_tables import Locator, RowSource, misfit
from dlorg.records.base import Record
from dlorg.records.tables import LARGE_SUFFIX
from dlorg.sql import connect

FLOAT_DIGITS, INTEGER_DIGITS = 15, 18  # of a decimal that these types hold exactly


class ColumnRecipe(Record):
    """How one published column comes from the source's, and what the source's metadata says of all its values."""

    name: str
    source: int  # the place of the source's column, which `cell` calls s0, s1, ...
    place: int  # that of the cell, which `value` calls c0, c1, ...
    cell: str
    value: str
    is_kept: bool  # it has the source's type and values, but for blank texts and NaN, which become null
    is_unchanged: bool  # it has none of those either, so a filter on it means the same in the source
    is_cleared: bool = False  # a correction says that it is not personal
    nulls: int | None = None
    minimum: str | None = None
    maximum: str | None = None


class LargeTable(Record):
    """It lies beside the sample."""

    locator: Locator
    source_schema: str  # Arrow's serialization, in Base64
    columns: tuple[ColumnRecipe, ...]

    def save(self, sample: Path) -> None:
        sample.with_suffix(LARGE_SUFFIX).write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def beside(cls, sample: Path) -> Self:
        return cls.model_validate_json(sample.with_suffix(LARGE_SUFFIX).read_bytes())


def plain_for_large(field: pa.Field, column: pa.Array) -> pa.Array:
    """Type a decimal by its precision where that settles it, since a sample cannot vouch for the other values."""
    if pa.types.is_decimal(kind := field.type) and kind.scale == 0 and kind.precision <= INTEGER_DIGITS:
        return column.cast(pa.int64())
    if pa.types.is_decimal(kind) and kind.scale > 0 and kind.precision <= FLOAT_DIGITS:
        # One division of two exact floats gives the nearest one, which Arrow's own cast does not promise.
        digits = column.cast(pa.decimal128(kind.precision, kind.scale)).view(pa.decimal128(kind.precision, 0))
        return pc.divide(digits.cast(pa.int64()).cast(pa.float64()), float(10**kind.scale))
    return plain_column(field, column)


class LargeRows:
    """All rows of the table whose sample is at hand. It has the sample's columns, whatever the source has by now."""

    def __init__(self, name: str, sample: Path) -> None:
        self.name = name
        # DuckDB declares a column "not null" if the sample has none.
        self.schema = pa.schema((field.name, field.type) for field in pq.read_schema(sample))
        table = LargeTable.beside(sample)
        self._recipes = {column.name: column for column in table.columns}
        self._fields = decode_schema(table.source_schema)
        places = {"folder": sample.with_name(SOURCE_FOLDER)} if table.locator.takes_folder else {}
        try:
            self._source: RowSource = pkgutil.resolve_name(table.locator.opener)(**table.locator.arguments, **places)
        except Exception as error:  # each source has errors of its own
            raise self._refusal(error) from None

    def check(self) -> None:
        """Raise if it is known already that the rows cannot be had."""
        try:
            self._source.check()
        except Exception as error:
            raise self._refusal(error) from None

    def batches(
        self, columns: Sequence[str], condition: pc.Expression | None = None
    ) -> Generator[pa.RecordBatch, None, None]:
        """Yield all rows with these columns. Some of those that fail the condition may be left out."""
        recipes = [self._recipes[name] for name in columns]
        sources = list(dict.fromkeys(recipe.source for recipe in recipes))
        try:
            found = self._source.batches([self._fields[at].name for at in sources], self._hint(condition))
            with connect(temp_directory="", threads=1) as db, closing(_generator(found)) as batches:
                db.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
                for batch in batches:
                    plain = [plain_for_large(self._fields[at], batch[n]) for n, at in enumerate(sources)]
                    yield self._convert(db, dict(zip(sources, plain, strict=True)), recipes) if recipes else batch
        except Exception as error:
            raise self._refusal(error) from None

    def _hint(self, condition: pc.Expression | None) -> pc.Expression | None:
        """Return the condition if it names only columns that are the same in the source."""
        fields = ((self._fields[one.source], one) for one in self._recipes.values() if one.is_unchanged)
        same = pa.schema(field for field, recipe in fields if field.name == recipe.name)
        with suppress(pa.ArrowException):
            if condition is not None:
                same.empty_table().filter(condition)
                return condition
        return None

    def _convert(
        self, db: duckdb.DuckDBPyConnection, sources: dict[int, pa.Array], recipes: list[ColumnRecipe]
    ) -> pa.RecordBatch:
        done = {one.name: sources[one.source] for one in recipes if _is_ready(one, sources[one.source])}
        if rest := [one for one in recipes if one.name not in done]:
            given = db.from_arrow(pa.table({f"s{one.source}": sources[one.source] for one in rest}))
            try:
                done |= _converted(given, rest)
            except duckdb.Error:
                for one in rest:
                    _check_fit(given, one)
                raise
        schema = pa.schema(self.schema.field(one.name) for one in recipes)
        return pa.record_batch([done[field.name].cast(field.type) for field in schema], schema=schema)

    def _refusal(self, error: Exception) -> DlorgError:
        """Say what went wrong. Libraries' messages quote cells and paths, so only dlorg's are passed on."""
        if isinstance(error, DlorgError | Unreadable):
            return DlorgError(f"{self.name}: {error}")
        return DlorgError(f"{self.name} could not be read where it lies ({type(error).__name__}); try again later")


def _is_ready(recipe: ColumnRecipe, column: pa.Array) -> bool:
    """Tell whether converting would leave these values as they are. That test is several times quicker."""
    if recipe.is_unchanged or not recipe.is_kept:
        return recipe.is_unchanged
    if pa.types.is_float64(column.type):
        return pc.all(pc.is_finite(column)).as_py() is not False
    if not pa.types.is_string(column.type) or column.null_count == len(column):
        return False
    offsets = np.frombuffer(column.buffers()[1], np.int32)[column.offset : column.offset + len(column) + 1]
    text, lengths = np.frombuffer(column.buffers()[2] or b"", np.uint8), np.diff(offsets)
    if np.count_nonzero(lengths) != len(column) - column.null_count or lengths.max() > MAX_CELL_CHARACTERS:
        return False
    return bool(text[offsets[:-1][lengths > 0]].min() >= ord("!") and text[offsets[0] : offsets[-1]].all())


def _converted(given: duckdb.DuckDBPyRelation, recipes: list[ColumnRecipe]) -> dict[str, pa.Array]:
    cells = ", ".join(dict.fromkeys(f"{one.cell} as c{one.place}" for one in recipes))
    values = ", ".join(f"{one.value} as v{n}" for n, one in enumerate(recipes))
    columns = given.project(cells).project(values).to_arrow_table().columns
    return {one.name: column.combine_chunks() for one, column in zip(recipes, columns, strict=True)}


def _check_fit(given: duckdb.DuckDBPyRelation, recipe: ColumnRecipe) -> None:
    try:
        _converted(given, [recipe])
    except (duckdb.ConversionException, duckdb.InvalidInputException, duckdb.OutOfRangeException) as error:
        if str(oversized("it")) in str(error):
            raise oversized(recipe.name) from None
        raise misfit(recipe.name) from None


def _generator(batches: Iterator[pa.RecordBatch]) -> Generator[pa.RecordBatch, None, None]:
    yield from batches  # which closes a source's own generator, and with it a connection
