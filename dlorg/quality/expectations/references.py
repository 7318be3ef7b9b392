"""Write another table's key out as a value set, since Great Expectations sees one table at a time."""

from dlorg.ingest.engine import open_cursor, parquet_source
from dlorg.quality.expectations.from_rows import joined
from dlorg.quality.expectations.values import TIMES, to_json
from dlorg.records.datasets import Dataset
from dlorg.records.expectations import Expectation
from dlorg.sql import quote

MOST_VALUES = 100_000


def with_value_set(expectation: Expectation, dataset: Dataset, other: Dataset) -> Expectation | None:
    """Return None if no value set can say it: the key has over two columns or too many values, or holds dates."""
    reference = expectation.values_from
    assert reference and dataset.parquet and other.parquet
    types, other_types = ({column.name: column.type for column in one.columns} for one in (dataset, other))
    if not types.keys() >= {*reference.columns} or not other_types.keys() >= {*reference.other_columns}:
        return None
    kinds = [types[name] for name in reference.columns]
    if len(kinds) > 2 or other.table.is_sampled or not set(kinds).isdisjoint(TIMES):
        return None
    own, theirs = (", ".join(map(quote, names)) for names in (reference.columns, reference.other_columns))
    rows, keys = parquet_source(dataset.parquet), parquet_source(other.parquet)
    if kinds == [other_types[name] for name in reference.other_columns]:
        query = f"select distinct {theirs} from {keys}"
    else:  # the key is spelled otherwise, so the set has this table's own spellings of it
        on = joined(reference.columns, kinds, reference.other_columns, other)
        query = f"select distinct {own} from {rows} a semi join {keys} b on {on}"
    with open_cursor() as cursor:
        found = cursor.execute(f"from ({query}) where columns(*) is not null order by all limit {MOST_VALUES + 1}")
        values = to_json(found.fetchall())
    if not 0 < len(values) <= MOST_VALUES:
        return None
    filled = {"value_set": [one for (one,) in values]} if len(kinds) == 1 else {"value_pairs_set": values}
    return expectation.replace(kwargs=expectation.kwargs | filled)
