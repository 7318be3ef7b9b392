"""A dataset without the values of its personal columns."""

from dlorg.records.datasets import Dataset
from dlorg.records.profiles import ColumnProfile


def personal_columns(dataset: Dataset) -> frozenset[str]:
    return (
        frozenset(column.name for column in dataset.profile.columns if column.personal)
        if dataset.profile
        else frozenset()
    )


def masked(dataset: Dataset) -> Dataset:
    """The caption goes too: title rows and footnotes of a table about people tend to name some."""
    personal = personal_columns(dataset)
    if not (profile := dataset.profile):
        return dataset.replace(table=dataset.table.replace(caption=""))
    if not personal:
        return dataset
    columns = tuple(_counts_only(column) if column.personal else column for column in profile.columns)
    correlations = tuple(pair for pair in profile.correlations if personal.isdisjoint(pair.columns))
    return dataset.replace(
        profile=profile.replace(columns=columns, correlations=correlations), table=dataset.table.replace(caption="")
    )


def _counts_only(column: ColumnProfile) -> ColumnProfile:
    """Lists what stays, so that a field added to profiles is masked until someone decides otherwise."""
    return ColumnProfile(**column.model_dump(include={"name", "nulls", "distinct", "meaning", "personal"}))
