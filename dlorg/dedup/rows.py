"""Find the duplicate rows of a table in memory. This is the entrance for Python and for `dlorg dedup`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlorg.dedup.cells import as_arrow, as_text, hash_table, text_array
from dlorg.dedup.certainty import find_fully_compared, find_sure
from dlorg.dedup.chance import has_namesakes, repeats_by_chance, rests_on_one_field
from dlorg.dedup.fields import Field, make_field, number_rows
from dlorg.dedup.grouping import Grouping, average_similarity
from dlorg.dedup.roles import has_name_column, identifies_rows, is_row_number, why_no_entities
from dlorg.dedup.screening import may_have_duplicates
from dlorg.dedup.threads import map_threads
from dlorg.errors import DlorgError
from dlorg.settings.dedup import DedupRule

if TYPE_CHECKING:
    import pandas as pd

MOST_COLUMNS = 64  # for the automatic method
IDENTICAL = "Identical rows."
NO_SIGN = "nothing shows that entities were entered twice"
VERDICTS = ("Same", "Alike", "Different")
ALIKE = 0.5
FILLED_TO_BE_SURE = 0.6  # the share of a row's information


@dataclass(frozen=True)
class Duplicates:
    """Each array has one entry for each row of the table."""

    group: np.ndarray  # the position of the row that stands for this one: the fullest of its group, then the earliest
    similarity: np.ndarray  # to that row, from 0 to 1
    why: pa.DictionaryArray  # what the group's rows share, by column name; "" for a row with no duplicate
    note: str  # how rows were compared, or why only identical ones were looked for
    find_removed: Callable[[], np.ndarray]  # it reads the cells again, so it is called only for a cleaned copy
    natural_repeats: bool = False  # no column identifies a row, so a run only counts the equal rows

    @cached_property
    def kept(self) -> np.ndarray:
        """Mark the rows that a cleaned copy keeps: all but those that are sure to be duplicates."""
        return ~self.find_removed()

    @property
    def leads(self) -> np.ndarray:
        """Mark the rows that stand for their group, and those that are in none."""
        return self.group == np.arange(len(self.group))

    @property
    def repeated(self) -> np.ndarray:
        """Mark the rows that are in a group of two or more."""
        return np.bincount(self.group)[self.group] > 1


def find_duplicates(
    table: "pa.Table | pd.DataFrame", rule: DedupRule | None = None, *, wary: bool = False
) -> Duplicates:
    """Group the rows that describe the same thing. With no rule, all is worked out from the table itself.

    `wary` is for a table that nobody suspects of duplicates: it must show that it lists entities entered twice.

    >>> found = find_duplicates(customers, DedupRule(ignore=["customer_id"]))
    >>> cleaned = customers[found.kept]
    """
    rule = rule or DedupRule()
    if not isinstance(table, pa.Table):
        table = _from_pandas(table)
    check_columns(table.column_names, rule)
    compared = table.drop_columns(list(set(rule.ignore)))
    if table.num_rows < 2 or rule.method == "identical":
        return group_identical(hash_table(compared), "")
    if rule.method == "configured":
        from dlorg.dedup.configured import match_configured  # the default method needs none of its libraries

        return _describe(
            compared,
            match_configured(table, rule),
            [field.column for field in rule.fields if field.column not in rule.ignore],
        )
    fields = map_threads(lambda name: make_field(name, compared[name]), compared.column_names, table.num_rows)
    if rule.method == "domain-independent":
        from dlorg.dedup.independent import match_whole_rows

        return _describe(compared, match_whole_rows(fields, rule.threshold), compared.column_names)
    content = [field for field in fields if not is_row_number(field)]
    fields = [field for field in content if field.bits > 0]
    if not fields:
        return _find_identical(table, compared, fields, "no column tells the rows apart")
    if rule.method == "auto" and compared.num_columns > MOST_COLUMNS:
        return _find_identical(table, compared, fields, f"the table has more than {MOST_COLUMNS} columns")
    if rule.method == "auto" and (reason := why_no_entities(fields)):
        return _find_identical(table, compared, fields, reason)
    wary = rule.method == "auto" and (wary or not has_name_column(fields))
    if wary and not may_have_duplicates(fields):
        return _find_identical(table, compared, fields, NO_SIGN)
    from dlorg.dedup.automatic import match_automatically  # it loads Numba and SciPy

    if grouping := match_automatically(fields, rule.threshold, wary=wary, trusted=rule.method == "entities"):
        return _describe(compared, grouping, [field.name for field in content])
    return _find_identical(table, compared, fields, NO_SIGN)


def check_columns(names: list[str], rule: DedupRule) -> None:
    for name in (*rule.ignore, *rule.partition, *(field.column for field in rule.fields)):
        if name not in names:
            raise DlorgError(f"there is no column {name!r}; choose from {', '.join(names[:30])}")
    if set(names) <= set(rule.ignore):
        raise DlorgError("no column is left to compare; ignore fewer")


def group_identical(hashes: np.ndarray, reason: str) -> Duplicates:
    """Group rows by their hashes. `reason` says why no more was tried."""
    _, first, index, counts = np.unique(hashes, return_index=True, return_inverse=True, return_counts=True)
    why = pa.DictionaryArray.from_arrays(as_arrow((counts > 1).astype(np.int8)[index]), text_array(["", IDENTICAL]))
    note = f"Only identical rows were looked for{': ' if reason else ''}{reason}."
    group = first[index]
    return Duplicates(
        group, np.ones(len(group), np.float32), why, note, partial(np.not_equal, group, np.arange(len(group)))
    )


def _from_pandas(frame: "pd.DataFrame") -> pa.Table:
    """Columns of Python objects may mix types, which Arrow refuses."""
    mixed = {name: "string" for name, kind in frame.dtypes.items() if kind.kind == "O"}
    return pa.Table.from_pandas(frame.astype(mixed).rename(columns=str), preserve_index=False)


def _find_identical(table: pa.Table, compared: pa.Table, fields: Sequence[Field], reason: str) -> Duplicates:
    """Group equal rows, and judge whether each is one row entered twice, or things that only look the same."""
    if fields and len(number_rows(fields)[0]) == table.num_rows:
        return group_identical(np.arange(table.num_rows), reason)
    found = group_identical(hash_table(compared), reason)
    if found.leads.all():
        return found
    identified = bool(fields) and identifies_rows(fields)
    sure = bool(fields) and not has_namesakes(fields) and not repeats_by_chance(fields, keyed=identified)
    if compared.num_columns < table.num_columns and not (sure and not rests_on_one_field(fields)):
        # The ignored columns, such as an id, are then the better sign of what is one thing.
        return _find_identical(table, table, [make_field(name, table[name]) for name in table.column_names], reason)
    if sure:
        return replace(found, natural_repeats=not identified)
    count = f"Repeated rows ({(~found.leads).sum():,}) may be separate events; the method 'identical' groups them."
    apart = group_identical(np.arange(table.num_rows), reason) if fields else found
    return replace(apart, note=f"{found.note} {count}", find_removed=partial(np.zeros, table.num_rows, bool))


def _describe(table: pa.Table, grouping: Grouping, content: Sequence[str]) -> Duplicates:
    """Choose the row to keep in each group, and compare the others with it. `content` leaves out the row numbers."""
    rows = np.arange(table.num_rows)
    filled = sum(pc.binary_length(as_text(column)).to_numpy() > 0 for column in table.columns)
    order = np.argsort(-filled, kind="stable")
    _, first, index = np.unique(grouping.labels[order], return_index=True, return_inverse=True)
    group = np.empty_like(rows)
    group[order] = order[first][index]

    others = np.flatnonzero(group != rows)
    by_field = grouping.compare(others, group[others])
    similarity = np.ones(len(rows), np.float32)
    similarity[others] = average_similarity(by_field, grouping.weights)

    kept, index = np.unique(group[others], return_inverse=True)
    worst = np.full((len(kept), len(grouping.names)), np.nan, by_field.dtype)
    np.fmin.at(worst, index, by_field)
    verdicts = np.select([worst == 1, worst >= ALIKE, worst < ALIKE], range(3), -1).astype(np.int8)
    patterns, pattern = np.unique(verdicts, axis=0, return_inverse=True)
    reasons = np.zeros(len(rows), np.int32)
    reasons[kept] = pattern + 1
    why = pa.DictionaryArray.from_arrays(reasons[group], ["", *(_explain(grouping.names, found) for found in patterns)])
    if grouping.probable is None:
        return Duplicates(group, similarity, why, grouping.note, partial(find_fully_compared, table, group, content))
    probable = grouping.probable.copy()
    probable[others] &= ~np.isnan(by_field) @ grouping.weights >= FILLED_TO_BE_SURE
    return Duplicates(group, similarity, why, grouping.note, partial(find_sure, table, group, probable, content))


def _explain(names: tuple[str, ...], verdicts: np.ndarray) -> str:
    listed = [", ".join(name for name, found in zip(names, verdicts, strict=True) if found == at) for at in range(3)]
    return " ".join(f"{verdict}: {columns}." for verdict, columns in zip(VERDICTS, listed, strict=True) if columns)
