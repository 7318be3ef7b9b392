"""What the index keeps of a table's keys, and of the system whose ids they are."""

import json
from typing import NamedTuple, Self

from dlorg.records.datasets import Dataset
from dlorg.records.tables import DATABASE_FORMATS, SERVER_FORMATS


class Reference(NamedTuple):
    """A declared foreign key."""

    columns: list[int]  # positions in the table
    path: str
    other_columns: list[str]


class TableKeys(NamedTuple):
    composite: list[list[int]]  # the positions of columns that together tell the rows apart; a declared key first
    references: list[Reference]

    def to_json(self) -> str:
        return json.dumps(self)

    @classmethod
    def from_json(cls, text: str) -> Self:
        composite, references = json.loads(text)
        return cls(composite, [Reference(*found) for found in references])


def table_keys(dataset: Dataset) -> TableKeys:
    """Return a dataset's keys, without any that name a column which it lacks."""
    table, positions = dataset.table, {column.name: at for at, column in enumerate(dataset.columns)}
    keys = dict.fromkeys([primary_key(dataset), *(dataset.profile.keys if dataset.profile else ())])
    references = [(key.columns, dataset.referred_path(key), key.other_columns) for key in table.foreign_keys]
    references += ((key.columns, key.path, key.other_columns) for key in dataset.declared.references)
    return TableKeys(
        [[positions[name] for name in key] for key in keys if len(key) > 1 and positions.keys() >= set(key)],
        [
            Reference([positions[name] for name in columns], path, list(other_columns))
            for columns, path, other_columns in dict.fromkeys(references)
            if positions.keys() >= set(columns) and len(columns) == len(other_columns) > 0
        ],
    )


def primary_key(dataset: Dataset) -> tuple[str, ...]:
    """Return the key that a table's database or its documentation declares."""
    return dataset.table.primary_key or dataset.declared.primary_key


def system_of(dataset: Dataset) -> str:
    """Return the path of a table's database, or else of its folder. A counter's ids mean something only there."""
    if dataset.table.format in SERVER_FORMATS:
        return f"/{dataset.origin}"
    return dataset.source if dataset.table.format in DATABASE_FORMATS else dataset.source.rpartition("/")[0]
