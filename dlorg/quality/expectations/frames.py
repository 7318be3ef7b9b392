"""Give pandas a table's rows as dlorg read them."""

from typing import Any

import pandas as pd
import pyarrow as pa

# Left to itself, pandas turns whole numbers into floats where one is missing, and long ones lose digits.
NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


def as_frame(rows: pa.Table) -> pd.DataFrame:
    return rows.to_pandas(types_mapper=NULLABLE.get, date_as_object=False)


def pandas_schema(schema: pa.Schema) -> Any:
    """Return the schema of a Parquet file from which a plain `pandas.read_parquet` makes what `as_frame` does."""
    return pa.Schema.from_pandas(as_frame(schema.empty_table()), preserve_index=False)
