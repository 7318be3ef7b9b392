"""A dataset without the values of its personal columns."""

from dlorg.records.datasets import Dataset
from dlorg.records.profiles import ColumnProfile


def masked(dataset: Dataset) -> Dataset:
    """Return the dataset without the values of its personal columns, and with only a public caption."""
    personal = frozenset(dataset.personal_columns)
    if dataset.table.caption != dataset.public_caption:
        dataset = dataset.replace(table=dataset.table.replace(caption=dataset.public_caption))
    if not (profile := dataset.profile) or not personal:
        return dataset
    if any(name in column for name in personal for column in dataset.table.partition_columns):  # as in `day(born)`
        dataset = dataset.replace(table=dataset.table.replace(partitions=()))
    columns = tuple(_counts_only(column) if column.personal else column for column in profile.columns)
    correlations = tuple(pair for pair in profile.correlations if personal.isdisjoint(pair.columns))
    return dataset.replace(profile=profile.replace(columns=columns, correlations=correlations))


def _counts_only(column: ColumnProfile) -> ColumnProfile:
    """Lists what stays, so that a field added to profiles is masked until someone decides otherwise."""
    return ColumnProfile(**column.model_dump(include={"name", "nulls", "distinct", "meaning", "personal", "sampled"}))
